"""Each rater's lean on each item, from all items together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hrm_engine.arithmetic import ratio
from hrm_engine.quality.design import Design
from hrm_engine.quality.traits import Loadings, Precision
from hrm_engine.quality.variances import Variances, solve

SURPRISING = 4  # a squared z, past which one rater's work does not look dealt at random


def _precision(owner: np.ndarray, item: np.ndarray, variance: np.ndarray, loading: np.ndarray) -> Precision:
    return Precision(((1 - loading**2) * variance)[item], owner, (loading * np.sqrt(variance))[item])


@dataclass(frozen=True, eq=False)
class Leans:
    """In the design's units."""

    design: Design
    variances: Variances
    loadings: Loadings
    between: Precision  # of the responses' mean scores, given the leans
    reference: np.ndarray  # per cell: whether the rater is one of those who set the standard

    @cached_property
    def free(self) -> np.ndarray:
        """Per cell, by generalised least squares over all items: from shared responses alone, and then from all.

        The second takes a rater's low mean for severity. That is right if work is dealt at random, so it counts for
        as much as the two differ by no more than chance, in the pool and for this rater.
        """
        design, alone = self.design, self.variances.leans
        mean = ratio(design.by_item(design.cell_item, alone), design.by_item(design.cell_item))
        whole = self._fitted(self._information, np.r_[alone - mean[design.cell_item], mean], with_means=True)
        shared_information = self._within(np.ones(len(design.item)))
        gain = design.centred((whole - self._fitted(shared_information, whole, with_means=False))[: len(alone)])
        return whole[: len(alone)] - gain * (1 - 1 / self._surprise(gain, shared_information))

    def _fitted(self, information: np.ndarray, start: np.ndarray, with_means: bool) -> np.ndarray:
        """The leans, followed by the items' means."""
        design, variances, item, cells = self.design, self.variances, self.design.cell_item, len(information)
        within, (noise, seen) = self._within_sittings, self._seen(information)
        prior = _precision(design.cell_rater, item, variances.rater, self.loadings.rater)
        of_means = design.by_item(item, information) + 1

        def weighed(scores: np.ndarray) -> np.ndarray:
            mean = design.mean(scores)
            apart = within @ (scores - mean[design.response])
            together = (self.between @ mean) / design.readers if with_means else 0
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
        return _precision(self.design.sitting, self.design.read_item, self.variances.residual, self.loadings.halo)

    def _surprise(self, gain: np.ndarray, shared_information: np.ndarray) -> np.ndarray:
        """Per cell: how many times further the means move the leans than chance would, in squares; 1 or more."""
        item, rater, variances = self.design.cell_item, self.design.cell_rater, self.variances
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
        variance, loading = self.variances.rater[item], self.loadings.rater[item]
        unique, common = variance * (1 - loading**2), loading * np.sqrt(variance)
        return noise, Precision(noise + unique, self.design.cell_rater, common)

    def _within(self, counted: np.ndarray) -> np.ndarray:
        """Per cell: the precision that gaps between the readers of the counted responses give its lean."""
        design = self.design
        return (counted * (1 - 1 / design.readers)) @ design.incidence / self.variances.residual[design.cell_item]

    @cached_property
    def _information(self) -> np.ndarray:
        return self.variances.information + self._within(~self.design.live)

    @cached_property
    def of_set(self) -> np.ndarray:
        """Per cell: the centre of its connected set. Ratings cannot tell that from the quality of the set's work."""
        return np.bincount(self.design.linked, self._standard * self.free)[self.design.linked]

    @cached_property
    def _standard(self) -> np.ndarray:
        """Each cell's weight in the centre of its connected set: by workload, and only reference raters if any."""
        linked = self.design.linked
        led = np.bincount(linked, self.reference)[linked] > 0
        load = np.bincount(self.design.cell) * (self.reference | ~led)
        return load / np.bincount(linked, load)[linked]

    @cached_property
    def doubt(self) -> np.ndarray:
        """Per cell: the variance of the lean's error, with that of its connected set's place in the item's pool."""
        design, linked, (noise, seen) = self.design, self.design.linked, self._seen(self._information)
        variance, load = self.variances.rater[design.cell_item], np.bincount(design.cell)
        share = ratio(np.bincount(linked, load)[linked], design.by_item(design.cell_item, load)[design.cell_item])
        unlinked = variance * (1 - share) * np.bincount(linked, self._standard**2)[linked]
        return (noise - noise**2 * seen.diagonal() + unlinked).clip(0, variance)
