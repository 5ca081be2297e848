"""The programme's rule, applied to each attempt: who qualified, on which try, and who may start scoring."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hrm_engine.errors import InputError
from hrm_engine.ratings import cells
from hrm_engine.ratings.record import Ratings
from hrm_engine.settings import Qualifying, Settings
from hrm_engine.training.room import Room, training_room
from hrm_engine.wording import counted

OUTCOMES = {"qualified": "Qualified", "not_yet": "Not yet", "unfinished": "Unfinished"}
SITTING = ["rater", "attempt"]
_COUNTS = ["scored", "matched", "high", "low", "far"]
_RANK = ["not_yet", "unfinished", "qualified"]  # an attempt is as good as its worst trait


def qualification(ratings: Ratings, **rule: Any) -> pd.DataFrame:
    """Mark each trainee's attempts against the key. Each attempt stands alone, and no model is fitted.

    Parameters
    ----------
    ratings
        From `read_ratings`, with a key: a column `true_score`, a row, a second file or the setting `key`.
    **rule
        Any of the settings `qualifying_target`, `qualifying_far_misses`, `qualifying_traits`, `qualifying_attempts`
        and `qualifying_papers`, in place of those that the ratings carry.

    Returns
    -------
    A row per trainee, attempt and item: `rater`, `attempt`, `item`, `papers` (the length of the set), `matched` and
    `outcome`, which is `qualified`, `not_yet`, or `unfinished` while the papers still to score could decide it. Also
    `scored`, `needed`, the misses that were `high`, `low` and `far`, the trainee's `try_number`, whether that try
    `counts`, and `attempt_outcome`, over all the traits.

    >>> import hrm_engine
    >>> results = hrm_engine.qualification(hrm_engine.read_ratings("sample_data/calibration_round.csv"))
    >>> results.query("rater == 'R3'")[["attempt", "papers", "matched", "outcome"]].to_numpy().tolist()
    [['1', 10, 3, 'not_yet'], ['2', 10, 8, 'qualified']]
    """
    if other := sorted(set(rule) - set(Qualifying.__annotations__)):
        raise InputError(f"'{other[0]}' is no part of the qualifying rule: {', '.join(Qualifying.__annotations__)}.")
    room = training_room(ratings)
    if not room.keyed:
        raise InputError(
            "These ratings have no key, or no trainees' names. Give each paper's agreed score in a column "
            "'true_score', in a row called 'Key', in a second file, or in the setting 'key'."
        )
    return results(replace(room, rule=room.rule.replace(**rule)))


def targets(room: Room) -> dict[str, float]:
    """The share of each item's papers that must match."""
    chosen = room.rule.qualifying_target
    return room.usual_targets if chosen is None else dict.fromkeys(room.scales, chosen)


def set_lengths(room: Room) -> pd.DataFrame:
    """attempt, item, papers, target; in the order of the attempts and the items."""
    key = room.key[room.key["true_score"] != ""]
    sets = key.groupby(["attempt", "item"], sort=False).size().reset_index(name="papers")
    sets = sets.assign(papers=room.rule.qualifying_papers or sets["papers"], target=sets["item"].map(targets(room)))
    order = np.lexsort((sets["item"].map(list(room.scales).index), sets["attempt"].map(room.attempts.index)))
    return sets.iloc[order].reset_index(drop=True)


def judged(counts: pd.DataFrame, sitting: np.ndarray, rule: Settings) -> pd.DataFrame:
    """Add `needed`, `outcome` and `attempt_outcome` to rows of papers, target, scored, matched and far.

    The traits of one attempt share a `sitting`. Under the mean, `needed` is for all of them together.
    """
    tally = counts[["matched"]].assign(
        left=counts["papers"] - counts["scored"], due=counts["papers"] * counts["target"]
    )
    allowed = np.inf if rule.qualifying_far_misses is None else rule.qualifying_far_misses
    too_far, within = counts["far"] > allowed, counts["far"] + tally["left"] <= allowed
    if rule.qualifying_traits == "mean":
        tally = tally.groupby(sitting).transform("sum")
    needed = np.ceil(tally["due"].to_numpy(float) - 1e-9).astype(int)
    failed, passed = (tally["matched"] + tally["left"] < needed) | too_far, (tally["matched"] >= needed) & within
    own = np.select([failed, passed], [0, 2], 1)
    whole = pd.Series(own).groupby(sitting).transform("min").to_numpy()
    names = pd.Index(_RANK)
    own = whole if rule.qualifying_traits == "mean" else own
    return counts.assign(needed=needed, outcome=names[own], attempt_outcome=names[whole])


def results(room: Room) -> pd.DataFrame:
    """The table of `qualification`, by trainee in the natural order of the names as they are shown."""
    marks, sets = room.marks[room.marks["true_score"] != ""], set_lengths(room)
    verdict = marks["verdict"]
    flags = {"scored": verdict != "unknown", "matched": verdict == "match", "high": verdict == "high"}
    tally = marks.assign(**flags, low=verdict == "low").groupby([*SITTING, "item"], as_index=False)[_COUNTS].sum()
    rows = _owed(marks, sets, room).merge(sets.reset_index()).merge(tally, how="left")
    rows[_COUNTS] = rows[_COUNTS].fillna(0).astype(int)
    names = pd.Index(rows["rater"].unique())
    rows = rows.iloc[np.lexsort((rows["index"], names[cells.natural_order(names)].get_indexer(rows["rater"])))]
    rows = rows.assign(papers=np.maximum(rows["papers"], rows["scored"])).reset_index(drop=True)
    rows = judged(rows, rows.groupby(SITTING).ngroup().to_numpy(), room.rule)
    rows["try_number"] = rows.groupby(["rater", "item"]).cumcount() + 1
    rows["counts"] = rows["try_number"] <= (room.rule.qualifying_attempts or np.inf)
    rows.loc[~rows["counts"], "outcome"] = "not_yet"
    rows.loc[~rows.groupby(SITTING)["counts"].transform("all"), "attempt_outcome"] = "not_yet"
    first = [*SITTING, "item", "papers", "matched", "outcome", "scored", "needed", "high", "low", "far"]
    return rows[[*first, "try_number", "counts", "attempt_outcome"]]


