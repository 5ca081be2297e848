"""Where each rater stands on each item, in score points, and what would settle an undecided case."""

import numpy as np
import pandas as pd

from hrm_engine.arithmetic import Z95
from hrm_engine.classical.reads import item_reads
from hrm_engine.classical.tables import rater_agreement
from hrm_engine.monitoring.advice import HEADLINES
from hrm_engine.monitoring.people import joined, more_needed
from hrm_engine.monitoring.review import Review
from hrm_engine.monitoring.today import Today
from hrm_engine.ratings.record import Ratings
from hrm_engine.wording import counted

_KEYS = ["item", "rater"]
_SHARES = ["exact", "adjacent", "high", "low"]


def standing(review: Review) -> pd.DataFrame:
    """`review.raters` with a `verdict` in plain words, the columns of `_agreement`, and `more`.

    `more` is about how many more shared responses would settle a `too_few` rater. It is empty for others, and where
    more of them would not help.
    """
    table = _agreement(review)
    effects = joined(review.flags.assign(effect=review.flags["effect"].map(HEADLINES)), _KEYS, "effect")
    unflagged = table["status"].map({"ok": "No flag", "too_few": "Not yet certain"})
    table["verdict"] = table.join(effects.rename("effects"), on=_KEYS)["effects"].fillna(unflagged)

    curable = np.zeros(len(table), bool)
    for panel in review.panels:
        curable[panel.raters.panel.units.index] = panel.curable
    more = more_needed(table["shared"], review.settings.least_shared)
    return table.assign(more=more.where(curable & (table["status"] == "too_few")))


def undecided(standings: pd.DataFrame, listed: Today) -> pd.DataFrame:
    """The rows of the listed people who are `too_few`: their undecided items, or all if none is. Widest gap first."""
    rows = standings[standings["rater"].isin(listed.people.loc[listed.people["priority"] == "too_few", "rater"])]
    is_open = rows["status"] == "too_few"
    rows = rows[is_open | ~is_open.groupby(rows["rater"]).transform("any")]
    rows = rows.assign(more=rows["rater"].map(listed.people.set_index("rater")["more"]))
    return (
        rows.assign(size=rows["gap"].abs()).sort_values(["size", "rater"], ascending=[False, True]).drop(columns="size")
    )


def _agreement(review: Review) -> pd.DataFrame:
    """Adds the gap to co-readers and the shares of the `compared` responses, exact agreement on `validity` papers,
    and as `group_exact` and so on the same shares for the other people of the rater's group."""
    ratings = review.fit.ratings
    second = review.agreement[[*_KEYS, "n", "gap", "gap_low", "gap_high", *_SHARES]]
    table = review.raters.merge(second.rename(columns={"n": "compared"}), "left", _KEYS)
    table["compared"] = table["compared"].fillna(0).astype(int)
    _complete_intervals(table, ratings)
    papers = table[_KEYS].assign(n=0, exact=np.nan)
    if (ratings.table["true_level"] >= 0).any():
        papers = table[_KEYS].merge(rater_agreement(ratings, "validity"), "left", _KEYS)
    table["validity"] = papers["exact"]
    for name in [*_SHARES, "validity"]:
        weight = (papers["n"].fillna(0) if name == "validity" else table["compared"]) * ~table["engine"]
        own = pd.DataFrame({"hits": table[name].fillna(0) * weight, "n": weight})
        others = own.groupby([table["item"], table["group"]]).transform("sum") - own
        table[f"group_{name}"] = others["hits"] / others["n"].where(others["n"] > 0)
    return table


def _complete_intervals(table: pd.DataFrame, ratings: Ratings) -> None:
    """A few gaps cannot show their own spread, so they borrow that of all the item's pairs of readers."""
    lacking = table[table["gap"].notna() & table["gap_low"].isna()]
    for item, rows in lacking.groupby("item"):
        reads = item_reads(ratings, str(item))
        pairs = reads.pairs(reads.blind)
        spread = np.sqrt(pairs.mean((reads.points[pairs.focal] - reads.points[pairs.reference]) ** 2)[0]) or np.nan
        reach = Z95 * spread / np.sqrt(rows["compared"])
        table.loc[rows.index, ["gap_low", "gap_high"]] = np.c_[rows["gap"] - reach, rows["gap"] + reach]


def gap_sentence(gap: float, low: float, high: float, compared: int) -> str:
    if not compared:
        return ""
    where = "Level with" if abs(gap) < 0.005 else f"{abs(gap):.2f} points {'above' if gap > 0 else 'below'}"
    interval = f" (95% interval {low:+.2f} to {high:+.2f})".replace("-", "−") if np.isfinite(low) else ""
    return f"{where} their co-readers on {counted(compared, 'response')} read twice{interval}."


def more_sentence(more: float) -> str:
    return f"About {more:,.0f} more shared responses would probably settle it." if np.isfinite(more) else ""
