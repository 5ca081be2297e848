"""The paper's Figures 4 to 8, each with its table and a line on how to read it, for pages and reports alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.special import betainc

from dashboard.charts.criteria import criteria_chart
from dashboard.charts.precision import Scatter, detection_histograms, two_items, two_models
from dashboard.text import chart_text, natural_order, p_value
from hrm_engine import InputError, Review
from hrm_engine.monitoring.advice import EFFECT_NAMES
from hrm_engine.monitoring.people import joined
from hrm_engine.wording import Summarised, quoted

TITLES = {
    4: "How well raters tell the score levels apart",
    5: "Precision under the two models",
    6: "Where each rater draws the line between scores",
    7: "Is a precise rater precise on both items?",
    8: "The same raters' criteria on both items",
}
ORDERS = ("Name", "Flagged first", "Leniency", "Precision")
LOW_TAU, LOW_D = 0.1, 0.25  # Figure 5 marks a τ in the lowest tenth beside a d above the lowest quarter
OWN_PANELS = 3  # the largest connected groups of an item; any others share a panel
_URGENCY = {"act": 0, "watch": 1, "too_few": 2, "ok": 3}
_KEYS = ["item", "rater"]
_D, _TAU, _PHI, _PHI_GAP = ([name, f"{name}_low", f"{name}_high"] for name in ("d", "tau", "phi", "phi_gap"))
_CRITERIA_HOW = (
    "Each circle is one of a rater's boundaries between two scores. Below the dashed typical rater's line, the higher "
    "score comes too easily; above it, too seldom. A score that was never given has no circle. Solid lines are where "
    "the model's classes intersect: a whole pool can sit off them without leaning. Triangles are the Patz model's "
    "severity φ: above the dotted line is more severe than the typical rater."
)
_UNLINKED = " Some groups of raters share no response, so each has a scale of its own: do not compare across them."


@dataclass(frozen=True, eq=False, repr=False)
class PaperFigure(Summarised):
    """Without a `figure`, `text` says why the data do not support one. Otherwise it says how to read it."""

    number: int
    text: str
    figure: go.Figure | None = None
    rows: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def title(self) -> str:
        return TITLES[self.number]

    def _summary(self) -> list[str]:
        return [f"Figure {self.number}. {self.title}", self.text]


def paper_figures(review: Review, *items: str) -> dict[int, PaperFigure]:
    """Figures 4 to 8 of DeCarlo, Kim and Johnson (2011), for these ratings.

    Args:
        review: from `hrm_engine.monitor`.
        items: those to draw; by default all. Figure 6 shows the first, and Figures 7 and 8 the first two or, if fewer
            are named, a pair that shares the most raters.

    Returns:
        By number: `.figure`, a Plotly figure, or None where the ratings cannot support it; `.text`, how to read it or
        why there is none; and `.rows`, the table behind it.

    >>> import hrm_engine
    >>> review = hrm_engine.monitor(hrm_engine.fit(hrm_engine.read_ratings("sample_data/paper_design.csv")))
    >>> paper_figures(review, "essay2")[6].title
    'Where each rater draws the line between scores'
    """
    rows = rater_rows(review, review.fit.patz)
    known = list(rows["item"].unique())
    if unknown := [item for item in items if item not in known]:
        raise InputError(f"There is no item called {quoted(unknown)}. The items are {quoted(known)}.")
    chosen, pair = items or known, items[:2] if len(items) > 1 else best_pair(rows, *items)
    drawn = [figure4(review, rows, chosen), figure5(rows, chosen), figure6(review, rows, chosen[0])]
    return {paper.number: paper for paper in (*drawn, figure7(rows, pair), figure8(review, rows, pair))}


def rater_rows(review: Review, patz: pd.DataFrame | None) -> pd.DataFrame:
    """A row per item and rater, in order of name, with their flags there in words and the most urgent `priority`.

    With `patz` it has τ, φ and `phi_gap`: φ less the typical rater's. φ itself moves with the model's classes, which
    slide where quality is continuous.
    """
    flags = review.flags
    effects = joined(flags.assign(effect=flags["effect"].map(EFFECT_NAMES)), _KEYS, "effect")
    act = flags["priority"].eq("act").groupby([flags[key] for key in _KEYS]).any().map({True: "act", False: "watch"})
    rows = review.raters.join(effects.rename("effects"), on=_KEYS).join(act.rename("urgent"), on=_KEYS)
    rows = rows.assign(priority=rows.pop("urgent").fillna(rows["status"]).astype(str)).fillna({"effects": ""})
    if patz is None:
        rows[_TAU + _PHI + _PHI_GAP] = np.nan
    else:
        rows, weight = rows.join(patz.set_index(_KEYS)[_TAU + _PHI], on=_KEYS), pd.Series(0.0, rows.index)
        for item in review.items.values():
            weight[item.estimates.humans.panel.units.index] = item.typical.weights[:, 1:].mean(axis=1)
        typical = (weight * rows["phi"]).groupby([rows["item"], rows["group"]]).transform("sum")
        rows[_PHI_GAP] = rows[_PHI].sub(typical, axis=0)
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
    humans = _in_parts(known[~known["engine"]])
    text += " Engines are left out here, and shown in Figure 5." if known["engine"].any() else ""
    table = humans[["item", "group", "rater", "n", *_D]]
    return PaperFigure(4, text + _gaps(rows, items, known), detection_histograms(humans), table)


def figure5(rows: pd.DataFrame, items: Sequence[str], intervals: bool = True) -> PaperFigure:
    known, shown = _with(rows, items, ["d", "tau"])
    if not shown:
        return PaperFigure(5, _no_estimates(rows, items))
    known = _in_parts(known).assign(disputed=_disputed(known))
    text = (
        "Up and to the right is more precise. A filled point has τ in the item's lowest tenth, though d is above the "
        "lowest quarter and not flagged: the Patz model takes that rater's unusual boundaries for noise."
    )
    text += "" if known["disputed"].any() else " There is no such rater here."
    table = known[["item", "group", "rater", "engine", "n", *_D, *_TAU, "disputed"]]
    return PaperFigure(5, text + _gaps(rows, items, known), two_models(known, intervals), table)


def _in_parts(rows: pd.DataFrame) -> pd.DataFrame:
    """Adds `part`, which names the panel of a rater's connected group on the items that have several."""
    several = rows.groupby("item")["group"].transform("nunique") > 1
    place = rows.groupby("item")["group"].rank(method="dense")
    part = ("group " + rows["group"].astype(str)).where(place <= OWN_PANELS, "smaller groups")
    return rows.assign(part=part.where(several, ""))


