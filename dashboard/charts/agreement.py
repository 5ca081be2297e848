"""Charts of the classical statistics: by score, by rater, by day, by subgroup, and who shares responses with whom."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dashboard.charts import theme
from dashboard.text import chart_labels, chart_text
from hrm_engine.classical.overlap import OverlapMap

MOST_NAMED = 60  # raters whose names fit along an axis
MOST_WRITTEN = 16  # rows and columns whose cells can hold a number


def count_grid(counts: np.ndarray, x: list[str], y: list[str], hover: str, text: np.ndarray | None = None) -> go.Figure:
    """Counts as shaded cells, first row on top. Labels come escaped; `hover` may hold %{x}, %{y} and %{z}."""
    # Numbers need a pale ground; without them, the faintest cell must still differ from an empty one.
    shades = {0: 0.1, 1: 0.5} if len(x) <= MOST_WRITTEN else {0: 0.22, 0.2: 0.5, 1: 1}
    cells = go.Heatmap(
        z=np.where(counts > 0, counts, np.nan),
        x=x,
        y=y,
        zmin=0,
        colorscale=[[at, theme.faded(theme.SOUND, opacity)] for at, opacity in shades.items()],
        showscale=len(x) > MOST_WRITTEN,
        colorbar={"thickness": 12, "outlinewidth": 0},
        xgap=1,
        ygap=1,
        hoverongaps=False,
        hovertemplate=f"{hover}<extra></extra>",
    )
    figure = theme.figure([cells], showlegend=False, margin={"t": 10})
    if len(x) <= MOST_WRITTEN:  # a trace of its own, so that the numbers take the page's text colour
        at = {"x": np.tile(x, len(y)), "y": np.repeat(y, len(x))}
        if text is None:
            text = np.select([counts > 0.5, counts > 0], [np.char.mod("%.0f", counts), "&lt;1"], "")
        figure.add_scatter(**at, text=text.ravel(), mode="text", textfont_size=15, hoverinfo="skip")
    axis = {"type": "category", "showgrid": False, "categoryorder": "array"}
    figure.update_xaxes(axis, categoryarray=x, range=[-0.5, len(x) - 0.5])
    return figure.update_yaxes(axis, categoryarray=y, range=[len(y) - 0.5, -0.5])


def outline(column: float, row: float, colour: str, size: int = 1) -> dict[str, object]:
    """A frame round `size` × `size` cells of a `count_grid`."""
    box = {"x0": column - 0.5, "x1": column + size - 0.5, "y0": row - 0.5, "y1": row + size - 0.5}
    return box | {"type": "rect", "line": {"color": colour, "width": 2}}


def confusion_chart(matrix: pd.DataFrame, reference: str, focal: str) -> go.Figure:
    """Responses by reference score (rows) and focal score (columns); the framed cells agree exactly."""
    labels = chart_labels(matrix.columns)
    hover = f"{reference}: %{{y}}<br>{focal}: %{{x}}<br>Responses: %{{z:,.4~r}}"
    shapes = [outline(level, level, theme.TYPICAL) for level in range(len(labels))]
    figure = count_grid(matrix.to_numpy(), labels, labels, hover)
    return figure.update_layout(xaxis_title=focal, yaxis_title=reference, shapes=shapes)


def with_intervals(rows: pd.DataFrame, name: str, colour: str) -> dict[str, object]:
    """Plotly's error bars, from the columns `name`, `name_low` and `name_high`."""
    reach = {"array": rows[f"{name}_high"] - rows[name], "arrayminus": rows[name] - rows[f"{name}_low"]}
    return reach | {"color": theme.faded(colour, 0.6), "thickness": 1.5, "width": 0}


def rater_chart(raters: pd.DataFrame, name: str, title: str, form: str) -> go.Figure:
    """One statistic by rater, in rising order with intervals; for a crowd, against the number of responses."""
    rows = raters.dropna(subset=name).sort_values([name, "n", "rater"])
    named = len(rows) <= MOST_NAMED
    hover = f"%{{customdata[0]}}<br>{title}: %{{y:{form}}}<br>Responses: %{{customdata[1]}}<extra></extra>"
    figure = theme.figure(yaxis={"title": title, "tickformat": form, "zeroline": name == "smd"})
    for engine, part in rows.groupby("engine"):
        colour, labels = theme.CONTRAST if engine else theme.SOUND, chart_labels(part["rater"])
        trace = (go.Scatter if len(part) < 2000 else go.Scattergl)(
            x=labels if named else part["n"],
            y=part[name],
            error_y=with_intervals(part, name, colour) if named else None,
            customdata=list(zip(labels, part["n"], strict=True)),
            mode="markers",
            marker={"color": colour, "size": 9 if named else 5, "symbol": "diamond" if engine else "circle"},
            name="Engines" if engine else "People",
            hovertemplate=hover,
        )
        figure.add_trace(trace)
    if named:
        return figure.update_xaxes(title="Rater", type="category", categoryarray=chart_labels(rows["rater"]), dtick=1)
    return figure.update_xaxes(title="Responses compared")


