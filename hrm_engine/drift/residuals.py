"""Each rating less what its rater would usually give, knowing what colleagues gave; summed by rater and period."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hrm_engine.arithmetic import ratio
from hrm_engine.drift.constants import (
    FARTHEST,
    FEWEST_FOR_NOISE,
    FEWEST_MISSES,
    LEAST_VARIANCE,
    MODEL_WORTH,
    SIZE_PRIOR,
)
from hrm_engine.drift.series import Series
from hrm_engine.model.data import Reads
from hrm_engine.model.estimates import ItemEstimates, RaterEstimates
from hrm_engine.ratings.periods import Periods
from hrm_engine.ratings.record import READS, Ratings

SINGLE, SHARED, VALIDITY = range(3)  # what a rating can be checked against: nothing, colleagues, a true score
SIZE_ROUNDS = 6


def score_probabilities(raters: RaterEstimates, log_d_change: float = 0.0) -> np.ndarray:
    """P(score | class), shape (units, K, M)."""
    estimate = raters.estimate.copy()
    estimate[:, 0] += log_d_change
    return raters.sdt.by_class(estimate).clip(min=1e-9)


def score_moments(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the variance of the level, by unit and class."""
    levels = np.arange(probabilities.shape[1])
    mean = levels @ probabilities
    return mean, levels**2 @ probabilities - mean**2


