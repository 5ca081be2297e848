"""The one likelihood: for each examinee, Σ_q w_q Π_items Σ_m P(m | θ_q) Π_ratings P(score | m).

Arrays in a chunk have the examinees on their last axis. Sums over them use `np.dot`: where the result is small, `@`
holds Python's lock, and the other chunks wait.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hrm_engine.model.data import Chunk, Piece, over_chunks
from hrm_engine.model.items import node_weights

TINY = 1e-30
# By the bytes in a float: the least probability that is kept, and how many such can be multiplied without underflow.
FLOORS = {8: (TINY, 8), 4: (1e-11, 2)}
LARGEST_SHIFT = 4.0  # of θ's mean; only keeps a wild trial step finite


class Tables:
    """The model at one point, per item. The precision of `classes`, single or double, is that of the whole pass."""

    def __init__(
        self, nodes: np.ndarray, raters: Sequence[np.ndarray], classes: Sequence[np.ndarray], caseloads: bool
    ) -> None:
        self.dtype, self.caseloads = classes[0].dtype, caseloads
        self.nodes = nodes.astype(self.dtype)  # θ_q, shape (Q,)
        self.raters = raters  # (units × K, M): log P(score | class); one more column holds any caseload shifts
        self.classes = [np.maximum(one, FLOORS[self.dtype.itemsize][0]) for one in classes]  # (Q, M): P(class | θ_q)
        self.moments = (node_weights(nodes) * nodes ** np.arange(3)[:, None]).astype(
            self.dtype
        )  # w, wθ and wθ² at the nodes
        self.weighted = [self.moments[0, :, None] * one for one in self.classes]


class Response(NamedTuple):
    """One item's posterior in a chunk: P(q, m | ratings) = cavity_q · classes_qm · evidence_m."""

    piece: Piece
    classes: np.ndarray  # (Q, M), times the nodes' weights
    evidence: np.ndarray  # (M, n), scaled
    cavity: np.ndarray  # (Q, n)

    @property
    def posterior(self) -> np.ndarray:
        """P(class | ratings), shape (M, n)."""
        return self.evidence * (self.classes.T @ self.cavity)

    def by_class(self, values: np.ndarray) -> np.ndarray:
        """E[value · 1(class = m)], shape (M, p, n), for values of shape (Q, M, p)."""
        weighted = (values * self.classes[:, :, None]).astype(self.cavity.dtype).transpose(1, 2, 0)
        flat = weighted.reshape(-1, len(self.cavity)) @ self.cavity
        sums = flat.reshape(*weighted.shape[:2], flat.shape[1])
        return np.multiply(sums, self.evidence[:, None], out=sums)

    def node_counts(self, weight: np.ndarray) -> np.ndarray:
        return self.classes * np.dot(self.cavity, (self.evidence * weight).T)


class ChunkPosterior(NamedTuple):
    log_likelihood: float
    joint: np.ndarray  # (Q, n): P(θ_q | ratings) = w_q · joint_q / marginal
    marginal: np.ndarray  # (n,)
    theta: np.ndarray  # (2, n): posterior mean and variance of θ
    prior_theta: np.ndarray  # the same before the ratings
    responses: list[Response]


def _mean_and_variance(sums: np.ndarray) -> np.ndarray:
    moments = sums[1:] / sums[0]
    moments[1] -= moments[0] ** 2
    return moments


def _evidence(piece: Piece, tables: Tables) -> tuple[np.ndarray, np.ndarray, np.ndarray | float]:
    """P(ratings | class) over its largest, the log of that, and the caseload shift. With no ratings it is constant."""
    if kept := piece.kept.get(tables.dtype):
        return kept
    logs, shift = (piece.counts @ tables.raters[piece.item]).T.copy(), 0.0
    if tables.caseloads:
        logs, shift = logs[:-1], logs[-1] * piece.per_read
    if piece.fixed is not None:
        logs += piece.fixed
    top = logs.max(axis=0)
    logs -= top
    found = np.exp(logs.clip(math.log(FLOORS[tables.dtype.itemsize][0]), 0, out=logs), out=logs), top, shift
    return found if piece.counts.nnz else piece.kept.setdefault(tables.dtype, found)


def chunk_posterior(chunk: Chunk, tables: Tables) -> ChunkPosterior:
    floor, safe_factors = FLOORS[tables.dtype.itemsize]
    evidence, tops, shifts = zip(*(_evidence(piece, tables) for piece in chunk.pieces), strict=True)
    log_scale = np.sum(tops, axis=0, dtype=float)

    tilt = np.ones((len(tables.nodes), 1), tables.dtype)  # exp(θ · shift) is what moves θ's mean by the shift
    if tables.caseloads:
        tilt = tables.nodes[:, None] * np.minimum(np.maximum(sum(shifts), -LARGEST_SHIFT), LARGEST_SHIFT)
        np.exp(tilt, out=tilt)
    prior_sums = tables.moments @ tilt
    by_node = [tables.classes[piece.item] @ one for piece, one in zip(chunk.pieces, evidence, strict=True)]
    joint = np.multiply(tilt, by_node[0], out=tilt) if tables.caseloads else by_node[0].copy()
    for number, factor in enumerate(by_node[1:], start=1):
        if number % safe_factors == 0:
            top = joint.max(axis=0)
            joint *= 1 / top
            joint.clip(floor, 1, out=joint)  # twice as fast as `np.maximum`
            log_scale += np.log(top)
        joint *= factor
    sums = tables.moments @ joint
    total = (log_scale + np.log(sums[0] / prior_sums[0])) @ chunk.weight
    responses = [
        Response(piece, tables.weighted[piece.item], one / sums[0], np.divide(joint, factor, out=factor))
        for piece, one, factor in zip(chunk.pieces, evidence, by_node, strict=True)
    ]
    return ChunkPosterior(total, joint, sums[0], _mean_and_variance(sums), _mean_and_variance(prior_sums), responses)


@dataclass(frozen=True, eq=False)
class Expected:
    """The log-likelihood and the expected counts that give its gradient, shaped like `Tables`.

    Where `Tables.raters` has the caseload shifts, `raters` has the derivative in them.
    """

    log_likelihood: float
    raters: list[np.ndarray]
    classes: list[np.ndarray]


def expect(chunks: Sequence[Chunk], tables: Tables) -> Expected:
    def work(chunk: Chunk) -> tuple[float, list[tuple[int, np.ndarray, np.ndarray]]]:
        posterior, counts = chunk_posterior(chunk, tables), []
        for response in posterior.responses:
            piece, classes, by_cell = response.piece, len(response.evidence), np.zeros(())
            if piece.counts.nnz:
                rows = np.empty((len(chunk.person), classes + tables.caseloads), tables.dtype)
                rows[:, :classes] = response.posterior.T
                if tables.caseloads:
                    rows[:, -1] = (posterior.theta[0] - posterior.prior_theta[0]) * piece.per_read
                by_cell = piece.by_cell @ rows
            counts.append((piece.item, by_cell, response.node_counts(chunk.weight)))
        return posterior.log_likelihood, counts

    total = 0.0
    raters, classes = [np.zeros(one.shape) for one in tables.raters], [np.zeros(one.shape) for one in tables.classes]
    for log_likelihood, counts in over_chunks(work, chunks):
        total += log_likelihood
        for item, by_cell, by_node in counts:
            raters[item] += by_cell
            classes[item] += by_node
    return Expected(total, raters, classes)
