"""The grid into which a trainer types or pastes the key and the room's scores, and the saving of it."""

from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any
from uuid import uuid4

import pandas as pd
import streamlit as st

from dashboard import session
from dashboard.parts import opening
from dashboard.reports.slips import Session
from dashboard.text import counted, natural_order, plain
from hrm_engine.errors import InputError
from hrm_engine.projects.folder import named_project
from hrm_engine.projects.history import edits
from hrm_engine.ratings import Tidy, build_ratings, read_tidy
from hrm_engine.ratings.reader.papers import ONLY_ITEM
from hrm_engine.ratings.scales import parse_scale, scale_text, stated_scale
from hrm_engine.settings import Settings
from hrm_engine.training.grid import KEY, NAME, SPARE, Grid, export_name, names_text, next_grid, parse_names

LEAST_ROWS = 8


@dataclass
class Draft:
    """An attempt as it is being typed. It lives in the workspace, which outlasts a reload and Hide names."""

    before: Grid  # as it was stored when the typing began
    layout: Grid  # its papers and traits as they are now
    shown: pd.DataFrame  # what the editor was given; its edits are laid over this
    table: pd.DataFrame  # with the edits
    scale: str = ""
    touched: bool = False
    problem: str = ""
    editor: str = field(default_factory=lambda: f"grid_{uuid4().hex}")

    def restart(self) -> None:
        """Give a new editor the table as it stands."""
        self.shown, self.editor = self.table, f"grid_{uuid4().hex}"

    def take_edits(self) -> None:
        if edits := st.session_state.get(self.editor):
            table = self.shown.copy()
            for row, cells in edits["edited_rows"].items():
                table.loc[int(row), list(cells)] = list(cells.values())
            added = pd.DataFrame(edits["added_rows"], columns=table.columns, dtype="str")
            self.table = pd.concat([table.drop(edits["deleted_rows"]), added], ignore_index=True).fillna("")
            self.touched, self.problem = self.touched or not self.table.equals(self.shown), ""

    def lay_out(self) -> None:
        """Take the papers, traits and scale as typed. A score stays with its paper, also when that is renamed."""
        self.take_edits()
        papers, traits, self.scale = (
            st.session_state[f"{self.editor}_{name}"] for name in ("papers", "traits", "scale")
        )
        try:
            items = parse_names(traits or ONLY_ITEM, "traits")
            layout = replace(self.layout, papers=parse_names(papers, "papers"), items=items)
            self.table = layout.carried_from(self.layout, self.table)
        except InputError as error:
            self.problem = str(error)
            return
        self.layout, self.touched = layout, True
        self.restart()


def _new_draft(before: Grid, layout: Grid) -> Draft:
    table = layout.table(max(2, LEAST_ROWS - len(layout.trainees)))
    stated, *others = {stated_scale(item, session.settings()) for item in layout.items}
    return Draft(before, layout, table, table, scale_text(stated) if stated and not others else "")


def _place(attempt: str) -> str:
    source = session.source()
    return f"grid {source.name if source else ''} {attempt}"


def upcoming(found: Session | None) -> Grid:
    """The next attempt, with a row for each trainee who may still try."""
    if found is None:
        return next_grid(None, (ONLY_ITEM,), [])
    room, again = found.room, []
    if room.keyed and not room.live:
        people = found.standings
        again = list(
            people.loc[~people["may_start"] & (people["tries"] < (room.rule.qualifying_attempts or 99)), "rater"]
        )
    grid = next_grid(room, tuple(item for item in room.scales if item not in room.rule.multiple_choice), again)
    # The next paste will have its traits in the trainer's own order, which only their last grid knows.
    last = _stored(found, room.attempts[-1])[0] if room.attempts else None
    return replace(grid, items=last.items) if last else grid


def prepare(found: Session, key: pd.DataFrame) -> str:
    """Start the next attempt's grid with these papers and their key. Returns the attempt."""
    grid = replace(upcoming(found), papers=tuple(natural_order(key["examinee"])), items=())
    draft = session.workspace().drafts[_place(grid.attempt)] = _new_draft(replace(grid, trainees=()), grid.under(key))
    draft.touched = True
    return grid.attempt


def _stored(found: Session | None, attempt: str) -> tuple[Grid | None, int]:
    """The attempt's grid, if it has been begun, and how many more trainees have their scores in a file."""
    project = opening.current_project()
    typed = project.export(export_name(attempt)) if project else None
    grid = None if typed is None else Grid.from_tidy(attempt, typed)
    if found is None or found.room.live or attempt not in found.room.attempts:
        return grid, 0
    grid, room = grid or Grid(attempt, (), ()), found.room
    known = {room.rule.merge.get(name, name) for name in grid.trainees}
    filed = set(room.marks.loc[room.marks["attempt"] == attempt, "rater"]) - known
    return grid.under(room.key[room.key["attempt"] == attempt]), len(filed)


def show(found: Session | None, attempt: str) -> None:
    drafts, place = session.workspace().drafts, _place(attempt)
    stored, filed = _stored(found, attempt)
    layout, draft = stored or upcoming(found), drafts.get(place)
    if draft is None or (not draft.touched and draft.layout != layout):
        draft = drafts[place] = _new_draft(stored or replace(layout, trainees=()), layout)
    how = f"Type, or click a cell and paste rows from a spreadsheet, without their headings. '{KEY}' is the key."
    if filed:
        how = f"The file has the scores of {counted(filed, 'trainee')}. Type or correct the key, or add latecomers."
    st.caption(how)
    _editor(draft, found, filed > 0)


