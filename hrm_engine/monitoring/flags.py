"""From the evidence to flags, each with its size and its advice."""

from typing import NamedTuple

import numpy as np

from hrm_engine.monitoring import advice
from hrm_engine.monitoring.effects import CRITERIA_EFFECTS
from hrm_engine.monitoring.evidence import PanelComparison
from hrm_engine.settings import Settings


class Flag(NamedTuple):
    item: int
    rater: int
    effect: str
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


def required_probability(rules: Settings) -> float:
    return rules.required_probability


def panel_flags(panel: PanelComparison) -> list[Flag]:
    evidence, sure, judged = panel.evidence, required_probability(panel.rules), panel.obstacle == ""
    rater, n = (panel.raters.panel.units[name].to_numpy() for name in ("rater", "n"))
    skipped = evidence.skipped.max(axis=1, initial=0)
    likeliest = np.array(CRITERIA_EFFECTS)[evidence.criteria.argmax(axis=1)]
    precise = judged & (evidence.low_precision < sure)
    candidates = [
        (np.full(len(n), "one_score"), panel.one_score * (n >= panel.rules.least_shared)),
        (np.full(len(n), "low_precision"), evidence.low_precision * judged),
        (likeliest, evidence.criteria.sum(axis=1) * precise),
        (np.full(len(n), "skipped_score"), skipped * precise),
    ]
    flags = []
    for effects, probability in candidates:
        for unit in np.flatnonzero(probability >= sure).tolist():
            effect, item = str(effects[unit]), panel.raters.panel.item
            points, share, text = _describe(panel, unit, effect)
            flags.append(Flag(item, rater[unit], effect, probability[unit], points, share, n[unit], *text))
    return flags


def _describe(panel: PanelComparison, unit: int, effect: str) -> tuple[float, float, tuple[str, str]]:
    """The effect's size, found by undoing it and nothing else, and a sentence of advice."""
    rater, typical, scoring = panel.raters.estimate[unit].copy(), panel.typical[unit], panel.item.scoring
    score, usual, undone = 0, scoring.shares(typical), np.arange(len(rater))  # `undone` indexes (log d, t)
    if effect == "one_score":
        own = panel.raters.panel.reads.frequencies[unit]
        score, others = own.argmax(), panel.item.frequencies - own * panel.is_human
        rater[1:], usual = np.where(undone[:-1] < score, -np.inf, np.inf), others / max(others.sum(), 1)
    elif effect == "skipped_score":
        score = panel.evidence.skipped[unit].argmax() + 1
        undone = undone[score : score + 2]
    elif effect == "range_restriction":
        score = 0 if typical[1] - rater[1] > rater[-1] - typical[-1] else -1
        undone = undone[1:][[score]]
    elif effect in ("central_tendency", "extreme_scores"):
        undone = undone[[1, -1]]
    elif effect != "low_precision":
        undone = undone[1:]
    mended = rater.copy()
    mended[undone] = typical[undone]
    mended[1:].sort()
    points, share = map(float, scoring.change(rater, mended))
    facts = advice.Facts(panel.item.scale.labels, score, scoring.shares(rater), usual, panel.leniency[unit], share)
    return points, share, advice.advise(effect, facts, engine=not panel.is_human)