def distribution_chart(scores: pd.DataFrame) -> go.Figure:
    """Columns: score, share."""
    bars = go.Bar(x=chart_labels(scores["score"]), y=scores["share"], texttemplate="%{y:.0%}", hoverinfo="skip")
    axes = {"xaxis": {"title": "Score", "type": "category"}, "yaxis": {"title": "Share of reads", "tickformat": ".0%"}}
    return theme.figure([bars.update(marker_color=theme.SOUND, textposition="outside", cliponaxis=False)], **axes)


LINES = {
    "exact": ("Exact, with second readers", theme.SOUND),
    "validity": ("Exact, on validity papers", theme.CONTRAST),
}


def trend_chart(days: pd.DataFrame) -> go.Figure:
    """Columns: day, exact, validity, and each one's `_target`, which is drawn as a dotted line."""
    figure = theme.figure(xaxis={"type": "category"}, yaxis={"tickformat": ".0%"}, height=300, showlegend=True)
    for name, (label, colour) in LINES.items():
        if days[name].notna().any():
            figure.add_scatter(x=days["day"], y=days[name], name=label, mode="lines+markers", line_color=colour)
            if pd.notna(target := days[f"{name}_target"].iloc[0]):
                line = {"color": colour, "dash": "dot", "width": 1.5}
                figure.add_scatter(x=days["day"], y=[target] * len(days), name="Its target", mode="lines", line=line)
    return figure


SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x")


def subgroup_chart(subgroups: pd.DataFrame, limit: float) -> go.Figure:
    """SMD with its interval, and a band for what is allowed. Columns: rater, subgroup, n, smd, smd_low, smd_high."""
    traces = []
    for number, (engine, rows) in enumerate(subgroups.groupby("rater")):
        colour = theme.SERIES[number % len(theme.SERIES)]
        trace = go.Scatter(
            x=chart_labels(rows["subgroup"]),
            y=rows["smd"],
            error_y=with_intervals(rows, "smd", colour),
            customdata=rows["n"],
            name=chart_text(engine),
            mode="markers",
            marker={"color": colour, "size": 10, "symbol": SYMBOLS[number % len(SYMBOLS)]},
            hovertemplate="%{x}<br>SMD %{y:+.2f} on %{customdata:,} responses",
        )
        traces.append(trace)
    figure = theme.figure(traces, scattermode="group", scattergap=0.6, showlegend=True, height=340)
    figure.add_hrect(-limit, limit, fillcolor=theme.faded(theme.MUTED, 0.18), line_width=0, layer="below")
    return figure.update_xaxes(type="category").update_yaxes(title="SMD, engine less human", tickformat="+.2f")


MOST_FRAMED = 10


def overlap_chart(found: OverlapMap) -> go.Figure:
    """Shared responses by row and column. Where there are several groups, the largest are framed and named."""
    rows, size = found.rows, len(found.rows)
    labels = chart_labels(rows["rater"] + (" +" + (rows["raters"] - 1).astype(str)).where(rows["raters"] > 1, ""))
    figure = count_grid(found.shared, labels, labels, "%{y} and %{x}<br>Shared responses: %{z:,}")
    groups = rows.reset_index().groupby("group")["index"].agg(["min", "size"]) if rows["group"].nunique() > 1 else None
    for group, first, count in () if groups is None else groups.loc[1:MOST_FRAMED].itertuples():
        figure.add_shape(outline(first, first, theme.FLAGGED, count))
        if count > size / 12:
            place = {"x": first + (count - 1) / 2, "y": 1, "yref": "paper", "yanchor": "bottom"}
            figure.add_annotation(place, text=f"Group {group}", showarrow=False)
    ticks = {"dtick": 1, "tickfont_size": 10} if size > MOST_WRITTEN else {"dtick": 1}
    figure.update_xaxes(**ticks, autotickangles=[0, 90]).update_yaxes(**ticks)
    return figure.update_layout(height=max(340, 140 + min(32 * size, 400 + 6 * size)), margin_t=30)
