"""How far the scores can be trusted: variance components, reliability, and how steady a decision at a cut is."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from hrm_engine.arithmetic import ratio
from hrm_engine.quality.model import Quality, quality_of
from hrm_engine.quality.totals import DIGITS, Totals, totals_of
from hrm_engine.ratings.record import Ratings
from hrm_engine.ratings.remembered import remembered
from hrm_engine.wording import quoted

TOTAL = "total"
UNUSABLE = 0.5  # below this reliability, the choice of readers decides more of a score than the work does
DRAWS = 1000


class _Parts(NamedTuple):
    """What a row of the table rests on. Variances are of one read, in squared points."""

    response: float
    rater: float
    residual: float
    rater_se: float  # of `rater`
    readers: np.ndarray  # of each response


@remembered
def reliability(ratings: Ratings) -> pd.DataFrame:
    """How much of a score is the work, and how much the luck of who read it.

    Parameters
    ----------
    ratings
        From `read_ratings`. The setting `total_items` says which items the total adds up.

    Returns
    -------
    A row per item that raters score, and a last row, "total". `var_response`, `var_rater` and `var_residual` are the
    variances of one read. `one_read` is the response's share of them, and `sem_one_read` that read's standard error.
    `reported` and `sem` are the same for the mean of the reads that each response really had, `reads` on average.
    Each has a 95% interval in `_low` and `_high`. An item with no second reads has none of these.

    Examples
    --------
    >>> import hrm_engine
    >>> table = hrm_engine.reliability(hrm_engine.read_ratings("sample_data/paper_design.csv"))
    >>> list(table["item"])
    ['essay1', 'essay2', 'total']
    >>> bool((table["reported"] > table["one_read"]).all())
    True
    """
    parts = _item_parts(ratings)
    name = TOTAL if TOTAL not in ratings.scales else "total of the items"
    return _table(parts | {name: _total_parts(totals_of(ratings), parts)})


def too_unreliable(ratings: Ratings) -> str:
    """A sentence on the items whose reported scores are surely too unreliable to use, or "" if there are none."""
    parts = _item_parts(ratings)
    table = _table({item: part for item, part in parts.items() if part.response < part.rater + part.residual})
    poor = table[table["reported_high"] < UNUSABLE]
    if poor.empty:
        return ""
    shares = " to ".join(dict.fromkeys(f"{share:.0%}" for share in poor["reported"].agg(["min", "max"])))
    which = f"The scores on {quoted(poor['item'], 4)}" if len(ratings.scales) > 1 else "These scores"
    return (
        f"{which} are too unreliable to use: only {shares} of the variation in them comes from the work itself, and "
        "the rest from who read it."
    )


@remembered
def _item_parts(ratings: Ratings) -> dict[str, _Parts]:
    quality = quality_of(ratings)
    design, errors = quality.design, _rater_errors(quality)
    edges = np.searchsorted(design.item[design.live], np.arange(1, len(ratings.scales)))
    readers = np.split(design.readers[design.live], edges)
    return {
        item: _Parts._make([*quality.components[:, code], errors[code], readers[code]])
        for code, item in enumerate(ratings.scales)
        if item not in ratings.settings.multiple_choice
    }


def _rater_errors(quality: Quality) -> np.ndarray:
    """Per item: the standard error of the variance of this pool's leans, which are each measured with noise."""
    design, variances = quality.design, quality.variances
    sure = variances.information / (variances.information + 1 / variances.rater[design.cell_item])
    weight = design.by_item(design.cell_item, sure**2)
    share = ratio(2 * design.by_item(design.cell_item, sure**2 * (1 - sure**2)), weight**2)
    return quality.components[1] * np.sqrt(share)


