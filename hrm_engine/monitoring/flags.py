"""From the evidence to flags, each with its priority, its size and its advice.

A flag has one of two grounds: the model's estimates on one item, or the person's counted scores over all their items.
Either way the counted scores must bear it out, and they give its size and its words.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hrm_engine.monitoring import advice
from hrm_engine.monitoring.constants import GUESSING, NOT_A_LEAN
from hrm_engine.monitoring.counted import ENDS
from hrm_engine.monitoring.evidence import PanelComparison
from hrm_engine.monitoring.judging import (
    CENTRAL,
    EXTREME,
    IMPRECISE,
    LENIENT,
    NO_HIGH,
    NO_LOW,
    SEVERE,
    Pattern,
    Pool,
)
from hrm_engine.settings import Settings

ONE_SCORE, SKIPPED = Pattern("one_score"), Pattern("skipped_score")
_LEANS = [(LENIENT, 1 / NOT_A_LEAN), (SEVERE, 1 / NOT_A_LEAN)]
# The patterns that can bring each one about, and the multiple of their own size that they account for. A lean empties
# one end and adds to disagreement. An emptied end shifts the mean and coarsens the scores. Guesses stray into the ends.
CAUSES: dict[Pattern, list[tuple[Pattern, float]]] = {
    LENIENT: [(NO_LOW, NOT_A_LEAN), (CENTRAL, 1), (IMPRECISE, GUESSING)],
    SEVERE: [(NO_HIGH, NOT_A_LEAN), (CENTRAL, 1), (IMPRECISE, GUESSING)],
    NO_LOW: [(CENTRAL, np.inf), _LEANS[0]],
    NO_HIGH: [(CENTRAL, np.inf), _LEANS[1]],
    CENTRAL: [],
    EXTREME: [(IMPRECISE, np.inf)],
    IMPRECISE: [*_LEANS, (NO_LOW, 1), (NO_HIGH, 1), (CENTRAL, 1)],
    SKIPPED: [],
    ONE_SCORE: [],
}


class Flag(NamedTuple):
    item: int
    rater: int
    effect: str
    priority: str
    probability: float
    points: float
    share: float
    n: int
    seen: str
    action: str
    caveat: str = ""
    direction: str = ""
    boundary: float = np.nan
    scores: str = ""
    given: float = np.nan
    usual: float = np.nan
    subgroup: str = ""
    state: str = ""


def score_flags(pool: Pool) -> list[Flag]:
    """Every flag that the scores of single items raise: all but halo, drift and subgroup bias."""
    flags = []
    for (number, unit), calls in _calls(pool).items():
        described = (_flag(pool.panels[number], unit, *call) for call in calls)
        by_pattern = {Pattern(flag.effect, flag.direction): flag for flag in described if flag.points > 0}
        flags += _unexplained(by_pattern, pool.rules)
    return flags


def _calls(pool: Pool) -> dict[tuple[int, int], list[tuple[Pattern, float, bool]]]:
    """By panel and unit, each pattern that is sure enough, with its probability and whether to act on it."""
    panels, rules, people, cells = pool.panels, pool.rules, pool.people, pool.cells
    rater = np.concatenate([panel.rater for panel in panels])
    comparable = np.concatenate([panel.comparable for panel in panels])
    looks = np.bincount(rater, np.concatenate([panel.obstacle == "" for panel in panels])).clip(min=1)[rater]
    place = [(number, unit) for number, panel in enumerate(panels) for unit in range(len(panel.rater))]
    modelled, calls = [dict(_modelled(panel)) for panel in panels], defaultdict(list)
    pooled = dict(people.patterns())
    for pattern in modelled[0]:
        probability = np.concatenate([one[pattern] for one in modelled])
        # Each item is one look at a person, and all their items together are one more.
        act = (1 - probability) * (looks + 1) <= 1 - rules.act_probability
        if pattern in pooled:
            act &= cells.stands_out_among(pattern, looks)
            # The person's effect stands on each item where it shows, and on the one where it shows most in any case.
            shows = pd.Series(np.where(comparable, cells.shows(pattern), np.nan))
            shown = (shows >= shows.groupby(rater).transform("max").clip(upper=1)).to_numpy()
            overall = (pooled[pattern] * pool.judged)[rater] * shown
            # The surer of two grounds flatters itself, so its doubt grows as far as the other fails to agree.
            surer = np.maximum(probability, overall)
            other = np.where(overall > probability, probability, pooled[pattern][rater])
            overall = 1 - (1 - overall) * (2 - probability)
            probability = np.maximum(1 - (1 - surer) * (2 - other), surer.clip(max=rules.required_probability))
            act |= (overall >= rules.act_probability) & people.stands_out(pattern)[rater]
        for cell in np.flatnonzero(probability >= rules.required_probability):
            calls[place[cell]].append((pattern, probability[cell], act[cell]))
    return calls


def _modelled(panel: PanelComparison) -> Iterator[tuple[Pattern, np.ndarray]]:
    """Each pattern's probability from the model. Those in the criteria count together, for the likeliest of them."""
    evidence, rules = panel.evidence, panel.rules
    precise = evidence.low_precision < rules.required_probability
    yield ONE_SCORE, panel.one_score * (panel.n >= rules.least_shared)
    yield IMPRECISE, evidence.low_precision
    yield SKIPPED, evidence.skipped.max(axis=1, initial=0) * precise
    least, (low, high) = rules.leniency_points * panel.item.step, panel.item.ends
    away = panel.raters.estimate[:, 1:] - panel.typical[:, 1:]
    named = np.where(precise, evidence.criteria.argmax(axis=1), -1)
    bottom = -away[:, low] > away[:, high]
    for pattern, holds in {
        CENTRAL: named == 0,
        EXTREME: named == 1,
        NO_LOW: (named == 2) & bottom,
        NO_HIGH: (named == 2) & ~bottom,
        LENIENT: (named == 3) & (panel.leniency >= least),
        SEVERE: (named == 4) & (panel.leniency <= -least),
    }.items():
        yield pattern, evidence.criteria.sum(axis=1) * holds


