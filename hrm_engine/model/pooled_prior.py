"""The `pooled` prior: raters are drawn from their item's pool, and a few have an unusual caseload.

A unit's row is (log d, t_1 .. t_K-1, caseload shift). The first part is the pool's centre plus a few habits, each of
them Student-t; the last is a spike and a slab. Each is a normal with an unknown variance per unit, so `learned` runs
EM on those variances, and the density that the optimiser sees is normal.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from hrm_engine.model.circles import Circles
from hrm_engine.model.constants import (
    CASELOAD_SD,
    CENTRE_SD,
    DAMPING,
    EM_STEPS,
    GUESS_SCALE,
    GUESS_SLAB_SHARE,
    GUESS_WEIGHT,
    HIGHER_ORDERS,
    LEAST_CURVATURE,
    LEAST_SHARP_WEIGHT,
    SKEW_REACH,
    TAIL_DEGREES,
    TILT_HOLDS,
)
from hrm_engine.model.priors import Density, RaterPrior

CASELOAD_VARIANCE = np.square(CASELOAD_SD)  # spike and slab


class UnitEvidence(NamedTuple):
    """The log-likelihood around each unit's row, to second order."""

    ratings: np.ndarray  # (units,)
    gradient: np.ndarray  # (units, width)
    information: np.ndarray  # (units, width, width)
    complete: np.ndarray  # the information, were the classes known
    complete_gradient: Callable[[np.ndarray], np.ndarray]  # and the gradient then, after a step in each row

    def skew(self, variance: np.ndarray) -> np.ndarray:
        """How the gradient averaged over the posterior differs from the gradient at its centre.

        It is found with the classes known, then scaled by the share of the information that the ratings keep.
        """
        size = 0.01  # in standard deviations
        steps = size * np.linalg.cholesky(variance).transpose(2, 0, 1)[:-1]  # the last moves the caseload alone
        middle = self.complete_gradient(0 * steps[0])
        bends = sum(self.complete_gradient(step) - middle + np.matvec(self.complete, step) for step in steps)
        kept, whole = ((variance * one)[:, :-1, :-1].sum(axis=(1, 2)) for one in (self.information, self.complete))
        skew = bends / size**2 * (kept / np.maximum(whole, kept + 1e-9))[:, None]
        # The expansion holds only while it moves a unit by less than its standard error.
        reach = np.sqrt(np.vecdot(skew, np.matvec(variance, skew)))
        higher_orders = 1 + HIGHER_ORDERS / np.maximum(self.ratings, 2 * HIGHER_ORDERS)
        return skew * (higher_orders / np.maximum(reach / SKEW_REACH, 1))[:, None]


@cache
def habits(scores: int) -> tuple[np.ndarray, np.ndarray]:
    """The ways to depart from the pool, as columns over (log d, t), and a guess at the square of each one's scale.

    Each habit has a tail of its own, so a rater who is unusual in one way is still pooled in the others.
    """
    each = np.eye(scores)
    together, outward = each[:, 1:].sum(axis=1), each[:, 1:] @ np.linspace(-1, 1, scores - 1)
    return np.c_[each[:, 0], together, outward, each[:, 1:]], np.repeat(np.square(GUESS_SCALE), [1, 1, 1, scores - 1])


def guessed_scale(scores: int) -> np.ndarray:
    patterns, squares = habits(scores)
    return (patterns * squares) @ patterns.T


@cache
def _differences(width: int, scores: int) -> np.ndarray:
    return np.diff(np.eye(width)[1:scores], axis=0)


