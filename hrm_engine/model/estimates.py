"""What a fit keeps of a `Solution`: arrays by item, with integer codes and no labels."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from hrm_engine.model.constants import CENTRE_SD, STEEPEST_A, WIDENING
from hrm_engine.model.curvature import Covariance
from hrm_engine.model.data import Chunk, over_chunks
from hrm_engine.model.items import Curves, node_weights
from hrm_engine.model.layer import ItemLayer, RaterLayer
from hrm_engine.model.likelihood import chunk_posterior
from hrm_engine.model.optimise import Solution
from hrm_engine.model.panels import Panel
from hrm_engine.model.pooled_prior import PooledPrior
from hrm_engine.model.recipe import rough_sizes
from hrm_engine.model.sdt import SignalDetection
from hrm_engine.model.starts import Mode, Optima, emptied_classes

WITH_HALO = "One rater scored several traits, so a includes their halo and may be too high."
LOST_TO_HALO = "a and b are left empty: one rater scored several traits, and halo cannot be told from proficiency."
TOO_STEEP = "a and b are left empty: the items go together so closely that a has no upper bound."


@dataclass(frozen=True, eq=False)
class RaterEstimates:
    """The U raters of one panel. For the SDT layer a row is (log d, t_1 .. t_K-1), and a t may be infinite."""

    panel: Panel
    layer: RaterLayer
    estimate: np.ndarray  # (U, P)
    covariance: Covariance
    caseload: np.ndarray  # (U, M): the expected number of each rater's ratings in each class

    @property
    def sdt(self) -> SignalDetection:
        """The layer, for code that serves only SDT raters."""
        assert isinstance(self.layer, SignalDetection)
        return self.layer


@dataclass(frozen=True, eq=False)
class ItemEstimates:
    humans: RaterEstimates
    engines: RaterEstimates | None
    posterior: np.ndarray  # (R, M): P(class | ratings) for the responses of `humans.panel.reads`
    optima: Optima = field(default_factory=Optima)

    @property
    def sizes(self) -> np.ndarray:
        """The share of the item's responses in each class; of its validity papers, if it has nothing else."""
        counts = self.posterior.sum(axis=0) if len(self.posterior) else self.humans.caseload.sum(axis=0)
        return counts / counts.sum()

    @property
    def emptied(self) -> np.ndarray:
        """The classes, from 0, that hold next to nothing although the raters use their part of the scale."""
        reads = self.humans.panel.reads
        return emptied_classes(self.sizes, rough_sizes(reads)) if len(reads.level) else np.zeros(0, int)


class Height(NamedTuple):
    """How well a model fits, and with how many free parameters."""

    log_likelihood: float
    log_posterior: float
    parameters: int

    @classmethod
    def of(cls, solution: Solution) -> Height:
        model, point = solution.model, solution.point
        items = {index for place in model.places for index in place.item}
        raters = sum(part.raters.free_parameters() for part in model.parts)
        return cls(float(point.log_likelihood), float(point.log_posterior), raters + len(items))

    @classmethod
    def total(cls, heights: list[Height]) -> Height:
        log_likelihood, log_posterior, parameters = np.sum(heights, axis=0).tolist()
        return cls(log_likelihood, log_posterior, round(parameters))


@dataclass(frozen=True, eq=False)
class Estimates:
    items: dict[int, ItemEstimates]  # by item code, for the items that humans rated
    units: pd.DataFrame  # `rater_groups`
    traits: str  # "joint" or "separate"
    item_parameters: pd.DataFrame  # item (code), parameter, estimate, se, note
    item_layers: dict[int, tuple[Curves, np.ndarray]]  # with their parameters, for the items that measure θ
    theta: np.ndarray  # (examinees, 2): posterior mean and SD by examinee code; NaN where θ is not identified
    modes: dict[tuple[str, int], Mode]  # by stage and item
    log_likelihood: float
    log_posterior: float
    parameters: int
    alone: list[Height]  # of each item on its own, where the raters were fitted item by item
    gradient: float  # the largest element over every stage of the fit, in units of standard errors
    converged: bool

    def curves_at(self, theta: np.ndarray) -> dict[int, np.ndarray]:
        """P(class | θ), shape (len(theta), M), for the items that measure θ."""
        return {
            code: np.exp(replace(layer, nodes=theta).table(parameters).log_p)
            for code, (layer, parameters) in self.item_layers.items()
        }

    @property
    def nodes(self) -> np.ndarray:
        """The finest grid of θ that any item was fitted on."""
        return max((layer.nodes for layer, _ in self.item_layers.values()), key=len, default=np.zeros(1))

    @cached_property
    def item_curves(self) -> dict[int, np.ndarray]:
        return self.curves_at(self.nodes)


