"""`Room`: the ratings of a training session, sorted into attempts and marked against the key."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from hrm_engine.arithmetic import among
from hrm_engine.classical.pairs import within_one_point
from hrm_engine.ratings import cells
from hrm_engine.ratings.reasons import TEXT, Reason
from hrm_engine.ratings.record import Ratings, Scale
from hrm_engine.ratings.scales import stated_scale
from hrm_engine.settings import LONG_SCALE_EXACT, QUALIFYING_EXACT, Settings
from hrm_engine.wording import counted

MOST_UNKEYED = 100  # papers that a room can score together; more than that is a study, not a session
PAPER = ["attempt", "item", "examinee"]
_IDS = [*PAPER, "rater"]
_KEPT_APART = r"( \(validity\))?( \(attempt .*\))?$"  # what the reader adds to an id that two papers share
_SUPERSEDED = [TEXT[reason] for reason in (Reason.REPLACED, Reason.REPEATED, Reason.LEFT_OUT)]


@dataclass(frozen=True, eq=False)
class Room:
    """Ids and scores are text. A level is a place on the item's scale, or -1 for what is not on it."""

    key: pd.DataFrame  # attempt, item, examinee, number, true_score ("" without a key), true_level
    marks: pd.DataFrame  # a row per answer: the columns of `key`, and rater, score, level, verdict, far
    trainees: pd.DataFrame  # rater, team; also those who are listed with no score
    attempts: tuple[str, ...]  # the earliest first
    scales: dict[str, Scale]
    usual_targets: dict[str, float]  # by item: the share that must match, unless the rule names one
    rule: Settings
    live: bool  # the papers are validity papers that were met in live scoring, for want of any others
    pooled: bool  # papers that were begun on several days, or in several files, are taken as one set

    @property
    def keyed(self) -> bool:
        return bool((self.key["true_score"] != "").any())

    @staticmethod
    def title(attempt: str) -> str:
        return f"Attempt {attempt}" if attempt.isdecimal() or len(attempt) == 1 else attempt

    def numbered(self) -> Self:
        """Each set's papers called 1, 2, .. in the order of their ids, so that they can be found with ids hidden."""
        key, marks = (rows.assign(examinee=rows["number"].astype("str")) for rows in (self.key, self.marks))
        return replace(self, key=key, marks=marks)

    def doubts(self) -> list[str]:
        """What the trainer should know before relying on the results."""
        true, said = self.key["true_score"], []
        if self.live:
            said.append(
                "These are validity papers from live scoring, taken as one set. To mark a qualifying set among "
                "other ratings, give its rows a column 'attempt'."
            )
        elif self.pooled:
            said.append(
                "Papers from different days or files are taken as one set. If they are separate attempts, name them in "
                "a column 'attempt', or read the column of dates as the attempt."
            )
        if self.keyed and (without := int((true == "").sum())):
            said.append(f"The key has no score for {counted(without, 'paper')}, which the results leave out.")
        unusable = self.marks.loc[self.marks["verdict"] == "unknown", [*PAPER, "true_score"]].drop_duplicates(PAPER)
        if wrong := int((unusable["true_score"] != "").sum()):
            said.append(f"The key of {counted(wrong, 'paper')} is not one score on the scale. Correct it.")
        return said


def is_session(ratings: Ratings) -> bool:
    """Whether these ratings are a training session with a key, and nothing else."""
    keyed = ratings.table["true_level"] >= 0
    return bool(keyed.any() and _session_reads(ratings).all())


def has_qualifying(ratings: Ratings) -> bool:
    """Whether any of these ratings are answers to a qualifying set, and not validity papers in live scoring."""
    keyed = (ratings.table["true_level"] >= 0).to_numpy()
    return bool(keyed.any() and (keyed & _session_reads(ratings)).any())


def training_room(ratings: Ratings) -> Room:
    """`marks["verdict"]` is `match`, `high`, `low`, `other` (a code against a score) or `unknown` (no usable key)."""
    ratings = ratings.unbanded
    table = ratings.table
    keyed, chosen = (table["true_level"] >= 0).to_numpy(), _session_reads(ratings)
    live = bool(keyed.any() and not (keyed & chosen).any())
    chosen = (keyed if live else chosen) & ~table["engine"].to_numpy() & (not ratings.anonymous)
    given = _answers(ratings, table[chosen])
    aside = _set_aside(ratings, given, live)
    answered = aside["reason"].isin([TEXT[Reason.CONDITION_CODE], TEXT[Reason.NO_TRUE_SCORE]]) & (aside["rater"] != "")
    marks, pooled = _in_attempts(pd.concat([given, aside[answered]], ignore_index=True))
    attempts = _in_order(marks)
    # A key that names no attempt, for a paper that nobody has reached, belongs to the set in progress.
    unscored = ratings.unscored.astype("str").fillna("")
    waiting = pd.concat([aside[~answered], unscored[unscored["item"].isin(list(ratings.scales))]])
    waiting = waiting[(waiting["attempt"] != "") | ~among(waiting, marks, ["item", "examinee"])]
    waiting = waiting.replace({"attempt": {"": attempts[-1] if attempts else "1"}})
    key = _key(pd.concat([marks, waiting[waiting["attempt"].isin(attempts)]]), attempts, ratings)
    people = pd.concat([marks, aside])[["rater"]].query("rater != ''").drop_duplicates()
    people["team"] = ratings.teams.reindex(people["rater"], fill_value="").to_numpy()
    marks = _marked(marks, key, ratings.scales)
    return Room(key, marks, people, attempts, ratings.scales, _targets(ratings, key), ratings.settings, live, pooled)


