"""The day's list: one row per person, ranked by how many scores their effects change."""

from typing import NamedTuple

import pandas as pd

from hrm_engine.monitoring.people import PRIORITIES, Counts, joined, people_table
from hrm_engine.monitoring.review import Review

# Findings that ask nothing of a leader.
METHOD_NOTES = (
    "traits_separate",
    "one_item",
    "validity",
    "emptied_class",
    "several_optima",
)


class Today(NamedTuple):
    people: pd.DataFrame  # rows like `review.people`'s
    concerns: pd.DataFrame  # their rows of `review.concerns`, in that order
    findings: pd.DataFrame  # rows of `review.findings`

    @property
    def counts(self) -> Counts:
        by_priority = {one: int((self.people["priority"] == one).sum()) for one in PRIORITIES}
        findings = self.findings.loc[~self.findings["kind"].isin(METHOD_NOTES), "text"].nunique()
        return Counts(len(self.people), int(self.people["engine"].sum()), findings=findings, **by_priority)


def today(review: Review, item: str | None = None, team: str | None = None) -> Today:
    """Everyone who scored the item and is in the team, with the concerns that touch the item; None stands for all."""
    people, concerns, findings = review.people, review.concerns, review.findings
    if item is not None:
        concerns = concerns.merge(review.flags.loc[review.flags["item"] == item, ["rater", "effect"]])
        scored = review.raters.loc[review.raters["item"] == item, "rater"]
        people = people_table(review.evidence[review.evidence["rater"].isin(scored)], concerns)
        findings = findings[findings["item"].isin([item, ""])]
    if team is not None:
        people = people[people["team"] == team].reset_index(drop=True)
    return Today(people, people[["rater"]].merge(concerns, on="rater"), findings)


def day_list(listed: Today) -> pd.DataFrame:
    """The people with a concern, as a leader would print them."""
    table = listed.people[listed.people["effect"] != ""]
    who = ["rater", "priority", "team", "engine", "headline", "effect", "items", "changed", "n", "points"]
    table = table[[*who, "probability", "certainty", "seen", "action", "caveat", "also"]]
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="rank")).reset_index()


def said_once(findings: pd.DataFrame) -> list[tuple[str, str]]:
    """Each distinct finding as (its items, its text); the items are "" for one about the design."""
    return [(items, text) for text, items in joined(findings, ["text"], "item").items()]
