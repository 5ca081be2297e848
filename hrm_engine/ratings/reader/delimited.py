"""CSV and its kin: bytes to a grid of cells."""

import csv
import re

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from hrm_engine.errors import InputError
from hrm_engine.ratings.reader import limits
from hrm_engine.ratings.reader.header import Grid
from hrm_engine.wording import quoted

_SAMPLE = 200_000  # characters
_QUOTED = re.compile(r'"[^"]*"')  # an essay's own commas and line breaks say nothing about the table


def decode(name: str, content: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    if not encoding and content.isascii() and b"\0" not in content:  # the usual case, and a tenth of its time
        encoding = "ascii"
    if not encoding:
        encoding = chardet.detect(content, max_bytes=len(content) + 1)["encoding"]
        if encoding is None:
            raise InputError(f"{quoted([name])} is not text. Save the ratings as CSV, Excel, Parquet or JSON Lines.")
        if not encoding.lower().startswith(("utf", "ascii")):  # one name said a thousand times is no language
            words = b"\n".join(dict.fromkeys(re.split(rb"[\r\n,;\t\d]+", content)))
            encoding = chardet.detect(words, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)[
                "encoding"
            ]
    try:
        return content.decode(encoding or "cp1252", errors="replace").removeprefix("\ufeff"), encoding or "cp1252"
    except (LookupError, UnicodeError) as error:
        raise InputError(f"There is no encoding called {quoted([encoding])}. Try 'cp1252' or 'utf-8'.") from error


def text_grid(name: str, text: str) -> Grid:
    sample = _QUOTED.sub("text", text[:_SAMPLE].replace("\0", ""))
    lines = [line for line in re.split(r"[\r\n]+", sample, maxsplit=40)[:40] if line]
    separator = _separator("\n".join(lines)[: _SAMPLE // 10])
    widths = [line.count(separator) + 1 for line in lines] or [1]
    try:
        limits.check_size(text.count("\n") or text.count("\r"), max(widths), name)
        columns, others = _parse(name, text, separator, int(np.bincount(widths).argmax()))
        rows = {number: next(csv.reader([line], delimiter=separator), []) for number, line in others.items()}
    except (pa.ArrowInvalid, csv.Error) as error:
        raise InputError(
            f"{quoted([name])} cannot be split into rows and columns. Look for a quotation mark that is never closed."
        ) from error
    grid = _with_rows(Grid(name, columns), rows) if rows else Grid(name, columns)
    if '"' in text:
        _refuse_open_quote(grid, separator, len(columns), unpaired=text.count('"') % 2 == 1)
    return grid


def _separator(sample: str) -> str:
    marks = [mark for mark in ",;\t|" if mark in sample]
    if len(marks) < 2:
        return "".join(marks) or ","
    import clevercsv  # slow to import

    dialect = clevercsv.Sniffer().sniff(sample, delimiters=marks)
    return (dialect and dialect.delimiter) or ","


def _parse(name: str, text: str, separator: str, width: int) -> tuple[list[pa.ChunkedArray], dict[int, str]]:
    """The rows that have `width` cells as columns, and the text of the others by position."""
    others: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        others[row.number - 1] = row.text
        return "skip" if len(others) <= limits.UNEVEN_ROWS else "error"

    names = [str(at) for at in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(text.encode() or b"\n"),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=2**22),  # threads lose row numbers
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    finally:
        what = f"rows of uneven length in {quoted([name])}"
        limits.check(len(others), limits.UNEVEN_ROWS, what, "Export it with the same number of cells in each row.")
    return table.columns, others


def _with_rows(grid: Grid, rows: dict[int, list[str]]) -> Grid:
    """Put the rows of other lengths back in their places."""
    even = len(grid.columns[0])
    lengths = np.full(even + len(rows), len(grid.columns))
    lengths[list(rows)] = list(map(len, rows.values()))
    limits.check_size(len(lengths), lengths.max(), grid.name)
    uneven = lengths != len(grid.columns)
    order = np.where(uneven, even + np.cumsum(uneven), np.cumsum(~uneven)) - 1
    columns = []
    for at in range(lengths.max()):
        chunks = grid.columns[at].chunks if at < len(grid.columns) else [pa.repeat("", even)]
        added = pa.array([row[at] if at < len(row) else "" for row in rows.values()], pa.string())
        columns.append(pa.chunked_array([*chunks, added]).take(order))
    return Grid(grid.name, columns, lengths)


def _refuse_open_quote(grid: Grid, separator: str, width: int, unpaired: bool) -> None:
    """A quote that is never closed turns the rows after it into one cell."""
    for column in grid.columns:
        broken = np.flatnonzero(pc.match_substring_regex(column, r"[\r\n]"))
        for at, text in zip(broken, column.take(broken).to_pylist(), strict=True):
            lines = re.split(r"[\r\n]+", text.strip())[1:]
            rows = [line.split(separator) for line in lines if line.count(separator) == width - 1]
            scored = sum(any(map(str.isdecimal, row)) for row in rows)  # unlike the lines of an essay
            if (rows and unpaired and at == len(column) - 1) or scored >= max(2, len(lines) - 1):
                raise InputError(
                    f"Row {at + 1} of {quoted([grid.name])} opens a quotation mark and does not close it, "
                    "which hides the rows below. Remove or close it."
                )
