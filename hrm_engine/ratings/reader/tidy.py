"""From a laid-out sheet to a row per rating, still as text, with ids, reads and times in one standard form."""

from collections.abc import Callable
from decimal import Decimal

import numpy as np
import pandas as pd

from hrm_engine.errors import InputError
from hrm_engine.ratings import cells
from hrm_engine.ratings.cells import Text
from hrm_engine.ratings.reader import limits
from hrm_engine.ratings.reader.ambiguity import Ambiguity, Choice
from hrm_engine.ratings.reader.layout import Layout
from hrm_engine.ratings.reader.names import plain_role
from hrm_engine.ratings.reader.roles import is_clock
from hrm_engine.ratings.reader.strands import Strand
from hrm_engine.ratings.reader.times import standard_times
from hrm_engine.ratings.reader.vocabulary import CODE, SPREADSHEET_ERRORS, is_engine, is_missing, is_no_code, read_kind
from hrm_engine.ratings.record import READS
from hrm_engine.settings import Settings
from hrm_engine.wording import counted, quoted

_DECIMAL_ID = r"((0|[1-9]\d{0,17})\.0+|\d(\.\d{1,17})?[eE]\+\d\d)?"


def tidy_sheet(layout: Layout, settings: Settings) -> tuple[Text, np.ndarray, list[str]]:
    """The tidy columns, each rating's row, and notes on cells that could not be used."""
    sheet, notes = layout.sheet, list[str]()
    rows = [_rated_rows(layout, strand) for strand in layout.strands]
    size = sum(len(sheet.rows[at]) for at in rows)
    limits.check(size, limits.RATINGS, f"ratings in {quoted([sheet.name])}", "Split it by item or by period.")
    if empty := len(sheet) * len(rows) - size:
        notes.append(f"{counted(empty, 'empty score cell')}: not counted as ratings.")
    standard: dict[str, Callable[[list[pd.Categorical]], pd.Categorical]] = {
        **dict.fromkeys(
            ("examinee", "item", "rater", "team", "group", "attempt"), lambda parts: cells.join(list(map(_ids, parts)))
        ),
        "read": lambda parts: _reads(parts[0], settings),
        "rater_type": lambda parts: _rater_types(parts[0]),
        "time": lambda parts: _times(parts, settings, notes),
        "true_score": lambda parts: _without(parts[0], is_missing(parts[0].categories)),
        "code": lambda parts: _codes(parts[0]),
    }
    text = {"score": cells.stack([sheet.columns[s.score][at] for s, at in zip(layout.strands, rows, strict=True)])}
    for name, standardise in standard.items():
        sources = {strand.columns[name] for strand in layout.strands} - {()}
        whole = {source: standardise([sheet.columns[part] for part in source]) for source in sorted(sources)}
        pieces = []
        for strand, at in zip(layout.strands, rows, strict=True):
            column = whole[strand.columns[name]][at] if strand.columns[name] else None
            pieces.append(_with_text(column, strand.fixed.get(name), len(sheet.rows[at])))
        text[name] = cells.stack(pieces)
    rater, nothing = text["rater"], cells.constant("", size)
    keyed = cells.recoded(rater, np.array([plain_role(name) == "true_score" for name in rater.categories]))
    keyed = keyed if layout.kind == "examinees" else np.full(size, layout.kind == "key")
    text["true_score"] = cells.where(keyed, text["score"], text["true_score"])
    text |= {name: cells.where(keyed, nothing, text[name]) for name in ("rater", "score")}
    code = text.pop("code")
    text["score"] = cells.where(cells.filled(code), code, text["score"])
    return text, np.concatenate([sheet.rows[at] for at in rows]), notes


