"""Item curves, observed against expected agreement, and θ's standard error against the number of raters."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from dashboard.charts import marks, theme
from dashboard.charts.subplots import Subplots
from dashboard.text import chart_text


def curves(rows: pd.DataFrame, items: Sequence[str]) -> go.Figure:
    """Columns: item, theta, class, probability. Classes are ordered, so their colours are too."""
    panels = Subplots([f"<b>{chart_text(item)}</b>" for item in items], height=220 if len(items) <= 2 else 150)
    classes = rows.loc[rows["item"].isin(items), "class"].max()
    colours = sample_colorscale([theme.SOUND, theme.MUTED, theme.FLAGGED], int(classes))
    for panel, item in enumerate(items):
        for number, curve in rows[rows["item"] == item].groupby("class"):
            theta, probability = curve["theta"].to_numpy(), curve["probability"].to_numpy()
            hover = f"Class {number}: %{{y:.2f}} at θ = %{{x:.1f}}<extra></extra>"
            line = {"color": colours[number - 1], "width": 2.5}
            panels.add(panel, x=theta, y=probability, mode="lines", line=line, hovertemplate=hover)
            peak = probability.argmax()
            where = {"x": theta[peak].clip(-3.2, 3.2), "y": probability[peak], "xref": panels.refs(panel)[0]}
            panels.note(panel, f"<b>{number}</b>", **where, yref=panels.refs(panel)[1], yshift=9)
        y = {"range": [0, 1.15], "dtick": 0.25, "title": {"text": "" if panel % panels.columns else "Probability"}}
        panels.axes(panel, {"title": {"text": "Proficiency θ"}}, y)
    return theme.figure(panels.traces, **panels.layout)


def agreement_check(rows: pd.DataFrame) -> go.Figure:
    """Columns: item, rater, n, misfit, and exact and adjacent, each with its _expected."""
    panels = Subplots(["<b>The same score</b>", "<b>Within one point</b>"], height=300)
    hover = "%{customdata[1]}, %{customdata[2]:,} responses<br>Observed %{y:.0%}, expected %{x:.0%}"
    for panel, kind in enumerate(("exact", "adjacent")):
        low, high = span = marks.padded(rows[kind], rows[f"{kind}_expected"])
        panels.add(panel, "As expected", **marks.segments(low, low, high, high, theme.MUTED, dash="dash"))
        for misfit, chosen in rows.groupby("misfit"):
            details = chosen["item"].map(chart_text), chosen["n"]
            crowded = len(rows) > marks.MANY_POINTS
            trace = marks.points(
                chosen[f"{kind}_expected"], chosen[kind], chosen["rater"], hover, *details, crowded=crowded
            )
            marker = {
                "symbol": "circle" if misfit else "circle-open",
                "color": theme.FLAGGED if misfit else theme.SOUND,
                "opacity": 1,
                "line": {"width": 0 if misfit else 1.5},
                "size": 4 + 8 * (chosen["n"].to_numpy() / rows["n"].max()) ** 0.5,
            }
            panels.add(panel, "The model misfits" if misfit else "A rater on one item", **trace, marker=marker)
        axis = {"range": span, "tickformat": ".0%"}
        panels.axes(
            panel, axis | {"title": {"text": "Expected"}, "showgrid": True}, axis | {"title": {"text": "Observed"}}
        )
    return theme.figure(panels.traces, **panels.layout)


def errors_by_raters(rows: pd.DataFrame) -> go.Figure:
    """Columns: raters, hrm, facets, floor."""
    lines = {
        "hrm": ("HRM-SDT", "lines+markers", {"color": theme.SOUND}, "circle"),
        "facets": ("Many-facet Rasch", "lines+markers", {"color": theme.CONTRAST}, "diamond"),
        "floor": ("True classes known", "lines", {"color": theme.MUTED, "dash": "dash"}, "circle"),
    }
    traces = [
        go.Scatter(
            x=rows["raters"],
            y=rows[column],
            name=name,
            mode=mode,
            line=line,
            marker={"symbol": symbol, "size": 8},
            hovertemplate="%{x} raters: %{y:.2f}",
        )
        for column, (name, mode, line, symbol) in lines.items()
    ]
    across = {"type": "log", "tickvals": rows["raters"], "title": {"text": "Raters per response"}}
    return theme.figure(traces, xaxis=across, yaxis={"rangemode": "tozero", "title": {"text": "Standard error of θ"}})
