"""The layout of the file and the role of each column, with the means to correct them."""

from functools import partial

import streamlit as st

from dashboard import session
from dashboard.parts.file_settings import opened_files, proposed, three_pickers
from dashboard.parts.file_widgets import bound, choice, several
from dashboard.text import plain
from hrm_engine.ratings.reader.layouts import KEY, LAYOUT_NAMES
from hrm_engine.ratings.reader.proposals import Proposal

_ROLE_NAMES = {
    "examinee": "Examinee",
    "item": "Item or trait",
    "rater": "Rater",
    "score": "Score",
    "read": "Kind of read",
    "attempt": "Trainee's attempt",
    "rater_type": "Human or engine",
    "time": "Time",
    "team": "Rater's team",
    "group": "Examinee's subgroup",
    "true_score": "True score",
    "code": "Condition code",
    "ignore": "Not used",
    "+examinee": "Part of the examinee id",
    "+item": "Part of the item",
    "+rater": "Part of the rater id",
    "examinee+group": "Subgroup, and part of the examinee id",
    "examinee+rater+group": "Subgroup, and part of both ids",
}
_FILES = {"parts": "Parts of one table", "items": "An item each", "raters": "A rater each", "key": "Scores and a key"}
_DATES = {"day-first": "Day first", "month-first": "Month first"}
_AUTO = {"auto": "Work it out"}
_COLUMNS_SHOWN = 24


def columns_section() -> None:
    settings, found = session.settings(), proposed()
    with st.card("Layout and columns", height="content"):
        if found:
            proposal = found[0]
            if found[1:]:
                proposal = st.selectbox("Show", found, format_func=lambda each: each.sheet.name)
            if not proposal.reading or proposal.reading.layout != KEY:
                three_pickers(proposal)
            with st.expander("Each column's role"):
                _role_pickers(proposal)
        with st.expander("Layout, sheets, dates and encoding", expanded=not found), st.grid(3, min_column_width=200):
            choice("layout", "Layout", _AUTO | {kind: name.capitalize() for kind, name in LAYOUT_NAMES.items()})
            if found[1:] or settings.files != "auto":
                choice("files", "The files or sheets are", _AUTO | _FILES)
            if tabs := [
                sheet.tab for sheets in opened_files(settings.replace(sheets=[])) for sheet in sheets if sheet.tab
            ]:
                several("sheets", "Sheets to read", tabs, "With none chosen, the one that looks like ratings.")
            st.number_input(
                "Row of the column names", 1, 200, settings.header_row, placeholder=_AUTO["auto"], **bound("header_row")
            )
            choice("dates", "Dates such as 01/02/2026", _AUTO | _DATES)
            as_stated = bound("encoding", lambda text: {"encoding": text.strip() or None})
            st.text_input("Encoding, such as cp1250", settings.encoding or "", placeholder=_AUTO["auto"], **as_stated)


def _role_pickers(proposal: Proposal) -> None:
    reading, names = proposal.reading, list(proposal.sheet.columns)
    given = (
        {name: "+".join(roles) for name, roles in reading.roles.given.items()}
        if reading
        else session.settings().columns
    )
    shown = names[:_COLUMNS_SHOWN]
    if len(names) > _COLUMNS_SHOWN:
        shown += st.multiselect(f"{len(names) - len(shown):,} more columns", names[len(shown) :], placeholder="Find")
    with st.grid(5, min_column_width=170):
        for name in shown:
            role = given.get(name, "ignore")
            options = _ROLE_NAMES | {role: _ROLE_NAMES.get(role, role)}
            change = bound(f"role{names.index(name)}", partial(_with_role, given, name))
            why = f"Not used: {plain(reading.reason(name))}." if reading and role == "ignore" else None
            st.selectbox(
                f"**{plain(name)}**", options, list(options).index(role), options.__getitem__, help=why, **change
            )


def _with_role(given: dict[str, str], name: str, chosen: str) -> dict[str, dict[str, str]]:
    """A score, a key or a part of an id joins the columns that have the role; any other role moves to this column."""
    stated, role = session.settings().columns, chosen.removeprefix("+")
    holders = {other: role for other, held in given.items() if held == role != "ignore"}
    if role in ("score", "true_score") or role != chosen or (len(holders) > 1 and role != "examinee"):
        stated = stated | holders
    elif role != "ignore":
        stated = {other: held for other, held in stated.items() if held != role}
    return {"columns": stated | {name: role}}
