"""One item's raters against the same period's pool, and all of a person's items as one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hrm_engine.arithmetic import ratio
from hrm_engine.drift.constants import HUBER, ONE_PARTNER, SMALLEST_POOL
from hrm_engine.drift.detection import Course, History, chances
from hrm_engine.drift.residuals import SHARED, SINGLE, VALIDITY, Residuals, score_moments, score_probabilities
from hrm_engine.drift.series import Series
from hrm_engine.model.estimates import ItemEstimates
from hrm_engine.settings import Settings


@dataclass(frozen=True, eq=False)
class ItemPool:
    estimates: ItemEstimates
    residuals: Residuals
    settings: Settings

    @cached_property
    def people(self) -> np.ndarray:
        """Each unit's rater code."""
        return self.estimates.humans.panel.units["rater"].to_numpy()

    @cached_property
    def group(self) -> np.ndarray:
        """Each unit's connected group."""
        return self.estimates.humans.panel.units["group"].to_numpy()

    @cached_property
    def comparable(self) -> np.ndarray:
        enough = self.residuals.counts[SHARED:].sum(axis=(0, 2)) >= self.settings.least_shared
        return enough & (self.residuals.one_partner_share() <= ONE_PARTNER)

    def against_pool(self, series: Series, moved: np.ndarray | float = 0.0) -> Series:
        """Less the robust mean of the same group and period, taken after any changes that are known."""
        series = series.where(self.comparable[:, None])
        periods = series.value.shape[1]
        pool = self.group[:, None] * periods + np.arange(periods)

        def sums(values: np.ndarray) -> np.ndarray:
            return np.bincount(pool.ravel(), values.ravel())[pool]

        own = series.shifted(-series.mean().value[:, None] - moved)
        weight = own.weight
        for _ in range(4):
            centre = ratio(sums(weight * own.value), sums(weight))
            weight = own.weight * HUBER / (np.abs(own.value - centre) * np.sqrt(own.weight)).clip(min=HUBER)
        return series.shifted(-centre).where(sums(series.weight > 0) >= SMALLEST_POOL)

    def course(self, first: History | None) -> Course:
        """A colleague's change shows, reversed, in the residuals of whoever reads with them. Given a `first` look at
        who has changed, take that out."""
        residuals = self.residuals
        counts, checked = residuals.counts[SHARED:], residuals.kind != SINGLE
        shared, noise = residuals.leniency[SHARED], residuals.noise
        moved, steady = np.zeros((2, *residuals.shape)), self.comparable
        if first:
            moved, steady = first.expected_paths(), first.moved < 0.5
            reliability = np.clip(residuals.quality[residuals.kind == SHARED].var() if counts[0].any() else 0, 0, 1)
            shared = shared.shifted(reliability * residuals.among_partners(moved[0]))
            noise = noise.shifted(
                -reliability * ratio(counts[0], counts.sum(axis=0)) * residuals.among_partners(moved[1])
            )
        validity, single = (self.against_pool(residuals.leniency[kind], moved[0]) for kind in (VALIDITY, SINGLE))
        scale = float(np.sqrt(residuals.variance[checked].mean())) if checked.any() else 1.0
        leniency = self.against_pool(shared, moved[0]).joined(validity)
        return Course(leniency, single, self.against_pool(noise, moved[1]), scale, steady)

    def scatter(self, log_d_change: float) -> np.ndarray:
        """The variance of each unit's scores within a class, were their d different."""
        return score_moments(score_probabilities(self.estimates.humans, log_d_change))[1] @ self.estimates.sizes

    @cached_property
    def least_noise(self) -> np.ndarray:
        """The rise in each unit's noise that a fall of d to `precision_ratio` would cause."""
        added = self.scatter(np.log(self.settings.precision_ratio)) - self.scatter(0)
        return np.cbrt(1 + ratio(added.clip(min=0), self.residuals.usual_variance)) - 1


def judge(pools: Sequence[ItemPool]) -> list[History]:
    """Each item's history, from a second look that allows for the changes seen at the first."""
    people, repeats = [pool.people for pool in pools], _repeats(pools)

    def look(earlier: Sequence[History | None]) -> list[History]:
        courses = [pool.course(one) for pool, one in zip(pools, earlier, strict=True)]
        together = _together(courses, people, repeats)
        moves = chances([course.moves for course in courses], people, together.moves)
        noises = chances([course.noises for course in courses], people, together.noises)
        return [
            History(course, move, noise, pool.settings.drift_size, pool.least_noise)
            for pool, course, move, noise in zip(pools, courses, moves, noises, strict=True)
        ]

    return look(look([None] * len(pools)))


def _repeats(pools: Sequence[ItemPool]) -> np.ndarray:
    """By person, how many of their checked ratings are worth one independent rating.

    One person's scores for the traits of a response err together, through halo and through what the other readers
    missed. With a correlation r between them, m traits are worth m / (1 + (m - 1) r).
    """
    count = max(pool.people.max() for pool in pools) + 1
    if len(pools) == 1:
        return np.ones(count)
    parts = [(one.people[one.residuals.unit], one.residuals.examinee, one.residuals.surprises()) for one in pools]
    checked = np.concatenate([pool.residuals.kind != SINGLE for pool in pools])
    person, examinee, surprise = (np.concatenate(part)[checked] for part in zip(*parts, strict=True))
    sitting = pd.factorize(examinee.astype(np.int64) * count + person)[0]
    others = np.bincount(sitting)[sitting] - 1
    products = surprise * (np.bincount(sitting, surprise)[sitting] - surprise)
    correlation = np.clip(ratio(products.sum(), others @ surprise**2), 0, 1)
    return 1 + correlation * ratio(np.bincount(person, others, count), np.bincount(person, minlength=count))


def _together(courses: Sequence[Course], people: Sequence[np.ndarray], repeats: np.ndarray) -> Course:
    """The mean of each person's items, with a row per person."""
    person = np.concatenate(people)
    if len(courses) == 1 and len(person) == len(repeats):
        return courses[0]

    def mean(parts: list[Series], worth_one: np.ndarray) -> Series:
        rows = Series(np.concatenate([one.centred().value for one in parts]), np.concatenate([p.weight for p in parts]))
        sums = np.zeros((2, len(repeats), rows.value.shape[1]))
        np.add.at(sums[0], person, rows.weight * rows.value)
        np.add.at(sums[1], person, rows.weight)
        return Series(ratio(*sums), sums[1] / worth_one[:, None])

    items = np.bincount(person).clip(min=1)  # ratings read once share the examinee's quality: count them as one
    return Course(
        mean([course.leniency for course in courses], repeats),
        mean([course.unchecked for course in courses], items),
        mean([course.noise for course in courses], repeats),
        float(np.mean([course.scale for course in courses])),
        np.bincount(person, np.concatenate([course.steady for course in courses])) > items / 2,
    )
