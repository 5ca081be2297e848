"""The posterior's covariance, as a square root that whitens the optimiser and gives the standard errors.

With D the units' own blocks of the information H, and Z a few directions that span the ways in which many units move
together, H⁻¹ ≈ D⁻¹ + Z [(ZᵀHZ)⁻¹ - (ZᵀDZ)⁻¹] Zᵀ. It is exact where Z spans everything, as it does for a small pool.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from hrm_engine.model.constants import EXACT_PARAMETERS, GROUP_DIRECTIONS, RIDGE, WORK_BUDGET
from hrm_engine.model.information import Coarse, coarse_information, direction_columns, pulls
from hrm_engine.model.posterior import Model, Point


@dataclass(frozen=True, eq=False)
class Covariance:
    """Of one item's units: Cov(row j, row k) = [j = k] blocks_j + directions_j gain directions_kᵀ."""

    blocks: np.ndarray  # (units, width, width)
    directions: np.ndarray  # (units, width, count)
    gain: np.ndarray  # (count, count)

    def within(self, units: np.ndarray | slice = slice(None)) -> np.ndarray:
        directions = self.directions[units]
        return self.blocks[units] + directions @ self.gain @ directions.mT

    def standard_errors(self) -> np.ndarray:
        return np.sqrt(np.diagonal(self.within(), axis1=1, axis2=2).clip(min=0))

    def with_mean(self) -> np.ndarray:
        """Cov(row j, the mean row), shape (units, width, width)."""
        return self.blocks / len(self.blocks) + self.directions @ (self.gain @ self.directions.mean(axis=0).T)

    def variances(self, weights: np.ndarray) -> np.ndarray:
        """Of weighted sums over all the rows; `weights` has the shape (units, width, sums)."""
        along = np.tensordot(weights, self.directions, ((0, 1), (0, 1)))
        return (weights * (self.blocks @ weights)).sum(axis=(0, 1)) + np.vecdot(along @ self.gain, along)

    def plus(self, directions: np.ndarray) -> Covariance:
        """With a further independent error of one standard deviation along each of these directions."""
        gain = block_diag(self.gain, np.eye(directions.shape[2]))
        return Covariance(self.blocks, np.concatenate([self.directions, directions], axis=2), gain)


@dataclass(frozen=True, eq=False)
class Curvature:
    """R with R Rᵀ ≈ H⁻¹: R = roots (I + bases mixing basesᵀ), where the shared parameters are all in the bases."""

    model: Model
    roots: list[np.ndarray]  # per item, (units, width, width): a square root of D⁻¹
    bases: list[np.ndarray]  # per item, (units × width, count), orthonormal
    shared_scale: np.ndarray
    coarse_root: np.ndarray  # the symmetric square root of the whitened (ZᵀHZ)⁻¹

    def _mix(self, vector: np.ndarray) -> np.ndarray:
        """Overwrites the vector."""
        places, mixed = self.model.places, vector
        along = [vector[place.rows] @ basis for place, basis in zip(places, self.bases, strict=True)]
        coarse = np.concatenate([*along, vector[self.model.shared]])
        change = self.coarse_root @ coarse - coarse
        for place, basis in zip(places, self.bases, strict=True):
            mixed[place.rows] += basis @ change[: basis.shape[1]]
            change = change[basis.shape[1] :]
        mixed[self.model.shared] += change
        return mixed

    def step(self, whitened: np.ndarray) -> np.ndarray:
        """R y."""
        step = self._mix(whitened.copy())
        for place, root in zip(self.model.places, self.roots, strict=True):
            place.of(step)[:] = np.matvec(root, place.of(step))
        step[self.model.shared] *= self.shared_scale
        return step

    def whiten(self, gradient: np.ndarray) -> np.ndarray:
        """Rᵀ g: the gradient in units of standard errors."""
        scaled = np.empty_like(gradient)
        for place, root in zip(self.model.places, self.roots, strict=True):
            place.of(scaled)[:] = np.vecmat(place.of(gradient), root)
        scaled[self.model.shared] = gradient[self.model.shared] * self.shared_scale
        return self._mix(scaled)

    def of_units(self, item: int) -> Covariance:
        root, basis = self.roots[item], self.bases[item]
        first, count = sum(one.shape[1] for one in self.bases[:item]), basis.shape[1]
        rows = self.coarse_root[first : first + count]
        return Covariance(root @ root.mT, root @ basis.reshape(*root.shape[:2], count), rows @ rows.T - np.eye(count))

    def of_shared(self) -> np.ndarray:
        rows = self.coarse_root[len(self.coarse_root) - len(self.shared_scale) :] * self.shared_scale[:, None]
        return rows @ rows.T


def matrix_power(matrices: np.ndarray, power: float, floor: float) -> np.ndarray:
    """Of symmetric matrices, with their eigenvalues raised to at least `floor`."""
    values, vectors = np.linalg.eigh(matrices)
    return (vectors * np.maximum(values, floor)[..., None, :] ** power) @ vectors.mT


def _inverse_root(matrices: np.ndarray, floor: float) -> np.ndarray:
    """Away from a maximum an eigenvalue can be negative; its size still gives the scale of a step."""
    values, vectors = np.linalg.eigh(matrices)
    return (vectors / np.sqrt(np.maximum(np.abs(values), floor))[..., None, :]) @ vectors.mT