def _owed(marks: pd.DataFrame, sets: pd.DataFrame, room: Room) -> pd.DataFrame:
    """The items of each trainee's attempts: those begun, and their fellow traits, which others scored alongside."""
    begun = marks[[*SITTING, "item"]].drop_duplicates()
    by_paper = marks.groupby([*SITTING, "examinee"])["item"].transform("size") > 1
    alongside = marks.loc[by_paper, [*SITTING, "item"]].drop_duplicates()
    fellows = alongside.merge(alongside, on=SITTING, suffixes=("", "_owed"))[["item", "item_owed"]].drop_duplicates()
    # A trait that nobody has begun is owed by all, and one who has begun nothing owes the first set.
    untouched = sets.merge(begun, how="left").query("rater.isna()")[["attempt", "item"]]
    absent = room.trainees.loc[~room.trainees["rater"].isin(begun["rater"]), ["rater"]]
    owed = [
        begun,
        begun.merge(fellows).drop(columns="item").rename(columns={"item_owed": "item"}),
        begun[SITTING].merge(untouched),
        absent.merge(sets.loc[sets["attempt"].isin(sets["attempt"][:1]), ["attempt", "item"]], how="cross"),
    ]
    return pd.concat(owed).drop_duplicates()


def standings(room: Room, found: pd.DataFrame) -> pd.DataFrame:
    """Who may start scoring, from `results`: a row per trainee, those who may first.

    Columns: rater, team, may_start, outcome, attempt (the one that decided, or else the last), tries, matched and
    papers (in that attempt), and `status`, in words. An item is cleared by an attempt that was passed as a whole, or
    by a pass at its last try, as when only the failed trait is taken again.
    """
    counting = found[found["counts"]]
    passed = counting[counting["attempt_outcome"] == "qualified"]
    deciding = pd.concat([passed, counting[::-1]]).drop_duplicates(["rater", "item"]).sort_index()
    deciding = deciding.assign(rank=deciding["outcome"].map(_RANK.index))
    people = deciding.groupby("rater", sort=False).agg(
        rank=("rank", "min"),
        attempt=("attempt", "last"),
        tries=("try_number", "max"),
        matched=("matched", "sum"),
        papers=("papers", "sum"),
        scored=("scored", "sum"),
    )
    short = deciding[deciding["outcome"] != "qualified"].groupby("rater")["item"].agg(list)
    several = deciding.groupby("rater").size() > 1
    named = {rater: items for rater, items in short.items() if several[rater] and room.rule.qualifying_traits != "mean"}
    people["status"] = [_status(row, named.get(row.Index, []), room.rule) for row in people.itertuples()]
    people = people.assign(outcome=pd.Index(_RANK)[people["rank"]], may_start=people["rank"] == 2)
    people = people.sort_values("rank", ascending=False, kind="stable").reset_index().merge(room.trainees)
    return people[["rater", "team", "may_start", "outcome", "attempt", "tries", "matched", "papers", "status"]]


def _status(person: Any, short: list[str], rule: Settings) -> str:
    on = f" on {', '.join(short)}" if short else ""
    if _RANK[person.rank] == "qualified":
        return f"Qualified at the {_ordinal(person.tries)} try."
    if _RANK[person.rank] == "unfinished":
        return f"Unfinished{on}: {counted(person.papers - person.scored, 'score')} still to give."
    if rule.qualifying_attempts is None:
        return f"Not yet qualified{on}."
    left = rule.qualifying_attempts - person.tries
    return f"Not yet qualified{on}: {_tries(left)} left." if left else f"Not qualified{on}: no tries left."


def _ordinal(number: int) -> str:
    words = ("first", "second", "third")
    ending = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return words[number - 1] if number <= len(words) else f"{number}{ending}"


def _tries(number: int) -> str:
    return "1 try" if number == 1 else f"{number} tries"


def rule_sentence(room: Room) -> str:
    """The rule in words."""
    rule, items = room.rule, set_lengths(room)["item"].unique()
    shares = {item: f"{100 * share:g}%" for item, share in targets(room).items() if item in items}
    if len(set(shares.values())) > 1:
        share = " and ".join(f"{share} ({item})" for item, share in shares.items())
    else:
        share = next(iter(shares.values()))
    traits = "" if len(items) == 1 else " on every trait" if rule.qualifying_traits == "every" else " over all traits"
    said = f"To qualify, match the key on {share} of a set's papers{traits}"
    if (far := rule.qualifying_far_misses) is not None:
        most = f"at most {counted(far, 'score')}" if far else "no score"
        said += f", with {most} more than a point off"
        said += " on any trait" * (len(items) > 1 and far > 0)
    return said + (f", within {_tries(rule.qualifying_attempts)}." if rule.qualifying_attempts else ".")
