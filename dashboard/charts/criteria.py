"""Figures 6 and 8: where each rater puts the boundaries between scores, for one item or for two, stacked."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dashboard.charts import marks, theme
from dashboard.charts.subplots import Subplots
from dashboard.text import chart_labels, chart_text

PHI_SHIFT = -0.5
LABELLED = 60  # with more raters side by side, names and intervals no longer fit
_REACH = (-0.75, 1.75)  # an imprecise rater's criteria can lie so far out that they would squash everyone else's
_PHI_REACH = 2.0  # in classes
_PHI_ROOM = 0.6  # the most that the triangles take of the vertical axis
_NAMED_GROUPS = 8
_LABEL_HEIGHT = 0.04  # as a share of a panel
_LONGEST_NAME = 18
_LETTERS_ACROSS = 125  # that fit side by side under the chart on a laptop


class _Strip(NamedTuple):
    """Where φ is drawn: as in the paper, unless the triangles would mingle with the circles or squash them."""

    zero: float
    scale: float
    marked: list[float]  # the values of φ that get a tick

    @classmethod
    def under(cls, lowest_circle: float, gaps: pd.Series) -> _Strip:
        if gaps.isna().all():
            return cls(PHI_SHIFT, 1, [])
        low, high = np.clip([gaps.min(), gaps.max()], -_PHI_REACH, _PHI_REACH)
        scale = _PHI_ROOM / max(high - low, _PHI_ROOM)
        marked = [np.trunc(10 * end) / 10 for end in (low, high) if abs(end) >= 0.1]
        return cls(min(PHI_SHIFT, lowest_circle - 0.1 - scale * high), scale, marked)

    def height(self, gaps: pd.Series) -> pd.Series:
        return self.zero + self.scale * gaps.clip(-_PHI_REACH, _PHI_REACH)

    def ticks(self) -> dict[str, list]:
        criteria = np.arange(0, _REACH[1], 0.25)
        labels = [f"φ {gap:+.1f}".replace("-", "−") for gap in self.marked]
        heights = [self.zero + self.scale * gap for gap in self.marked]
        return {"tickvals": [*criteria, *heights], "ticktext": [*(f"{one:g}" for one in criteria), *labels]}


def criteria_chart(
    rows: pd.DataFrame, raters: Sequence[str], scales: Mapping[str, Sequence[str]], intervals: bool
) -> go.Figure:
    """A panel for each item in `scales`, which gives its scores' labels, with `raters` from left to right.

    Columns: item, rater, boundary, relative (with _low and _high), line, typical, drawn, priority, engine, effects,
    group (the connected one), and phi_gap with its interval, which may be empty. The vertical axis suits all the rows,
    so it is the same for any set of raters.
    """
    ticks = _ticks(raters)
    panels = Subplots(
        [f"<b>{chart_text(item)}</b>" for item in scales],
        height=440 if len(scales) == 1 else 330,
        columns=1,
        below=ticks.pop("room"),
        items=list(scales),
    )
    circles = rows["relative"].where(rows["drawn"])
    heights = np.clip(np.r_[circles, rows["typical"], 0, 1], *_REACH)
    strip = _Strip.under(np.nanmin(heights), rows["phi_gap"])
    span = marks.padded(heights, strip.height(rows["phi_gap"]), share=0.04)
    span[1] += 0.06 * np.ptp(span) * (rows["group"].nunique() > 1)  # room for the groups' names
    upward = {"range": span, "title": {"text": "Relative criterion"}, "showgrid": False} | strip.ticks()
    placed = rows.assign(x=pd.Index(raters).get_indexer(rows["rater"])).query("x >= 0").sort_values(["x", "boundary"])
    for panel, (item, labels) in enumerate(scales.items()):
        of_item = placed[placed["item"] == item]
        names = np.array([f"{low} | {high}" for low, high in pairwise(chart_labels(labels))])
        _reference_lines(panels, panel, of_item, names, len(raters), span)
        _circles(panels, panel, of_item[of_item["drawn"]], names, len(raters), intervals)
        _triangles(panels, panel, of_item.drop_duplicates("rater").dropna(subset="phi_gap"), len(raters), strip)
        _group_borders(panels, panel, of_item.drop_duplicates("rater"), span)
        panels.axes(panel, ticks, upward)
    longest = max(len(label) for labels in scales.values() for label in labels)
    panels.layout["margin"]["r"] = 24 + 14 * max(longest, 4)
    return theme.figure(panels.traces, **panels.layout)


def _ticks(raters: Sequence[str]) -> dict[str, Any]:
    axis: dict[str, Any] = {"range": [-0.7, len(raters) - 0.3], "showgrid": len(raters) <= LABELLED, "room": 62}
    if len(raters) > LABELLED:
        return axis | {"showticklabels": False, "title": {"text": f"{len(raters):,} raters; point at one for the name"}}
    half = max(_LONGEST_NAME, _LETTERS_ACROSS // len(raters) - 1) // 2
    names = [name if len(name) <= 2 * half else f"{name[: half - 1]}…{name[-half:]}" for name in raters]
    longest = max(map(len, names))
    upright = (longest + 1) * len(names) <= _LETTERS_ACROSS
    axis |= {"tickvals": list(range(len(names))), "ticktext": chart_labels(names), "title": {"text": "Rater"}}
    return axis | {"tickangle": 0 if upright else -60, "room": 62 if upright else 50 + 6 * longest}


def _reference_lines(
    panels: Subplots, panel: int, rows: pd.DataFrame, names: np.ndarray, count: int, span: list[float]
) -> None:
    lines = rows.groupby("boundary")["line"].first().dropna()
    if len(lines):
        panels.add(panel, "Intersection line", **marks.segments(-1, lines, count, lines, theme.MUTED))
    # Groups that share no response each have a typical rater of their own, so this line may step.
    steps = rows.dropna(subset="typical").sort_values(["boundary", "x"])
    runs = steps.groupby((steps[["boundary", "typical"]].diff() != 0).any(axis=1).cumsum())
    level = runs["typical"].first()
    typical = marks.segments(runs["x"].min() - 0.5, level, runs["x"].max() + 0.5, level, theme.TYPICAL, 1.5, "dash")
    panels.add(panel, "Typical rater", **typical)
    ends = steps.groupby("boundary")["typical"].last()
    for boundary, height in zip(ends.index, _spread(ends.to_numpy(), _LABEL_HEIGHT * np.ptp(span)), strict=True):
        _at_right(panels, panel, names[boundary - 1], height)


def _group_borders(panels: Subplots, panel: int, raters: pd.DataFrame, span: list[float]) -> None:
    """A wall between raters who share no response."""
    firsts = raters[raters["group"].diff() != 0]
    if len(firsts) < 2:
        return
    walls = firsts["x"].iloc[1:] - 0.5
    panels.add(panel, "Not linked across", **marks.segments(walls, span[0], walls, span[1], theme.MUTED, 3))
    for first in firsts.itertuples() if len(firsts) <= _NAMED_GROUPS else ():
        place = {"x": first.x - 0.4, "xref": panels.refs(panel)[0], "xanchor": "left", "y": 1, "yanchor": "top"}
        panels.note(panel, f"Group {first.group}", **place, font={"size": 12})


def _spread(heights: np.ndarray, gap: float) -> np.ndarray:
    """Rising heights, moved apart where they are closer than `gap`."""
    steps = gap * np.arange(len(heights))
    upward = np.maximum.accumulate(heights - steps)
    downward = np.minimum.accumulate((heights - steps)[::-1])[::-1]
    return (upward + downward) / 2 + steps


def _at_right(panels: Subplots, panel: int, text: str, height: float) -> None:
    panels.note(panel, text, x=1, xanchor="left", xshift=4, y=height, yref=panels.refs(panel)[1], font={"size": 12})


def _circles(panels: Subplots, panel: int, rows: pd.DataFrame, names: np.ndarray, count: int, intervals: bool) -> None:
    rows = rows.assign(y=rows["relative"].clip(*_REACH))
    if count <= LABELLED:
        flagged = rows[rows["priority"] == "act"]
        stems = marks.segments(
            flagged["x"], flagged["typical"], flagged["x"], flagged["y"], theme.faded(theme.FLAGGED, 0.22), 7
        )
        panels.add(panel, **stems)
        if intervals:
            ends = marks.segments(
                rows["x"], rows["relative_low"], rows["x"], rows["relative_high"], theme.faded(theme.MUTED, 0.6)
            )
            panels.add(panel, "95% interval", **ends)
    hover = (
        "Boundary %{customdata[1]}: %{customdata[2]:.2f} (%{customdata[3]:.2f} to %{customdata[4]:.2f})<br>"
        "Typical rater: %{customdata[5]:.2f}<br>%{customdata[6]}"
    )
    beyond = rows["y"] != rows["relative"]
    for name, kind, marker in marks.by_priority(rows):
        for off_scale, chosen in kind.groupby(beyond):
            details = (chosen[column] for column in ("relative", "relative_low", "relative_high", "typical", "effects"))
            boundaries = names[chosen["boundary"].to_numpy() - 1]
            trace = marks.points(
                chosen["x"],
                chosen["y"],
                chosen["rater"],
                hover,
                boundaries,
                *details,
                crowded=len(rows) > marks.MANY_POINTS,
            )
            look = marker | {"size": _size(count)} | ({"symbol": "x"} if off_scale else {})
            panels.add(panel, "Off the scale" if off_scale else name, **trace, marker=look)


def _triangles(panels: Subplots, panel: int, rows: pd.DataFrame, count: int, strip: _Strip) -> None:
    if rows.empty:
        return
    panels.add(panel, **marks.segments(-1, strip.zero, count, strip.zero, theme.CONTRAST, dash="dot"))
    _at_right(panels, panel, "Typical φ", strip.zero)
    heights = strip.height(rows["phi_gap"])
    hover = "φ less the typical rater's: %{customdata[1]:.2f} (%{customdata[2]:.2f} to %{customdata[3]:.2f})"
    kinds = np.select([rows["phi_gap"].abs() > _PHI_REACH, rows["priority"] == "act"], [2, 1], 0)
    for kind, chosen in rows.groupby(kinds):
        details = (chosen[f"phi_gap{end}"] for end in ("", "_low", "_high"))
        crowded = len(rows) > marks.MANY_POINTS
        trace = marks.points(chosen["x"], heights[chosen.index], chosen["rater"], hover, *details, crowded=crowded)
        symbol = ("triangle-down-open", "triangle-down", "x")[kind]
        marker = {
            "symbol": symbol,
            "color": theme.CONTRAST,
            "size": _size(count) + 1,
            "line": {"width": 1.3 * (kind == 0)},
        }
        panels.add(panel, "φ off the scale" if symbol == "x" else "Patz severity φ", **trace, marker=marker)


def _size(count: int) -> int:
    return 13 if count <= 15 else 10 if count <= LABELLED else 5 if count <= 600 else 3
