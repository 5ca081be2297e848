"""The parts of the Projects page. Every action starts in a callback, and a second click finds it under way."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

import pandas as pd
import streamlit as st

from dashboard import session, widgets
from dashboard.parts import opening
from dashboard.parts.file_question import ask
from dashboard.runtime import signin
from dashboard.runtime.jobs import Job
from dashboard.runtime.sources import Source, from_uploads
from dashboard.text import counted, plain
from hrm_engine.errors import InputError
from hrm_engine.projects import Matching, Project, Unmatched, named_project, saved_projects
from hrm_engine.projects.history import Edit, edited, edits
from hrm_engine.projects.merge import corrections
from hrm_engine.projects.store import import_receipt
from hrm_engine.ratings import Ambiguity, Upload, read_tidy
from hrm_engine.settings import ReadingOptions, Settings

_DESK = "project_desk"
_DOUBLE_CLICK = 0.5  # seconds
SHOWN_CORRECTIONS = 2000


@dataclass(frozen=True)
class _Export:
    """Files on their way into a project, with the answers so far."""

    project: Project
    files: tuple[Upload | Path, ...]
    stated: Sequence[Edit] = ()
    matching: Matching = field(default_factory=Matching)
    first: bool = False

    def settings(self) -> Settings:
        return edited(Settings() if self.first else self.project.settings(), self.stated)

    def add(self, _: object) -> str:
        tidy = read_tidy(list(self.files), self.settings())
        return import_receipt(self.project, self.project.add(tidy, self.stated, self.matching, first=self.first))


@dataclass
class _Desk:
    """The last action and its outcome. A job of its own adds an export, so that no click cuts it short."""

    export: _Export | None = None
    job: Job | None = None
    done: str = ""
    refusal: str = ""
    added: int = 0  # each export gets a fresh uploader

    def start(self, export: _Export) -> None:
        if export != self.export or (self.job and self.job.failed):
            self.export, self.job, self.done, self.refusal = export, Job(export.add, "Adding"), "", ""

    def say(self, done: str = "", refusal: str = "") -> None:
        self.export, self.job, self.done, self.refusal = None, None, done, refusal


def _desk() -> _Desk:
    return st.session_state.setdefault(_DESK, _Desk())


def outcome() -> None:
    """Wait for the last action, and show its receipt, its refusal or its question."""
    desk = _desk()
    export, job = desk.export, desk.job
    if export and job:
        with st.spinner("Adding"):
            job.wait(threading.TIMEOUT_MAX)
        try:
            receipt = job.result()
        except (Ambiguity, Unmatched) as question:
            time.sleep(max(_DOUBLE_CLICK - job.age, 0))  # one on the last answer must not answer this question too
            _ask(desk, export, question)
        except InputError as error:
            desk.say(refusal=str(error))
        else:
            if export.project != opening.current_project():
                opening.open_project(export.project)
            opening.release(st.session_state.get(f"export_{desk.added}") or [])
            desk.job, desk.done, desk.added = None, receipt, desk.added + 1
            st.rerun()
    if desk.refusal:
        st.error(plain(desk.refusal), title="Nothing was changed", icon=":material/error:")
    elif desk.done and opening.current_project():
        st.success(plain(desk.done), icon=":material/check:")


def _ask(desk: _Desk, export: _Export, question: Ambiguity | Unmatched) -> None:
    if isinstance(question, Unmatched):
        with st.card("One question about the export", icon=":material/help:", height="content"):
            st.markdown(plain(question))
            for label, matching in question.choices.items():
                answered = replace(export, matching=matching)
                st.button(plain(label), key=f"match_{matching}", on_click=desk.start, args=(answered,))
    elif answer := ask(question, asked := export.settings(), key=f"add_{len(export.stated)}"):
        desk.start(replace(export, stated=[*export.stated, *edits(asked, answer)]))
        st.rerun()
    st.button("Do not add it", type="tertiary", icon=":material/close:", on_click=desk.say)


def save(source: Source) -> None:
    """Keep the open files: as a new project, or as one more export of a saved one."""
    new, existing = st.columns(2)
    with new.form("save_project"):
        st.subheader("Save as a new project", anchor=False)
        st.text_input("Project name", max_chars=60, key="new_project")
        if signin.visitor_name():
            st.caption("Everyone who may sign in here will be able to open it.")
        st.form_submit_button("Save project", type="primary", on_click=_save, args=(source.files, "new_project"))
    if projects := [project.name for project in saved_projects()]:
        with existing.form("extend_project"):
            st.subheader("Or add to a saved project", anchor=False)
            st.selectbox("Project", projects, key="old_project")
            st.form_submit_button("Add to this project", on_click=_save, args=(source.files, "old_project"))


def _save(files: tuple[Upload | Path, ...], key: str) -> None:
    """A new project gets all the present settings, and an old one those that say how to read the files."""
    name, desk, first = st.session_state[key], _desk(), key == "new_project"
    if opening.current_project():  # the first click has saved it
        return
    reading = {option.name for option in fields(ReadingOptions)}
    stated = [edit for edit in edits(Settings(), session.settings()) if first or edit.name in reading]
    try:
        listed = {} if first else {project.name: project for project in saved_projects()}
        desk.start(_Export(opening.signed(listed.get(name) or named_project(name)), files, stated, first=first))
    except InputError as error:
        desk.say(refusal=str(error))


def add_export(project: Project) -> None:
    key = f"export_{_desk().added}"
    with st.container(border=True):
        st.subheader("Add an export", anchor=False)
        uploads = st.file_uploader(
            "One day's ratings, or all so far: no rating counts twice, and a corrected score replaces the old one.",
            accept_multiple_files=True,
            key=key,
        )
        st.button("Add to project", type="primary", disabled=not uploads, on_click=_add, args=(project, key))


def _add(project: Project, key: str) -> None:
    uploads, desk = st.session_state[key], _desk()
    if uploads and key == f"export_{desk.added}":
        try:
            source = from_uploads(opening.uploaded(uploads))
            if desk.job is None:
                desk.say()  # the same file may be added again, as after an undo
            desk.start(_Export(project, source.files, edits(Settings(), source.settings or Settings())))
        except InputError as error:
            desk.say(refusal=str(error))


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
    # The keys change with the list, so that a click never lands on an import that arrived or moved up meanwhile.
    key = f"undo_{max(names)}_{len(names)}"
    with st.popover("Undo an import", icon=":material/undo:", key=f"{key}_open"):
        st.selectbox("Import", names, format_func=lambda one: f"{one}: {names[one]}", key=key)
        st.caption("The project will be as if this export had never been added. To get it back, add its file again.")
        st.button("Take it out", key=f"{key}_confirm", type="primary", on_click=_take_out, args=(project, key))


def _take_out(project: Project, key: str) -> None:
    chosen, desk = int(st.session_state[key]), _desk()
    try:
        if chosen in project.imports()["id"].to_numpy():
            project.undo(chosen)
        desk.say(f"Import {chosen} was taken out.")
    except InputError as error:
        desk.say(refusal=str(error))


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


def changes(project: Project) -> None:
    events = project.state().events[::-1]
    if events:
        with st.expander("Who changed what", icon=":material/history:"):
            rows = pd.DataFrame([(one.written, one.sentence) for one in events], columns=["when", "change"])
            columns = {"when": st.column_config.DatetimeColumn("When (UTC)", format="D MMM YYYY HH:mm", width=160)}
            rows["when"] = pd.to_datetime(rows["when"])
            shown = columns | {"change": widgets.sentence("Change")}
            widgets.table(rows, shown, key="changes", alt="Changes to the project, the newest first", ranked=True)
