"""An export and a project of which one lacks a column that tells ratings apart: the question, and its answer."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hrm_engine.errors import InputError
from hrm_engine.ratings import IDENTITY, cells, time_values
from hrm_engine.ratings.reader.papers import ONLY_ITEM
from hrm_engine.settings import Settings
from hrm_engine.wording import counted, quoted

OPTIONAL = {"time": "times", "read": "kinds of read", "attempt": "attempts"}
_OFFERED_ITEMS = 12


@dataclass(frozen=True)
class Matching:
    """The answers for one export. They are stored with it, and say nothing about the next."""

    item: str | None = None  # the item of the ratings that name none, in the export or before it
    same: bool | None = None  # whether ratings that differ only in a column which one side lacks are the same


class Unmatched(InputError):
    """`choices` gives each answer's words, and the `Matching` to add the export with."""

    def __init__(self, question: str, choices: dict[str, Matching]) -> None:
        super().__init__(question)
        self.choices = choices


def settled(earlier: pd.DataFrame, export: pd.DataFrame, given: Matching, settings: Settings) -> Matching:
    """Those of the `given` answers that this export needs. Raises `Unmatched` if one is missing."""
    export = _rows(export, cells.filled(export["rater"].array))  # a key's rows are nobody's ratings
    live = ~cells.filled(earlier["attempt"].array)
    if cells.filled(export["attempt"].array).all():  # training, which need not look like the live scoring
        earlier = earlier if not live.any() else _rows(earlier, ~live)
    elif live.any():
        earlier = _rows(earlier, live)
    earlier = _rows(earlier, cells.filled(earlier["rater"].array))
    if earlier.empty or export.empty:
        return Matching()
    item = _item(_items(earlier), _items(export), given)
    earlier, export = (renamed(table, item) for table in (earlier, export))
    lacking = _lacking(earlier, export)
    twins = int((_twins(export, earlier, lacking, settings) >= 0).sum()) if lacking else 0
    absent = [name for name in lacking if not cells.filled(export[name].array).any()]
    if given.same is None and (twins or "time" in absent):
        raise _question(absent, lacking, twins, given)
    return Matching(item, True if twins and given.same else None)


def matched(
    earlier: pd.DataFrame, export: pd.DataFrame, matching: Matching, settings: Settings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Both tables, with what each lacks taken from the other's row for the same rating."""
    earlier, export = (renamed(table, matching.item) for table in (earlier, export))
    if not matching.same:
        return earlier, export
    lacking = _lacking(earlier, export)
    export = _completed(export, earlier, lacking, settings)
    return _completed(earlier, export, lacking, settings), export


def _item(known: list[str], new: list[str], given: Matching) -> str | None:
    if (ONLY_ITEM in new) == (ONLY_ITEM in known) or [ONLY_ITEM] not in (known, new):
        return None
    named = known if new == [ONLY_ITEM] else new
    if given.item == ONLY_ITEM or given.item in named or (given.item and new == [ONLY_ITEM]):
        return given.item
    choices = {item: replace(given, item=item) for item in named[:_OFFERED_ITEMS]}
    choices[f"An item of their own, called '{ONLY_ITEM}'"] = replace(given, item=ONLY_ITEM)
    without, other = ("export", "project") if named is known else ("project", "export")
    raise Unmatched(
        f"The {without} names no item, but the {other} has {quoted(named)}. Which item are the {without}'s ratings of?",
        choices,
    )


def _question(absent: list[str], lacking: list[str], twins: int, given: Matching) -> Unmatched:
    words = " or ".join(OPTIONAL[name] for name in absent or lacking)
    seen = f"This export has no {words}, but the project has." if absent else f"Some earlier ratings have no {words}."
    if "time" in absent:
        seen += " A rating without a time is in no day's review and shows no drift, so export again if you can."
    if not twins:
        return Unmatched(seen, {"Add them without times": replace(given, same=False)})
    return Unmatched(
        f"{seen} For {counted(twins, 'rating')}, the project has one by the same rater of the same response. "
        "Are they the same ratings?",
        {
            "The same: count each once, and take a changed score as a correction": replace(given, same=True),
            "New ratings: the responses were scored again": replace(given, same=False),
        },
    )


def _rows(table: pd.DataFrame, mask: np.ndarray) -> pd.DataFrame:
    return table if mask.all() else table[mask]


def _items(table: pd.DataFrame) -> list[str]:
    return list(cells.in_natural_order(table["item"].array).categories)


def renamed(table: pd.DataFrame, item: str | None) -> pd.DataFrame:
    """With `item` for the ratings that name none."""
    return table.assign(item=cells.translate(table["item"].array, {ONLY_ITEM: item})) if item else table


def _lacking(earlier: pd.DataFrame, export: pd.DataFrame) -> list[str]:
    """The columns that the export is wholly without and the project has, or that it has and some earlier rows lack."""
    found = []
    for name in OPTIONAL:
        filled = cells.filled(earlier[name].array)
        if (not filled.all()) if cells.filled(export[name].array).any() else filled.any():
            found.append(name)
    return found


def _twins(table: pd.DataFrame, other: pd.DataFrame, lacking: list[str], settings: Settings) -> np.ndarray:
    """For each row, the position of the other table's row that differs only by what one of the two lacks, or -1.

    Of several, it is one with the same score, or else the latest. A row that the other table has as it is has none.
    """
    both = {name: cells.stack([table[name].array, other[name].array]) for name in (*IDENTITY, "score")}
    both["rater"] = cells.translate(both["rater"], settings.merge)
    codes = {name: column.codes for name, column in both.items()}
    codes["time"] = pd.factorize(time_values(both["time"].categories), sort=True)[0][codes["time"]] + 1
    size = len(table)
    order = np.argsort(codes["time"][size:], kind="stable")

    def last(names: Iterable[str]) -> np.ndarray:
        key = cells.dense(*(codes[name] for name in names))
        place = np.full(key.max() + 1, -1)
        np.maximum.at(place, key[size:][order], np.arange(len(order)))
        return np.r_[order, -1][place[key[:size]]]

    known = [name for name in IDENTITY if name not in lacking]
    same_score = last([*known, "score"])
    twin = np.where(same_score >= 0, same_score, last(known))
    fits = (twin >= 0) & (last(IDENTITY) < 0)
    for name in lacking:
        filled = cells.filled(both[name])
        fits &= ~filled[:size] | ~filled[size:][twin] | (codes[name][:size] == codes[name][size:][twin])
    return np.where(fits, twin, -1)


def _completed(table: pd.DataFrame, other: pd.DataFrame, lacking: list[str], settings: Settings) -> pd.DataFrame:
    twin = _twins(table, other, lacking, settings)
    taken = {
        name: cells.where((twin >= 0) & ~cells.filled(table[name].array), other[name].array[twin], table[name].array)
        for name in lacking
    }
    return table.assign(**taken)
