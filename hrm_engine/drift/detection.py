"""The probability that a rater has changed, and how: by a step, a slide, swings, a spell that is over, or in noise.

Each way and time of changing is a hypothesis with a Bayes factor. How common each is, is learnt from the rater's
colleagues, so the posterior suits a steady pool and a restless one alike. benchmarks/drift.py checks that it is true.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logsumexp

from hrm_engine.arithmetic import ratio
from hrm_engine.drift.constants import (
    CASELOAD_ODDS,
    CHANGERS,
    NOISE_CHANGERS,
    NOISE_SIZE,
    NOISE_WOBBLE_GUESS,
    PATTERN_SHARES,
    PRIOR_RATERS,
    STEP_SIZE,
    WOBBLE_GUESS,
)
from hrm_engine.drift.series import Series, Steps, change_log_factor, slide, spells, swings_log_factor, wobble

ROUNDS = 12  # of the EM that learns the prior

STEP, SLIDE, SWINGS, SPELL = range(4)


@dataclass(frozen=True, eq=False)
class Course:
    """Raters against the pool, each about their own usual level. Shapes are (raters, periods)."""

    leniency: Series  # from ratings that a colleague or a true score checks
    unchecked: Series  # leniency from the rest, which a change of caseload also moves
    noise: Series
    scale: float  # the SD of a checked residual
    steady: np.ndarray  # the raters that the wobble is learnt from

    @cached_property
    def wobble(self) -> float:
        return wobble(self.leniency[self.steady], WOBBLE_GUESS * self.scale)

    @cached_property
    def steps(self) -> Steps:
        return self._steps(self.leniency)

    @cached_property
    def noise_steps(self) -> Steps:
        return Steps(self.noise.widened(wobble(self.noise, NOISE_WOBBLE_GUESS)), NOISE_SIZE)

    @cached_property
    def spells(self) -> tuple[np.ndarray, np.ndarray]:
        return spells(self.steps.series, self.steps.size)

    def _steps(self, series: Series) -> Steps:
        return Steps(series.widened(self.wobble), STEP_SIZE * self.scale)

    def _step_factors(self) -> np.ndarray:
        """Unchecked ratings count only as far as no change of caseload explains them."""
        checked = self.leniency
        batches = max(wobble(self.unchecked[self.steady], WOBBLE_GUESS * self.scale) - self.wobble, 0)
        unchecked = self.unchecked.widened(batches).where(checked.weight > 0)
        weight = ratio(checked.weight * unchecked.weight, checked.weight + unchecked.weight)
        unchecked = unchecked.shifted(Series(checked.value - unchecked.value, weight).mean().value[:, None])
        caseload = self._steps(unchecked)
        odds = np.log(CASELOAD_ODDS) + logsumexp(caseload.log_factor, b=caseload.prior, axis=1, keepdims=True)
        both = self._steps(checked.joined(unchecked))
        return np.logaddexp(both.log_factor, odds + self.steps.log_factor) - np.logaddexp(0, odds)

    @cached_property
    def moves(self) -> Hypotheses:
        """About leniency: a step from each period, then a slide, swings and a spell."""
        series, size = self.steps.series, self.steps.size
        line = slide(series)[0]
        sliding = np.where(line.weight > 0, change_log_factor(line, 2 * size), -np.inf)  # looks like a step of `size`
        factors = np.c_[self._step_factors(), sliding, swings_log_factor(series, size), self.spells[0]]
        rest = np.outer(line.weight > 0, PATTERN_SHARES[SLIDE:])
        return Hypotheses(factors, CHANGERS * np.c_[PATTERN_SHARES[STEP] * self.steps.prior, rest])

    @cached_property
    def noises(self) -> Hypotheses:
        """About noise: a step from each period."""
        return Hypotheses(self.noise_steps.log_factor, NOISE_CHANGERS * self.noise_steps.prior)


class Hypotheses(NamedTuple):
    """Ways of changing that exclude each other. Shapes are (raters, hypotheses)."""

    log_factor: np.ndarray  # against no change
    prior: np.ndarray  # the probability of each; 0 where the ratings could not show it


def chances(items: Sequence[Hypotheses], people: Sequence[np.ndarray], together: Hypotheses) -> list[np.ndarray]:
    """The posterior probability of each hypothesis, for each item's raters, whose codes are in `people`.

    A person changes on all their items (`together`, a row per person) or, as likely, on any one of them. So looking at
    ten traits raises no more alarms than looking at one, and a change that they share is seen sooner.
    """
    count = len(together.prior)
    person = np.concatenate([np.arange(count), *people])
    log_factor, prior = (np.concatenate(parts) for parts in zip(together, *items, strict=True))
    odds, posterior = _learn(log_factor, prior, person, count)
    with np.errstate(divide="ignore"):
        own = np.log(odds[count:]) + log_factor[count:]
    own = np.exp(own - np.logaddexp(0, logsumexp(own, axis=1, keepdims=True)))
    shared = posterior[person[count:]]
    return np.split(shared + (1 - shared.sum(axis=1, keepdims=True)) * own, np.cumsum(list(map(len, people)))[:-1])


def _learn(log_factor: np.ndarray, prior: np.ndarray, person: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each hypothesis's odds against no change, from what the person's colleagues did, and its posterior; by EM.

    The first `count` rows are the people, and the rest their single items. Raters may change together, as after a
    briefing, or each in their own time: `in_step` is how far a colleague's change counts for the same way and period.
    """
    kind = person + count * (np.arange(len(person)) >= count)
    by_kind = csr_array((np.ones(len(kind)), (kind, np.arange(len(kind)))), (2 * count, len(kind)))
    followed = prior.sum(axis=1) > 0
    part = ratio(followed, (by_kind @ followed)[kind])[:, None]  # of what is expected of the person, for this row
    anyhow, same = part * ratio(prior, prior.sum(axis=1, keepdims=True)), part * (prior > 0)
    prior = PRIOR_RATERS * prior * part / 2
    unchanged = PRIOR_RATERS - np.bincount(person, prior.sum(axis=1))
    top = np.zeros(count)
    np.maximum.at(top, person, log_factor.max(axis=1))
    factor, none = np.exp(log_factor - top[person, None]), np.exp(-top)

    posterior, steady, in_step = np.zeros_like(prior), np.zeros(count), 0.5
    for _ in range(ROUNDS):
        own = (by_kind @ posterior).reshape(2, count, -1)
        others = (own.sum(axis=1, keepdims=True) - own).clip(min=0).reshape(2 * count, -1)[kind]
        alike, apart = in_step * same * others, (1 - in_step) * anyhow * others.sum(axis=1, keepdims=True)
        expected = prior + alike + apart
        odds = expected / (unchanged + steady.sum() - steady)[person, None]
        total = none + np.bincount(person, np.vecdot(odds, factor))
        posterior, steady = odds * factor / total[person, None], followed[:count] * none / total
        found = [np.vdot(ratio(posterior, expected), one) + 0.5 for one in (alike, apart)]
        in_step = found[0] / sum(found)
    return odds, posterior


