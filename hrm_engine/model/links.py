"""The distributions of perception, F, and the probability of the band between two neighbouring criteria."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_ndtr, ndtr

# For z of shape (units, K - 1, M): log(F(z_k) - F(z_k-1)) of shape (units, K, M), and its derivatives in each z_k as
# an upper and as a lower edge, both shaped like z.
Bands = tuple[np.ndarray, np.ndarray, np.ndarray]
NARROWEST = 1e-10  # the width left to a band whose edges are tied
STEEPEST = 40.0  # log of a slope; only keeps a wild trial step finite


class Link(NamedTuple):
    cdf: Callable[[np.ndarray], np.ndarray]
    bands: Callable[[np.ndarray], Bands]
    log_slope: Callable[[np.ndarray], np.ndarray]  # the derivative of the log density
    logits: float  # a d of 1 under this link is about this d under the logistic


def logistic_bands(z: np.ndarray) -> Bands:
    """The difference would underflow, so it is written as F(z_k) (1 - F(z_k-1)) (1 - exp(z_k-1 - z_k)).

    A band is as wide in every class, so the last factor is taken from the first.
    """
    log_below = np.minimum(z, 0) - np.log(1 + np.exp(-np.abs(z)))
    width = -np.expm1(np.minimum(z[:, :-1, :1] - z[:, 1:, :1], -NARROWEST))
    log_p = np.zeros((len(z), z.shape[1] + 1, z.shape[2]))
    log_p[:, :-1] = log_below
    log_p[:, 1:] += log_below - z
    log_p[:, 1:-1] += np.log(width)
    lower, squeeze = -np.exp(log_below), 1 / width - 1
    upper = 1 + lower
    upper[:, 1:] += squeeze
    lower[:, :-1] -= squeeze
    return log_p, upper, lower


def normal_bands(z: np.ndarray) -> Bands:
    """A band above zero is mirrored into the lower tail, where log Φ keeps its precision."""
    edges = np.pad(z, ((0, 0), (1, 1), (0, 0)), constant_values=(-np.inf, np.inf))
    low, high = edges[:, :-1], edges[:, 1:]
    near, far = log_ndtr(np.minimum(high, -low)), log_ndtr(np.minimum(low, -high))
    log_p = near + np.log(-np.expm1(np.minimum(far - near, -NARROWEST)))
    log_density = -(z**2 + np.log(2 * np.pi)) / 2
    upper, lower = (np.exp(np.minimum(log_density - band, STEEPEST)) for band in (log_p[:, :-1], log_p[:, 1:]))
    return log_p, upper, -lower


def _logistic_log_slope(z: np.ndarray) -> np.ndarray:
    return -np.tanh(z / 2)


LINKS = {
    "logit": Link(expit, logistic_bands, _logistic_log_slope, 1.0),
    "probit": Link(ndtr, normal_bands, np.negative, 1.75),
}
