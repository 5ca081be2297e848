"""How charts draw a rater: filled if they are to be seen, in that colour but open if to be watched."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from dashboard.charts import theme
from dashboard.text import PRIORITY_NAMES, chart_labels

MANY_POINTS = 3000  # beyond this a browser draws them faster with WebGL
_LOOKS = {  # in the order of drawing: the symbol's ending, the colour and the width of the outline
    "too_few": ("-open-dot", theme.MUTED, 1.5),
    "ok": ("-open", theme.SOUND, 1.5),
    "watch": ("-open", theme.FLAGGED, 2.2),
    "act": ("", theme.FLAGGED, 0),
}


def by_priority(rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame, dict[str, Any]]]:
    """Legend entry, rows and marker for each kind of rater there is; an engine is square. Columns: priority, engine."""
    for priority, (ending, colour, width) in _LOOKS.items():
        for engine, chosen in rows[rows["priority"] == priority].groupby("engine"):
            name, shape = PRIORITY_NAMES[priority], "square" if engine else "circle"
            marker = {"symbol": shape + ending, "color": colour, "line": {"width": width}}
            yield f"Engine: {name.lower()}" if engine else name, chosen, marker


def points(x: Any, y: Any, raters: pd.Series, hover: str, *details: Any, crowded: bool = False) -> dict[str, Any]:
    """A trace of raters who can be clicked. In `hover`, `details` are customdata[1], customdata[2] and so on."""
    columns = [chart_labels(raters), *(np.round(d, 3).tolist() if d.dtype.kind == "f" else d.tolist() for d in details)]
    return {
        "type": "scattergl" if crowded else "scatter",
        "mode": "markers",
        "x": np.asarray(x, float),
        "y": np.asarray(y, float),
        "customdata": np.array(columns, dtype=object).T,
        "hovertemplate": f"<b>%{{customdata[0]}}</b><br>{hover}<extra></extra>",
    }


def segments(x0: Any, y0: Any, x1: Any, y1: Any, colour: str, width: float = 1, dash: str = "solid") -> dict[str, Any]:
    """Many short lines as one trace."""
    ends = np.column_stack(np.broadcast_arrays(x0, x1, np.nan, y0, y1, np.nan))
    x, y = ends[:, :3].ravel(), ends[:, 3:].ravel()
    return {
        "mode": "lines",
        "x": x,
        "y": y,
        "line": {"color": colour, "width": width, "dash": dash},
        "hoverinfo": "skip",
    }


def padded(*values: Any, share: float = 0.08) -> list[float]:
    """An axis range that holds the estimates. Intervals may run off it: one wide interval must not squash the rest."""
    known = np.concatenate([np.ravel(np.asarray(part, float)) for part in values])
    low, high = np.nanmin(known), np.nanmax(known)
    margin = share * (high - low) or 0.5
    return [low - margin, high + margin]
