"""What each share of second reads would buy this pool: reliability, and the chance of catching a rater who is off."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, pdtrc

from hrm_engine.errors import InputError
from hrm_engine.monitoring.review import Review
from hrm_engine.psychometrics.planning import tasks
from hrm_engine.quality.model import quality_of
from hrm_engine.quality.reliability import reliability

SHARES = (0.05, 0.1, 0.15, 0.25, 0.5, 1.0)
USUAL_SIZE = 0.5  # in score steps
# These two make the chance for drift match what the flag catches in benchmarks/planning.py.
DRIFT_DOUBT = 3.3  # standard errors by which a change must show, as its time is unknown and most raters are steady
WOBBLE = 0.07  # in steps: the ordinary days' ups and downs that are left in the gap between two halves


def second_read_outlook(review: Review, shares: Sequence[float] = SHARES, size: float = USUAL_SIZE) -> pd.DataFrame:
    """What each share of second reads would buy this pool, over as much work as these ratings hold.

    Parameters
    ----------
    review
        From `monitor`.
    shares
        Of the responses that would be read twice, from 0 to 1.
    size
        How far off the rater to be caught is, on all items, in steps of the scale.

    Returns
    -------
    A row per item of `reliability` and share. `reads` counts the second reads, and `reported` and `sem` are as in
    `reliability`. The rest are about the median rater, over all their items: `compared` responses, the chance of a flag
    if they are `lenient` (or severe), and of one for `drift` if they move that far halfway through.

    Examples
    --------
    >>> import hrm_engine
    >>> review = hrm_engine.monitor(hrm_engine.fit(hrm_engine.read_ratings("sample_data/training_room.csv")))
    >>> hrm_engine.second_read_outlook(review)["reported"].iloc[:6].is_monotonic_increasing
    True
    """
    if not (size > 0 and all(0 <= share <= 1 for share in shares)):
        raise InputError("Shares of second reads run from 0 to 1, and the size to catch is above 0.")
    table = reliability(review.fit.ratings).dropna(subset="one_read").merge(_chances(review, shares, size), "cross")
    error = (1 - table["share"] / 2) * (table["var_rater"] + table["var_residual"])
    table = table.assign(
        reads=(table["share"] * table["responses"]).round().astype(int),
        reported=table["var_response"] / (table["var_response"] + error),
        sem=error**0.5,
    )
    return table[["item", "share", "reads", "reported", "sem", "compared", "lenient", "drift"]]


def _chances(review: Review, shares: Sequence[float], size: float) -> pd.DataFrame:
    """Never 1: the formulas are not that exact."""
    share, rules, (responses, information) = np.array(shares, float), review.settings, _median_rater(review)
    compared, se = 2 * share * responses, 1 / np.sqrt(2 * share * information + 1e-9)
    halves = np.hypot(2 * se, WOBBLE)
    margins = {
        "lenient": (size - max(rules.shift_size, rules.leniency_points)) / se - ndtri(rules.required_probability),
        "drift": np.minimum(size / halves - DRIFT_DOUBT, (size - rules.drift_size) / halves),
    }
    judged = pdtrc(rules.least_shared - 1, compared)
    chances = {name: (judged * ndtr(margin)).clip(max=0.99) for name, margin in margins.items()}
    return pd.DataFrame({"share": share, "compared": compared} | chances)


def _median_rater(review: Review) -> np.ndarray:
    """If every response were read once: how many the median rater would read, and what those would tell of their lean
    if a colleague read them too, as a precision in steps."""
    ratings = review.fit.ratings
    quality, steps = quality_of(ratings), np.array([np.diff(scale.points).min() for scale in ratings.scales.values()])
    design, (response, _, residual) = quality.design, quality.components / steps**2
    task = tasks(design, len(steps))
    traits = np.bincount(task)[task]

    def of_mean(variance: np.ndarray, loading: np.ndarray) -> np.ndarray:
        """The variance of the mean over the traits of each item's task."""
        common = np.bincount(task, loading * np.sqrt(variance))
        return (np.bincount(task, variance * (1 - loading**2)) + common**2)[task] / traits**2

    # The colleague's slip counts too, as far as it is taken for the quality of the work.
    work, slip = of_mean(response, quality.loadings.response), of_mean(residual, quality.loadings.halo)
    noise = (slip + 1 / (1 / work + 1 / slip))[design.cell_item]
    load = (design.live / design.readers) @ design.incidence / traits[design.cell_item]
    cells = pd.DataFrame({"load": load, "information": load / noise})
    return cells.groupby(design.cell_rater).sum().median().to_numpy()
