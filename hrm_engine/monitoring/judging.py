"""From counted measures to verdicts: how sure each effect is, whether it stands out, and which pattern fits best."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from hrm_engine.monitoring.constants import ALWAYS_MATTERS, BORDERLINE, BOTH_ENDS, NOT_A_LEAN, STANDS_OUT
from hrm_engine.monitoring.counted import ENDS, HIGH, HIGH_ZONE, LEAN, LOW, LOW_ZONE, NOISE
from hrm_engine.monitoring.evidence import PanelComparison
from hrm_engine.monitoring.pooling import Belief, Measures, pool_items
from hrm_engine.settings import Settings


class Pattern(NamedTuple):
    effect: str
    direction: str = ""  # the way in which it moves scores


LENIENT, SEVERE = Pattern("lenient", "high"), Pattern("severe", "low")
NO_LOW, NO_HIGH = Pattern("range_restriction", "high"), Pattern("range_restriction", "low")
CENTRAL, EXTREME = Pattern("central_tendency", "inward"), Pattern("extreme_scores", "outward")
IMPRECISE = Pattern("low_precision")


class Test(NamedTuple):
    """One way to see a pattern: the `belief`'s value times `sign` is beyond `least`."""

    belief: Belief
    sign: int
    least: np.ndarray


def bar(belief: Belief, rules: Settings) -> float:
    """The least value to act on: large enough to matter, and further out than ordinary raters' are."""
    floor = rules.act_size * belief.scale
    return float(np.clip(-ndtri(STANDS_OUT) * belief.spread, floor, ALWAYS_MATTERS * floor))


