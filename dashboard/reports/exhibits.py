"""`Exhibit`: a table or a figure with its title and its sentence, which a page and the technical report both show."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd
import plotly.graph_objects as go


class Column(NamedTuple):
    label: str
    form: str = ""  # for numbers: ",d", ".0%", ".2f" or "+.2f", which Python and Plotly both understand
    meaning: str = ""


@dataclass(frozen=True, eq=False)
class Exhibit:
    """All text is plain, not Markdown. With neither `columns` nor a `figure`, `text` says why there is nothing."""

    key: str  # names the download
    title: str
    text: str = ""
    rows: pd.DataFrame = field(default_factory=pd.DataFrame)  # the download has every column
    columns: Mapping[str, Column] = field(default_factory=dict)  # those that are shown
    figure: go.Figure | None = None
    ranked: bool = False  # the rows are in the order of some measure, which gives no alias away


ITEM, RATER = Column("Item"), Column("Rater")
GROUP = Column("Group", ",d", "Raters whom shared responses link. Compare raters only within a group.")
MEASURES = {
    "exact": Column("Exact", ".0%", "Both gave the same score."),
    "adjacent": Column("Within 1", ".0%", "Adjacent agreement: the same score, or one point apart."),
    "nonadjacent": Column("Further", ".0%", "Non-adjacent: more than one point apart."),
    "high": Column("Higher", ".0%", "High misses: above the score that it is compared with."),
    "low": Column("Lower", ".0%", "Low misses: below the score that it is compared with."),
    "smd": Column("SMD", "+.2f", "Standardized mean difference. Above 0, the scores run high."),
    "kappa": Column("Kappa", ".2f", "Exact agreement beyond chance: 0 is none and 1 is perfect."),
    "qwk": Column("QWK", ".2f", "Quadratic weighted kappa, in which a miss counts by the square of its size."),
    "r": Column("r", ".2f", "Pearson correlation. It ignores whether the scores run high or low."),
    "sd_ratio": Column("SD ratio", ".2f", "The spread of the scores over that of the second readers' scores."),
    "alpha": Column("Alpha", ".2f", "Krippendorff's alpha for ordered scores, over all readers at once."),
    "prmse": Column("PRMSE", ".2f", "The share of the variance in true scores that the engine explains."),
}


def measures(*names: str) -> dict[str, Column]:
    return {name: MEASURES[name] for name in names}


def with_ends(name: str, column: Column) -> dict[str, Column]:
    """A column, and the two ends of its interval."""
    return {name: column, f"{name}_low": Column("95% from", column.form), f"{name}_high": Column("to", column.form)}


def with_interval(row: pd.Series, column: str, form: str) -> str:
    """'0.84 (0.81 to 0.86)', from a column and its `_low` and `_high`; a dash for what is undefined."""
    value, low, high = (row.get(f"{column}{end}") for end in ("", "_low", "_high"))
    if pd.isna(value):
        return "–"
    return (f"{value:{form}}" + ("" if pd.isna(low) else f" ({low:{form}} to {high:{form}})")).replace("-", "−")
