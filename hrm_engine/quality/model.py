"""The model of continuous quality: each rater's lean, and each response's quality given all of its examinee's reads.

docs/scores.md has the formulas.
"""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from hrm_engine.quality.design import Design, ratio
from hrm_engine.quality.traits import Loadings, Precision, halo_of_means, loadings
from hrm_engine.quality.variances import Variances, item_variances, smoothed, solve
from hrm_engine.ratings.record import Ratings

SURPRISING = 4  # a squared z, past which one rater's work does not look dealt at random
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

    def _over(self, owner: np.ndarray, item: np.ndarray, variance: np.ndarray, loading: np.ndarray) -> Precision:
        return Precision(((1 - loading**2) * variance)[item], owner, (loading * np.sqrt(variance))[item])

    @cached_property
    def _leans(self) -> np.ndarray:
        """Per cell, by generalised least squares over all items: from shared responses alone, and then from all.

        The second takes a rater's low mean for severity. That is right if work is dealt at random, so it counts for
        as much as the two differ by no more than chance, in the pool and for this rater.
        """
        design, alone = self.design, self._steady.leans
        mean = ratio(design.by_item(design.cell_item, alone), design.by_item(design.cell_item))
        whole = self._fitted(self._information, np.r_[alone - mean[design.cell_item], mean], with_means=True)
        shared_information = self._within(np.ones(len(design.item)))
        gain = design.centred((whole - self._fitted(shared_information, whole, with_means=False))[: len(alone)])
        return whole[: len(alone)] - gain * (1 - 1 / self._surprise(gain, shared_information))

    def _fitted(self, information: np.ndarray, start: np.ndarray, with_means: bool) -> np.ndarray:
        """The leans, followed by the items' means."""
        design, variances, item, cells = self.design, self._steady, self.design.cell_item, len(information)
        within, (noise, seen) = self._within_sittings, self._seen(information)
        prior = self._over(design.cell_rater, item, variances.rater, self.loadings.rater)
        of_means = design.by_item(item, information) + 1

        def weighed(scores: np.ndarray) -> np.ndarray:
            mean = design.mean(scores)
            apart = within @ (scores - mean[design.response])
            together = (self._between @ mean) / design.readers if with_means else 0
            pull = np.bincount(design.cell, apart) + (together - design.mean(apart)) @ design.incidence
            return np.r_[pull, design.by_item(item, pull)]

        def product(both: np.ndarray) -> np.ndarray:
            leans, means = np.split(both, [cells])
            return weighed((leans + means[item])[design.cell]) + np.r_[prior @ leans, 0 * means]

        def guess(pull: np.ndarray) -> np.ndarray:
            return np.r_[noise * (pull[:cells] - seen @ (noise * pull[:cells])), pull[cells:] / of_means]

        errors = np.r_[information + 1 / variances.rater[item], of_means] ** -0.5
        return solve(product, weighed(design.score), start, errors, guess)

    @cached_property
    def _within_sittings(self) -> Precision:
        return self._over(self.design.sitting, self.design.read_item, self._steady.residual, self.loadings.halo)

    def _surprise(self, gain: np.ndarray, shared_information: np.ndarray) -> np.ndarray:
        """Per cell: how many times further the means move the leans than chance would, in squares; 1 or more."""
        item, rater, variances = self.design.cell_item, self.design.cell_rater, self._steady
        prior = 1 / variances.rater[item]
        # A partner's lean is as much in doubt as the rater's own, which counts where raters have few reads.
        partner = 1 / (shared_information + prior) / variances.residual[item]
        by_chance = 1 / (shared_information / (1 + partner) + prior) - 1 / (self._information + prior)
        seen, chance = np.bincount(rater, gain**2), np.bincount(rater, np.abs(by_chance) + 1e-9)
        return np.maximum(seen.sum() / (chance.sum() + 1e-9), ratio(seen, chance) / SURPRISING).clip(1)[rater]

    def _seen(self, information: np.ndarray) -> tuple[np.ndarray, Precision]:
        """Were each cell measured apart with this precision: the variance of that noise, and the precision of the
        measures. The leans' posterior covariance is then noise - noise × precision × noise."""
        item, noise = self.design.cell_item, 1 / (information + 1e-3)
        variance, loading = self._steady.rater[item], self.loadings.rater[item]
        return noise, Precision(
            noise + variance * (1 - loading**2), self.design.cell_rater, loading * np.sqrt(variance)
        )

    def _within(self, counted: np.ndarray) -> np.ndarray:
        """Per cell: the precision that gaps between the readers of the counted responses give its lean."""
        design = self.design
        return (counted * (1 - 1 / design.readers)) @ design.incidence / self._steady.residual[design.cell_item]

    @cached_property
    def _information(self) -> np.ndarray:
        return self._steady.information + self._within(~self.design.live)

    @cached_property
    def _set_lean(self) -> np.ndarray:
        """Per cell: the centre of its connected set. Ratings cannot tell that from the quality of the set's work."""
        return np.bincount(self.design.linked, self._standard * self._leans)[self.design.linked]

    @cached_property
    def _standard(self) -> np.ndarray:
        """Each cell's weight in the centre of its connected set: by workload, and only reference raters if any."""
        linked = self.design.linked
        led = np.bincount(linked, self.reference)[linked] > 0
        load = np.bincount(self.design.cell) * (self.reference | ~led)
        return load / np.bincount(linked, load)[linked]

    @cached_property
    def lean(self) -> np.ndarray:
        """Per cell, in points: how much higher than their connected set this rater scores this item."""
        return (self._leans - self._set_lean) * (self.design.unit * self._steady.known)[self.design.cell_item]

    @cached_property
    def lean_error(self) -> np.ndarray:
        """Per response, in squared points: the doubt about its readers' mean lean, and about their set's place."""
        design, linked, (noise, seen) = self.design, self.design.linked, self._seen(self._information)
        variance = self._steady.rater[design.cell_item]
        load = np.bincount(design.cell)
        share = ratio(np.bincount(linked, load)[linked], design.by_item(design.cell_item, load)[design.cell_item])
        unlinked = variance * (1 - share) * np.bincount(linked, self._standard**2)[linked]
        doubt = (noise - noise**2 * seen.diagonal() + unlinked).clip(0, variance)
        return (design.incidence @ doubt) * (design.unit[design.item] / design.readers) ** 2

    @cached_property
    def posterior(self) -> tuple[np.ndarray, np.ndarray]:
        """Per response of the design, in points: the mean and SD of what a large panel would give it on average."""
        design, between, (common, own) = self.design, self._between, self._response_parts
        # A set of a few reads is no class or school of its own, so there the pool's spread of leans still applies.
        reads = np.bincount(design.linked, np.bincount(design.cell))[design.linked]
        leans = self._leans - self._set_lean * np.where(self.reference.any(), 1, reads / (reads + SMALL_SET))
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


_FITTED: WeakKeyDictionary[Ratings, Quality] = WeakKeyDictionary()


def quality_of(ratings: Ratings) -> Quality:
    """The model for these ratings, which every caller shares for as long as they exist."""
    if ratings not in _FITTED:
        design = Design.of(ratings)
        reference = ratings.labels("rater").isin(ratings.settings.reference_raters)
        _FITTED[ratings] = Quality(design, reference[design.cell_rater])
    return _FITTED[ratings]
