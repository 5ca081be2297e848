"""Papers for training, from ratings already made: the surest of each score, those on a boundary, and practice sets.

Each table starts with the columns `KEY`, which `read_ratings` takes as a file beside a room's scores. Then come
purpose, `chance` (that a large panel's mean is nearer to that score than to any other) and fair_score.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hrm_engine.errors import InputError
from hrm_engine.monitoring.profile import boundary_table
from hrm_engine.monitoring.review import Review
from hrm_engine.quality.responses import Responses, responses_of
from hrm_engine.ratings import cells
from hrm_engine.ratings.record import Ratings, Scale
from hrm_engine.training.feedback import crossings
from hrm_engine.training.room import Room

KEY = ["paper", "item", "true_score"]
SURE_ENOUGH = 0.85  # the least chance for a key that a trainee is marked against
DISSENT = 0.1  # of responses that are about equally sure, those on which the readers agreed are right more often
NEAR = 0.25  # steps: a response is on a boundary if a large panel's mean would be this close to it


@dataclass(frozen=True, eq=False)
class Candidates:
    """One item's responses that have a fair score, less those whose likeliest score a leader's backread disputes."""

    responses: Responses
    item: str

    @classmethod
    def of(cls, ratings: Ratings, item: str) -> Candidates:
        if item not in ratings.scales:
            raise InputError(f"There is no item called '{item}'. The items are: {', '.join(ratings.scales)}.")
        return cls(responses_of(ratings), item)

    @cached_property
    def table(self) -> pd.DataFrame:
        """By response: level (the likeliest), chance, fair_score."""
        responses = self.responses
        at, chances = responses.score_chances(self.item)
        level = chances.argmax(axis=1)
        disputed = responses.backread[at] & (self._scale.levels(responses.reported[at]) != level)
        table = pd.DataFrame({"level": level, "chance": chances.max(axis=1), "fair_score": responses.fair[at]}, at)
        return table[~disputed].dropna()

    @cached_property
    def _votes(self) -> pd.DataFrame:
        """By response, how many of its readers gave each level."""
        ratings, design, levels = self.responses.ratings, self.responses.quality.design, len(self._scale)
        own = (design.read_item == ratings.labels("item").get_loc(self.item)) & design.live[design.response]
        at, responses = pd.factorize(self.responses.of_rating[design.rows[own]])
        cell = at * levels + ratings.table["level"].to_numpy()[design.rows[own]]
        return pd.DataFrame(np.bincount(cell, minlength=len(responses) * levels).reshape(-1, levels), responses)

    @property
    def _scale(self) -> Scale:
        return self.responses.ratings.scales[self.item]

    def _line(self, boundary: int) -> tuple[float, float]:
        """Where a boundary lies, and the width of the step across it."""
        if not 0 <= boundary < len(self._scale) - 1:
            raise InputError(f"Item '{self.item}' has boundaries 0 to {len(self._scale) - 2}, from the lowest.")
        lower, upper = self._scale.points[boundary : boundary + 2]
        return (lower + upper) / 2, upper - lower

    def key(self, rows: pd.DataFrame, purpose: str | list[str]) -> pd.DataFrame:
        papers = self.responses.ids(rows.index.to_numpy())["examinee"]
        true = pd.Index(self._scale.labels)[rows["level"]]
        key = pd.DataFrame({"paper": papers, "item": self.item, "true_score": true, "purpose": purpose}, dtype="str")
        return key.assign(chance=rows["chance"].to_numpy(), fair_score=rows["fair_score"].to_numpy())

    def surest(self, each: int = 5) -> pd.DataFrame:
        """For anchors and validity papers. Each is more likely than not to earn its score, so there may be fewer."""
        rows = self.table[self.table["chance"] > 0.5]
        alike = self._votes.to_numpy()[self._votes.index.get_indexer(rows.index), rows["level"]]
        dissent = 1 - alike / self.responses.readers[rows.index]
        rows = rows.iloc[np.lexsort((DISSENT * dissent - rows["chance"], rows["level"]))]
        return self.key(rows.groupby("level").head(each), "anchor")

    def on_boundaries(self, each: int = 5) -> pd.DataFrame:
        """For discussion: a panel would split over these, so that their key is close to a toss-up."""
        keys = []
        for boundary in range(len(self._scale) - 1):
            (line, step), labels = self._line(boundary), self._scale.labels
            rows = self.table[(self.table["fair_score"] - line).abs() < NEAR * step]
            low, high = (
                self.responses.chance_below(np.array(line + side * NEAR * step), rows.index.to_numpy())
                for side in (-1, 1)
            )
            rows = rows.iloc[np.argsort(low - high, kind="stable")[:each]]
            keys.append(self.key(rows, f"boundary {labels[boundary]} | {labels[boundary + 1]}"))
        return pd.concat(keys, ignore_index=True)

    def practice(self, boundary: int, papers: int = 10, rater: str | None = None) -> pd.DataFrame:
        """The hardest papers with a safe key, from both sides of a boundary (0 is the lowest).

        Those that the `rater` has not read are preferred. They are in the order of their ids, which hides the key.
        """
        line, ratings = self._line(boundary)[0], self.responses.ratings
        rows = self.table[self.table["level"].isin([boundary, boundary + 1]) & (self.table["chance"] >= SURE_ENOUGH)]
        seen = rows.index.isin(self.responses.of_rating[(ratings.table["rater"] == rater).to_numpy()])
        rows = rows.iloc[np.lexsort(((rows["fair_score"] - line).abs(), seen))]
        turn = rows.groupby("level").cumcount().to_numpy()
        # A set that is nearly all of one score teaches that score, and not the boundary.
        scarcer = min((rows["level"] == level).sum() for level in (boundary, boundary + 1))
        rows = rows.iloc[np.argsort(turn, kind="stable")[: min(papers, 3 * scarcer)]]
        key = self.key(rows, "practice")
        return key.iloc[cells.natural_order(pd.Index(key["paper"]))].reset_index(drop=True)

    def most_split(self) -> int | None:
        """The boundary across which two readers of a response most often differ."""
        counts = self._votes[self._votes.sum(axis=1) > 1].to_numpy()
        if not len(counts):
            return None
        readers, below = counts.sum(axis=1, keepdims=True), counts.cumsum(axis=1)[:, :-1]
        return int((below * (readers - below) / (readers * (readers - 1))).sum(axis=0).argmax())


def with_other_traits(key: pd.DataFrame, ratings: Ratings) -> pd.DataFrame:
    """Add the papers' other items, where their key is safe."""
    keys, responses = [key], responses_of(ratings)
    for item in (item for item in ratings.scales if item not in {*key["item"], *ratings.settings.multiple_choice}):
        found = Candidates(responses, item)
        other = found.key(found.table[found.table["chance"] >= SURE_ENOUGH], "other trait")
        keys.append(other[other["paper"].isin(key["paper"])])
    whole = pd.concat(keys, ignore_index=True)
    return whole.iloc[np.argsort(pd.factorize(whole["paper"])[0], kind="stable")].reset_index(drop=True)


def weakest_in_training(room: Room, item: str, rater: str | None = None) -> int | None:
    """The boundary that the room's misses crossed most often, or that of a trainee's last attempt with a miss."""
    marks = room.marks[(room.marks["item"] == item) & room.marks["verdict"].isin(["high", "low"])]
    if rater is not None:
        marks = marks[marks["rater"] == rater]
        marks = marks[marks["attempt"].isin(marks["attempt"][-1:])]
    return int(crossings(marks, [])["boundary"].iloc[0]) if len(marks) else None


def weakest_in_scoring(review: Review, item: str, rater: str) -> int | None:
    """Where the rater differs most from colleagues, as their page has it; None if they cannot be judged."""
    rows = boundary_table(review, rater).query("item == @item")
    return int(np.argmax(rows["rate"] - rows["usual"])) if len(rows) else None