def _disputed(rows: pd.DataFrame) -> pd.Series:
    """Who looks imprecise under the Patz model only, beside the people of their connected group."""
    humans = rows[["d", "tau"]].mask(rows["engine"], axis=0).groupby([rows["item"], rows["group"]])
    low_tau, low_d = humans["tau"].transform("quantile", LOW_TAU), humans["d"].transform("quantile", LOW_D)
    return (rows["tau"] <= low_tau) & (rows["d"] > low_d) & ~rows["effects"].str.contains(EFFECT_NAMES["low_precision"])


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
    table = pd.DataFrame({"first_item": pair[0], "second_item": pair[1]}, index=both.index)
    for side, suffix in (("first", "_x"), ("second", "_y")):
        table[[f"{side}_{name}" for name in ("n", *_D, *_TAU)]] = both[[name + suffix for name in ("n", *_D, *_TAU)]]
    urgent = both["priority_x"].map(_URGENCY) < both["priority_y"].map(_URGENCY)
    table = table.assign(priority=both["priority_x"].where(urgent, both["priority_y"]), engine=both["engine_x"])
    drawn = table.assign(named=table["priority"] == "act").reset_index()
    scatters = [_scatter(drawn, pair, *measure) for measure in (("d", "d"), ("tau", "τ"))]
    text = (
        "Each point is a rater who scored both items. Points that rise together mean that precision carries over from "
        "one item to the other. Each item has its own scale, so a whole pool can lie to one side of the dashed line. "
        "r, p and n count humans."
    )
    text += _UNLINKED * (len(both[["group_x", "group_y"]].drop_duplicates()) > 1)
    figure = two_items([scatter for scatter in scatters if len(scatter.rows)], intervals)
    return PaperFigure(7, text, figure, table.reset_index())


