"""Item layers: P(class | θ) on a grid of θ."""

import math
from abc import abstractmethod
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
    """An item layer with a discrimination a, and a step b between each two neighbouring classes.

    The parameters are 2 asinh(asinh a), and the places b / √(1 + a²). The ratings pin the places, and let one item's a
    make up for another's. In a and b that ridge is bent, and following it takes half as many passes again.
    """

    nodes: np.ndarray
    shares: np.ndarray  # rough class sizes, for the start
    tied: tuple[str | None, ...] = ()

    @abstractmethod
    def curves(self, a_and_b: np.ndarray) -> LogTable:
        """With its slopes in a and the b's."""

    def _start_places(self) -> np.ndarray:
        return START_A * ndtri(self.shares.cumsum()[:-1]) / np.hypot(1, START_A)

    def start(self) -> np.ndarray:
        return np.r_[2 * np.arcsinh(np.arcsinh(START_A)), self._start_places()]

    def _places(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places and their derivatives, from the parameters after the first."""
        return parameters, np.eye(len(parameters))

    def _a_and_b(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """And their derivatives in the parameters."""
        half = min(max(parameters[0] / 2, -3), 3)
        a, scale, rate = math.sinh(math.sinh(half)), math.cosh(math.sinh(half)), math.cosh(half) / 2
        places, by_place = self._places(parameters[1:])
        slope = np.zeros((len(parameters), len(parameters)))
        slope[0, 0], slope[1:, 0], slope[1:, 1:] = scale * rate, a * rate * places, scale * by_place
        return np.concatenate([[a], scale * places]), slope

    def table(self, parameters: np.ndarray) -> LogTable:
        a_and_b, slope = self._a_and_b(parameters)
        table = self.curves(a_and_b)
        return LogTable(table.log_p, table.slope @ slope)

    def named(self, parameters: np.ndarray) -> dict[str, float]:
        a, *steps = self._a_and_b(parameters)[0]
        return {"a": a} | {f"b{step}": b for step, b in enumerate(steps, start=1)}


class PartialCredit(Curves):
    """The generalized partial credit model, log P(m) / P(m - 1) = aθ - b_m."""

    @cached_property
    def _design(self) -> np.ndarray:
        """The logit of each node and class is this, shape (Q, M, M), times a and the b's."""
        classes = len(self.shares)
        design = np.zeros((len(self.nodes), classes, classes))
        design[:, :, 0] = self.nodes[:, None] * np.arange(classes)
        design[:, :, 1:] = -np.tri(classes, classes - 1, -1)
        return design

    def curves(self, a_and_b: np.ndarray) -> LogTable:
        logit = self._design @ a_and_b
        logit -= logit.max(axis=1, keepdims=True)
        log_p = logit - np.log(np.exp(logit).sum(axis=1, keepdims=True))
        return LogTable(log_p, self._design - np.exp(log_p)[:, None] @ self._design)

    def information(self, parameters: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The logits are linear in all but the first parameter, so only that one needs a difference."""
        table, nudge = self.table(parameters), 1e-7 * np.eye(1, len(parameters))[0]
        matrix = table.outer(counts.sum(axis=1, keepdims=True) * np.exp(table.log_p))
        matrix[:1] = matrix.T[:1] = (table.gradient(counts) - self.table(parameters + nudge).gradient(counts)) / 1e-7
        return matrix


class GradedResponse(Curves):
    """logit P(class ≥ m) = aθ - b_m. The places must rise, so the first is followed by the logs of their gaps."""

    def _start_places(self) -> np.ndarray:
        places = 1.3 * super()._start_places()  # the logistic noise widens the spread of aθ by about this much
        return np.r_[places[0], np.log(np.diff(places))]

    def _places(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gaps = np.exp(parameters[1:].clip(-20, 6))
        return np.cumsum(np.r_[parameters[0], gaps]), np.tri(len(parameters)) * np.r_[1, gaps]

    def curves(self, a_and_b: np.ndarray) -> LogTable:
        a, steps = a_and_b[0], a_and_b[1:]
        log_p, upper, lower = logistic_bands((steps - a * self.nodes[:, None])[:, :, None])
        by_edge = np.empty((len(self.nodes), len(steps), len(a_and_b)))
        by_edge[:, :, 0], by_edge[:, :, 1:] = -self.nodes[:, None], np.eye(len(steps))
        slope = np.zeros((len(self.nodes), len(steps) + 1, len(a_and_b)))
        slope[:, :-1] = upper * by_edge
        slope[:, 1:] += lower * by_edge
        return LogTable(log_p[:, :, 0], slope)


class FreeSizes(PartialCredit):
    """For an item that stands alone, where a is not identified: with a fixed, the b's reach any class sizes."""

    def start(self) -> np.ndarray:
        return START_A * ndtri(self.shares.cumsum()[:-1])

    def table(self, parameters: np.ndarray) -> LogTable:
        table = self.curves(np.concatenate([[START_A], parameters]))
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
