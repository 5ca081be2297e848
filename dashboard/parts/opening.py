"""Opening an upload or a saved project, coming back to it by its address, and keeping up with colleagues."""

import hashlib
import secrets
from collections.abc import Sequence

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.typing import UploadedFile

from dashboard import navigation, session
from dashboard.paths import page_path
from dashboard.runtime import kept, signin
from dashboard.runtime.sources import ProjectSource, Source, from_uploads, project_source
from dashboard.text import counted, plain
from hrm_engine.errors import InputError
from hrm_engine.projects import Project, saved_projects
from hrm_engine.projects.database import SUFFIX, NewerFormat
from hrm_engine.projects.folder import projects_folder
from hrm_engine.projects.history import Event
from hrm_engine.ratings import Upload
from hrm_engine.settings import Settings

PROJECT, UNSAVED = "project", "visit"  # in the address
LOOK_EVERY = 10  # seconds between looks for colleagues' changes
_SHOWN_EVENTS = 4
_CHOSEN = "u"  # starts the token of ratings that a visitor opened, for which the command line's must not stand in
_LOST, _UNUSABLE = "lost_ratings", "unusable_project"


def _key(project: Project) -> str:
    """Stands for a project in the address, where its name would show on a projector and in a proxy's log."""
    listed = project.path.parent.resolve() == projects_folder().resolve()
    return hashlib.sha256((project.path.name if listed else str(project.path.resolve())).encode()).hexdigest()[:12]


def _owner() -> kept.Owner:
    return st.context.cookies.get(kept.COOKIE, ""), signin.visitor_name()


def current_project() -> Project | None:
    source = session.source()
    return source.project if isinstance(source, ProjectSource) else None


def signed(project: Project) -> Project:
    """The project, with this visitor as the author of what is changed through it."""
    opened = current_project()
    return opened if opened is not None and opened == project else Project(project.path, signin.visitor_name())


def open_project(project: Project) -> None:
    _open(project_source(project))


def _open(source: Source | None) -> None:
    space = session.workspace()
    session.open_source(source)
    kept.drop(_owner(), space.token)
    space.token = _CHOSEN + secrets.token_hex(6)
    for key in (_LOST, _UNUSABLE):
        st.session_state.pop(key, None)


def welcome(first_source: Source | None, preset: Settings) -> None:
    """A visitor's first run: open what the address names, as after a reload, or else what the command line did."""
    space, key, token = session.workspace(), st.query_params.get(PROJECT), st.query_params.get(UNSAVED, "")
    space.settings = space.preset = preset
    earlier = kept.find(_owner(), token)
    if earlier:
        space.open(earlier.source, earlier.settings)
        space.token, space.preset, space.drafts = token, earlier.preset, earlier.drafts
    try:
        if key and not (isinstance(first_source, ProjectSource) and key == _key(first_source.project)):
            session.open_source(project_source(_saved(key)))
        elif key or not (earlier or token.startswith(_CHOSEN)):
            session.open_source(first_source)
        elif not earlier:
            raise InputError(
                f"The ratings of this address are not here. An upload is kept for {kept.HOURS} hours at most, and "
                "only for the browser that it came from. Upload it again; to share it, save it as a project."
            )
    except InputError as error:
        _close(error)


def _saved(key: str) -> Project:
    for project in saved_projects():
        if _key(project) == key:
            return project
    raise InputError("The project of this address is not here: it has been deleted, renamed or moved.")


def _close(reason: InputError) -> None:
    session.open_source(None)
    st.session_state[_LOST] = str(reason)


