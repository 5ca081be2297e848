"""A calibration round: the room's scores paper by paper, and who qualifies."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hrm_engine.classical.daily import day_codes, days_scored
from hrm_engine.classical.pairs import within_one_point
from hrm_engine.classical.reads import ItemReads, item_reads, rated_items
from hrm_engine.ratings.record import Ratings
from hrm_engine.settings import Settings
from hrm_engine.settings.qualifying import QUALIFYING_EXACT

AGREED = 2 / 3  # a paper splits the room unless one score has this share of it
LONG_SCALE_TARGET = 0.6


@dataclass(frozen=True, eq=False)
class Round:
    """One item's round. Without true scores it holds the papers that most of the room read, and no trainees."""

    papers: pd.DataFrame  # examinee, number, true_score, n, a count per `score ..`, commonest, exact, outcome, advice
    trainees: pd.DataFrame  # rater, team, n, matched, exact, high, low, far, needed, outcome, advice
    scores: pd.DataFrame  # rater, examinee, score, miss (in score points)
    target: float

    def numbered(self) -> "Round":
        """The papers called 1, 2, .. in the order of their ids, so that a room can find them with the ids hidden."""
        number = self.papers.set_index("examinee")["number"].astype("str")
        papers, scores = (rows.assign(examinee=rows["examinee"].map(number)) for rows in (self.papers, self.scores))
        return replace(self, papers=papers, scores=scores)


def calibration_days(ratings: Ratings, item: str) -> list[str]:
    """The days on which papers with a true score were read, earliest first."""
    reads = item_reads(ratings, item)
    return days_scored(ratings, reads.rows.start + np.flatnonzero(reads.validity))


def calibration_round(ratings: Ratings, item: str, day: str | None = None, settings: Settings | None = None) -> Round:
    """Where a trainee scored a paper more than once, the last score (of that `day`) counts."""
    reads, settings = item_reads(ratings, item), settings or ratings.settings
    chosen = _chosen(reads, day)
    target = settings.qualifying_target
    target = QUALIFYING_EXACT.get(len(reads.scale), LONG_SCALE_TARGET) if target is None else target
    table = ratings.table.iloc[reads.rows].loc[chosen, ["rater", "team", "examinee", "level", "true_level"]]
    known = table[table["true_level"] >= 0]
    level, true = known["level"].to_numpy(int), known["true_level"].to_numpy(int)
    known = known.assign(
        score=np.array(reads.scale.labels)[level],
        miss=reads.points[level] - reads.points[true],
        far=~within_one_point(true, level, reads.points),
    )
    scores = known[["rater", "examinee", "score", "miss"]].astype({"rater": "str", "examinee": "str"})
    trainees = _trainees(known, target, settings.qualifying_far_misses)
    return Round(_papers(reads, chosen), trainees, scores.reset_index(drop=True), target)


def items_passed(ratings: Ratings, day: str | None = None) -> pd.DataFrame:
    """A row per trainee, for a round on several items or traits: the `items` that they scored, and those `passed`."""
    trainees = pd.concat([calibration_round(ratings, item, day).trainees for item in rated_items(ratings)])
    return (trainees["outcome"] == "qualifies").groupby(trainees["rater"].to_numpy()).agg(items="size", passed="sum")


def _chosen(reads: ItemReads, day: str | None) -> np.ndarray:
    chosen = reads.validity & ~reads.column("engine")
    if not chosen.any():
        room = len(np.unique(reads.rater[reads.human]))
        return reads.human & (reads.per_response(reads.human) > max(2, room / 2))[reads.response]
    if day is not None:
        codes, days = day_codes(reads.ratings, reads.ratings.settings)
        chosen &= (days == day)[codes[reads.rows]]
    return reads.once_each(chosen, last=True)


def _papers(reads: ItemReads, chosen: np.ndarray) -> pd.DataFrame:
    """`outcome` is "agreed", "split", or "missed" where the room agrees on a score that is not the true one."""
    at = np.flatnonzero(chosen)
    at = at[np.diff(reads.response[at], prepend=-1) > 0]
    counts, true = reads.counts(chosen)[reads.response[at]].toarray().astype(int), reads.column("true_level")[at]
    n, paper, labels = counts.sum(axis=1), np.arange(len(at)), pd.Index(reads.scale.labels, dtype="str")
    first, second = np.argsort(-counts, axis=1, kind="stable")[:, :2].T
    split, known = counts[paper, first] / n < AGREED, true >= 0
    missed = ~split & known & (first != true)
    between = "Split between " + labels[np.minimum(first, second)] + " and " + labels[np.maximum(first, second)] + "."
    advice = np.select(
        [split & known, split, missed],
        [
            between + " Discuss what makes it a " + labels[true] + ".",
            between + " Discuss it and settle on a score.",
            "Most gave " + labels[first] + ", not " + labels[true] + ". Check the true score, then teach this paper.",
        ],
        "",
    )
    table = pd.DataFrame(
        {"examinee": reads.ratings.labels("examinee")[reads.codes("examinee")[at]], "number": paper + 1}
        | {"true_score": labels[true].where(known), "n": n}
        | {f"score {label}": counts[:, level] for level, label in enumerate(labels)}
        | {"commonest": labels[first], "agreeing": counts[paper, first] / n}
        | {"exact": np.where(known, counts[paper, true] / n, np.nan)}
        | {"outcome": np.select([split, missed], ["split", "missed"], "agreed"), "advice": advice}
    )
    return table.sort_values(["exact", "agreeing", "number"], ignore_index=True)


def _trainees(known: pd.DataFrame, target: float, most_far: int | None) -> pd.DataFrame:
    """`outcome` is "qualifies", "not_yet", or "unfinished" where the papers still to score would decide it."""
    marks = known.assign(n=1, matched=known["miss"] == 0, high=known["miss"] > 0, low=known["miss"] < 0)
    people = marks.groupby("rater", observed=True)
    table = people[["n", "matched", "high", "low", "far"]].sum()
    table.insert(0, "team", people["team"].last().astype("str"))
    # Two right out of two is no pass when the room scored ten.
    papers = np.maximum(table["n"], np.quantile(table["n"], 0.5, method="higher") if len(table) else 0)
    needed, left = np.ceil(target * papers - 1e-9).astype(int), papers - table["n"]
    allowed = np.inf if most_far is None else most_far
    failed = (table["matched"] + left < needed) | (table["far"] > allowed)
    passed = (table["matched"] >= needed) & (table["far"] + left <= allowed)
    outcome = np.select([failed, passed], ["not_yet", "qualifies"], "unfinished")
    advice = {
        "Score the remaining papers.": outcome == "unfinished",
        "": passed,
        "Mostly too high. Go over what each score requires.": table["high"] >= 3 * table["low"].clip(0.5),
        "Mostly too low. Go over what earns a higher score.": table["low"] >= 3 * table["high"].clip(0.5),
    }
    return (
        table.assign(exact=table["matched"] / table["n"], needed=needed, outcome=outcome)
        .assign(advice=np.select(list(advice.values()), list(advice), "Go through each missed paper with the rubric."))
        .reset_index()
        .astype({"rater": "str"})
    )
