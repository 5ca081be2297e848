"""Validity and training papers: responses whose true score is known, and the key that gives it."""

import numpy as np
import pandas as pd

from hrm_engine.ratings import cells
from hrm_engine.ratings.cells import Text
from hrm_engine.ratings.reader.scores import Scores
from hrm_engine.ratings.reasons import Reason, mark
from hrm_engine.settings import Settings

ONLY_ITEM = "overall"
_PAPER = ("item", "attempt", "examinee")
_KEY = [*_PAPER, "true_score"]


def key_rows(text: Text) -> np.ndarray:
    """The tidy rows that give a paper's true score and are nobody's rating."""
    keyed = cells.filled(text["true_score"])
    return keyed & ~cells.filled(text["rater"]) & ~cells.filled(text["score"]) if keyed.any() else keyed


def with_key(text: Text, key: Text, settings: Settings) -> tuple[Text, pd.DataFrame]:
    """Give each rating its paper's true score from the rows of a `key`, the last one counting, or from the settings.

    Also returns the key's papers that nobody has scored.
    """
    listed = list(zip(*(key[name] for name in _KEY), strict=True))
    typed = [(item, "", paper, str(true)) for item, papers in settings.key.items() for paper, true in papers.items()]
    if not (listed or typed):
        return text, pd.DataFrame(columns=_KEY, dtype=str)
    items = {item.casefold(): item for item in cells.in_use(text["item"]).categories}
    alone = list(items) == [ONLY_ITEM] and len({entry[0] for entry in listed + typed}) == 1
    # By item and paper, then by attempt. What is typed comes last, and holds for every attempt.
    known: dict[tuple[str, str], dict[str, str]] = {}
    written = {}
    for at, (item, attempt, paper, true) in enumerate(listed + sorted(typed, key=lambda entry: entry[0] != "*")):
        for name in items if alone or item in ("*", ONLY_ITEM) else [item.casefold()]:
            earlier = known.get((name, paper.casefold()), {}) if at < len(listed) else {}
            known[name, paper.casefold()] = earlier | {attempt: true}
            written[name, paper.casefold()] = paper
    parts = [text[name] for name in (*_PAPER, "source")]
    _, first, of_row = np.unique(cells.combine(*(part.codes for part in parts)), return_index=True, return_inverse=True)
    entries = []
    for item, attempt, paper in zip(*(part[first] for part in parts[:3]), strict=True):
        by_attempt = known.get(response := (item.casefold(), paper.casefold()), {})
        if attempt not in by_attempt:
            attempt = next(iter(by_attempt)) if len(by_attempt) == 1 else ""
        entries.append((response, attempt, by_attempt.get(attempt, "")))
    # Training papers are often chosen from live work. Beside a file that is mostly papers, the live reads stay live.
    true_score = cells.encoded(true for *_, true in entries)[of_row]
    training = pd.Series(cells.filled(true_score)).groupby(text["source"].codes).transform("mean").to_numpy() > 0.5
    applies = cells.filled(true_score) & (training | ~training.any() | cells.holds(text["read"], ["validity"]))
    scored = {entries[at][:2] for at in np.unique(of_row[applies])}
    unscored = [
        (items[item], attempt or None, written[item, paper], by_attempt[attempt])
        for (item, paper), by_attempt in known.items()
        for attempt in by_attempt
        if item in items and by_attempt[attempt] and ((item, paper), attempt) not in scored
    ]
    true_score = cells.where(applies, true_score, text["true_score"])
    return text | {"true_score": true_score}, pd.DataFrame(unscored, columns=_KEY, dtype=str)


def with_papers(text: Text) -> Text:
    """Mark ratings that have a true score as validity reads, and keep a paper's id apart from any other's."""
    read, examinee, true = text["read"], text["examinee"], text["true_score"]
    read = cells.where(cells.filled(true) & ~cells.filled(read), cells.constant("validity", len(read)), read)
    if (paper := cells.holds(read, ["validity"])).any():
        live = cells.counts(examinee[~paper & cells.filled(text["score"])]) > 0
        clash = paper & live[examinee.codes] & cells.filled(examinee)
        examinee = cells.where(clash, cells.relabel(examinee, examinee.categories + " (validity)"), examinee)
        response, attempt = cells.dense(examinee.codes, text["item"].codes), text["attempt"]
        if cells.departures(response, true) > cells.departures(cells.dense(response, attempt.codes), true):
            # Each attempt has a set of its own, whose papers are numbered afresh.
            sets = cells.join([examinee, cells.relabel(attempt, "(attempt " + attempt.categories + ")")], " ")
            examinee = cells.where(paper & cells.filled(attempt) & cells.filled(examinee), sets, examinee)
    return text | {"read": read, "examinee": examinee}


def true_scores(text: Text, paper: np.ndarray, true: Scores, reasons: np.ndarray) -> dict[str, np.ndarray]:
    """Each rating's true score and level. They need stand on one of a paper's rows only, but must not differ."""
    score, level = np.full(len(reasons), np.nan), np.full(len(reasons), -1, np.int8)
    if paper.any():
        given = pd.DataFrame({"score": true.score, "level": true.level}, dtype=float)
        given.loc[(true.reason != Reason.USED) | (reasons[paper] == Reason.REPLACED)] = np.nan
        by_paper = given.groupby(cells.combine(text["item"].codes[paper], text["examinee"].codes[paper]))
        lowest = by_paper.transform("min")
        agreed = lowest["score"] == by_paper["score"].transform("max")
        score[paper], level[paper] = lowest["score"].where(agreed), lowest["level"].where(agreed, -1)
        mark(reasons, paper & (level < 0), Reason.NO_TRUE_SCORE)
    return {"true_score": score, "true_level": level}
