"""Which ratings are compared with which: one item's reads as integer arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from hrm_engine.classical.pairs import Pairs, one_hot
from hrm_engine.errors import InputError
from hrm_engine.ratings.record import Ratings, Scale

Against = Literal["second", "validity", "backread", "final"]


@dataclass(frozen=True, eq=False)
class ItemReads:
    """One item's ratings. Every array has an entry per rating, and every mask picks some of them."""

    ratings: Ratings
    item: str
    rows: slice  # of `ratings.table`

    @property
    def scale(self) -> Scale:
        return self.ratings.scales[self.item]

    @property
    def points(self) -> np.ndarray:
        return np.array(self.scale.points, float)

    def column(self, name: str) -> np.ndarray:
        return self.ratings.table[name].iloc[self.rows].to_numpy()

    def codes(self, name: str) -> np.ndarray:
        return self.ratings.codes(name)[self.rows].astype(np.int64)

    def kind(self, read: str) -> np.ndarray:
        return (self.ratings.table["read"].iloc[self.rows] == read).to_numpy()

    @cached_property
    def rater(self) -> np.ndarray:
        return self.codes("rater")

    @cached_property
    def level(self) -> np.ndarray:
        return self.column("level").astype(np.int64)

    @cached_property
    def response(self) -> np.ndarray:
        """The responses numbered 0..n-1, in the table's order."""
        return np.cumsum(np.diff(self.codes("examinee"), prepend=-1) != 0) - 1

    @cached_property
    def validity(self) -> np.ndarray:
        """Every read of a paper with a true score, also where the rater met the paper again later."""
        return self.column("true_level") >= 0

    @cached_property
    def blind(self) -> np.ndarray:
        """Independent reads of examinees' responses, one per rater, without third reads that a discrepancy prompted."""
        blind = self.ratings.independent[self.rows] & ~self.validity
        third = blind & self.kind("third")
        if third.any() and not self._routine(third, blind & ~third & ~self.column("engine")):
            blind &= ~third
        return self.once_each(blind)

    @cached_property
    def human(self) -> np.ndarray:
        """The blind reads by people. Only these serve as second reads."""
        return self.blind & ~self.column("engine")

    def once_each(self, mask: np.ndarray, last: bool = False) -> np.ndarray:
        """The mask with only a rater's first or last read of each response: nobody is their own second reader."""
        at, mask = np.flatnonzero(mask), mask.copy()
        again = (np.diff(self.response[at]) == 0) & (np.diff(self.rater[at]) == 0)
        mask[(at[:-1] if last else at[1:])[again]] = False
        return mask

    def per_response(self, mask: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        """Each response's count of the masked reads, or their sum of `values`."""
        return np.bincount(self.response[mask], None if values is None else values[mask], self.response[-1] + 1)

    def counts(self, mask: np.ndarray) -> sparse.csr_array:
        """The masked reads, counted by response and level."""
        at = (self.response[mask], self.level[mask])
        return sparse.csr_array((np.ones(len(at[0])), at), shape=(self.response[-1] + 1, len(self.scale)))

    def focal(self, against: Against) -> np.ndarray:
        """The reads that can be set against this kind of reference."""
        return self.validity if against == "validity" else self.blind

    def pairs(
        self,
        focal: np.ndarray,
        against: Against = "second",
        comparison: np.ndarray | None = None,
        comparisons: int = 1,
    ) -> Pairs:
        """The focal reads against their reference. `comparison` gives each rating's row in the result."""
        at, size = np.flatnonzero(focal), len(self.scale)
        if against == "validity":
            others = one_hot(self.column("true_level")[at], size)
        elif against == "second":
            own = one_hot(self.level[at], size)
            own.data *= self.human[at]
            others = self.counts(self.human)[self.response[at]] - own
        else:
            others = self._split_counts(self.kind(against) & self.column("latest"))[self.response[at]]
        row = np.zeros(len(at), int) if comparison is None else comparison[at]
        # Each serving of a validity paper is a test of its own.
        response = at if against == "validity" else self.response[at]
        return Pairs.build(row, response, self.level[at], others, self.points, comparisons)

    def _split_counts(self, mask: np.ndarray) -> sparse.csr_array:
        """As `counts`, but a final score of 2.5 is half a 2 and half a 3: rounding it up would make everyone severe."""
        place = np.interp(self.column("score")[mask], self.points, np.arange(len(self.scale)))
        at = (np.tile(self.response[mask], 2), np.r_[np.floor(place), np.ceil(place)].astype(int))
        return sparse.csr_array((np.r_[1 - place % 1, place % 1], at), shape=(self.response[-1] + 1, len(self.scale)))

    def _routine(self, third: np.ndarray, earlier: np.ndarray) -> bool:
        """Whether most responses get a third read even when the earlier readers agree."""
        agreed = (self.per_response(earlier) > 1) & (np.diff(self.counts(earlier).indptr) == 1)
        return bool(2 * np.count_nonzero(self.per_response(third)[agreed]) > agreed.sum())


def item_reads(ratings: Ratings, item: str) -> ItemReads:
    if item not in ratings.scales:
        raise InputError(f"There is no item called '{item}'. The items are: {', '.join(ratings.scales)}.")
    codes = ratings.codes("item")
    code = codes.dtype.type(ratings.labels("item").get_loc(item))
    return ItemReads(ratings, item, slice(codes.searchsorted(code), codes.searchsorted(code, side="right")))


def rated_items(ratings: Ratings) -> list[str]:
    """The items that raters score, or all of them if a key scores every one."""
    return [item for item in ratings.scales if item not in ratings.settings.multiple_choice] or list(ratings.scales)


def each_item(ratings: Ratings) -> Iterator[ItemReads]:
    return (item_reads(ratings, item) for item in rated_items(ratings))


def stack(tables: list[pd.DataFrame], first: list[str]) -> pd.DataFrame:
    """The items' tables as one, with the named columns first."""
    table = pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
    return table[first + [name for name in table if name not in first]]
