"""One item's raters set against the typical rater: what can be known of each, and the evidence for each effect."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy.special import betaln

from hrm_engine.model.data import WORKERS, Reads
from hrm_engine.model.estimates import ItemEstimates, RaterEstimates
from hrm_engine.monitoring.draws import DRAWS, Sampler
from hrm_engine.monitoring.effects import Evidence, bound_unused, weigh
from hrm_engine.monitoring.scoring import Scoring
from hrm_engine.monitoring.typical import Typical, typical_raters
from hrm_engine.ratings.record import Scale
from hrm_engine.settings import Settings

PRIOR_CHANCE = 0.02  # that a rater gives one score whatever the response
CONCENTRATION = 20  # of the beta distribution by which sound raters' use of a score varies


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
    probability[single] = PRIOR_CHANCE / (PRIOR_CHANCE + (1 - PRIOR_CHANCE) * by_luck)
    return probability


CHUNK_CELLS = 400_000  # raters × draws × scores × classes held at once
LEAST_FOR_D = 20  # shared ratings in the whole pool; with fewer, every d is only the prior
ONE_SCORE = 0.8  # an item with this share of its ratings on one score, out of three or more, says too little about d


@dataclass(frozen=True, eq=False)
class ItemComparison:
    estimates: ItemEstimates
    scale: Scale
    scoring: Scoring
    typical: Typical
    anonymous: bool  # the raters are only score slots

    @classmethod
    def of(cls, estimates: ItemEstimates, scale: Scale, reference: np.ndarray, anonymous: bool) -> "ItemComparison":
        scoring = Scoring(estimates.humans.sdt, estimates.sizes, np.array(scale.points))
        return cls(estimates, scale, scoring, typical_raters(estimates.humans, reference), anonymous)

    @cached_property
    def sampler(self) -> Sampler:
        return Sampler(self.estimates.humans, self.typical)

    @cached_property
    def pool(self) -> Sampler:
        """The raters' own centre, also where validity papers or reference raters set the standard."""
        if not self.typical.anchored.any():
            return self.sampler
        return Sampler(self.estimates.humans, typical_raters(self.estimates.humans))

    def response_groups(self) -> np.ndarray:
        """Whose typical rater each response is measured by: its readers' group, or the largest if it has one reader."""
        panel = self.estimates.humans.panel
        group, reads = panel.units["group"].where(panel.units["shared"] > 0, 1).to_numpy(), panel.reads
        return group[reads.unit[np.searchsorted(reads.response, np.arange(len(reads.person)))]]

    @cached_property
    def frequencies(self) -> np.ndarray:
        """How often the humans gave each score."""
        return self.estimates.humans.panel.reads.frequencies.sum(axis=0)

    @property
    def overlaps(self) -> bool:
        return not self.anonymous and bool(self.estimates.humans.panel.units["shared"].any())

    @cached_property
    def one_class(self) -> bool:
        """Nearly all responses are alike, so there is too little for a rater to tell apart."""
        commonest = self.frequencies.max() / self.frequencies.sum()
        return bool(commonest >= (ONE_SCORE if len(self.scale) > 2 else 0.95))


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
    def has_d(self) -> np.ndarray:
        informed = self.item.estimates.humans.panel.units["shared"].sum() >= LEAST_FOR_D
        return np.isin(self.obstacle, ["", "two_raters", "few_shared"]) & informed

    @cached_property
    def has_leniency(self) -> np.ndarray:
        return ~np.isin(self.obstacle, ["anonymous", "no_overlap"])

    @cached_property
    def leniency(self) -> np.ndarray:
        scoring = self.item.scoring
        return (scoring.shares(self.raters.estimate) - scoring.shares(self.typical)) @ scoring.points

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
        scoring, units = self.item.scoring, np.arange(len(self.group))
        size = max(CHUNK_CELLS // (DRAWS * len(scoring.points) * len(scoring.sizes)), 1)
        chunks = np.split(units, units[size::size])
        parts = list(WORKERS.map(lambda some: weigh(*self.draws(some), scoring, self.rules), chunks))
        return Evidence(*(np.concatenate([getattr(one, field.name) for one in parts]) for field in fields(Evidence)))
