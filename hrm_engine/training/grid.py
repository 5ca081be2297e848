"""`Grid`: one attempt as a trainer types it, with a row for the key and for each trainee, and a column per paper."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from string import ascii_uppercase
from typing import Self

import numpy as np
import pandas as pd

from hrm_engine.errors import InputError
from hrm_engine.ratings import TIDY_COLUMNS, Tidy, cells
from hrm_engine.ratings.record import Scale
from hrm_engine.training.room import Room
from hrm_engine.wording import quoted

KEY, NAME, SPARE = "Key", "Trainee", "…"
MOST_COLUMNS = 400
_RANGE = re.compile(r"(.*?)(\d+)\s*(?:-|–|to)\s*\1(\d+)")
_CODE = re.compile(r"[^\W\d_]{1,2}")  # a condition code, such as B for blank
_KEY_NAMES = ("key", "true score", "answer key")

Cell = tuple[str, str, str]  # rater ("" for the key), paper, item


@dataclass(frozen=True)
class Grid:
    attempt: str
    papers: tuple[str, ...]
    items: tuple[str, ...]
    trainees: tuple[str, ...] = ()
    scores: dict[Cell, str] = field(default_factory=dict)

    @property
    def key(self) -> dict[tuple[str, str], str]:
        return {(paper, item): score for (rater, paper, item), score in self.scores.items() if not rater}

    @property
    def columns(self) -> dict[str, tuple[str, str]]:
        """The paper and the item under each heading. A paper's traits stand side by side, as in a form's export."""
        if len(self.papers) * len(self.items) > MOST_COLUMNS:
            raise InputError(f"The grid holds {MOST_COLUMNS} scores for each trainee. Upload a longer set as a file.")
        several = len(self.items) > 1
        return {f"{paper} {item}" if several else paper: (paper, item) for paper in self.papers for item in self.items}

    def table(self, blank_rows: int = 0) -> pd.DataFrame:
        """For an editor. The spare column catches a paste that is too wide, which would otherwise be cut off unseen."""
        raters = ["", *self.trainees]
        columns = {name: [self.scores.get((rater, *at), "") for rater in raters] for name, at in self.columns.items()}
        table = pd.DataFrame({NAME: [KEY, *self.trainees]} | columns | {SPARE: ""}, dtype="str")
        return table.reindex(range(len(raters) + blank_rows), fill_value="")

    def carried_from(self, other: Self, table: pd.DataFrame) -> pd.DataFrame:
        """An edited table of `other` under this grid's headings. A new name takes the place of one that has gone."""

        def former(names: tuple[str, ...], old: tuple[str, ...]) -> dict[str, str]:
            new, gone = [name for name in names if name not in old], [name for name in old if name not in names]
            return dict(zip(names, names, strict=True)) | dict(zip(new, gone, strict=False))

        papers, items = former(self.papers, other.papers), former(self.items, other.items)
        headings = {at: heading for heading, at in other.columns.items()}
        kept = {name: table.get(headings.get((papers[at[0]], items[at[1]])), "") for name, at in self.columns.items()}
        return pd.DataFrame({NAME: table[NAME]} | kept | {SPARE: ""}, dtype="str")

    def typed(self, table: pd.DataFrame, known: Iterable[str] = ()) -> Self:
        """This grid with the contents of an edited `table`. A `known` trainee is the same person in any case."""
        table = table.fillna("").astype("str").apply(lambda column: column.str.split().str.join(" "))
        table = table[(table != "").any(axis=1)]
        spellings = {name.casefold(): name for name in known} | dict.fromkeys(_KEY_NAMES, "")
        names = [spellings.get(name.casefold(), name) for name in table[NAME]]
        scored = (table.drop(columns=NAME) != "").any(axis=1).to_numpy()
        if (table[SPARE] != "").any():
            raise InputError("There are more scores in a row than papers. Name all the papers, then paste again.")
        if (table[NAME] == "").any():
            raise InputError(f"A row has scores but no name. Type the trainee's name, or '{KEY}' for the key.")
        seen = Counter(name.casefold() for name, filled in zip(names, scored, strict=True) if filled)
        if twice := [name or KEY for name in names if seen[name.casefold()] > 1]:
            raise InputError(
                f"{quoted(twice[:1])} has two rows. Tell namesakes apart, or put a retake in a new attempt."
            )
        scores = {
            (rater, *at): score
            for heading, at in self.columns.items()
            for rater, score in zip(names, table[heading], strict=True)
            if score
        }
        return replace(self, trainees=tuple(dict.fromkeys(filter(None, names))), scores=scores)

    def check(self, scales: dict[str, Scale]) -> None:
        """Refuse a slip of the finger while it can still be mended. `scales` holds those that are known."""
        for item in self.items:
            given = {cell: score for cell, score in self.scores.items() if cell[2] == item}
            numbers = cells.numbers(pd.Index([score.replace(",", ".") for score in given.values()], dtype="str"))
            if item in scales:
                labels = [label.casefold() for label in scales[item].labels]
                sound = np.isin(numbers, scales[item].points) | np.isin([s.casefold() for s in given.values()], labels)
                why = f"The scale runs from {scales[item].labels[0]} to {scales[item].labels[-1]}."
            else:
                sound, why = _plausible(numbers), "If it is a score, state the scale."
            for ((rater, paper, _), score), fits in zip(given.items(), sound, strict=True):
                if not fits and not (_CODE.fullmatch(score) and sound.any()):
                    whose = f"{quoted([rater])} has" if rater else "The key has"
                    where = f"paper {quoted([paper])}" + (f" on {quoted([item])}" if len(self.items) > 1 else "")
                    raise InputError(f"{whose} {quoted([score])} for {where}. Correct it. {why}")

    def merged(self, before: Self, stored: Self | None) -> Self:
        """What was changed since `before`, laid over the grid as it is `stored` now: a colleague's rows stand."""
        if stored is None:
            return self
        gone = set(before.trainees) - set(self.trainees)
        scores = {cell: score for cell, score in stored.scores.items() if cell[0] not in gone}
        for cell in before.scores.keys() | self.scores.keys():
            if self.scores.get(cell) != before.scores.get(cell):
                scores[cell] = self.scores.get(cell, "")
        added = [name for name in self.trainees if name not in before.trainees]
        trainees = [name for name in stored.trainees if name not in gone] + added
        return self._holding({cell: score for cell, score in scores.items() if score}, trainees)

    def _holding(self, scores: dict[Cell, str], trainees: list[str]) -> Self:
        raters, papers, items = zip(*scores, strict=True) if scores else ((), (), ())
        return replace(
            self,
            papers=tuple(dict.fromkeys([*self.papers, *papers])),
            items=tuple(dict.fromkeys([*self.items, *items])),
            trainees=tuple(dict.fromkeys([*trainees, *filter(None, raters)])),
            scores=scores,
        )

    def tidy(self) -> Tidy | None:
        """A row per score. A paper or a trainee with no score yet gets an empty one, so that neither is forgotten."""
        key, given = self.key, {cell: score for cell, score in self.scores.items() if cell[0]}
        if not self.trainees:
            return None
        reached = {cell[1:] for cell in given}
        given |= {(self.trainees[0], *at): "" for at in self.columns.values() if at in key and at not in reached}
        first, begun = next(iter(key), (self.papers[0], self.items[0])), {cell[0] for cell in given}
        given |= {(rater, *first): "" for rater in self.trainees if rater not in begun}
        row = {rater: number for number, rater in enumerate(["", *self.trainees], start=1)}
        place = {at: number for number, at in enumerate(self.columns.values())}
        rows = [
            (rater, paper, item, score, key.get((paper, item), ""), row[rater])
            for (rater, paper, item), score in sorted(
                given.items(), key=lambda one: (place[one[0][1:]], row[one[0][0]])
            )
        ]
        table = pd.DataFrame(rows, columns=["rater", "examinee", "item", "score", "true_score", "row"])
        table = table.assign(attempt=self.attempt, source=export_name(self.attempt))
        table = pd.DataFrame({name: table.get(name, "") for name in TIDY_COLUMNS})
        return Tidy(table.astype({name: "category" for name in TIDY_COLUMNS if name != "row"}), ())

    @classmethod
    def from_tidy(cls, attempt: str, table: pd.DataFrame) -> Self:
        rows = list(table[["rater", "examinee", "item", "score", "true_score"]].astype("str").itertuples(index=False))
        scores = {("", paper, item): true for _, paper, item, _, true in rows if true}
        scores |= {(rater, paper, item): score for rater, paper, item, score, _ in rows if score}
        trainees = table.sort_values("row")["rater"].astype("str")
        empty = cls(attempt, tuple(dict.fromkeys(row[1] for row in rows)), tuple(dict.fromkeys(row[2] for row in rows)))
        return empty._holding(scores, list(filter(None, trainees)))

    def under(self, key: pd.DataFrame) -> Self:
        """With the papers and the key of some rows of examinee, item and true_score, which overrule its own."""
        listed = {("", row.examinee, row.item): row.true_score for row in key.itertuples()}
        wider = self._holding(listed | self.scores, list(self.trainees))
        scores = self.scores | {cell: true for cell, true in listed.items() if true}
        return replace(wider, scores=scores)


