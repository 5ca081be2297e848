"""What there is to learn from an attempt: the papers to talk about, and the boundary to practise."""

from typing import Any

import numpy as np
import pandas as pd

from hrm_engine.training.room import PAPER, Room

AGREED = 2 / 3  # a paper splits the room unless one score has this share of it
A_ROOM = 3  # fewer readers than this are never "most"


def paper_table(room: Room, attempt: str) -> pd.DataFrame:
    """A row per paper and item of a set, the first to talk about first.

    Columns: those of `Room.key`, n (readers), matched, commonest, outcome, advice. `outcome` is `missed` where the
    room agrees on a score that is not the key, `split`, `agreed`, or `few` where one or two people read the paper.
    """
    marks = room.marks[room.marks["attempt"] == attempt]
    given = marks.groupby([*PAPER, "level", "score"]).size().reset_index(name="most")
    given = given.sort_values("most", ascending=False, kind="stable")
    place = given.groupby(PAPER).cumcount()
    leading = given[place == 0].merge(given[place == 1], how="left", on=PAPER, suffixes=("", "_next"))
    totals = marks.assign(matched=marks["verdict"] == "match").groupby(PAPER)["matched"].agg(n="size", matched="sum")
    papers = room.key[room.key["attempt"] == attempt].merge(totals.reset_index(), how="left").merge(leading, how="left")
    papers[["n", "matched", "most"]] = papers[["n", "matched", "most"]].fillna(0).astype(int)
    said = [_about(paper) for paper in papers.itertuples()]
    papers = papers.assign(outcome=[outcome for outcome, _ in said], advice=[advice for _, advice in said])
    right = papers["matched"].where(papers["true_score"] != "", papers["most"])
    order = np.lexsort((right / papers["n"].clip(lower=1), papers["outcome"] == "few", papers["advice"] == ""))
    papers = papers.iloc[order].rename(columns={"score": "commonest"}).reset_index(drop=True)
    return papers[[*room.key.columns, "n", "matched", "commonest", "outcome", "advice"]]


def _about(paper: Any) -> tuple[str, str]:
    key, first, second, n = paper.true_score, paper.score, paper.score_next, paper.n
    if n < A_ROOM:
        if paper.matched == n or not key:
            return "few", ""
        who = f"One person read it and gave {first}"
        if n > 1:
            who = f"Two people read it and gave {first}" + (f" and {second}" if paper.most < n else "")
        return "few", f"{who}; the key is {key}."
    if paper.most / n < AGREED:
        low, high = (first, second) if paper.level < paper.level_next else (second, first)
        return "split", f"Split between {low} and {high}. " + (
            f"Discuss what makes it {_a(key)}." if key else "Discuss it and settle on a score."
        )
    if key and paper.matched < paper.most:
        return "missed", f"Most gave {first}, not {key}. Check the key, then teach this paper."
    return "agreed", ""


def _a(score: str) -> str:
    """'a 3', 'an 8', or a word as it is."""
    return score if not score[0].isdigit() else f"an {score}" if score.startswith(("8", "11", "18")) else f"a {score}"


def crossings(marks: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The misses that crossed each boundary: `by`, item, boundary (its lower level), high, low; the worst first.

    Each group's rows are together. Of equally weak boundaries, that with all its misses one way comes first.
    """
    missed = marks[marks["verdict"].isin(["high", "low"])].reset_index(drop=True)
    each = missed.loc[missed.index.repeat((missed["level"] - missed["true_level"]).abs())]
    each = each.assign(
        boundary=np.minimum(each["level"], each["true_level"]) + each.groupby(level=0).cumcount(),
        high=each["verdict"] == "high",
        low=each["verdict"] == "low",
    )
    table = each.groupby([*by, "item", "boundary"], as_index=False)[["high", "low"]].sum()
    table = table.assign(misses=table["high"] + table["low"], one_way=table[["high", "low"]].max(axis=1))
    table = table.sort_values([*by, "misses", "one_way"], ascending=[*[True] * len(by), False, False], kind="stable")
    return table.drop(columns="one_way").reset_index(drop=True)


def to_practise(room: Room) -> pd.DataFrame:
    """Each trainee's weakest boundary on each item of each attempt: the columns of `crossings`, between, advice."""
    table = crossings(room.marks, ["rater", "attempt"]).drop_duplicates(["rater", "attempt", "item"])
    sides = [room.scales[item].labels[at : at + 2] for item, at in zip(table["item"], table["boundary"], strict=True)]
    advice = [
        f"Go over what {_a(upper)} requires."
        if not low
        else f"Go over what earns {_a(upper)}."
        if not high
        else f"Read {_a(lower)} and {_a(upper)} side by side."
        for (lower, upper), high, low in zip(sides, table["high"], table["low"], strict=True)
    ]
    return table.assign(between=[f"{lower} and {upper}" for lower, upper in sides], advice=advice)


def score_counts(room: Room, papers: pd.DataFrame) -> pd.DataFrame:
    """How many gave each score to each of `papers`, which are rows of the key: their scales in order, then codes."""
    given = room.marks.merge(papers[PAPER].assign(place=np.arange(len(papers))))
    scales = [room.scales[item] for item in papers["item"].unique()]
    on_scales = sorted({pair for scale in scales for pair in zip(scale.points, scale.labels, strict=True)})
    scores = dict.fromkeys([*(label for _, label in on_scales), *given["score"], *filter(None, papers["true_score"])])
    counts = pd.crosstab(given["place"], given["score"])
    return counts.reindex(index=range(len(papers)), columns=list(scores), fill_value=0).astype(int)