def _errors(totals: Totals, reads: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
    """Per examinee: the variances that leans and residuals add to a total of the means of so many reads."""
    quality = totals.responses.quality
    _, rater, residual = quality.components[:, quality.design.item] / reads
    return totals.variance(rater, quality.loadings.rater), totals.variance(residual, quality.loadings.halo)


def _total_parts(totals: Totals, items: dict[str, _Parts]) -> _Parts:
    """The responses' part is what is left of the variance of the totals once the leans and the residuals are out."""
    responses, rated = totals.responses, [items[item] for item in totals.items if item in items]
    if len(totals.items) == len(rated) == 1:
        return rated[0]
    design = responses.quality.design
    (rater, residual), (_, noise) = _errors(totals, 1), _errors(totals, design.readers)
    there = noise > 0
    if there.sum() < 2:
        return _Parts(np.nan, np.nan, np.nan, np.nan, np.zeros(0))
    scores = np.where(responses.readers > 0, responses.read_mean - responses.lean, responses.reported)
    observed = totals.add(scores - design.centre[responses.item])[there].var(ddof=1)
    doubt = np.nansum([part.rater_se for part in rated]) / np.nansum([part.rater for part in rated])
    response, leans = max(observed - noise[there].mean(), 0), rater[there].mean()
    return _Parts(response, leans, residual[there].mean(), doubt * leans, (residual[there] / noise[there]).round(2))


def _table(parts: dict[str, _Parts]) -> pd.DataFrame:
    figures = ["one_read", "reported", "sem_one_read", "sem"]
    variances = ["var_response", "var_rater", "var_residual"]
    ends = [name + end for name in [*figures, *variances] for end in ("_low", "_high")]
    rows = [{"item": item, "responses": len(part.readers)} | _row(part) for item, part in parts.items()]
    return pd.DataFrame(rows).reindex(columns=["item", "responses", "reads", *variances, *figures, *ends])


def _row(part: _Parts) -> dict[str, float]:
    if np.isnan(part.response) or len(part.readers) < 2:
        return {}
    n, count = np.unique(part.readers, return_counts=True)
    response, rater, residual = np.c_[list(part[:3]), _draws(part, n, count)]
    error, per_read = rater + residual, np.average(1 / n, weights=count)
    figures = {"var_response": response, "var_rater": rater, "var_residual": residual}
    figures |= {"one_read": response / (response + error), "reported": response / (response + per_read * error)}
    figures |= {"sem_one_read": np.sqrt(error), "sem": np.sqrt(per_read * error)}
    values = np.array(list(figures.values()))
    low, high = np.quantile(values[:, 1:], [0.025, 0.975], axis=1)
    ends = {"": values[:, 0], "_low": np.minimum(low, values[:, 0]), "_high": np.maximum(high, values[:, 0])}
    row = {name + end: value for end, column in ends.items() for name, value in zip(figures, column, strict=True)}
    return row | {"reads": np.average(n, weights=count)}


def _draws(part: _Parts, n: np.ndarray, count: np.ndarray) -> np.ndarray:
    """The three variances' likely values, (3, DRAWS), where `count` responses each have `n` readers.

    The residual variance, and response + slope × residual, are two independent mean squares. The Fisher information
    gives the slope and their degrees of freedom.
    """
    rng, weight = np.random.default_rng(0), count / (part.residual + n * part.response) ** 2
    slope = (weight @ n) / (weight @ n**2)
    between = part.response + slope * part.residual
    within = count @ (n - 1) + part.residual**2 * (weight.sum() - slope * (weight @ n))
    freedom = np.maximum([[between**2 * (weight @ n**2) - 1], [within]], 1)
    between, residual = np.array([[between], [part.residual]]) * freedom / rng.chisquare(freedom, (2, DRAWS))
    rater = rng.normal(part.rater, part.rater_se, DRAWS)
    return np.array([between - slope * residual, rater, residual]).clip(0)


def cut_accuracy(totals: Totals) -> pd.DataFrame:
    """A row per cut score: cut, examinees, reached (the share at or above it), accuracy and consistency.

    `accuracy` is the share whom their reads place on the same side as a large panel would. `consistency` is the share
    whom other readers, as many as they had, would place on the same side again.
    """
    cuts, error = totals.cuts(), np.add(*_errors(totals, totals.responses.quality.design.readers))
    there = np.flatnonzero(error > 0)
    if len(there) < 2:
        return pd.DataFrame(columns=["cut", "examinees", "reached", "accuracy", "consistency"], dtype=float)
    reported, adjusted, step, error = (one[there] for one in (totals.reported, totals.adjusted, totals.step, error))
    # The adjusted totals, drawn in until they spread as the panel's totals do, stand for those.
    noise = totals.se[there] ** 2
    spread = max(adjusted.var() - noise.mean(), 0)
    true = adjusted.mean() + (adjusted - adjusted.mean()) * np.sqrt(spread / (spread + noise))
    # A total that moves in steps reaches a cut from half a step below the first total that does.
    edge = reported + (np.ceil(((cuts[:, None] - reported) / step).round(DIGITS)) - 0.5) * step
    above = ndtr((true - edge) / np.sqrt(error))
    columns = {"cut": cuts, "examinees": len(there), "reached": (reported >= cuts[:, None]).mean(axis=1)}
    columns["accuracy"] = np.maximum(above, 1 - above).mean(axis=1)
    return pd.DataFrame(columns | {"consistency": (above**2 + (1 - above) ** 2).mean(axis=1)})
