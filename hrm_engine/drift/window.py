"""`Drift`: every item of a fit, followed over the periods of its window, and who has joined or left the list."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hrm_engine.arithmetic import ratio
from hrm_engine.drift.detection import History
from hrm_engine.drift.item import ItemPool, judge
from hrm_engine.drift.residuals import Residuals, find_residuals, score_moments, score_probabilities, standard_classes
from hrm_engine.drift.series import Series
from hrm_engine.model.fitting import Fit
from hrm_engine.ratings.periods import Periods, find_periods
from hrm_engine.settings import Settings

MEAN_MISS = np.sqrt(2 / np.pi)  # the mean absolute value of a normal variable, in SDs


@dataclass(frozen=True, eq=False)
class ItemDrift:
    """One item's human raters over time. Each series has the shape (units, periods)."""

    pool: ItemPool
    history: History
    usual: np.ndarray  # each unit's leniency over the whole window, in points
    step: float  # the points between one score and the next

    @property
    def residuals(self) -> Residuals:
        return self.pool.residuals

    @cached_property
    def leniency(self) -> Series:
        """In steps of the scale. A rater's mean over the periods is their leniency in the review."""
        return self.history.course.leniency.centred().shifted(self.usual[:, None] / self.step)

    @cached_property
    def spread(self) -> Series:
        """How much further from the middle than the pool a rater scores a response one SD from the mean, in steps."""
        pool, sizes = self.pool, self.pool.estimates.sizes
        expected = score_moments(score_probabilities(pool.estimates.humans))[0]
        slope = pd.Series(expected @ (sizes * standard_classes(sizes)))
        usual = slope - slope.groupby(pool.group).transform("median")
        return pool.against_pool(self.residuals.spread).shifted(usual.to_numpy()[:, None])

    @cached_property
    def noise(self) -> Series:
        """The cube root, less 1, of a rater's residual variance over the pool's."""
        course = self.history.course
        own, noise = np.cbrt(self.residuals.usual_variance / course.scale**2)[:, None], course.noise
        return Series((1 + noise.value) * own - 1, ratio(noise.weight, own**2)).where(noise.weight > 0)

    def mean_gap(self, noise: np.ndarray) -> np.ndarray:
        """Levels of `noise` as the mean absolute gap to colleagues, in points."""
        return self.step * MEAN_MISS * self.history.course.scale * np.maximum(1 + noise, 0) ** 1.5


@dataclass(frozen=True, eq=False)
class Drift:
    fit: Fit
    periods: Periods
    items: dict[str, ItemDrift]  # empty unless there are raters' names and two periods

    @property
    def settings(self) -> Settings:
        return self.fit.settings

    def raters(self, item: str) -> np.ndarray:
        """The name of each of an item's units."""
        return self.fit.ratings.labels("rater").take(self.items[item].pool.people).to_numpy()


def follow(fit: Fit, leniency: pd.Series) -> Drift:
    """`leniency` is each rater's over the whole window, in points, indexed like `fit.estimates.units`."""
    ratings, items = fit.ratings, {}
    periods = find_periods(ratings, fit.settings)
    if len(periods) > 1 and not ratings.anonymous:
        estimates = fit.estimates.items
        pools = [ItemPool(item, find_residuals(ratings, item, periods), fit.settings) for item in estimates.values()]
        for code, pool, history in zip(estimates, pools, judge(pools), strict=True):
            name = ratings.labels("item")[code]
            usual = leniency[pool.estimates.humans.panel.units.index].fillna(0).to_numpy()
            items[name] = ItemDrift(pool, history, usual, float(np.diff(ratings.scales[name].points).mean()))
    return Drift(fit, periods, items)


def list_changes(flags: pd.DataFrame, earlier: pd.DataFrame, scoring: pd.Index) -> pd.DataFrame:
    """A row per rater on either list: rater, change, and `was`, a tuple of the effects on the earlier list.

    `change` is new, stays, left, or absent for someone who is off the list only because they are not among `scoring`.
    """
    was = earlier.groupby("rater")["effect"].unique().map(tuple)
    raters = pd.Index(flags["rater"].unique(), dtype="str").union(was.index.astype("str"))
    now, before = raters.isin(flags["rater"]), raters.isin(was.index)
    change = np.select([now & before, now, raters.isin(scoring)], ["stays", "new", "left"], "absent")
    return pd.DataFrame({"rater": raters, "change": change, "was": [was.get(rater, ()) for rater in raters]})
