"""The parts that pages are made of: headings, tables, charts, downloads and pickers."""

import html
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import session
from dashboard.charts import theme
from dashboard.paths import page_path
from dashboard.reports.privacy import in_alias_order
from dashboard.reports.spreadsheet import csv_bytes
from dashboard.text import natural_order, plain
from hrm_engine.monitoring.today import said_once

_ITEM_IN_VIEW = "item_in_view"  # on this page; a click on a rater opens them on it
_ROW_HEIGHT = 34
_WRAPS_FROM = 62  # in lower rows Streamlit cuts text off
_ROWS_IN_VIEW = 14
_ROWS_WHOLE = 22  # a table that is only a little longer is not worth a scroll bar


def heading(title: str, lead: str) -> None:
    """A page's title, and a sentence on what it is for. Both are Markdown."""
    st.session_state.pop(_ITEM_IN_VIEW, None)
    with st.container(gap=None, key="heading"):
        st.title(title, anchor=False)
        st.caption(lead)


def section(title: str, lead: str = "") -> None:
    """As `heading`, for a part of a page."""
    with st.container(gap=None):
        st.subheader(title, anchor=False)
        if lead:
            st.caption(lead)


def open_rater(rater: str, item: str | None = None) -> None:
    """Go to a rater's page, on the `item` or else on the one in view."""
    item = item or st.session_state.get(_ITEM_IN_VIEW)
    address = session.workspace().address | {"rater": session.rater_address(rater)}
    st.switch_page(page_path("rater"), query_params=address | ({"item": item} if item else {}))


def number(label: str, digits: int = 2, *, signed: bool = False, help: str | None = None) -> Any:
    """A column of numbers, for `table`."""
    return st.column_config.NumberColumn(
        label, format=f"%{'+' if signed else ''},.{digits}f", help=help, alignment="left"
    )


def percent(label: str, help: str | None = None) -> Any:
    """A column of shares from 0 to 1, for `table`."""
    return st.column_config.NumberColumn(label, format="percent", step=0.01, help=help)


def probability(label: str) -> Any:
    """A column of probabilities, for `table`, as bars."""
    meaning = "How sure it is that the effect is there and large enough to matter."
    return st.column_config.ProgressColumn(
        label, format="percent", step=0.01, min_value=0, max_value=1, help=meaning, color="blue", width=120
    )


def sentence(label: str) -> Any:
    """A wide column of text, for `table`; it wraps when the table has `lines` above 1."""
    return st.column_config.TextColumn(label, width="large")


