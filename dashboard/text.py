"""Users' text stays text: in Markdown, in charts and in spreadsheets. Also how counts and names are written."""

import html
import re
from collections.abc import Iterable

import pandas as pd

from hrm_engine.ratings import cells
from hrm_engine.wording import counted

__all__ = ["PRIORITY_NAMES", "chart_labels", "chart_text", "counted", "natural_order", "p_value", "plain"]

PRIORITY_NAMES = {"act": "To see", "watch": "To watch", "too_few": "Not yet certain", "ok": "No flag"}

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit makes links, icons, emoji and arrows out of these even after a backslash; an invisible joiner stops it.
_SHORTCUTS = re.compile(r"(?<=:)(?=[^\s\d])|(?<=:\d)(?=\w*:)|(?<=www)(?=\.)|(?<=@)|(?<=[-<>~])(?=[-=>])", re.IGNORECASE)
_JOINER = "\u2060"


def plain(text: object) -> str:
    """Markdown that shows as the text itself. For any name or sentence that holds users' text."""
    one_line = " ".join(str(text).split())
    return _PUNCTUATION.sub(r"\\\g<0>", _SHORTCUTS.sub(_JOINER, one_line))


def chart_text(text: object) -> str:
    """Text for Plotly's ticks, titles, legends and hover labels, all of which render HTML."""
    return html.escape(str(text), quote=False)


def chart_labels(values: Iterable[object]) -> list[str]:
    return [chart_text(value) for value in values]


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def natural_order(labels: Iterable[str]) -> list[str]:
    """Distinct labels with R2 before R10. The order follows from the text alone, so it gives no alias away."""
    distinct = pd.Index(list(set(labels)), dtype=str)
    return distinct[cells.natural_order(distinct)].tolist()