class OrderedNormal(RaterPrior):
    """A normal prior on each unit's row, times the gaps between its criteria.

    The gaps make it a density of the log gaps, whose mode stays finite when a rater skips a score.
    """

    anchor: np.ndarray  # (K,)

    def _gaps(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gaps, and the matrix that takes a row to them."""
        difference = _differences(rows.shape[1], len(self.anchor))
        return np.maximum(rows @ difference.T, 1e-6), difference

    def _gap_precision(self, units: np.ndarray) -> np.ndarray:
        gaps, difference = self._gaps(units)
        return (difference.T / gaps[:, None] ** 2) @ difference

    def _density(self, units: np.ndarray, away: np.ndarray, precision: np.ndarray) -> Density:
        """With the gradient for a shift of each unit's mean in the place of the centre's."""
        (gaps, difference), pull = self._gaps(units), np.matvec(precision, away)
        return Density(np.log(gaps).sum() - np.vdot(pull, away) / 2, (1 / gaps) @ difference - pull, pull)


@dataclass(frozen=True, eq=False)
class Spread(OrderedNormal):
    """For units that are no part of a pool: the normal is fixed."""

    anchor: np.ndarray
    covariance: np.ndarray  # (K, K)

    def density(self, units: np.ndarray, centre: np.ndarray) -> Density:
        return self._density(units, units - self.anchor, np.linalg.inv(self.covariance))._replace(centre=np.zeros(0))

    def precision(self, units: np.ndarray) -> np.ndarray:
        return np.linalg.inv(self.covariance) + self._gap_precision(units)


@dataclass(frozen=True, eq=False)
class PooledPrior(OrderedNormal):
    """The centre is fitted with the rest: (log d, t), held weakly near `anchor`, then each circle's severity and
    each circle's caseload."""

    anchor: np.ndarray
    squares: np.ndarray  # (habits,): the square of each habit's scale
    weight: np.ndarray  # (units, habits): each unit's precision in each habit, as a multiple of the pool's
    caseload_mean: np.ndarray  # (units,): how the unit's connected group differs from the rest in θ
    caseload_variance: np.ndarray  # (units,)
    design: np.ndarray  # (units, K + 1, centre): what the centre adds to each unit's prior mean
    centre_sd: np.ndarray
    softness: np.ndarray | float = 1.0  # the share of that precision that is curvature; see `_with_scales`
    tilt: np.ndarray | float = 0.0  # a linear term in the centre; see `_tilted`
    tilted_at: float = 0.0  # how far the centre's log d then lay above the anchor's
    slab_share: float = GUESS_SLAB_SHARE

    @classmethod
    def around(cls, anchor: np.ndarray, caseload_mean: np.ndarray, circles: Circles) -> Self:
        (units, count), scores, guess = circles.members.shape, len(anchor), habits(len(anchor))[1]
        design = np.zeros((units, scores + 1, scores + 2 * count))
        design[:, :-1, :scores] = np.eye(scores)
        design[:, 1:-1, scores : scores + count] = circles.members[:, None]
        design[:, -1, scores + count :] = circles.members
        centre_sd = np.repeat([CENTRE_SD, circles.severity_sd, circles.caseload_sd], [scores, count, count])
        weight, caseload_variance = (
            np.ones((units, len(guess))),
            np.full(units, CASELOAD_VARIANCE @ [1 - GUESS_SLAB_SHARE, GUESS_SLAB_SHARE]),
        )
        pool = cls(anchor, guess, weight, caseload_mean, caseload_variance, design, centre_sd)
        return replace(pool, tilt=pool._levelling(pool.start()))

    @property
    def _guess_weight(self) -> float:
        return GUESS_WEIGHT[0] + GUESS_WEIGHT[1] * len(self.weight)

    def _inverse_covariance(self, weight: np.ndarray) -> np.ndarray:
        width, patterns = len(self.anchor), habits(len(self.anchor))[0]
        precision = np.zeros((len(weight), width + 1, width + 1))
        precision[:, :-1, :-1] = np.linalg.inv((patterns * (self.squares / weight)[:, None]) @ patterns.T)
        precision[:, -1, -1] = 1 / self.caseload_variance
        return precision

    @cached_property
    def _normal(self) -> np.ndarray:
        return self._inverse_covariance(self.weight)

    @cached_property
    def _curvature(self) -> np.ndarray:
        return self._inverse_covariance(self.weight * self.softness)

    def _offsets(self, units: np.ndarray, centre: np.ndarray) -> np.ndarray:
        offsets = units - (self._flat_design @ centre).reshape(units.shape)
        offsets[:, -1] -= self.caseload_mean
        return offsets

    @property
    def _flat_design(self) -> np.ndarray:
        return self.design.reshape(-1, len(self.centre_sd))

    def start(self) -> np.ndarray:
        return np.concatenate([self.anchor, np.zeros(len(self.centre_sd) - len(self.anchor))])

    def density(self, units: np.ndarray, centre: np.ndarray) -> Density:
        value, by_unit, by_mean = self._density(units, self._offsets(units, centre), self._normal)
        away = centre - self.start()
        pull = away / self.centre_sd**2
        by_centre = by_mean.ravel() @ self._flat_design + self.tilt - pull
        beyond = max(away[0] - self.tilted_at - TILT_HOLDS, 0)
        by_centre[0] -= 2 * len(units) * beyond
        return Density(value + (self.tilt - pull / 2) @ away - len(units) * beyond**2, by_unit, by_centre)

    @property
    def circle_severities(self) -> np.ndarray:
        """(units, K, circles): the step in (log d, t) that makes a circle one class more severe."""
        return np.split(self.moves_together()[:, :-1], 2, axis=2)[0]

    def moves_together(self) -> np.ndarray:
        return self.design[:, :, len(self.anchor) :]

    def precision(self, units: np.ndarray) -> np.ndarray:
        return self._curvature + self._gap_precision(units)

    def centre_precision(self, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        link = self._curvature @ self.design
        return -link, self._flat_design.T @ link.reshape(self._flat_design.shape) + np.diag(self.centre_sd**-2)

    def learned(self, units: np.ndarray, centre: np.ndarray, evidence: UnitEvidence) -> Self:
        """The prior after a few EM steps on its scales, with the likelihood taken as normal around each unit."""
        gaps, difference = self._gaps(units)
        information = evidence.information + self._gap_precision(units)
        linear = evidence.gradient + (1 / gaps) @ difference + np.matvec(information, self._offsets(units, centre))
        pool = self
        for _ in range(EM_STEPS):
            variance = np.linalg.inv(information + pool._normal)
            mean = np.matvec(variance, linear)
            pool = pool._with_scales(mean[:, :-1], variance[:, :-1, :-1])
            pool = pool._with_caseloads(mean[:, -1], variance[:, -1, -1])
        return pool._tilted(centre, evidence.skew(variance))

    def _with_scales(self, mean: np.ndarray, variance: np.ndarray) -> Self:
        """One EM step from each unit's posterior. Without its variance in the step, the scales collapse to zero."""
        patterns, guess = habits(len(self.anchor))
        prior, solved = self.squares / self.weight, self._normal[:, :-1, :-1] @ patterns
        habit = prior * np.vecmat(mean, solved)
        square = habit**2 + prior - prior**2 * (solved * (patterns - variance @ solved)).sum(axis=1)
        weight = (TAIL_DEGREES + 1) / (TAIL_DEGREES + square / self.squares)
        # A very high d can explain an unused score at no cost, so on that side log d's tail turns normal.
        sharp = habit[:, 0] > 0
        weight[sharp, 0] = weight[sharp, 0].clip(min=LEAST_SHARP_WEIGHT)
        squares = ((weight * square).sum(axis=0) + self._guess_weight * guess) / (
            weight.sum(axis=0) + self._guess_weight
        )
        # A unit that moves further out loses weight, so the pull on it grows less than a normal's would.
        softness = 1 - 2 * weight * habit**2 / self.squares / (TAIL_DEGREES + 1)
        return replace(self, weight=weight, squares=squares, softness=softness.clip(min=LEAST_CURVATURE))

    def _with_caseloads(self, mean: np.ndarray, variance: np.ndarray) -> Self:
        """The variance under which each shift has the posterior mean that the spike and slab give it."""
        information = np.maximum(1 / variance - 1 / self.caseload_variance, 0)[:, None]
        widening = 1 + information * CASELOAD_VARIANCE
        log_evidence = ((mean / variance)[:, None] ** 2 * CASELOAD_VARIANCE / widening - np.log(widening)) / 2
        slab = expit(logit(self.slab_share) + log_evidence[:, 1] - log_evidence[:, 0])
        mix = np.stack([1 - slab, slab], axis=1) / widening
        share = (slab.sum() + self._guess_weight * GUESS_SLAB_SHARE) / (len(slab) + self._guess_weight)
        return replace(self, caseload_variance=mix @ CASELOAD_VARIANCE / mix.sum(axis=1), slab_share=share)

    def _levelling(self, centre: np.ndarray) -> np.ndarray:
        """Cancels the gaps' push on raters at the centre. Summed over the pool, it would stretch the whole scale."""
        gaps, difference = self._gaps(centre[None])
        return -len(self.weight) / gaps[0].clip(min=0.5) @ difference

    def _tilted(self, centre: np.ndarray, skew: np.ndarray) -> Self:
        """Place the centre as if the units were integrated out, not set to their modes.

        Each unit's mode overfits a little. Among many units with few ratings that adds up, and drives the pool to a
        very high d with its criteria on the classes, where a small change in t buys any fit at all. The tilt is
        a local correction, so `density` also keeps log d from rising far before the next one is found.
        """
        tilt = np.tensordot(skew[:, :-1], self.design[:, :-1], 2) + self._levelling(centre)
        return replace(self, tilt=self.tilt + DAMPING * (tilt - self.tilt), tilted_at=centre[0] - self.anchor[0])
