"""The patterns that make an effect, counted over posterior draws of a rater and the typical rater."""

from dataclasses import dataclass

import numpy as np

from hrm_engine.model.sdt import SignalDetection
from hrm_engine.monitoring.constants import (
    BORDERLINE,
    LOPSIDED,
    NARROWED,
    RARE_SCORE,
    TWO_POINT_WIDENING,
)
from hrm_engine.monitoring.counted import end_boundaries
from hrm_engine.monitoring.draws import DRAWS
from hrm_engine.settings import Settings


@dataclass(frozen=True, eq=False)
class Scoring:
    """Every method takes raters as rows of (log d, t_1 .. t_K-1), with any leading axes."""

    layer: SignalDetection
    sizes: np.ndarray  # (M,): the share of the responses in each class
    points: np.ndarray  # (K,): the scores, on the user's scale

    def by_class(self, rater: np.ndarray) -> np.ndarray:
        """P(score | class), shape (..., K, M)."""
        return self.layer.by_class(rater)

    def shares(self, rater: np.ndarray) -> np.ndarray:
        """The share of the responses that get each score, shape (..., K)."""
        below = np.tensordot(self.layer.cumulative(rater), self.sizes, 1)
        return np.diff(below, axis=-1, prepend=0, append=1)


CRITERIA_EFFECTS = ("central_tendency", "extreme_scores", "range_restriction", "lenient", "severe")


@dataclass(frozen=True, eq=False)
class Evidence:
    """Posterior probabilities, with a row per rater."""

    low_precision: np.ndarray
    criteria: np.ndarray  # (U, 5), in the order of CRITERIA_EFFECTS; they exclude each other
    skipped: np.ndarray  # (U, K - 2), by inner score
    sound: np.ndarray  # no effect, or only a borderline one


def weigh(
    rater: np.ndarray, typical: np.ndarray, scoring: Scoring, rules: Settings, ends: tuple[int, int] | None = None
) -> Evidence:
    """From draws of shape (U, DRAWS, K). `ends` are the pool's `end_boundaries`; by default the typical rater's.

    A shift or a skip counts only if it shows in the scores, as judged at the mean of each rater's draws.
    """
    shares, usual = (scoring.shares(draws.mean(axis=1, keepdims=True)) for draws in (rater, typical))
    leniency = (shares - usual) @ scoring.points / np.diff(scoring.points).mean()
    contrast = Contrast.of(rater - typical, usual, leniency, ends or end_boundaries(usual[0, 0]))
    imprecise, criteria = contrast.patterns(rules)
    seldom = ((shares < rules.skipped_ratio * usual) & (usual > RARE_SCORE))[..., 1:-1]
    skipped = seldom & (np.diff(rater[..., 1:]) < NARROWED * np.diff(typical[..., 1:])) & ~imprecise[..., None]
    clearly_imprecise, clear_criteria = contrast.patterns(rules, BORDERLINE)
    sound = ~(clearly_imprecise | clear_criteria.any(axis=0) | skipped.any(axis=-1))
    return Evidence(imprecise.mean(axis=1), criteria.mean(axis=2).T, skipped.mean(axis=1), sound.mean(axis=1))


@dataclass(frozen=True, eq=False)
class Contrast:
    """How a rater differs from the typical rater in each draw. δ is the difference in t, in classes."""

    boundaries: int
    log_d: np.ndarray
    less: np.ndarray  # how far the two outer criteria are pushed outward: the lesser
    more: np.ndarray  # and the greater
    rest: np.ndarray  # how far the other criteria moved the same way as the greater
    shift: np.ndarray  # the mean δ, weighted by the responses beside each boundary; 0 unless both halves agree
    leniency: np.ndarray  # in steps of the scale

    @classmethod
    def of(cls, difference: np.ndarray, usual: np.ndarray, leniency: np.ndarray, ends: tuple[int, int]) -> Contrast:
        """From the difference in (log d, t), and the typical rater's shares of each score."""
        first, last = min(ends), max(ends) + 1
        delta = np.moveaxis(difference[..., 1:], -1, 0)[first:last].copy()  # each boundary's draws together in memory
        low, high, half = -delta[0], delta[-1], max(len(delta) // 2, 1)
        less, more = np.minimum(low, high), np.maximum(low, high)
        rest = np.where(low > high, -delta[1:].sum(axis=0), delta[:-1].sum(axis=0)) / max(len(delta) - 1, 1)
        beside = (usual[..., 1:] + usual[..., :-1]).mean(axis=1)
        shift = np.matvec(difference[..., 1:], beside / beside.sum(axis=1, keepdims=True))
        shift *= (shift * delta[:half].sum(axis=0) > 0) & (shift * delta[-half:].sum(axis=0) > 0)
        return cls(len(delta), difference[..., 0], less, more, rest.clip(min=0), shift, leniency)

    def patterns(self, rules: Settings, times: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
        """Whether precision is low, and which of CRITERIA_EFFECTS holds, with every size multiplied by `times`."""
        imprecise = self.log_d < times * np.log(rules.precision_ratio)
        has_ends = self.boundaries > 1
        central = has_ends & (self.less > np.maximum(times * rules.spread_size, LOPSIDED * self.more))
        extreme = has_ends & (self.more < -times * rules.spread_size)
        alone = self.more - self.rest > times * rules.restriction_size
        restricted = has_ends & alone & ~central
        shifted = (
            (np.abs(self.shift) > times * rules.shift_size * (1 if has_ends else TWO_POINT_WIDENING))
            & (-np.sign(self.shift) * self.leniency >= times * rules.leniency_points)
            & ~(central | extreme | restricted)
        )
        return imprecise, np.stack(
            [central, extreme, restricted, shifted & (self.shift < 0), shifted & (self.shift > 0)]
        )


def bound_unused(
    rater: np.ndarray, typical: np.ndarray, unused: np.ndarray, expected: np.ndarray, logits: float
) -> np.ndarray:
    """Draws with finite criteria, for priors under which an unused score's criterion is infinite or tied.

    Such a criterion is not known without error: a sound rater with few essays often gives no 1. If the typical rater
    would have given the score `expected` times, this rater's rate is a share Exponential(1) / expected of theirs.
    """
    rate = -np.log((np.arange(DRAWS)[:, None] + 0.5) / DRAWS)
    share = np.minimum(rate / (expected[:, None] + 1e-9), 1)
    criteria, usual, d = rater[..., 1:], typical[..., 1:], logits * np.exp(rater[..., :1].clip(-3, 3))
    criteria = np.where(criteria == -np.inf, usual + np.log(share[..., :-1]) / d, criteria)
    criteria = np.where(criteria == np.inf, usual - np.log(share[..., 1:]) / d, criteria)
    opening = unused[:, None, 1:-1] * share[..., 1:-1] * np.diff(usual) / 2
    opening *= np.isfinite(rater[..., 1:-1]) & np.isfinite(rater[..., 2:])
    criteria[..., :-1] -= opening
    criteria[..., 1:] += opening
    return np.concatenate([rater[..., :1], np.sort(criteria, axis=-1)], axis=-1)
