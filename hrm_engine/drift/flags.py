"""Each rater's change in words: where they were, where they are now, and what to do."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from hrm_engine.drift.constants import EARLY
from hrm_engine.drift.detection import SLIDE, SPELL, STEP, SWINGS
from hrm_engine.drift.series import Series, slide
from hrm_engine.drift.window import Drift, ItemDrift
from hrm_engine.ratings.periods import Periods

OVER = ("spell", "steadier")  # patterns that raise no flag
_CLOSER = "They are closer, but not there yet. Backread their earlier work first, and go over the anchor papers again."
_ACTIONS = {
    "off": "Ask what changed, backread their recent work, and go over the anchor papers.",
    "swung": "Backread their recent work first, then their earlier work, and go over the anchor papers.",
    "recovered": "Backread their earlier work, not their recent work.",
    "level": "Nothing needs rescoring. Look again in a few days to see whether it goes on.",
}


class Story(NamedTuple):
    """`before`, `now` and `points` are in points; `off` is by period, in points too."""

    pattern: str
    since: str
    state: str
    outdated: str
    direction: str
    before: float
    now: float
    points: float
    seen: str
    action: str
    off: np.ndarray


_NUMBERS = {"probability": float, "points": float, "share": float, "n": int, "before": float, "now": float}
COLUMNS = ["item", "rater", "effect", "probability", "points", "share", "n", "seen", "action", "caveat"]
COLUMNS += ["pattern", "since", "state", "outdated", "direction", "before", "now"]


def changes(drift: Drift) -> pd.DataFrame:
    """A row per item and rater who has surely changed.

    | Column | Meaning |
    | --- | --- |
    | pattern | rose, fell, swings or noisier; or one of `OVER`: a bad spell that has ended, or steadier |
    | state | off; swung (off the other way); unsteady; recovered; or level (near the typical rater throughout) |
    | before, now | leniency; for noisier and steadier, the average gap to colleagues |
    | points | how far off they are now or, once recovered, how far off they were |
    | direction | high or low, in the same sense; empty where their scores err both ways |
    | outdated | the effect that the whole window may show, but that is not true of them now |
    | since | the label of the period in which the present level began, where there is one |
    """
    rows = [row for item in drift.items for row in _item_changes(drift, item)]
    return pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(COLUMNS, "str") | _NUMBERS)


def drift_flags(drift: Drift) -> pd.DataFrame:
    """The `changes` that are flags."""
    table = changes(drift)
    return table[~table["pattern"].isin(OVER)].reset_index(drop=True)


def _item_changes(drift: Drift, name: str) -> Iterator[dict[str, object]]:
    item, periods, sure = drift.items[name], drift.periods, drift.settings.required_probability
    history, counts, raters = item.history, item.residuals.counts.sum(axis=0), drift.raters(name)
    noisier, steadier = history.noise_moved(1), history.noise_moved(-1)
    for unit in np.flatnonzero(np.maximum(history.probability, steadier) >= sure).tolist():
        # Noisier scores make any day look lenient or severe, so noise is named wherever it is nearly as likely.
        if noisier[unit] >= max(sure, min(history.moved[unit], EARLY)) or history.moved[unit] < sure:
            probability, story = max(noisier[unit], steadier[unit]), _noise_story(item, unit, periods)
        else:
            probability, story = history.moved[unit], _leniency_story(item, unit, periods)
        if story.pattern in OVER and story.state != "recovered":
            continue
        n, caveat = counts[unit].sum(), ""
        if story.since == periods.labels[-1]:
            caveat = f"This rests on one {periods.unit}, and may yet pass."
        elif probability < EARLY:
            caveat = "This is an early sign, which may yet pass."
        share = np.minimum(story.off / item.step, 1) @ counts[unit] / n
        flag = {"item": name, "rater": raters[unit], "effect": "drift", "probability": probability, "share": share}
        yield story._asdict() | flag | {"n": n, "caveat": caveat}


def _leniency_story(item: ItemDrift, unit: int, periods: Periods) -> Story:
    history, labels, least = item.history, periods.labels, item.history.least * item.step
    own, period = item.leniency[[unit]].scaled(item.step), np.arange(len(periods))
    present, pattern = own.weight[0] > 0, history.pattern[unit]
    if pattern == SWINGS:
        return _swings(own, periods.unit)
    if pattern == SLIDE:
        line, place = slide(own)
        path = (own.mean().value + line.value * place)[0]
        before, since, when = path[present][0], "", ", bit by bit"
    else:
        step = history.moves[unit, : len(periods)].argmax()
        earlier = period < step if pattern == STEP else history.course.spells[1][unit]
        before = own.where(earlier).mean().value[0]
        path = np.where(earlier, before, own.where(~earlier).mean().value[0])
        since = labels[period[present & (period > period[earlier][-1])][0]]
        when = f", starting {since}" + (f", after a spell from {labels[earlier.argmax()]}" if pattern == SPELL else "")
    now = path[present][-1]
    was_off, is_off = abs(before) >= least, abs(now) >= least
    state = ("swung" if was_off and before * now < 0 else "off") if is_off else "recovered" if was_off else "level"
    off = before if state == "recovered" else now
    return Story(
        pattern="spell" if pattern == SPELL else "rose" if now > before else "fell",
        since=since,
        state=state,
        outdated=("lenient" if before > 0 else "severe") if state in ("recovered", "swung") else "",
        direction="high" if off > 0 else "low",
        before=before,
        now=now,
        points=abs(off),
        seen=f"Went from {_beside(before, 'points')} the typical rater to {_beside(now)}{when}.",
        action=_CLOSER if state == "off" and abs(now) < abs(before) else _ACTIONS[state],
        off=np.abs(path),
    )


def _swings(own: Series, unit: str) -> Story:
    levels = own.value[own.weight > 0]
    reach = f"{_beside(levels.max(), 'points')} the typical rater and {_beside(levels.min())}"
    seen = f"Swung from {unit} to {unit}, between {reach}."
    action = "Have them start each session with the anchor papers, and backread their recent work."
    off = np.hypot(own.scatter(), own.mean().value).repeat(own.value.size)
    return Story("swings", "", "unsteady", "", "", levels[:-1].mean(), levels[-1], off[0], seen, action, off)


def _noise_story(item: ItemDrift, unit: int, periods: Periods) -> Story:
    start, noise = item.history.noises[unit].argmax(), item.noise[unit]
    levels, since = np.array([noise[:start].mean().value, noise[start:].mean().value]), periods.labels[start]
    before, now = item.mean_gap(levels)
    gaps = f"with colleagues from {since}: the average gap went from about {before:.2f} to {now:.2f} points."
    size, later = abs(now - before), np.arange(len(periods)) >= start
    if now > before:
        action = "Ask about pace and workload, and backread their recent work."
        return Story(
            "noisier", since, "unsteady", "", "", before, now, size, f"Agreed less {gaps}", action, size * later
        )
    was_off, is_off = levels >= item.history.least_noise[unit]
    state, seen = "recovered" if was_off and not is_off else "level", f"Agreed better {gaps}"
    return Story("steadier", since, state, "low_precision", "", before, now, size, seen, _ACTIONS[state], size * ~later)


def _beside(points: float, unit: str = "") -> str:
    return " ".join(filter(None, [f"{abs(points):.2f}", unit, "above" if points >= 0 else "below"]))
