"""A training session on paper: a one-page slip per trainee, which names nobody else, and the trainer's tables."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import pandas as pd

from dashboard.reports.rendering import render
from dashboard.reports.sheets import file_names, sheets_html
from dashboard.text import counted
from hrm_engine.ratings.record import Ratings
from hrm_engine.training import qualifying
from hrm_engine.training.feedback import to_practise
from hrm_engine.training.luck import luck
from hrm_engine.training.room import Room, has_qualifying, training_room

TO_PRINT, SLIPS, WHO_MAY_START = "result_slips.html", "slips", "who_may_start"
WAYS = {"high": "▲ too high", "low": "▼ too low", "other": "≠"}


@dataclass(frozen=True, eq=False)
class Session:
    """All that is said about a room, each part worked out once. All but `room` need a key."""

    room: Room

    @classmethod
    def of(cls, ratings: Ratings, hidden: bool) -> Self:
        """Where the ratings have aliases for names, papers go by their place in the set."""
        room = training_room(ratings)
        return cls(room.numbered() if hidden else room)

    @cached_property
    def results(self) -> pd.DataFrame:
        return qualifying.results(self.room)

    @cached_property
    def standings(self) -> pd.DataFrame:
        return qualifying.standings(self.room, self.results)

    @cached_property
    def practice(self) -> pd.DataFrame:
        return to_practise(self.room)

    @cached_property
    def rule(self) -> str:
        return qualifying.rule_sentence(self.room)

    @cached_property
    def luck(self) -> list[str]:
        found = luck(self.room, self.results)
        return found.sentences() if found else ["There are too few scores yet to say how much luck the rule allows."]

    def headline(self) -> str:
        outcomes = self.standings["outcome"]
        unfinished = int((outcomes == "unfinished").sum())
        said = f"{(outcomes == 'qualified').sum():,} of {counted(len(outcomes), 'trainee')} may start scoring"
        return said + (f"; {unfinished:,} unfinished" if unfinished else "")

    def tables(self) -> dict[str, tuple[str, pd.DataFrame]]:
        """By name: what it holds, and the table."""
        return {
            WHO_MAY_START: (f"Each trainee's standing. {self.rule}", self.standings),
            "qualification": ("Each trainee's result on each attempt and item.", self.results),
        }

    def slips(self, rater: str | None = None) -> dict[str, str]:
        """The body of one trainee's slip, or of everyone's in the order of their names."""
        room, by = self.room, ["rater", "attempt"]
        marks, results, advice = (
            rows if rater is None else rows[rows["rater"] == rater]
            for rows in (room.marks[room.marks["true_score"] != ""], self.results, self.practice)
        )
        misses, practice = _grouped(marks[marks["verdict"].isin(list(WAYS))], by), _grouped(advice, by)
        given, keys = _grouped(marks, by), _grouped(room.key[room.key["true_score"] != ""], ["attempt"])
        attempts = defaultdict(list)
        for (name, attempt), rows in _grouped(results, by).items():
            done = {(mark.examinee, mark.item) for mark in given[name, attempt]}
            open_items = {row.item for row in rows if row.scored < row.papers and not room.rule.qualifying_papers}
            left = [one for one in keys[attempt,] if one.item in open_items and (one.examinee, one.item) not in done]
            attempts[name].append(
                {
                    "name": room.title(attempt),
                    "rows": rows,
                    "misses": misses[name, attempt],
                    "practice": practice[name, attempt],
                }
                | {"left": list(dict.fromkeys(one.examinee for one in left))}
            )
        people = {person.rater: person for person in self.standings.itertuples()}
        common = {"rule": self.rule, "several": self.results["item"].nunique() > 1, "WAYS": WAYS, "paper": paper_name}
        common |= {"OUTCOMES": qualifying.OUTCOMES, "pooled": room.rule.qualifying_traits == "mean"}
        return {
            name: render("slip.html", person=people[name], attempts=own, **common) for name, own in attempts.items()
        }

    def to_print(self, rater: str | None = None) -> bytes:
        return sheets_html(self.slips(rater).values(), rater or "result slips").encode()

    def files(self) -> dict[str, bytes]:
        """One document to print, and a file for each trainee."""
        slips = self.slips()
        own = {f"{SLIPS}/{name}": sheets_html([slips[rater]], rater) for rater, name in file_names(slips).items()}
        return {
            name: text.encode()
            for name, text in ({TO_PRINT: sheets_html(slips.values(), "result slips")} | own).items()
        }


def qualifying_session(ratings: Ratings, hidden: bool) -> Session | None:
    """The session in these ratings; None if nobody took a qualifying set, as with validity papers in live scoring."""
    found = Session.of(ratings, hidden) if has_qualifying(ratings) else None
    return found if found and found.room.keyed else None


def paper_name(examinee: str) -> str:
    return examinee if examinee.casefold().startswith(("paper", "essay", "response", "script")) else f"Paper {examinee}"


def _grouped(table: pd.DataFrame, by: list[str]) -> dict[tuple[str, ...], list[Any]]:
    rows = defaultdict(list)
    for key, row in zip(table[by].itertuples(index=False, name=None), table.itertuples(index=False), strict=True):
        rows[key].append(row)
    return rows