@dataclass(frozen=True, eq=False)
class Residuals:
    """One item's human ratings, in steps of its scale. Arrays have an element per rating, in order of response."""

    shape: tuple[int, int]  # units, periods
    unit: np.ndarray
    examinee: np.ndarray
    period: np.ndarray  # T where the rating has no time
    response: np.ndarray
    sitting: np.ndarray  # the same for one rater's repeated ratings of a response
    witness: np.ndarray  # it is evidence for the other ratings of its response
    kind: np.ndarray
    residual: np.ndarray
    variance: np.ndarray  # of the residual, by the model
    quality: np.ndarray  # the response's expected class without this rater's scores, in SDs from the mean

    @cached_property
    def _cell(self) -> np.ndarray:
        return (self.unit.astype(np.intp) * (self.shape[1] + 1) + self.period) * 3 + self.kind

    def _sums(self, values: np.ndarray | None) -> np.ndarray:
        units, periods = self.shape
        sums = np.bincount(self._cell, values, units * (periods + 1) * 3)
        return sums.reshape(units, periods + 1, 3)[:, :-1].transpose(2, 0, 1)

    @cached_property
    def counts(self) -> np.ndarray:
        """Shape (kinds, units, periods)."""
        return self._sums(None)

    @cached_property
    def _variances(self) -> np.ndarray:
        return self._sums(self.variance)

    @cached_property
    def _misjudged(self) -> np.ndarray:
        """By kind and unit, the residuals' variance within periods over the model's.

        The model's is too large for a rater who has changed, and only roughly right where quality has no classes.
        """
        free = (self.counts - 1).clip(min=0).sum(axis=2, keepdims=True)
        squares = self._sums(self.residual**2) - ratio(self._sums(self.residual) ** 2, self.counts)
        usual = ratio(self._variances.sum(axis=2, keepdims=True), self.counts.sum(axis=2, keepdims=True))
        return (ratio(squares.sum(axis=2, keepdims=True), usual) + MODEL_WORTH) / (free + MODEL_WORTH)

    @cached_property
    def leniency(self) -> Series:
        """The mean residual, shape (kinds, units, periods)."""
        weight = ratio(self.counts**2, self._variances * self._misjudged)
        return Series(ratio(self._sums(self.residual), self.counts), weight)

    def surprises(self) -> np.ndarray:
        """Each residual less the mean of its rater and period, in SDs."""
        means = ratio(np.bincount(self._cell, self.residual), np.bincount(self._cell))
        return (self.residual - means[self._cell]) / np.sqrt(self.variance)

    @cached_property
    def spread(self) -> Series:
        """The slope of the checked residuals on quality: positive where scores move outward from the middle."""
        squares = self.quality**2
        total, size, noise = (
            self._sums(part)[SHARED:].sum(axis=0)
            for part in (self.residual * self.quality, squares, self.variance * squares)
        )
        return Series(ratio(total, size), ratio(size**2, noise))

    @cached_property
    def noise(self) -> Series:
        """The cube root, less 1, of the checked residuals' variance over the model's; the root makes it near normal."""
        squares, checked = self.residual**2, self.kind != SINGLE
        count, mean = self.counts[SHARED:], self.leniency.value[SHARED:]
        free = (count - 1).clip(min=0)
        seen = (self._sums(squares)[SHARED:] - count * mean**2).sum(axis=0)
        expected = (free * ratio(self._variances[SHARED:], count)).sum(axis=0)
        misfit, model = (squares - self.variance)[checked], self.variance[checked]
        weight = 9 * free.sum(axis=0) / max(misfit @ misfit / (model @ model) if len(model) else 0, 2)
        weight = np.minimum(weight, 9 * expected)  # a precise rater's variance is a count of rare misses
        value = np.cbrt(ratio(seen.clip(min=0), expected)) - 1 + ratio(np.ones(self.shape), weight)
        return Series(value, weight).where((free.sum(axis=0) >= FEWEST_FOR_NOISE - 1) & (expected >= FEWEST_MISSES))

    @cached_property
    def usual_variance(self) -> np.ndarray:
        """Of each unit's checked residuals."""
        return ratio(self._variances[SHARED:].sum(axis=(0, 2)), self.counts[SHARED:].sum(axis=(0, 2)))

    def among_partners(self, values: np.ndarray) -> np.ndarray:
        """For values by unit and period, their mean over the colleagues who read each cell's shared responses."""
        own = np.pad(values, ((0, 0), (0, 1)))[self.unit, self.period] * self.witness
        others = ratio(from_others(own, self.response, self.sitting), self._witnesses)
        return ratio(self._sums(others)[SHARED], self.counts[SHARED])

    @cached_property
    def _witnesses(self) -> np.ndarray:
        return from_others(self.witness, self.response, self.sitting)

    def one_partner_share(self) -> np.ndarray:
        """The largest share of each unit's checked ratings that rest on one and the same colleague alone."""
        units, alone = self.shape[0], (self.kind == SHARED) & (self._witnesses == 1)
        partner = from_others(self.unit * self.witness, self.response, self.sitting)[alone].astype(np.int64)
        pairs = pd.Series(self.unit[alone].astype(np.int64) * units + partner).value_counts(sort=False)
        most = np.zeros(units)
        np.maximum.at(most, pairs.index // units, pairs.to_numpy())
        return ratio(most, np.bincount(self.unit, self.kind != SINGLE, units))


def from_others(values: np.ndarray, response: np.ndarray, sitting: np.ndarray) -> np.ndarray:
    """For each rating, the sum of the values of other raters' ratings of its response."""
    own = values if sitting[-1] + 1 == len(sitting) else np.bincount(sitting, values)[sitting]
    return np.bincount(response, values)[response] - own


def item_rows(ratings: Ratings, item: int) -> np.ndarray:
    """The rows of one item's independent human ratings, earlier ratings of the same response among them."""
    first, last = np.searchsorted(ratings.codes("item"), [item, item + 1])
    dependent = np.isin(ratings.codes("read")[first:last], [READS.index("backread"), READS.index("final")])
    return first + np.flatnonzero(~dependent & ~ratings.table["engine"].to_numpy()[first:last])


def find_residuals(ratings: Ratings, item: ItemEstimates, periods: Periods) -> Residuals:
    panel = item.humans.panel
    rows = item_rows(ratings, panel.item)
    level, truth = (ratings.table[name].to_numpy()[rows] for name in ("level", "true_level"))
    unit = np.searchsorted(panel.units["rater"].to_numpy(), ratings.codes("rater")[rows]).astype(np.int32)
    period = periods.of_rating[rows] % (len(periods) + 1)
    examinee = ratings.codes("examinee")[rows]
    opens = np.diff(examinee, prepend=-1) != 0
    response, sitting = opens.cumsum() - 1, (opens | (np.diff(unit, prepend=-1) != 0)).cumsum() - 1
    # A third read may have been called for by the first two scores, so it is no check on them.
    witness = (ratings.codes("read")[rows] != READS.index("third")) & (truth < 0)
    kind = np.where(truth >= 0, VALIDITY, from_others(witness, response, sitting) > 0)

    probabilities = score_probabilities(item.humans)
    log_p = np.concatenate(np.log(probabilities), dtype=np.float32)
    reads = Reads(np.flatnonzero(opens), response[witness], unit[witness], level[witness], panel.reads.known)
    evidence = (reads.matrix().astype(np.float32) @ log_p).T
    day = np.minimum.reduceat(period, reads.person)
    sizes = _sizes_by_period(evidence, day, np.bincount(response, witness) > 0, item.sizes)

    classes = np.log(sizes, dtype=np.float32).take(day[response], axis=1)
    shared, own = np.flatnonzero(kind == SHARED), unit * probabilities.shape[1] + level
    for row, log_p_given_class in zip(classes, log_p.T, strict=True):
        row[shared] += from_others(log_p_given_class[own] * witness, response, sitting)[shared]
    classes = np.exp(classes - classes.max(axis=0), out=classes)
    classes[:, truth >= 0] = np.arange(len(classes))[:, None] == truth[truth >= 0]
    classes /= classes.sum(axis=0)

    mean, scatter = score_moments(probabilities)
    expected, square = (
        np.einsum("mi,mi->i", classes, moment.T.astype(np.float32).take(unit, axis=1))
        for moment in (mean, scatter + mean**2)
    )
    variance = (square - expected**2).clip(min=LEAST_VARIANCE)
    limit = np.maximum(FARTHEST * np.sqrt(variance), 1)
    residual = (level - expected).clip(-limit, limit)
    quality = standard_classes(item.sizes).astype(np.float32) @ classes
    shape = (len(panel.units), len(periods))
    return Residuals(shape, unit, examinee, period, response, sitting, witness, kind, residual, variance, quality)


def standard_classes(sizes: np.ndarray) -> np.ndarray:
    """Each class in standard deviations from the mean class."""
    centred = np.arange(len(sizes)) - sizes @ np.arange(len(sizes))
    return centred / np.sqrt(max(sizes @ centred**2, 1e-9))


def _sizes_by_period(evidence: np.ndarray, day: np.ndarray, rated: np.ndarray, overall: np.ndarray) -> np.ndarray:
    """Class sizes, shape (M, periods), by EM with the raters held fixed: better examinees are then nobody's drift."""
    sizes = np.tile(overall.clip(min=1e-6), (day.max() + 1, 1))
    order = np.flatnonzero(rated)[np.argsort(day[rated], kind="stable")]
    likelihood = evidence.take(order, axis=1)
    likelihood = np.exp(likelihood - likelihood.max(axis=0))
    parts = np.split(likelihood, np.searchsorted(day[order], np.arange(1, len(sizes))), axis=1)
    for own, part in zip(sizes, parts, strict=True):
        prior = SIZE_PRIOR * own
        for _ in range(SIZE_ROUNDS):
            own[:] = (own * (part @ (1 / (own.astype(np.float32) @ part))) + prior) / (part.shape[1] + SIZE_PRIOR)
    return sizes.T