def _targets(ratings: Ratings, key: pd.DataFrame) -> dict[str, float]:
    """By default the share follows the length of the scale, which one trainee's stray score must not stretch."""
    rule, table, shares = ratings.settings, ratings.table, {}
    for code, (item, scale) in enumerate(ratings.scales.items()):
        length, true = len(scale), key.loc[(key["item"] == item) & (key["true_level"] >= 0), "true_level"]
        if len(true) and not (rule.scale or stated_scale(item, rule)):
            own = ratings.codes("item") == code
            givers = _distinct(table["level"].to_numpy()[own], ratings.codes("rater")[own])
            length = max(2, int(np.ptp(np.r_[true, np.flatnonzero(givers > 1)])) + 1)
        shares[item] = QUALIFYING_EXACT.get(length, LONG_SCALE_EXACT)
    return shares


def _session_reads(ratings: Ratings) -> np.ndarray:
    """Reads of papers that have a key or that most of a room read, if they name an attempt or fill their file."""
    table = ratings.table
    attempt, source = ratings.codes("attempt") + 1, ratings.codes("source")
    sitting = cells.dense(attempt, source)
    paper = cells.dense(sitting, ratings.codes("examinee"))
    room, readers = (_distinct(group, ratings.codes("rater")) for group in (sitting, paper))
    together = readers[paper] > np.maximum(2 * (attempt == 0), room[sitting] / 2)
    together[together] = _distinct(sitting[together], paper[together])[sitting[together]] <= MOST_UNKEYED
    together |= (table["true_level"] >= 0).to_numpy()
    whole_file = 2 * np.bincount(source, together) > np.bincount(source)
    rated = ~table["item"].isin(ratings.settings.multiple_choice) & ~table["read"].isin(["backread", "final"])
    return together & ((attempt > 0) | whole_file[source]) & rated.to_numpy()


