"""From the evidence to flags, each with its priority, its size and its advice.

A flag has one of two grounds: the model's estimates on one item, or the person's counted scores over all their items.
Either way the counted scores must bear it out, and they give its size and its words.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from hrm_engine.monitoring import advice
from hrm_engine.monitoring.constants import NOT_A_LEAN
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
    Judgement,
    Pattern,
)
from hrm_engine.monitoring.pooling import Measures, pool_items
from hrm_engine.settings import Settings

ONE_SCORE, SKIPPED = Pattern("one_score"), Pattern("skipped_score")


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


@dataclass(frozen=True, eq=False)
class Pool:
    """Everyone's counted scores, judged item by item and over all their items."""

    panels: list[PanelComparison]
    size: int  # rater codes
    rules: Settings

    @cached_property
    def _pooled(self) -> tuple[Measures, np.ndarray]:
        return pool_items([(one.counted, one.rater, one.comparable) for one in self.panels], self.size)

    @property
    def compared(self) -> np.ndarray:
        """By rater code: the examinees on whom someone else's score checks theirs."""
        return self._pooled[1]

    @cached_property
    def judged(self) -> np.ndarray:
        return self.compared >= self.rules.least_shared

    @cached_property
    def people(self) -> Judgement:
        """A row per rater code."""
        engines = [panel.rater for panel in self.panels if not panel.is_human]
        pool = self.judged & ~np.isin(np.arange(self.size), np.concatenate([[], *engines]))
        return Judgement(self._pooled[0], pool, self.rules)

    @cached_property
    def cells(self) -> Judgement:
        """A row per unit, panel after panel."""
        measures = zip(*(Measures.of_item(panel.counted) for panel in self.panels), strict=True)
        pool = np.concatenate([(panel.obstacle == "") & panel.is_human for panel in self.panels])
        return Judgement(Measures(*map(np.concatenate, measures)), pool, self.rules)

    @cached_property
    def sd(self) -> dict[int, float]:
        """Of each item's scores, by item code."""
        return {panel.raters.panel.item: panel.counted.sd for panel in self.panels}

    @cached_property
    def apart(self) -> float:
        """The mean distance in points between the leans of two people who can be judged."""
        leans = np.sort(self.people.lean.mean[self.people.pool]) * np.mean(list(self.sd.values()))
        place = np.arange(len(leans)) - (len(leans) - 1) / 2
        return float(4 * leans @ place / max(len(leans) * (len(leans) - 1), 1))

    def flags(self) -> list[Flag]:
        flags, calls = [], self._calls()
        for (number, unit), own in calls.items():
            described = (_flag(self.panels[number], unit, pattern, *call) for pattern, call in own.items())
            flags += _unexplained([flag for flag in described if flag.points > 0], self.rules)
        return flags

    def _calls(self) -> dict[tuple[int, int], dict[Pattern, tuple[float, bool]]]:
        """By panel and unit, each pattern that is sure enough: its probability, and whether to act on it."""
        rules, people, cells = self.rules, self.people, self.cells
        rater = np.concatenate([panel.rater for panel in self.panels])
        comparable = np.concatenate([panel.comparable & (panel.counted.compared > 0) for panel in self.panels])
        looks = np.bincount(rater, np.concatenate([one.obstacle == "" for one in self.panels])).clip(min=1)[rater]
        place = [(number, unit) for number, panel in enumerate(self.panels) for unit in range(len(panel.rater))]
        modelled = [dict(_modelled(panel)) for panel in self.panels]
        pooled = dict(people.patterns())
        calls: dict[tuple[int, int], dict[Pattern, tuple[float, bool]]] = {}
        for pattern in modelled[0]:
            probability = np.concatenate([one[pattern] for one in modelled])
            act = (1 - probability) * looks <= 1 - rules.act_probability
            if pattern in pooled:
                act &= cells.stands_out_among(pattern, looks)
                shows = np.where(comparable, cells.shows(pattern), -np.inf)
                # The person's effect stands on each item where it shows, which one item at least must do.
                shown = (shows >= 1) | (shows == pd.Series(shows).groupby(rater).transform("max").to_numpy())
                overall = (pooled[pattern] * self.judged)[rater] * (shown & comparable)
                act |= (overall >= rules.act_probability) & people.stands_out(pattern)[rater]
                probability = np.maximum(probability, overall)
            for cell in np.flatnonzero(probability >= rules.required_probability):
                calls.setdefault(place[cell], {})[pattern] = (probability[cell], act[cell])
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
    """With its size and its words, from the counted scores."""
    item, counted, given, usual = panel.item, panel.counted, panel.given[unit], panel.usual[unit]
    labels, points, level = item.scale.labels, item.scoring.points, np.arange(len(given))
    moved = (given - usual).cumsum()[:-1] * np.diff(points)  # the points lost at each boundary
    scores, boundary = level < 0, np.nan
    if pattern in (LENIENT, SEVERE):
        sign = 1 if pattern == LENIENT else -1
        size, boundary = sign * panel.leniency[unit], int(np.argmin(sign * moved)) + 1
        seen = advice.leaned(panel.leniency[unit])
    elif pattern == IMPRECISE:
        size = counted.disagreement[unit] - counted.usual_disagreement[unit]
        seen = advice.disagreed(counted.disagreement[unit], counted.usual_disagreement[unit])
    else:
        if pattern == ONE_SCORE:
            scores, size = given > 0, max(np.abs(moved).sum(), 1e-9)
        elif pattern == SKIPPED:
            scores = level == panel.evidence.skipped[unit].argmax() + 1
            # A score is not skipped if those beyond it go unused too: that is an end avoided.
            size = (usual - given) @ scores * item.step * _between(scores, given > usual / 2)
            act &= size >= panel.rules.act_size * counted.sd
        else:
            # Of an end score and its wider zone, the one that shows the pattern more surely.
            sign = -1 if pattern == EXTREME else 1
            surety = (sign * counted.value[unit] / (counted.error[unit] + 1e-9))[ENDS].reshape(2, 2)
            low, high = counted.ends.reshape(2, 2)[[0, 1], surety.argmin(axis=1)]
            below, above = (level <= low) & (pattern != NO_HIGH), (level > high) & (pattern != NO_LOW)
            scores, size = below | above, sign * (moved @ above[1:] - moved @ below[:-1])
            boundary = {NO_LOW: low + 1, NO_HIGH: high + 1}.get(pattern, np.nan)
        seen = advice.gave(advice.named_scores(labels, scores), given @ scores, usual @ scores)
    action = advice.ACTIONS[pattern.effect] if panel.is_human else advice.ENGINE_ACTION
    shares = (advice.named_scores(labels, scores), given @ scores, usual @ scores) if scores.any() else ()
    who = (panel.raters.panel.item, panel.rater[unit], pattern.effect, "act" if act else "watch", probability)
    share = min(size / item.step, 1)
    return Flag(*who, size, share, panel.n[unit], seen, action, "", pattern.direction, boundary, *shares)