def table(
    rows: pd.DataFrame,
    columns: Mapping[str, Any] | None = None,
    *,
    key: str,
    alt: str,
    ranked: bool = False,
    lines: int = 1,
    downloadable: bool = True,
) -> None:
    """Show a table with its download. A click on a name in the column `rater` opens that rater's page.

    `columns` picks and orders the columns and gives each a label or a column type; the download has them all. With
    names hidden the rows are put in the order of the aliases, unless they are `ranked` by some measure.
    """
    if session.names_hidden() and not ranked:
        rows = in_alias_order(rows)
    config = dict(columns) if columns else dict.fromkeys(rows.columns)
    shown = _without_categories(rows[list(config)])
    shares = [name for name, kind in config.items() if isinstance(kind, dict) and _is_percent(kind)]
    shown[shares] = shown[shares].astype(float).round(2)  # the browser would cut 96.8% down to 96%
    sure = [name for name, kind in config.items() if isinstance(kind, dict) and _is_probability(kind)]
    shown[sure] = shown[sure].clip(upper=0.99)  # nothing is certain
    if "rater" in config:
        click = f"{key}_rater"
        config["rater"] = st.column_config.ButtonColumn(
            config["rater"] if isinstance(config["rater"], str) else "Rater",
            width=int(
                np.clip(36 + 7 * max(shown["rater"].dropna().astype(str).str.len().to_numpy(), default=0), 70, 260)
            ),
            type="tertiary",
            alignment="left",
            key=click,
            on_click=lambda: open_rater(*rows.filter(["rater", "item"]).iloc[st.session_state[click].row].astype(str)),
        )
    row_height = _ROW_HEIGHT if lines == 1 else max(_WRAPS_FROM, 14 + 20 * lines)
    fits = len(rows) <= _ROWS_IN_VIEW or len(rows) * lines <= _ROWS_WHOLE
    place = st.container(gap=None, key=f"{key}_table")
    place.dataframe(
        shown,
        column_config={name: _at_left(kind) for name, kind in config.items()},
        hide_index=True,
        height="content" if fits else _ROW_HEIGHT + int((_ROWS_IN_VIEW // lines + 0.5) * row_height),
        row_height=row_height,
        placeholder="–",
        key=key,
        alt=alt,
    )
    hints = [] if fits else [f"{len(rows):,} rows."]
    if "rater" in config:
        hints.append("Click a name to open that rater's page.")
    if downloadable or hints:
        with place.container(horizontal=True, wrap=False, vertical_alignment="center"):
            st.caption(" ".join(hints), width="stretch")
            if downloadable:
                download(rows, key, ranked=True)


def _at_left(column: Any) -> Any:
    """Numbers too stand at the left, because every header does."""
    if column is None or isinstance(column, str):
        return st.column_config.Column(column, alignment="left")
    return column | {"alignment": column.get("alignment") or "left"} if isinstance(column, dict) else column


def _is_percent(column: dict[str, Any]) -> bool:
    kind = column.get("type_config") or {}
    return (kind.get("format"), kind.get("step")) == ("percent", 0.01)


def _is_probability(column: dict[str, Any]) -> bool:
    return (column.get("type_config") or {}).get("type") == "progress"


def _without_categories(rows: pd.DataFrame) -> pd.DataFrame:
    """A category column would carry all its labels to the browser, in the order of the real names."""
    return rows.astype(dict.fromkeys(rows.select_dtypes("category").columns, str)).reset_index(drop=True)


def download(
    rows: pd.DataFrame | Callable[[], pd.DataFrame], name: str, *, label: str = "Download table", ranked: bool = False
) -> None:
    """A button for `name`.csv. The file is written only when somebody asks for it."""
    reorder = session.names_hidden() and not ranked

    def content() -> bytes:
        whole = rows() if callable(rows) else rows
        return csv_bytes(in_alias_order(whole) if reorder else whole, for_excel=True)

    st.download_button(
        label,
        content,
        f"{name}.csv",
        "text/csv",
        key=f"{name}_download",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def chart(
    figure: go.Figure,
    *,
    key: str,
    alt: str,
    how: str = "",
    rows: pd.DataFrame | Callable[[], pd.DataFrame] | None = None,
    raters: bool = False,
) -> None:
    """Show a figure, a line on `how` to read it (Markdown), and a download of the `rows` behind it.

    With `raters`, a click on a point opens a rater's page: the first value of the point's `customdata` is the name,
    as `chart_text` writes it, and the trace's `meta` may name the item.
    """

    def on_click() -> None:
        points = [point for point in st.session_state[key].selection.points if point.get("customdata") is not None]
        if points:
            data = points[0]["customdata"]
            first = data["0"] if isinstance(data, Mapping) else data[0] if isinstance(data, list) else data
            open_rater(html.unescape(str(first)), figure.data[points[0]["curve_number"]].meta)

    selection: dict[str, Any] = {"on_select": on_click, "selection_mode": "points"} if raters else {}
    st.plotly_chart(figure, key=key, alt=alt, config=theme.CONFIG, **selection)
    if how or rows is not None:
        with st.container(horizontal=True, wrap=False, gap="medium"):
            st.caption(how, width="stretch")
            if rows is not None:
                download(rows, key)


def controls() -> DeltaGenerator:
    """A row for pickers and switches."""
    return st.container(horizontal=True, vertical_alignment="bottom", gap="medium")


def pick(label: str, options: Iterable[str], *, key: str, everything: str | None = None, index: int = 0) -> Any:
    """A choice among users' labels that is kept from page to page. With `everything`, None stands for them all."""
    choices = ["", *options] if everything else list(options)
    chosen = st.selectbox(
        label,
        choices,
        index=min(index, len(choices) - 1),
        format_func=lambda choice: choice or str(everything),
        key=key,
        persist_state="session",
        width=240,
    )
    return chosen or None


def pick_item(items: Iterable[str], *, everything: bool = False) -> Any:
    """The item, which stays chosen on other pages; None for all items. One item alone needs no picker."""
    names = list(items)
    item = names[0] if len(names) == 1 else _follow("item", "Item", names, "All items" if everything else None)
    st.session_state[_ITEM_IN_VIEW] = item
    return item


def pick_rater(names: Iterable[str], *, label: str = "Rater") -> str:
    """The rater, who stays chosen on other pages. Until one is chosen it is the first of `names`."""
    names = list(names)
    return str(_follow("rater", label, natural_order(names), first=names[0]))


def _follow(
    kind: Literal["item", "rater"], label: str, names: list[str], everything: str | None = None, first: str = ""
) -> str | None:
    """A picker that shows the session's focus, and moves it."""
    choices, chosen = ["", *names] if everything else names, session.focus(kind)

    def move() -> None:
        session.set_focus(kind, st.session_state[kind] or None)
        st.query_params.pop(kind, None)  # the address would overrule the choice

    st.session_state[kind] = chosen if chosen in names else first or choices[0]
    chosen = st.selectbox(
        label,
        choices,
        format_func=lambda choice: choice or str(everything),
        key=kind,
        on_change=move,
        width=240,
    )
    return chosen or None


def pick_person(label: str, names: Iterable[str], *, key: str, everything: str | None = None) -> Any:
    """A rater, a team or an examinee, listed in an order that gives no alias away."""
    return pick(label, natural_order(names), key=key, everything=everything)


def findings(rows: pd.DataFrame) -> None:
    """Findings about whole items, apart from those about raters. One that several items share is said once."""
    if rows.empty:
        return
    with st.card("About the items and the design", icon=":material/info:", height="content"):
        for about, text in said_once(rows):
            st.markdown(f"**{plain(about)}:** {plain(text)}" if about else plain(text))


def cannot_show(reason: str) -> None:
    """Say why the data do not support a figure or a table. The reason is plain text."""
    st.info(plain(reason), icon=":material/info:")
