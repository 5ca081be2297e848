"""What the optimiser needs from a prior on one item's raters, and the simplest two: none, and Bayes constants."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Density(NamedTuple):
    value: float  # log density, up to a constant
    units: np.ndarray  # its gradient in the units' rows
    centre: np.ndarray  # and in the prior's own parameters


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


@dataclass(frozen=True, eq=False)
class BayesConstants(RaterPrior):
    """The paper's prior: B1 ratings per unit, spread over the classes and over the scores that the unit gave."""

    strength: float
    frequencies: np.ndarray  # (units, K)
    classes: int

    def pseudo_counts(self) -> np.ndarray:
        shares = self.frequencies / self.frequencies.sum(axis=1, keepdims=True).clip(min=1)
        return self.strength * shares[:, :, None] / self.classes
