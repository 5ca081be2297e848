"""Aliases for the names-hidden mode, and ratings in which they replace every name and id."""

import secrets
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from platformdirs import user_data_path

from dashboard.text import natural_order
from hrm_engine.ratings.record import Ratings
from hrm_engine.settings import Settings

# Letters and digits take turns, so that an alias is no word and nobody's initials.
_ALPHABETS = (np.array(list("BCDFGHJKLMNPQSTVWXZ")), np.array(list("23456789")))
_LONGEST = 17  # characters that a 64-bit hash can fill
_FORMS = {"rater": ("", 3), "team": ("Team ", 3), "examinee": ("E-", 9), "source": ("File ", 3)}
_SCORE_OR_CODE = r"[-+]?\d{0,3}(?:[.,]\d+)?|[A-Z]{1,2}"  # any other cell may be a remark about somebody
PRIVATE_COLUMNS = ("rater", "team", "examinee")


@cache
def _key() -> str:
    """This user's secret. Without one, anybody with a staff list could work the aliases out."""
    path = user_data_path("raterscope", appauthor=False) / "alias-key"
    try:
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
        if len(path.read_text()) != 16:
            path.write_text(secrets.token_urlsafe(12))
        return path.read_text()
    except OSError:  # a read-only home: the aliases then last as long as the process
        return secrets.token_urlsafe(12)


def aliases(ratings: Ratings, kind: str) -> pd.Series:
    """An alias by real name for each rater, team, examinee or source: first those in use, in the order of their codes.

    A name has the same alias in every file, but a longer one where two would otherwise be alike.
    """
    used = ratings.labels(kind).astype(str)
    unused = [rows[kind].dropna().unique() for rows in (ratings.excluded, ratings.unscored) if kind in rows]
    names = used.append(
        pd.Index([name for some in unused for name in some], dtype=str).difference([""]).difference(used)
    )
    prefix, shortest = _FORMS[kind]
    hashes = pd.util.hash_array(names.to_numpy(dtype=object), hash_key=_key(), categorize=False)
    result = pd.Series("", index=names, dtype=str)
    pending = np.arange(len(names))
    for length in range(shortest, _LONGEST + 1):
        tried = prefix + pd.Series(_spell(hashes[pending], length), dtype=str)
        result.iloc[pending] = tried.to_numpy()
        pending = pending[tried.duplicated(keep=False).to_numpy() | (names.get_indexer(tried) >= 0)]
        if not len(pending):
            break
    return result


def _spell(hashes: np.ndarray, length: int) -> np.ndarray:
    characters = np.empty((len(hashes), length), dtype="U1")
    for place in range(length):
        alphabet = _ALPHABETS[place % 2]
        hashes, digit = np.divmod(hashes, np.uint64(len(alphabet)))
        characters[:, place] = alphabet[digit]
    return characters.view(f"U{length}").ravel()


def hide_names(ratings: Ratings) -> Ratings:
    """The same ratings with the same integer codes, so that a fit holds for both, under aliases.

    The codes still follow the real names. Whatever lists people must go through `in_alias_order` or `natural_order`.
    """
    table, excluded = ratings.table.copy(deep=False), ratings.excluded.copy(deep=False)
    renamed = {column: aliases(ratings, column) for column in _FORMS}
    for column, alias in renamed.items():
        table[column] = table[column].cat.rename_categories(pd.Index(alias.array[: len(ratings.labels(column))]))
        excluded[column] = excluded[column].astype(str).map(alias).astype(str).fillna("").astype("category")
    labels = [label for scale in ratings.scales.values() for label in scale.labels]
    for column in ("value", "true_score"):
        cells = excluded[column].astype(str)
        harmless = cells.isna() | cells.isin(labels) | cells.str.fullmatch(_SCORE_OR_CODE)
        excluded[column] = cells.where(harmless, "(text)").astype("category")
    settings = _hide_in_settings(ratings.settings, renamed["rater"])
    unscored = ratings.unscored.assign(examinee=ratings.unscored["examinee"].map(renamed["examinee"]))
    return replace(ratings, table=table, excluded=excluded, unscored=unscored, notes=(), settings=settings)


def _hide_in_settings(settings: Settings, raters: pd.Series) -> Settings:
    """Lists of raters take aliases; columns, sheets and spellings are dropped, as they may be named after raters."""
    lists = {name: getattr(settings, name) for name in ("engines", "people", "leave_out", "reference_raters")}
    hidden = {name: tuple(natural_order(raters.reindex(list(named)).dropna())) for name, named in lists.items()}
    return settings.replace(**hidden, columns={}, merge={}, sheets=(), key={}, corrections=())


def in_alias_order(table: pd.DataFrame) -> pd.DataFrame:
    """Rows by item and alias, since the order of the codes would show who is who."""
    people = [column for column in table.columns if column in PRIVATE_COLUMNS]
    if not people:
        return table
    keys = [table[column].astype(str) for column in people]
    if "item" in table and table.columns.get_loc("item") < table.columns.get_loc(people[0]):
        keys.insert(0, pd.Series(pd.factorize(table["item"])[0], index=table.index))
    order = pd.concat(keys, axis=1, ignore_index=True).reset_index(drop=True)
    return table.iloc[order.sort_values(list(order.columns), kind="stable").index].reset_index(drop=True)
