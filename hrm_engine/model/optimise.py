"""The one fit loop: climb the posterior while the priors learn, then finish under the full information."""

from dataclasses import dataclass

import numpy as np

from hrm_engine.model.climb import Climb, Tick
from hrm_engine.model.constants import FIRST_STEPS, GRADIENT_BOUND, NEAR, ROUND_GAIN, ROUNDS, SETTLED, SLOW_STEPS, STEPS
from hrm_engine.model.curvature import Curvature, curvature, matrix_power, slow_directions, starting_curvature
from hrm_engine.model.information import complete_blocks, unit_blocks
from hrm_engine.model.pooled_prior import PooledPrior, UnitEvidence
from hrm_engine.model.posterior import Model, Part, PartPoint, Point
from hrm_engine.model.priors import RaterPrior


@dataclass(frozen=True, eq=False)
class Solution:
    model: Model  # with its priors as learned
    point: Point
    curvature: Curvature
    gradient: float  # the largest element, in units of standard errors

    @property
    def converged(self) -> bool:
        return self.gradient <= GRADIENT_BOUND


def maximise(
    model: Model, start: np.ndarray | None = None, progress: Tick = lambda share: None, tightness: float = 1.0
) -> Solution:
    """Find the posterior mode. A `tightness` above 1 divides every tolerance, to check that they are small enough."""
    bound, settled, near = GRADIENT_BOUND / tightness, SETTLED / tightness, NEAR / tightness
    rounds = range(round(ROUNDS * tightness))

    # Start: a few safe steps.
    climb = Climb(model, model.start if start is None else start, progress)
    climb.steps(starting_curvature(model, climb.point), FIRST_STEPS, bound)

    # Approach: climb under a rough curvature, in turn with the priors' learning if they have any to do.
    if any(isinstance(part.prior, PooledPrior) for part in model.parts):
        _learn(climb, rounds, settled, bound)
    else:
        for _ in rounds:
            if climb.steps(climb.curvature(rough=True), STEPS, settled) < STEPS:
                break

    # Finish: take the full information near the mode, where it gives the standard errors, and climb the rest.
    for _ in rounds:
        shape = climb.curvature(rough=False)
        was_near = climb.steepness(shape) < near
        climb.steps(shape, STEPS, bound / 2)
        climb.use_double_precision()
        climb.steps(shape, STEPS, bound)
        if was_near and climb.steepness(shape) <= bound:
            break
    return Solution(climb.model, climb.point, shape, climb.steepness(shape))


def _learn(climb: Climb, rounds: range, settled: float, bound: float) -> None:
    """Update the priors and climb part of the way, until an update no longer moves the gradient."""
    outdated = True
    for _ in rounds:
        complete = complete_blocks(climb.model, climb.point)
        blocks = unit_blocks(climb.model, climb.point, complete)
        if outdated:
            coarse = slow_directions(climb.model, climb.point, complete, blocks, rough=True)
            climb.memory.clear()
        priors = list(map(_learned, climb.model.parts, climb.point.parts, complete, blocks, strict=True))
        climb.change_priors(climb.model.with_priors(priors))
        shape = curvature(climb.model, climb.point, blocks, coarse)
        moved = climb.steepness(shape)
        outdated = climb.steps(shape, STEPS, max(moved / ROUND_GAIN, bound)) > SLOW_STEPS
        if moved <= settled:
            break


def _learned(part: Part, at: PartPoint, complete: np.ndarray, block: np.ndarray) -> RaterPrior:
    """One part's prior after a round of learning from what the ratings say of each unit."""
    if not isinstance(part.prior, PooledPrior):
        return part.prior

    def complete_gradient(step: np.ndarray) -> np.ndarray:
        gradient = np.zeros_like(step)  # the last column is the caseload, which the rater layer lacks
        gradient[:, :-1] = part.raters.table((at.units + step)[:, :-1]).gradient(at.rater_counts)
        return gradient

    ratings, information = part.reads.frequencies.sum(axis=1), matrix_power(block, 1, floor=0)
    evidence = UnitEvidence(ratings, at.unit_gradient, information, complete, complete_gradient)
    return part.prior.learned(at.units, at.centre, evidence)
