"""The likelihood's observed information, by Louis's identity: the complete-data information less the variance of the
complete-data score.

The whole matrix is too large to form, so it is found where it matters: in each unit's own block, and along a few
directions per item in which many units move together.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hrm_engine.model.data import Chunk, over_chunks
from hrm_engine.model.likelihood import ChunkPosterior, Response, chunk_posterior
from hrm_engine.model.posterior import Model, Place, Point

BATCH_CELLS = 400_000  # nodes × directions × examinees held at once
NEGLIGIBLE = 1e-6  # a posterior weight of θ below which a node adds nothing


@dataclass(frozen=True, eq=False)
class Coarse:
    """The information along `directions` (the first columns, item by item) and in the shared parameters (the last)."""

    directions: list[np.ndarray]  # per item: (units, row width, count)
    matrix: np.ndarray


def direction_columns(directions: list[np.ndarray]) -> tuple[list[np.ndarray], int]:
    """Each item's columns in a coarse matrix, and where the shared parameters begin."""
    edges = np.cumsum([0, *(one.shape[2] for one in directions)])
    return list(map(np.arange, edges[:-1], edges[1:], strict=True)), edges[-1]


def complete_blocks(model: Model, point: Point) -> list[np.ndarray]:
    """Each unit's information, were the classes known. A caseload's part of it is left to the passes over the data."""
    blocks = [np.zeros((*place.shape, place.shape[1])) for place in model.places]
    for block, part, place, at in zip(blocks, model.parts, model.places, point.parts, strict=True):
        block[:, : place.width, : place.width] = part.raters.information(at.units[:, : place.width], at.rater_counts)
    return blocks


def _with_theta(response: Response, share: np.ndarray, posterior: ChunkPosterior, nodes: np.ndarray) -> np.ndarray:
    """Cov(θ, 1(class = m)), shape (M, n). `share` is the response's posterior."""
    return response.by_class(nodes[:, None, None])[:, 0] - posterior.theta[0] * share


def unit_blocks(model: Model, point: Point, complete: list[np.ndarray]) -> list[np.ndarray]:
    """Each unit's own block of the observed information."""

    def work(chunk: Chunk) -> list[tuple[int, np.ndarray]]:
        posterior, sums = chunk_posterior(chunk, point.tables), []
        for response in posterior.responses:
            share, piece = response.posterior, response.piece
            rows = [share, *(share[m] * share[: m + 1] for m in range(len(share)))]
            if model.caseloads:
                rows.append(_with_theta(response, share, posterior, model.nodes) * piece.per_read)
                rows.append((posterior.prior_theta[1:] - posterior.theta[1:]) * piece.per_read**2)
            sums.append((piece.item, piece.by_cell @ np.concatenate(rows).T))
        return sums

    blocks = [one.copy() for one in complete]
    for item, sums in _totals(work, model).items():
        table, width = point.parts[item].rater_table, model.places[item].width
        units, scores, classes = table.log_p.shape
        larger, smaller = (order.outer(range(classes), range(classes)) for order in (np.maximum, np.minimum))
        sums, pairs = sums.reshape(units, scores, sums.shape[1]), classes + larger * (larger + 1) // 2 + smaller
        spread, caseload = -sums.take(pairs, axis=2), sums[:, :, pairs.max() + 1 :]
        np.einsum("ukmm->ukm", spread)[:] += sums[:, :, :classes]
        slope, spread_slope = (
            one.reshape(units, scores * classes, width) for one in (table.slope, spread @ table.slope)
        )
        blocks[item][:, :width, :width] -= slope.mT @ spread_slope
        if model.caseloads:
            link = -table.gradient(caseload[:, :, :-1])
            blocks[item][:, -1, :-1] = blocks[item][:, :-1, -1] = link
            blocks[item][:, -1, -1] = caseload[:, :, -1].sum(axis=1)
    return blocks


