"""`Sheet`: one table of a file as clean text, whatever its format."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import PurePath

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hrm_engine.ratings import cells
from hrm_engine.ratings.reader import limits

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\u200e\u200f\u2060\ufeff]")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF0D, 0xFF5B) if chr(code).isalnum() or code < 0xFF0F}


@dataclass(frozen=True, eq=False)
class Sheet:
    name: str  # the file, and for one of a workbook's several sheets "file [sheet]"
    title: str  # the sheet's own name, or the file's without its extension
    columns: dict[str, pd.Categorical]
    rows: np.ndarray  # each row's number, counted as a spreadsheet does
    notes: tuple[str, ...] = ()
    tab: str = ""  # a worksheet's name

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def row_names(self) -> pd.Categorical:
        """Ids for a table that has none. They hold the file's name, as another file's first row is other work."""
        return cells.from_codes(np.arange(len(self)), [f"{self.title} {at}" for at in range(1, len(self) + 1)])

    def head(self, rows: int) -> pd.DataFrame:
        shown = {name: list(column[:rows]) for name, column in self.columns.items()}
        return pd.DataFrame(shown, index=self.rows[:rows])


def clean(text: str) -> str:
    """Text without the differences that nobody can see: outer spaces, kinds of space, how accents are stored."""
    if text.isascii() and text.isprintable():
        return text.strip()
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).translate(_FULL_WIDTH)
    return re.sub(r"[^\S ]+", " ", text).strip()


def clean_column(codes: np.ndarray, labels: pd.Index) -> pd.Categorical:
    raw = pa.array(labels.array)
    unusual = np.flatnonzero(~np.asarray(pc.and_(pc.ascii_is_printable(raw), pc.equal(raw, pc.ascii_trim(raw, " ")))))
    if len(unusual):
        text = labels.to_numpy(object)
        text[unusual] = [clean(label) for label in text[unusual]]
        merged, labels = cells.index(text).factorize()
        codes = merged[codes]
    return cells.from_codes(codes, labels)


def cell_text(value: object) -> str:
    """A typed cell as it would be written: 3.0 is 3."""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else f"{Decimal(str(value + 0)):.0f}" if value % 1 == 0 else f"{value:.15g}"
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None else str(value).encode(errors="replace").decode()


def typed_column(values: pd.Series) -> pd.Categorical:
    if values.dtype == object:  # may hold lists, or both 1 and "1"
        values = values.map(cell_text, na_action="ignore")
    codes, distinct = values.factorize()
    if distinct.dtype.kind == "f" or isinstance(distinct, pd.CategoricalIndex):
        distinct = pd.Index([cell_text(value) for value in distinct])
    labels = cells.index(distinct.astype(str))
    if (codes < 0).any():
        codes, labels = codes + 1, labels.insert(0, "")
    merged, labels = labels.factorize()
    return clean_column(merged[codes], labels)


def frame_sheet(name: str, frame: pd.DataFrame, first_row: int) -> Sheet:
    """A table that already has column names. An index that has a name is a column too."""
    limits.check_size(len(frame), frame.shape[1], name)
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = [" / ".join(filter(None, map(cell_text, n))) if isinstance(n, tuple) else cell_text(n) for n in frame]
    columns = [typed_column(frame.iloc[:, at]) for at in range(len(names))]
    return make_sheet(name, [clean(text) for text in names], columns, np.arange(len(frame)) + first_row)


def make_sheet(name: str, names: Sequence[str], columns: Sequence[pd.Categorical], rows: np.ndarray) -> Sheet:
    """A sheet without its empty rows and its empty unnamed columns, in which each column has a name of its own."""
    named = {
        label: column
        for given, label, column in zip(names, _distinct(names), columns, strict=True)
        if given or cells.filled(column).any()
    }
    used = np.zeros(len(rows), bool)
    for column in named.values():
        used |= cells.filled(column)
    if not used.all():
        named, rows = {label: cells.in_use(column[used]) for label, column in named.items()}, rows[used]
    return Sheet(name, PurePath(name).stem, named, rows)


def _distinct(names: Sequence[str]) -> list[str]:
    """Repeated names are numbered, so rater, score, rater, score reads as two slots."""
    total, seen = Counter(names), Counter[str]()
    result: dict[str, None] = {}
    for place, name in enumerate(names, 1):
        seen[name] += 1
        label = f"(column {place})" if not name else name if total[name] == 1 else f"{name} {seen[name]}"
        while label in result:
            label += "'"
        result[label] = None
    return list(result)
