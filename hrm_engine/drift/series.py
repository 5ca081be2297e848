"""Bayes factors for a change in a noisy series. Arrays have a row per rater and a column per period.

Each rater's own level has a flat prior, so only changes count. Unlike a significance test, a Bayes factor keeps its
meaning when it is looked at every day.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy

from hrm_engine.arithmetic import ratio
from hrm_engine.drift.constants import GUESS_WEIGHT

CLIP, CLIPPED_MEAN = 4.0, 0.9205  # E min(z², 4) for a standard normal z
CHUNK_CELLS = 100_000  # raters × stretches held at once


@dataclass(frozen=True, eq=False)
class Series:
    """Estimates with their precisions. Where there is no estimate, both are 0."""

    value: np.ndarray
    weight: np.ndarray  # 1 / variance

    def __getitem__(self, index: Any) -> Series:
        return Series(self.value[index], self.weight[index])

    def shifted(self, by: np.ndarray) -> Self:
        return replace(self, value=np.where(self.weight > 0, self.value + by, 0))

    def scaled(self, by: float) -> Series:
        return Series(self.value * by, self.weight / by**2)

    def widened(self, variance: float | np.ndarray) -> Self:
        return replace(self, weight=self.weight / (1 + variance * self.weight))

    def where(self, mask: np.ndarray) -> Series:
        return Series(self.value * mask, self.weight * mask)

    def joined(self, other: Series) -> Series:
        """Two independent estimates of the same thing as one."""
        weight = self.weight + other.weight
        return Series(ratio(self.value * self.weight + other.value * other.weight, weight), weight)

    def mean(self) -> Series:
        """Over the periods."""
        weight = self.weight.sum(axis=-1)
        return Series(ratio((self.value * self.weight).sum(axis=-1), weight), weight)

    def centred(self) -> Self:
        return self.shifted(-self.mean().value[..., None])

    def contrast(self, inside: np.ndarray) -> Series:
        """The mean of some periods less that of the others."""
        one, other = self.where(inside).mean(), self.where(~inside).mean()
        weight = ratio(one.weight * other.weight, one.weight + other.weight)
        return Series(one.value - other.value, weight).where(weight > 0)

    def misfit(self) -> np.ndarray:
        """χ² against a steady level, less its degrees of freedom."""
        return (self.weight * self.centred().value ** 2).sum(axis=1) - (np.count_nonzero(self.weight, axis=1) - 1)

    def scatter(self) -> np.ndarray:
        """The SD of the level from period to period, less sampling error."""
        return np.sqrt(ratio(self.misfit().clip(min=0), self.weight.sum(axis=1)))

    def remaining(self) -> np.ndarray:
        """How many estimates there are from each period on."""
        return (self.weight > 0)[:, ::-1].cumsum(axis=1)[:, ::-1]

    @property
    def error(self) -> np.ndarray:
        return np.where(self.weight > 0, self.weight, np.nan) ** -0.5


def wobble(series: Series, guess: float) -> float:
    """The variance from period to period beyond sampling error, over all raters.

    It comes from successive differences, clipped, so that a real change counts once and for little.
    """
    rater, period = np.nonzero(series.weight)
    value, variance, same = series.value[rater, period], 1 / series.weight[rater, period], np.diff(rater) == 0
    squares, noise = np.diff(value)[same] ** 2, (variance[1:] + variance[:-1])[same]
    if not len(noise):
        return guess**2
    weight = (noise + 2 * guess**2) ** -2

    def excess(trial: float) -> float:
        return weight @ (np.minimum(squares / (noise + 2 * trial), CLIP) - CLIPPED_MEAN)

    found = scipy.optimize.brentq(excess, 0, squares.max(), xtol=1e-6) if excess(0) > 0 else 0.0
    worth = weight.sum() ** 2 / (weight @ weight)
    return (worth * found + GUESS_WEIGHT * guess**2) / (worth + GUESS_WEIGHT)


@dataclass(frozen=True, eq=False)
class Steps:
    """For each period, the evidence that a rater's level moved from it on, by an amount with an SD of `size`."""

    series: Series
    size: float

    @cached_property
    def difference(self) -> Series:
        """After less before. A step can start only in a period that has an estimate."""
        weight, total = self.series.weight, self.series.weight * self.series.value
        weight_after, total_after = (part[:, ::-1].cumsum(axis=1)[:, ::-1] for part in (weight, total))
        weight_before, total_before = (part.cumsum(axis=1) - part for part in (weight, total))
        gap = ratio(total_after, weight_after) - ratio(total_before, weight_before)
        precision = ratio(weight_before * weight_after, weight_before + weight_after)
        return Series(gap, precision).where((weight > 0) & (weight_before > 0))

    @cached_property
    def log_factor(self) -> np.ndarray:
        return np.where(self.difference.weight > 0, change_log_factor(self.difference, self.size), -np.inf)

    @cached_property
    def prior(self) -> np.ndarray:
        """Given that there was a step, it is as likely in one period as in another."""
        possible = self.difference.weight > 0
        return ratio(possible, possible.sum(axis=1, keepdims=True))

    @cached_property
    def posterior(self) -> Series:
        weight = self.difference.weight + self.size**-2
        return Series(self.difference.value * self.difference.weight / weight, weight)

    def expected_path(self, chance: np.ndarray) -> np.ndarray:
        """The level in each period, about its mean, given the chance of each step."""
        path = (chance * self.posterior.value).cumsum(axis=1)
        return path - Series(path, self.series.weight).mean().value[:, None]


