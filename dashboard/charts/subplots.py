"""A grid of small charts in one figure."""

from collections.abc import Sequence
from math import ceil
from typing import Any

_TITLE = 34  # pixels above each panel
_AXIS = 62  # and below it, for ticks and the axis title
_LEGEND = 34


class Subplots:
    """Gathers traces, notes and axes, panel by panel, as the arguments of `theme.figure`."""

    def __init__(
        self, titles: Sequence[str], *, height: int, columns: int = 0, below: int = _AXIS, items: Sequence[str] = ()
    ) -> None:
        """A click on a rater in a panel opens that panel's item, which its traces carry as `meta`."""
        self._items = items
        self.columns = columns or (min(len(titles), 2) if len(titles) in (1, 2, 4) else 3)
        rows = ceil(len(titles) / self.columns)
        whole = rows * (_TITLE + height + below) - below
        gap = 0.075 if self.columns > 1 else 0
        width = (1 - gap * (self.columns - 1)) / self.columns
        self.traces: list[dict[str, Any]] = []
        self.layout: dict[str, Any] = {"height": whole + below + _LEGEND, "annotations": []}
        self.layout["margin"] = {"l": 10, "r": 10, "t": _LEGEND, "b": below}
        self._in_legend: set[str] = set()
        for panel, title in enumerate(titles):
            row, column = divmod(panel, self.columns)
            left, top = column * (width + gap), 1 - (row * (_TITLE + height + below) + _TITLE) / whole
            x, y = self.refs(panel)
            self.layout[f"xaxis{x[1:]}"] = {"domain": [left, min(left + width, 1)], "anchor": y}
            self.layout[f"yaxis{y[1:]}"] = {"domain": [max(top - height / whole, 0), top], "anchor": x}
            self.note(panel, title, x=0, y=1, xanchor="left", yanchor="bottom", yshift=4, font={"size": 14})

    @staticmethod
    def refs(panel: int) -> tuple[str, str]:
        number = panel + 1 if panel else ""
        return f"x{number}", f"y{number}"

    def axes(self, panel: int, x: dict[str, Any], y: dict[str, Any]) -> None:
        for ref, options in zip(self.refs(panel), (x, y), strict=True):
            self.layout[f"{ref[0]}axis{ref[1:]}"] |= options

    def add(self, panel: int, name: str = "", **trace: Any) -> None:
        """A scatter trace, unless `type` says otherwise. Traces of one name share one entry in the legend."""
        x, y = self.refs(panel)
        listed = bool(name) and name not in self._in_legend
        self._in_legend.add(name)
        trace |= {"meta": self._items[panel]} if self._items else {}
        self.traces.append(
            {"type": "scatter", "xaxis": x, "yaxis": y, "name": name, "legendgroup": name, "showlegend": listed} | trace
        )

    def note(self, panel: int, text: str, **annotation: Any) -> None:
        """Text placed in shares of the panel, unless `xref` or `yref` says otherwise."""
        x, y = self.refs(panel)
        self.layout["annotations"].append(
            {"text": text, "xref": f"{x} domain", "yref": f"{y} domain", "showarrow": False} | annotation
        )
