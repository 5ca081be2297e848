"""Tables as CSV files. Text stays text, and numbers stay numbers.

Arrow turns whole columns into text several times as fast as pandas, but its own CSV writer quotes every text.
"""

import codecs
import re
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import groupby

import numpy as np
import orjson
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_BLOCK = 2**15  # rows at a time, so that their text stays in the processor's cache
_AHEAD = 2  # blocks
_WRITERS = ThreadPoolExecutor(_AHEAD)
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")

Pieces = list[pa.Array | str]  # of a row's text: each is a column, or the same in every row


def csv_bytes(table: pd.DataFrame, *, for_excel: bool = False) -> bytes:
    """The table as UTF-8 CSV. Excel needs a byte order mark to read accents; scripts are better off without one."""
    return b"".join([codecs.BOM_UTF8 if for_excel else b"", *csv_blocks(table)])


def csv_blocks(table: pd.DataFrame) -> Iterator[bytes]:
    """`csv_bytes` in parts, which a file can take as they come."""
    yield (",".join(_quoted(str(name)) for name in table.columns) + "\r\n").encode()
    yield from written_rows(table, _csv_rows)


def _csv_rows(rows: pd.DataFrame) -> Pieces:
    return [pc.binary_join_element_wise(*(_cells(column) for _, column in rows.items()), ","), "\r\n"]


def written_rows(table: pd.DataFrame, pieces: Callable[[pd.DataFrame], Pieces]) -> Iterator[pa.Buffer]:
    """The rows' UTF-8 text, in blocks. The next are made while the caller stores or compresses these."""
    ahead: deque[Future[pa.Buffer]] = deque()
    for first in range(0, len(table), _BLOCK):
        ahead.append(_WRITERS.submit(lambda rows: _joined(pieces(rows)), table.iloc[first : first + _BLOCK]))
        if len(ahead) > _AHEAD:
            yield ahead.popleft().result()
    yield from (block.result() for block in ahead)


def _joined(pieces: Pieces) -> pa.Buffer:
    merged: Pieces = []
    for same, some in groupby(pieces, lambda piece: isinstance(piece, str)):
        run = list(some)
        merged += ["".join(run)] if same else run
    rows = pc.binary_join_element_wise(*merged, "")
    return rows.buffers()[2][: pc.sum(pc.binary_length(rows)).as_py()]


def has_decimals(column: pd.Series) -> bool:
    """Whether it holds numbers finer than the halves that scores come in."""
    if column.dtype.kind != "f":
        return False
    halves = 2 * column.to_numpy(float)
    return bool((np.floor(halves) < halves).any())


def as_text(column: pd.Series, special: str, escape: Callable[[str], str]) -> pa.Array:
    """Each value as text or null. The few that match the pattern `special` go through `escape`."""
    if has_decimals(column) and not np.isinf(numbers := np.ascontiguousarray(column, float)).any():
        listed = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]  # twice as fast as Arrow's cast
        text, missing = pc.split_pattern(pa.array([listed], pa.string()), ",").values, np.isnan(numbers)
        return pc.if_else(missing, None, text) if missing.any() else text
    if column.dtype.kind in "iuf":
        return pa.array(column).cast(pa.string())
    text = pa.chunked_array(pa.array(column.astype(str))).combine_chunks().cast(pa.string())
    marked = pc.match_substring_regex(text, special).fill_null(False)
    escaped = pa.array(map(escape, text.filter(marked).to_pylist()), pa.string())
    return pc.replace_with_mask(text, marked, escaped) if len(escaped) else text


def _cells(column: pd.Series) -> pa.Array:
    return as_text(column, r'^[\s=+\-@]|[",\r\n]', _quoted).fill_null("")


def _quoted(text: str) -> str:
    """Text that a spreadsheet would run as a formula also gets an apostrophe."""
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search('[",\r\n]', text) else text
