"""Each examinee's total as reported and as adjusted, and whom the cut scores would then place otherwise."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hrm_engine.arithmetic import ranked
from hrm_engine.errors import InputError
from hrm_engine.quality.responses import Responses, responses_of
from hrm_engine.ratings.record import Ratings
from hrm_engine.ratings.remembered import remembered
from hrm_engine.settings import Settings
from hrm_engine.wording import quoted

DIGITS = 9  # so that a sum of thirds reaches the cut that it equals


@dataclass(frozen=True, eq=False)
class Totals:
    """By the settings `total_items` and `cut_scores`. Arrays have an entry per examinee code, NaN with no total."""

    responses: Responses
    settings: Settings

    @cached_property
    def items(self) -> list[str]:
        """The items in the total."""
        known = self.responses.ratings.scales
        if unknown := [item for item in self.settings.total_items if item not in known]:
            raise InputError(
                f"The total names {quoted(unknown)}, but the items are {quoted(known)}. Choose from those."
            )
        return [item for item in known if item in (self.settings.total_items or known)]

    @cached_property
    def chosen(self) -> np.ndarray:
        """Per item."""
        return self.responses.ratings.labels("item").isin(self.items)

    def add(self, values: np.ndarray | float) -> np.ndarray:
        """From a value per response to its sum over the total's items."""
        responses = self.responses
        people = len(responses.ratings.labels("examinee"))
        return np.bincount(responses.examinee, np.where(self.chosen[responses.item], values, 0), people)

    @cached_property
    def _scored(self) -> np.ndarray:
        return self.add(1.0).astype(int)

    @cached_property
    def length(self) -> int:
        """How many scores make a total: one on every item, or in a bank of prompts as many as most examinees have."""
        scored = self._scored[self._scored > 0]
        return len(self.items) if scored.max(initial=0) in (0, len(self.items)) else int(np.bincount(scored).argmax())

    @cached_property
    def whole(self) -> np.ndarray:
        return self._scored == self.length

    @property
    def incomplete(self) -> int:
        """Examinees with some scores but no total."""
        return int(np.count_nonzero(self._scored) - self.whole.sum())

    @cached_property
    def reported(self) -> np.ndarray:
        return np.where(self.whole, self.add(self.responses.reported).round(DIGITS), np.nan)

    @cached_property
    def adjusted(self) -> np.ndarray:
        return np.where(self.whole, self.add(self.responses.adjusted).round(DIGITS), np.nan)

    @cached_property
    def step(self) -> np.ndarray:
        """The smallest change that one reader could have made to the total."""
        responses, step = self.responses, np.full(len(self.whole), np.inf)
        at = self.chosen[responses.item]
        np.minimum.at(
            step, responses.examinee[at], (responses.scale[2, responses.item] / responses.readers.clip(1))[at]
        )
        return np.where(self.whole, step, np.nan)

    @cached_property
    def _same_readers(self) -> np.ndarray:
        design = self.responses.quality.design
        same = design.same_readers(self.chosen[design.item].astype(float))
        return np.pad(same, (0, len(self.whole) - len(same)))

    def variance(self, of_scores: np.ndarray, loading: np.ndarray) -> np.ndarray:
        """The variance of a sum of errors: these variances per response of the model's design, which are correlated
        by these loadings per item where the same person reads two items. A multiple-choice key makes no error."""
        responses = self.responses
        keyed = responses.ratings.labels("item").isin(self.settings.multiple_choice)[responses.item]
        own = np.where(keyed, 0, responses.placed(of_scores))
        common = loading[responses.item] * np.sqrt(own)
        shared = self._same_readers * (self.add(common) ** 2 - self.add(common**2))
        return np.where(self.whole, self.add(own) + shared, np.nan)

    @cached_property
    def se(self) -> np.ndarray:
        """Of the adjusted total, as a measure of the total that a large panel would give."""
        quality = self.responses.quality
        residual = quality.components[2, quality.design.item] / quality.design.readers
        leaning = self.variance(quality.lean_error, quality.loadings.rater)
        return np.sqrt(self.variance(residual, quality.loadings.halo) + leaning)

    def table(self, abilities: pd.DataFrame | None = None) -> pd.DataFrame:
        """examinee, reported_total, adjusted_total, total_se; beside `abilities`, which has a row for everyone with a
        response, in the order of their codes."""
        at = np.flatnonzero(self._scored if abilities is None else np.bincount(self.responses.examinee))
        table = abilities
        if table is None:
            table = pd.DataFrame({"examinee": self.responses.ratings.labels("examinee")[at]})
        return table.assign(reported_total=self.reported[at], adjusted_total=self.adjusted[at], total_se=self.se[at])

    @property
    def span(self) -> tuple[float, float]:
        """The lowest possible total and the highest."""
        lowest, highest, _ = np.sort(self.responses.scale[:, self.chosen])
        return lowest[: self.length].sum(), highest[-self.length :].sum()

    def cuts(self) -> np.ndarray:
        """In rising order. A cut that separates nobody is refused."""
        cuts, (low, high) = np.unique(np.array(self.settings.cut_scores, float)), self.span
        if outside := [f"{cut:g}" for cut in cuts if not low < cut <= high]:
            raise InputError(
                f"The total runs from {low:g} to {high:g}, so a cut at {', '.join(outside)} separates nobody. "
                f"Give cut scores above {low:g} and up to {high:g}."
            )
        return cuts

    @cached_property
    def decisions(self) -> pd.DataFrame:
        """examinee, reported_total, adjusted_total, rounded_total, total_se, cut, change; the clearest first.

        Reported totals move in steps, such as half points after two reads. So an adjusted total is rounded to the
        examinee's step before it meets a cut: otherwise 6.99 would fail where 7 passes.
        """
        cuts, reported, adjusted = self.cuts(), self.reported, self.adjusted
        rounded = (reported + np.round((adjusted - reported) / self.step) * self.step).round(DIGITS)
        before, after = (np.searchsorted(cuts, total, side="right") for total in (reported, rounded))
        at = np.flatnonzero(before != after)
        up = after[at] > before[at]
        cut = cuts[before[at] - ~up]
        order = ranked(np.where(up, cut - adjusted[at], adjusted[at] - cut + self.step[at]), codes=at)
        columns = {"examinee": self.responses.ratings.labels("examinee")[at], "reported_total": reported[at]}
        columns |= {"adjusted_total": adjusted[at], "rounded_total": rounded[at], "total_se": self.se[at], "cut": cut}
        return pd.DataFrame(columns | {"change": np.where(up, "up", "down")}).iloc[order].reset_index(drop=True)


@remembered
def totals_of(ratings: Ratings) -> Totals:
    return Totals(responses_of(ratings), ratings.settings)
