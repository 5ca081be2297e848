"""The reader's entry points, and how several files or sheets become one table."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hrm_engine.errors import InputError
from hrm_engine.ratings import cells
from hrm_engine.ratings.cells import Text
from hrm_engine.ratings.reader import limits
from hrm_engine.ratings.reader.ambiguity import Ambiguity, Choice
from hrm_engine.ratings.reader.assemble import TIDY_COLUMNS, build_ratings
from hrm_engine.ratings.reader.layouts import KEY, Reading
from hrm_engine.ratings.reader.papers import ONLY_ITEM, key_rows
from hrm_engine.ratings.reader.proposals import Proposal, propose
from hrm_engine.ratings.reader.sheet import Sheet
from hrm_engine.ratings.reader.sources import Source, listed, open_files, opening
from hrm_engine.ratings.reader.tidy import tidy_sheet
from hrm_engine.ratings.reader.vocabulary import UNNAMED, engine_name
from hrm_engine.ratings.record import Ratings
from hrm_engine.settings import Settings
from hrm_engine.wording import quoted


@dataclass(frozen=True, eq=False)
class Tidy:
    """A row per rating with `TIDY_COLUMNS`, as text; no scale, code, correction or merged name has been applied."""

    table: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def count(self) -> int:
        """How many of the rows are ratings, and not a key's."""
        return int((~key_rows({name: self.table[name].array for name in ("true_score", "rater", "score")})).sum())


def read_ratings(source: Source, settings: Settings | None = None, **options: Any) -> Ratings:
    """Read and check ratings.

    Parameters
    ----------
    source: a path, a DataFrame, an `Upload` or a list of them; or the path of a saved project.
    settings: how to read them. By default a project's own, and for files whatever their names and cells settle.
    options: fields of `Settings`, which overrule `settings`.

    Returns the `Ratings`. Raises `Ambiguity` where a file can be read in several ways, and `InputError` where in none.

    >>> ratings = read_ratings("sample_data/paper_design.csv")
    >>> list(ratings.scales)
    ['essay1', 'essay2']
    """
    if project := saved_project(source):
        return project.ratings((settings or project.settings()).replace(**options))
    settings = (settings or Settings()).replace(**options)
    tidy = read_tidy(source, settings)
    return build_ratings(tidy.table, settings, tidy.notes)


def saved_project(source: Source) -> Any:
    """The `Project` that `source` names, or None if it names ratings files."""
    from hrm_engine.projects import Project, is_project  # the store is built on the reader

    files = listed(source)
    for path in (Path(file) for file in files if isinstance(file, str | PathLike)):
        with opening(path):
            if is_project(path):
                if len(files) > 1:
                    raise InputError("A project must be the only FILE. To put an export into it, use 'raterscope add'.")
                return Project(path)
    return None


def read_tidy(source: Source, settings: Settings | None = None) -> Tidy:
    """The ratings of files as text, as a project stores them."""
    settings = settings or Settings()
    files = open_files(source, settings)
    try:
        return _tidy(files, settings)
    except Ambiguity as question:
        question.more = _questions_after(question, files, settings)
        raise


def _questions_after(question: Ambiguity, files: list[list[Sheet]], settings: Settings) -> list[Ambiguity]:
    """Those about dates and kinds of read, which do not depend on the answer to `question`."""
    settings = question.settle(settings, question.choices[0])
    try:
        _tidy(files, settings)
    except InputError as error:
        if (
            isinstance(error, Ambiguity)
            and {"dates", "reads"} & {*error.choices[0].changes}
            and len(settings.reads) < 9
        ):
            return [error, *_questions_after(error, files, settings)]
    return []


def _tidy(files: list[list[Sheet]], settings: Settings) -> Tidy:
    readings = _readings(proposals(files, settings), settings)
    texts, rows, notes = [], [], []
    for reading in readings:
        sheet = reading.roles.sheet
        text, row, cell_notes = tidy_sheet(reading, settings)
        texts.append(_labelled(text, reading, settings))
        rows.append(row)
        said = [*sheet.notes, *reading.notes, *cell_notes]
        notes += [f"{note} ({sheet.name})" if len(readings) > 1 else note for note in said]
    table = {name: cells.stack([text[name] for text in texts]) for name in TIDY_COLUMNS if name != "row"}
    rated = [reading for reading in readings if reading.layout != KEY]
    if len(rated) > 1 and settings.files == "auto" and not rated[-1].roles.of("item"):
        _question_overlap(table, rated)
    known = {name.casefold() for reading in readings for name in (*reading.roles.sheet.columns, *reading.roles.given)}
    if absent := [name for name in settings.columns if name.casefold() not in known]:
        notes.append(f"The settings name columns that are not in the file: {quoted(absent)}.")
    return Tidy(pd.DataFrame(table | {"row": np.concatenate(rows)}, copy=False), tuple(notes))


