"""Settling how a file is read: its question, and who scored, what was scored and where the scores are."""

from functools import partial

import pandas as pd
import streamlit as st

from dashboard import session
from dashboard.parts.file_question import ask
from dashboard.parts.file_widgets import widget_key
from dashboard.runtime.sources import Source
from dashboard.text import plain
from hrm_engine.errors import InputError
from hrm_engine.ratings import Ambiguity
from hrm_engine.ratings.reader.layouts import Reading
from hrm_engine.ratings.reader.papers import ONLY_ITEM
from hrm_engine.ratings.reader.proposals import Proposal, propose
from hrm_engine.ratings.reader.reading import proposals
from hrm_engine.ratings.reader.roles import ROW
from hrm_engine.ratings.reader.sheet import Sheet
from hrm_engine.ratings.reader.sources import open_files
from hrm_engine.settings import Settings

Names = tuple[str, ...]
_HEADINGS: Names = ("",)  # no column has an empty name
_SPECIAL = {_HEADINGS: "The names of the score columns", (ROW,): "Each row is one", (): "The file does not say"}
_COLUMNS_SHOWN = 24


def show_problem(error: InputError, *, pickers: bool = True) -> None:
    """A refusal, or a question with its answers. The caller sees to it that names are not hidden."""
    if settled := ask(error, session.settings()):
        session.set_settings(settled)
        st.rerun()
    about_roles = isinstance(error, Ambiguity) and {"columns", "layout"} & set(error.choices[0].changes)
    if pickers and about_roles and (found := proposed()):
        with st.card("Or say it yourself", height="content"):
            three_pickers(next((each for each in found if each.problem), found[0]))


def opened_files(settings: Settings) -> list[list[Sheet]]:
    where = Settings(sheets=settings.sheets, header_row=settings.header_row, encoding=settings.encoding)
    return session.cached(_opened, session.require_source(), where)


def _opened(source: Source, settings: Settings) -> list[list[Sheet]]:
    try:
        return open_files(source.files, settings)
    except InputError:  # the page says why
        return []


def proposed() -> list[Proposal]:
    try:
        return session.cached(proposals, opened_files(session.settings()), session.settings())
    except InputError:  # which sheets to read is still open
        return []


def three_pickers(proposal: Proposal) -> None:
    """Nothing is kept until the button is pressed, since on the way to one reading there may be none."""
    sheet, reading = proposal.sheet, proposal.reading
    now = {role: _holders(reading, role) for role in ("rater", "examinee", "score")}
    columns, key = [(name,) for name in sheet.columns], partial(widget_key, sheet.name)

    def pick(label: str, role: str, special: list[Names]) -> Names:
        options = list(dict.fromkeys([*columns, *special, now[role]]))
        return st.selectbox(
            label, options, options.index(now[role]), lambda x: _SPECIAL.get(x) or " and ".join(x), key=key(role)
        )

    with st.grid(3, min_column_width=220):
        picked = {"rater": pick("Who scored", "rater", list(_SPECIAL))}
        picked["examinee"] = pick("What was scored", "examinee", [_HEADINGS, (ROW,)])
        many = len(now["score"]) > _COLUMNS_SHOWN
        hint = f"{len(now['score']):,} columns" if many else "Work it out"
        scores = st.multiselect(
            "Where the scores are", sheet.columns, () if many else now["score"], placeholder=hint, key=key("score")
        )
        picked["score"] = now["score"] if many and not scores else tuple(scores)
    draft = session.settings() if picked == now else _drafted(now, picked, reading.layout if reading else "")
    shown = session.cached(propose, sheet, draft) if picked != now else proposal
    if picked["rater"] == picked["examinee"]:
        st.warning("Choose one thing for who scored, and another for what was scored.")
    elif shown.reading:
        st.markdown(f"**{plain(shown.reading.sentence)}.**")
    elif picked != now:
        st.warning(plain(shown.problem))
    file, read = st.columns(2)
    file.caption("The file's first rows")
    file.dataframe(sheet.head(5).iloc[:, :60], placeholder="", alt="The file's first rows")
    if shown.reading and picked["rater"] != picked["examinee"]:
        read.caption("The first ratings, read in this way")
        read.dataframe(_preview(shown.reading), hide_index=True, placeholder="", alt="The first ratings")
        if (picked != now or proposal.problem) and st.button(
            "Read it this way", type="primary" if picked != now else "secondary"
        ):
            if isinstance(doubt := shown.problem, Ambiguity):  # its first answer is the reading that is shown
                draft = doubt.settle(draft, doubt.choices[0])
            session.set_settings(draft)
            st.rerun()


def _holders(reading: Reading | None, role: str) -> Names:
    if reading and role != "score" and role in reading.layout:
        return _HEADINGS
    return tuple(reading.roles.of(role)) if reading else ()


def _drafted(now: dict[str, Names], picked: dict[str, Names], layout: str) -> Settings:
    """The settings that state what is picked. A column that has lost its role is not used."""
    settings = session.settings()
    ids = {*picked["rater"], *picked["examinee"]}
    stated = {name: "ignore" for names in now.values() for name in names if name}
    for role in ("score", "rater", "examinee"):
        compound = picked[role] == now[role] and role != "score"
        stated |= {name: settings.columns.get(name, role) if compound else role for name in picked[role] if name}
    if picked["score"] == now["score"] and _HEADINGS in picked.values():  # tomorrow there may be more such columns
        stated = {name: role for name, role in stated.items() if name in ids or role != "score"}
    named = next((role for role in ("rater", "examinee") if picked[role] == _HEADINGS), None)
    if named:
        layout = layout if named in layout else f"{named}s"
    elif layout != "slots" or picked["rater"] != now["rater"]:
        layout = "auto" if picked["rater"] else "traits"
    return settings.replace(columns=settings.columns | stated, layout=layout)


def _preview(reading: Reading, size: int = 5) -> pd.DataFrame:
    column, rows = reading.roles.column, []
    for at in range(min(size, len(reading.roles.sheet))):
        for strand in reading.strands[:_COLUMNS_SHOWN]:
            parts = {
                role: [column(name)[at] for name in strand.columns[role]] for role in ("rater", "examinee", "item")
            }
            row = {role.title(): "_".join(filter(None, [*own, strand.fixed.get(role)])) for role, own in parts.items()}
            rows += [row | {"Score": score} for score in [column(strand.score)[at]] if score]
    return pd.DataFrame(rows[:size]).replace({"Item": {"": ONLY_ITEM}})
