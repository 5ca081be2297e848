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


def _panels(raters: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """A title and the rows for each item, and within it each `part`: "" or the name of some connected groups."""
    parts = raters.sort_values("part", kind="stable").groupby(["item", "part"], sort=False)
    order = list(raters["item"].unique())
    return [
        (f"<b>{chart_text(item)}</b>" + (f", {part}" if part else ""), rows)
        for (item, part), rows in sorted(parts, key=lambda one: order.index(one[0][0]))
    ]


def detection_histograms(raters: pd.DataFrame) -> go.Figure:
    """Figure 4. Columns: item, part, d."""
    parts = [(title, rows["d"]) for title, rows in _panels(raters)]
    edges = _bin_edges(raters["d"].to_numpy(), len(raters) / len(parts))
    titles = [f"{title}   mean {d.mean():.1f}, {counted(len(d), 'rater')}" for title, d in parts]
    counts = [np.histogram(d, edges)[0] for _, d in parts]
    top = 1.1 * np.max(counts)
    panels = Subplots(titles, height=220 if len(parts) <= 2 else 130)
    for panel, (_, d) in enumerate(parts):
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
    """One panel. Its rows have rater, priority, engine, `named`, and the columns x and y, each with _low and _high."""

    title: str
    rows: pd.DataFrame
    x: str
    y: str
    x_title: str
    y_title: str


def two_models(raters: pd.DataFrame, intervals: bool) -> go.Figure:
    """Figure 5. Columns: item, part, rater, engine, disputed, and d and tau with their intervals."""
    drawn = raters.assign(priority=np.where(raters["disputed"], "act", "ok"), named=raters["disputed"])
    titles, parts = zip(*_panels(drawn), strict=True)
    panels = Subplots(titles, height=300 if len(parts) <= 2 else 200, items=[rows["item"].iloc[0] for rows in parts])
    ok, marked = marks.PRIORITY_NAMES["ok"], marks.PRIORITY_NAMES["act"]
    names = {ok: "Rater", marked: "τ in the lowest tenth, though d is not low"}
    names |= {f"Engine: {ok.lower()}": "Engine", f"Engine: {marked.lower()}": "Engine with low τ, though d is not low"}
    for panel, rows in enumerate(parts):
        scatter = Scatter("", rows, "d", "tau", "Detection d", "Patz precision τ")
        _draw(panels, panel, scatter, intervals, names, crowded=len(raters) > marks.MANY_POINTS)
    return theme.figure(panels.traces, **panels.layout)


def two_items(scatters: Sequence[Scatter], intervals: bool) -> go.Figure:
    """Figure 7: a panel for each measure, on equal axes, with the line of no difference."""
    panels = Subplots([scatter.title for scatter in scatters], height=320, columns=2)
    for panel, scatter in enumerate(scatters):
        low, high = both = marks.padded(scatter.rows[scatter.x], scatter.rows[scatter.y])
        equal = marks.segments(low, low, high, high, theme.MUTED, dash="dash")
        panels.add(panel, "The same on both items", **equal)
        _draw(panels, panel, scatter, intervals, {}, crowded=len(scatter.rows) > marks.MANY_POINTS)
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
    for name, chosen, marker in marks.by_priority(rows):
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
