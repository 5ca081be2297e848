"""What a budget of rereads would catch, where the variation in scores comes from, and raters' gaps by subgroup."""

import pandas as pd
import plotly.graph_objects as go

from dashboard.charts import marks, theme
from dashboard.text import chart_labels

_NAMED = 60  # raters whose names fit under a chart
_SOURCES = {
    "var_response": ("The work", theme.SOUND),
    "var_rater": ("Raters' leans", theme.CONTRAST),
    "var_residual": ("The rest", theme.MUTED),
}
_WAYS = {
    "listed": ("This list", {"color": theme.SOUND, "width": 3}),
    "discrepant": ("Widest gaps between readers", {"color": theme.CONTRAST, "dash": "dash"}),
    "random": ("At random", {"color": theme.MUTED, "dash": "dot"}),
}


def catch_chart(curve: pd.DataFrame, budget: pd.DataFrame) -> go.Figure:
    """Columns of both: rereads, listed, discrepant, random. `budget` is the one row to mark."""
    rows = pd.concat([curve, budget]).sort_values("rereads")
    hover = "%{x:,} rereads find about %{y:,.0f}"
    lines = [
        go.Scatter(x=rows["rereads"], y=rows[way], name=name, mode="lines", line=line, hovertemplate=hover)
        for way, (name, line) in _WAYS.items()
    ]
    marker = {"color": theme.FLAGGED, "size": 12}
    chosen = go.Scatter(x=budget["rereads"], y=budget["listed"], name="Your budget", marker=marker, hovertemplate=hover)
    return theme.figure(
        [*lines, chosen.update(mode="markers")],
        height=300,
        xaxis={"title": {"text": "Responses reread"}, "tickformat": ",d", "rangemode": "tozero"},
        yaxis={"title": {"text": "Scores found to be off"}, "tickformat": ",~r", "rangemode": "tozero"},
    )


def variance_chart(table: pd.DataFrame) -> go.Figure:
    """Each row's shares of the variance of one read. Columns: item, var_response, var_rater, var_residual."""
    shares, items = table[list(_SOURCES)].div(table[list(_SOURCES)].sum(axis=1), axis=0), chart_labels(table["item"])
    style = {"orientation": "h", "texttemplate": "%{x:.0%}", "textposition": "inside", "textangle": 0}
    bars = [
        go.Bar(x=shares[source], y=items, name=name, marker_color=colour, hovertemplate="%{y}: %{x:.0%}", **style)
        for source, (name, colour) in _SOURCES.items()
    ]
    return theme.figure(
        bars,
        barmode="stack",
        height=110 + 34 * len(table),
        legend={"traceorder": "normal"},
        uniformtext={"minsize": 11, "mode": "hide"},
        xaxis={"title": {"text": "Share of the variation in one read"}, "tickformat": ".0%", "range": [0, 1]},
        yaxis={"type": "category", "autorange": "reversed"},
    )


def gap_chart(rows: pd.DataFrame) -> go.Figure:
    """One subgroup's gaps, lowest first. Columns: rater, gap, gap_low, gap_high, probability, biased."""
    rows = rows.sort_values("gap").assign(place=range(len(rows)), engine=False, priority="ok")
    rows["priority"] = rows["priority"].mask(rows["probability"].isna(), "too_few").mask(rows["biased"], "watch")
    intervals = marks.segments(rows["place"], rows["gap_low"], rows["place"], rows["gap_high"], theme.MUTED)
    traces = [
        marks.points(some["place"], some["gap"], some["rater"], "%{y:+.2f} points")
        | {"name": "Probably differs" if some["biased"].any() else name, "marker": marker | {"size": 10}}
        for name, some, marker in marks.by_priority(rows)
    ]
    ticks = {"tickvals": rows["place"], "ticktext": chart_labels(rows["rater"])} if len(rows) <= _NAMED else {}
    return theme.figure(
        [intervals | {"showlegend": False}, *traces],
        height=340,
        showlegend=True,
        xaxis={"title": {"text": "Rater"}, "showgrid": False, "showticklabels": bool(ticks), **ticks},
        yaxis={"title": {"text": "Points above the rest"}, "zeroline": True, "zerolinecolor": theme.MUTED},
    )
