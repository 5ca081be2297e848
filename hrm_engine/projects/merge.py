"""Many exports as one table, and what each of them changed."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from hrm_engine.ratings import TIDY_COLUMNS, Ratings, cells
from hrm_engine.ratings.reader.times import time_values
from hrm_engine.ratings.reasons import TEXT, Reason
from hrm_engine.settings import Settings

IDENTITY = ["examinee", "item", "rater", "read", "time"]
CONTENT = ["score", "rater_type", "team", "group", "true_score"]


def merged(exports: Iterable[pd.DataFrame], settings: Settings) -> pd.DataFrame:
    """Tidy tables, oldest first, without the ratings that an export only says again.

    `build_ratings` would count those once too, but would list every one as left out. What an export changes stays in,
    and `build_ratings` lets it replace the older rating.
    """
    tables: list[pd.DataFrame] = []
    for number, export in enumerate(exports):
        tables.append(export.assign(export=np.int32(number)))
        # Thinning as we go keeps weeks of cumulative exports within a few times the size of the last.
        if sum(map(len, tables)) > max(3 * len(tables[0]), 1_000_000) and len(tables) > 1:
            tables = [_thinned(tables, settings)]
    return _thinned(tables, settings) if len(tables) > 1 else tables[0]


def _thinned(tables: list[pd.DataFrame], settings: Settings) -> pd.DataFrame:
    text = {name: cells.stack([table[name].array for table in tables]) for name in TIDY_COLUMNS if name != "row"}
    numbers = {name: np.concatenate([table[name] for table in tables]) for name in ("row", "export")}
    time = pd.factorize(time_values(text["time"].categories))[0][text["time"].codes] + 1
    rater = cells.translate(text["rater"], settings.merge)
    others = [text[name].codes for name in ("examinee", "item", "read", "attempt") if name in text]
    key = cells.combine(*others, rater.codes, time)
    order = np.argsort(key, kind="stable")
    key, export = key[order], numbers["export"][order]
    # A statement is all that one export says about one rating: one row, unless the export repeats itself.
    opens = np.r_[True, (key[1:] != key[:-1]) | (export[1:] != export[:-1])]
    content = pd.util.hash_array(cells.combine(*(text[name].codes for name in CONTENT))[order] + 1)
    said, about = np.add.reduceat(content, np.flatnonzero(opens)), key[opens]
    news = np.r_[True, (about[1:] != about[:-1]) | (said[1:] != said[:-1])]
    keep = np.empty(len(key), bool)
    keep[order] = news[np.cumsum(opens) - 1]
    return pd.DataFrame({name: column[keep] for name, column in (text | numbers).items()})


def corrections(ratings: Ratings) -> pd.DataFrame:
    """A row per score that a later export replaced: examinee, item, rater, old, old_source, new, new_source.

    `new` is what stands now; it is empty if that is no usable score.
    """
    old = ratings.excluded[ratings.excluded["reason"] == TEXT[Reason.REPLACED]]
    table = ratings.table
    new = table[table["examinee"].isin(old["examinee"].unique())]
    as_text = dict.fromkeys(["examinee", "item", "rater", "read", "source"], "str")
    old = old[[*IDENTITY, "value", "source"]].astype(as_text | {"value": "str"})
    new = new[[*IDENTITY, "level", "source"]].astype(as_text)
    labels = pd.DataFrame(
        [(item, level, label) for item, scale in ratings.scales.items() for level, label in enumerate(scale.labels)],
        columns=["item", "level", "new"],
    )
    both = old.rename(columns={"value": "old", "source": "old_source"}).merge(
        new.merge(labels).rename(columns={"source": "new_source"}), on=IDENTITY, how="left"
    )
    return both[["examinee", "item", "rater", "old", "old_source", "new", "new_source"]].fillna("")
