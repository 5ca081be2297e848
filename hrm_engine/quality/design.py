"""The people's independent reads as the linear model takes them: who read what, as integer arrays."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from hrm_engine.arithmetic import ratio
from hrm_engine.ratings.record import Ratings

BORROWED_READS = 4  # an item's unit leans on the other items' by this many reads, so that it is never zero


def opens(*keys: np.ndarray) -> np.ndarray:
    """Where a run of equal keys begins."""
    first = np.ones(len(keys[0]), bool)
    first[1:] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return first


@dataclass(frozen=True, eq=False)
class Design:
    """A response is an examinee's work on an item, a cell is a rater on an item, and a sitting is a rater with an
    examinee. Validity papers count as responses, which link their readers, but are not `live`."""

    rows: np.ndarray  # per read: its row of `Ratings.table`
    score: np.ndarray  # per read: (score - centre) / unit
    response: np.ndarray  # per read, rising
    cell: np.ndarray  # per read
    sitting: np.ndarray  # per read
    item: np.ndarray  # per response
    examinee: np.ndarray  # per response
    live: np.ndarray  # per response
    cell_item: np.ndarray  # per cell
    cell_rater: np.ndarray  # per cell; 0 throughout where the file has no rater ids
    centre: np.ndarray  # per item: the mean score
    unit: np.ndarray  # per item: the scores' standard deviation
    span: np.ndarray  # per item: the length of its scale

    @classmethod
    def of(cls, ratings: Ratings) -> Self:
        table, raters = ratings.table, len(ratings.labels("rater"))
        keyed = ratings.labels("item").isin(ratings.settings.multiple_choice)
        rows = np.flatnonzero(ratings.independent & ~table["engine"].to_numpy() & ~keyed[ratings.codes("item")])
        codes = [ratings.codes(name) for name in ("item", "examinee", "rater")]
        rows = rows[opens(*(code[rows] for code in codes))]  # nobody is their own second reader
        item, examinee, rater = (code[rows].astype(np.intp) for code in codes)
        first, score = opens(item, examinee), table["score"].to_numpy()[rows]
        cell, cells = pd.factorize(item * raters + (0 if ratings.anonymous else rater), sort=True)

        key = examinee * raters + rater
        order, sitting = np.argsort(key, kind="stable"), np.empty(len(rows), np.intp)
        sitting[order] = np.cumsum(opens(key[order])) - 1

        span = np.array([scale.points[-1] - scale.points[0] or 1 for scale in ratings.scales.values()], float)
        count = np.bincount(item, minlength=len(span))
        centre = ratio(np.bincount(item, score, len(span)), count)
        score = score - centre[item]
        squares = np.bincount(item, score**2, len(span))
        usual = (squares / span**2).sum() / max(len(rows), 1) or 1.0
        unit = np.sqrt((squares + BORROWED_READS * usual * span**2) / (count + BORROWED_READS))
        live = table["true_level"].to_numpy()[rows[first]] < 0
        by_read = (rows, score / unit[item], np.cumsum(first) - 1, cell, sitting)
        return cls(*by_read, item[first], examinee[first], live, cells // raters, cells % raters, centre, unit, span)

    def as_one_item(self) -> Self:
        """With one lean for each rater."""
        item, one = np.zeros_like(self.item), np.ones(1)
        rater, raters = pd.factorize(self.cell_rater)
        cells = {"cell": rater[self.cell], "cell_item": np.zeros_like(raters), "cell_rater": raters}
        return replace(self, item=item, centre=one, unit=one, span=one, **cells)

    @cached_property
    def readers(self) -> np.ndarray:
        """Per response."""
        return np.bincount(self.response)

    @cached_property
    def read_item(self) -> np.ndarray:
        return self.item[self.response]

    @cached_property
    def incidence(self) -> sparse.csr_array:
        """Responses × cells."""
        starts = np.r_[0, self.readers.cumsum()]
        return sparse.csr_array((np.ones(len(self.cell)), self.cell, starts), (len(self.item), len(self.cell_item)))

    def mean(self, values: np.ndarray) -> np.ndarray:
        """From a value per read to each response's mean."""
        return np.bincount(self.response, values) / self.readers

    def by_item(self, item: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(item, values, len(self.unit)).astype(float)

    def centred(self, leans: np.ndarray) -> np.ndarray:
        """A value per cell, less its item's mean."""
        return leans - ratio(self.by_item(self.cell_item, leans), self.by_item(self.cell_item))[self.cell_item]

    def same_readers(self, chosen: np.ndarray | float = 1.0) -> np.ndarray:
        """Per examinee: 1 if the same people read all of their (chosen) responses, and 0 if nobody read two."""
        part = chosen / self.readers
        owner = np.zeros(self.sitting.max(initial=-1) + 1, np.intp)
        owner[self.sitting] = self.examinee[self.response]
        alone = np.bincount(self.examinee, part)
        shared = np.bincount(owner, np.bincount(self.sitting, part[self.response]) ** 2) - alone
        possible = np.bincount(self.examinee, np.sqrt(part)) ** 2 - alone
        return ratio(shared, possible - 1e-12).clip(0, 1)

    @cached_property
    def linked(self) -> np.ndarray:
        """Per cell: a number for its item and its connected set, the raters whom shared responses join."""
        rater, again = self.cell_rater[self.cell], np.flatnonzero(~opens(self.response))
        size = self.cell_rater.max(initial=0) + 1
        links = sparse.coo_array((np.ones(len(again), bool), (rater[again], rater[again - 1])), (size, size))
        return pd.factorize(self.cell_item * size + connected_components(links, directed=False)[1][self.cell_rater])[0]
