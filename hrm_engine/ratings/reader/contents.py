"""What each column's cells are like: enough to tell what it could hold, never to say that it does."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hrm_engine.ratings import cells
from hrm_engine.ratings.reader import limits
from hrm_engine.ratings.reader.sheet import Sheet
from hrm_engine.ratings.reader.vocabulary import is_missing
from hrm_engine.ratings.scales import MISSING_NUMBERS

_LABELS = 1_000  # a column's first so many distinct cells show what it is like
_LONGEST_ID = 150  # characters; a column called "essay" may hold the essay itself


@dataclass(frozen=True)
class Contents:
    distinct: int  # values, leaving out empty cells
    full: bool = False  # hardly a cell is empty
    words: frozenset[str] = frozenset()  # in lower case, if the cells are a few words
    prose: bool = False
    dated: bool = False
    nested: bool = False  # the cells are JSON
    numeric: bool = False
    serial: bool = False  # numbers that count rows or name things
    low: float = np.nan  # the range of all but the rarest numbers
    high: float = np.nan
    regular: bool = False  # the numbers are not nearly all finer than half points

    @property
    def marks(self) -> bool:
        """Whether these numbers could be scores."""
        return self.numeric and not self.serial

    @property
    def labels(self) -> bool:
        """Whether the cells could be ids, and are no scores in numbers."""
        return self.distinct > 1 and not (self.marks or self.prose or self.dated or self.nested)


def sheet_contents(sheet: Sheet) -> dict[str, Contents]:
    """All columns' cells are looked at together, since there may be thousands of columns."""
    shown = [column.categories[:_LABELS] for column in sheet.columns.values()]
    labels = shown[0].append(shown[1:])
    cell = {
        "number": (number := cells.numbers(labels)),
        "code": np.isin(number, MISSING_NUMBERS),
        "given": ~is_missing(labels),
        "length": labels.str.len().to_numpy(),
        "word": labels.str.slice(0, 60).str.lower().to_numpy(object),
        "dated": cells.matches(labels, r".{0,20}(\d:\d\d|\d+[/.-]\w+[/.-]\d).{0,40}"),
        "padded": cells.matches(labels, r"0\d\d+"),
        "nested": cells.matches(labels, r"""(?s)\[?\{["'].*|\[.*\]"""),
    }
    ends = np.cumsum([0, *map(len, shown)])
    return {
        name: _contents(column, {kind: values[start:end] for kind, values in cell.items()})
        for (name, column), start, end in zip(sheet.columns.items(), ends, ends[1:], strict=False)
    }


def _contents(column: pd.Categorical, cell: dict[str, np.ndarray]) -> Contents:
    number, given = cell["number"], cell["given"]
    every = cells.counts(column)[:_LABELS]
    counts = every * given
    distinct, numeric = len(column.categories) - int((~given).sum()), np.isfinite(number)
    if not distinct:
        return Contents(0)
    full = bool(every[cell["length"] == 0].sum() < 0.1 * len(column))
    wordy = given & ~numeric & (cell["length"] > 2)  # shorter words may be codes
    if counts[numeric].sum() <= counts[wordy].sum() or (wordy.sum() > 2 and counts[wordy].sum() > counts.sum() / 4):
        mostly = {kind: bool(counts[cell[kind]].sum() > counts.sum() / 2) for kind in ("dated", "nested")}
        few = distinct <= limits.SCALE_POINTS and not any(mostly.values())
        prose = bool(np.average(cell["length"], weights=counts) > _LONGEST_ID)
        return Contents(distinct, full, frozenset(cell["word"][given] if few else ()), prose, **mostly)
    usual = numeric & ~cell["code"]
    order = np.flatnonzero(usual if usual.any() else numeric)
    order = order[np.argsort(number[order])]
    share = np.cumsum(counts[order]) / counts[order].sum()
    slips = min(0.25, 0.01 + 1.5 / counts[order].sum())
    low, high = number[order[np.searchsorted(share, [slips, 1 - slips])]]
    regular = counts[order] @ (number[order] * 2 % 1 == 0) > 0.2 * counts[order].sum()
    # Categories come in order of appearance, so a count rises by one from each to the next.
    counting = distinct > 10 and np.mean(np.diff(number[numeric]) == 1) > 0.9
    unique = distinct == len(column) > 10 and np.ptp(number[numeric]) == distinct - 1
    padded = counts[cell["padded"]].sum() > counts.sum() / 10 and distinct > 10
    serial = bool(counting or unique or padded or high >= limits.MARKS)
    return Contents(distinct, full, numeric=True, serial=serial, low=low, high=high, regular=bool(regular))


def values(column: pd.Categorical) -> np.ndarray:
    """Each row's number; NaN for codes and empty cells."""
    number = cells.numbers(column.categories)
    usual = ~np.isin(number, MISSING_NUMBERS) & (np.abs(number) < 1e9)
    return cells.recoded(column, np.where(usual, number, np.nan).astype(np.float32))