@dataclass(frozen=True, eq=False)
class History:
    """What has happened to each of an item's raters. Paths have the shape (raters, periods), about each one's mean."""

    course: Course
    moves: np.ndarray  # the posterior of `course.moves`
    noises: np.ndarray  # and of `course.noises`
    least: float  # the smallest change in leniency that matters
    least_noise: np.ndarray  # by rater: the same for noise

    @cached_property
    def moved(self) -> np.ndarray:
        """The probability of a change in leniency; 0 where its estimated size does not matter."""
        steps = self.course.steps
        line = slide(steps.series)[0].value / 2  # between the window's halves
        spell = steps.series.contrast(self.course.spells[1]).value
        sizes = np.abs(np.c_[steps.difference.value, line, steps.series.scatter(), spell])
        return _if_large(self.moves, sizes, self.least)

    @cached_property
    def pattern(self) -> np.ndarray:
        return np.c_[self.moves[:, :-3].sum(axis=1), self.moves[:, -3:]].argmax(axis=1)

    def noise_moved(self, way: int) -> np.ndarray:
        """The same for a rise (1) or a fall (-1) in noise."""
        sizes = way * self.course.noise_steps.difference.value
        return _if_large(self.noises * (sizes > 0), sizes, self.least_noise)

    @cached_property
    def probability(self) -> np.ndarray:
        return np.maximum(self.moved, self.noise_moved(1))

    def expected_paths(self) -> np.ndarray:
        """Of leniency and of noise."""
        steps, (sliding, swings, spell) = self.course.steps, self.moves[:, -3:].T
        line, place = slide(steps.series)
        path = steps.expected_path(self.moves[:, :-3]) + (sliding * line.value)[:, None] * place
        path += (swings + spell)[:, None] * steps.series.centred().value
        return np.array([path, self.course.noise_steps.expected_path(self.noises)])


def _if_large(chance: np.ndarray, sizes: np.ndarray, least: float | np.ndarray) -> np.ndarray:
    total = chance.sum(axis=1)
    return total.clip(max=1) * ((chance * sizes).sum(axis=1) >= least * total)
