"""A rater before and after something was done, allowing for their having been picked for looking bad.

Part of a bad run is luck, which would have passed anyway. So "after" is compared with a forecast from the periods
before, shrunk toward the pool. Being a posterior, that forecast does not depend on why the rater was picked.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from hrm_engine.arithmetic import Z95, ratio
from hrm_engine.drift.constants import CHANGERS, NOISE_SIZE, NOISE_WOBBLE_GUESS, STEP_SIZE, WOBBLE_GUESS
from hrm_engine.drift.detection import Hypotheses, chances
from hrm_engine.drift.series import Series, Steps, wobble
from hrm_engine.drift.window import Drift

MEASURES = {"lenient": "leniency", "severe": "leniency", "low_precision": "gap"}
MEASURES |= dict.fromkeys(["central_tendency", "extreme_scores", "range_restriction"], "spread")
COLUMNS = ["item", "measure", "before", "expected", "after", "change", "change_low", "change_high", "verdict"]
_NAMES = {"leniency": "leniency", "spread": "use of the scale's ends", "gap": "the average gap to colleagues"}
_OUTCOMES = {"recovered": "Has recovered since", "better": "Better since, but still off", "worse": "Worse since"}
_OUTCOMES["unclear"] = "No clear change since"
POOL_SCALES = np.geomspace(0.05, 2, 14)  # a grid for the scale of the raters' levels, in steps' SDs
LEVELS = np.linspace(-6, 6, 49)  # a grid in standard errors about a rater's mean


class SinceCoaching(NamedTuple):
    verdict: str  # recovered, better, worse, unclear, or unknown where there is too little to judge by yet
    text: str


_UNKNOWN = SinceCoaching("unknown", "The ratings cannot yet show whether it helped.")


def since_coaching(drift: Drift, rater: str, done: str, effect: str = "", item: str = "") -> SinceCoaching:
    """How a rater has done since an action on `done`, an ISO date or a period's number, in one verdict and sentence.

    `effect` and `item` are what the action was about; where they leave a choice, it is whatever is furthest off.
    They have recovered if they are surely better, and now within `drift_size` of the typical rater.
    """
    table = before_and_after(drift, rater, drift.periods.through(done))
    table = table[table["item"] == item] if item else table
    table = table[table["measure"].isin(["leniency", "gap"] if effect in ("", "drift") else [MEASURES.get(effect)])]
    if table.empty:
        return _UNKNOWN
    gaps = table["item"].map(lambda name: float(drift.items[name].mean_gap(np.zeros(()))))
    usuals = gaps.where(table["measure"] == "gap", 0)
    widest = table[["before", "after"]].sub(usuals, axis=0).abs().max(axis=1).idxmax()
    row, usual = table.loc[widest], usuals[widest]
    followed = drift.items[row["item"]]
    least = drift.settings.drift_size * followed.step / (2 if usual else 1)  # noise grows a gap half as fast
    reach = (row["change_high"] - row["change_low"]) / 2
    if row["verdict"] == "unclear" and reach > max(abs(row["expected"] - usual), least):
        return _UNKNOWN  # even a full recovery would not have shown
    near = abs(row["after"] - usual) < least
    verdict = "recovered" if row["verdict"] == "better" and near else row["verdict"]
    before, after = (f"{row[name]:{'' if usual else '+'}.2f}".replace("-", "−") for name in ("before", "after"))
    figures = f"{_NAMES[row['measure']]} went from {before} to {after} points"
    return SinceCoaching(verdict, f"{_OUTCOMES[verdict]}: {figures}.")


def before_and_after(drift: Drift, rater: str, end: int) -> pd.DataFrame:
    """A row per item and measure, for an action taken after the first `end` periods; all in points.

    Measures: leniency; spread, negative for central tendency; and gap, the mean absolute gap to colleagues. `change`
    is `after` less `expected`, with its 95% interval; `verdict` is better, worse or unclear.
    """
    rows = []
    for name, item in drift.items.items():
        units, scale = np.flatnonzero(drift.raters(name) == rater).tolist(), item.history.course.scale
        if not units or not 0 < end < len(drift.periods):
            continue
        size, guess = STEP_SIZE * scale, WOBBLE_GUESS * scale
        found = {
            "leniency": _compare(item.leniency, units[0], end, size, guess),
            "spread": _compare(item.spread, units[0], end, size, guess),
            "gap": _compare(item.noise, units[0], end, NOISE_SIZE, NOISE_WOBBLE_GUESS),
        }
        for measure, numbers in found.items():
            if numbers is not None:
                to_points = item.mean_gap if measure == "gap" else partial(np.multiply, item.step)
                rows.append((name, measure, *_row(measure, numbers, to_points)))
    return pd.DataFrame(rows, columns=COLUMNS)


def _row(measure: str, numbers: np.ndarray, to_points: Callable[[np.ndarray], np.ndarray]) -> tuple:
    *levels, error = numbers
    before, expected, after = to_points(np.array(levels))
    low, high = to_points(levels[2] + Z95 * error * np.array([-1, 1])) - expected
    better = after < expected if measure == "gap" else abs(after) < abs(expected)
    verdict = "unclear" if low <= 0 <= high else "better" if better else "worse"
    return before, expected, after, after - expected, low, high, verdict


def _compare(series: Series, unit: int, end: int, size: float, guess: float) -> np.ndarray | None:
    """The level as it looked, as it was expected to go on, and as it went on; and the error of the last two's gap."""
    series = series.widened(wobble(series, guess))
    earlier, after = series[:, :end], series[unit, end:].mean()
    if not (earlier.weight[unit].any() and after.weight):
        return None
    steps = Steps(earlier, size)
    stepped = Hypotheses(steps.log_factor, CHANGERS * steps.prior)
    chance, own = chances([stepped], [np.arange(len(series.value))], stepped)[0][unit], earlier[unit]
    level, variance = _shrunk(earlier.mean(), unit, size)
    # A step from period k leaves the present level beyond the mean by the share of the weight that came before k.
    lead = (own.weight.cumsum() - own.weight) / own.weight.sum()
    moves, step = lead * steps.posterior.value[unit], steps.posterior[unit]
    move = chance @ moves
    variance += chance @ (moves**2 + lead**2 / step.weight) - move**2
    looked = own[chance.argmax() if chance.sum() > 0.5 else 0 :].mean().value
    return np.array([looked, level + move, after.value, np.sqrt(variance + 1 / after.weight)])


def _shrunk(means: Series, unit: int, size: float) -> tuple[float, float]:
    """One unit's posterior mean and variance, if levels follow a Student-t whose scale the whole pool tells."""
    present = np.flatnonzero(means.weight)
    levels = means.value[present, None] + means.error[present, None] * LEVELS
    own = np.searchsorted(present, unit)
    evidence, posteriors = [], []
    for scale in size * POOL_SCALES:
        joint = np.exp(-(LEVELS**2) / 2) * (1 + (levels / scale) ** 2 / 4) ** -2.5 / scale
        evidence.append(np.log(joint.sum(axis=1)).sum())
        posteriors.append(ratio(joint[own], joint[own].sum()))
    posterior = softmax(evidence) @ posteriors
    mean = posterior @ levels[own]
    return mean, posterior @ (levels[own] - mean) ** 2
