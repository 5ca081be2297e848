"""The many-facet Rasch model, the paper's contrast: log P(k) / P(k - 1) = σθ - step_lk - severity_j, θ ~ N(0, 1).

Every rating is a direct indicator of θ. On the one likelihood that is a single item whose classes are the nodes of θ,
and whose units are the pairs of an item and a rater.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import log_softmax

from hrm_engine.model.climb import Tick
from hrm_engine.model.constants import GRADIENT_BOUND
from hrm_engine.model.data import Chunk, Reads, make_chunks, over_chunks
from hrm_engine.model.items import even_nodes, node_weights
from hrm_engine.model.likelihood import Tables, chunk_posterior, expect
from hrm_engine.model.panels import IMPOSSIBLE, Panels

PRIOR_SD = 30.0  # logits: it only keeps finite the step to an unused score, and a rater who gives one end throughout
LEAST_INFORMATION = 0.1  # keeps the steps short for a parameter that little determines
ROUNDS = 12


class Values(NamedTuple):
    """In logits."""

    spread: float  # σ
    steps: np.ndarray  # (items, K - 1), for the longest scale
    severity: np.ndarray  # (raters,)


@dataclass(frozen=True, eq=False)
class FacetsModel:
    """The vector is (log σ, steps, severities). Multiple-choice items have a rater of their own, numbered last."""

    reads: Reads
    item: np.ndarray  # (units,): item codes
    rater: np.ndarray  # (units,): rater codes
    scores: np.ndarray  # by item code: K, or 0 for an item that is left out
    nodes: np.ndarray

    @classmethod
    def of(cls, panels: Panels, raters: int) -> FacetsModel:
        """From the humans' ratings of examinees and the multiple-choice items. It has no use for validity papers."""
        sources = [(one.item, one.units["rater"].to_numpy(), one.reads) for one in panels.humans]
        for code, keyed in panels.keyed.items():
            each = np.arange(len(keyed.person))
            assert keyed.fixed is not None
            reads = Reads(keyed.person, each, 0 * each, keyed.fixed.argmax(axis=1), keyed.known)
            sources.append((code, np.array([raters]), reads))
        scores, columns = np.zeros(max(code for code, _, _ in sources) + 1, int), []
        units: list[tuple[int, int]] = []
        for code, members, reads in sources:
            columns.append(np.array([reads.person[reads.response], reads.unit + len(units), reads.level], np.int32))
            units += [(code, member) for member in members]
            scores[code] = reads.known.shape[1]
        examinee, unit, level = np.concatenate(columns, axis=1)
        order = np.argsort(examinee, kind="stable")
        person, response, counts = np.unique(examinee[order], return_inverse=True, return_counts=True)
        # θ's posterior narrows with the root of the number of ratings, and the nodes must keep up.
        nodes = even_nodes(int(np.clip(20 * np.sqrt(counts.mean()), 41, 241)))
        known = np.broadcast_to(0.0, (len(units), scores.max(), len(nodes)))
        item, rater = np.array(units).T
        return cls(Reads(person, response, unit[order], level[order], known), item, rater, scores, nodes)

    @cached_property
    def chunks(self) -> list[Chunk]:
        return make_chunks([self.reads], len(self.nodes))

    @property
    def size(self) -> int:
        return 1 + len(self.scores) * (self.scores.max() - 1) + self.rater.max() + 1

    @cached_property
    def linked(self) -> tuple[np.ndarray, np.ndarray]:
        """Items and raters, numbered by the set that ratings join them in. Each set has its own zero of severity."""
        items, nodes = len(self.scores), len(self.scores) + self.rater.max() + 1
        links = sparse.coo_array((np.ones(len(self.item)), (self.item, items + self.rater)), shape=(nodes, nodes))
        number = connected_components(links, directed=False)[1]
        return number[:items], number[items:]

    def free_parameters(self) -> int:
        """As for the SDT layer, the step to a score that was never given does not count."""
        raters, given = (
            np.unique(self.rater[self.reads.frequencies.any(axis=1)]),
            np.zeros((len(self.scores), self.scores.max())),
        )
        np.add.at(given, self.item, self.reads.frequencies)
        return int(
            1
            + (np.count_nonzero(given, axis=1) - 1).clip(min=0).sum()
            + len(raters)
            - len(np.unique(self.linked[1][raters]))
        )

    def values(self, vector: np.ndarray) -> Values:
        steps, severity = np.split(vector[1:], [len(self.scores) * (self.scores.max() - 1)])
        return Values(np.exp(vector[0].clip(-8, 4)), steps.reshape(len(self.scores), -1), severity)

    def centred(self, vector: np.ndarray) -> Values:
        """The same model, with a mean severity of zero in each linked set."""
        spread, steps, severity = self.values(vector)
        by_item, by_rater = self.linked
        present = np.isin(np.arange(len(severity)), self.rater[self.reads.frequencies.any(axis=1)])
        sets = max(by_item.max(), by_rater.max()) + 1
        mean = np.bincount(by_rater, severity * present, sets) / np.bincount(by_rater, present, sets).clip(min=1)
        return Values(spread, steps + mean[by_item, None], np.where(present, severity - mean[by_rater], np.nan))

    def tables(self, vector: np.ndarray) -> Tables:
        spread, steps, severity = self.values(vector)
        difficulty = steps[self.item] + severity[self.rater, None]
        log_p = score_log_p(spread * self.nodes, difficulty, self.scores[self.item])
        return Tables(np.zeros(1), [log_p.reshape(-1, len(self.nodes))], [node_weights(self.nodes)[None]], False)

    def at(self, vector: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The log-likelihood, its gradient, and the diagonal of the information were θ known."""
        tables, shape = self.tables(vector), self.reads.known.shape
        expected = expect(self.chunks, tables)
        counts, p = expected.raters[0].reshape(shape), np.exp(tables.raters[0]).reshape(shape)
        total, level, logit = counts.sum(axis=1), np.arange(shape[1]), self.values(vector).spread * self.nodes
        residual, reached = counts - total[:, None] * p, np.tri(shape[1] - 1, shape[1]) == 0  # reached: score > step
        p_reached = reached @ p
        variance = total * (level**2 @ p - (level @ p) ** 2)
        gradient = self._gathered(-(reached @ residual).sum(axis=2), -level @ residual, -logit)
        step_variance = (total[:, None] * p_reached * (1 - p_reached)).sum(axis=2)
        return expected.log_likelihood, gradient, self._gathered(step_variance, variance, logit**2)

    def _gathered(self, by_step: np.ndarray, by_node: np.ndarray, spread_slope: np.ndarray) -> np.ndarray:
        """Sums by unit and step, and by unit and node, laid out as the vector."""
        steps = np.zeros((len(self.scores), by_step.shape[1]))
        np.add.at(steps, self.item, by_step)
        return np.r_[by_node.sum(axis=0) @ spread_slope, steps.ravel(), np.bincount(self.rater, by_node.sum(axis=1))]

    def theta(self, vector: np.ndarray, examinees: int) -> np.ndarray:
        """θ's posterior mean and SD by examinee code."""
        tables, theta = self.tables(vector), np.full((examinees, 2), np.nan)

        def work(chunk: Chunk) -> None:
            weights = chunk_posterior(chunk, tables).responses[0].posterior
            mean = self.nodes @ weights
            theta[chunk.person] = np.c_[mean, np.sqrt((self.nodes**2 @ weights - mean**2).clip(min=0))]

        list(over_chunks(work, self.chunks))
        return theta


def score_log_p(ability: np.ndarray, difficulty: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """log P(score | ability), shape (units, K, Q), from each unit's difficulties (units, K - 1) and its K."""
    level = np.arange(difficulty.shape[1] + 1)
    offset = np.pad(difficulty.cumsum(axis=1), ((0, 0), (1, 0)))
    logit = level[:, None] * ability - offset[:, :, None]
    return log_softmax(np.where((level < scores[:, None])[:, :, None], logit, 10 * IMPOSSIBLE), axis=1)


def maximise_facets(model: FacetsModel, progress: Tick) -> tuple[np.ndarray, float, bool]:
    """The vector at the maximum, the log-likelihood there, and whether the gradient is within the usual bound.

    The steps and severities are shared between units, so there are no blocks to whiten by, only a diagonal.
    """
    vector, passes = np.r_[0.5, np.zeros(model.size - 1)], 0

    def loss(step: np.ndarray, origin: np.ndarray, scale: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal passes
        passes += 1
        progress(1 - 0.98**passes)
        point = origin + scale * step
        log_likelihood, gradient, _ = model.at(point)
        return point @ point / (2 * PRIOR_SD**2) - log_likelihood, scale * (point / PRIOR_SD**2 - gradient)

    for number in range(ROUNDS + 1):
        log_likelihood, gradient, information = model.at(vector)
        scale = (information + LEAST_INFORMATION) ** -0.5
        converged = bool(np.abs(scale * (gradient - vector / PRIOR_SD**2)).max() <= GRADIENT_BOUND / 10)
        if converged or number == ROUNDS:
            break
        options = {"maxiter": 60 if number else 10, "gtol": GRADIENT_BOUND / 20, "ftol": 0.0, "maxcor": 30}
        result = scipy.optimize.minimize(loss, 0 * vector, (vector, scale), "L-BFGS-B", jac=True, options=options)  # type: ignore[call-overload]
        vector = vector + scale * result.x
    return vector, float(log_likelihood), converged
