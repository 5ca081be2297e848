"""Each response's reported score beside its fair score, and the chance that a score given to it is wrong."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hrm_engine.classical.reads import ItemReads, item_reads
from hrm_engine.monitoring.evidence import ItemComparison
from hrm_engine.monitoring.review import Review
from hrm_engine.monitoring.tables import response_table

_SLACK = 1e-9  # for means of scores that are a whole point apart but for rounding


@dataclass(frozen=True, eq=False)
class Responses:
    """One item's responses, numbered as in `reads.response`. What the ratings cannot tell is NaN."""

    reads: ItemReads
    item: ItemComparison | None  # None where the model has no raters for the item

    @classmethod
    def of(cls, review: Review, item: str) -> "Responses":
        return cls(item_reads(review.fit.ratings, item), review.items.get(item))

    @cached_property
    def examinee(self) -> np.ndarray:
        """Their codes."""
        return self.reads.codes("examinee")[np.diff(self.reads.response, prepend=-1) > 0]

    @cached_property
    def independent(self) -> np.ndarray:
        """The ratings that the model used, validity papers aside."""
        return self.reads.ratings.independent[self.reads.rows] & ~self.reads.validity

    @cached_property
    def human(self) -> np.ndarray:
        return self.independent & ~self.reads.column("engine")

    @cached_property
    def score(self) -> np.ndarray:
        """Per rating."""
        return self.reads.points[self.reads.level]

    @cached_property
    def readers(self) -> np.ndarray:
        return self.reads.per_response(self.human)

    @cached_property
    def reported(self) -> np.ndarray:
        """The final score if the file has one, or else the mean of the people's reads, or else of the engines'."""
        final = self.reads.kind("final") & self.reads.column("latest") & ~self.reads.validity
        reported = np.full(len(self.examinee), np.nan)
        for mask, scores in (
            (self.independent, self.score),
            (self.human, self.score),
            (final, self.reads.column("score")),
        ):
            count = self.reads.per_response(mask)
            np.divide(self.reads.per_response(mask, scores), count, out=reported, where=count > 0)
        return reported

    @cached_property
    def backread(self) -> np.ndarray:
        """Whether a leader has read the response already."""
        return self.reads.per_response(self.reads.kind("backread")) > 0

    @cached_property
    def _rows(self) -> np.ndarray:
        """Each response's row in the model's arrays, or -1 where nobody's scores check any of its readers."""
        rows = np.full(len(self.examinee), -1)
        if self.item is not None and self.item.overlaps and not self.item.one_class:
            panel = self.item.estimates.humans.panel
            shared = panel.units["shared"].to_numpy()[panel.reads.unit]
            checked = np.flatnonzero(np.bincount(panel.reads.response, shared))
            rows[np.searchsorted(self.examinee, panel.reads.person[checked])] = checked
        return rows

    @cached_property
    def fair(self) -> np.ndarray:
        fair = response_table(self.item)["fair_score"].to_numpy() if self.item else np.empty(0)
        return np.append(fair, np.nan)[self._rows]

    def chance_wrong(self, scores: np.ndarray, response: np.ndarray) -> np.ndarray:
        """The probability that each score is a point or more from what its response deserves.

        The latent scale is weakly pinned, so a class may deserve its own place on the scale or the typical rater's
        median score for it. Where those differ, a score is wrong only if it is that far from both.
        """
        chance, known = np.full(len(scores), np.nan), self._rows[response] >= 0
        if self.item is None or not known.any():
            return chance
        rows, points, classes = self._rows[response[known]], self.reads.points, len(self.item.scoring.sizes)
        place = np.interp(np.linspace(0, len(points) - 1, classes), np.arange(len(points)), points)
        median = points[(self.item.typical.estimate[:, 1:, None] < np.arange(classes)).sum(axis=1)]
        point = np.clip(1, np.diff(points).min(), np.ptp(points)) - _SLACK
        group, given = self.item.response_groups()[rows], scores[known, None]
        too_low, too_high = np.minimum(place, median) - point, np.maximum(place, median) + point
        wrong = (given <= too_low[group]) | (given >= too_high[group])
        chance[known] = (self.item.estimates.posterior[rows] * wrong).sum(axis=1).clip(max=1)
        return chance

    def names(self, column: str, codes: np.ndarray) -> pd.Categorical:
        return pd.Categorical.from_codes(codes, dtype=self.reads.ratings.table[column].dtype, validate=False)


def urgency(chance: np.ndarray, miss: np.ndarray) -> np.ndarray:
    """A key to sort by: the chance of a wrong score, and among near certainties the distance from the fair score."""
    return chance + 1e-3 * np.abs(miss) / (1 + np.abs(miss))
