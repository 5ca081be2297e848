"""A training session: the room's scores on a paper, on all of them, and each trainee's misses."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dashboard.charts import theme
from dashboard.charts.agreement import count_grid, outline
from dashboard.text import chart_labels, natural_order


def votes_chart(counts: pd.Series, key: str, wide: bool) -> go.Figure:
    """How many gave each score to one paper, in type for a projector. The `key`, unless it is empty, stands out."""
    is_key = counts.index == key
    few = len(counts) <= 6 and wide  # there is room to tell a count from a score in words
    text = [f"{count}{' person' if count == 1 else ' people'}" if few else str(count) for count in counts]
    text = [f"✓ {said}" if right else said * bool(n) for said, n, right in zip(text, counts, is_key, strict=True)]
    bars = go.Bar(
        x=chart_labels(counts.index),
        y=counts.to_numpy(),
        text=text,
        textposition="outside",
        constraintext="none",
        cliponaxis=False,
        marker_color=np.where(is_key, theme.TYPICAL, theme.MUTED if key else theme.SOUND).tolist(),
        textfont_size=26,
        hoverinfo="skip",
    )
    figure = theme.figure([bars], height=None, margin={"t": 40}, bargap=0.25)
    figure.update_xaxes(type="category", tickfont_size=28, showline=True, fixedrange=True)
    return figure.update_yaxes(visible=False, range=[0, max(1, counts.max())], fixedrange=True)


def papers_chart(counts: pd.DataFrame, key: list[str]) -> go.Figure:
    """A row per paper and a column per score, with each paper's `key` framed."""
    hover = "%{y}<br>%{z} gave a %{x}"
    figure = count_grid(counts.to_numpy(), chart_labels(counts.columns), chart_labels(counts.index), hover)
    true = counts.columns.get_indexer(pd.Index(key))
    shapes = [outline(column, row, theme.TYPICAL) for row, column in enumerate(true) if column >= 0]
    figure.update_xaxes(title="Score given", side="top").update_yaxes(title="Paper")
    return figure.update_layout(shapes=shapes, height=80 + 28 * len(counts), font_size=15)


def misses_chart(marks: pd.DataFrame, key: pd.DataFrame) -> go.Figure:
    """One item of one attempt: the key, then each trainee's scores, coloured where they miss. As in `Room`."""
    raters, papers = natural_order(marks["rater"]), list(key["examinee"])
    grid = marks.set_index(["rater", "examinee"]).reindex(pd.MultiIndex.from_product([raters, papers]))
    way = grid["verdict"].map({"low": 1, "match": 2, "unknown": 2, "high": 3, "other": 3}).to_numpy(float)
    signs = grid["verdict"].map({"low": " ▼", "high": " ▲", "other": " ≠"}).fillna("")
    text = [f"<b>{true}</b>" for true in chart_labels(key["true_score"])]
    text += chart_labels(grid["score"].fillna("") + signs)
    cells = np.r_[np.zeros(len(papers)), way].reshape(-1, len(papers))
    rows = ["<b>Key</b>", *chart_labels(raters)]
    figure = count_grid(cells, chart_labels(papers), rows, "%{y} on %{x}", np.array(text))
    shades = [theme.faded(theme.SOUND, 0.45), theme.faded(theme.MUTED, 0.1), theme.faded(theme.FLAGGED, 0.45)]
    figure.update_traces(colorscale=shades, zmin=1, zmax=3, showscale=False, selector={"type": "heatmap"})
    return figure.update_xaxes(title="Paper", side="top").update_layout(height=110 + 26 * len(rows))
