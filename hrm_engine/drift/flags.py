"""The `drift` flag, in words."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from hrm_engine.drift.changes import Series, slide
from hrm_engine.drift.detection import NOISIER, SLIDE, SWINGS, swing_size
from hrm_engine.drift.trends import MEAN_MISS, leniency_levels
from hrm_engine.drift.window import Drift

COLUMNS = {"item": "str", "rater": "str", "effect": "str", "probability": float, "points": float, "share": float}
COLUMNS |= {"n": int, "advice": "str", "pattern": "str", "since": "str"}
EARLY = 0.98  # the odds lean toward a change, to catch it soon, so below this the advice is cautious


class ChangeText(NamedTuple):
    pattern: str
    points: float
    periods: slice  # those in which the scores are off
    advice: str


def drift_flags(drift: Drift) -> pd.DataFrame:
    """The columns of `Review.flags`, then `pattern` (rose, fell, swings or noisier) and `since`, a period's label.

    `points` is the size of the change. `share` is of all the rater's scores, though it affects only some periods.
    """
    rows = [row for item in drift.items for row in _item_flags(drift, item)]
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def _item_flags(drift: Drift, name: str) -> Iterator[tuple]:
    item, step, raters, labels = drift.items[name], drift.step(name), drift.raters(name), drift.periods.labels
    verdict, counts = item.verdict, item.residuals.counts.sum(axis=0)
    levels = leniency_levels(item)
    for unit in np.flatnonzero(verdict.probability >= drift.settings.flag_probability):
        since, pattern = verdict.since[unit], verdict.pattern[unit]
        own = Series(levels.value[[unit]] * step, levels.weight[[unit]] / step**2)
        if pattern == NOISIER:
            usual_gap = step * MEAN_MISS * np.sqrt(item.residuals.usual_variance[unit])
            change = _noisier(item.course.noise[unit], usual_gap, since, labels[since])
        elif pattern == SWINGS:
            change = _swings(own, drift.periods.unit)
        elif pattern == SLIDE:
            change = _moved(*_ends(own), len(labels) // 2, "Bit by bit")
        else:
            change = _moved(*_before_and_after(own[0], since), since, f"Since {labels[since]}")
        n = counts[unit].sum()
        share = min(change.points / step, 1) * counts[unit, change.periods].sum() / n
        probability = verdict.probability[unit]
        advice = change.advice + " This is an early sign, which may yet pass." * int(probability < EARLY)
        flag = (name, raters[unit], "drift", probability, change.points, share, n, advice)
        yield *flag, change.pattern, "" if pattern in (SLIDE, SWINGS) else labels[since]


def _before_and_after(series: Series, since: int) -> tuple[float, float]:
    return float(series[:since].mean().value), float(series[since:].mean().value)


def _ends(series: Series) -> tuple[float, float]:
    """Where one rater's straight line starts and ends."""
    line, place = slide(series)
    first, last = (series.mean().value + line.value * place[series.weight > 0])[[0, -1]]
    return first, last


def _moved(before: float, after: float, since: int, when: str) -> ChangeText:
    pattern, way = ("rose", "higher") if after > before else ("fell", "lower")
    size, figures = abs(after - before), f"({before:+.2f} against colleagues then, {after:+.2f} now)".replace("-", "−")
    seen = f"{when}, scores {size:.2f} points {way} than before"
    if abs(after) < abs(before):
        advice = f"{seen}, which is closer to colleagues {figures}. Backread their earlier work, not their recent work."
        return ChangeText(pattern, size, slice(since), advice)
    advice = f"{seen} {figures}. Ask what changed, backread their recent work, and go over the anchor papers."
    return ChangeText(pattern, size, slice(since, None), advice)


def _swings(series: Series, unit: str) -> ChangeText:
    seen = series.value[series.weight > 0]
    advice = (
        f"Swings from {unit} to {unit}, between {seen.min():+.2f} and {seen.max():+.2f} points against colleagues. "
        "Have them start each session with the anchor papers."
    )
    return ChangeText("swings", swing_size(series)[0], slice(None), advice.replace("-", "−"))


def _noisier(noise: Series, usual_gap: float, since: int, label: str) -> ChangeText:
    before, after = (usual_gap * (1 + level) ** 1.5 for level in _before_and_after(noise, since))
    advice = (
        f"Since {label}, agrees less with colleagues: the average gap grew from about {before:.2f} to {after:.2f} "
        "points, in both directions. Ask about pace and workload, and backread their recent work."
    )
    return ChangeText("noisier", after - before, slice(since, None), advice)
