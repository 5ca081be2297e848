"""The paper's Figures 4 to 8, each with its table and a line on how to read it, for pages and reports alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dashboard.charts.criteria import criteria_chart
from dashboard.charts.precision import Scatter, detection_histograms, two_items, two_models
from dashboard.text import chart_text, natural_order, p_value
from hrm_engine import Review
from hrm_engine.monitoring.advice import EFFECT_NAMES
from hrm_engine.monitoring.precision import correlation, disputed_precision
from hrm_engine.monitoring.today import joined

TITLES = {
    4: "How well raters tell the score levels apart",
    5: "Precision under the two models",
    6: "Where each rater draws the line between scores",
    7: "Is a precise rater precise on both items?",
    8: "The same raters' criteria on both items",
}
ORDERS = ("Name", "Flagged first", "Leniency", "Precision")
_D, _TAU, _PHI = ([name, f"{name}_low", f"{name}_high"] for name in ("d", "tau", "phi"))
_CRITERIA_HOW = (
    "Each circle is one of a rater's boundaries between two scores. Below the dashed typical rater's line, the higher "
    "score comes too easily; above it, too seldom. Flagged raters are filled, and a score that was never given has no "
    "circle. Solid lines are where neighbouring classes intersect. Triangles are the Patz model's severity φ, moved "
    "down by 0.5: above the dotted line is severe."
)


@dataclass(frozen=True, eq=False)
class PaperFigure:
    """Without a `figure`, `text` says why the data do not support one. Otherwise it says how to read it."""

    number: int
    text: str
    figure: go.Figure | None = None
    rows: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def title(self) -> str:
        return TITLES[self.number]


def rater_rows(review: Review, patz: pd.DataFrame | None) -> pd.DataFrame:
    """A row per item and rater, in order of name, with the flags in words, and τ and φ if they are at hand."""
    keys, flags = ["item", "rater"], review.flags
    effects = joined(flags.assign(effect=flags["effect"].map(EFFECT_NAMES)), keys, "effect")
    rows = review.raters.join(effects.rename("effects"), on=keys).fillna({"effects": ""})
    if patz is None:
        rows[_TAU + _PHI] = np.nan
    else:
        rows = rows.merge(patz[keys + _TAU + _PHI], on=keys, how="left")
    place = pd.Index(natural_order(rows["rater"].unique())).get_indexer(rows["rater"])
    return rows.iloc[np.lexsort((place, pd.factorize(rows["item"])[0]))].reset_index(drop=True)


def figure4(review: Review, rows: pd.DataFrame, items: Sequence[str]) -> PaperFigure:
    known, shown = _with(rows, items, ["d"])
    if not shown:
        return PaperFigure(4, _no_estimates(rows, items))
    text = "The further right, the better a rater tells neighbouring score levels apart."
    if review.fit.settings.prior == "pooled":
        text += (
            " d is pooled: a rater with few essays is drawn towards the item's centre, so the spread is narrower than "
            "under the paper's prior."
        )
    table = known[["item", "rater", "n", *_D]]
    return PaperFigure(4, text + _gaps(rows, items, known), detection_histograms(known, shown), table)


def figure5(rows: pd.DataFrame, items: Sequence[str], intervals: bool = True) -> PaperFigure:
    known, shown = _with(rows, items, ["d", "tau"])
    if not shown:
        return PaperFigure(5, _no_estimates(rows, items))
    imprecise = known["effects"].str.contains(EFFECT_NAMES["low_precision"])
    known = known.assign(disputed=disputed_precision(known.assign(low_precision=imprecise)))
    text = (
        "Up and to the right is more precise. A filled point has τ in the item's lowest tenth, though d is above the "
        "lowest quarter and not flagged: the Patz model takes that rater's unusual boundaries for noise."
    )
    text += "" if known["disputed"].any() else " There is no such rater here."
    table = known[["item", "rater", "n", *_D, *_TAU, "disputed"]]
    return PaperFigure(5, text + _gaps(rows, items, known), two_models(known, shown, intervals), table)


def figure6(
    review: Review, rows: pd.DataFrame, item: str, raters: Sequence[str] | None = None, intervals: bool = True
) -> PaperFigure:
    """`raters` are drawn from left to right; by default all, in order of name."""
    known, shown = _with(rows, [item], ["d"])
    if not shown:
        return PaperFigure(6, _no_estimates(rows, [item]))
    return _criteria(6, review, known, shown, raters, intervals, _CRITERIA_HOW + _gaps(rows, shown, known))


def figure7(rows: pd.DataFrame, pair: Sequence[str], intervals: bool = True) -> PaperFigure:
    if reason := _no_pair(rows, pair):
        return PaperFigure(7, reason)
    first, second = (rows[rows["item"] == item].dropna(subset="d").set_index("rater") for item in pair)
    both = first.merge(second, left_index=True, right_index=True)
    flagged, too_few = ((both["status_x"] == one) | (both["status_y"] == one) for one in ("flagged", "too_few"))
    table = pd.DataFrame({"first_item": pair[0], "second_item": pair[1]}, index=both.index)
    for side, suffix in (("first", "_x"), ("second", "_y")):
        table[[f"{side}_{name}" for name in ("n", *_D, *_TAU)]] = both[[name + suffix for name in ("n", *_D, *_TAU)]]
    status = np.select([flagged, too_few], ["flagged", "too_few"], "ok")
    drawn = table.assign(status=status, engine=both["engine_x"], named=flagged).reset_index()
    scatters = [_scatter(drawn, pair, *measure) for measure in (("d", "d"), ("tau", "τ"))]
    text = (
        "Each point is a rater who scored both items. Points that rise together mean that precision carries over from "
        "one item to the other; below the dashed line, a rater is less precise on the second. r, p and n count humans."
    )
    figure = two_items([scatter for scatter in scatters if len(scatter.rows)], intervals)
    return PaperFigure(7, text, figure, table.reset_index())


def _scatter(rows: pd.DataFrame, pair: Sequence[str], column: str, symbol: str) -> Scatter:
    x, y = f"first_{column}", f"second_{column}"
    rows = rows.dropna(subset=[x, y])
    r, p, n = correlation(rows.loc[~rows["engine"], x], rows.loc[~rows["engine"], y])
    relation = "r needs 3 raters who differ" if np.isnan(r) else f"r = {r:.2f}, {p_value(p)}"
    title = f"<b>{'Detection d' if column == 'd' else 'Patz precision τ'}</b>   {relation}, n = {n:,}"
    return Scatter(title, rows, x, y, *(f"{symbol} on {chart_text(item)}" for item in pair))


def figure8(
    review: Review, rows: pd.DataFrame, pair: Sequence[str], raters: Sequence[str] | None = None, intervals: bool = True
) -> PaperFigure:
    if reason := _no_pair(rows, pair):
        return PaperFigure(8, reason)
    known = rows[rows["item"].isin(pair) & rows["rater"].isin(ordered_raters(rows, pair))]
    text = "A habit that shows in both panels is the rater's; one that all raters show in one panel is the item's. "
    return _criteria(8, review, known, pair, raters, intervals, text + _CRITERIA_HOW)


def _criteria(
    number: int,
    review: Review,
    known: pd.DataFrame,
    items: Sequence[str],
    raters: Sequence[str] | None,
    intervals: bool,
    text: str,
) -> PaperFigure:
    table = known[["item", "rater", "status", "engine", "effects", *_PHI]].merge(review.criteria, on=["item", "rater"])
    scales = {item: review.fit.ratings.scales[item].labels for item in items}
    if table["line"].isna().any():
        text += " An item has no intersection lines where its numbers of classes and of scores differ."
    if known["group"].nunique() > 1:
        text += " Some groups of raters share no response. Each has its own typical rater: do not compare across them."
    figure = criteria_chart(table, raters or ordered_raters(known, items), scales, intervals)
    return PaperFigure(number, text, figure, table[[*review.criteria.columns, *_PHI, "status", "effects"]])


def ordered_raters(rows: pd.DataFrame, items: Sequence[str], order: str = "Name") -> list[str]:
    """The raters who have estimates on all these items, in one of `ORDERS`."""
    known = rows[rows["item"].isin(items)].dropna(subset="d")
    if len(items) == 1:
        known = known.sort_values("group", kind="stable")
    measures = {
        "Flagged first": -known["effects"].rank(method="dense"),
        "Leniency": known["leniency"],
        "Precision": known["d"],
    }
    people = measures.get(order, 0 * known["n"]).groupby(known["rater"], sort=False).agg(["size", "mean"])
    return list(people.loc[people["size"] == len(items), "mean"].sort_values(kind="stable").index)


def best_pair(rows: pd.DataFrame) -> tuple[str, ...]:
    """The two items that share the most raters; the one item, if there is no other."""
    (item, items), (rater, raters) = pd.factorize(rows["item"]), pd.factorize(rows["rater"])
    scored = np.zeros((len(raters), len(items)))
    scored[rater, item] = rows["d"].notna()
    first, second = np.triu_indices(len(items), 1)
    if not len(first):
        return (items[0],)
    best = (scored.T @ scored)[first, second].argmax()
    return items[first[best]], items[second[best]]


def _with(rows: pd.DataFrame, items: Sequence[str], columns: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """The rows in which these columns are known, and the items that have a human among them."""
    known = rows[rows["item"].isin(items)].dropna(subset=columns)
    shown = list(known.loc[~known["engine"], "item"].unique())
    return known[known["item"].isin(shown)], shown


def _no_estimates(rows: pd.DataFrame, items: Sequence[str]) -> str:
    return "There is nothing to draw. " + _commonest_note(rows[rows["item"].isin(items)])


def _gaps(rows: pd.DataFrame, items: Sequence[str], known: pd.DataFrame) -> str:
    missing = rows[rows["item"].isin(items) & ~rows.index.isin(known.index)]
    if missing.empty:
        return ""
    where = ", ".join(f"{count:,} on {item}" for item, count in missing["item"].value_counts(sort=False).items())
    return f" Raters without an estimate are left out ({where}). {_commonest_note(missing)}".rstrip()


def _commonest_note(rows: pd.DataFrame) -> str:
    return "".join(rows.loc[rows["note"] != "", "note"].mode().head(1))


def _no_pair(rows: pd.DataFrame, pair: Sequence[str]) -> str:
    if len(set(pair)) < 2:
        return "This figure compares two items, and these ratings have only one."
    if bare := [item for item in pair if not _with(rows, [item], ["d"])[1]]:
        return f"No rater has estimates on {bare[0]}. {_commonest_note(rows[rows['item'] == bare[0]])}"
    if not ordered_raters(rows, pair):
        return f"No rater has estimates on both {pair[0]} and {pair[1]}. This figure needs raters who scored both."
    return ""