def _distinct(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How many different values each group has."""
    width = int(values.max(initial=0)) + 1
    return np.bincount(pd.unique(group.astype(np.int64) * width + values) // width)


def _as_text(ratings: Ratings, rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    text = rows[columns].astype("str").fillna("")
    paper = text["examinee"].str.replace(_KEPT_APART, "", regex=True)
    return text.assign(examinee=paper, time=rows["time"], file=ratings.labels("source").get_indexer(rows["source"]))


def _answers(ratings: Ratings, rows: pd.DataFrame) -> pd.DataFrame:
    labels = pd.Index([label for scale in ratings.scales.values() for label in ("", *scale.labels)], dtype="str")
    start = np.cumsum([1, *(len(scale) + 1 for scale in ratings.scales.values())])[rows["item"].cat.codes]
    scores = {"score": labels[start + rows["level"]], "true_score": labels[start + rows["true_level"]]}
    return _as_text(ratings, rows, _IDS).assign(**scores)


def _set_aside(ratings: Ratings, given: pd.DataFrame, live: bool) -> pd.DataFrame:
    """Rows that the reader left out but that have a key: papers still to score, codes, and keys that are no score."""
    rows = ratings.excluded[ratings.excluded["true_score"].notna()]
    aside = _as_text(ratings, rows, [*_IDS, "value", "true_score", "reason"]).rename(columns={"value": "score"})
    ours = (aside["true_score"] != "") & ~aside["reason"].isin(_SUPERSEDED) & aside["item"].isin(list(ratings.scales))
    if not live:  # not a validity paper from one of the files of live scoring
        scoring = ratings.table.loc[~ratings.table.index.isin(given.index), "source"].unique()
        ours &= (aside["attempt"] != "") | ~rows["source"].isin(list(scoring))
    return aside[ours & (aside["examinee"] != "") & ~aside["rater"].isin(ratings.settings.engines)]


def _in_attempts(marks: pd.DataFrame) -> tuple[pd.DataFrame, bool]:
    """Number the attempts that are not named. Within an attempt, the last score counts.

    Scoring a paper again is the next attempt. So are new papers on another day or in another file, if only the weaker
    trainees took them; otherwise they may be the rest of one set, and the second value is True.
    """
    marks = marks.sort_values("time", kind="stable")
    own = marks[marks["attempt"] == ""]
    number, pooled = own.groupby(_IDS).cumcount() + 1, False
    day = own["time"].dt.floor("D") if own["time"].dtype.kind == "M" else own["time"]
    sitting = own.assign(day=day).groupby(["file", "day"], dropna=False).ngroup()
    begun, start = sitting.groupby(own["examinee"]).transform("min"), 0
    for later in np.unique(begun)[1:]:
        before = own[begun.between(start, later - 1)]
        rate = (before["score"] == before["true_score"]).groupby(before["rater"]).mean()
        again = rate.index.isin(own.loc[begun == later, "rater"])
        if rate[~again].median() > rate[again].max():
            number[begun >= later] += number[before.index].max() - number[begun == later].min() + 1
            start = later
        else:
            pooled = True
    marks.loc[own.index, "attempt"] = number.astype("str")
    return marks.drop_duplicates(_IDS, keep="last"), pooled


def _in_order(marks: pd.DataFrame) -> tuple[str, ...]:
    """Attempts by their number; those named in words, such as "Retake", by their time and then by the room's size."""
    found = marks.groupby("attempt").agg(time=("time", "min"), room=("rater", "nunique"))
    found = found.iloc[cells.natural_order(found.index)]
    if not found.index.str.fullmatch(r"\D*\d+").all():
        found = found.sort_values(["time", "room"], ascending=[True, False], kind="stable")
    return tuple(found.index)


def _key(rows: pd.DataFrame, attempts: tuple[str, ...], ratings: Ratings) -> pd.DataFrame:
    """Each attempt's papers. A retake of some of an earlier set's papers, under the same key, is that whole set."""
    sets: dict[tuple[str, str], set[tuple[str, str]]] = {}
    listed = dict(list(rows.drop_duplicates(PAPER).groupby(["attempt", "item"])))
    for attempt, item in ((attempt, item) for attempt in attempts for item in ratings.scales):
        if (attempt, item) in listed:
            own = set(zip(listed[attempt, item]["examinee"], listed[attempt, item]["true_score"], strict=True))
            wider = [papers for (_, same), papers in sets.items() if same == item and papers > own]
            sets[attempt, item] = min(wider, key=len, default=own)
    entries = [(*at, *paper) for at, papers in sets.items() for paper in papers]
    key = pd.DataFrame(entries, columns=[*PAPER, "true_score"], dtype="str")
    # The order of the ids' codes outlasts aliases. Papers that have no code, as nobody scored them, follow.
    coded = ratings.labels("examinee").str.replace(_KEPT_APART, "", regex=True).unique()
    spare = pd.Index(key["examinee"].unique()).difference(coded)
    order = coded.append(spare[cells.natural_order(spare)])
    place = pd.Series(order.get_indexer(key["examinee"]))
    key = key.assign(number=place.groupby(key["attempt"]).rank(method="dense").astype(int))
    key = key.assign(true_level=_levels(key, "true_score", ratings.scales), set=key["attempt"].map(attempts.index))
    return key.sort_values(["set", "number"], kind="stable", ignore_index=True).drop(columns="set")


def _levels(rows: pd.DataFrame, column: str, scales: dict[str, Scale]) -> np.ndarray:
    levels = np.full(len(rows), -1)
    for item, at in rows.groupby("item").indices.items():
        levels[at] = pd.Index(scales[str(item)].labels).get_indexer(rows[column].iloc[at])
    return levels


def _marked(marks: pd.DataFrame, key: pd.DataFrame, scales: dict[str, Scale]) -> pd.DataFrame:
    coded = marks["reason"] == TEXT[Reason.CONDITION_CODE]
    codes = marks.loc[coded, "score"].str.upper()
    marks = key.merge(marks.assign(coded=coded, refused=marks["reason"].notna())[[*_IDS, "score", "coded", "refused"]])
    level, true = _levels(marks, "score", scales), marks["true_level"].to_numpy()
    key_is_code = (true < 0) & marks["true_score"].str.upper().isin(codes)
    verdicts = {
        "unknown": ~key_is_code & ((true < 0) | (marks["refused"] & ~marks["coded"])),
        "match": marks["score"].str.upper() == marks["true_score"].str.upper(),
        "other": (level < 0) | (true < 0),
        "high": level > true,
    }
    verdict, far = np.select(list(verdicts.values()), list(verdicts), "low"), np.zeros(len(marks), bool)
    for item, at in marks.groupby("item").indices.items():
        far[at] = ~within_one_point(true[at], level[at], np.array(scales[str(item)].points))
    far &= np.isin(verdict, ["high", "low"])
    return marks.drop(columns=["coded", "refused"]).assign(level=level, verdict=verdict, far=far)
