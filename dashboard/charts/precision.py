"""Figures 4, 5 and 7: raters' precision by item, under the two models, and on two items."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dashboard.charts import marks, theme
from dashboard.charts.subplots import Subplots
from dashboard.text import chart_labels, chart_text, counted

_NAMED = 4  # at most so many marked raters of a panel have their names beside them
_WITH_INTERVALS = 150  # in a panel with more raters, intervals would hide the points


def detection_histograms(raters: pd.DataFrame, items: Sequence[str]) -> go.Figure:
    """Figure 4. Columns: item, engine, d (known, and for at least one human of each item)."""
    humans = raters[~raters["engine"]]
    edges = _bin_edges(raters["d"].to_numpy(), len(humans) / len(items))
    of_item = [humans.loc[humans["item"] == item, "d"] for item in items]
    titles = [
        f"<b>{chart_text(item)}</b>   mean {d.mean():.1f}, {counted(len(d), 'rater')}"
        for item, d in zip(items, of_item, strict=True)
    ]
    counts = [np.histogram(d, edges)[0] for d in of_item]
    top = 1.1 * np.max(counts)
    panels = Subplots(titles, height=220 if len(items) <= 2 else 130)
    for panel, (item, d) in enumerate(zip(items, of_item, strict=True)):
        bins = {"x": edges[:-1], "y": counts[panel], "width": 0.94 * (edges[1] - edges[0]), "offset": 0}
        hover = "d from %{x:.2f} to %{customdata:.2f}: %{y}<extra></extra>"
        panels.add(
            panel,
            "Raters",
            type="bar",
            **bins,
            customdata=edges[1:],
            hovertemplate=hover,
            marker={"color": theme.faded(theme.SOUND, 0.55)},
        )
        mean = marks.segments(d.mean(), 0, d.mean(), top, theme.SOUND, 2.5)
        panels.add(panel, "Mean", **mean)
        engines = raters[raters["engine"] & (raters["item"] == item)]
        if len(engines):
            where = marks.points(engines["d"], np.full(len(engines), 0.95 * top), engines["rater"], "d = %{x:.2f}")
            panels.add(panel, "Engine", **where, marker={"symbol": "square", "size": 9, "color": theme.CONTRAST})
        y = {
            "range": [0, top],
            "title": {"text": "" if panel % panels.columns else "Raters"},
            "dtick": 1 if top < 6 else None,
        }
        panels.axes(panel, {"range": [edges[0], edges[-1]], "title": {"text": "Detection d"}}, y)
    return theme.figure(panels.traces, **panels.layout)


def _bin_edges(values: np.ndarray, per_item: float) -> np.ndarray:
    """Round edges that all items share, with more bins where there are more raters."""
    middle_half = np.subtract(*np.percentile(values, [75, 25]))
    wanted = max(1.2 * middle_half / np.cbrt(per_item), np.ptp(values) / 40)
    width = next((width for width in (0.1, 0.2, 0.25, 0.5, 1, 2) if width >= wanted), 5)
    return width * np.arange(max(values.min() // width - 1, 0), values.max() // width + 3)


class Scatter(NamedTuple):
    """One panel. Its rows have rater, status, engine, `named`, and the columns x and y, each with _low and _high."""

    title: str
    rows: pd.DataFrame
    x: str
    y: str
    x_title: str
    y_title: str


def two_models(raters: pd.DataFrame, items: Sequence[str], intervals: bool) -> go.Figure:
    """Figure 5. Columns: item, rater, engine, disputed, and d and tau with their intervals."""
    panels = Subplots([f"<b>{chart_text(item)}</b>" for item in items], height=300 if len(items) <= 2 else 200)
    drawn = raters.assign(status=np.where(raters["disputed"], "flagged", "ok"), named=raters["disputed"])
    names = {
        theme.STATUS_NAMES["ok"]: "Rater",
        theme.STATUS_NAMES["flagged"]: "τ in the lowest tenth, though d is not low",
    }
    names |= {"Engine: no flag": "Engine", "Engine: flagged": "Engine with low τ, though d is not low"}
    for panel, item in enumerate(items):
        scatter = Scatter("", drawn[drawn["item"] == item], "d", "tau", "Detection d", "Patz precision τ")
        _draw(panels, panel, scatter, intervals, names, crowded=len(raters) > marks.MANY_POINTS)
    return theme.figure(panels.traces, **panels.layout)


def two_items(scatters: Sequence[Scatter], intervals: bool) -> go.Figure:
    """Figure 7: a panel for each measure, on equal axes, with the line of no difference."""
    panels = Subplots([scatter.title for scatter in scatters], height=320, columns=2)
    for panel, scatter in enumerate(scatters):
        low, high = both = marks.padded(scatter.rows[scatter.x], scatter.rows[scatter.y])
        equal = marks.segments(low, low, high, high, theme.MUTED, dash="dash")
        panels.add(panel, "The same on both items", **equal)
        names = {theme.STATUS_NAMES["flagged"]: "Flagged on either item"}
        _draw(panels, panel, scatter, intervals, names, crowded=len(scatter.rows) > marks.MANY_POINTS)
        panels.axes(panel, {"range": both}, {"range": both})
    return theme.figure(panels.traces, **panels.layout)


def _draw(
    panels: Subplots, panel: int, scatter: Scatter, intervals: bool, names: dict[str, str], crowded: bool
) -> None:
    _, rows, x, y, x_title, y_title = scatter
    if intervals and len(rows) <= _WITH_INTERVALS:
        faint = theme.faded(theme.MUTED, 0.25)
        panels.add(
            panel, "95% interval", **marks.segments(rows[f"{x}_low"], rows[y], rows[f"{x}_high"], rows[y], faint)
        )
        panels.add(
            panel, "95% interval", **marks.segments(rows[x], rows[f"{y}_low"], rows[x], rows[f"{y}_high"], faint)
        )
    hover = (
        "Across: %{x:.2f} (%{customdata[1]:.2f} to %{customdata[2]:.2f})<br>"
        "Up: %{y:.2f} (%{customdata[3]:.2f} to %{customdata[4]:.2f})"
    )
    for name, chosen, marker in marks.by_status(rows):
        ends = (chosen[column + end] for column in (x, y) for end in ("_low", "_high"))
        trace: dict[str, Any] = marks.points(chosen[x], chosen[y], chosen["rater"], hover, *ends, crowded=crowded)
        if chosen["named"].all() and rows["named"].sum() <= _NAMED and panels.columns < 3 and not crowded:
            trace |= {
                "mode": "markers+text",
                "text": chart_labels(chosen["rater"]),
                "textposition": _away(chosen[x], chosen[y]),
                "cliponaxis": False,
            }
        size = 10 if len(rows) <= _WITH_INTERVALS else 7 if chosen["named"].all() else 5
        panels.add(panel, names.get(name, name), **trace, marker=marker | {"size": size})
    across = {"range": marks.padded(rows[x]), "title": {"text": x_title}, "showgrid": True}
    panels.axes(panel, across, {"range": marks.padded(rows[y]), "title": {"text": y_title}})


def _away(x: pd.Series, y: pd.Series) -> list[str]:
    """Each name goes on the side that faces away from the other named points."""
    return [
        f"{'top' if above else 'bottom'} {'right' if right else 'left'}"
        for above, right in zip(y > y.median(), x >= x.median(), strict=True)
    ]
