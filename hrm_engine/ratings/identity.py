"""What makes two ratings the same, what becomes of repeats, and names that may be one person's."""

import re

import numpy as np
import pandas as pd
from rapidfuzz import process
from rapidfuzz.distance import OSA

from hrm_engine.ratings import cells
from hrm_engine.ratings.reasons import Reason

IDENTITY = ("examinee", "item", "rater", "read", "attempt", "time")
_COMPARED = 3_000  # names; in a larger crowd, ids are not typed


def repeat_reasons(key: np.ndarray, source: np.ndarray, row: np.ndarray, value: np.ndarray) -> np.ndarray:
    """A `Reason` for each rating, where `key` stands for its `IDENTITY`.

    The last source that holds a key decides it. There, identical rows count once and conflicting rows not at all.
    """
    reasons = np.zeros(len(key), np.int8)
    at = np.lexsort((row, -source, key))
    opens = np.r_[True, key[at][1:] != key[at][:-1]]
    group = np.cumsum(opens) - 1
    first = at[opens][group]
    newest, differs = source[at] == source[first], value[at] != value[first]
    conflict = np.bincount(group, newest & differs)[group] > 0
    reasons[at] = np.select(
        [conflict & newest, conflict | differs, ~opens], [Reason.CONFLICT, Reason.REPLACED, Reason.REPEATED]
    )
    return reasons


def alike(column: pd.Categorical) -> dict[str, str]:
    """Each spelling that differs from a commoner one only in case, spaces or a final "." or ".0", and that one."""
    labels = column.categories
    if labels.str.isdigit().all():
        return {}
    plain = labels.str.lower().str.replace(r"\s+|\.$", "", regex=True).str.replace(r"^(\d+)\.0+$", r"\1", regex=True)
    if plain.equals(labels):
        return {}
    at = np.flatnonzero(plain.duplicated(keep=False))
    found = pd.DataFrame({"label": labels[at], "plain": plain[at], "count": cells.counts(column)[at]})
    found = found.sort_values(["count", "label"], ascending=[False, True])
    usual = found.groupby("plain")["label"].transform("first")
    return {label: name for label, name in zip(found["label"], usual, strict=True) if label != name}


def near_spellings(column: pd.Categorical) -> dict[str, str]:
    """Those that are `alike`, and each rare name that is one slip of the keys from a common one.

    Names that differ in a number or an initial, as R12 and R13 or Rater A and Rater B, are different people.
    """
    found, counts = alike(column), dict(zip(column.categories, cells.counts(column), strict=True))
    by_tags: dict[tuple[str, ...], list[str]] = {}
    for name in sorted(counts, key=counts.__getitem__, reverse=True)[:_COMPARED]:
        by_tags.setdefault(tuple(re.findall(r"\d+\w{0,2}|\b\w{1,2}\b", name.replace("_", " ").lower())), []).append(
            name
        )
    for names in by_tags.values():
        for rare, usual in np.argwhere(
            process.cdist(names, names, scorer=OSA.distance, processor=str.lower, score_cutoff=1) == 1
        ):
            if 3 * counts[names[rare]] <= counts[names[usual]]:
                found.setdefault(names[rare], names[usual])
    return found
