"""The receipt: how many ratings were read, used and left out, and what the reader decided."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hrm_engine.ratings.identity import alike, near_spellings
from hrm_engine.ratings.periods import stray_note
from hrm_engine.ratings.reasons import TEXT, Reason
from hrm_engine.ratings.record import CHECK, Ratings
from hrm_engine.ratings.scales import scale_text
from hrm_engine.wording import counted, quoted

_SHOW_VALUES = [TEXT[reason] for reason in Reason if reason >= Reason.MISSING_CODE]
_ADVICE = {
    TEXT[Reason.OFF_SCALE]: "Correct these cells; or, if they are real scores, state the scale.",
    TEXT[Reason.MISSING_CODE]: "If a number here is a real score, state the scale.",
    TEXT[Reason.NOT_A_NUMBER]: "Correct these cells, or list them as codes.",
    TEXT[Reason.NO_SCALE]: "State the scale to keep these.",
    TEXT[Reason.CONFLICT]: "One rater gave one response different scores, and nothing says which came last.",
    TEXT[Reason.REPEATED]: "Each of these ratings is counted once.",
    TEXT[Reason.NO_TRUE_SCORE]: "Give each paper one true score that is on the scale.",
}


@dataclass(frozen=True, eq=False)
class Receipt:
    used: int
    examinees: int  # not counting validity papers
    left_out: pd.DataFrame  # a row per reason: reason, ratings, values (the commonest, with counts), first_row, advice
    notes: tuple[str, ...]  # how the file and its scores were read
    doubts: tuple[str, ...]  # what the user should check

    @property
    def read(self) -> int:
        return self.used + int(self.left_out["ratings"].sum())

    @property
    def lines(self) -> list[str]:
        """The whole receipt as sentences."""
        total = f"{counted(self.read, 'rating')} read: {self.used:,} used, {self.read - self.used:,} left out."
        reasons = [
            f"Left out, {row.reason}: {row.ratings:,}{row.values and f' ({row.values})'}, "
            f"first in row {row.first_row}. {row.advice}".strip()
            for row in self.left_out.itertuples()
        ]
        return [total, *reasons, *self.notes, *self.doubts]


def receipt(ratings: Ratings) -> Receipt:
    """What became of each of the `ratings`: a `Receipt` with the counts, the reader's decisions and what to check.

    >>> from hrm_engine import read_ratings
    >>> receipt(read_ratings("sample_data/training_room.csv")).lines[0]
    '720 ratings read: 720 used, 0 left out.'
    """
    notes = (
        *(note for note in ratings.notes if not note.startswith(CHECK)),
        *_scale_notes(ratings),
        *_read_notes(ratings),
    )
    examinees = np.count_nonzero(np.bincount(ratings.codes("examinee")[ratings.table["true_level"] < 0]))
    return Receipt(len(ratings), int(examinees), _left_out(ratings.excluded), notes, tuple(_doubts(ratings)))


def _left_out(excluded: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (reason, len(own), _values(own) if reason in _SHOW_VALUES else "", own["row"].iloc[0], _ADVICE.get(reason, ""))
        for reason, own in excluded.groupby("reason", observed=True)
    ]
    return pd.DataFrame(rows, columns=["reason", "ratings", "values", "first_row", "advice"])


def _values(excluded: pd.DataFrame, most: int = 8) -> str:
    counts = excluded["value"].value_counts().loc[lambda found: found > 0]
    listed = ", ".join(f"{quoted([value])} × {number:,}" for value, number in counts.head(most).items())
    return listed if len(counts) <= most else f"{listed} and {len(counts) - most:,} more"


def _scale_notes(ratings: Ratings) -> list[str]:
    items: dict[str, list[str]] = {}
    for item, scale in ratings.scales.items():
        items.setdefault(scale_text(scale.marks or scale), []).append(item)
    notes = []
    for text, names in items.items():
        notes.append(f"The scale is {text}{f' for {quoted(names)}' if len(items) > 1 else ''}.")
        if (scale := ratings.scales[names[0]]).marks:
            notes.append(
                f"Agreement uses the marks as given, and the model {len(scale)} bands: {', '.join(scale.labels)}. "
                "The setting 'bands' changes their number."
            )
    return notes


def _read_notes(ratings: Ratings) -> list[str]:
    table, notes = ratings.table, []
    if table["engine"].any():
        engines = quoted(table["rater"][table["engine"]].unique())
        notes.append(
            f"Read as engines, which are no part of the typical rater: {engines}. "
            "A score between two points counts as the nearer one, and a tie as the higher."
        )
    if earlier := int((~table["latest"]).sum()):
        notes.append(f"{counted(earlier, 'rating')} given again later: the latest enters the fit, and all enter drift.")
    if derived := int(table["read"].isin(["backread", "final"]).sum()):
        notes.append(f"Backreads and final scores ({derived:,}) enter agreement tables, not the fit.")
    if papers := int((table["true_level"] >= 0).sum()):
        notes.append(f"{counted(papers, 'rating')} of validity papers, which are not counted as examinees.")
    if ratings.anonymous:
        notes.append("The file does not say who gave each score, so it gives agreement only.")
    return notes


def _doubts(ratings: Ratings) -> list[str]:
    doubts = [note[len(CHECK)].upper() + note[len(CHECK) + 1 :] for note in ratings.notes if note.startswith(CHECK)]
    settings = ratings.settings
    for column, find, fix in (
        ("rater", near_spellings, "merge them under Raters or with --merge"),
        ("examinee", alike, "correct the file"),
    ):
        if spellings := find(ratings.table[column].array):
            pairs = "; ".join(f"{quoted([a])} and {quoted([b])}" for a, b in list(spellings.items())[:5])
            doubts.append(f"Names that are nearly alike are kept apart: {pairs}. If they are one, {fix}.")
    if len(ratings.unscored):
        doubts.append(f"Nobody has scored these papers of the key: {quoted(ratings.unscored['examinee'].unique())}.")
    named = (*settings.engines, *settings.leave_out, *settings.merge.values())
    present = [*ratings.labels("rater"), *ratings.excluded["rater"].cat.categories, *settings.merge] if named else []
    if absent := sorted(set(named) - set(present)):
        doubts.append(f"The settings name raters who are not in the file: {quoted(absent)}.")
    if absent := sorted({*settings.scales, *settings.multiple_choice} - {"*", *ratings.scales}):
        doubts.append(f"The settings name items that have no ratings: {quoted(absent)}.")
    return [*doubts, *filter(None, [stray_note(ratings)]), *_rare_ends(ratings)]


def _rare_ends(ratings: Ratings) -> list[str]:
    """An end of a scale that hangs on very few ratings may be a slip, or a 0 that is a code."""
    settings, doubts = ratings.settings, list[str]()
    width = max(map(len, ratings.scales.values()))
    cell = ratings.codes("item").astype(np.int64) * width + ratings.table["level"].to_numpy()
    counts = np.bincount(cell, minlength=width * len(ratings.scales)).reshape(-1, width)
    for code, ((item, scale), given) in enumerate(zip(ratings.scales.items(), counts, strict=True)):
        if settings.scale or {item, "*"} & set(settings.scales) or len(scale) < 3 or scale.marks or doubts[7:]:
            continue
        for end, inner in ((0, 1), (len(scale) - 1, len(scale) - 2)):
            zero = scale.points[end] == 0 and not end
            rare = given[end] < 0.015 * given.sum() and (given[end] <= 5 or zero) and 5 * given[end] < given[inner]
            heaped = zero and given[0] > 1.5 * given[1] and given[1] < given[2]
            if given[end] and (rare or heaped or 50 * given[end] < given[inner]):
                rows = ratings.table["row"][cell == code * width + end]
                kind = "a condition code, list it as one" if zero else "a slip, state the scale"
                doubts.append(
                    f"On {quoted([item])}, {given[end]:,} of {given.sum():,} scores are {scale.labels[end]}, "
                    f"first in row {rows.min()}. If that is {kind}."
                )
    return doubts
