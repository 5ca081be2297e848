"""The optimiser's steps: L-BFGS from a given curvature, with criteria kept in order."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hrm_engine.model.constants import MEMORY, SINGLE_FROM
from hrm_engine.model.curvature import Curvature, curvature, slow_directions
from hrm_engine.model.information import complete_blocks, unit_blocks
from hrm_engine.model.posterior import Model, Point

Tick = Callable[[float], None]  # told the share of the work that is done; an exception raised in it cancels the fit


class Climb:
    """A climb in progress. Unlike SciPy's L-BFGS, it keeps what it has learned when the priors change a little.

    A large model is climbed in single precision, unless no prior holds its flat directions against the rounding.
    """

    def __init__(self, model: Model, start: np.ndarray, progress: Tick = lambda share: None) -> None:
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

    def steps(self, shape: Curvature, most: int, goal: float, wanted: Callable[[], object] = lambda: True) -> int:
        """Climb, while that is `wanted`, until the steepness is down to `goal`.

        Returns the number of steps, or `most` if it got stuck.
        """
        for taken in range(most):
            if self.steepness(shape) <= goal or not wanted():
                return taken
            if not self._step(self._direction(shape)):
                if not self.memory:
                    break
                self.memory.clear()
        return most

    def _direction(self, shape: Curvature) -> np.ndarray:
        """The two-loop recursion, with the curvature as its first guess."""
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
        origin, shortened = self.point, False
        # No criterion jumps a whole class, and no large item parameter more than doubles.
        reach = np.ones_like(direction)
        reach[self.model.shared] = np.maximum(np.abs(origin.vector[self.model.shared]), 1)
        length = 1 / max(np.abs(direction / reach).max(), 1)
        rounding = np.finfo(self.model.precision).eps * abs(origin.log_posterior)
        for _ in range(12):
            trial = self._evaluate(advance(self.model, origin.vector, length * direction))
            step = trial.vector - origin.vector
            before, after = origin.gradient @ step, trial.gradient @ step
            gain = trial.log_posterior - self.point.log_posterior
            if abs(gain) < rounding:  # then the gradients measure it better
                gain = (self.point.gradient + trial.gradient) @ (trial.vector - self.point.vector) / 2
            if gain > 0:
                self.point = trial
                if shortened or after < 0.9 * before:
                    break
                length *= 3
            elif self.point is origin:
                top_of_parabola = before / (before - gain) / 2 if before > 0 else 0
                length, shortened = length * max(top_of_parabola, 0.1), True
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
