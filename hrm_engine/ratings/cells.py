"""Columns of text kept as categories, so that each distinct value is handled once however often it occurs.

An empty cell is the category "", never a missing value.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

Text = dict[str, pd.Categorical]  # columns by name
LETTER = r"[^\x00-@\[-`{-¿–—−]"  # near enough, and a hundred times as quick to compile as \pL
_WORDED = rf"^(\d+)(?:(?: ?[–:=(] ?| - ?){LETTER}.*|[-. ] ?{LETTER}(?:[^\d ]+ ?){{1,5}})$|^{LETTER}\D*\((\d+)\)$"
_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?"


def index(texts: Iterable[str]) -> pd.Index:
    return pd.Index(list(texts) if isinstance(texts, Iterator) else texts, dtype=_TEXT)


def from_codes(codes: np.ndarray, labels: Iterable[str]) -> pd.Categorical:
    """`labels` must be distinct. The constructor would check that, in a third of the time to read a file."""
    dtype = pd.CategoricalDtype()
    dtype.__setstate__({"categories": index(labels), "ordered": False})  # as when a stored table is unpickled
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


def encoded(texts: Iterable[str]) -> pd.Categorical:
    return from_codes(*index(texts).factorize())


def constant(text: str, length: int) -> pd.Categorical:
    return from_codes(np.zeros(length, np.int8), [text])


def recoded(column: pd.Categorical, by_category: np.ndarray) -> np.ndarray:
    """Each cell's entry in `by_category`. Most columns of a file's tidy form hold one value throughout."""
    if len(column.categories) == 1:
        return np.full(len(column), by_category[0])
    return by_category.take(column.codes)  # for small integers, over twice as fast as indexing


def relabel(column: pd.Categorical, labels: Iterable[str]) -> pd.Categorical:
    """Give each category a new label; categories that get the same label become one."""
    new = index(labels)
    if new.equals(column.categories):
        return column
    codes, merged = new.factorize()
    return from_codes(recoded(column, codes.astype(column.codes.dtype)), merged)


def translate(column: pd.Categorical, words: dict[str, str]) -> pd.Categorical:
    return relabel(column, [words.get(label, label) for label in column.categories]) if words else column


def stack(columns: Sequence[pd.Categorical]) -> pd.Categorical:
    """Columns one below the other, with categories in order of first appearance."""
    first = columns[0]
    if len(columns) == 1:
        return first
    if all(column.categories is first.categories for column in columns):
        return pd.Categorical.from_codes(np.concatenate([c.codes for c in columns]), dtype=first.dtype, validate=False)
    codes, labels = first.categories.append([column.categories for column in columns[1:]]).factorize()
    starts = np.cumsum([0, *(len(column.categories) for column in columns)])
    codes = codes.astype(np.min_scalar_type(-len(labels) - 1))
    return from_codes(np.concatenate([recoded(c, codes[at:]) for at, c in zip(starts, columns, strict=False)]), labels)


def where(mask: np.ndarray, chosen: pd.Categorical, other: pd.Categorical) -> pd.Categorical:
    return stack([other, chosen])[np.arange(len(mask)) + len(mask) * mask] if mask.any() else other


def among(labels: pd.Index, wanted: Iterable[str]) -> np.ndarray:
    """As `labels.isin`, at a tenth of the cost per call."""
    found = pc.is_in(pa.array(labels, pa.large_string()), pa.array(list(wanted), pa.large_string()))
    return np.asarray(found)


def matches(labels: pd.Index, pattern: str) -> np.ndarray:
    """Which labels match in full."""
    return np.asarray(pc.match_substring_regex(pa.array(labels, pa.large_string()), f"^(?:{pattern})$"))


def replaced(labels: pd.Index, pattern: str, by: str) -> pd.Index:
    return index(pc.replace_substring_regex(pa.array(labels, pa.large_string()), pattern, by))


def holds(column: pd.Categorical, labels: Iterable[str]) -> np.ndarray:
    """Which cells are among `labels`."""
    wanted = among(column.categories, labels)
    return recoded(column, wanted) if wanted.any() else np.zeros(len(column), bool)


def filled(column: pd.Categorical) -> np.ndarray:
    return ~holds(column, [""])


def counts(column: pd.Categorical) -> np.ndarray:
    """How often each category occurs."""
    size = len(column.categories)
    return np.array([len(column)]) if size == 1 else np.bincount(column.codes, minlength=size)


def numbers(labels: pd.Index) -> np.ndarray:
    """Labels as numbers, with either decimal mark; NaN for the rest. "3 - Fair", "3 fair", "Fair (3)" are 3."""
    text = pa.array(labels, pa.large_string())
    if pc.all(pc.ascii_is_decimal(text)).as_py():  # the usual case
        return np.asarray(text.cast(pa.float64()))
    text = pc.replace_substring(pc.replace_substring(text, "−", "-"), ",", ".")
    text = pc.replace_substring_regex(text, _WORDED, r"\1\2")
    return np.asarray(pc.if_else(pc.match_substring_regex(text, f"^{NUMBER}$"), text, "nan").cast(pa.float64()))


def combine(*codes: np.ndarray) -> np.ndarray:
    """One integer per row that sorts as the rows of `codes` do, the first being the most significant."""
    key, size = np.zeros(len(codes[0]), np.int64), 1
    for part in codes:
        width = int(part.max(initial=0)) + 1
        if size * width >= 2**62:
            key, size = np.unique(key, return_inverse=True)[1], len(key)
        if width > 1:
            key *= width
            key += part
            size *= width
    return key


def join(columns: Sequence[pd.Categorical], mark: str = "_") -> pd.Categorical:
    """A key made of several columns, as `a_b`. It is empty only where all its parts are."""
    if len(columns) == 1:
        return columns[0]
    codes, keys = pd.factorize(combine(*(column.codes for column in columns)))
    example = np.empty(len(keys), np.int64)
    example[codes] = np.arange(len(codes))
    parts = [column.categories[column.codes[example]] for column in columns]
    labels = _joined(parts, mark)
    if not labels.is_unique:  # ("a_b", "c") and ("a", "b_c") are different keys
        labels = _joined([part.str.replace("\\", "\\\\").str.replace(mark, "\\" + mark) for part in parts], mark)
    return from_codes(codes, labels.where(labels != mark * (len(parts) - 1), ""))


def _joined(parts: list[pd.Index], mark: str) -> pd.Index:
    labels = parts[0]
    for part in parts[1:]:
        labels = labels + mark + part
    return labels


def natural_order(labels: pd.Index) -> np.ndarray:
    """The order that puts R2 before R10: by the text before a final number, then by that number."""
    text = pa.array(labels, pa.large_string())
    stem = pc.ascii_rtrim(text, "0123456789")
    keys = pa.table({"stem": stem, "length": pc.binary_length(text), "text": text})
    if len(text) and pc.all(pc.equal(stem, stem[0])).as_py():  # S001, S002, ..: numbers sort much faster than text
        digits = pc.utf8_slice_codeunits(text, len(stem[0].as_py()))
        length = np.asarray(pc.binary_length(digits))
        if 0 < length.min() <= length.max() < 18:
            return np.argsort(np.asarray(digits.cast(pa.int64())) + 10 ** length.astype(np.int64))
    return pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]).to_numpy()


def in_natural_order(column: pd.Categorical) -> pd.Categorical:
    """Only the categories in use, sorted, with empty cells as missing values."""
    used = np.flatnonzero((counts(column) > 0) & (column.categories != ""))
    used = used[natural_order(column.categories[used])]
    codes = np.full(len(column.categories), -1, column.codes.dtype)
    codes[used] = np.arange(len(used))
    same = np.array_equal(used, np.arange(len(codes)))
    return column if same else from_codes(recoded(column, codes), column.categories[used])


def in_use(column: pd.Categorical) -> pd.Categorical:
    """The column without the categories that no cell holds."""
    used = counts(column) > 0
    if used.all():
        return column
    return from_codes(recoded(column, (np.cumsum(used) - 1).astype(column.codes.dtype)), column.categories[used])


def dense(*codes: np.ndarray) -> np.ndarray:
    """Like `combine`, in numbers small enough to index an array."""
    key = combine(*codes)
    return key if key.max(initial=0) < 4 * len(key) else pd.factorize(key)[0]


def repeated(key: np.ndarray) -> int:
    """How many rows have a `dense` key that an earlier row has."""
    return len(key) - int(np.count_nonzero(np.bincount(key)))


def departures(key: np.ndarray, column: pd.Categorical) -> int:
    """About how many filled cells differ from the others with their `dense` key: 0 if the key settles the column."""
    given = filled(column)
    key, values = (key, column.codes) if given.all() else (key[given], column.codes[given])
    found = []
    for direction in (slice(None), slice(None, None, -1)):  # so that a slip in a key's first or last row counts once
        usual = np.zeros(key.max(initial=0) + 1, values.dtype)
        usual[key[direction]] = values[direction]
        found.append(np.count_nonzero(usual.take(key) != values))
    return int(min(found))
