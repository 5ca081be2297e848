"""`Pairs`: reference and focal scores for many comparisons at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Pairs:
    """Weighted pairs of scores.

    A comparison is one row of a result, such as a rater against their second readers. A case is one response within
    one comparison: it weighs 1, shared among its pairs. A cell is an occupied cell of a comparison's confusion matrix.
    """

    weights: sparse.coo_array  # cases × cells; each row sums to 1
    case_comparison: np.ndarray  # shape (cases,)
    comparison: np.ndarray  # shape (cells,)
    reference: np.ndarray  # levels, shape (cells,)
    focal: np.ndarray  # levels, shape (cells,)
    points: np.ndarray  # the score of each level, shape (K,)
    comparisons: int

    @classmethod
    def build(
        cls,
        comparison: np.ndarray,
        response: np.ndarray,
        focal: np.ndarray,
        others: sparse.csr_array,
        points: np.ndarray,
        comparisons: int,
    ) -> Self:
        """Pair each focal read with its row of `others`, which counts that response's reference reads by level.

        Counts keep the cost linear in reads, however many raters read one response.
        """
        size, paired = len(points), np.diff(others.indptr) > 0
        case = np.zeros(len(focal), np.int64)
        cases, case[paired] = np.unique((response * comparisons + comparison)[paired], return_inverse=True)
        read = np.repeat(np.arange(len(focal)), np.diff(others.indptr))
        cell, cells = pd.factorize((comparison[read].astype(np.int64) * size + others.indices) * size + focal[read])
        case = case[read]
        weight = others.data / np.bincount(case, others.data)[case]
        return cls(
            sparse.coo_array((weight, (case, cell)), shape=(len(cases), len(cells))),
            cases % comparisons,
            cells // size**2,
            cells // size % size,
            cells % size,
            points,
            comparisons,
        )

    @cached_property
    def n(self) -> np.ndarray:
        """Responses in each comparison."""
        return np.bincount(self.case_comparison, minlength=self.comparisons)

    @cached_property
    def counts(self) -> np.ndarray:
        """Responses in each cell."""
        return np.bincount(self.weights.col, self.weights.data, len(self.comparison))

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Each comparison's mean of a value given per cell; NaN where it has no responses."""
        return np.bincount(self.comparison, self.counts * values, self.comparisons) / np.where(self.n, self.n, np.nan)

    def shares(self, levels: np.ndarray) -> np.ndarray:
        """Each comparison's distribution of `reference` or `focal`, shape (comparisons, K)."""
        size = len(self.points)
        counts = np.bincount(self.comparison * size + levels, self.counts, self.comparisons * size)
        return counts.reshape(-1, size) / np.maximum(self.n, 1)[:, None]

    def by_case(self, values: np.ndarray) -> np.ndarray:
        """Each case's mean of a value given per cell."""
        weights = self.weights
        return np.bincount(weights.row, weights.data * values[weights.col], len(self.case_comparison))

    def confusion(self, labels: tuple[str, ...], comparison: int = 0) -> pd.DataFrame:
        """Responses by reference score (rows) and focal score (columns)."""
        matrix, mine = np.zeros((len(labels), len(labels))), self.comparison == comparison
        matrix[self.reference[mine], self.focal[mine]] = self.counts[mine]
        return pd.DataFrame(matrix, pd.Index(labels, name="reference"), pd.Index(labels, name="focal"))


def one_hot(levels: np.ndarray, size: int) -> sparse.csr_array:
    """A row per read, with a 1 at its level."""
    return sparse.csr_array((np.ones(len(levels)), levels, np.arange(len(levels) + 1)), shape=(len(levels), size))


def within_one_point(reference: np.ndarray, focal: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Whether two levels are adjacent or equal. Neighbours on a scale of wider steps, such as 0, 5, 10, count too."""
    return (np.abs(points[focal] - points[reference]) <= 1 + 1e-9) | (np.abs(focal - reference.astype(int)) <= 1)
