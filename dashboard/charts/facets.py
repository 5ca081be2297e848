"""The Wright map: examinees, raters and item steps on one scale of logits."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dashboard.charts import marks, theme
from dashboard.charts.agreement import MOST_NAMED
from dashboard.text import chart_labels, natural_order

BINS = 40


def wright_map(rows: pd.DataFrame) -> go.Figure:
    """Columns: facet, name, step, logit. A step to a score that nobody gave lies off the map."""
    examinees, raters, steps = (rows[rows["facet"] == facet] for facet in ("examinee", "rater", "item"))
    raters = raters.sort_values(["logit", "name"], ascending=[False, True])
    low, high = marks.padded(examinees["logit"], raters["logit"])
    near = steps["logit"][steps["logit"].between(low - 5, high + 5)]
    span = marks.padded(examinees["logit"], raters["logit"], near, share=0.04)
    counts, edges = np.histogram(examinees["logit"], BINS, (span[0], span[1]))
    bars = {"x": counts, "y": (edges[1:] + edges[:-1]) / 2, "hovertemplate": "%{x:,} near %{y:.1f}<extra></extra>"}
    named = len(raters) <= MOST_NAMED
    points = marks.points(np.arange(len(raters)), raters["logit"], raters["name"], "Severity %{y:+.2f}")
    traces = [
        go.Bar(**bars, orientation="h", marker_color=theme.faded(theme.MUTED, 0.6)),
        points | {"xaxis": "x2", "marker": {"color": theme.SOUND, "size": 9 if named else 4}},
        go.Scatter(
            x=chart_labels(steps["name"]),
            y=steps["logit"],
            text=steps["step"].astype(str),
            xaxis="x3",
            mode="markers+text",
            textposition="middle right",
            marker={"color": theme.CONTRAST, "size": 9, "symbol": "diamond"},
            hovertemplate="%{x}, step %{text}: %{y:+.2f}<extra></extra>",
        ),
    ]
    names = (
        {"tickvals": np.arange(len(raters)), "ticktext": chart_labels(raters["name"])} if named else {"tickvals": []}
    )
    items = chart_labels(natural_order(steps["name"]))
    across = {"categoryarray": items, "range": [-0.5, len(items) - 0.3], "autotickangles": [0, -60]}
    split = 0.86 - min(0.03 * len(items), 0.26)
    return theme.figure(
        traces,
        showlegend=False,
        height=520,
        bargap=0.08,
        yaxis={"title": "Logits", "range": span, "zeroline": True, "zerolinecolor": theme.faded(theme.MUTED, 0.6)},
        xaxis={"domain": [0, 0.18], "title": "Examinees", "showgrid": False, "nticks": 3},
        xaxis2={"domain": [0.21, split - 0.03], "title": "Raters, most severe first", "autotickangles": [0, -60]}
        | names,
        xaxis3={"domain": [split, 1], "title": "Item steps", "type": "category"} | across,
    )
