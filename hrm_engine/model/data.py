"""Ratings as the likelihood takes them: sparse counts, in chunks of examinees that fit in the cache."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from hrm_engine.model.processes import cores, free_cores

CHUNK_CELLS = 350_000  # examinees × nodes × items in a chunk
CHUNK_EXAMINEES = (2048, 8192)


@dataclass(frozen=True, eq=False)
class Reads:
    """One item's responses, numbered 0..R-1, and their ratings. A unit is any source of scores: usually a rater."""

    person: np.ndarray  # (R,): whose response each is
    response: np.ndarray  # per rating, in rising order
    unit: np.ndarray  # per rating
    level: np.ndarray  # per rating
    known: np.ndarray  # (units, K, M): counts of further ratings whose class is known, and which have no θ
    fixed: np.ndarray | None = None  # (R, M): log evidence about each response's class from outside these ratings

    @classmethod
    def of_evidence(cls, person: np.ndarray, fixed: np.ndarray) -> Reads:
        """Responses with no raters to fit."""
        none, classes = np.zeros(0, int), fixed.shape[1]
        return cls(person, none, none, none, np.zeros((0, classes, classes)), fixed)

    @cached_property
    def frequencies(self) -> np.ndarray:
        """How often each unit gave each score, shape (units, K)."""
        units, scores, _ = self.known.shape
        counts = np.bincount(self.unit * scores + self.level, minlength=units * scores)
        return counts.reshape(units, scores) + self.known.sum(axis=2)

    def matrix(self, spare_rows: int = 0) -> sparse.csr_array:
        """Responses × (unit, score)."""
        units, scores, _ = self.known.shape
        starts = np.searchsorted(self.response, np.arange(len(self.person) + spare_rows + 1)).astype(np.int32)
        cells = (self.unit * scores + self.level).astype(np.int32)
        shape = len(starts) - 1, units * scores
        return sparse.csr_array((np.ones(len(cells), np.float32), cells, starts), shape=shape)


@dataclass(frozen=True, eq=False)
class Piece:
    """One item in one chunk, with a row for each of the chunk's n examinees."""

    item: int
    response: np.ndarray  # (n,): -1 where the examinee has none
    counts: sparse.csr_array  # (n, units × K)
    by_cell: sparse.csc_array  # its transpose, times the chunk's weights
    per_read: np.ndarray  # (n,): 1 / the number of ratings
    fixed: np.ndarray | None  # (M, n)
    kept: dict[np.dtype, tuple] = field(default_factory=dict)  # by precision, its evidence if that is all fixed


@dataclass(frozen=True, eq=False)
class Chunk:
    person: np.ndarray
    weight: np.ndarray  # (n,): how many examinees each stands for
    pieces: list[Piece]  # only the items that someone in the chunk took


def first_alike(items: Sequence[Reads]) -> np.ndarray:
    """By person, the first person who has the same scores from the same raters: the likelihood needs only that one.

    Patterns are told apart by a 64-bit sum of random keys, one for each item, rater and score.
    """
    pattern = np.zeros(_people(items), np.uint64)
    random_keys = np.random.PCG64(0).random_raw
    for reads in items:
        keys = random_keys(size=reads.known.shape[:2])
        np.add.at(pattern, reads.person[reads.response], keys[reads.unit, reads.level])
        if reads.fixed is not None:
            bits = pd.util.hash_array(reads.fixed.ravel()).reshape(reads.fixed.shape)
            pattern[reads.person] += bits @ random_keys(size=bits.shape[1])
    _, first, alike = np.unique(pattern, return_index=True, return_inverse=True)
    return first[alike]


def _people(items: Sequence[Reads]) -> int:
    return max(int(reads.person.max(initial=-1)) for reads in items) + 1


def make_chunks(items: Sequence[Reads], nodes: int, weight: np.ndarray | None = None) -> list[Chunk]:
    """Examinees who took the same items and scored alike go together, so that a chunk needs few items and nodes.

    `weight` is by person, and 1 unless given.
    """
    people = _people(items)
    weight = np.ones(people, np.float32) if weight is None else weight.astype(np.float32)
    taken, pattern, total = np.zeros(people), np.zeros(people), np.zeros(people)
    for number, reads in enumerate(items):
        taken[reads.person] += 1
        pattern[reads.person] += 0.5**number
        total += np.bincount(reads.person[reads.response], reads.level, people)
    wanted = np.flatnonzero(taken * weight)
    if not len(wanted):
        return []
    order = wanted[np.lexsort((total[wanted], pattern[wanted]))]
    size: float = np.clip(CHUNK_CELLS // (nodes * taken[order].mean()), *CHUNK_EXAMINEES)
    size = max(size, sum(reads.frequencies.size for reads in items) / 4)  # each chunk returns a sum for every cell
    chunks = [Chunk(person, weight[person], []) for person in np.array_split(order, max(round(len(order) / size), 1))]
    for number, reads in enumerate(items):
        response_of = np.full(people, -1, np.int32)
        response_of[reads.person] = np.arange(len(reads.person))
        matrix = reads.matrix(spare_rows=1)  # the last row, -1, is empty
        for chunk in chunks:
            response = response_of[chunk.person]
            if (response >= 0).any():
                counts = matrix[response]
                each = np.diff(counts.indptr)
                by_cell = sparse.csc_array(
                    (chunk.weight.repeat(each), counts.indices, counts.indptr), counts.shape[::-1]
                )
                fixed = None if reads.fixed is None else np.where(response >= 0, reads.fixed[response].T, 0).copy()
                per_read = 1 / each.clip(min=1).astype(np.float32)
                chunk.pieces.append(Piece(number, response, counts, by_cell, per_read, fixed))
    return chunks


@cache
def _threads(process: int) -> ThreadPoolExecutor:
    """A pool for each process: one that is forked would wait for ever for its parent's threads."""
    return ThreadPoolExecutor(cores())


def over_chunks[Job, Result](work: Callable[[Job], Result], chunks: Sequence[Job]) -> Iterator[Result]:
    """Results in the chunks' order, so that sums do not depend on the threads. Batches bound the memory, and let
    several fits take turns."""
    for first in range(0, len(chunks), 32):
        batch = chunks[first : first + 32]
        yield from _threads(os.getpid()).map(work, batch) if len(batch) > 1 and free_cores() > 1 else map(work, batch)
