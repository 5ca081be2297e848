"""Opening an upload or a saved project, and keeping a project open and up to date."""

import hashlib

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.typing import UploadedFile

from dashboard import navigation, session
from dashboard.paths import page_path
from dashboard.runtime.sources import ProjectSource, Source, from_uploads, project_source
from dashboard.text import plain
from hrm_engine.errors import InputError
from hrm_engine.projects.database import SUFFIX
from hrm_engine.projects.folder import saved_projects
from hrm_engine.projects.store import Project
from hrm_engine.ratings import Upload

ADDRESS = "project"


def _key(project: Project) -> str:
    """Stands for a project in the address, where its name would show on a projector and in a proxy's log."""
    return hashlib.sha256(project.path.name.encode()).hexdigest()[:12]


def current_project() -> Project | None:
    source = session.source()
    return source.project if isinstance(source, ProjectSource) else None


def open_project(project: Project) -> None:
    source = project_source(project)
    session.open_source(source.refreshed(source.stored))


def open_from_address() -> None:
    """On a visitor's first run, as after a reload, open the saved project that the address names."""
    if session.started() or ADDRESS not in st.query_params:
        return
    for project in saved_projects():
        if _key(project) == st.query_params[ADDRESS]:
            try:
                open_project(project)
            except InputError as error:
                st.error(plain(error))


def keep_up() -> None:
    """Keep the open project in the address, and start again when anyone has changed its ratings."""
    source = session.source()
    if not isinstance(source, ProjectSource):
        if ADDRESS in st.query_params:
            del st.query_params[ADDRESS]
        return
    try:
        if source.project.revision() != source.revision:
            session.open_source(source.refreshed(session.settings()))
    except InputError:
        session.open_source(None)
        st.warning("The project was closed: it has been deleted, or can no longer be read.")
        return
    if st.query_params.get(ADDRESS) != _key(source.project):
        st.query_params[ADDRESS] = _key(source.project)


def project_buttons() -> None:
    """A button for each saved project but the open one, under a heading; nothing if there are none."""
    others = [project for project in saved_projects() if project != current_project()]
    if not others:
        return
    st.subheader("Saved projects", anchor=False)
    with st.container(horizontal=True):
        for number, project in enumerate(others, start=1):
            label = f"Project {number}" if session.names_hidden() else plain(project.name)
            if st.button(label, key=f"open_{_key(project)}", icon=":material/folder_open:"):
                open_project(project)
                st.switch_page(navigation.landing())


def uploader() -> None:
    uploads = st.file_uploader("Upload your ratings", accept_multiple_files=True, key="upload")
    if uploads:
        if any(upload.name.endswith(SUFFIX) for upload in uploads):
            raise InputError(
                "A project cannot be uploaded. Open it with 'raterscope FILE', or copy it into the projects folder."
            )
        source = from_uploads([Upload(upload.name, upload.getvalue()) for upload in uploads])
        _release(uploads)
        show(source)


def show(source: Source, page: str = "") -> None:
    """Open ratings, on this page or else the usual one."""
    session.open_source(source)
    session.forget_widgets()
    st.switch_page(page_path(page) if page else navigation.landing())


def _release(uploads: list[UploadedFile]) -> None:
    """Streamlit would keep every upload until the visitor leaves; the session keeps only the last."""
    context = get_script_run_ctx()
    if context and hasattr(context.uploaded_file_mgr, "remove_file"):
        for upload in uploads:
            context.uploaded_file_mgr.remove_file(context.session_id, upload.file_id)
