"""The log posterior and its gradient: layers and priors around the one likelihood, as a function of one vector.

The vector holds each item's rows of unit parameters, then the shared parameters: item layers' and priors' centres.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from hrm_engine.model.data import Chunk, Reads, first_alike, make_chunks
from hrm_engine.model.items import node_weights
from hrm_engine.model.layer import ItemLayer, LogTable, RaterLayer
from hrm_engine.model.likelihood import Expected, Tables, expect
from hrm_engine.model.priors import RaterPrior


@dataclass(frozen=True, eq=False)
class Part:
    """One item of a model."""

    reads: Reads
    raters: RaterLayer
    prior: RaterPrior
    item: ItemLayer
    group: np.ndarray  # (units,): each unit's connected group


@dataclass(frozen=True, eq=False)
class Place:
    """Where a part's parameters are."""

    rows: slice  # in the vector
    shape: tuple[int, int]  # units × (the rater layer's parameters, then any caseload shift)
    width: int  # the rater layer's parameters
    item: np.ndarray  # among the shared parameters
    centre: np.ndarray

    def of(self, vector: np.ndarray) -> np.ndarray:
        return vector[self.rows].reshape(self.shape)


@dataclass(frozen=True, eq=False)
class PartPoint:
    """A part at one point. Its counts are expected ones, and include the priors' pseudo-counts."""

    units: np.ndarray
    item: np.ndarray
    centre: np.ndarray
    rater_table: LogTable
    item_table: LogTable
    rater_counts: np.ndarray
    item_counts: np.ndarray
    unit_gradient: np.ndarray  # of everything but the prior's density
    rater_prior: float  # the log prior of the units and their centre


@dataclass(frozen=True, eq=False)
class Point:
    vector: np.ndarray
    log_likelihood: float
    log_posterior: float
    gradient: np.ndarray
    tables: Tables
    expected: Expected
    parts: list[PartPoint]


@dataclass(frozen=True, eq=False)
class Model:
    parts: list[Part]
    nodes: np.ndarray
    chunks: list[Chunk]
    people: np.ndarray  # examinee codes; within the model, a person is a place in this array
    alike: np.ndarray  # by person: the one in the chunks who stands for them
    places: list[Place]
    shared: slice
    start: np.ndarray
    class_constant: float  # the paper's B2
    caseloads: bool
    precision: type = np.float64  # of the passes over the ratings

    @classmethod
    def of(cls, parts: list[Part], nodes: np.ndarray, class_constant: float = 0.0, caseloads: bool = False) -> Self:
        shared: dict[object, tuple[int, float]] = {}

        def claim(values: np.ndarray, names: tuple[str | None, ...] = ()) -> np.ndarray:
            keys = [name or object() for name in (*names, *[None] * len(values))]
            slots = [shared.setdefault(key, (len(shared), value)) for key, value in zip(keys, values, strict=False)]
            return np.array([index for index, _ in slots], int)

        places, rows, used = [], [], 0
        for part in parts:
            units = np.pad(part.raters.start(), ((0, 0), (0, int(caseloads))))
            item, centre = claim(part.item.start(), part.item.tied), claim(part.prior.start())
            width = units.shape[1]
            places.append(Place(slice(used, used + units.size), (len(units), width), width - caseloads, item, centre))
            rows.append(units.ravel())
            used += units.size
        start = np.concatenate([*rows, [value for _, value in shared.values()]])
        people = np.sort(pd.unique(np.concatenate([part.reads.person for part in parts])))
        reads = [replace(part.reads, person=np.searchsorted(people, part.reads.person)) for part in parts]
        alike = first_alike(reads)
        chunks = make_chunks(reads, len(nodes), np.bincount(alike, minlength=len(alike)))
        shared_slice = slice(used, len(start))
        return cls(parts, nodes, chunks, people, alike, places, shared_slice, start, class_constant, caseloads)

    @property
    def patterns(self) -> int:
        """The number of examinees who differ in their raters or scores."""
        return sum(len(chunk.person) for chunk in self.chunks)

    def with_priors(self, priors: list[RaterPrior]) -> Self:
        return replace(self, parts=[replace(part, prior=prior) for part, prior in zip(self.parts, priors, strict=True)])

    @cached_property
    def _node_pseudo_counts(self) -> np.ndarray:
        return self.class_constant * node_weights(self.nodes)[:, None]

    def at(self, vector: np.ndarray, expected: Expected | None = None) -> Point:
        """One pass over the ratings, unless `expected` is known from a model that differs only in its priors."""
        shared, layers, by_cell = vector[self.shared], [], []
        for part, place in zip(self.parts, self.places, strict=True):
            units = place.of(vector)
            raters = part.raters.table(units[:, : place.width])
            layers.append((raters, part.item.table(shared[place.item])))
            cells = np.empty((*raters.log_p.shape[:2], raters.log_p.shape[2] + self.caseloads), self.precision)
            cells[:, :, : raters.log_p.shape[2]] = raters.log_p
            cells[:, :, raters.log_p.shape[2] :] = units[:, None, place.width :]
            by_cell.append(cells.reshape(-1, cells.shape[2]))
        curves: list[np.ndarray] = [np.exp(item.log_p).astype(self.precision) for _, item in layers]
        tables = Tables(self.nodes, by_cell, curves, self.caseloads)
        expected = expected or expect(self.chunks, tables)

        log_likelihood, log_prior, gradient, points = expected.log_likelihood, 0.0, np.zeros_like(vector), []
        for number, (part, place, (raters, item)) in enumerate(zip(self.parts, self.places, layers, strict=True)):
            count, scores, classes = raters.log_p.shape
            cells = expected.raters[number].reshape(count, scores, classes + self.caseloads)
            rater_pseudo, item_pseudo = part.prior.pseudo_counts(), self._node_pseudo_counts / classes
            rater_counts = cells[:, :, :classes] + part.reads.known + rater_pseudo
            item_counts = expected.classes[number] + item_pseudo
            by_unit = np.concatenate([raters.gradient(rater_counts), cells[:, :, classes:].sum(axis=1)], axis=1)
            values = place.of(vector), shared[place.item], shared[place.centre]
            density = part.prior.density(values[0], values[2])
            log_likelihood += np.vdot(part.reads.known, raters.log_p)
            rater_prior = density.value + (rater_pseudo * raters.log_p).sum()
            log_prior += rater_prior + (item_pseudo * item.log_p).sum()
            place.of(gradient)[:] = by_unit + density.units
            gradient[self.shared][place.item] += item.gradient(item_counts)
            gradient[self.shared][place.centre] += density.centre
            points.append(PartPoint(*values, raters, item, rater_counts, item_counts, by_unit, rater_prior))
        return Point(vector, log_likelihood, log_likelihood + log_prior, gradient, tables, expected, points)
