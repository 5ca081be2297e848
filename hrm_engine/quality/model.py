"""The model of continuous quality: each rater's lean, and each response's quality given all of its examinee's reads.

docs/scores.md has the formulas.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hrm_engine.arithmetic import ratio
from hrm_engine.quality.design import Design
from hrm_engine.quality.leans import Leans
from hrm_engine.quality.traits import Loadings, Precision, halo_of_means, loadings
from hrm_engine.quality.variances import Variances, item_variances, smoothed
from hrm_engine.ratings.record import Ratings
from hrm_engine.ratings.remembered import remembered

SMALL_SET = 40  # reads


@dataclass(frozen=True, eq=False)
class Quality:
    """Each step is worked out when it is first asked for. It holds only codes, and nothing that names anybody."""

    design: Design
    reference: np.ndarray  # per cell: whether the rater is one of those who set the standard

    @cached_property
    def variances(self) -> Variances:
        return item_variances(self.design)

    @cached_property
    def components(self) -> np.ndarray:
        """The variances of response, rater and residual in squared points, (3, items); NaN with no second reads."""
        found = self.variances
        return np.where(found.known, self.design.unit**2, np.nan) * [found.response, found.rater, found.residual]

    @cached_property
    def loadings(self) -> Loadings:
        return loadings(self.design, self.variances, self._same_readers)

    @cached_property
    def _steady(self) -> Variances:
        return smoothed(self.design, self.variances)

    @cached_property
    def _same_readers(self) -> np.ndarray:
        return self.design.same_readers()

    @cached_property
    def _response_parts(self) -> tuple[np.ndarray, np.ndarray]:
        """Per response: its SD on the examinee's factor, and the variance that is its own."""
        variance, loading, item = self._steady.response, self.loadings.response, self.design.item
        return (loading * np.sqrt(variance))[item], ((1 - loading**2) * variance)[item]

    @cached_property
    def _between(self) -> Precision:
        """Of the responses' mean scores, given the leans."""
        design, (common, own) = self.design, self._response_parts
        halo = halo_of_means(design, self._steady, self.loadings.halo, self._same_readers)
        unique = own + self._steady.residual[design.item] / design.readers - halo**2
        return Precision(unique, design.examinee, common, halo)

    @cached_property
    def _leans(self) -> Leans:
        return Leans(self.design, self._steady, self.loadings, self._between, self.reference)

    @cached_property
    def lean(self) -> np.ndarray:
        """Per cell, in points: how much higher than their connected set this rater scores this item."""
        unit = (self.design.unit * self.variances.known)[self.design.cell_item]
        return (self._leans.free - self._leans.of_set) * unit

    @cached_property
    def lean_error(self) -> np.ndarray:
        """Per response, in squared points: the variance of the error in its readers' mean lean."""
        design = self.design
        return (design.incidence @ self._leans.doubt) * (design.unit[design.item] / design.readers) ** 2

    @cached_property
    def posterior(self) -> tuple[np.ndarray, np.ndarray]:
        """Per response of the design, in points: the mean and SD of what a large panel would give it on average."""
        design, between, (common, own) = self.design, self._between, self._response_parts
        # A set of a few reads is no class or school of its own, so there the pool's spread of leans still applies.
        reads = np.bincount(design.linked, np.bincount(design.cell))[design.linked]
        leans = self._leans.free - self._leans.of_set * (1 if self.reference.any() else reads / (reads + SMALL_SET))
        item, mean = design.item, design.mean(design.score - leans[design.cell])
        weight = design.live * between.inverse
        level = ratio(design.by_item(item, weight * mean), design.by_item(item, weight))[item]
        solved, pulled = between @ (mean - level), between @ common
        fair = level + own * solved + common * between.shared(common * solved)
        explained = own**2 * between.diagonal() + common * (2 * own * pulled + common * between.shared(common * pulled))
        variance = own + common**2
        by_leans = self.lean_error * (explained / variance) ** 2
        unit = np.where(self._steady.known, design.unit, np.nan)[item]
        return design.centre[item] + unit * fair, np.sqrt(unit**2 * (variance - explained) + by_leans)


@remembered
def quality_of(ratings: Ratings) -> Quality:
    design = Design.of(ratings)
    reference = ratings.labels("rater").isin(ratings.settings.reference_raters)
    return Quality(design, reference[design.cell_rater])