def _rated_rows(layout: Layout, strand: Strand) -> np.ndarray | slice:
    """With a rating per row, every row. In a wide table an empty cell is no rating, unless its slot has a rater."""
    if len(layout.strands) == 1:
        return slice(None)
    column = layout.sheet.columns[strand.score]
    rated = cells.recoded(column, ~is_missing(column.categories))
    if layout.kind == "slots" and strand.columns["rater"]:
        rater = layout.sheet.columns[strand.columns["rater"][-1]]
        rated |= ~is_missing(rater.categories)[rater.codes]
    return slice(None) if rated.all() else np.flatnonzero(rated)


def _with_text(column: pd.Categorical | None, fixed: str | None, length: int) -> pd.Categorical:
    if column is None:
        return cells.constant(fixed or "", length)
    return cells.relabel(column, [label and f"{label}_{fixed}" for label in column.categories]) if fixed else column


def _without(column: pd.Categorical, dropped: np.ndarray) -> pd.Categorical:
    return cells.relabel(column, column.categories.where(~dropped, "")) if dropped.any() else column


def _ids(column: pd.Categorical) -> pd.Categorical:
    """Ids stay as typed, unless a program has written the whole column as numbers: 10010.0 or 10,010."""
    column = _without(column, cells.among(column.categories, SPREADSHEET_ERRORS))
    labels = column.categories
    rounded = labels[labels.str.contains("E+", regex=False)]
    if len(rounded := rounded[rounded.str.fullmatch(r"\d[.,]\d{1,5}E\+(1[1-9]|[2-9]\d)")]):
        raise InputError(
            f"Ids such as {quoted(rounded[:1])} have been rounded by a spreadsheet, so different ids may look alike. "
            "Export the file again with ids as text."
        )
    if _all_match(labels, _DECIMAL_ID):
        return cells.relabel(column, [label and f"{Decimal(label).normalize():f}" for label in labels])
    for mark in ", ":
        if labels.str.contains(mark, regex=False).any() and _all_match(labels, rf"([1-9]\d?\d?({mark}\d{{3}})*)?"):
            return cells.relabel(column, labels.str.replace(mark, ""))
    return column


def _all_match(labels: pd.Index, pattern: str) -> bool:
    return all(part.str.fullmatch(pattern).all() for part in (labels[:2], labels))


def _reads(column: pd.Categorical, settings: Settings) -> pd.Categorical:
    stated = {word.casefold(): kind.lower() for word, kind in settings.reads.items()}
    if wrong := set(stated.values()) - {*READS, "ordinary"}:
        raise InputError(f"{quoted(sorted(wrong))} is no kind of read. The kinds are {', '.join(READS)} and ordinary.")
    kinds = []
    for word in column.categories:
        if (kind := stated.get(word.casefold()) or read_kind(word)) is None:
            choices = [Choice(kind.capitalize(), {word: kind}) for kind in (*READS, "ordinary")]
            raise Ambiguity(f"What kind of read is {quoted([word])}?", "reads", choices)
        kinds.append(kind if kind in READS else "")
    return cells.relabel(column, kinds)


def _codes(column: pd.Categorical) -> pd.Categorical:
    """A column of condition codes, written so that they can stand in place of the score."""
    labels = column.categories
    written = labels.where(labels.str.lower().str.fullmatch(CODE), "code " + labels)
    return cells.relabel(column, written.where(~is_no_code(labels), ""))


def _rater_types(column: pd.Categorical) -> pd.Categorical:
    return cells.relabel(column, ["engine" if is_engine(word) else "" for word in column.categories])


def _times(parts: list[pd.Categorical], settings: Settings, notes: list[str]) -> pd.Categorical:
    column = cells.join(sorted(parts, key=is_clock), " ")
    labels = column.categories
    standard = standard_times(labels, settings.dates)
    unread = labels[(standard == "") & (labels != "")]
    if len(unread := unread[~is_missing(unread)]):
        number = int(cells.holds(column, unread).sum())
        if number > len(column) / 2:
            raise InputError(f"Times such as {quoted(unread, 2)} are neither dates nor numbers. Ignore their column.")
        notes.append(f"{counted(number, 'time')} could not be read, such as {quoted(unread, 2)}: left empty.")
    return cells.relabel(column, standard)