def curvature(model: Model, point: Point, blocks: list[np.ndarray], coarse: Coarse, floor: float = 1e-7) -> Curvature:
    """Add the priors to the likelihood's information and factor the sum."""
    columns, first_shared = direction_columns(coarse.directions)
    matrix, roots, bases, whitening = coarse.matrix.copy(), [], [], []
    for number, (part, place, at) in enumerate(zip(model.parts, model.places, point.parts, strict=True)):
        directions, own, centre = coarse.directions[number], columns[number], first_shared + place.centre
        precision, (link, within) = part.prior.precision(at.units), part.prior.centre_precision(at.units)
        if not precision.any():
            precision = precision + RIDGE * np.eye(place.shape[1])
        matrix[np.ix_(own, own)] += np.tensordot(directions, precision @ directions, ((0, 1), (0, 1)))
        matrix[np.ix_(own, centre)] = np.tensordot(directions, link, ((0, 1), (0, 1)))
        matrix[np.ix_(centre, own)] = matrix[np.ix_(own, centre)].T
        matrix[np.ix_(centre, centre)] = within
        roots.append(_inverse_root(blocks[number] + precision, RIDGE))
        whitened = (np.linalg.inv(roots[-1]) @ directions if len(own) else directions).reshape(at.units.size, len(own))
        whitening.append(_orthonormalising(whitened))
        bases.append(whitened @ whitening[-1])
    matrix[first_shared:, first_shared:] += RIDGE * np.eye(len(matrix) - first_shared)
    shared_scale = np.abs(matrix.diagonal()[first_shared:]).clip(min=RIDGE) ** -0.5
    for _ in ("rows", "columns"):  # Tᵀ matrix T, where T has a block for each item
        by_item = [one.T @ matrix[own] for one, own in zip(whitening, columns, strict=True)]
        matrix = np.concatenate([*by_item, shared_scale[:, None] * matrix[first_shared:]]).T
    return Curvature(model, roots, bases, shared_scale, _inverse_root(matrix, floor))


def _orthonormalising(columns: np.ndarray) -> np.ndarray:
    """T such that columns @ T is an orthonormal basis of their span."""
    gram = columns.T @ columns
    scale = 1 / np.sqrt(gram.diagonal() + 1e-300)
    values, vectors = np.linalg.eigh(gram * np.outer(scale, scale))
    kept = values > 1e-7
    return scale[:, None] * vectors[:, kept] / np.sqrt(values[kept])


def starting_curvature(model: Model, point: Point) -> Curvature:
    """From the expected complete-data information, which is safe far from the maximum."""
    size = len(point.vector[model.shared])
    blocks, matrix = [], np.zeros((size, size))
    for part, place, at in zip(model.parts, model.places, point.parts, strict=True):
        expected = at.rater_counts.sum(axis=1, keepdims=True) * np.exp(at.rater_table.log_p)
        block = 0.3 * np.eye(place.shape[1]) + np.zeros((place.shape[0], 1, 1))
        block[:, : place.width, : place.width] += at.rater_table.outer(expected)
        block[:, place.width :, place.width :] += part.reads.frequencies.sum(axis=1)[:, None, None] / 2
        blocks.append(block)
        expected = at.item_counts.sum(axis=1, keepdims=True) * np.exp(at.item_table.log_p)
        matrix[np.ix_(place.item, place.item)] += at.item_table.outer(expected)
    nothing = [np.zeros((*place.shape, 0)) for place in model.places]
    return curvature(model, point, blocks, Coarse(nothing, matrix + 0.3 * np.eye(size)))


def slow_directions(
    model: Model, point: Point, complete: list[np.ndarray], blocks: list[np.ndarray], rough: bool
) -> Coarse:
    """The information along the directions that D alone gets wrong.

    They are: each connected group's units all taking one step; and how each unit would respond, on its own, to such a
    step by the others, to a change in the item's parameters, and to a move of the pool's centre. The first kind alone
    is `rough`: good enough to steer the optimiser, at a fraction of the cost.
    """
    size = len(point.vector)
    if size <= EXACT_PARAMETERS[0 if rough else 1] and len(model.nodes) * model.patterns * size**2 <= WORK_BUDGET:
        every = [np.eye(place.shape[0] * place.shape[1]) for place in model.places]
        directions = [one.reshape(*place.shape, len(one)) for one, place in zip(every, model.places, strict=True)]
        return coarse_information(model, point, complete, directions)
    together = []
    for part, place in zip(model.parts, model.places, strict=True):
        members = np.minimum(part.group, GROUP_DIRECTIONS)
        membership = members[:, None] == np.unique(members)
        together.append(np.kron(membership[:, None], np.eye(place.shape[1], place.width)))
        if (circles := part.prior.moves_together()) is not None:
            together[-1] = np.concatenate([together[-1], circles], axis=2)
    if rough:
        return coarse_information(model, point, complete, together)
    directions = []
    for number, pull in enumerate(pulls(model, point, together)):
        prior, units, step = model.parts[number].prior, point.parts[number].units, together[number]
        if pull.shape[2]:
            pull[:, :, : step.shape[2]] -= (complete[number] - blocks[number]) @ step
        inverse = _inverse_root(blocks[number] + prior.precision(units), RIDGE)
        causes = np.concatenate([pull, prior.centre_precision(units)[0]], axis=2)
        directions.append(np.concatenate([step, inverse @ inverse @ causes], axis=2) if len(units) else step)
    return coarse_information(model, point, complete, directions)
