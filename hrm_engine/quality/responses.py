"""Each response's score as reported, adjusted for its readers' leans, and as a large panel would give it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtr

from hrm_engine.arithmetic import ratio
from hrm_engine.quality.design import opens
from hrm_engine.quality.model import Quality, quality_of
from hrm_engine.ratings.record import Ratings
from hrm_engine.ratings.remembered import remembered


@dataclass(frozen=True, eq=False)
class Responses:
    """Every response but the validity papers, by item and examinee. Arrays have an entry for each, in points.

    What the ratings cannot tell is NaN: a fair score needs a person's read, on an item with some second reads.
    """

    ratings: Ratings

    @property
    def quality(self) -> Quality:
        return quality_of(self.ratings)

    @cached_property
    def _live(self) -> np.ndarray:
        return self.ratings.table["true_level"].to_numpy() < 0

    @cached_property
    def _opens(self) -> np.ndarray:
        return opens(self.ratings.codes("item"), self.ratings.codes("examinee")) & self._live

    @cached_property
    def of_rating(self) -> np.ndarray:
        """Per row of `Ratings.table`: its response, or -1 for a validity paper."""
        return np.where(self._live, self._opens.cumsum() - 1, -1)

    @cached_property
    def item(self) -> np.ndarray:
        return self.ratings.codes("item")[self._opens].astype(np.intp)

    @cached_property
    def examinee(self) -> np.ndarray:
        return self.ratings.codes("examinee")[self._opens].astype(np.intp)

    @cached_property
    def modelled(self) -> np.ndarray:
        """Per response of the model's design: its place here, or -1."""
        design = self.quality.design
        return self.of_rating[design.rows[design.readers.cumsum() - 1]]

    def placed(self, values: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
        """From a value per response of the model's design."""
        result = np.full(len(self.item) + 1, otherwise)
        result[self.modelled] = values
        return result[:-1]

    def _mean(self, chosen: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(chosen & self._live & self.ratings.table["latest"].to_numpy())
        response, scores, size = self.of_rating[rows], self.ratings.table["score"].to_numpy()[rows], len(self.item)
        return ratio(np.bincount(response, scores, size), np.bincount(response, minlength=size), np.nan)

    @cached_property
    def readers(self) -> np.ndarray:
        """How many people read it independently."""
        return self.placed(self.quality.design.readers, 0)

    @cached_property
    def read_mean(self) -> np.ndarray:
        """Their mean score."""
        design = self.quality.design
        return self.placed(design.mean(self.ratings.table["score"].to_numpy()[design.rows]))

    @cached_property
    def _leaders_score(self) -> np.ndarray:
        return self._mean((self.ratings.table["read"] == "backread").to_numpy())

    @property
    def backread(self) -> np.ndarray:
        return np.isfinite(self._leaders_score)

    @cached_property
    def reported(self) -> np.ndarray:
        """The final score, or else a leader's backread, or else the mean of the people's reads, or of the engines'."""
        reported = self._mean((self.ratings.table["read"] == "final").to_numpy())
        for scores in (self._leaders_score, self.read_mean):
            reported = np.where(np.isnan(reported), scores, reported)
        missing = np.isnan(reported)
        return np.where(missing, self._mean(np.append(missing, False)[self.of_rating]), reported)

    @cached_property
    def lean(self) -> np.ndarray:
        """Its readers' mean lean."""
        design = self.quality.design
        return self.placed((design.incidence @ self.quality.lean) / design.readers, 0.0)

    @cached_property
    def adjusted(self) -> np.ndarray:
        """Less that lean. It is not shrunk, and may lie a little off the scale. A leader's backread stands."""
        return self.reported - np.where(self.backread, 0, self.lean)

    @cached_property
    def scale(self) -> np.ndarray:
        """Per item: its lowest score, its highest, and its smallest step; (3, items)."""
        scales = [scale.points for scale in self.ratings.scales.values()]
        return np.array([(points[0], points[-1], min(np.diff(points), default=1)) for points in scales], float).T

    @cached_property
    def _posterior(self) -> tuple[np.ndarray, np.ndarray]:
        mean, sd = self.quality.posterior
        return self.placed(mean), self.placed(sd)

    @cached_property
    def fair(self) -> np.ndarray:
        """The best guess at what a large panel would give on average."""
        return self._posterior[0].clip(self.scale[0, self.item], self.scale[1, self.item])

    @property
    def fair_se(self) -> np.ndarray:
        return self._posterior[1]

    def chance_below(self, scores: np.ndarray, response: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The probability that the panel's mean is below each score. It cannot be off the scale."""
        (mean, sd), (lowest, highest, _) = self._posterior, self.scale[:, self.item[response]]
        bounded = np.select([scores <= lowest, scores >= highest], [-np.inf, np.inf], scores)
        return ndtr((bounded - mean[response]) / sd[response])

    def chance_off(self, scores: np.ndarray, response: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The probability that each score is more than half a step from the panel's mean."""
        half = self.scale[2, self.item[response]] / 2
        return self.chance_below(scores - half, response) + 1 - self.chance_below(scores + half, response)

    def score_chances(self, item: str) -> tuple[np.ndarray, np.ndarray]:
        """The item's responses, and for each the chance that each score is the nearest to the panel's mean, (n, K).

        That score is the panel's commonest, if its readers scatter evenly about their mean.
        """
        response = np.flatnonzero(self.item == self.ratings.labels("item").get_loc(item))
        points = np.array(self.ratings.scales[item].points, float)
        edges = np.r_[-np.inf, (points[1:] + points[:-1]) / 2, np.inf]
        return response, np.diff(self.chance_below(edges, response[:, None]))

    def ids(self, response: np.ndarray | slice = slice(None)) -> dict[str, pd.Index]:
        codes = {"examinee": self.examinee[response], "item": self.item[response]}
        return {name: self.ratings.labels(name).take(code) for name, code in codes.items()}

    def table(self, more: pd.DataFrame | None = None) -> pd.DataFrame:
        """examinee, item, reported, adjusted_score, fair_score, fair_se, then the other columns of `more`, whose
        `examinee` and `item` are codes."""
        scores = {"reported": self.reported, "adjusted_score": self.adjusted, "fair_score": self.fair}
        table = pd.DataFrame(self.ids() | scores | {"fair_se": self.fair_se})
        if more is None:
            return table
        people = len(self.ratings.labels("examinee"))
        key = more["item"].to_numpy(np.intp) * people + more["examinee"].to_numpy(np.intp)
        at = np.searchsorted(self.item * people + self.examinee, key)
        return table.join(more.drop(columns=["examinee", "item"]).set_axis(at))


@remembered
def responses_of(ratings: Ratings) -> Responses:
    return Responses(ratings)