def _scatter(rows: pd.DataFrame, pair: Sequence[str], column: str, symbol: str) -> Scatter:
    x, y = f"first_{column}", f"second_{column}"
    rows = rows.dropna(subset=[x, y])
    humans, relation = rows.loc[~rows["engine"], [x, y]], "r needs 3 raters who differ"
    if (n := len(humans)) > 2 and humans.nunique().min() > 1:
        r = humans[x].corr(humans[y])
        relation = f"r = {r:.2f}, {p_value(float(betainc(n / 2 - 1, 0.5, max(1 - r * r, 0))))}"
    title = f"<b>{'Detection d' if column == 'd' else 'Patz precision τ'}</b>   {relation}, n = {n:,}"
    return Scatter(title, rows, x, y, *(f"{symbol} on {chart_text(item)}" for item in pair))


def figure8(
    review: Review, rows: pd.DataFrame, pair: Sequence[str], raters: Sequence[str] | None = None, intervals: bool = True
) -> PaperFigure:
    if reason := _no_pair(rows, pair):
        return PaperFigure(8, reason)
    known = rows[rows["item"].isin(pair) & rows["rater"].isin(ordered_raters(rows, pair))]
    text = f"A habit that shows in both panels is the rater's own. {_CRITERIA_HOW}{_gaps(known, pair, known)}"
    return _criteria(8, review, known, pair, raters, intervals, text)


def _criteria(
    number: int,
    review: Review,
    known: pd.DataFrame,
    items: Sequence[str],
    raters: Sequence[str] | None,
    intervals: bool,
    text: str,
) -> PaperFigure:
    table = known[[*_KEYS, "group", "priority", "engine", "effects", *_PHI, *_PHI_GAP]].merge(review.criteria, on=_KEYS)
    scales = {item: review.fit.ratings.scales[item].labels for item in items}
    if table["line"].isna().any():
        text += " An item has no intersection lines where its numbers of classes and of scores differ."
    figure = criteria_chart(table, raters or ordered_raters(known, items), scales, intervals)
    columns = [*review.criteria.columns, *_PHI, "phi_gap", "group", "priority", "effects"]
    return PaperFigure(number, text, figure, table[columns])


def ordered_raters(rows: pd.DataFrame, items: Sequence[str], order: str = "Name") -> list[str]:
    """The raters who have estimates on all these items: by connected group, and within it in one of `ORDERS`."""
    known = rows[rows["item"].isin(items)].dropna(subset="d")
    measures = {
        "Flagged first": known["priority"].map(_URGENCY),
        "Leniency": known["leniency"],
        "Precision": known["d"],
    }
    measure = measures.get(order, 0 * known["n"]).groupby(known["rater"], sort=False).mean()
    groups = known.pivot(index="rater", columns="item", values="group").reindex(measure.index, columns=items).dropna()
    return list(groups.index[np.lexsort([measure[groups.index], *groups.to_numpy().T[::-1]])])


def best_pair(rows: pd.DataFrame, first: str | None = None) -> tuple[str, ...]:
    """The two items that share the most raters, or the best partner for `first`; the one item, if there is no other."""
    (item, items), (rater, raters) = pd.factorize(rows["item"]), pd.factorize(rows["rater"])
    scored = np.zeros((len(raters), len(items)))
    scored[rater, item] = rows["d"].notna()
    shared = scored.T @ scored
    np.fill_diagonal(shared, -1)
    one = shared.max(axis=1).argmax() if first is None else items.get_loc(first)
    return tuple(dict.fromkeys(items[[one, shared[one].argmax()]]))


def _with(rows: pd.DataFrame, items: Sequence[str], columns: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """The rows in which these columns are known, and the items that have a human among them."""
    known = rows[rows["item"].isin(items)].dropna(subset=columns)
    shown = list(known.loc[~known["engine"], "item"].unique())
    return known[known["item"].isin(shown)], shown


def _no_estimates(rows: pd.DataFrame, items: Sequence[str]) -> str:
    return "There is nothing to draw. " + _commonest_note(rows[rows["item"].isin(items)])


def _gaps(rows: pd.DataFrame, items: Sequence[str], known: pd.DataFrame) -> str:
    """What the figure leaves out, and what must not be compared in it."""
    missing = rows[rows["item"].isin(items) & ~rows.index.isin(known.index)]
    unlinked = _UNLINKED * bool(known.groupby("item")["group"].nunique().max() > 1)
    if missing.empty:
        return unlinked
    where = ", ".join(f"{count:,} on {item}" for item, count in missing["item"].value_counts(sort=False).items())
    return f"{unlinked} Raters without an estimate are left out ({where}). {_commonest_note(missing)}".rstrip()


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