def _flag(panel: PanelComparison, unit: int, pattern: Pattern, probability: float, act: bool) -> Flag:
    """With its size and its words, from the counted scores. The size is not positive where they do not bear it out."""
    item, counted, given, usual = panel.item, panel.counted, panel.given[unit], panel.usual[unit]
    lost = (given - usual).cumsum()[:-1] * np.diff(item.scoring.points)  # the points lost at each boundary
    scores, boundary = _scores(panel, unit, pattern), np.nan
    shares: tuple[Any, ...] = ()
    if pattern in (NO_LOW, NO_HIGH) and usual @ scores > 0.5:  # to avoid the score that most work gets is to lean
        return _flag(panel, unit, LENIENT if pattern == NO_LOW else SEVERE, probability, act)
    if pattern in (LENIENT, SEVERE):
        sign = 1 if pattern == LENIENT else -1
        size, boundary = sign * panel.leniency[unit], int(np.argmin(sign * lost)) + 1
        seen = advice.leaned(panel.leniency[unit])
    elif pattern == IMPRECISE:
        own, typical = counted.disagreement[unit], counted.usual_disagreement[unit]
        size, seen = own - typical, advice.disagreed(own, typical)
    else:
        if pattern == ONE_SCORE:
            size = np.abs(lost).sum()
        elif pattern == SKIPPED:
            # It is an end that is avoided, and no score skipped, if those beyond it go unused too.
            below, above = np.split(given > usual / 2, [scores.argmax()])
            size = (usual - given) @ scores * item.step * (below.any() and above[1:].any())
            act &= size >= panel.rules.act_size * counted.sd
        else:
            low, high = scores.cumprod(), scores[::-1].cumprod()[::-1]
            size = (lost @ high[1:] - lost @ low[:-1]) * (-1 if pattern == EXTREME else 1)
            boundary = {NO_LOW: low.sum(), NO_HIGH: len(high) - high.sum()}.get(pattern, np.nan)
        shares = (advice.named_scores(item.scale.labels, scores), given @ scores, usual @ scores)
        seen = advice.gave(*shares)
    action = advice.ACTIONS[pattern.effect] if panel.is_human else advice.ENGINE_ACTION
    who = (panel.raters.panel.item, panel.rater[unit], pattern.effect, "act" if act else "watch", probability)
    share = min(size / item.step, 1)
    return Flag(*who, size, share, panel.n[unit], seen, action, "", pattern.direction, boundary, *shares)


def _scores(panel: PanelComparison, unit: int, pattern: Pattern) -> np.ndarray:
    """A mask of the scores that a pattern is about. Of an end and its wider zone, it takes the surer."""
    counted, level = panel.counted, np.arange(len(panel.item.scale))
    if pattern == ONE_SCORE:
        return panel.given[unit] > 0
    if pattern == SKIPPED:
        return level == panel.evidence.skipped[unit].argmax() + 1
    surety = (counted.value[unit] / (counted.error[unit] + 1e-9))[ENDS] * (1 if pattern == EXTREME else -1)
    low, high = counted.ends.reshape(2, 2)[[0, 1], surety.reshape(2, 2).argmax(axis=1)]
    return (level <= low) & (pattern != NO_HIGH) | (level > high) & (pattern != NO_LOW)


def _unexplained(flags: dict[Pattern, Flag], rules: Settings) -> list[Flag]:
    """Of one rater's flags on one item, those that are no side effect of another."""
    # The two grounds may differ on whether one end is avoided or both. The surer is right more often.
    one_end = max((flags[pattern].probability for pattern in (NO_LOW, NO_HIGH) if pattern in flags), default=0)
    if CENTRAL in flags and round(flags[CENTRAL].probability, 2) < round(one_end, 2):
        del flags[CENTRAL]
    sure = {pattern for pattern, flag in flags.items() if flag.probability >= rules.act_probability}
    if IMPRECISE not in sure and any(cause in flags for cause, _ in CAUSES[IMPRECISE]):
        flags.pop(IMPRECISE, None)
    acted, kept = {pattern for pattern, flag in flags.items() if flag.priority == "act"}, {}
    # If the item calls for action, so does any sure effect on it that is larger still.
    least = min((flags[pattern].points for pattern in acted), default=np.inf)
    acted |= {pattern for pattern in sure if flags[pattern].points > least}
    for pattern, flag in flags.items():
        causes = {one for one, times in CAUSES[pattern] if one in flags and flags[one].points * times > flag.points}
        if flag.priority == "act":  # only a sure cause can take over a call to act
            causes &= sure
            acted |= causes
        if not causes:
            kept[pattern] = flag
    return [flag._replace(priority="act") if pattern in acted else flag for pattern, flag in kept.items()]
