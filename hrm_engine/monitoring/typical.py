"""The typical rater, with whom each rater is compared: one for each connected group of an item."""

from dataclasses import dataclass

import numpy as np

from hrm_engine.model.estimates import RaterEstimates
from hrm_engine.model.sdt import even_criteria
from hrm_engine.monitoring.constants import (
    BANDWIDTH,
    CLUSTER_RADIUS,
    CORE_REACH,
    HALF_WEIGHT_AT,
    LEAST_VALIDITY,
    LOG_D_BANDWIDTH,
    ONE_SCORE,
)

SEARCH_STARTS = 24
OUT_OF_REACH = 4.0  # classes beyond its line, where a criterion lies if nobody crosses it


@dataclass(frozen=True, eq=False)
class Typical:
    """Indexed by group number. Each row is (log d, t_1 .. t_K-1), a weighted mean of the group's human raters."""

    estimate: np.ndarray  # (groups + 1, K)
    weights: np.ndarray  # (U, K): each human's part in their own group's row
    members: np.ndarray  # (groups + 1,): the raters that the row rests on
    anchored: np.ndarray  # (groups + 1,): validity papers or reference raters set the standard, not a majority
    truth: np.ndarray  # (groups + 1,): the criteria are the intersection lines, because validity papers fix them

    @property
    def decisive(self) -> np.ndarray:
        """Whether a difference can be laid to one rater. Of two who disagree, either may be the one who is off."""
        return self.anchored | (self.members > 2)


def typical_raters(humans: RaterEstimates, reference: np.ndarray | None = None) -> Typical:
    """A group's standard is its `reference` raters (codes), or else its validity papers, or else its largest cluster.

    With `reference` None it is the largest cluster in any case.
    """
    units, reads = humans.panel.units, humans.panel.reads
    group, shared, groups = units["group"].to_numpy(), units["shared"].to_numpy(), units["group"].max() + 1
    _, scores, classes = reads.known.shape
    # Someone who gives one score throughout sets no standard, unless nearly all scores are that one.
    commonest = nearly_all(reads.frequencies.sum(axis=0))
    varied = (np.count_nonzero(reads.frequencies, axis=1) > 1) | (reads.frequencies @ commonest > 0)
    named = units["rater"].isin([] if reference is None else reference).to_numpy() & varied
    has_reference = np.bincount(group, named, groups) > 0
    eligible = np.where(has_reference[group], named, varied)
    members = np.bincount(group, eligible, groups)

    finite = np.isfinite(humans.estimate)
    values = np.where(finite, humans.estimate, 0)
    weights = (eligible * (shared + 0.1) / (shared + HALF_WEIGHT_AT) + 1e-12)[:, None] * finite
    for number in np.flatnonzero((members > 2) & ~has_reference):
        own = np.flatnonzero(eligible & (group == number))
        weights[own] *= _cluster_weights(values[own], weights[own])[:, None]
    totals = by_group(weights, group, groups)
    weights /= totals[group] + 1e-300

    lines = np.r_[0, even_criteria(scores, classes)]
    side = np.sign(by_group(np.sign(humans.estimate), group, groups))
    estimate = np.where(totals > 0, by_group(weights * values, group, groups), lines + side * (classes + OUT_OF_REACH))
    by_class = by_group(reads.known.sum(axis=1), group, groups)
    truth = (by_class.sum(axis=1) >= LEAST_VALIDITY) & (np.count_nonzero(by_class, axis=1) > 1)
    truth &= ~has_reference & (reference is not None)
    estimate[truth, 1:] = lines[1:]
    weights[truth[group], 1:] = 0
    estimate[:, 1:].sort(axis=1)
    return Typical(estimate, weights, members, truth | has_reference, truth)


def nearly_all(frequencies: np.ndarray) -> np.ndarray:
    """By score, whether it is given so often that the item says too little about d."""
    return frequencies >= ONE_SCORE[len(frequencies) > 2] * frequencies.sum()


def by_group(values: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
    totals = np.zeros((groups, *values.shape[1:]))
    np.add.at(totals, group, values)
    return totals


def _cluster_weights(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """How fully each rater belongs to the largest cluster.

    The weights are flat near its mode, since a mean is steadier than a mode, above all in a small pool.
    """
    boundaries = values.shape[1] - 1
    scaled = values / np.r_[LOG_D_BANDWIDTH, np.full(boundaries, BANDWIDTH * np.sqrt(boundaries))]
    squares = _squares_from_mode(scaled, weights)
    # A scattered pool has no cluster, only chance clumps. Its weights flatten, and its centre becomes nearly its mean.
    squares /= max(np.median(squares) / CORE_REACH, 1) ** 2
    radius = CLUSTER_RADIUS[0] + CLUSTER_RADIUS[1] / len(values)
    return np.exp(-((squares.clip(max=100) / radius**2) ** 2)) + 1e-12


def _squares_from_mode(scaled: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each rater's squared distance from the densest point that mean shift reaches from starts across the pool."""
    present = (weights > 0).astype(float)
    by_severity = np.argsort(scaled[:, 1:].sum(axis=1), kind="stable")
    starts = by_severity[np.unique(np.linspace(0, len(scaled) - 1, SEARCH_STARTS).round().astype(int))]
    middle = (weights * scaled).sum(axis=0) / (weights.sum(axis=0) + 1e-300)
    centres = np.where(present[starts], scaled[starts], middle)
    for _ in range(100):
        squares = (scaled**2).sum(axis=1) - 2 * centres @ scaled.T + centres**2 @ present.T
        closeness = np.exp(-squares.clip(0, 600) / 2)
        previous, centres = centres, closeness @ (weights * scaled) / (closeness @ weights + 1e-300)
        if np.abs(centres - previous).max() < 1e-3:
            break
    return squares[np.argmax(closeness @ weights[:, 0])]
