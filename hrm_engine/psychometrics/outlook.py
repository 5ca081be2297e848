"""What each share of second reads would buy this pool: reliability, and the chance of catching a rater who is off."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from hrm_engine.monitoring.review import Review
from hrm_engine.psychometrics.planning import tasks
from hrm_engine.quality.model import quality_of
from hrm_engine.quality.reliability import reliability

SHARES = (0.05, 0.1, 0.15, 0.25, 0.5, 1.0)
USUAL_SIZE = 0.5  # in score steps
DRIFT_DOUBT = 2.4


def second_read_outlook(review: Review, shares: Sequence[float] = SHARES, size: float = USUAL_SIZE) -> pd.DataFrame:
    """A row per item of `reliability` and share of responses read twice, for as much work as these ratings hold.

    `reads` counts those second reads, and `compared` the median rater's part in them. `reported` and `sem` are as in
    `reliability`. `lenient` is the chance that the median rater is flagged if they are `size` score steps off on all
    the traits that they read together, and `drift` the same if they move that far halfway through. The total has the
    items' means of these three.
    """
    ratings, rules = review.fit.ratings, review.settings
    table = reliability(ratings).merge(pd.DataFrame({"share": shares}), how="cross").dropna(subset="one_read")
    table = table.join(_readers(review), on="item")
    error = (1 - table["share"] / 2) * (table["var_rater"] + table["var_residual"])
    compared = 2 * table["share"] * table["responses"] * table["part"]
    se = (table["noise"] / compared) ** 0.5
    sure = ndtri(rules.required_probability)
    columns = {
        "reads": (table["share"] * table["responses"]).round().astype(int),
        "compared": compared,
        "reported": table["var_response"] / (table["var_response"] + error),
        "sem": error**0.5,
        "lenient": ndtr((size - rules.shift_size) / se - sure),
        "drift": ndtr(size / (2 * se) - DRIFT_DOUBT),
    }
    table, chances = table[["item", "share"]].assign(**columns), ["compared", "lenient", "drift"]
    return table.fillna(table.groupby("share")[chances].transform("mean")).reset_index(drop=True)


def _readers(review: Review) -> pd.DataFrame:
    """By item: the median rater's `part` of its reads, and the `noise` in one response's evidence on their lean."""
    ratings = review.fit.ratings
    quality, items = quality_of(ratings), ratings.labels("item")
    design, step = quality.design, np.array([np.diff(scale.points).min() for scale in ratings.scales.values()])
    task, (response, _, residual) = tasks(design, len(items)), quality.components / step**2

    def of_mean(variance: np.ndarray, loading: np.ndarray) -> np.ndarray:
        """The variance of the mean over the traits of each item's task."""
        common = np.bincount(task, loading * np.sqrt(variance))
        return ((np.bincount(task, variance * (1 - loading**2)) + common**2) / np.bincount(task) ** 2)[task]

    work, slip = of_mean(response, quality.loadings.response), of_mean(residual, quality.loadings.halo)
    loads = pd.Series(np.bincount(design.cell, design.live[design.response])).groupby(design.cell_item)
    table = pd.DataFrame({"noise": slip + 1 / (1 / work + 1 / slip)}).assign(part=loads.median() / loads.sum())
    return table.set_axis(items)
