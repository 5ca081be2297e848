"""The rater layer of Patz et al. (2002): P(score k | class m) ∝ exp(-τ (k - m + φ)²), and the paper's priors for it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from hrm_engine.model.layer import LogTable, RaterLayer
from hrm_engine.model.priors import Density, RaterPrior

PHI_VARIANCE = 4.0


@dataclass(frozen=True, eq=False)
class Patz(RaterLayer):
    """A unit's parameters are (log τ, φ). Positive φ is severe. There are as many classes as scores.

    The paper fits this layer by MCMC; here it takes the SDT layer's place in the same likelihood, and the estimate is
    the posterior mode. It has one severity for the whole scale, so it cannot show central tendency or a restricted
    range, which is the contrast that the paper's Figures 4 and 5 draw.
    """

    units: int
    scores: int

    def start(self) -> np.ndarray:
        return np.tile([np.log(1.5), 0.0], (self.units, 1))

    def moved_start(self, shift: float, stretch: float) -> np.ndarray:
        """This layer cannot avoid the ends, so a stretch blurs the raters instead."""
        return self.start() + np.array([-2 * np.log(stretch), shift])

    def table(self, parameters: np.ndarray) -> LogTable:
        if not self.units:  # an item whose evidence is fixed
            return LogTable(np.zeros((0, self.scores, self.scores)), np.zeros((0, self.scores, self.scores, 2)))
        tau = np.exp(parameters[:, 0, None, None].clip(max=20))
        miss = np.subtract.outer(np.arange(self.scores), np.arange(self.scores)) + parameters[:, 1, None, None]
        log_p = log_softmax(-tau * miss**2, axis=1)
        slope = np.stack([-tau * miss**2, -2 * tau * miss], axis=-1)
        return LogTable(log_p, slope - (np.exp(log_p)[..., None] * slope).sum(axis=1, keepdims=True))


class PatzPrior(RaterPrior):
    """τ ~ Gamma(1, 1), as a density of log τ, and φ ~ Normal(0, variance 4)."""

    def density(self, units: np.ndarray, centre: np.ndarray) -> Density:
        log_tau, phi = units[:, 0].clip(max=20), units[:, 1]
        value = np.sum(log_tau - np.exp(log_tau) - phi**2 / (2 * PHI_VARIANCE))
        return Density(value, np.c_[1 - np.exp(log_tau), -phi / PHI_VARIANCE], np.zeros(0))

    def precision(self, units: np.ndarray) -> np.ndarray:
        return np.c_[np.exp(units[:, 0]), np.full(len(units), 1 / PHI_VARIANCE)][:, :, None] * np.eye(2)
