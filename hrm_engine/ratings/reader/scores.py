"""From score cells to numbers and levels on each item's scale."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hrm_engine.errors import InputError
from hrm_engine.ratings import cells
from hrm_engine.ratings.reader import limits
from hrm_engine.ratings.reader.ambiguity import Ambiguity, Choice
from hrm_engine.ratings.reader.vocabulary import CODE, is_missing, word_order
from hrm_engine.ratings.reasons import Reason
from hrm_engine.ratings.record import TOLERANCE, Scale
from hrm_engine.ratings.scales import (
    MISSING_NUMBERS,
    banded,
    even_scale,
    is_range,
    parse_scale,
    range_scale,
    scale_text,
    seen_scale,
    stated_text,
)
from hrm_engine.settings import Settings
from hrm_engine.wording import quoted


@dataclass(frozen=True, eq=False)
class Scores:
    """Arrays have an entry per cell; `reason` says why a cell is no score."""

    score: np.ndarray
    level: np.ndarray
    reason: np.ndarray
    scales: dict[str, Scale]


def read_scores(
    item: pd.Categorical,
    value: pd.Categorical,
    rounded: np.ndarray,
    counted: np.ndarray,
    settings: Settings,
    scales: dict[str, Scale] | None = None,
) -> Scores:
    """Place each cell on its item's scale.

    `rounded` cells (engines' and final scores) may lie between points. The other `counted` cells show the scale,
    unless `scales` are given.
    """
    width = len(value.categories)
    cell, keys = pd.factorize(((item.codes.astype(np.int64) * width + value.codes) << 1) + rounded)
    of_value = (keys >> 1) % width
    distinct = pd.DataFrame(
        {
            "item": (keys >> 1) // width,
            "label": value.categories[of_value],
            "number": cells.numbers(value.categories)[of_value],
            "reason": _declared(value.categories, settings)[of_value],
            "rounded": (keys & 1).astype(bool),
            "count": np.bincount(cell[counted], minlength=len(keys)),
        }
    )
    by_item = {item.categories[code]: rows for code, rows in distinct.groupby("item")}
    scales = _scales(by_item, settings) if scales is None else scales
    score, level, reason = np.zeros(len(keys)), np.zeros(len(keys), np.int8), np.zeros(len(keys), np.int8)
    for name, rows in by_item.items():
        score[rows.index], level[rows.index], reason[rows.index] = _place(rows, scales.get(name))
    return Scores(score[cell], level[cell], reason[cell], scales)


def _declared(labels: pd.Index, settings: Settings) -> np.ndarray:
    """The reason, if any, that the settings give for each label. 0 and 0.0 are the same code."""

    def among(codes: tuple[str, ...]) -> np.ndarray:
        if not codes:
            return np.zeros(len(labels), bool)
        stated = cells.index(codes).str.strip()
        return labels.str.lower().isin(stated.str.lower()) | np.isin(cells.numbers(labels), cells.numbers(stated))

    return np.select(
        [labels == "", among(settings.codes), among(settings.missing)],
        [Reason.NO_SCORE, Reason.CONDITION_CODE, Reason.MISSING_CODE],
    )


def _scales(by_item: dict[str, pd.DataFrame], settings: Settings) -> dict[str, Scale]:
    given = {name: rows[(rows["reason"] == Reason.USED) & (rows["count"] > 0)] for name, rows in by_item.items()}
    found = {name: _scale(name, given, settings) for name in sorted(given)}
    scales = {name: scale for name, scale in found.items() if scale}
    if len(shared := set(scales.values())) == 1:  # an item that shows one score so far is on the others' scale
        scale = shared.pop()
        scales |= {name: scale for name in found if not found[name] and given[name]["number"].isin(scale.points).any()}
    if not scales and (seen := sorted({label for rows in given.values() for label in rows["label"]})):
        raise InputError(
            f"The scores hold only {quoted(seen)}: with one score only on each item, raters cannot be compared. "
            "Check that the right column is read as the score, or state the scale, as in 1-5."
        )
    return {name: banded(scale, settings.bands) for name, scale in scales.items()}


def _scale(item: str, given: dict[str, pd.DataFrame], settings: Settings) -> Scale | None:
    rows = given[item]
    stated = stated_text(item, settings)
    if stated and not is_range(stated):
        return parse_scale(stated)
    if not stated:
        _refuse_words(item, given)
    rows = rows[rows["number"].abs() < 1e9]
    exact = rows[~rows["rounded"]]
    if exact.empty and len(rows):  # only engines scored this item
        exact = rows.assign(number=np.floor(rows["number"] + 0.5))
    tally = exact.groupby(exact["number"].round(6))["count"].sum()
    if item in settings.multiple_choice and not stated and tally.index.isin([0, 1]).all():
        return even_scale(0, 1)
    values, counts = tally.index.to_numpy(), tally.to_numpy()
    return range_scale(stated, values, counts, settings) if stated else seen_scale(item, values, counts, settings)


def _words(rows: pd.DataFrame) -> list[str]:
    """An item's scores if they are words, commonest first. Words beside two or more numbers are codes."""
    if not rows["number"].hasnans:
        return []
    words = rows[rows["number"].isna() & ~is_missing(rows["label"])]
    if rows["number"].nunique() > 1 and words["count"].sum() < 0.9 * rows["count"].sum():
        return []
    labels = words.sort_values(["count", "label"], ascending=False)["label"]
    return list(labels[~labels.str.lower().duplicated()])


def _refuse_words(item: str, given: dict[str, pd.DataFrame]) -> None:
    words = _words(given[item])
    numeric = any(rows["number"].nunique() > 1 for rows in given.values())
    if len(words) < 2 or (numeric and not word_order(words) and given[item]["count"].sum() < 20):
        return
    if not numeric:
        words = _words(pd.concat(given.values()))
    question = f"The scores of item {quoted([item])} are words, not numbers: {quoted(words)}."
    if len(words) > 12:
        raise InputError(f"{question} Check that the right column is read as the score, or state the scale.")
    known = word_order(words)
    text = scale_text(Scale(tuple(range(len(known or words))), tuple(known or words)))
    label = "This order, lowest first" if known else "These words, once you have put them in order, lowest first"
    raise Ambiguity(f"{question} What is their order?", [Choice(label, {"scales": {item if numeric else "*": text}})])


def _place(rows: pd.DataFrame, scale: Scale | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Score, level and reason of an item's distinct cells."""
    number, words = rows["number"].to_numpy(), rows["label"].str.lower()
    level, placed = np.zeros(len(rows), int), np.zeros(len(rows), bool)
    if scale:
        given = scale.marks or scale
        points = np.array(given.points)
        named = words.map(dict(zip(map(str.lower, given.labels), given.points, strict=True))).to_numpy(float)
        number = np.where(np.isnan(named), number, named)
        nearest = points[given.levels(number)]
        distance = np.abs(number - nearest)
        near = (distance < max(1, np.diff(points).max())) & rows["rounded"].to_numpy()
        slider = (len(given) > limits.SCALE_POINTS) & (number > points[0]) & (number < points[-1])
        placed = (distance < TOLERANCE) | near | slider
        number = np.where(distance < TOLERANCE, nearest, number)
        level = scale.levels(number)
    tests = {
        Reason.USED: placed,
        Reason.MISSING_CODE: is_missing(words) | np.isin(number, MISSING_NUMBERS),
        Reason.CONDITION_CODE: np.isnan(number) & cells.matches(words, CODE),
        Reason.NOT_A_NUMBER: np.isnan(number),
    }
    reason = np.select(list(tests.values()), list(tests), Reason.OFF_SCALE if scale else Reason.NO_SCALE)
    return number, level, np.where(rows["reason"] > 0, rows["reason"], reason)
