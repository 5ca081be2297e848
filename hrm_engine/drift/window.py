"""`Drift`: every item of a fit, followed over the periods of its window, and who has joined or left the list."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hrm_engine.drift.item import ItemDrift
from hrm_engine.drift.residuals import find_residuals
from hrm_engine.model.fitting import Fit
from hrm_engine.ratings.periods import Periods, find_periods
from hrm_engine.ratings.record import Scale
from hrm_engine.settings import Settings


@dataclass(frozen=True, eq=False)
class Drift:
    fit: Fit
    settings: Settings
    periods: Periods
    items: dict[str, ItemDrift]  # empty unless there are raters' names and two periods

    def raters(self, item: str) -> np.ndarray:
        """The name of each of an item's units."""
        codes = self.items[item].estimates.humans.panel.units["rater"].to_numpy()
        return self.fit.ratings.labels("rater").take(codes).to_numpy()

    def step(self, item: str) -> float:
        """The points between one score and the next."""
        scale: Scale = self.fit.ratings.scales[item]
        return (scale.points[-1] - scale.points[0]) / (len(scale) - 1)


def follow(fit: Fit, settings: Settings | None = None) -> Drift:
    settings, ratings = settings or fit.settings, fit.ratings
    periods, items = find_periods(ratings, settings), {}
    if len(periods) > 1 and not ratings.anonymous:
        scored = np.bincount(fit.estimates.units["rater"])
        for code, item in fit.estimates.items.items():
            shares = scored[item.humans.panel.units["rater"]]
            items[ratings.labels("item")[code]] = ItemDrift(
                item, find_residuals(ratings, item, periods), settings, shares
            )
    return Drift(fit, settings, periods, items)


def list_changes(flags: pd.DataFrame, earlier: pd.DataFrame, scoring: pd.Index) -> pd.DataFrame:
    """A row per rater on either list: rater, change, and `was`, a tuple of the effects on the earlier list.

    `change` is new, stays, left, or absent for someone who is off the list only because they are not among `scoring`.
    """
    was = earlier.groupby("rater")["effect"].unique().map(tuple)
    raters = pd.Index(flags["rater"].unique(), dtype="str").union(was.index.astype("str"))
    now, before = raters.isin(flags["rater"]), raters.isin(was.index)
    change = np.select([now & before, now, raters.isin(scoring)], ["stays", "new", "left"], "absent")
    return pd.DataFrame({"rater": raters, "change": change, "was": [was.get(rater, ()) for rater in raters]})
