"""What each rater gave, counted against what the typical rater gives on the same responses.

For any function f of the score, f = the response's part + the rater's part + error, by least squares over the responses
that were read more than once. So neither a weak caseload nor a harsh partner counts against a rater, and nothing rests
on the latent classes. A validity paper's true score is one more reader. Engines are measured and move nobody.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from scipy.sparse.linalg import cg

from hrm_engine.classical.reads import ItemReads
from hrm_engine.monitoring.constants import BORROWED, END_ZONE, RARE_SCORE
from hrm_engine.monitoring.typical import by_group

# What is measured of each rater: the mean score, the shares of the two ends and of their wider zones, and disagreement.
LEAN, LOW, LOW_ZONE, HIGH, HIGH_ZONE, NOISE = range(6)
ENDS = slice(LOW, NOISE)
LARGEST_INVERSE = 2000  # raters of one item whose network is inverted whole
NOISELESS = 1e-3  # keeps a ratio finite where colleagues never disagree
RIDGE = 1e-6  # the information left to a group's common level, which nothing determines


def end_boundaries(frequencies: np.ndarray, share: float = RARE_SCORE) -> tuple[int, int]:
    """The outermost boundaries, from 0, that have this share of the scores beyond them.

    The first is below the second only where the pool uses three scores or more.
    """
    below = frequencies.cumsum()[:-1] / max(frequencies.sum(), 1)
    low, high = np.clip([np.sum(below < share), np.sum(1 - below >= share) - 1], 0, len(below) - 1).tolist()
    return low, high


class Standard(NamedTuple):
    """Who the typical rater is, with an entry per unit and one more, the last, for the true scores."""

    group: np.ndarray
    weight: np.ndarray  # sums to 1 in each group
    engine: np.ndarray

    def centred(self, values: np.ndarray) -> np.ndarray:
        return values - self.centre(values)

    def centre(self, values: np.ndarray) -> np.ndarray:
        return by_group((self.weight * values.T).T, self.group, self.group.max() + 1)[self.group]


@dataclass(frozen=True, eq=False)
class Network:
    """One item's reads of the responses that have several, one of them a person's, in rising order of response."""

    standard: Standard
    examinee: np.ndarray
    response: np.ndarray
    unit: np.ndarray
    level: np.ndarray
    others: np.ndarray  # how many people, or true scores, each read is set against; 0 beside only engines

    @classmethod
    def of(cls, reads: ItemReads, raters: np.ndarray, standard: Standard) -> Network:
        """`raters` holds the units' codes. Each read of a validity paper is a response of its own, with the truth."""
        blind = np.flatnonzero(reads.blind)
        known = np.flatnonzero(reads.validity & reads.ratings.independent[reads.rows]).repeat(2)
        at, truth = np.r_[blind, known], np.r_[np.zeros(len(blind), bool), np.arange(len(known)) % 2 == 1]
        response = np.r_[reads.response[blind], reads.response[-1] + 1 + np.arange(len(known)) // 2]
        unit_of = np.zeros(raters.max() + 1, int)
        unit_of[raters] = np.arange(len(raters))
        unit = np.where(truth, len(raters), unit_of[reads.rater[at]])
        level = np.where(truth, reads.column("true_level")[at], reads.level[at])
        human = ~standard.engine[unit]
        people = np.bincount(response, human)
        kept = ((people > 0) & (np.bincount(response) > 1))[response]
        columns = (reads.codes("examinee")[at], response, unit, level, people[response] - human)
        return cls(standard, *(column[kept] for column in columns))

    @cached_property
    def weight(self) -> np.ndarray:
        """The information in a read's gap to the mean of the others."""
        return self.others / (self.others + 1)

    @cached_property
    def each_other(self) -> np.ndarray:
        return 1 / self.others.clip(min=1)

    @cached_property
    def human(self) -> np.ndarray:
        return ~self.standard.engine[self.unit]

    @cached_property
    def checked(self) -> np.ndarray:
        return self.others > 0

    @cached_property
    def reads(self) -> np.ndarray:
        """By unit, those that are checked; at least 1."""
        return self.by_unit(self.checked).clip(min=1)

    def by_unit(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.unit, values, len(self.standard.group))

    def of_others(self, values: np.ndarray) -> np.ndarray:
        """For each read, the mean of the other people's values."""
        values = values * self.human
        return (np.bincount(self.response, values)[self.response] - values) * self.each_other

    @cached_property
    def _shares(self) -> sparse.csr_array:
        """Responses × units: the weight that a unit's read puts on each other read of the response."""
        starts = np.r_[0, np.bincount(self.response).cumsum()]
        shape = (len(starts) - 1, len(self.standard.group))
        return sparse.csr_array((1 / (self.others + 1), self.unit, starts), shape=shape)

    def _met(self, columns: np.ndarray, width: int) -> sparse.csr_array:
        """Units × columns: the weight that each unit's reads put on people's reads in each column, their own too."""
        theirs = sparse.csr_array((self.human * 1.0, columns, self._shares.indptr), (self._shares.shape[0], width))
        return sparse.csr_array(self._shares.T @ theirs)

    @cached_property
    def information(self) -> np.ndarray:
        return self.by_unit(self.weight) + RIDGE

    @cached_property
    def partners(self) -> sparse.csr_array:
        """Units × units: the weight of each partner. A row sums to the unit's `information`."""
        met = self._met(self.unit, len(self.standard.group))
        met.data[met.indices == np.repeat(np.arange(met.shape[0]), np.diff(met.indptr))] = 0
        return met

    def gaps(self, scores: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each unit's count of each score, its share of each less the typical rater's, and the variance of such a gap
        for an error variance of 1, which is large where few responses link a rater's team to the others."""
        standard, units, cell = self.standard, len(self.standard.group), self.unit * scores + self.level
        counts, own = (
            np.bincount(cell, weights, units * scores).reshape(units, scores)
            for weights in (self.checked, self.weight + self.human / (self.others + 1))
        )
        excess, people = own - self._met(self.level, scores).toarray(), ~standard.engine
        gaps, variance = np.zeros(excess.shape), 1 / self.information
        if units <= LARGEST_INVERSE:
            laplacian = (np.diag(self.information) - self.partners.toarray())[np.ix_(people, people)]
            inverse, weight = linalg.inv(laplacian), standard.weight[people]
            gaps[people] = inverse @ excess[people]
            to_centre = np.zeros(units)
            to_centre[people] = (inverse * (standard.group[people] == standard.group[people, None])) @ weight
            variance[people] = np.diag(inverse)
            variance[people] += (standard.centre(to_centre) - 2 * to_centre)[people]
        else:
            laplacian = sparse.csr_array(sparse.diags_array(self.information) - self.partners)[people][:, people]
            scaling = sparse.diags_array(variance[people])
            gaps[people] = np.transpose([cg(laplacian, one, rtol=1e-5, M=scaling)[0] for one in excess[people].T])
            variance += (self.partners**2 @ variance) * variance**2
        gaps = (excess + self.partners @ gaps) / self.information[:, None]
        return counts, standard.centred(gaps), variance.clip(min=0)


@dataclass(frozen=True, eq=False)
class Counted:
    """One item, with a row per unit. The arrays of width 6 have the columns LEAN .. NOISE."""

    counts: np.ndarray  # (U, K): the scores given to responses that someone else checks
    gaps: np.ndarray  # (U, K): their shares, less the typical rater's on the same work
    ends: np.ndarray  # (4,): the boundary of each of the ENDS
    sd: float  # of the item's scores, in points
    step: float  # between two scores, in points
    reliability: float  # of one read
    disagreement: np.ndarray  # (U,): the mean distance from co-readers in points, with everyone's lean taken out
    usual_disagreement: np.ndarray
    value: np.ndarray  # (U, 6): each measure, less the typical rater's; LEAN is in points, NOISE a share of theirs
    given: np.ndarray  # (U, 6): the rater's own value
    variance: np.ndarray  # (U, 6): of `value`, were the rater as steady as the pool
    inflation: np.ndarray  # (U,): the same for an error variance of 1
    examinee: np.ndarray  # per read from here on
    unit: np.ndarray
    influence: np.ndarray  # (6, reads): each read's part in the error of `value`

    def of_units(self, kept: np.ndarray) -> Counted:
        if kept.all():
            return self
        by_unit = ["counts", "gaps", "disagreement", "usual_disagreement", "value", "given", "variance", "inflation"]
        reads, rows = kept[self.unit], {name: getattr(self, name)[kept] for name in by_unit}
        unit = (kept.cumsum() - 1)[self.unit[reads]]
        return replace(self, examinee=self.examinee[reads], unit=unit, influence=self.influence[:, reads], **rows)

    @cached_property
    def compared(self) -> np.ndarray:
        return self.counts.sum(axis=1)

    @cached_property
    def error(self) -> np.ndarray:
        """(U, 6): the standard error of `value`, from the rater's own scatter and a little of the pool's."""
        own = np.transpose([np.bincount(self.unit, one**2, len(self.counts)) for one in self.influence])
        reads = self.compared[:, None]
        return np.sqrt((reads * own + BORROWED * self.variance) / (reads + BORROWED))


def count(reads: ItemReads, units: pd.DataFrame, weight: np.ndarray, truth: np.ndarray) -> Counted:
    """`weight` is each unit's part in its group's typical rater, unless the `truth` is that group's standard."""
    raters, group = units["rater"].to_numpy(), units["group"].to_numpy()
    papers = np.isin(raters, reads.rater[reads.validity]) & ~units["engine"].to_numpy()
    linked = group[papers][0] if papers.any() else 0
    people = Standard(np.r_[group, linked], np.r_[weight, 0], np.r_[units["engine"], False])
    standard = people._replace(weight=np.r_[weight * ~truth[group], truth[linked]])
    network, points = Network.of(reads, raters, standard), reads.points
    counts, gaps, inflation = network.gaps(len(points))

    frequencies = np.bincount(reads.level[reads.human | reads.validity], minlength=len(points)) + 1e-9
    sd = float(np.sqrt(np.cov(points, aweights=frequencies, ddof=0)))
    (low, high), (low_zone, high_zone) = end_boundaries(frequencies), end_boundaries(frequencies, END_ZONE)
    ends = np.array([low, low_zone, high, high_zone] if low_zone < high_zone else [low, low, high, high])
    level = np.arange(len(points))
    features = np.array([points, *(level <= ends[:2, None]), *(level > ends[2:, None])])
    features[ENDS] *= low < high

    shares = counts / network.reads[:, None]
    value, given, unit = gaps @ features.T, shares @ features.T, network.unit
    # Fitting the leans takes up part of each gap, most where a rater has few reads.
    each = 1 / network.information[unit]
    left = (1 - network.weight * (each + network.of_others(each) * network.each_other)).clip(min=0.1)
    residuals, scale = np.empty((6, len(unit)), np.float32), np.sqrt(network.weight / left)
    cell = unit * len(points) + network.level
    for column, feature in enumerate(features):
        adjusted = (feature - value[:, column, None]).ravel()[cell]
        residuals[column] = (adjusted - network.of_others(adjusted)) * scale
    apart = np.abs(residuals[LEAN]) / np.sqrt(network.weight.clip(min=0.5))
    among_people = network.human & network.checked

    # A rater who spreads the scores more widely disagrees more, but is no less precise.
    own, usual = (one @ points**2 - (one @ points) ** 2 for one in (shares, shares - gaps))
    prior = BORROWED * sd**2 / network.reads
    narrowing = 1 - np.sqrt((usual.clip(min=0) + prior) / (own + prior)).clip(max=1)
    spread = (narrowing[:, None] * (points - given[:, LEAN, None])).ravel()[cell]
    squares = (residuals[LEAN] - scale * (spread - network.of_others(spread))) ** 2
    noise, residuals[NOISE], error = _noise(network, squares, people)
    disagreement = network.by_unit(apart) / network.reads

    usual_square = residuals**2 @ among_people.astype(np.float32) / max(among_people.sum(), 1)
    residuals *= np.sqrt(network.weight * (inflation / network.information)[unit], dtype=np.float32)
    mine = (unit < len(raters)) & network.checked
    return Counted(
        counts[:-1],
        gaps[:-1],
        ends,
        sd,
        float(np.diff(points).mean()),
        float(np.clip(1 - error / sd**2, 0, 0.99)),
        disagreement[:-1],
        people.centre(disagreement)[:-1],
        np.c_[value, noise][:-1],
        np.c_[given, noise + 1][:-1],
        inflation[:-1, None] * usual_square,
        inflation[:-1],
        network.examinee[mine],
        unit[mine],
        residuals.compress(mine, axis=1),
    )


def _noise(network: Network, squares: np.ndarray, people: Standard) -> tuple[np.ndarray, np.ndarray, float]:
    """Each unit's error variance as a multiple of the typical rater's, less 1; each read's residual; and that variance.

    A squared gap is partly the rater's and partly their partners', so the sweeps hand each side its share.
    """
    reads = network.reads
    own_part = (network.information / reads).clip(min=0.5)
    seen = network.by_unit(squares) / reads
    noise = np.full(len(seen), np.average(seen, weights=reads * ~people.engine))
    for _ in range(8):
        noise += seen - own_part * noise - (1 - own_part) * (network.partners @ noise) / network.information
    usual = people.centre(noise).clip(min=NOISELESS)
    residuals = (squares - seen[network.unit]) * network.checked / (usual * np.sqrt(own_part))[network.unit]
    return noise / usual - 1, residuals, float(np.average(usual, weights=reads * ~people.engine))
