"""What the likelihood needs from a rater layer or an item layer: a table of log-probabilities and its slopes."""

from abc import ABC, abstractmethod

import numpy as np


class LogTable:
    """Log-probabilities: a rater layer's have the shape (units, scores, classes), an item layer's (nodes, classes)."""

    def __init__(self, log_p: np.ndarray, slope: np.ndarray) -> None:
        self.log_p = log_p
        self.slope = slope  # derivative of log_p, with one more axis for the parameters

    def gradient(self, counts: np.ndarray) -> np.ndarray:
        """The gradient of Σ counts · log p."""
        *units, rows, columns, width = self.slope.shape
        flat = counts.reshape(*units, 1, rows * columns) @ self.slope.reshape(*units, rows * columns, width)
        return flat[..., 0, :]

    def outer(self, counts: np.ndarray) -> np.ndarray:
        """Σ counts · slope slopeᵀ: the information, where the counts are those that the table expects."""
        *units, rows, columns, width = self.slope.shape
        slope = self.slope.reshape(*units, rows * columns, width)
        return (slope * counts.reshape(*units, rows * columns, 1)).mT @ slope


class Layer(ABC):
    @abstractmethod
    def start(self) -> np.ndarray:
        """Starting values: a row per unit for a rater layer, a vector for an item layer."""

    @abstractmethod
    def table(self, parameters: np.ndarray) -> LogTable: ...

    def information(self, parameters: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Minus the Hessian of Σ counts · log p, by differences of its exact gradient."""
        step, base = 1e-7, self.table(parameters).gradient(counts)
        hessian = np.zeros((*parameters.shape, parameters.shape[-1]))
        for column, nudge in enumerate(step * np.eye(parameters.shape[-1])):
            hessian[..., column] = (self.table(parameters + nudge).gradient(counts) - base) / step
        return -(hessian + hessian.mT) / 2


class RaterLayer(Layer):
    """log P(score | class) for each unit of one item. A unit's parameters affect that unit alone."""

    @property
    def ordered(self) -> slice:
        """The parameters that must rise from one to the next."""
        return slice(0, 0)

    @abstractmethod
    def moved_start(self, shift: float, stretch: float) -> np.ndarray:
        """Another start: raters who are `shift` classes more severe, and keep `stretch` times as far from the ends."""

    def free_parameters(self) -> int:
        return self.start().size

    def complete(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The parameters as they are reported, and for each the column of `parameters` that it comes from."""
        return parameters, np.broadcast_to(np.arange(parameters.shape[1]), parameters.shape)


class ItemLayer(Layer):
    """log P(class | θ) at each node of θ."""

    tied: tuple[str | None, ...] = ()  # leading parameters that all items with the same name in that place share

    @abstractmethod
    def named(self, parameters: np.ndarray) -> dict[str, float]:
        """The parameters as they are reported."""
