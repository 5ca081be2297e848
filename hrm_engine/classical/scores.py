"""Two lists of scores as levels on one scale, by the same rules as the scores in a file."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hrm_engine.errors import InputError
from hrm_engine.ratings import cells, read_scores
from hrm_engine.ratings.reasons import Reason
from hrm_engine.ratings.record import Scale
from hrm_engine.ratings.scales import parse_scale, scale_text
from hrm_engine.settings import Settings
from hrm_engine.wording import counted, quoted

MOST_POINTS = 127  # a level is one byte


class Placed(NamedTuple):
    reference: np.ndarray
    focal: np.ndarray
    scale: Scale
    notes: list[str]


def place_scores(reference: Iterable[Any], focal: Iterable[Any], scale: Sequence[Any] | None) -> Placed:
    given = {"reference": _series(reference), "focal": _series(focal)}
    if len(given["reference"]) != len(given["focal"]):
        raise InputError(
            f"There are {len(given['reference']):,} reference scores and {len(given['focal']):,} focal scores. "
            "Give one of each per response, with None where a score is missing."
        )
    both = (given["reference"].notna() & given["focal"].notna()).to_numpy()
    sides = {name: _as_text(scores[both]) for name, scores in given.items()}
    numbers = {name: cells.numbers(side.categories) for name, side in sides.items()}
    found = _scale(scale, list(numbers.values()))
    fine = {name: _finer_than_halves(seen) and not np.isin(seen, found.points).all() for name, seen in numbers.items()}
    notes = [f"Left out: {counted(int((~both).sum()), 'response')} with a missing score."] if not both.all() else []
    notes += [f"The {name} scores were rounded to the nearest score, halves upward." for name in sides if fine[name]]
    x, y = (_levels(name, side, found, fine[name]) for name, side in sides.items())
    return Placed(x, y, found, notes)


def _series(scores: Iterable[Any]) -> pd.Series:
    values = scores if isinstance(scores, pd.Series | np.ndarray) else list(scores)
    if getattr(values, "ndim", 1) != 1:
        raise InputError("The scores are a table. Give one list of reference scores and one of focal scores.")
    return pd.Series(values).reset_index(drop=True).replace("", None)


def _as_text(scores: pd.Series) -> pd.Categorical:
    codes, values = (scores.astype(int) if pd.api.types.is_bool_dtype(scores) else scores).factorize()
    return cells.relabel(cells.from_codes(codes, map(str, range(len(values)))), values.astype("str").str.strip())


def _finer_than_halves(numbers: np.ndarray) -> bool:
    return bool((numbers * 2 % 1 > 0).any())


def _scale(stated: Sequence[Any] | None, numbers: list[np.ndarray]) -> Scale:
    """The scale as stated, or the whole and half points between its two ends."""
    if isinstance(stated, str):
        return parse_scale(stated)
    if stated is not None and (len(stated) != 2 or np.isnan(cells.numbers(pd.Index(map(str, stated)))).any()):
        return parse_scale(" < ".join(map(str, stated)))
    seen = np.concatenate([np.floor(side + 0.5) if _finer_than_halves(side) else side for side in numbers])
    if stated is None and np.isnan(seen).any():
        raise InputError("Some scores are words. Give their order, as in scale=('low', 'medium', 'high').")
    low, high = map(float, stated if stated is not None else (seen.min(), seen.max()) if len(seen) else (0, 1))
    step = 0.5 if ((np.r_[seen, high] - low) % 1 == 0.5).any() else 1
    if not 0 <= (high - low) / step < MOST_POINTS or (stated is not None and low == high):
        raise InputError(
            f"A scale cannot run from {low:g} to {high:g}. Give the lowest score and then the highest, as in "
            f"scale=(1, 5), with at most {MOST_POINTS} scores."
        )
    points = np.arange(low, max(high, low + step) + step / 2, step).tolist()
    return Scale(tuple(points), tuple(f"{point:g}" for point in points))


def _levels(name: str, side: pd.Categorical, scale: Scale, rounded: bool) -> np.ndarray:
    every = np.ones(len(side), bool)
    scores = read_scores(cells.constant("", len(side)), side, every & rounded, every, Settings(), {"": scale})
    if (off := scores.reason != Reason.USED).any():
        raise InputError(
            f"The {name} scores hold {quoted(side[off].unique())}, which the scale {scale_text(scale)} does not. "
            "Correct them, use None where they mean 'not scored', or widen the scale."
        )
    return scores.level.astype(int)
