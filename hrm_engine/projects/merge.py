"""Many exports as one table, and what each of them changed."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from hrm_engine.projects.matching import Matching, matched, renamed
from hrm_engine.ratings import IDENTITY, TIDY_COLUMNS, Ratings, cells, time_values
from hrm_engine.ratings.reasons import TEXT, Reason
from hrm_engine.settings import Settings

DESCRIPTIONS = ("rater_type", "team", "group", "true_score")
_OFFSET = r"[+-]\d\d:\d\d$"


def merged(exports: Iterable[tuple[pd.DataFrame, Matching]], settings: Settings) -> pd.DataFrame:
    """Tidy tables, oldest first, without the ratings that an export only says again.

    `build_ratings` would count those once too, but would list every one as left out. What an export changes stays in,
    and `build_ratings` lets it replace the older rating.
    """
    tables: list[pd.DataFrame] = []
    for number, (export, matching) in enumerate(exports):
        export = export.assign(export=np.int32(number))
        if tables and matching != Matching():
            tables = list(matched(_thinned(tables, settings), export, matching, settings))
        else:
            tables.append(renamed(export, matching.item))
        # Thinning as we go keeps weeks of cumulative exports within a few times the size of the last.
        if sum(map(len, tables)) > max(3 * len(tables[0]), 1_000_000):
            tables = [_thinned(tables, settings)]
    return _thinned(tables, settings)


def _thinned(tables: list[pd.DataFrame], settings: Settings) -> pd.DataFrame:
    if len(tables) == 1:
        return tables[0]
    text = {name: cells.stack([table[name].array for table in tables]) for name in TIDY_COLUMNS if name != "row"}
    numbers = {name: np.concatenate([table[name] for table in tables]) for name in ("row", "export")}
    identity = {name: text[name].codes for name in IDENTITY}
    clock = text["time"].categories.str.replace(_OFFSET, "", regex=True)
    identity["time"] = pd.factorize(time_values(clock))[0][text["time"].codes] + 1
    identity["rater"] = cells.translate(text["rater"], settings.merge).codes
    key = cells.combine(*identity.values())
    order = np.argsort(key, kind="stable")
    key, export = key[order], numbers["export"][order]
    text |= {name: _inherited(text[name], key, order) for name in DESCRIPTIONS}
    if not clock.equals(text["time"].categories):  # format 1 has times without their offsets: the newest form holds
        newest = np.empty(len(key), np.intp)
        newest[order] = order[np.searchsorted(key, key, side="right") - 1]
        text["time"] = text["time"][newest]
    # A statement is all that one export says about one rating: one row, unless the export repeats itself.
    opens = np.r_[True, (key[1:] != key[:-1]) | (export[1:] != export[:-1])]
    content = pd.util.hash_array(cells.combine(*(text[name].codes for name in ("score", *DESCRIPTIONS)))[order] + 1)
    said, about = np.add.reduceat(content, np.flatnonzero(opens)), key[opens]
    news = np.r_[True, (about[1:] != about[:-1]) | (said[1:] != said[:-1])]
    keep = np.empty(len(key), bool)
    keep[order] = news[np.cumsum(opens) - 1]
    return pd.DataFrame({name: column[keep] for name, column in (text | numbers).items()})


def _inherited(column: pd.Categorical, key: np.ndarray, order: np.ndarray) -> pd.Categorical:
    """An export that leaves out a rating's team or true score does not take it away. `key` is in `order`."""
    filled = cells.filled(column)
    if filled.all() or not filled.any():
        return column
    stands = filled[order] | np.r_[True, key[1:] != key[:-1]]
    source = np.empty(len(key), np.intp)
    source[order] = order[np.maximum.accumulate(np.arange(len(key)) * stands)]
    return column[source]


def corrections(ratings: Ratings) -> pd.DataFrame:
    """A row per score that a later export replaced: examinee, item, rater, old, old_source, new, new_source.

    `new` is what stands now; it is empty if that is no usable score.
    """
    old = ratings.excluded[ratings.excluded["reason"] == TEXT[Reason.REPLACED]]
    table = ratings.table
    new = table[table["examinee"].isin(old["examinee"].unique())]
    as_text = dict.fromkeys(["examinee", "item", "rater", "read", "attempt", "source"], "str")
    old = old[[*IDENTITY, "value", "source"]].astype(as_text | {"value": "str"})
    new = new[[*IDENTITY, "level", "source"]].astype(as_text)
    labels = pd.DataFrame(
        [(item, level, label) for item, scale in ratings.scales.items() for level, label in enumerate(scale.labels)],
        columns=["item", "level", "new"],
    )
    both = old.rename(columns={"value": "old", "source": "old_source"}).merge(
        new.merge(labels).rename(columns={"source": "new_source"}), on=list(IDENTITY), how="left"
    )
    return both[["examinee", "item", "rater", "old", "old_source", "new", "new_source"]].fillna("")
