"""Find the table in a grid of cells: its header, and the rows that are titles, units or totals."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
import pandas as pd
import pyarrow as pa

from hrm_engine.errors import InputError
from hrm_engine.ratings import cells
from hrm_engine.ratings.reader.names import role_of
from hrm_engine.ratings.reader.sheet import Sheet, clean, clean_column, make_sheet
from hrm_engine.wording import counted, quoted

_SEARCHED_ROWS = 60
_COMPARED_COLUMNS = 20
_SUMMARY = re.compile(
    r"((grand|column) )?(totals?|sum|mean|average|avg|median|count|sd|st\.? ?dev)\.?:?", re.IGNORECASE
)


@dataclass(frozen=True, eq=False)
class Grid:
    """Every cell of a text file or a worksheet, from row 1."""

    name: str
    columns: list[pa.ChunkedArray]
    lengths: np.ndarray | None = None  # cells per row of a text file whose rows differ in length


def find_table(grid: Grid, header_row: int | None) -> Sheet:
    depth = (header_row or 0) + _SEARCHED_ROWS
    top = [list(map(clean, row)) for row in zip(*(column[:depth].to_pylist() for column in grid.columns), strict=True)]
    if not any(map(any, top)):
        raise InputError(f"{quoted([grid.name])} is empty. Export the ratings again.")
    if header_row and header_row > len(top):
        raise InputError(f"{quoted([grid.name])} has no row {header_row} to take column names from.")
    first, last = _header_rows(top, header_row)
    names = _two_rows(top[first], top[last]) if first < last else top[last]
    start = next(at for at, row in enumerate(top) if any(row))
    notes = [f"The column names are in row {last + 1}; the rows above it are not read."] if start < first else []
    if not header_row and _like_the_rest(top[start:]):
        names, first, last, notes = [""] * len(names), start, start - 1, ["No row holds column names."]
    with ThreadPoolExecutor(2) as threads:
        columns = list(threads.map(_encoded, (column[last + 1 :] for column in grid.columns)))
    rows = np.arange(last + 1, len(grid.columns[0])) + 1
    if grid.lengths is not None:
        _refuse_long_rows(grid.name, columns, rows, grid.lengths[max(first, last)])
    sheet = replace(make_sheet(grid.name, names, columns, rows), notes=tuple(notes))
    return _without_extra_rows(sheet, {name for name in top[last] if any(names) and name and not _is_number(name)})


def _encoded(column: pa.ChunkedArray) -> pd.Categorical:
    encoded = column.dictionary_encode().combine_chunks()
    return clean_column(encoded.indices.to_numpy(), cells.index(encoded.dictionary))


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(cells.NUMBER, text.replace(",", ".")))


def _like_the_rest(top: list[list[str]]) -> bool:
    """Whether the first row is a rating too: it has numbers, other than 1, 2, 3, and is written as the rows below."""
    first, *rest = [[re.sub(r"\d", "0", cell) for cell in row] for row in top]
    if not rest or not any(map(_is_number, first)) or top[0] == [str(at + 1) for at in range(len(first))]:
        return False
    return all(cell in below for cell, below in zip(first, zip(*rest, strict=True), strict=True))


def _header_rows(top: list[list[str]], stated: int | None) -> tuple[int, int]:
    """The first and last row of the header, which has two rows where one alone would repeat or lack names."""
    at = stated - 1 if stated else _likeliest_header(top)
    below = top[at + 1] if at + 1 < len(top) else []
    if below and _continues(top[at], below):
        return at, at + 1
    if at and len(set(top[at - 1]) - {""}) > 1 and _continues(top[at - 1], top[at]):
        return at - 1, at
    return at, at


def _likeliest_header(top: list[list[str]]) -> int:
    """Of the rows about as wide as the table, the first with the most known column names."""
    widths = [sum(map(bool, row)) for row in top]
    usual = np.median([width for width in widths if width])
    wide = [at for at, row in enumerate(top) if widths[at] >= 0.6 * usual and len(set(row) - {""}) > 1]
    known = [0 if any(map(_is_number, top[at])) else len(set(map(role_of, top[at][:50])) - {None}) for at in wide]
    if not wide:
        return next(at for at, width in enumerate(widths) if width)
    return max(zip(known, wide, strict=True), key=lambda pair: (pair[0], min(widths[pair[1]], usual - 1), -pair[1]))[1]


def _continues(upper: list[str], lower: list[str]) -> bool:
    """Whether `lower` repeats the same names under each heading of `upper`, as traits do under raters."""
    names = [cell for cell in lower if cell]
    if any(map(_is_number, names)) or len(set(names)) == len(names) or len(set(names)) < 2:
        return False
    spanned = any(low and (not up or upper.count(up) > 1) for up, low in zip(upper, lower, strict=True))
    both = [name for name in _two_rows(upper, lower) if name]
    return spanned and len(set(both)) == len(both)


def _two_rows(upper: list[str], lower: list[str]) -> list[str]:
    headings: Iterator[str] = accumulate(upper, lambda left, cell: cell or left)
    return [
        f"{heading} / {low}" if lower.count(low) > 1 and low and heading else low or up
        for heading, up, low in zip(headings, upper, lower, strict=True)
    ]


def _refuse_long_rows(name: str, columns: list[pd.Categorical], rows: np.ndarray, width: int) -> None:
    """A separator inside a value moves the later cells into the wrong columns."""
    long = np.any([cells.filled(column) for column in columns[width:]], axis=0)
    if long.any():
        raise InputError(
            f"{quoted([name])} has {counted(int(long.sum()), 'row')} with more cells than the {width} column names, "
            f"first row {rows[long][0]}. Put quotes around values that hold the separator, or name every column."
        )


def _without_extra_rows(sheet: Sheet, header: set[str]) -> Sheet:
    """Drop the header where pasted exports repeat it, a row of units below it, and totals at the foot."""
    columns, size = list(sheet.columns.values()), len(sheet)
    if not size:
        return sheet
    echoes = np.zeros(size, np.int16)
    for column in columns[:_COMPARED_COLUMNS]:
        echoes += cells.holds(column, header)
    extra = echoes >= max(2, min(len(header), _COMPARED_COLUMNS))
    for at in range(min(2, size - 1)):
        if not (extra[at] or _describes_columns(columns, at)):
            break
        extra[at] = True
    for at in range(size - 1, max(0, size - 6), -1):
        if not _SUMMARY.fullmatch(next(column[at] for column in columns if column[at])) or _recurs(columns, at):
            break
        extra[at] = True
    if not extra.any():
        return sheet
    numbers = quoted(sheet.rows[extra]).replace("'", "")
    note = f"{counted(int(extra.sum()), 'row')} of headings or totals, not read: row {numbers}."
    kept = {name: cells.in_use(column[~extra]) for name, column in sheet.columns.items()}
    return replace(sheet, columns=kept, rows=sheet.rows[~extra], notes=(*sheet.notes, note))


def _describes_columns(columns: list[pd.Categorical], at: int) -> bool:
    """Whether a row has words in the columns of numbers, and no cell that could belong to a rating."""
    row = [column[at] for column in columns]
    if any(map(_is_number, row)) or any(re.fullmatch(r"[A-Z]{1,2}|[Bb]lank", cell) for cell in row):
        return False
    later = [set(column[at + 1 : at + _SEARCHED_ROWS]) - {""} for column in columns]
    numeric = [sum(map(_is_number, values)) > len(values) / 2 for values in later]
    return any(cell and number for cell, number in zip(row, numeric, strict=True)) and not _recurs(columns, at)


def _recurs(columns: list[pd.Categorical], at: int) -> bool:
    """Whether a word in this row, such as a rater's name, is in other rows of its column too."""
    return any(column[at] and not _is_number(column[at]) and (column == column[at]).sum() > 1 for column in columns)