def change_log_factor(gap: Series, size: float) -> np.ndarray:
    """The evidence that an estimated gap is a real change, with an SD of `size`, and not 0.

    A change of next to nothing is no change, so the prior has none: its density is that of N(0, size² / 3) times δ².
    """
    gain = gap.weight * size**2 / 3
    squares = gap.value**2 * gap.weight * gain / (1 + gain)
    return squares / 2 + np.log1p(squares) - 1.5 * np.log1p(gain)


def slide(series: Series) -> tuple[Series, np.ndarray]:
    """The change along a straight line through three or more periods, and each period's place on that line."""
    remaining = series.remaining()
    place = ratio(-remaining, remaining[:, :1] - 1)
    place = place - Series(place, series.weight).mean().value[:, None]
    weight = (series.weight * place**2).sum(axis=1)
    change = Series(ratio((series.weight * place * series.value).sum(axis=1), weight), weight)
    return change.where(remaining[:, 0] >= 3), place


def swings_log_factor(series: Series, size: float) -> np.ndarray:
    """The evidence that each period has a level of its own, with this SD. It takes three periods to tell."""

    def log_likelihood(one: Series) -> np.ndarray:
        each, total = (np.log(np.where(weight > 0, weight, 1)) for weight in (one.weight, one.mean().weight))
        return (each.sum(axis=1) - total - one.misfit()) / 2

    factor = log_likelihood(series.widened(size**2)) - log_likelihood(series)
    return np.where(np.count_nonzero(series.weight, axis=1) >= 3, factor, -np.inf)


def spells(series: Series, size: float) -> tuple[np.ndarray, np.ndarray]:
    """The evidence, averaged over all stretches, that the level was different for one stretch and then came back; and
    which periods make the likeliest stretch."""
    raters, periods = series.weight.shape
    first, last = np.triu_indices(periods)
    evidence, best, step = np.empty(raters), np.empty(raters, int), max(CHUNK_CELLS // len(first), 1)
    for rows in (slice(start, start + step) for start in range(0, raters, step)):
        some = series[rows].centred()
        present, whole = some.weight > 0, some.weight.sum(axis=1, keepdims=True)
        weight, total = (
            part.cumsum(axis=1)[:, last] - (part.cumsum(axis=1) - part)[:, first]
            for part in (some.weight, some.weight * some.value)
        )
        precision = ratio(weight * (whole - weight).clip(min=0), whole)
        possible = (present & (present.cumsum(axis=1) > 1))[:, first] & (present & (some.remaining() > 1))[:, last]
        factor = np.where(possible, change_log_factor(Series(ratio(total, precision), precision), size), -np.inf)
        evidence[rows] = np.logaddexp.reduce(factor, axis=1) - np.log(possible.sum(axis=1).clip(min=1))
        best[rows] = factor.argmax(axis=1)
    return evidence, (first[best, None] <= np.arange(periods)) & (np.arange(periods) <= last[best, None])
