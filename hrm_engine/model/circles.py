"""Circles: sets of raters who read with each other and seldom with anyone else, as teams, sites and shifts do.

They are found from the second reads, whatever the file says of teams. A circle may have a standard and a caseload of
its own, and only the few reads that cross to another circle can tell which.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import qr
from scipy.sparse.linalg import eigsh

from hrm_engine.model.constants import (
    CIRCLE_CASELOAD,
    CIRCLE_SEVERITY,
    INWARD,
    LEAST_CIRCLE_GAP,
    MOST_CIRCLES,
    STRAY_READS,
)
from hrm_engine.model.data import Reads


class Circles(NamedTuple):
    members: np.ndarray  # (units, circles): 1 for a unit's circle; no circle where its connected group is in one piece
    severity_sd: float = 0.0  # of a circle's own standard, in classes
    caseload_sd: float = 0.0  # of its examinees' mean, in θ

    @classmethod
    def of(cls, reads: Reads, group: np.ndarray) -> Circles:
        """The two scales follow the gaps between the circles' mean scores, which either could have made."""
        columns: list[np.ndarray] = []
        together, gaps = _read_together(reads), []
        totals = reads.frequencies @ np.arange(reads.frequencies.shape[1])
        counts = reads.frequencies.sum(axis=1)
        for number in np.flatnonzero(np.bincount(group) > 3)[:MOST_CIRCLES]:
            own = np.flatnonzero(group == number)
            circle = _clusters(together, own, MOST_CIRCLES - len(columns))
            if len(labels := np.unique(circle)) > 1:
                columns += [np.bincount(own, circle == label, len(group)) for label in labels]
                means = np.array([totals @ one / (counts @ one) for one in columns[-len(labels) :]])
                gaps += list((means - means.mean()) * np.sqrt(len(labels) / (len(labels) - 1)))
        if not columns or not reads.level.std():
            return cls(np.zeros((len(group), 0)))
        _, scores, classes = reads.known.shape
        gap = np.sqrt(np.mean(np.square(gaps)) + LEAST_CIRCLE_GAP**2)
        return cls(
            np.transpose(columns), CIRCLE_SEVERITY * gap * classes / scores, CIRCLE_CASELOAD * gap / reads.level.std()
        )


def _read_together(reads: Reads) -> sparse.csr_array:
    """Units × units: who read with whom, scaled so that an eigenvalue is the share of second reads inside a cluster.

    Each rating has a weight of 1, shared out among the response's other readers.
    """
    shape = len(reads.person), len(reads.known)
    others = np.bincount(reads.response, minlength=shape[0])[reads.response] - 1
    unit, response, others = reads.unit[others > 0], reads.response[others > 0], others[others > 0]
    weight = (others * (np.bincount(unit)[unit] + STRAY_READS)) ** -0.5
    readers = sparse.csr_array((weight, unit, np.searchsorted(response, np.arange(shape[0] + 1))), shape)
    together = (readers.T @ readers).tocsr()
    together.data[together.indices == np.arange(shape[1]).repeat(np.diff(together.indptr))] = 0
    return together


def _clusters(together: sparse.csr_array, own: np.ndarray, most: int) -> np.ndarray:
    """A label for each of these units, by spectral clustering."""
    graph = together if len(own) == together.shape[0] else together[own][:, own]
    if len(own) <= 200:
        values, vectors = np.linalg.eigh(graph.toarray())
    else:
        largest = partial(eigsh, graph, which="LA", v0=np.cos(np.arange(len(own))), tol=1e-2)
        values, vectors = largest(k=2)
        if values[0] > INWARD:
            values, vectors = largest(k=MOST_CIRCLES)
    count = min(int(np.count_nonzero(values > INWARD)), most)
    if count < 2:
        return np.zeros(len(own), int)
    slow = vectors[:, -count:]
    # One unit stands for each cluster, and the vectors are rotated onto those.
    left, _, right = np.linalg.svd(slow[qr(slow.T, mode="r", pivoting=True)[1][:count]].T)
    return np.abs(slow @ left @ right).argmax(axis=1)
