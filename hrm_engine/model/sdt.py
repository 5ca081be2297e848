"""The signal detection rater layer: P(score ≤ k | class m) = F(d (t_k - m)), with t = c / d."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from hrm_engine.model.constants import TYPICAL_D
from hrm_engine.model.layer import LogTable, RaterLayer
from hrm_engine.model.links import LINKS, Link

LOG_D_LIMITS = (-12.0, 8.0)  # only keeps a wild trial step finite
FAR = 1e3  # stands for an infinite d (t - m)


def even_criteria(scores: int, classes: int) -> np.ndarray:
    """t for a rater who divides the classes evenly: the intersection lines, where M = K."""
    return np.arange(1, scores) * classes / scores - 0.5


@dataclass(frozen=True, eq=False)
class SignalDetection(RaterLayer):
    """A unit's parameters are (log d, t_1 .. t_K-1).

    A unit that may not use every score has fewer criteria. They come first in its row; the rest of the row is idle.
    """

    usable: np.ndarray  # (units, K): the scores that each unit can give
    classes: int
    link: Link = LINKS["logit"]

    @property
    def ordered(self) -> slice:
        return slice(1, self.usable.shape[1])

    @property
    def typical_d(self) -> float:
        return TYPICAL_D / self.link.logits

    @cached_property
    def _boundaries(self) -> tuple[np.ndarray, np.ndarray]:
        """For each boundary, its column in the unit's row, and -1 or 1 where it lies infinitely low or high."""
        below = self.usable.cumsum(axis=1)[:, :-1]
        infinite = (below == self.usable.sum(axis=1, keepdims=True)).astype(int) - (below == 0)
        return np.maximum(below - (infinite > 0), 1), infinite

    @cached_property
    def uses_all(self) -> bool:
        return bool(self.usable.all())

    def start(self) -> np.ndarray:
        units, scores = self.usable.shape
        even = even_criteria(scores, self.classes)
        live = self.usable[:, :-1] & (self._boundaries[1] == 0)
        criteria = np.sort(np.where(live, even, even + self.classes), axis=1)
        return np.c_[np.full(units, np.log(self.typical_d)), criteria]

    def moved_start(self, shift: float, stretch: float) -> np.ndarray:
        start, middle = self.start(), (self.classes - 1) / 2
        start[:, self.ordered] = middle + shift + stretch * (start[:, self.ordered] - middle)
        return start

    def free_parameters(self) -> int:
        used = self.usable.sum(axis=1)
        return int(used[used > 1].sum())

    def complete(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        column, infinite = self._boundaries
        criteria = np.where(infinite, np.copysign(np.inf, infinite), np.take_along_axis(parameters, column, axis=1))
        return np.c_[parameters[:, 0], criteria], np.c_[np.zeros(len(column), int), column]

    def cumulative(self, parameters: np.ndarray) -> np.ndarray:
        """P(score ≤ k | class), shape (..., K - 1, M), from reported parameters of shape (..., K)."""
        d = np.exp(np.clip(parameters[..., :1, None], *LOG_D_LIMITS))
        return self.link.cdf(d * (parameters[..., 1:, None] - np.arange(self.classes)))

    def by_class(self, parameters: np.ndarray) -> np.ndarray:
        """P(score | class), shape (..., K, M), from reported parameters."""
        return np.diff(self.cumulative(parameters), axis=-2, prepend=0, append=1)

    @cached_property
    def placing(self) -> np.ndarray:
        """(units, K, K): takes a row to (log d, the criterion at each boundary), with 0 for an infinite one."""
        column, infinite = self._boundaries
        placing = np.eye(self.usable.shape[1])[np.c_[np.zeros(len(column), int), column]]
        placing[:, 1:][infinite != 0] = 0
        return placing

    def table(self, parameters: np.ndarray) -> LogTable:
        return BandTable(self, parameters, np.arange(self.classes))

    def information(self, parameters: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return BandTable(self, parameters, np.arange(self.classes)).information(counts)


class BandTable(LogTable):
    """A score is the band between two edges, z = d (t - location of the class), and depends on no other criterion.

    So derivatives are taken in the edges, shape (units, K - 1, M), and the full `slope` is built only on demand.
    """

    def __init__(self, layer: SignalDetection, parameters: np.ndarray, locations: np.ndarray) -> None:
        self.layer, infinite = layer, layer._boundaries[1][:, :, None]
        placed = np.matvec(layer.placing, parameters[:, : layer.usable.shape[1]])
        self.d = np.exp(np.minimum(np.maximum(placed[:, :1], LOG_D_LIMITS[0]), LOG_D_LIMITS[1]))
        self.z = self.d[:, :, None] * (placed[:, 1:, None] - locations)
        if layer.uses_all:
            self.log_p, self.upper, self.lower = layer.link.bands(self.z)
        else:
            self.z *= infinite == 0
            self.log_p, upper, lower = layer.link.bands(self.z + FAR * infinite)
            self.upper, self.lower = upper * layer.usable[:, :-1, None], lower * layer.usable[:, 1:, None]

    @cached_property
    def slope(self) -> np.ndarray:  # type: ignore[override]
        units, scores, classes = self.log_p.shape
        slope, column = np.zeros((units, scores, classes, scores)), self.layer._boundaries[0]
        unit, boundary = np.arange(units)[:, None], np.arange(scores - 1)
        d = (self.d * (self.layer._boundaries[1] == 0))[:, :, None]
        slope[:, :-1, :, 0] = self.upper * self.z
        slope[:, 1:, :, 0] += self.lower * self.z
        slope[unit, boundary, :, column] = self.upper * d
        slope[unit, boundary + 1, :, column] += self.lower * d
        return slope

    def by_edge(self, counts: np.ndarray) -> np.ndarray:
        """The gradient of Σ counts · log p in each z."""
        return counts[:, :-1] * self.upper + counts[:, 1:] * self.lower

    def _by_parameter(self, by_edge: np.ndarray) -> np.ndarray:
        by_log_d = np.einsum("ukm,ukm->u", by_edge, self.z)[:, None]
        return np.concatenate([by_log_d, self.d * np.einsum("ukm->uk", by_edge)], axis=1)

    def gradient(self, counts: np.ndarray) -> np.ndarray:
        return np.vecmat(self._by_parameter(self.by_edge(counts)), self.layer.placing)

    def information(self, counts: np.ndarray) -> np.ndarray:
        """Minus the Hessian of Σ counts · log p. In the edges it is tridiagonal: `own` and `next_to`."""
        z, by_edge, edge = self.z, self.by_edge(counts), np.arange(1, counts.shape[1])
        own = counts[:, :-1] * self.upper**2 + counts[:, 1:] * self.lower**2 - by_edge * self.layer.link.log_slope(z)
        next_to = counts[:, 1:-1] * self.lower[:, :-1] * self.upper[:, 1:]
        with_log_d = own * z - by_edge
        with_log_d[:, :-1] += next_to * z[:, 1:]
        with_log_d[:, 1:] += next_to * z[:, :-1]
        matrix = np.zeros(self.layer.placing.shape)
        matrix[:, 0] = matrix[:, :, 0] = self._by_parameter(with_log_d)
        matrix[:, edge, edge] = self.d**2 * own.sum(axis=2)
        matrix[:, edge[1:], edge[:-1]] = matrix[:, edge[:-1], edge[1:]] = self.d**2 * next_to.sum(axis=2)
        return self.layer.placing.mT @ matrix @ self.layer.placing


class UnequalDistances(SignalDetection):
    """Each unit sees the inner classes at places of its own: F(d (t_k - μ_m)), with μ_0 = 0 and μ_M-1 = M - 1.

    d is then the mean distance. A row ends with M - 2 more parameters: the log of each later distance over the first.
    """

    def start(self) -> np.ndarray:
        return np.pad(super().start(), ((0, 0), (0, self.classes - 2)))

    def free_parameters(self) -> int:
        return super().free_parameters() + (self.classes - 2) * int(np.count_nonzero(self.usable.sum(axis=1) > 1))

    def complete(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values, source = super().complete(parameters)
        scores, every = self.usable.shape[1], np.indices(parameters.shape)[1]
        return np.c_[values, parameters[:, scores:]], np.c_[source, every[:, scores:]]

    def distances(self, parameters: np.ndarray) -> np.ndarray:
        """Between neighbouring classes, in units of d, shape (units, M - 1)."""
        ratios = np.pad(parameters[:, self.usable.shape[1] :], ((0, 0), (1, 0)))
        return (self.classes - 1) * softmax(ratios, axis=1)

    def cumulative(self, parameters: np.ndarray) -> np.ndarray:
        d, criteria = np.exp(parameters[:, :1, None].clip(*LOG_D_LIMITS)), parameters[:, self.ordered, None]
        return self.link.cdf(d * (criteria - (self.distances(parameters) @ self._passed.T)[:, None]))

    @cached_property
    def _passed(self) -> np.ndarray:
        """(M, M - 1): the distances that lie below each class."""
        return np.tri(self.classes, self.classes - 1, -1)

    def table(self, parameters: np.ndarray) -> LogTable:
        distances = self.distances(parameters)
        locations = distances @ self._passed.T
        moves = distances[:, None] * (self._passed - locations[:, :, None] / (self.classes - 1))
        return MovedBandTable(BandTable(self, parameters, locations[:, None]), moves[:, :, 1:])

    def information(self, parameters: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return RaterLayer.information(self, parameters, counts)


class MovedBandTable(LogTable):
    """With parameters that move the classes. Moving a class up is the same as moving every criterion down."""

    def __init__(self, bands: BandTable, moves: np.ndarray) -> None:
        self.bands, self.log_p = bands, bands.log_p
        self.moves = moves  # (units, M, M - 2): the derivative of each class's location

    @cached_property
    def slope(self) -> np.ndarray:  # type: ignore[override]
        by_location = -self.bands.slope[..., 1:].sum(axis=-1, keepdims=True)
        return np.concatenate([self.bands.slope, by_location * self.moves[:, None]], axis=-1)

    def gradient(self, counts: np.ndarray) -> np.ndarray:
        by_location = -self.bands.d * self.bands.by_edge(counts).sum(axis=1)
        return np.concatenate([self.bands.gradient(counts), np.vecmat(by_location, self.moves)], axis=1)
