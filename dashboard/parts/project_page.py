"""The parts of the Projects page."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd
import streamlit as st

from dashboard import session, widgets
from dashboard.parts.opening import keep_up, open_project
from dashboard.runtime import signin
from dashboard.runtime.sources import Source
from dashboard.text import counted, plain
from hrm_engine.errors import InputError
from hrm_engine.projects.folder import named_project, saved_projects
from hrm_engine.projects.merge import corrections
from hrm_engine.projects.store import Project, import_receipt
from hrm_engine.ratings import Upload, read_tidy

_MESSAGE = "project_message"
SHOWN_CORRECTIONS = 2000


@contextmanager
def _attempt(doing: str) -> Iterator[None]:
    """A refusal is shown in place, and leaves the rest of the page standing."""
    try:
        with st.spinner(doing):
            yield
    except InputError as error:
        st.error(plain(error), title="Nothing was changed", icon=":material/error:")


def _finish(message: str) -> None:
    """Start the page again, with a message that lasts as long as the ratings that it is about."""
    keep_up()
    st.session_state[_MESSAGE] = (id(session.source()), message)
    st.rerun()


def last_message() -> None:
    about, message = st.session_state.get(_MESSAGE, (None, ""))
    if message and about == id(session.source()):
        st.success(plain(message), icon=":material/check:")


def save(source: Source) -> None:
    """Keep the open files: as a new project, or as one more export of a saved one."""
    new, existing = st.columns(2)
    with new.form("save_project"):
        st.subheader("Save as a new project", anchor=False)
        name = st.text_input("Project name", max_chars=60)
        if signin.visitor_name():
            st.caption("Everyone who may sign in here will be able to open it.")
        if st.form_submit_button("Save project", type="primary"):
            with _attempt("Saving"):
                project = named_project(name)
                if project.exists():
                    raise InputError(f"There is already a project called '{project.name}'. Choose another name.")
                _keep(source, project)
    if projects := {project.name: project for project in saved_projects()}:
        with existing.form("extend_project"):
            st.subheader("Or add to a saved project", anchor=False)
            chosen = st.selectbox("Project", projects)
            if st.form_submit_button("Add to this project"):
                with _attempt("Adding"):
                    _keep(source, projects[chosen])


def _keep(source: Source, project: Project) -> None:
    settings = session.settings()
    tidy = read_tidy(list(source.files), settings)
    added = project.add(tidy, None if project.exists() else settings, signin.visitor_name())
    open_project(project)
    _finish(import_receipt(project, added))


def add_export(project: Project) -> None:
    with st.form("add_export", clear_on_submit=True):
        st.subheader("Add an export", anchor=False)
        uploads = st.file_uploader(
            "One day's ratings, or all so far: no rating counts twice, and a corrected score replaces the old one.",
            accept_multiple_files=True,
        )
        if st.form_submit_button("Add to project", type="primary"):
            with _attempt("Adding"):
                if not uploads:
                    raise InputError("Choose a file first.")
                tidy = read_tidy([Upload(one.name, one.getvalue()) for one in uploads], session.settings())
                _finish(import_receipt(project, project.add(tidy, author=signin.visitor_name())))


def history(project: Project) -> None:
    """The imports and the scores that they corrected. An import can be undone even if the ratings cannot be read."""
    st.subheader("Imports", anchor=False)
    try:
        ratings = session.read_source()
    except InputError as error:
        st.warning(plain(error))
        ratings = None
    imports = project.imports() if ratings is None else session.cached(Project.imports, project, ratings)
    if imports.empty:
        return
    counts = {"rows": "Read", "used": "Used", "repeated": "Already there", "left_out": "Left out or replaced"}
    counts["corrected"] = "Scores corrected"
    columns = {
        "id": "Import",
        "name": "File",
        "added": st.column_config.DatetimeColumn("Added (UTC)", format="D MMM YYYY HH:mm"),
    }
    columns |= {"author": "By"} if imports["author"].any() else {}
    columns |= {name: widgets.number(label, 0) for name, label in counts.items() if name in imports}
    newest_first = imports[::-1].assign(added=pd.to_datetime(imports["added"]))
    widgets.table(newest_first, columns, key="imports", alt="The project's imports, the newest first", ranked=True)
    _undo(project, dict(zip(newest_first["id"], newest_first["name"], strict=True)))
    if ratings is not None:
        _corrections(session.cached(corrections, ratings))


def _undo(project: Project, names: dict[int, str]) -> None:
    with st.popover("Undo an import", icon=":material/undo:"):
        # The key changes with the list, so that a click never lands on an import that arrived meanwhile.
        key = f"undo_{max(names)}_{len(names)}"
        chosen = st.selectbox("Import", names, format_func=lambda one: f"{one}: {names[one]}", key=key)
        st.caption("The project will be as if this export had never been added. To get it back, add its file again.")
        if st.button("Take it out", key=f"{key}_confirm", type="primary"):
            with _attempt("Undoing"):
                project.undo(int(chosen))
                _finish(f"Import {chosen} was taken out.")


def _corrections(table: pd.DataFrame) -> None:
    if table.empty:
        return
    st.subheader("Corrected scores", anchor=False)
    if len(table) > SHOWN_CORRECTIONS:
        st.caption(f"The last {SHOWN_CORRECTIONS:,} of {counted(len(table), 'correction')}; the download has all.")
    columns = {"examinee": "Examinee", "item": "Item", "rater": "Rater", "old": "Old score", "new": "Score now"}
    columns |= {"old_source": "Old score from", "new_source": "Score now from"}
    shown = table.tail(SHOWN_CORRECTIONS)
    widgets.table(shown, columns, key="corrected", alt="Scores that a later export replaced", downloadable=False)
    widgets.download(table, "corrections")


def delete(project: Project) -> None:
    with st.popover("Delete this project", icon=":material/delete:"):
        st.markdown(f"This removes the ratings, settings and review log of **{plain(project.name)}** for good.")
        if st.button("Delete for good", key=f"delete_{project.name}", type="primary"):
            with _attempt("Deleting"):
                project.delete()
                session.open_source(None)
                _finish("The project was deleted.")
