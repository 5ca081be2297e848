"""One item's raters set against the typical rater: what can be known of each, and the evidence for each effect."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import betaln

from hrm_engine.classical.reads import ItemReads
from hrm_engine.model.data import Reads, over_chunks
from hrm_engine.model.estimates import ItemEstimates, RaterEstimates
from hrm_engine.monitoring.constants import CONCENTRATION, LEAST_FOR_D, ONE_SCORE_CHANCE
from hrm_engine.monitoring.counted import LEAN, Counted, count
from hrm_engine.monitoring.draws import DRAWS, Sampler
from hrm_engine.monitoring.effects import Evidence, Scoring, bound_unused, weigh
from hrm_engine.monitoring.typical import Typical, nearly_all, typical_raters
from hrm_engine.ratings.record import Scale
from hrm_engine.settings import Settings

CHUNK_CELLS = 60_000  # raters × draws × scores held at once


def one_score_probability(reads: Reads, pool: np.ndarray) -> np.ndarray:
    """By unit, the probability that its single score is a habit and not its caseload; 0 if it gave several.

    A sound rater is taken to give that score as often as the pool (`pool`: its counts by score), their co-readers or
    the validity papers' true scores do, whichever is most.
    """
    frequencies = reads.frequencies
    single = np.flatnonzero(np.count_nonzero(frequencies, axis=1) == 1)
    probability = np.zeros(len(frequencies))
    if not len(single):
        return probability
    scores, own = frequencies.shape[1], frequencies[single]
    matrix, rows, score = reads.matrix(), np.arange(len(single)), own.argmax(axis=1)
    by_response = matrix @ np.tile(np.eye(scores), (len(frequencies), 1))
    known = reads.known[single]
    beside = (matrix.T @ by_response)[single * scores + score] - (own - known.sum(axis=2))
    if known.shape[2] == scores:
        beside += known.sum(axis=1)
    rest = (pool - own).clip(min=0)
    rate = np.maximum(
        (rest[rows, score] + 1) / (rest.sum(axis=1) + 1.5), beside[rows, score] / (beside.sum(axis=1) + 0.5)
    )
    alike, unlike = CONCENTRATION * rate, CONCENTRATION * (1 - rate)
    by_luck = np.exp(betaln(alike + own.sum(axis=1), unlike) - betaln(alike, unlike))
    probability[single] = ONE_SCORE_CHANCE / (ONE_SCORE_CHANCE + (1 - ONE_SCORE_CHANCE) * by_luck)
    return probability


@dataclass(frozen=True, eq=False)
class ItemComparison:
    estimates: ItemEstimates
    scale: Scale
    scoring: Scoring
    typical: Typical
    anonymous: bool  # the raters are only score slots
    counted: Counted  # a row per unit: the humans, then the engines

    @classmethod
    def of(cls, estimates: ItemEstimates, reads: ItemReads, reference: np.ndarray) -> ItemComparison:
        typical = typical_raters(estimates.humans, reference)
        units = pd.concat([one.panel.units for one in (estimates.humans, estimates.engines) if one])
        weight = np.pad(typical.weights[:, 0], (0, len(units) - len(typical.weights)))
        scoring, counted = (
            Scoring(estimates.humans.sdt, estimates.sizes, reads.points),
            count(reads, units, weight, typical.truth),
        )
        return cls(estimates, reads.scale, scoring, typical, reads.ratings.anonymous, counted)

    @property
    def step(self) -> float:
        return self.counted.step

    @property
    def ends(self) -> tuple[int, int]:
        """The boundaries of the outermost scores that the pool really uses."""
        return self.counted.ends[0], self.counted.ends[2]

    @cached_property
    def sampler(self) -> Sampler:
        return Sampler(self.estimates.humans, self.typical)

    @cached_property
    def pool(self) -> Sampler:
        """The raters' own centre, also where validity papers or reference raters set the standard."""
        if not self.typical.anchored.any():
            return self.sampler
        return Sampler(self.estimates.humans, typical_raters(self.estimates.humans))

    @cached_property
    def frequencies(self) -> np.ndarray:
        """How often the humans gave each score."""
        return self.estimates.humans.panel.reads.frequencies.sum(axis=0)

    @property
    def overlaps(self) -> bool:
        return not self.anonymous and bool(self.estimates.humans.panel.units["shared"].any())

    @cached_property
    def one_class(self) -> bool:
        """Nearly all scores are the same, so there is too little for a rater to tell apart."""
        return bool(nearly_all(self.frequencies).any())