def _editor(draft: Draft, found: Session | None, filed: bool) -> None:
    if draft.editor not in st.session_state:
        draft.restart()
    layout, key = draft.layout, draft.editor
    traits = "" if layout.items == (ONLY_ITEM,) else ", ".join(layout.items)
    with st.container(horizontal=True):
        for name, value, empty, meaning in (
            ("papers", names_text(layout.papers), "A1-A10", "A range such as A1-A12, or names with commas between."),
            ("traits", traits, "One score a paper", "Such as: Ideas, Conventions. Each gets a column for each paper."),
            ("scale", draft.scale, "As the key shows", "Such as 1-6, 0-4 by 0.5, or low < medium < high."),
        ):
            options: dict[str, Any] = {
                "placeholder": empty,
                "help": meaning,
                "disabled": filed,
                "on_change": draft.lay_out,
            }
            st.text_input(name.title(), value, key=f"{key}_{name}", **options)
    config = {name: st.column_config.TextColumn(width=max(52, 8 * len(name) + 20)) for name in draft.shown}
    config[NAME] = st.column_config.TextColumn(width=170, pinned=True)
    config[SPARE] = st.column_config.TextColumn(width=40, help="Leave this empty. For more papers, name them above.")
    st.data_editor(
        draft.shown,
        column_config=config,
        hide_index=True,
        num_rows="dynamic",
        height=min(len(draft.shown) + 2, 18) * 30 + 8,
        row_height=30,
        placeholder="",
        key=key,
        on_change=draft.take_edits,
        alt="The key and each trainee's scores",
    )
    if draft.problem:
        st.error(plain(draft.problem), title="Not saved", icon=":material/error:")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if opening.current_project() is None:
            label = "Keep with these ratings, in a project called" if session.source() else "Keep in a project called"
            st.text_input(label, f"Training {date.today()}", 60, "grid_project", width=290)
        st.button("Save the scores", type="primary", on_click=_save, args=(draft, found, filed), key="grid_save")
        st.markdown(":orange[**Not saved yet.**]" if draft.touched else "", width="stretch")
        if session.source():
            meaning = "Close these ratings, and start with an empty grid."
            st.button("Start another session", type="tertiary", help=meaning, on_click=_start_afresh)


def _start_afresh() -> None:
    session.open_source(None)
    st.query_params.pop("attempt", None)


def _save(draft: Draft, found: Session | None, filed: bool) -> None:
    drafts, place = session.workspace().drafts, _place(draft.layout.attempt)
    if drafts.get(place) is not draft:  # the second click of two
        return
    draft.take_edits()
    try:
        grid = draft.layout.typed(draft.table, found.room.trainees["rater"] if found else ())
        settings = _settings(draft, grid, found, filed)
        if filed and not (grid.trainees or draft.before.trainees):
            session.set_settings(settings)
        else:
            _store(draft.before, grid, settings)
    except InputError as error:
        draft.problem = str(error)
        return
    del drafts[place]
    scored = filed or len(grid.scores) > len(grid.key)
    st.query_params.update(step="projector" if scored else "scores", attempt=grid.attempt, paper="1")


def _settings(draft: Draft, grid: Grid, found: Session | None, filed: bool) -> Settings:
    """Check the scores, and give the settings that they need: the scale as typed, and the key to a file's scores."""
    settings = session.settings()
    if draft.scale.strip():
        other = [item for item in grid.items if stated_scale(item, settings) != parse_scale(draft.scale)]
        settings = settings.replace(scales=settings.scales | dict.fromkeys(other, draft.scale))
    words = {item: scale for item, scale in (found.room.scales if found else {}).items() if scale.labels[0].isalpha()}
    grid.check(words | {item: stated for item in grid.items if (stated := stated_scale(item, settings))})
    changed = {at: true for at, true in grid.key.items() if true != draft.before.key.get(at)}
    typed = {paper for papers in settings.key.values() for paper in papers}
    if found is None or not (filed or typed & {paper for paper, _ in changed}):
        return settings
    # This key is a setting, which goes by a paper's name whatever the attempt.
    room = found.room
    first = room.key[room.key["true_score"] != ""].drop_duplicates(["examinee", "item"])
    earlier = first[first["attempt"] != grid.attempt].set_index(["examinee", "item"])["true_score"]
    key = {item: dict(papers) for item, papers in settings.key.items()}
    for (paper, item), true in changed.items():
        if earlier.get((paper, item), true) != true:
            raise InputError(
                f"An earlier attempt has a paper called '{paper}', and this would change its key too. Correct the key "
                "there, or if these are other papers, type their scores as a new attempt with other names for them."
            )
        key.setdefault(item, {})[paper] = true
    return settings.replace(key=key)


def _store(before: Grid, grid: Grid, settings: Settings) -> None:
    """Into the open project, or into a new one together with any open files."""
    source, opened, name = session.source(), opening.current_project(), export_name(grid.attempt)
    alone = source is None or (opened is not None and list(opened.imports()["name"]) == [name])
    tidy = grid.tidy()
    if (alone and len(grid.scores) == len(grid.key)) or not (tidy or before.trainees):
        raise InputError("Type at least one trainee's name and scores.")
    if alone and tidy:
        build_ratings(tidy.table, settings)  # what could not be read back is refused while it is still in the grid

    def change(stored: pd.DataFrame | None) -> Tidy | None:
        return grid.merged(before, None if stored is None else Grid.from_tidy(grid.attempt, stored)).tidy()

    if opened:
        opened.revise(name, change, edits(session.settings(), settings))
        return
    project = opening.signed(named_project(st.session_state["grid_project"]))
    if project.exists():
        raise InputError(f"There is already a project called '{project.name}'. Choose another name.")
    if source:
        project.add(read_tidy(list(source.files), settings), settings, first=True)
    project.revise(name, change, settings)
    opening.open_project(project)
