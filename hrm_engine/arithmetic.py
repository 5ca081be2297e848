"""The few sums that every part of the engine needs."""

import numpy as np

Z95 = 1.959964  # standard errors from an estimate to each end of its 95% interval


def ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float = 0.0) -> np.ndarray:
    """`otherwise` where the bottom is not above 0."""
    result = np.full(np.broadcast_shapes(np.shape(top), np.shape(bottom)), otherwise)
    return np.divide(top, bottom, out=result, where=bottom > 0)
