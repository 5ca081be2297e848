"""From a reading of a sheet to a row per rating, still as text, with ids, reads and times in one standard form."""

from collections.abc import Callable
from decimal import Decimal

import numpy as np
import pandas as pd

from hrm_engine.errors import InputError
from hrm_engine.ratings import cells
from hrm_engine.ratings.cells import Text
from hrm_engine.ratings.reader import limits, vocabulary
from hrm_engine.ratings.reader.ambiguity import Ambiguity, Choice
from hrm_engine.ratings.reader.layouts import FIELDS, KEY, Reading
from hrm_engine.ratings.reader.names import role_of
from hrm_engine.ratings.reader.times import is_clock, standard_times
from hrm_engine.ratings.reader.vocabulary import is_missing
from hrm_engine.ratings.record import CHECK, READS
from hrm_engine.settings import Settings
from hrm_engine.wording import counted, quoted

_DECIMAL_ID = r"((0|[1-9]\d{0,17})\.0+|\d(\.\d{1,17})?[eE]\+\d\d)?"
_ATTEMPTS = {"first": "1", "1st": "1", "second": "2", "2nd": "2", "third": "3", "3rd": "3", "fourth": "4", "4th": "4"}


def tidy_sheet(reading: Reading, settings: Settings) -> tuple[Text, np.ndarray, list[str]]:
    """The tidy columns, each rating's row, and notes on cells that could not be used."""
    sheet, strands, notes = reading.roles.sheet, reading.strands, list[str]()
    rated = _rated_rows(reading)
    sizes = [len(sheet.rows[at]) for at in rated]
    limits.check(sum(sizes), limits.RATINGS, f"ratings in {quoted([sheet.name])}", "Split it by item or by period.")
    if empty := len(sheet) * len(strands) - sum(sizes):
        notes.append(f"{counted(empty, 'empty score cell')}: not counted as ratings.")
    row = np.concatenate([np.arange(len(sheet), dtype=np.int32)[at] for at in rated]) if strands[1:] else rated[0]
    standard: dict[str, Callable[[list[pd.Categorical]], pd.Categorical]] = {
        "read": lambda parts: _reads(parts[0], settings),
        "attempt": lambda parts: cells.relabel(
            ids := _ids(parts[0]), [_ATTEMPTS.get(x.lower(), x) for x in ids.categories]
        ),
        "rater_type": lambda parts: cells.relabel(parts[0], map(vocabulary.rater_type, parts[0].categories)),
        "time": lambda parts: _times(parts, settings, notes),
        "true_score": lambda parts: _without(parts[0], is_missing(parts[0].categories)),
        "code": lambda parts: _codes(parts[0]),
    }
    text = {"score": cells.stack([sheet.columns[s.score][at] for s, at in zip(strands, rated, strict=True)])}
    for name in FIELDS:
        sources = list(dict.fromkeys(strand.columns[name] for strand in strands))
        standardise = standard.get(name, lambda parts: cells.join(list(map(_ids, parts))))
        column, blank = cells.constant("", sum(sizes)), cells.constant("", len(sheet))
        if any(sources):
            whole = [standardise(list(map(reading.roles.column, source))) if source else blank for source in sources]
            starts = [len(sheet) * sources.index(strand.columns[name]) for strand in strands]
            column = cells.stack(whole)[np.repeat(starts, sizes) + row if sources[1:] else row]
        fixed = cells.encoded(strand.fixed.get(name, "") for strand in strands)
        if not any(fixed.categories):
            text[name] = column
        elif not any(sources):
            text[name] = fixed.repeat(sizes)
        else:
            text[name] = _followed(column, fixed.repeat(sizes), all(sources) and all(fixed.categories))
    code = text.pop("code")
    text["score"] = cells.where(cells.filled(code), code, text["score"])
    return _with_key_rows(text, reading, settings, notes), sheet.rows[row], notes


def _rated_rows(reading: Reading) -> list[np.ndarray | slice]:
    """With a rating per row, every row. In a wide table an empty cell is no rating, unless its slot has a rater."""
    if len(reading.strands) == 1:
        return [slice(None)]
    roles = reading.roles
    columns = {name: roles.column(name) for role in ("score", "rater", "true_score") for name in roles.of(role)}
    labels = [column.categories for column in columns.values()]  # all at once, since there may be thousands
    blank = np.split(is_missing(labels[0].append(labels[1:])), np.cumsum(list(map(len, labels))))
    given = {name: cells.recoded(column, ~own) for (name, column), own in zip(columns.items(), blank, strict=False)}
    rated = [given[strand.score] for strand in reading.strands]
    for own, strand in zip(rated, reading.strands, strict=True):
        if reading.layout == "slots" and strand.columns["rater"]:
            own |= given[strand.columns["rater"][-1]]
    if keys := roles.of("true_score"):  # a paper that nobody has scored still belongs to the set
        waiting = given[keys[0]] & ~np.any(rated, axis=0)
        rated = [own | waiting for own in rated]
    return [slice(None) if own.all() else np.flatnonzero(own) for own in rated]


