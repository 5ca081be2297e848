"""The model of continuous quality: each rater's lean, and each response's quality given all of its examinee's reads.

docs/scores.md has the formulas.
"""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from hrm_engine.quality.design import Design, ratio
from hrm_engine.quality.traits import Loadings, Precision, halo_of_means, loadings
from hrm_engine.quality.variances import Variances, item_variances, solve
from hrm_engine.ratings.record import Ratings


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
    def _same_readers(self) -> np.ndarray:
        return self.design.same_readers()

    @cached_property
    def _response_parts(self) -> tuple[np.ndarray, np.ndarray]:
        """Per response: its SD on the examinee's factor, and the variance that is its own."""
        variance, loading, item = self.variances.response, self.loadings.response, self.design.item
        return (loading * np.sqrt(variance))[item], ((1 - loading**2) * variance)[item]

    @cached_property
    def _between(self) -> Precision:
        """Of the responses' mean scores, given the leans."""
        design, (common, own) = self.design, self._response_parts
        halo = halo_of_means(design, self.variances, self.loadings.halo, self._same_readers)
        unique = own + self.variances.residual[design.item] / design.readers - halo**2
        return Precision(unique, design.examinee, common, halo)

    def _over(self, owner: np.ndarray, item: np.ndarray, variance: np.ndarray, loading: np.ndarray) -> Precision:
        return Precision(((1 - loading**2) * variance)[item], owner, (loading * np.sqrt(variance))[item])

    @cached_property
    def _leans(self) -> np.ndarray:
        """Per cell, by generalised least squares over all items, and measured from the centre of its connected set.

        Whether one such set has harsher raters or weaker work than another, the ratings cannot tell.
        """
        design, variances, between = self.design, self.variances, self._between
        within = self._over(design.sitting, design.read_item, variances.residual, self.loadings.halo)
        prior = self._over(design.cell_rater, design.cell_item, variances.rater, self.loadings.rater)

        def weighed(scores: np.ndarray) -> np.ndarray:
            mean = design.mean(scores)
            apart = within @ (scores - mean[design.response])
            together = (between @ mean) / design.readers - design.mean(apart)
            return np.bincount(design.cell, apart) + together @ design.incidence

        def product(leans: np.ndarray) -> np.ndarray:
            return weighed(leans[design.cell]) + design.centred(prior @ design.centred(leans))

        leans = variances.leans
        if within.updates or prior.updates or between.updates or not design.live.all():
            leans = solve(product, weighed(design.score), self._information + prior.diagonal(), leans)
        return leans - np.bincount(design.linked, self._standard * leans)[design.linked]

    @cached_property
    def _information(self) -> np.ndarray:
        design = self.design
        papers = (~design.live * (1 - 1 / design.readers)) @ design.incidence
        return self.variances.information + papers / self.variances.residual[design.cell_item]

    @cached_property
    def _standard(self) -> np.ndarray:
        """Each cell's weight in the centre of its connected set: by workload, and only reference raters if any."""
        linked = self.design.linked
        led = np.bincount(linked, self.reference)[linked] > 0
        load = np.bincount(self.design.cell) * (self.reference | ~led)
        return load / np.bincount(linked, load)[linked]

    @cached_property
    def lean(self) -> np.ndarray:
        """Per cell, in points: how much higher than the pool this rater scores this item."""
        return self._leans * (self.design.unit * self.variances.known)[self.design.cell_item]

    @cached_property
    def lean_error(self) -> np.ndarray:
        """Per response, in squared points: the doubt about its readers' mean lean, and about their set's place."""
        design, linked, noise = self.design, self.design.linked, 1 / (self._information + 1e-6)
        variance, loading = self.variances.rater[design.cell_item], self.loadings.rater[design.cell_item]
        seen = Precision(noise + variance * (1 - loading**2), design.cell_rater, loading * np.sqrt(variance))
        load = np.bincount(design.cell)
        share = ratio(np.bincount(linked, load)[linked], design.by_item(design.cell_item, load)[design.cell_item])
        unlinked = variance * (1 - share) * np.bincount(linked, self._standard**2)[linked]
        doubt = (noise - noise**2 * seen.diagonal() + unlinked).clip(0, variance)
        return (design.incidence @ doubt) * (design.unit[design.item] / design.readers) ** 2

    @cached_property
    def posterior(self) -> tuple[np.ndarray, np.ndarray]:
        """Per response of the design, in points: the mean and SD of what a large panel would give it on average."""
        design, between, (common, own) = self.design, self._between, self._response_parts
        item, mean = design.item, design.mean(design.score - self._leans[design.cell])
        weight = design.live * between.inverse
        level = ratio(design.by_item(item, weight * mean), design.by_item(item, weight))[item]
        solved, pulled = between @ (mean - level), between @ common
        fair = level + own * solved + common * between.shared(common * solved)
        explained = own**2 * between.diagonal() + common * (2 * own * pulled + common * between.shared(common * pulled))
        variance = own + common**2
        leans = self.lean_error * (explained / variance) ** 2
        unit = np.where(self.variances.known, design.unit, np.nan)[item]
        return design.centre[item] + unit * fair, np.sqrt(unit**2 * (variance - explained) + leans)


_FITTED: WeakKeyDictionary[Ratings, Quality] = WeakKeyDictionary()


def quality_of(ratings: Ratings) -> Quality:
    """The model for these ratings, which every caller shares for as long as they exist."""
    if ratings not in _FITTED:
        design = Design.of(ratings)
        reference = ratings.labels("rater").isin(ratings.settings.reference_raters)
        _FITTED[ratings] = Quality(design, reference[design.cell_rater])
    return _FITTED[ratings]
