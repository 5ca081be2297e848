"""`Ratings`: the checked ratings that everything else starts from."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from hrm_engine.settings import Settings
from hrm_engine.wording import Summarised, counted

READS = ("first", "second", "third", "validity", "backread", "final")
CHECK = "Check: "  # starts a note that the receipt lists among its doubts
TOLERANCE = 1e-6  # two scores this close are the same


@dataclass(frozen=True)
class Scale:
    """An item's K possible scores in rising order, whether or not anyone gave them.

    Marks out of 50 or 100 are too many for the model, so the K scores are then bands: `points` are their evenly spaced
    middles in the user's marks, `labels` read "40-49", and `marks` is the scale as given.
    """

    points: tuple[float, ...]  # on the user's own scale; ordered words count 1, 2, ..
    labels: tuple[str, ...]  # how each score is written for the user
    marks: Scale | None = None

    def levels(self, scores: np.ndarray) -> np.ndarray:
        """The level of the point nearest to each score. A score halfway between two points goes to the higher."""
        points = np.array(self.points)
        return np.searchsorted((points[1:] + points[:-1]) / 2, scores + TOLERANCE)

    def __len__(self) -> int:
        return len(self.points)


@dataclass(frozen=True, eq=False, repr=False)
class Ratings(Summarised):
    """The ratings that are used, those that were left out, and each item's scale.

    `table` has a row per rating, sorted by item, examinee, rater, read, attempt and time, so that the order of a
    file's rows means nothing. Its index is 0..n-1 and these columns are always there:

    | Column | Type | Meaning |
    | --- | --- | --- |
    | examinee, item, rater | category | ids as text; categories are in natural order and all in use |
    | score | float | as given, on the user's scale |
    | level | int8 | the score's place on the item's scale, or its band, 0..K-1 |
    | read | category | one of `READS`; missing where the file does not say |
    | engine | bool | the rater is a scoring engine or a language model |
    | time | datetime or float | missing where the file does not say |
    | attempt | category | a trainee's try at a set of papers, in order; missing where the file does not say |
    | latest | bool | False where the same rating was given again at a later time or attempt |
    | team, group | category | the rater's team and the examinee's subgroup; may be missing |
    | true_score | float | a validity paper's true score as given; missing for other ratings |
    | true_level | int8 | a validity paper's true score as a level; -1 for other ratings |
    | source, row | category, int | the file, in order of arrival, and its row, counted as a spreadsheet does |

    `excluded` has a row per rating left out: source, row, reason, examinee, item, rater and value (the score cell),
    then time, team, group, read, attempt, rater_type and true_score, which may be missing.
    """

    table: pd.DataFrame
    scales: dict[str, Scale]  # by item, in the order of the item categories
    excluded: pd.DataFrame
    settings: Settings
    notes: tuple[str, ...] = ()  # how the files were read, as sentences; `receipt` adds those about the scores
    anonymous: bool = False  # the file has score slots but no rater ids, which gives agreement only
    # A row (item, attempt, examinee, true_score as written) per paper of the key that nobody has scored.
    unscored: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=["item", "attempt", "examinee", "true_score"])
    )

    def __len__(self) -> int:
        return len(self.table)

    def _summary(self) -> list[str]:
        counts = [counted(len(self.labels(name)), name) for name in ("rater", "examinee", "item")]
        return [f"{counted(len(self), 'rating')}, and {len(self.excluded):,} left out", ", ".join(counts)]

    def under(self, settings: Settings) -> Self:
        """The same ratings with a later stage's settings. A `Fit` and a `Review` keep none of their own."""
        return self if settings == self.settings else replace(self, settings=settings)

    def codes(self, column: str) -> np.ndarray:
        """A category column as integers 0..n-1, with -1 for missing."""
        return self.table[column].cat.codes.to_numpy()

    def labels(self, column: str) -> pd.Index:
        """The text behind `codes(column)`."""
        return self.table[column].cat.categories

    @cached_property
    def teams(self) -> pd.Series:
        """Each rater's team by name: the one that they scored in last, or "" where the file gives none."""
        if self.labels("team").empty and self.excluded["team"].isna().all():
            return pd.Series("", self.labels("rater"))
        rows = (self.table, self.excluded)  # a condition code is work too
        spells = pd.concat(one.groupby(["rater", "team"], observed=True)["time"].max().reset_index() for one in rows)
        latest = spells.sort_values("time", kind="stable", na_position="first").drop_duplicates("rater", keep="last")
        teams = pd.Series(latest["team"].astype(str).array, latest["rater"].astype(str).array)
        return teams.reindex(self.labels("rater"), fill_value="")

    @cached_property
    def unbanded(self) -> Self:
        """These ratings with a level for every mark, for agreement on the marks as given. Not for the model."""
        if not any(scale.marks for scale in self.scales.values()):
            return self
        scales = {item: scale.marks or scale for item, scale in self.scales.items()}
        edges = np.searchsorted(self.codes("item"), np.arange(1, len(scales)))

        def levels(column: str) -> np.ndarray:
            scores = self.table[column].to_numpy()
            found = [scale.levels(own) for scale, own in zip(scales.values(), np.split(scores, edges), strict=True)]
            return np.where(np.isnan(scores), -1, np.concatenate(found)).astype(np.int16)

        table = self.table.assign(level=levels("score"), true_level=levels("true_score"))
        return replace(self, table=table, scales=scales)

    @cached_property
    def independent(self) -> np.ndarray:
        """Which ratings the model may use: the latest of each, and no backread or final score."""
        return (self.table["latest"] & ~self.table["read"].isin(["backread", "final"])).to_numpy()
