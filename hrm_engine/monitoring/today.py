"""The day's list: one row per person, ranked by how many scores their effects change."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hrm_engine.monitoring.review import Review

HEADLINES = {
    "central_tendency": "Avoids both ends of the scale",
    "lenient": "Scores too high",
    "severe": "Scores too low",
    "range_restriction": "Avoids one end of the scale",
    "extreme_scores": "Gives the end scores too often",
    "skipped_score": "Skips a score",
    "low_precision": "Scores inconsistently",
    "one_score": "Gives one score throughout",
    "halo": "Scores the traits too much alike",
    "drift": "Has changed over time",
}
CERTAINTY = {0.99: "Almost certain", 0.9: "Very likely", 0.7: "Likely", 0.0: "Possible"}
METHOD_NOTES = ("traits_separate", "one_item", "validity")  # findings that ask nothing of a leader


class Today(NamedTuple):
    people: (
        pd.DataFrame
    )  # rater, team, engine, status, n, changed; the flagged first, by `changed`, engines after people
    concerns: pd.DataFrame  # a row per rater and effect, in that order; see `_concerns`
    findings: pd.DataFrame  # rows of `review.findings`


def today(review: Review, item: str | None = None, team: str | None = None) -> Today:
    """Everyone who scored the item and is in the team; None stands for all.

    `changed` is the number of scores that a person's effects change. Two effects on one item change much the same
    scores, so only the larger counts. A person is `too_few` if they have no flag and some item is undecided.
    """
    teams, raters, flags, findings = review.fit.ratings.teams, review.raters, review.flags, review.findings
    if item is not None:
        raters, flags = raters[raters["item"] == item], flags[flags["item"] == item]
        findings = findings[findings["item"].isin([item, ""])]
    flags = flags.assign(changed=flags["share"] * flags["n"])
    people = _people(raters, flags, teams)
    if team is not None:
        people = people[people["team"] == team].reset_index(drop=True)
    concerns = people[["rater"]].merge(_concerns(flags), on="rater")
    return Today(people, concerns, findings)


def day_list(listed: Today) -> pd.DataFrame:
    """The flagged people as one flat table, each with their largest effect, and the names of any others."""
    concerns = listed.concerns
    others = joined(concerns[concerns["rater"].duplicated()], ["rater"], "headline")
    table = listed.people.merge(concerns.drop_duplicates("rater").drop(columns=["n", "changed"]), on="rater")
    table = table.assign(also=others.reindex(table["rater"], fill_value="").to_numpy(), rank=table.index + 1)
    first = ["rank", "rater", "team", "engine", "headline", "effect", "items", "changed", "n", "points", "probability"]
    return table[[*first, "certainty", "seen", "action", "also"]]


def _people(raters: pd.DataFrame, flags: pd.DataFrame, teams: pd.Series) -> pd.DataFrame:
    people = (
        raters.assign(undecided=raters["status"] == "too_few")
        .groupby("rater")
        .agg({"engine": "any", "n": "sum", "undecided": "any"})
    )
    flagged = people.index.isin(flags["rater"])
    changed = flags.groupby(["rater", "item"])["changed"].max().groupby("rater").sum()
    people = people.assign(
        team=teams,
        flagged=flagged,
        status=np.select([flagged, people["undecided"]], ["flagged", "too_few"], "ok"),
        changed=changed.reindex(people.index, fill_value=0.0),
    ).reset_index()
    people = people.sort_values(["flagged", "engine", "changed"], ascending=[False, True, False], ignore_index=True)
    return people[["rater", "team", "engine", "status", "n", "changed"]]


def _concerns(flags: pd.DataFrame) -> pd.DataFrame:
    """rater, effect, headline, items, item_count, n, changed, points, probability, certainty, item, seen, action.

    `points` is the mean over the scores of all the `items`, and `probability` that of the surest. What was `seen`
    and the `action` are those of the `item` where the effect changes the most scores.
    """
    keys = ["rater", "effect"]
    largest = flags.sort_values("changed", ascending=False, kind="stable").drop_duplicates(keys).set_index(keys)
    table = (
        flags.assign(moved=flags["points"] * flags["n"])
        .groupby(keys)
        .agg({"item": "size", "n": "sum", "changed": "sum", "moved": "sum", "probability": "max"})
        .rename(columns={"item": "item_count"})
    )
    seen = largest["advice"].str.replace(r"(?s)^(.*\.) .*$", r"\1", regex=True)
    table = table.assign(
        items=joined(flags, keys, "item"),
        points=table.pop("moved") / table["n"],
        certainty=np.select(
            [table["probability"].round(2) >= least for least in CERTAINTY], list(CERTAINTY.values()), ""
        ),
        item=largest["item"],
        seen=seen.where(flags.groupby(keys)["advice"].nunique() == 1, "Most on " + largest["item"] + ": " + seen),
        action=largest["advice"].str.replace(r"(?s)^.*\. ", "", regex=True),
    ).reset_index()
    table.insert(2, "headline", table["effect"].map(HEADLINES).astype(str))
    return table.sort_values("changed", ascending=False, kind="stable")


def said_once(findings: pd.DataFrame) -> list[tuple[str, str]]:
    """Each distinct finding as (its items, its text); the items are "" for one about the design."""
    return [(items, text) for text, items in joined(findings, ["text"], "item").items()]


def joined(table: pd.DataFrame, keys: list[str], column: str) -> pd.Series:
    """Each group's values of a text column, with commas between them."""
    text = table[column].astype(str) + ", "
    return text.groupby([table[key] for key in keys], sort=False).sum().str[:-2]
