"""Item layers: P(class | θ) on a grid of θ."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from hrm_engine.model.layer import ItemLayer, LogTable
from hrm_engine.model.links import logistic_bands

START_A = 2.0


def even_nodes(count: int) -> np.ndarray:
    return np.linspace(-4.5, 4.5, count)


def node_weights(nodes: np.ndarray) -> np.ndarray:
    """The standard normal density at the nodes, scaled to sum to one."""
    density = np.exp(-(nodes**2) / 2)
    return density / density.sum()


@dataclass(frozen=True, eq=False)
class Curves(ItemLayer):
    """An item layer with a discrimination a, and a step b between each two neighbouring classes."""

    nodes: np.ndarray
    shares: np.ndarray  # rough class sizes, for the start
    tied: tuple[str | None, ...] = ()

    def start(self) -> np.ndarray:
        return START_A * np.r_[1, ndtri(self.shares.cumsum()[:-1])]

    def named(self, parameters: np.ndarray) -> dict[str, float]:
        return {"a": parameters[0]} | {f"b{step}": b for step, b in enumerate(parameters[1:], start=1)}


class PartialCredit(Curves):
    """The generalized partial credit model, log P(m) / P(m - 1) = aθ - b_m. The parameters are (a, b_1 .. b_M-1)."""

    @cached_property
    def _design(self) -> np.ndarray:
        """The logit of each node and class is this, shape (Q, M, M), times the parameters."""
        classes = len(self.shares)
        design = np.zeros((len(self.nodes), classes, classes))
        design[:, :, 0] = self.nodes[:, None] * np.arange(classes)
        design[:, :, 1:] = -np.tri(classes, classes - 1, -1)
        return design

    def table(self, parameters: np.ndarray) -> LogTable:
        logit = self._design @ parameters
        log_p = logit - np.logaddexp.reduce(logit, axis=1, keepdims=True)
        return LogTable(log_p, self._design - np.exp(log_p)[:, None] @ self._design)

    def information(self, parameters: np.ndarray, counts: np.ndarray) -> np.ndarray:
        table = self.table(parameters)
        return table.outer(counts.sum(axis=1, keepdims=True) * np.exp(table.log_p))


class GradedResponse(Curves):
    """logit P(class ≥ m) = aθ - b_m. The b's must rise, so the parameters are (a, b_1, the logs of their gaps)."""

    def start(self) -> np.ndarray:
        steps = 1.3 * super().start()[1:]  # the logistic noise widens the spread of aθ by about this much
        return np.r_[START_A, steps[0], np.log(np.diff(steps))]

    def _steps(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The b's, and their derivatives in the parameters after a."""
        gaps = np.exp(parameters[2:].clip(-20, 6))
        return np.cumsum(np.r_[parameters[1], gaps]), np.tri(len(gaps) + 1) * np.r_[1, gaps]

    def table(self, parameters: np.ndarray) -> LogTable:
        steps, by_step = self._steps(parameters)
        log_p, upper, lower = logistic_bands((steps - parameters[0] * self.nodes[:, None])[:, :, None])
        by_edge = np.empty((len(self.nodes), len(steps), len(parameters)))
        by_edge[:, :, 0], by_edge[:, :, 1:] = -self.nodes[:, None], by_step
        slope = np.zeros((len(self.nodes), len(steps) + 1, len(parameters)))
        slope[:, :-1] = upper * by_edge
        slope[:, 1:] += lower * by_edge
        return LogTable(log_p[:, :, 0], slope)

    def named(self, parameters: np.ndarray) -> dict[str, float]:
        return super().named(np.r_[parameters[0], self._steps(parameters)[0]])


class FreeSizes(PartialCredit):
    """For an item that stands alone, where a is not identified: with a fixed, the b's reach any class sizes."""

    def start(self) -> np.ndarray:
        return super().start()[1:]

    def table(self, parameters: np.ndarray) -> LogTable:
        table = super().table(np.concatenate([[START_A], parameters]))
        return LogTable(table.log_p, table.slope[..., 1:])

    def named(self, parameters: np.ndarray) -> dict[str, float]:
        return {}


@dataclass(frozen=True, eq=False)
class Indifferent(ItemLayer):
    """No parameters and one node, for responses whose class probabilities are given as fixed evidence."""

    classes: int

    def start(self) -> np.ndarray:
        return np.zeros(0)

    def table(self, parameters: np.ndarray) -> LogTable:
        return LogTable(np.zeros((1, self.classes)), np.zeros((1, self.classes, 0)))

    def named(self, parameters: np.ndarray) -> dict[str, float]:
        return {}
