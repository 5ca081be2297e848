"""What the optimiser needs from a prior on one item's raters, and the simplest two: none, and Bayes constants."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

HIGHER_ORDERS = 10  # in simulation, the expansion falls short by about this many parts in n ratings, or by a half
SKEW_REACH = 0.7  # in standard errors


class Density(NamedTuple):
    value: float  # log density, up to a constant
    units: np.ndarray  # its gradient in the units' rows
    centre: np.ndarray  # and in the prior's own parameters


class UnitEvidence(NamedTuple):
    """The log-likelihood around each unit's row, to second order."""

    ratings: np.ndarray  # (units,)
    gradient: np.ndarray  # (units, width)
    information: np.ndarray  # (units, width, width)
    complete: np.ndarray  # the information, were the classes known
    complete_gradient: Callable[[np.ndarray], np.ndarray]  # and the gradient then, after a step in each row

    def skew(self, variance: np.ndarray) -> np.ndarray:
        """How the gradient averaged over the posterior differs from the gradient at its centre.

        It is found with the classes known, then scaled by the share of the information that the ratings keep.
        """
        size = 0.01  # in standard deviations
        steps = size * np.linalg.cholesky(variance).transpose(2, 0, 1)[:-1]  # the last moves the caseload alone
        middle = self.complete_gradient(0 * steps[0])
        bends = sum(self.complete_gradient(step) - middle + np.matvec(self.complete, step) for step in steps)
        kept, whole = ((variance * one)[:, :-1, :-1].sum(axis=(1, 2)) for one in (self.information, self.complete))
        skew = bends / size**2 * (kept / np.maximum(whole, kept + 1e-9))[:, None]
        # The expansion holds only while it moves a unit by less than its standard error.
        reach = np.sqrt(np.vecdot(skew, np.matvec(variance, skew)))
        higher_orders = 1 + HIGHER_ORDERS / np.maximum(self.ratings, 2 * HIGHER_ORDERS)
        return skew * (higher_orders / np.maximum(reach / SKEW_REACH, 1))[:, None]


class RaterPrior:
    """The flat prior. A prior may have parameters of its own, its centre, which are fitted with the rest."""

    def pseudo_counts(self) -> np.ndarray | float:
        """Added to the expected counts by unit, score and class."""
        return 0.0

    def start(self) -> np.ndarray:
        return np.zeros(0)

    def density(self, units: np.ndarray, centre: np.ndarray) -> Density:
        return Density(0.0, np.zeros_like(units), np.zeros(0))

    def precision(self, units: np.ndarray) -> np.ndarray:
        """Minus the Hessian in each unit's row."""
        return np.zeros((*units.shape, units.shape[1]))

    def centre_precision(self, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Minus the Hessian between each row and the centre, and within the centre."""
        return np.zeros((*units.shape, 0)), np.zeros((0, 0))

    def moves_together(self) -> np.ndarray | None:
        """(units, width, count): steps that the prior lets several units take as one, other than all of them."""
        return None

    def learned(self, units: np.ndarray, centre: np.ndarray, evidence: UnitEvidence) -> Self:
        """The prior after learning from the data; itself if it has nothing to learn."""
        return self


@dataclass(frozen=True, eq=False)
class BayesConstants(RaterPrior):
    """The paper's prior: B1 ratings per unit, spread over the classes and over the scores that the unit gave."""

    strength: float
    frequencies: np.ndarray  # (units, K)
    classes: int

    def pseudo_counts(self) -> np.ndarray:
        shares = self.frequencies / self.frequencies.sum(axis=1, keepdims=True).clip(min=1)
        return self.strength * shares[:, :, None] / self.classes