@dataclass(frozen=True, eq=False)
class PanelComparison:
    """The humans of an item, or its engines, with a row per rater."""

    item: ItemComparison
    raters: RaterEstimates
    rules: Settings

    @property
    def is_human(self) -> bool:
        return self.raters is self.item.estimates.humans

    @cached_property
    def group(self) -> np.ndarray:
        return self.raters.panel.units["group"].to_numpy()

    @cached_property
    def rater(self) -> np.ndarray:
        return self.raters.panel.units["rater"].to_numpy()

    @cached_property
    def n(self) -> np.ndarray:
        return self.raters.panel.units["n"].to_numpy()

    @cached_property
    def errors(self) -> np.ndarray:
        """The standard errors of log d and the criteria."""
        return self.raters.covariance.standard_errors()

    @cached_property
    def counted(self) -> Counted:
        human = np.arange(len(self.item.counted.counts)) < len(self.item.typical.weights)
        return self.item.counted.of_units(human == self.is_human)

    @cached_property
    def typical(self) -> np.ndarray:
        return self.item.typical.estimate[self.group]

    @cached_property
    def obstacle(self) -> np.ndarray:
        """The first reason why a rater's d and criteria cannot be judged, as a key of `advice.NOTES`; or ""."""
        shared = self.raters.panel.units["shared"].to_numpy()
        reasons = {
            "anonymous": self.item.anonymous,
            "no_overlap": shared == 0,
            "one_class": self.item.one_class,
            "one_score": (np.count_nonzero(self.raters.panel.reads.frequencies, axis=1) == 1),
            "two_raters": ~self.item.typical.decisive[self.group] & self.is_human,
            "few_shared": shared < self.rules.least_shared,
        }
        return np.select([np.broadcast_to(one, shared.shape) for one in reasons.values()], list(reasons), "")

    @cached_property
    def curable(self) -> np.ndarray:
        """Whether more shared responses would help."""
        return np.isin(self.obstacle, ["", "few_shared", "no_overlap", "one_score"])

    @cached_property
    def has_d(self) -> np.ndarray:
        informed = self.item.estimates.humans.panel.units["shared"].sum() >= LEAST_FOR_D
        return np.isin(self.obstacle, ["", "two_raters", "few_shared"]) & informed

    @cached_property
    def has_leniency(self) -> np.ndarray:
        return (self.counted.compared > 0) & (not self.item.anonymous)

    @cached_property
    def comparable(self) -> np.ndarray:
        """Whether the counted scores can be laid to this rater, however few they are."""
        return self.has_leniency & (self.item.typical.decisive[self.group] | (not self.is_human))

    @cached_property
    def leniency(self) -> np.ndarray:
        return np.where(self.has_leniency, self.counted.value[:, LEAN], np.nan)

    @cached_property
    def given(self) -> np.ndarray:
        """The counted share of each score, shape (U, K)."""
        return self.raters.panel.reads.frequencies / self.n[:, None]

    @cached_property
    def usual(self) -> np.ndarray:
        """What the typical rater gives on the same work: counted where others read it, and modelled for the rest."""
        counted = self.counted
        modelled = np.matvec(self.item.scoring.by_class(self.typical), self.raters.caseload.clip(min=1e-9))
        alone = (self.n - counted.compared)[:, None] * modelled / modelled.sum(axis=1, keepdims=True)
        usual = alone + (counted.counts - counted.compared[:, None] * counted.gaps).clip(min=0)
        return usual / usual.sum(axis=1, keepdims=True)

    @cached_property
    def one_score(self) -> np.ndarray:
        return one_score_probability(self.raters.panel.reads, self.item.frequencies) * (not self.item.anonymous)

    def draws(self, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Finite posterior draws of these raters and of their typical rater: each (units, DRAWS, K)."""
        layer, (rater, typical) = self.raters.sdt, self.item.sampler.draw(self.raters, units)
        if not layer.usable[units].all():
            counts = self.raters.panel.reads.frequencies[units].sum(axis=1, keepdims=True)
            expected = counts * self.item.scoring.shares(self.typical[units])
            rater = bound_unused(rater, typical, ~layer.usable[units], expected, layer.link.logits)
        return rater, typical

    @cached_property
    def evidence(self) -> Evidence:
        """Nothing, for a rater with an obstacle."""
        scoring, units, size = self.item.scoring, np.flatnonzero(self.obstacle == ""), len(self.group)
        whole = Evidence(np.zeros(size), np.zeros((size, 5)), np.zeros((size, len(scoring.points) - 2)), np.zeros(size))
        at_once = max(CHUNK_CELLS // (DRAWS * len(scoring.points)), 1)

        def work(some: np.ndarray) -> None:
            part = weigh(*self.draws(some), scoring, self.rules, self.item.ends)
            for field in fields(Evidence):
                getattr(whole, field.name)[some] = getattr(part, field.name)

        chunks = [units[first : first + at_once] for first in range(0, len(units), at_once)]
        list(over_chunks(work, chunks))
        return whole