@dataclass(frozen=True, eq=False)
class Judgement:
    """Of people over all their items, or of each of them on each item."""

    measures: Measures
    pool: np.ndarray  # the rows that show what is ordinary: the people who can be judged
    rules: Settings

    def _belief(self, *columns: int) -> Belief:
        """About the mean of these measures."""
        estimate, error = self.measures.estimate[:, columns], self.measures.error[:, columns]
        scale = 1 if columns == (LEAN,) else NOT_A_LEAN
        return Belief(estimate.mean(axis=1), np.linalg.norm(error, axis=1) / len(columns), self.pool, scale)

    @cached_property
    def lean(self) -> Belief:
        return self._belief(LEAN)

    @cached_property
    def _classes(self) -> np.ndarray:
        """The classes in a standard deviation of quality. A short scale's scores understate it."""
        return self.measures.steps.clip(min=1)

    @cached_property
    def least_lean(self) -> np.ndarray:
        return np.maximum(self.rules.shift_size / self._classes, self.rules.leniency_points / self.measures.steps)

    @cached_property
    def tests(self) -> dict[Pattern, list[Test]]:
        rules, classes, reliability = self.rules, self._classes, self.measures.reliability
        squeezes = [self._belief(LOW, HIGH), self._belief(LOW_ZONE, HIGH_ZONE)]
        # What is left of a rater's correlation with quality, and so their NOISE, when d falls by `precision_ratio`.
        kept = rules.precision_ratio / np.sqrt(1 - reliability * (1 - rules.precision_ratio**2))
        noise = 2 * np.log((1 - reliability * kept) / (1 - reliability))
        return {
            LENIENT: [Test(self.lean, 1, self.least_lean)],
            SEVERE: [Test(self.lean, -1, self.least_lean)],
            NO_LOW: [Test(self._belief(end), 1, rules.restriction_size / classes) for end in (LOW, LOW_ZONE)],
            NO_HIGH: [Test(self._belief(end), 1, rules.restriction_size / classes) for end in (HIGH, HIGH_ZONE)],
            CENTRAL: [Test(belief, 1, rules.spread_size / classes) for belief in squeezes],
            EXTREME: [Test(belief, -1, rules.spread_size / classes) for belief in squeezes],
            IMPRECISE: [Test(self._belief(NOISE), 1, noise)],
        }

    def probability(self, pattern: Pattern, times: float = 1.0) -> np.ndarray:
        """That the pattern reaches so many `times` its least size."""
        return np.max([test.belief.beyond(times * test.least, test.sign) for test in self.tests[pattern]], axis=0)

    def shows(self, pattern: Pattern) -> np.ndarray:
        """The counted size as a multiple of the least, with no allowance for chance."""
        tests = self.tests[pattern]
        if pattern in (CENTRAL, EXTREME):  # the end that moved less
            ends = (tests[0].sign * self.measures.estimate[:, ENDS]).reshape(-1, 2, 2).max(axis=2)
            return ends.min(axis=1) / tests[0].least
        return np.max([test.sign * test.belief.estimate / test.least for test in tests], axis=0)

    def stands_out(self, pattern: Pattern) -> np.ndarray:
        return np.any(
            [sign * belief.mean >= bar(belief, self.rules) for belief, sign, _ in self.tests[pattern]], axis=0
        )

    def stands_out_among(self, pattern: Pattern, looks: np.ndarray) -> np.ndarray:
        """For one of a person's several items, where the model has already found the pattern. The largest of so many
        `looks` is further out by nature, and by luck too."""
        nature, luck = ndtri(STANDS_OUT / looks) / ndtri(STANDS_OUT), -ndtri(0.5 / looks)
        margins = [
            sign * belief.estimate - luck * belief.error.clip(max=1e3) - nature * bar(belief, self.rules)
            for belief, sign, _ in self.tests[pattern]
        ]
        return (np.max(margins, axis=0) >= 0) & self.fits(pattern)

    @cached_property
    def _fits(self) -> dict[Pattern, np.ndarray]:
        """How far, in standard errors, the two ends have moved in each pattern's own way."""
        estimate, spread = self.measures.estimate, self.tests[CENTRAL][0].belief.spread
        weight = 1 / (self.measures.error**2 + spread**2) + 1e-12
        ways = {LENIENT: (1, -1), SEVERE: (-1, 1), NO_LOW: (1, 0), NO_HIGH: (0, 1), CENTRAL: (1, 1), EXTREME: (-1, -1)}
        pairs = np.array([(low, high) for low in (LOW, LOW_ZONE) for high in (HIGH, HIGH_ZONE)])
        fits = {
            pattern: ((estimate * weight)[:, pairs] @ way / np.sqrt(weight[:, pairs] @ np.abs(way))).max(axis=1)
            for pattern, way in ways.items()
        }
        for pattern, sign in ((CENTRAL, 1), (EXTREME, -1)):
            fits[pattern] *= (sign * estimate * np.sqrt(weight))[:, pairs].min(axis=2).max(axis=1) >= BOTH_ENDS
        return fits

    def fits(self, pattern: Pattern) -> np.ndarray | bool:
        """A pattern in the ends counts only if no other fits them better, since a lean also empties an end."""
        if pattern in (LENIENT, SEVERE, IMPRECISE):
            return True
        best = self._fits[pattern] == np.max(list(self._fits.values()), axis=0)
        return best & (self.probability(IMPRECISE) < 0.5) if pattern == EXTREME else best

    def patterns(self, times: float = 1.0) -> Iterator[tuple[Pattern, np.ndarray]]:
        """Each pattern with its probability."""
        return ((pattern, self.probability(pattern, times) * self.fits(pattern)) for pattern in self.tests)

    @cached_property
    def undecided(self) -> np.ndarray:
        """An effect is likelier than not, or the scores themselves leave room for a lean that always matters."""
        likely = np.any([probability >= 0.5 for _, probability in self.patterns(BORDERLINE)], axis=0)
        reach = np.abs(self.lean.estimate) + ndtri(self.rules.required_probability) * self.lean.error
        return likely | (reach > np.maximum(ALWAYS_MATTERS * self.rules.act_size, self.least_lean))


@dataclass(frozen=True, eq=False)
class Pool:
    """Everyone's counted scores, judged item by item and over all their items."""

    panels: list[PanelComparison]
    size: int  # rater codes
    rules: Settings

    @cached_property
    def human(self) -> np.ndarray:
        engines = [panel.rater for panel in self.panels if not panel.is_human]
        return ~np.isin(np.arange(self.size), np.concatenate([[], *engines]))

    @cached_property
    def _pooled(self) -> tuple[Measures, np.ndarray]:
        return pool_items([(one.counted, one.rater, one.comparable) for one in self.panels], self.human)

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
        return Judgement(self._pooled[0], self.judged & self.human, self.rules)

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