def keep_up() -> None:
    """Take in colleagues' changes, say what they were, and keep in the address whatever is open."""
    space = session.workspace()
    try:
        space.catch_up()
    except InputError as error:
        _close(InputError(f"The project was closed. {error}"))
    project = current_project()
    unsaved = None if project else space.source
    if unsaved or space.drafts:
        kept.keep(_owner(), space.token, kept.Kept(unsaved, space.settings, space.preset, space.drafts))
    address = {PROJECT: _key(project)} if project else {}
    space.address = address | ({UNSAVED: space.token} if unsaved or space.drafts else {})
    for name in (PROJECT, UNSAVED):
        if name not in space.address:
            st.query_params.pop(name, None)
    if any(st.query_params.get(name) != value for name, value in space.address.items()):
        st.query_params.update(space.address)
    with st.container(key="news"):
        if project:
            _news()
        elif reason := st.session_state.get(_LOST):
            said = "The project or upload is no longer here." if session.names_hidden() else plain(reason)
            st.warning(said, icon=":material/folder_off:")


@st.fragment(run_every=LOOK_EVERY)
def _news() -> None:
    """A change that comes between clicks is announced, but does not redraw a page on which somebody may be typing."""
    space, project = session.workspace(), current_project()
    try:
        unseen = [event for event in project.state(space.seen).events if not event.own] if project else []
    except InputError:
        st.rerun()
    if not (unseen or space.news):
        return
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(f":blue[:material/group:] {_told([*space.news, *unseen])}", width="stretch")
        if not unseen:
            st.button("Dismiss", key="dismiss_news", type="tertiary", on_click=_dismiss)
        elif st.button("Update this page", key="catch_up", type="primary"):
            st.rerun()


def _dismiss() -> None:
    session.workspace().news.clear()


def _told(events: list[Event]) -> str:
    if session.names_hidden():
        return f"Colleagues made {counted(len(events), 'change')} to this project."
    more = f" And {len(events) - _SHOWN_EVENTS:,} before that: see **Projects**." if len(events) > _SHOWN_EVENTS else ""
    return plain(" ".join(event.sentence for event in events[-_SHOWN_EVENTS:])) + more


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
                try:
                    show(project_source(project))
                except InputError as error:
                    st.session_state[_UNUSABLE] = project, str(error), isinstance(error, NewerFormat)
    unusable, reason, newer = st.session_state.get(_UNUSABLE, (None, "", False))
    if unusable in others:
        hidden = session.names_hidden()
        st.error("Turn off **Hide names** to see why." if hidden else plain(reason), title="It cannot be opened")
        if not (newer or hidden):
            delete_button(unusable)


def delete_button(project: Project) -> None:
    with st.popover("Delete this project", icon=":material/delete:", key=f"deleting_{_key(project)}"):
        st.markdown(f"This removes the ratings, settings and review log of **{plain(project.name)}** for good.")
        st.button("Delete for good", key=f"delete_{_key(project)}", type="primary", on_click=_delete, args=(project,))


def _delete(project: Project) -> None:
    try:
        project.delete()
    except InputError as error:
        st.toast(plain(error), icon=":material/error:", duration="infinite")
        return
    if project == current_project():
        _open(None)
    st.toast("The project was deleted.", icon=":material/check:")


def uploader() -> None:
    uploads = st.file_uploader("Upload your ratings", accept_multiple_files=True, key="upload")
    if uploads:
        source = from_uploads(uploaded(uploads))
        if source.settings:  # a settings file holds for the next upload too
            session.workspace().preset = source.settings
        release(uploads)
        show(source)


def uploaded(uploads: Sequence[UploadedFile]) -> list[Upload]:
    if any(upload.name.endswith(SUFFIX) for upload in uploads):
        raise InputError(
            "A project cannot be uploaded. Open it with 'raterscope FILE', or copy it into the projects folder."
        )
    return [Upload(upload.name, upload.getvalue()) for upload in uploads]


def show(source: Source, page: str = "") -> None:
    """Open ratings, on this page or else the usual one."""
    _open(source)
    session.forget_widgets()
    st.switch_page(page_path(page) if page else navigation.landing())


def release(uploads: Sequence[UploadedFile]) -> None:
    """Streamlit would keep every upload until the visitor leaves; the session keeps only the last."""
    context = get_script_run_ctx()
    if context and hasattr(context.uploaded_file_mgr, "remove_file"):
        for upload in uploads:
            context.uploaded_file_mgr.remove_file(context.session_id, upload.file_id)