def _totals(work: Callable[[Chunk], list[tuple[int, np.ndarray]]], model: Model) -> dict[int, np.ndarray]:
    """Sums by unit and score. A model with no units needs no pass for them."""
    totals: dict[int, np.ndarray] = {}
    for sums in over_chunks(work, model.chunks if model.shared.start else []):
        for item, one in sums:
            totals[item] = np.add(totals.get(item, 0), one, dtype=float)
    return totals


def _cell_scores(slope: np.ndarray, directions: np.ndarray, place: Place, dtype: np.dtype) -> np.ndarray:
    """A rating's complete-data score along each direction: (units × K, (M + caseload) × directions)."""
    units, scores, _, _ = slope.shape
    by_class = slope @ directions[:, None, : place.width]
    caseload = directions[:, None, place.width :].repeat(scores, axis=1)
    cells = np.concatenate([by_class, caseload], axis=2, dtype=dtype)
    return cells.reshape(units * scores, cells.shape[2] * cells.shape[3])


def _response_scores(response: Response, cell_scores: np.ndarray, rows: int) -> np.ndarray:
    """The sum of `_cell_scores` over each response's ratings: (M + caseload, directions, n)."""
    summed = (response.piece.counts @ cell_scores).T.copy()
    return summed.reshape(rows, len(summed) // rows, summed.shape[1])


def pulls(model: Model, point: Point, directions: list[np.ndarray]) -> list[np.ndarray]:
    """The covariance of each unit's score with the score along each direction and in each item parameter."""
    scores = [
        _cell_scores(at.rater_table.slope, one, place, point.tables.dtype)
        for at, one, place in zip(point.parts, directions, model.places, strict=True)
    ]

    def work(chunk: Chunk) -> list[tuple[int, np.ndarray]]:
        sums = []
        for response in chunk_posterior(chunk, point.tables).responses:
            item, share = response.piece.item, response.posterior[:, None]
            along = _response_scores(response, scores[item], len(share) + model.caseloads)[: len(share)]
            joint = np.concatenate([share * along, response.by_class(point.parts[item].item_table.slope)], axis=1)
            joint -= share * joint.sum(axis=0)
            sums.append((item, response.piece.by_cell @ joint.reshape(-1, joint.shape[2]).T))
        return sums

    result = [np.zeros((*place.shape, 0)) for place in model.places]
    for item, sums in _totals(work, model).items():
        slope = point.parts[item].rater_table.slope
        pull = (slope.mT @ sums.reshape(*slope.shape[:3], sums.shape[1] // slope.shape[2])).sum(axis=1)
        result[item] = np.pad(pull, ((0, 0), (0, int(model.caseloads)), (0, 0)))
    return result


def coarse_information(model: Model, point: Point, complete: list[np.ndarray], directions: list[np.ndarray]) -> Coarse:
    """The exact information along the given directions and in the item parameters."""
    own, first_shared = direction_columns(directions)
    size = first_shared + len(point.vector[model.shared])
    matrix, columns, scores = np.zeros((size, size)), [], []
    for number, (part, place, at) in enumerate(zip(model.parts, model.places, point.parts, strict=True)):
        one, item = directions[number], first_shared + place.item
        matrix[np.ix_(own[number], own[number])] = np.tensordot(one, complete[number] @ one, ((0, 1), (0, 1)))
        matrix[np.ix_(item, item)] += part.item.information(at.item, at.item_counts)
        columns.append(np.concatenate([own[number], item]))
        scores.append(_cell_scores(at.rater_table.slope, one, place, point.tables.dtype))
    with_caseloads = model.caseloads and any(one[:, -1].any() for one in directions)

    def work(chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
        where = np.concatenate([columns[piece.item] for piece in chunk.pieces])
        return where, _missing(model, point, chunk, scores, with_caseloads)

    for where, missing in over_chunks(work, model.chunks):
        np.subtract.at(matrix, np.ix_(where, where), missing)  # tied parameters appear more than once
    return Coarse(directions, matrix)


def _missing(model: Model, point: Point, chunk: Chunk, scores: list[np.ndarray], with_caseloads: bool) -> np.ndarray:
    """Σ over a chunk's examinees of the posterior covariance of the complete-data score.

    An item's score is x(class) along its directions and h(θ, class) in its own parameters. A caseload adds α θ.
    """
    posterior, weight = chunk_posterior(chunk, point.tables), chunk.weight
    squares, means, with_theta, alphas, terms = [], [], [], [], []
    for response in posterior.responses:
        share, h = response.posterior, point.parts[response.piece.item].item_table.slope
        along = _response_scores(response, scores[response.piece.item], len(share) + model.caseloads)
        x, h_by_class = along[: len(share)], response.by_class(h)
        weighted, flat_h = x * weight, h.reshape(h.shape[0] * h.shape[1], h.shape[2])
        cross = np.sum(list(map(np.dot, weighted, h_by_class.mT, strict=True)), axis=0)
        weighted *= share[:, None]
        own = (flat_h.T * response.node_counts(weight).ravel()) @ flat_h
        squares.append(
            np.vstack([np.hstack([sum(map(np.dot, weighted, x.mT, strict=True)), cross]), np.hstack([cross.T, own])])
        )
        h_mean = h_by_class.sum(axis=0)
        means += [weighted.sum(axis=0) / weight, h_mean]
        terms.append((response, x, h.astype(x.dtype)))
        if with_caseloads:
            alphas += [along[-1] * response.piece.per_read, np.zeros_like(h_mean)]
            with_theta.append(np.einsum("mbn,mn->bn", x, _with_theta(response, share, posterior, model.nodes)))
            with_theta.append(response.by_class(h * model.nodes[:, None, None]).sum(0) - posterior.theta[0] * h_mean)
    edges = np.cumsum([0, *map(len, squares)])
    missing = _between_items(posterior, point.tables.moments[0], weight, terms, edges)
    for first, last, square in zip(edges, edges[1:], squares, strict=False):
        missing[first:last, first:last] = square
    mean = np.concatenate(means)
    missing -= np.dot(mean * weight, mean.T)
    if with_caseloads:
        alpha = np.concatenate(alphas)
        half = np.concatenate(with_theta) + alpha * (posterior.theta[1] - posterior.prior_theta[1]) / 2
        half = np.dot(alpha * weight, half.T)
        missing += half + half.T
    return missing


def _between_items(
    posterior: ChunkPosterior,
    node_weights: np.ndarray,
    weight: np.ndarray,
    terms: list[tuple[Response, np.ndarray, np.ndarray]],
    edges: np.ndarray,
) -> np.ndarray:
    """E[score scoreᵀ] between different items, whose classes are independent given θ."""
    product, (nodes, people) = np.zeros((edges[-1], edges[-1])), posterior.joint.shape
    if len(terms) == 1:
        return product
    batch = max(BATCH_CELLS // (nodes * edges[-1]), 128)
    for start in range(0, people, batch):
        some = slice(start, start + batch)
        weights = node_weights[:, None] * posterior.joint[:, some] / posterior.marginal[some]
        live = np.flatnonzero(weights.max(axis=1) > NEGLIGIBLE)
        root = np.sqrt(np.maximum(weights[live], NEGLIGIBLE**2) / weight[some])
        given_theta = np.empty((edges[-1], *root.shape), root.dtype)
        for first, last, (response, x, h) in zip(edges, edges[1:], terms, strict=False):
            evidence, classes, middle = response.evidence[:, some], response.classes[live], first + x.shape[1]
            np.matmul(classes, (x[:, :, some] * evidence[:, None]).swapaxes(0, 1), out=given_theta[first:middle])
            np.matmul(h[live].transpose(2, 0, 1) * classes, evidence, out=given_theta[middle:last])
            given_theta[first:last] *= response.cavity[live, some] / root
        flat = given_theta.reshape(edges[-1], root.size)
        for first, last in pairwise(edges[:-1]):
            product[first:last, last:] += np.dot(flat[first:last], flat[last:].T)
    return product + product.T