def _followed(column: pd.Categorical, fixed: pd.Categorical, both: bool) -> pd.Categorical:
    """What a column's name says: after the cell's own text if every strand has `both`, or else in its place."""
    if both:
        return cells.where(cells.filled(column), cells.join([column, fixed]), column)
    return cells.where(cells.filled(fixed), fixed, column)


def _with_key_rows(text: Text, reading: Reading, settings: Settings, notes: list[str]) -> Text:
    """The scores of a key, or of a "rater" called Key or True score, are true scores and nobody's ratings."""
    rater, keyed = text["rater"], np.full(len(text["score"]), reading.layout == KEY)
    labels = rater.categories[cells.matches(rater.categories, r"(?i).{0,9}(key|tru|score|mark|rating|grade|gold).*")]
    if called := [label for label in labels[:1000] if role_of(label) == "true_score" and not settings.multiple_choice]:
        response, own = cells.dense(text["examinee"].codes, text["item"].codes), cells.holds(rater, called[:1])
        if np.isin(response[own], response[~own]).any():
            keyed = own
            notes.append(f"The scores of {quoted(called[:1])} are read as the key.")
    nothing = cells.constant("", len(keyed))
    true = cells.where(keyed, _without(text["score"], is_missing(text["score"].categories)), text["true_score"])
    return text | {"true_score": true} | {name: cells.where(keyed, nothing, text[name]) for name in ("rater", "score")}


def _without(column: pd.Categorical, dropped: np.ndarray) -> pd.Categorical:
    return cells.relabel(column, column.categories.where(~dropped, "")) if dropped.any() else column


def _ids(column: pd.Categorical) -> pd.Categorical:
    """Ids stay as typed, unless a program has written the whole column as numbers: 10010.0 or 10,010."""
    column = _without(column, cells.among(column.categories, vocabulary.SPREADSHEET_ERRORS))
    labels = column.categories
    rounded = labels[labels.str.contains("E+", regex=False)]
    rounded = rounded[cells.matches(rounded, r"\d[.,]\d{1,5}E\+(1[1-9]|[2-9]\d)")]
    if _all_match(labels, _DECIMAL_ID):
        column = cells.relabel(column, [label and f"{Decimal(label).normalize():f}" for label in labels])
    elif not _all_match(labels, r"\d*"):
        for mark in [mark for mark in ", " if _all_match(labels, rf"([1-9]\d?\d?({mark}\d{{3}})*)?")]:
            column = cells.relabel(column, labels.str.replace(mark, ""))
    long = column.categories[column.categories.str.len() > 15]
    if len(long) > min(2, len(labels) / 2) and _all_match(long, r"[1-9]\d{14}0+"):
        rounded = long
    if len(rounded):
        raise InputError(
            f"Ids such as {quoted(rounded[:1])} have been rounded by a spreadsheet, which keeps 15 digits at most and "
            "has lost the rest, so different ids may look alike. Export the file again with ids as text."
        )
    return column


def _all_match(labels: pd.Index, pattern: str) -> bool:
    return all(cells.matches(part, pattern).all() for part in (labels[:2], labels))


def _reads(column: pd.Categorical, settings: Settings) -> pd.Categorical:
    stated = {word.casefold(): kind.lower() for word, kind in settings.reads.items()}
    if wrong := set(stated.values()) - {*READS, "ordinary"}:
        raise InputError(f"{quoted(sorted(wrong))} is no kind of read. The kinds are {', '.join(READS)} and ordinary.")
    kinds = []
    for word in column.categories:
        if (kind := stated.get(word.casefold()) or vocabulary.read_kind(word)) is None:
            choices = [Choice(kind.capitalize(), {"reads": {word: kind}}) for kind in (*READS, "ordinary")]
            raise Ambiguity(f"What kind of read is {quoted([word])}?", choices)
        kinds.append(kind if kind in READS else "")
    return cells.relabel(column, kinds)


def _codes(column: pd.Categorical) -> pd.Categorical:
    """A column of condition codes, written so that they can stand in place of the score."""
    labels = column.categories
    written = labels.where(cells.matches(labels, vocabulary.CODE), "code " + labels)
    return cells.relabel(column, written.where(~vocabulary.is_no_code(labels), ""))


def _times(parts: list[pd.Categorical], settings: Settings, notes: list[str]) -> pd.Categorical:
    column = cells.join(sorted(parts, key=is_clock), " ")
    labels = column.categories
    standard = standard_times(labels, settings.dates)
    unread = labels[(standard == "") & (labels != "")]
    if len(unread := unread[~is_missing(unread)]):
        number = int(cells.holds(column, unread).sum())
        if number > len(column) / 2:
            raise InputError(f"Times such as {quoted(unread, 2)} are neither dates nor numbers. Ignore their column.")
        notes.append(f"{CHECK}{counted(number, 'time')} could not be read, such as {quoted(unread, 2)}: left empty.")
    return cells.relabel(column, standard)
