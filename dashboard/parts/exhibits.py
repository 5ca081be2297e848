"""An `Exhibit` on a page."""

from collections.abc import Mapping
from typing import Any

from dashboard import widgets
from dashboard.reports.exhibits import Column, Exhibit
from dashboard.text import plain


def show(exhibit: Exhibit, *, titled: bool = True, raters: bool = False) -> None:
    """With `raters`, a click on a point of the figure opens that rater's page."""
    key, title, rows = exhibit.key, exhibit.title, exhibit.rows
    if titled:
        widgets.section(plain(title), plain(exhibit.text) if exhibit.columns else "")
    if exhibit.figure is not None:
        how = "" if exhibit.columns else plain(exhibit.text)
        behind = None if exhibit.columns or rows.empty else rows
        widgets.chart(exhibit.figure, key=f"{key}_chart", alt=title, how=how, rows=behind, raters=raters)
    if exhibit.columns:
        widgets.table(rows, configured(exhibit.columns), key=key, alt=title, ranked=exhibit.ranked)
    elif exhibit.figure is None:
        widgets.cannot_show(exhibit.text)


def configured(columns: Mapping[str, Column]) -> dict[str, Any]:
    """The columns as `widgets.table` takes them."""
    return {name: _configured(*column) for name, column in columns.items()}


def _configured(label: str, form: str, meaning: str) -> Any:
    if not form:
        return label
    if form.endswith("%"):
        return widgets.percent(label, meaning or None)
    digits = 0 if form.endswith("d") else int(form[-2])
    return widgets.number(label, digits, signed=form.startswith("+"), help=meaning or None)