def _plausible(numbers: np.ndarray) -> np.ndarray:
    """With no scale to go by: the numbers that are not far beyond all the others, as 33 is among scores of 1 to 5."""
    known = numbers[~np.isnan(numbers)]
    if not len(known):
        return np.zeros(len(numbers), bool)
    low, high = np.quantile(known, 0.1, method="higher"), np.quantile(known, 0.9, method="lower")
    reach = max(3, (high - low) / 2)
    return (numbers >= low - reach) & (numbers <= high + reach)


def export_name(attempt: str) -> str:
    """What a typed attempt is called among a project's imports."""
    return f"Attempt {attempt} (typed)"


def next_grid(room: Room | None, items: tuple[str, ...], trainees: list[str]) -> Grid:
    """An empty grid for the attempt after the room's last: as many papers again, under new names."""
    attempts = room.attempts if room and not room.live else ()
    numbers = [int(found[0]) for attempt in attempts if (found := re.search(r"\d+", attempt))]
    number, length = max([len(attempts), *numbers]) + 1, 10
    name = str(number)
    if room and attempts:
        last = room.key[room.key["attempt"] == attempts[-1]]
        length, items = last["examinee"].nunique(), tuple(last["item"].unique())
        name = re.sub(r"\d+$", name, attempts[-1]) if attempts[-1][-1].isdigit() else name
    letter = ascii_uppercase[(number - 1) % 26] * (1 + (number - 1) // 26)
    return Grid(name, tuple(f"{letter}{paper}" for paper in range(1, length + 1)), items, tuple(trainees))


def parse_names(text: str, what: str) -> tuple[str, ...]:
    """'A1-A3, B7' is A1, A2, A3 and B7."""
    names: list[str] = []
    for part in filter(None, (" ".join(part.split()) for part in re.split(r"[,;\t\n]", text))):
        found = _RANGE.fullmatch(part)
        if found and 0 < int(found[3]) - int(found[2]) < MOST_COLUMNS:
            names += [f"{found[1]}{number:0{len(found[2])}}" for number in range(int(found[2]), int(found[3]) + 1)]
        else:
            names.append(part)
    if not names or len(set(names) - {NAME, SPARE}) < len(names):
        raise InputError(f"Name each of the {what} once, with commas between the names.")
    return tuple(names)


def names_text(names: tuple[str, ...]) -> str:
    """The inverse of `parse_names`."""
    run = f"{names[0]}-{names[-1]}"
    return run if len(names) > 2 and parse_names(run, "papers") == names else ", ".join(names)
