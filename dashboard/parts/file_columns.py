"""The proposed layout and each column's role, with a preview and the means to correct them."""

import streamlit as st

from dashboard import session
from dashboard.parts.file_settings import bound, choice, several
from dashboard.runtime.sources import Source
from dashboard.text import plain
from hrm_engine.errors import InputError
from hrm_engine.ratings.reader.layout import LAYOUT_NAMES, Layout, propose_layout
from hrm_engine.ratings.reader.reading import choose_sheets
from hrm_engine.ratings.reader.sheet import Sheet
from hrm_engine.ratings.reader.sources import open_files
from hrm_engine.settings import Settings

_ROLE_NAMES = {
    "examinee": "Examinee",
    "item": "Item or trait",
    "rater": "Rater",
    "score": "Score",
    "read": "Kind of read",
    "rater_type": "Human or engine",
    "time": "Time",
    "team": "Rater's team",
    "group": "Examinee's subgroup",
    "true_score": "True score",
    "attempt": "Attempt",
    "code": "Condition code",
    "ignore": "Not used",
    "+examinee": "Part of the examinee id",
    "+item": "Part of the item",
    "+rater": "Part of the rater id",
    "examinee+group": "Subgroup, and part of the examinee id",
    "examinee+rater+group": "Subgroup, and part of both ids",
}
_FILES = {"auto": "Work it out", "parts": "Parts of one table", "items": "An item each", "raters": "A rater each"}
_DATES = {"auto": "Work it out", "day-first": "Day first", "month-first": "Month first"}
_COLUMNS_SHOWN = 24


def columns_section(source: Source) -> None:
    settings = session.settings()
    try:
        files = session.cached(_opened, source, settings.header_row)
    except InputError:  # the page says why; a wrong header row must stay open to correction
        if settings.header_row:
            _header_row()
        return
    layouts = session.cached(_layouts, files, settings)
    with st.card("Layout and columns", caption="A change takes effect at once.", height="content"):
        layout = layouts[0]
        with st.grid(4, min_column_width=180):
            if len(layouts) > 1:
                layout = st.selectbox("Show", layouts, format_func=lambda each: each.sheet.name)
                choice("files", "The files or sheets are", _FILES)
            _layout_controls(layout, [sheet.title for sheets in files if len(sheets) > 1 for sheet in sheets])
        names = list(layout.roles)
        shown = names[:_COLUMNS_SHOWN]
        if len(names) > _COLUMNS_SHOWN:
            more = st.multiselect(f"{len(names) - len(shown):,} more columns", names[len(shown) :], placeholder="Find")
            shown += more
        st.dataframe(layout.sheet.head(5)[shown], placeholder="", alt="The file's first rows")
        with st.grid(5, min_column_width=170):
            for name in shown:
                _role_picker(layout, name, names.index(name))


def _opened(source: Source, header_row: int | None) -> list[list[Sheet]]:
    return open_files(source.files, header_row=header_row)


def _layouts(files: list[list[Sheet]], settings: Settings) -> list[Layout]:
    layouts = []
    for sheets in files:
        try:
            layouts += choose_sheets([s for s in sheets if s.title in settings.sheets] or sheets, settings)
        except InputError:  # which sheets to read is still open
            layouts += [propose_layout(sheet, settings) for sheet in sheets]
    return layouts


def _header_row() -> None:
    row = session.settings().header_row
    st.number_input("Row of the column names", 1, 200, row, placeholder="Work it out", **bound("header_row"))


def _layout_controls(layout: Layout, sheets: list[str]) -> None:
    settings = session.settings()
    names = {kind: name.capitalize() for kind, name in LAYOUT_NAMES.items()}
    found = f"{names[layout.kind]} (proposed)" if layout.kind and settings.layout == "auto" else "Work it out"
    choice("layout", "Layout", {"auto": found} | names)
    if sheets or settings.sheets:
        several("sheets", "Sheets to read", sheets, "With none chosen, the one that looks like ratings.")
    _header_row()
    if ("time",) in layout.roles.values() or settings.dates != "auto":
        choice("dates", "Dates such as 01/02/2026", _DATES)


def _role_picker(layout: Layout, name: str, place: int) -> None:
    role = "+".join(layout.roles[name])
    options = _ROLE_NAMES | {role: _ROLE_NAMES.get(role, role)}
    with st.container(gap="xxsmall"):
        st.selectbox(
            f"**{plain(name)}**",
            options,
            list(options).index(role),
            options.__getitem__,
            **bound(f"role{place}", lambda chosen: {"columns": _with_role(layout, name, chosen)}),
        )
        if name in layout.why and role != "score":
            st.caption(plain(layout.why[name].capitalize()) + ".")


def _with_role(layout: Layout, name: str, chosen: str) -> dict[str, str]:
    """A score or a part of an id joins the columns that have the role; any other role moves to this column."""
    stated, role = session.settings().columns, chosen.removeprefix("+")
    if role == "score" or role != chosen or (layout.kind == "slots" and role != "examinee"):
        stated = stated | {other: role for other, roles in layout.roles.items() if roles == (role,) != ("ignore",)}
    elif role != "ignore":
        stated = {other: held for other, held in stated.items() if held != role}
    return stated | {name: role}
