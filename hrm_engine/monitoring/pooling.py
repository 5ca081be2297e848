"""A person's counted scores pooled over their items, set against the pool, and the pattern that they make."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import ndtr, ndtri, softmax

from hrm_engine.monitoring.constants import BORROWED, OUTLIER_SD
from hrm_engine.monitoring.counted import ENDS, LEAN, NOISE, Counted

SPREADS = np.geomspace(0.02, 1.2, 25)  # the grids over which a pool's prior is learned
OUTLIER_SHARES = np.array([0.03, 0.1, 0.3])


@dataclass(frozen=True, eq=False)
class Belief:
    """What to believe of each rater's true value, given a normal estimate. Most raters' values are normal around 0,
    and a few are outliers; the spread of the first and the share of the second are learned from the `pool`."""

    estimate: np.ndarray
    error: np.ndarray  # infinite where nothing is known
    pool: np.ndarray
    scale: float = 1.0  # how large a value is, as a multiple of a lean that matters as much

    @cached_property
    def _prior(self) -> np.ndarray:
        """The probability of each spread and share."""
        known = self.pool & np.isfinite(self.error)
        total = self.error[known] ** 2 + np.add.outer([0, (self.scale * OUTLIER_SD) ** 2], SPREADS**2)[:, :, None]
        usual, outlying = np.exp(-(self.estimate[known] ** 2) / (2 * total)) / np.sqrt(total)
        mixed = usual + OUTLIER_SHARES[:, None, None] * (outlying - usual)
        return softmax(np.log(mixed + 1e-300).sum(axis=-1))

    @cached_property
    def spread(self) -> float:
        """The standard deviation of ordinary raters' true values."""
        return float(self._prior.sum(axis=0) @ SPREADS)

    @cached_property
    def _posterior(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        share = self._prior.sum(axis=1) @ OUTLIER_SHARES
        prior = self.spread**2 + np.array([[0], [(self.scale * OUTLIER_SD) ** 2]])
        total = prior + self.error.clip(1e-6, 1e3) ** 2
        weight = softmax(np.log([[1 - share], [share]] / np.sqrt(total)) - self.estimate**2 / (2 * total), axis=0)
        return weight, prior / total * self.estimate, np.sqrt(prior - prior**2 / total)

    @cached_property
    def mean(self) -> np.ndarray:
        weight, means, _ = self._posterior
        return (weight * means).sum(axis=0)

    def beyond(self, limit: np.ndarray | float, sign: float = 1) -> np.ndarray:
        """The probability that the true value, times `sign`, exceeds the limit."""
        weight, means, deviations = self._posterior
        return (weight * ndtr((sign * means - limit) / deviations)).sum(axis=0)


class Measures(NamedTuple):
    """Rows of `Counted`'s six measures on scales that are comparable between items, with their standard errors.

    LEAN is in standard deviations of the scores. An end's is how far its boundary is pushed outward, in the same
    unit. NOISE is twice the log of the squared disagreement with one typical colleague, over that of two such.
    """

    estimate: np.ndarray
    error: np.ndarray
    steps: np.ndarray  # the scores' standard deviation in steps of the scale, on the row's items
    reliability: np.ndarray  # of one read, on the row's items

    @classmethod
    def of_item(cls, item: Counted) -> Measures:
        scale, facts = (
            np.r_[item.sd, np.ones(5)],
            np.tile([item.sd / item.step, item.reliability], (len(item.value), 1)),
        )
        return cls.of(item.value / scale, item.given, item.error / scale, item.compared, facts)

    @classmethod
    def of(
        cls, value: np.ndarray, given: np.ndarray, error: np.ndarray, reads: np.ndarray, facts: np.ndarray
    ) -> Measures:
        """An end's share of 0 is taken as half a read. `facts` holds `steps` and `reliability`."""
        estimate, slope = value.copy(), np.ones(value.shape)
        half = 0.5 / reads.clip(min=1)[:, None]
        own, usual = (
            (share.clip(0, 1) + half) / (1 + 2 * half) for share in (given[:, ENDS], (given - value)[:, ENDS] + 1e-7)
        )
        estimate[:, ENDS] = ndtri(usual) - ndtri(own)
        with np.errstate(invalid="ignore", divide="ignore"):
            slope[:, ENDS] = np.nan_to_num(estimate[:, ENDS] / (usual - own), nan=np.inf, posinf=np.inf)
        ratio = (1 + value[:, NOISE] / 2).clip(min=0.25)
        estimate[:, NOISE], slope[:, NOISE] = 2 * np.log(ratio), 1 / ratio
        # Only a lean can be known without error: a lone reference rater's. Any other such measure was not taken.
        taken = ((error > 0) | (np.arange(6) == LEAN)) & (reads[:, None] > 0)
        error = np.where(taken, error.clip(min=1e-9) * slope, np.inf)
        return cls(estimate, error, *facts.clip(min=1e-3).T)


def pool_items(items: list[tuple[Counted, np.ndarray, np.ndarray]], human: np.ndarray) -> tuple[Measures, np.ndarray]:
    """Each person's mean over their items, weighted by information, and the number of examinees that it rests on.

    Each item comes with its units' rater codes and a mask of those to use. The errors are summed within a sitting
    before they are squared, since one impression colours all of a response's traits. `human` is by rater code.
    """
    people = len(human)
    sums, squares, total = np.zeros((2, people, 6)), np.zeros((people, 6)), np.zeros((people, 6))
    keys, parts, reads, facts = [], [], np.zeros(people), np.zeros((people, 2))
    for item, rater, use in items:
        weight = np.outer(use * (item.compared > 0) / (item.inflation + 1e-3), np.ones(6))
        weight[:, ENDS] *= item.ends[0] < item.ends[2]
        scaled = weight / np.r_[item.sd, np.ones(5)]
        total[rater] += weight
        reads[rater] += use * item.compared
        facts[rater] += np.outer(weight[:, LEAN], [item.sd / item.step, item.reliability])
        sums[:, rater] += scaled * [item.value, item.given]
        squares[rater] += scaled**2 * item.variance
        kept = use[item.unit]
        keys.append((item.examinee * people + rater[item.unit])[kept])
        parts.append((item.influence * scaled.T.astype(np.float32).take(item.unit, axis=1)).compress(kept, axis=1))
    key = np.concatenate(keys)
    order = np.argsort(key, kind="stable")  # each item's keys are nearly in order already
    first = np.flatnonzero(np.diff(key[order], prepend=-1))
    by_sitting = sparse.csr_array(
        (np.ones(len(key), np.float32), order, np.r_[first, len(key)]), (len(first), len(key))
    )
    person = key[order[first]] % people
    sittings = np.bincount(person, minlength=people)
    own = np.transpose([np.bincount(person, (by_sitting @ one) ** 2, people) for one in np.hstack(parts)])
    count = sittings[:, None] * (squares > 0)
    usual = human @ (count * own / (squares + 1e-300)) / (human @ count).clip(min=1)
    variance = (count * own + BORROWED * usual * squares) / (count + BORROWED)
    total += 1e-300
    return Measures.of(
        sums[0] / total, sums[1] / total, np.sqrt(variance) / total, reads, facts / total[:, :1]
    ), sittings