def proposals(files: list[list[Sheet]], settings: Settings) -> list[Proposal]:
    """What is proposed for each sheet that holds ratings or their key."""
    tabs = {sheet.tab for sheets in files for sheet in sheets}
    found = []
    for sheets in files:
        wanted = [sheet for sheet in sheets if sheet.tab in settings.sheets]
        absent = [tab for tab in settings.sheets if tab not in tabs or not wanted] if sheets[0].tab else []
        sheets = sheets if absent else wanted or sheets
        own = [propose(sheet, settings, len(files) + len(sheets) > 2) for sheet in sheets]
        keys = [each for each in own if each.reading and each.reading.layout == KEY]
        rated = [each for each in own if each.reading and each not in keys]
        rated = [each for each in rated if not each.problem or each.named] or rated
        if absent or (len(rated) > 1 and not wanted):
            titles = [each.sheet.tab for each in rated or own]
            kept = (tabs & set(settings.sheets)) | {each.sheet.tab for each in keys}
            options = {"All of them": titles} if titles[1:] else {}
            options |= {f"Only {quoted([title])}": [title] for title in titles[:8]}
            doubt = f"{quoted([sheets[0].name])} has no sheet {quoted(absent)}. It has {quoted(titles)}."
            raise Ambiguity(
                f"{doubt if absent else f'The sheets {quoted(titles)} all look like ratings.'} Which are to be read?",
                [Choice(label, {"sheets": sorted({*kept, *chosen})}) for label, chosen in options.items()],
            )
        found += own if wanted else [*rated, *keys] or [max(own, key=lambda each: len(each.sheet))]
    return found


def _readings(found: list[Proposal], settings: Settings) -> list[Reading]:
    """Sheets with no column for the rater may each be one rater's work, or the key to the others."""
    named = [each.reading for each in found if each.reading and each.reading.roles.of("rater")]
    items = {name for reading in named for name in reading.roles.of("score")}
    others = [each for each in found if each.reading not in named and not (each.reading and each.reading.layout == KEY)]
    nameless = [each for each in others if each.nameless or items & set(each.sheet.columns)]
    if len(found) > 1 and nameless and settings.files == "auto" and not settings.multiple_choice:
        meanings = {KEY: "It is the key: its scores are the true scores"} if named else {}
        meanings |= {"raters": "One rater's work: name the rater after the file or sheet", "parts": "Part of one table"}
        doubt = f"{quoted(each.sheet.name for each in nameless)} has no column for the rater. Is it one rater's work?"
        raise Ambiguity(doubt, [Choice(label, {"files": files}) for files, label in meanings.items()])
    for each in found:
        if each.problem:
            raise each.problem
    return [each.reading for each in found if each.reading]


def _labelled(text: Text, reading: Reading, settings: Settings) -> Text:
    """Add what the file's name says, and what the raters' names do."""
    sheet, size = reading.roles.sheet, len(text["score"])
    title, item, rater = cells.constant(sheet.title, size), text["item"], text["rater"]
    if list(item.categories) == [""]:
        item = title if settings.files == "items" else cells.constant(ONLY_ITEM, size)
    elif settings.files == "items":
        item = cells.join([title, item])
    kind, unnamed = text["rater_type"], ~cells.filled(rater)
    if reading.unnamed and settings.files == "raters":
        rater = cells.where(unnamed, title, rater)
    elif reading.unnamed:  # a response's reads are numbered in the order of the rows
        read = pd.Series(unnamed).groupby([text["examinee"].codes, item.codes, rater.codes]).cumcount().to_numpy()
        rater = cells.where(unnamed, cells.from_codes(read, [f"slot {n + 1}" for n in range(read.max() + 1)]), rater)
        kind = cells.where(unnamed & ~cells.holds(item, settings.multiple_choice), cells.constant(UNNAMED, size), kind)
    if not reading.roles.of("rater_type"):
        kind = cells.where(cells.holds(rater, _engines(rater, settings)), cells.constant("engine", size), kind)
    return text | {"item": item, "rater": rater, "rater_type": kind, "source": cells.constant(sheet.name, size)}


def _engines(rater: pd.Categorical, settings: Settings) -> list[str]:
    """The raters who are named like engines or language models. Claude may be either, and is asked about."""
    known = (*settings.engines, *settings.people)
    found = {name: engine_name(name) for name in rater.categories[: limits.RATERS] if name not in known}
    if doubtful := [name for name, engine in found.items() if engine is None]:
        choices = [Choice("Language models: no part of the typical rater", {"engines": [*settings.engines, *doubtful]})]
        choices.append(Choice("People", {"people": [*settings.people, *doubtful]}))
        raise Ambiguity(f"Are the raters {quoted(doubtful)} language models or people?", choices)
    return [name for name, engine in found.items() if engine]


def _question_overlap(table: Text, readings: list[Reading]) -> None:
    """Files with no item column that give the same examinees other scores may be different items."""
    table = {name: column[cells.filled(table["rater"])] for name, column in table.items()}
    source = table["source"].codes

    def again(*names: str) -> int:
        """Ratings whose `names` an earlier file has too."""
        key = cells.dense(*(table[name].codes for name in names))
        first = np.full(key.max(initial=0) + 1, source.max(initial=0))
        np.minimum.at(first, key, source)
        return int(np.count_nonzero(first[key] < source))

    a_rater_each = not cells.departures(source, table["rater"]) and not again("rater")
    overlap, later = again("examinee", "item", "attempt"), np.count_nonzero(source > source.min(initial=127))
    if not a_rater_each and overlap > later / 2 and again("examinee", "item", "rater", "score") < 0.75 * overlap:
        names = quoted(reading.roles.sheet.name for reading in readings)
        choices = {"Yes: they are parts of one table": "parts", "No: each is a different item": "items"}
        raise Ambiguity(
            f"{names} score the same examinees and name no item. Is it the same work?",
            [Choice(label, {"files": files}) for label, files in choices.items()],
        )
