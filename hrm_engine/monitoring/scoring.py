"""What a rater's d and criteria mean in scores, on one item's responses."""

from dataclasses import dataclass

import numpy as np

from hrm_engine.model.sdt import SignalDetection


@dataclass(frozen=True, eq=False)
class Scoring:
    """Every method takes raters as rows of (log d, t_1 .. t_K-1), with any leading axes."""

    layer: SignalDetection
    sizes: np.ndarray  # (M,): the share of the responses in each class
    points: np.ndarray  # (K,): the scores, on the user's scale

    def by_class(self, rater: np.ndarray) -> np.ndarray:
        """P(score | class), shape (..., K, M)."""
        return self.layer.by_class(rater)

    def shares(self, rater: np.ndarray) -> np.ndarray:
        """The share of the responses that get each score, shape (..., K)."""
        below = np.tensordot(self.layer.cumulative(rater), self.sizes, 1)
        return np.diff(below, axis=-1, prepend=0, append=1)
