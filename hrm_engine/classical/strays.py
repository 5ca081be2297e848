"""The answers of engines that the reader left out. An engine is judged on all of them, not on those that fit."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hrm_engine.arithmetic import among
from hrm_engine.ratings import cells
from hrm_engine.ratings.reasons import CONDITION_CODE, TEXT, Reason
from hrm_engine.ratings.record import Ratings, Scale

KINDS = ["off_scale", "unusable", "coded"]
_KEYS = ["item", "examinee", "rater"]


def engine_strays(ratings: Ratings) -> pd.DataFrame:
    """item, examinee, rater, score and `kind` of what engines gave in place of a score to responses that were scored.

    `unusable` is text, two differing scores, or a number such as 99 that the settings do not declare to be missing.
    """
    table, left, settings = ratings.table, ratings.excluded, ratings.settings
    engines = [*settings.engines, *table["rater"][table["engine"]].unique()]
    left = left[left["rater"].isin([*engines, *left["rater"][left["rater_type"] == "engine"].unique()])]
    score = cells.numbers(pd.Index(left["value"].astype(str)))
    undeclared = np.isfinite(score) & ~np.isin(score, cells.numbers(pd.Index(settings.missing, dtype=str)))
    tests = [
        (left["reason"] == TEXT[Reason.OFF_SCALE]) & np.isfinite(score),
        left["reason"].isin([TEXT[reason] for reason in (Reason.OFF_SCALE, Reason.NOT_A_NUMBER, Reason.CONFLICT)])
        | ((left["reason"] == TEXT[Reason.MISSING_CODE]) & undeclared),
        left["reason"] == CONDITION_CODE,
    ]
    strays = left[_KEYS].astype(str).assign(score=score, kind=np.select(tests, KINDS, ""))
    strays = strays[strays["kind"] != ""].drop_duplicates(_KEYS)
    near = table.loc[table["examinee"].isin(strays["examinee"]) & (table["true_level"] < 0), [*_KEYS, "engine"]]
    near = near.astype(dict.fromkeys(_KEYS, str))
    strays = strays.merge(near.loc[~near["engine"], _KEYS[:2]].drop_duplicates())
    return strays[~among(strays, near, _KEYS)]


def with_strays(ratings: Ratings, strays: pd.DataFrame) -> Ratings:
    """The marks as given, and the engines' scores from off the scale too, on scales widened to hold them."""
    ratings, extra = ratings.unbanded, strays.loc[strays["kind"] == "off_scale", [*_KEYS, "score"]]
    table, scales = ratings.table, dict(ratings.scales)
    if strays.empty:
        return ratings
    table = table.assign(rater=table["rater"].cat.add_categories(pd.Index(strays["rater"]).difference(table["rater"])))
    extra = extra.astype(table.dtypes[_KEYS]).assign(engine=True, latest=True, level=0, true_level=-1)
    table = pd.concat([table, extra]).sort_values(_KEYS, kind="stable", ignore_index=True)
    for item, scores in extra.groupby("item")["score"]:
        scales[item], rows = _widened(scales[item], scores.to_numpy()), table["item"] == item
        table.loc[rows, "level"] = scales[item].levels(table.loc[rows, "score"].to_numpy())
    return replace(ratings, table=table, scales=scales)


def _widened(scale: Scale, scores: np.ndarray) -> Scale:
    """The next step past each end is always there, so that a far score is no neighbour of the end."""
    points = np.array(scale.points, float)
    step = np.diff(points).min()
    steps = np.floor((np.r_[scores, points[0] - step, points[-1] + step] - points[0]) / step + 0.5)
    wider = np.unique(np.r_[points, points[0] + step * steps].round(6))
    return Scale(tuple(wider), tuple(f"{point:g}" for point in wider))
