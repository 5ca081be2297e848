"""With cut scores on a total: the examinees whose decision would differ under fair scores."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hrm_engine.errors import InputError
from hrm_engine.monitoring.reported import Responses
from hrm_engine.monitoring.review import Review
from hrm_engine.wording import quoted

_DIGITS = 9  # so that a sum of thirds reaches the cut that it equals


class Decisions(NamedTuple):
    changed: pd.DataFrame  # examinee, reported_total, fair_total, cut, change ("up" or "down"); clearest first
    examinees: int  # with a score on every item of the total
    incomplete: int  # with a score on only some, who are left out


def decisions(review: Review) -> Decisions:
    """By the settings `cut_scores` and `total_items`.

    Reported totals move in steps, such as half points after two reads, and fair totals do not. So a fair total is
    rounded to the examinee's step before it meets a cut: otherwise 6.99 would fail where 7 passes. A response with no
    fair score, such as a multiple-choice answer, keeps its reported one.
    """
    ratings, edges, items = review.fit.ratings, _cuts(review), _total_items(review)
    people = len(ratings.labels("examinee"))
    reported, fair, scored, step = np.zeros(people), np.zeros(people), np.zeros(people, int), np.full(people, np.inf)
    for item in items:
        responses = Responses.of(review, item)
        there = np.isfinite(responses.reported)
        who = responses.examinee[there]
        reported[who] += responses.reported[there]
        fair[who] += np.where(np.isfinite(responses.fair), responses.fair, responses.reported)[there]
        scored[who] += 1
        step[who] = np.minimum(step[who], np.diff(responses.reads.points).min() / responses.readers[there].clip(min=1))

    whole = np.flatnonzero(scored == len(items))
    reported, fair, step = reported[whole], fair[whole], step[whole]
    rounded = reported + np.round((fair - reported) / step) * step
    before, after = (np.searchsorted(edges, total.round(_DIGITS), side="right") for total in (reported, rounded))
    moved, up = before != after, (after > before)[before != after]
    table = pd.DataFrame(
        {
            "examinee": ratings.labels("examinee")[whole[moved]],
            "reported_total": reported[moved],
            "fair_total": fair[moved],
            "cut": edges[before[moved] - ~up],
            "change": np.where(up, "up", "down"),
        }
    )
    table = table.assign(margin=(table["fair_total"] - table["cut"]).abs())
    table = table.sort_values(["margin", "examinee"], ascending=[False, True], ignore_index=True).drop(columns="margin")
    return Decisions(table, len(whole), int(np.count_nonzero(scored)) - len(whole))


def total_range(review: Review) -> tuple[float, float]:
    scales = [review.fit.ratings.scales[item].points for item in _total_items(review)]
    return sum(points[0] for points in scales), sum(points[-1] for points in scales)


def _total_items(review: Review) -> list[str]:
    known = review.fit.ratings.scales
    if unknown := [item for item in review.settings.total_items if item not in known]:
        raise InputError(f"The total names {quoted(unknown)}, but the items are {quoted(known)}. Choose from those.")
    return list(dict.fromkeys(review.settings.total_items or known))


def _cuts(review: Review) -> np.ndarray:
    cuts, (low, high) = np.unique(np.array(review.settings.cut_scores, float)), total_range(review)
    if outside := [f"{cut:g}" for cut in cuts if not low < cut <= high]:
        raise InputError(
            f"The total runs from {low:g} to {high:g}, so a cut at {', '.join(outside)} separates nobody. "
            f"Give cut scores above {low:g} and up to {high:g}."
        )
    return cuts