def rater_estimates(solution: Solution, number: int, panel: Panel) -> RaterEstimates:
    layer, at = solution.model.parts[number].raters, solution.point.parts[number]
    estimate, source = layer.complete(at.units[:, : solution.model.places[number].width])
    fitted, unit = solution.curvature.of_units(number), np.arange(len(estimate))[:, None]
    blocks = fitted.blocks[unit[:, :, None], source[:, :, None], source[:, None]]
    covariance = Covariance(blocks, fitted.directions[unit, source], fitted.gain)
    if isinstance(prior := solution.model.parts[number].prior, PooledPrior):
        covariance = _widened(covariance, panel, prior)
    caseload = (at.rater_counts - solution.model.parts[number].prior.pseudo_counts()).sum(axis=1)
    return RaterEstimates(panel, layer, estimate, covariance, caseload)


def _widened(covariance: Covariance, panel: Panel, prior: PooledPrior) -> Covariance:
    """Allow that the curvature at the mode overstates how well the pool as a whole is placed among the classes.

    The fit is nearly periodic in that place, so it flattens away from the mode, and the learned scales share in the
    error. The pool's mean criteria get a further error, and each rater moves with that mean as the fit says. So does
    each circle's severity against the others'.
    """
    ratings, known = panel.units["n"].sum(), panel.reads.known.sum()
    factor = (WIDENING[0] * (ratings - known) + WIDENING[1] * (ratings - panel.units["shared"].sum())) / ratings
    with_mean = covariance.with_mean()[:, :, 1:]
    mean = with_mean[:, 1:].mean(axis=0)
    extra = min(factor * mean.diagonal().mean(), CENTRE_SD**2)
    shape = np.linalg.cholesky((np.eye(len(mean)) + 1) / 2)  # half of it is common to all the criteria
    of_pool = np.sqrt(extra) * with_mean @ np.linalg.solve(mean, shape)
    steps = prior.circle_severities
    contrasts = steps / steps.sum(axis=(0, 1)) - steps.sum(axis=2, keepdims=True) / max(steps.sum(), 1)
    of_circles = steps * np.sqrt(factor * covariance.variances(contrasts))
    return covariance.plus(np.concatenate([of_pool, of_circles], axis=2))


def latent_posteriors(solution: Solution) -> tuple[list[np.ndarray], np.ndarray]:
    """Each part's class probabilities by response, and the mean and SD of θ for the model's `people`."""
    model, tables = solution.model, solution.point.tables
    classes = [np.empty((len(part.reads.person), part.reads.known.shape[2])) for part in model.parts]
    theta = np.full((len(model.alike), 2), np.nan)

    def work(chunk: Chunk) -> None:
        posterior = chunk_posterior(chunk, tables)
        theta[chunk.person] = np.c_[posterior.theta[0], np.sqrt(posterior.theta[1].clip(min=0))]
        for response in posterior.responses:
            present = response.piece.response >= 0
            classes[response.piece.item][response.piece.response[present]] = response.posterior.T[present]

    for _ in over_chunks(work, model.chunks):
        pass
    for one, part in zip(classes, model.parts, strict=True):
        person, row = np.searchsorted(model.people, part.reads.person), np.zeros(len(model.alike), int)
        row[person] = np.arange(len(person))
        one[:] = one.take(row[model.alike[person]], axis=0)
    return classes, theta.take(model.alike, axis=0)


def item_parameters(solution: Solution, codes: list[int]) -> list[tuple[int, str, float, float]]:
    """Each item's named parameters and class sizes, with standard errors by the delta method."""
    covariance, weights, rows = solution.curvature.of_shared(), node_weights(solution.model.nodes), []
    for code, part, place, at in zip(
        codes, solution.model.parts, solution.model.places, solution.point.parts, strict=True
    ):

        def reported(values: np.ndarray, layer: ItemLayer = part.item) -> np.ndarray:
            return np.r_[list(layer.named(values).values()), weights @ np.exp(layer.table(values).log_p)]

        slope = _jacobian(reported, at.item)
        errors = np.sqrt(np.einsum("pi,ij,pj->p", slope, covariance[np.ix_(place.item, place.item)], slope))
        names = [*part.item.named(at.item), *(f"size{m + 1}" for m in range(at.item_counts.shape[1]))]
        rows += [(code, *row) for row in zip(names, reported(at.item), errors, strict=True)]
    return rows


def item_table(rows: list[tuple[int, str, float, float]], shared_readers: bool) -> pd.DataFrame:
    """item (code), parameter, estimate, se, note. An a that the ratings cannot measure is left empty, with its b's."""
    table = pd.DataFrame(rows, columns=["item", "parameter", "estimate", "se"]).assign(note="")
    is_a = table["parameter"] == "a"
    too_steep = table["item"].isin(table.loc[is_a & (table["estimate"].abs() > STEEPEST_A), "item"])
    empty = too_steep & ~table["parameter"].str.startswith("size")
    if shared_readers:
        table.loc[is_a, "note"] = WITH_HALO
    table.loc[empty, ["estimate", "se"]] = np.nan
    table.loc[empty, "note"] = LOST_TO_HALO if shared_readers else TOO_STEEP
    return table


def _jacobian(function: Callable[[np.ndarray], np.ndarray], values: np.ndarray, step: float = 1e-6) -> np.ndarray:
    return np.array([function(values + nudge) - function(values - nudge) for nudge in step * np.eye(len(values))]).T / (
        2 * step
    )
