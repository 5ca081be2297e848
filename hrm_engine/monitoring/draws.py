"""Seeded posterior draws of raters together with their typical rater: all that the flags see of uncertainty."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from hrm_engine.model.curvature import matrix_power
from hrm_engine.model.estimates import RaterEstimates
from hrm_engine.monitoring.constants import SOUND_SEVERITY_SD
from hrm_engine.monitoring.typical import Typical, by_group

DRAWS = 500


@cache
def _standard_normal(width: int) -> np.ndarray:
    """The same draws serve every rater, so a result depends on nobody's name or place. They have exactly zero mean
    and unit covariance."""
    half = np.random.default_rng(2011).normal(size=(DRAWS // 2, width))
    return np.r_[half, -half] @ matrix_power(half.T @ half / len(half), -0.5, floor=1e-9)


def normal_draws(mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """(..., DRAWS, width) from means (..., width) and their covariances."""
    return mean[..., None, :] + _standard_normal(mean.shape[-1]) @ matrix_power(covariance, 0.5, floor=0)


@dataclass(frozen=True, eq=False)
class Sampler:
    humans: RaterEstimates
    typical: Typical

    def _by_group(self, values: np.ndarray) -> np.ndarray:
        return by_group(values, self.humans.panel.units["group"].to_numpy(), len(self.typical.estimate))

    @cached_property
    def _directions(self) -> np.ndarray:
        return self._by_group(self.typical.weights[:, :, None] * self.humans.covariance.directions)

    @cached_property
    def typical_covariance(self) -> np.ndarray:
        weights, covariance = self.typical.weights, self.humans.covariance
        own = self._by_group(weights[:, :, None] * covariance.blocks * weights[:, None])
        # A few raters are also a small sample: other sound raters would have set a slightly different standard.
        sample = self._by_group(weights[:, 1:].mean(axis=1) ** 2) * ~self.typical.anchored
        own[:, 1:, 1:] += SOUND_SEVERITY_SD**2 * sample[:, None, None]
        return own + self._directions @ covariance.gain @ self._directions.mT

    def draw(self, raters: RaterEstimates, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Draws of these units of the humans or the engines, and of their typical rater: each (units, DRAWS, K).

        A criterion that is infinite stays so.
        """
        group, covariance = raters.panel.units["group"].to_numpy()[units], raters.covariance
        cross = covariance.directions[units] @ covariance.gain @ self._directions[group].mT
        if raters is self.humans:
            cross += covariance.blocks[units] * self.typical.weights[units, None]
        joint = np.block([[covariance.within(units), cross], [cross.mT, self.typical_covariance[group]]])
        mean = np.c_[raters.estimate[units], self.typical.estimate[group]]
        rater, typical = np.split(normal_draws(mean, joint), 2, axis=2)
        rater[:, :, 1:].sort(axis=2)
        typical[:, :, 1:].sort(axis=2)
        return rater, typical