def _between(scores: np.ndarray, used: np.ndarray) -> bool:
    return bool(used[: scores.argmax()].any() and used[scores.argmax() + 1 :].any())


def _unexplained(flags: list[Flag], rules: Settings) -> list[Flag]:
    """Of one rater's flags on one item, those that are not a side effect of a larger one."""
    effects = {flag.effect for flag in flags}
    if ONE_SCORE.effect in effects:
        return [flag for flag in flags if flag.effect == ONE_SCORE.effect]
    # Avoiding both ends includes avoiding one, and an imprecise rater strays into the ends.
    implied = {NO_LOW.effect: CENTRAL.effect, EXTREME.effect: IMPRECISE.effect}
    flags = [flag for flag in flags if implied.get(flag.effect) not in effects]
    leans = [flag for flag in flags if flag.effect in (LENIENT.effect, SEVERE.effect)]
    for lean in leans:
        # A lean empties one end and adds to disagreement; an emptied end and guessing both shift the mean.
        rivals = [flag for flag in flags if flag.effect == IMPRECISE.effect or flag.direction in (lean.direction, "inward") and flag is not lean]
        if any(NOT_A_LEAN * rival.points > lean.points for rival in rivals if rival.effect != IMPRECISE.effect) or any(rival.points > lean.points for rival in rivals):
            flags.remove(lean)
        else:
            flags = [flag for flag in flags if flag not in rivals or NOT_A_LEAN * flag.points > lean.points]
    avoided = max((flag.points for flag in flags if flag.effect in (CENTRAL.effect, NO_LOW.effect)), default=0)
    flags = [flag for flag in flags if flag.effect != IMPRECISE.effect or flag.points > avoided]
    # If the item calls for action, so does any sure effect on it that is larger still.
    acted = min((flag.points for flag in flags if flag.priority == "act"), default=np.inf)
    return [
        flag._replace(priority="act") if flag.points > acted and flag.probability >= rules.act_probability else flag
        for flag in flags
    ]
