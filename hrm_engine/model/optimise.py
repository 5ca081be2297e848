"""The one fit loop: climb the posterior, let the priors learn, and stop when the gradient is small."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from hrm_engine.model.curvature import Curvature, curvature, matrix_power, slow_directions, starting_curvature
from hrm_engine.model.information import complete_blocks, unit_blocks
from hrm_engine.model.posterior import Model, Part, PartPoint, Place, Point
from hrm_engine.model.priors import RaterPrior, UnitEvidence

GRADIENT_BOUND = 0.01  # converged: no element of the gradient, in units of standard errors, is larger
SETTLED = 0.05  # the priors stop learning once that moves the gradient by less, in the same units
NEAR = 0.1  # the final information is taken where the gradient is already this small
LEARNING_ROUNDS = 15
ROUNDS = 25
FIRST_STEPS = 3  # of L-BFGS, before the observed information can be trusted
STEPS = 25  # in each round after that
ROUND_GAIN = 4  # while the priors are still learning, a round need only cut the gradient by this factor
MEMORY = 12
SLOW = 8
LONGEST = 1.0
SINGLE_FROM = 1000

Progress = Callable[[float], None]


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
    model: Model,
    start: np.ndarray | None = None,
    progress: Progress = lambda share: None,
    tightness: float = 1.0,
    learn: bool = True,
) -> Solution:
    """Find the posterior mode. A `tightness` above 1 divides every tolerance, to check that they are small enough."""
    climb = Climb(model, model.start if start is None else start, progress)
    climb.steps(starting_curvature(model, climb.point), FIRST_STEPS, GRADIENT_BOUND)
    settle(climb, tightness, learn)
    return finish(climb, tightness)


def settle(climb: "Climb", tightness: float = 1.0, learn: bool = True) -> None:
    """Climb to near the mode under a rough curvature, and in turn let the priors learn, until neither moves much."""
    coarse = None
    for _ in range(round(LEARNING_ROUNDS * tightness)):
        complete = complete_blocks(climb.model, climb.point)
        blocks = unit_blocks(climb.model, climb.point, complete)
        if coarse is None:
            coarse = slow_directions(climb.model, climb.point, complete, blocks, rough=True)
            climb.memory.clear()
        if learn:
            climb.change_priors(learn_priors(climb.model, climb.point, complete, blocks))
        shape = curvature(climb.model, climb.point, blocks, coarse)
        moved = climb.steepness(shape)
        goal = max(moved / ROUND_GAIN, GRADIENT_BOUND / tightness)
        if climb.steps(shape, STEPS, goal) > SLOW:
            coarse = None  # slow going: the curvature is out of date
        if moved <= SETTLED / tightness:
            return


def finish(climb: "Climb", tightness: float = 1.0) -> Solution:
    """Take the full information near the mode, and climb the rest of the way in double precision."""
    bound = GRADIENT_BOUND / tightness
    for _ in range(round(ROUNDS * tightness)):
        shape = climb.curvature(rough=False)
        was_near = climb.steepness(shape) < NEAR / tightness
        climb.steps(shape, STEPS, bound / 2)
        if was_near:
            climb.use_double_precision()
            climb.steps(shape, STEPS, bound)
            if climb.steepness(shape) <= bound:
                break
    climb.use_double_precision()
    return Solution(climb.model, climb.point, shape, climb.steepness(shape))


def learn_priors(model: Model, point: Point, complete: list[np.ndarray], blocks: list[np.ndarray]) -> Model:
    def learned(part: Part, place: Place, at: PartPoint, whole: np.ndarray, block: np.ndarray) -> RaterPrior:
        def complete_gradient(step: np.ndarray) -> np.ndarray:
            gradient = np.zeros_like(step)
            gradient[:, : place.width] = part.raters.table((at.units + step)[:, : place.width]).gradient(
                at.rater_counts
            )
            return gradient

        evidence = UnitEvidence(
            part.reads.frequencies.sum(axis=1),
            at.unit_gradient,
            matrix_power(block, 1, floor=0),
            whole,
            complete_gradient,
        )
        return part.prior.learned(at.units, at.centre, evidence)

    return model.with_priors(list(map(learned, model.parts, model.places, point.parts, complete, blocks)))


class Climb:
    """L-BFGS from a given curvature. Unlike SciPy's, it keeps what it has learned when the priors change a little.

    A large model is climbed in single precision, unless no prior holds its flat directions against the rounding.
    """

    def __init__(self, model: Model, start: np.ndarray, progress: Progress = lambda share: None) -> None:
        single = model.patterns >= SINGLE_FROM and model.class_constant > 0
        self.model = replace(model, precision=np.float32 if single else np.float64)
        self.progress, self.passes = progress, 0
        self.memory: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=MEMORY)  # s, y and sᵀy
        self.point = self._evaluate(start)

    def _evaluate(self, vector: np.ndarray) -> Point:
        self.passes += 1
        self.progress(1 - 0.97**self.passes)
        return self.model.at(vector)

    def change_priors(self, model: Model) -> None:
        self.model, self.point = model, model.at(self.point.vector, self.point.expected)

    def use_double_precision(self) -> None:
        if self.model.precision is not np.float64:
            self.model = replace(self.model, precision=np.float64)
            self.point = self._evaluate(self.point.vector)

    def curvature(self, rough: bool) -> Curvature:
        """From the observed information here. It replaces what the steps so far have taught."""
        self.memory.clear()
        complete = complete_blocks(self.model, self.point)
        blocks = unit_blocks(self.model, self.point, complete)
        return curvature(
            self.model, self.point, blocks, slow_directions(self.model, self.point, complete, blocks, rough)
        )

    def steepness(self, shape: Curvature) -> float:
        """The largest element of the gradient, in units of standard errors."""
        return np.abs(shape.whiten(self.point.gradient)).max(initial=0)

    def steps(self, shape: Curvature, most: int, goal: float) -> int:
        """Climb until the steepness is down to `goal`. Returns the number of steps, or `most` if it got stuck."""
        for taken in range(most):
            if self.steepness(shape) <= goal:
                return taken
            if not self._step(self._direction(shape)):
                if not self.memory:
                    break
                self.memory.clear()
        return most

    def _direction(self, shape: Curvature) -> np.ndarray:
        direction, shares = self.point.gradient.copy(), []
        for step, change, product in reversed(self.memory):
            shares.append(step @ direction / product)
            direction -= shares[-1] * change
        direction = shape.step(shape.whiten(direction))
        for step, change, product in self.memory:
            direction += (shares.pop() - change @ direction / product) * step
        return direction

    def _step(self, direction: np.ndarray) -> bool:
        """Shorten the step until it gains, or lengthen it while the slope holds. Returns whether it gained."""
        origin, length, shortened = self.point, min(1, LONGEST / np.abs(direction).max()), False
        rounding = np.finfo(self.model.precision).eps * abs(origin.log_posterior)
        for _ in range(12):
            trial = self._evaluate(advance(self.model, origin.vector, length * direction))
            step = trial.vector - origin.vector
            before, after = origin.gradient @ step, trial.gradient @ step
            gain = trial.log_posterior - self.point.log_posterior
            if abs(gain) < rounding:
                gain = (self.point.gradient + trial.gradient) @ (trial.vector - self.point.vector) / 2
            if gain > 0:
                self.point = trial
                if shortened or after < 0.9 * before:
                    break
                length *= 3
            elif self.point is origin:
                length, shortened = length * (max(before / (before - gain) / 2, 0.1) if before > 0 else 0.1), True
            else:
                break
        step, change = self.point.vector - origin.vector, origin.gradient - self.point.gradient
        if step @ change > 0:
            self.memory.append((step, change, step @ change))
        return self.point is not origin


def advance(model: Model, origin: np.ndarray, step: np.ndarray) -> np.ndarray:
    """origin + step, bent so that criteria stay in order.

    A gap follows the step until it has halved, and from there it shrinks towards zero without reaching it.
    """
    vector = origin + step
    for part, place in zip(model.parts, model.places, strict=True):
        before, after = place.of(origin)[:, part.raters.ordered], place.of(vector)[:, part.raters.ordered]
        gaps, wanted = before[:, 1:] - before[:, :-1], after[:, 1:] - after[:, :-1]
        if (bent := wanted < gaps / 2).any():
            kept = np.divide(gaps**2, 4 * (gaps - wanted), out=wanted.copy(), where=bent)
            after[:, 1:] += np.cumsum(kept - wanted, axis=1)
    return vector
