"""An `Exhibit` on a page."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from dashboard import widgets
from dashboard.reports.exhibits import Column, Exhibit
from dashboard.text import plain


def show(exhibit: Exhibit, *, titled: bool = True, raters: bool = False) -> None:
    """Without its title, a table's text goes below it. With `raters`, a click on a point opens that rater's page."""
    key, title, rows = exhibit.key, exhibit.title, exhibit.rows
    if titled:
        widgets.section(plain(title), plain(exhibit.text) if exhibit.columns else "")
    if exhibit.figure is not None:
        how = "" if exhibit.columns else plain(exhibit.text)
        behind = None if exhibit.columns or rows.empty else rows
        widgets.chart(exhibit.figure, key=f"{key}_chart", alt=title, how=how, rows=behind, raters=raters)
    if exhibit.columns:
        widgets.table(rows, configured(exhibit.columns), key=key, alt=title, ranked=exhibit.ranked)
        if exhibit.text and not titled:
            st.caption(plain(exhibit.text))
    elif exhibit.figure is None:
        widgets.cannot_show(exhibit.text)


def configured(columns: Mapping[str, Column]) -> dict[str, Any]:
    """The columns as `widgets.table` takes them."""
    return {name: _configured(*column) for name, column in columns.items()}


def _configured(label: str, form: str, meaning: str) -> Any:
    if not form:
        return st.column_config.Column(label, help=meaning) if meaning else label
    if form.endswith("%"):
        return widgets.percent(label, meaning or None)
    digits = 0 if form.endswith("d") else int(form[-2])
    return widgets.number(label, digits, signed=form.startswith("+"), help=meaning or None)
