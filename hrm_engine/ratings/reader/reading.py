"""The reader's entry points, and how several files or sheets become one table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hrm_engine.errors import InputError
from hrm_engine.ratings import cells
from hrm_engine.ratings.cells import Text
from hrm_engine.ratings.reader.ambiguity import Ambiguity, Choice
from hrm_engine.ratings.reader.assemble import TIDY_COLUMNS, build_ratings
from hrm_engine.ratings.reader.layout import LAYOUT_NAMES, Layout, propose_layout
from hrm_engine.ratings.reader.papers import ONLY_ITEM, key_rows
from hrm_engine.ratings.reader.roles import MissingColumn
from hrm_engine.ratings.reader.sheet import Sheet
from hrm_engine.ratings.reader.sources import Source, open_files
from hrm_engine.ratings.reader.tidy import tidy_sheet
from hrm_engine.ratings.record import Ratings
from hrm_engine.settings import Settings
from hrm_engine.wording import quoted


@dataclass(frozen=True, eq=False)
class Tidy:
    """A row per rating with `TIDY_COLUMNS`, as text; no scale, code or merged name has been applied."""

    table: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def count(self) -> int:
        """How many of the rows are ratings, and not a key's."""
        return int((~key_rows({name: self.table[name].array for name in ("true_score", "rater", "score")})).sum())


def read_ratings(source: Source, settings: Settings | None = None, **options: Any) -> Ratings:
    """Read a path, a DataFrame, an `Upload` or a list of them. `options` are fields of `Settings`."""
    settings = (settings or Settings()).replace(**options)
    tidy = read_tidy(source, settings)
    return build_ratings(tidy.table, settings, tidy.notes)


def read_tidy(source: Source, settings: Settings | None = None) -> Tidy:
    settings = settings or Settings()
    files = open_files(source, settings.sheets, settings.header_row)
    try:
        return _tidy(files, settings)
    except Ambiguity as question:
        question.more = _questions_after(question, files, settings)
        raise


def _questions_after(question: Ambiguity, files: list[list[Sheet]], settings: Settings) -> list[Ambiguity]:
    """Those about dates and kinds of read, which do not depend on the answer to `question`."""
    found = []
    for _ in range(6):
        settings = question.settle(settings, question.choices[-1])
        try:
            _tidy(files, settings)
            break
        except Ambiguity as following:
            question = following
            found += [question] * (question.setting in ("dates", "reads"))
        except InputError:
            break
    return found


def _tidy(files: list[list[Sheet]], settings: Settings) -> Tidy:
    layouts = [layout for sheets in files for layout in choose_sheets(sheets, settings)]
    _refuse_problems(layouts, settings)
    texts, rows, notes = [], [], []
    for layout in layouts:
        text, row, cell_notes = tidy_sheet(layout, settings)
        texts.append(_labelled(text, layout.sheet, settings))
        rows.append(row)
        said = [*layout.sheet.notes, *_describe(layout), *cell_notes]
        notes += [f"{layout.sheet.name}: {note}" if len(layouts) > 1 else note for note in said]
    table = {name: cells.stack([text[name] for text in texts]) for name in TIDY_COLUMNS if name != "row"}
    if (
        sum(layout.kind != "key" for layout in layouts) > 1
        and settings.files == "auto"
        and not any(s.columns["item"] for s in layouts[-1].strands)
    ):
        _question_overlap(table, layouts)
    known = {name.casefold() for layout in layouts for name in layout.roles}
    if absent := [name for name in settings.columns if name.casefold() not in known]:
        notes.append(f"The settings name columns that are not in the file: {quoted(absent)}.")
    return Tidy(pd.DataFrame(table | {"row": np.concatenate(rows)}, copy=False), tuple(notes))


def choose_sheets(sheets: list[Sheet], settings: Settings) -> list[Layout]:
    """The layouts of those sheets of one file that hold ratings."""
    layouts = [propose_layout(sheet, settings) for sheet in sheets]
    if len(layouts) == 1 or settings.sheets:
        return layouts
    rated = [layout for layout in layouts if _holds_ratings(layout)]
    if len(rated) > 1:
        titles = [layout.sheet.title for layout in rated]
        choices = [Choice("All of them", titles), *(Choice(f"Only {quoted([title])}", [title]) for title in titles[:8])]
        raise Ambiguity(f"The sheets {quoted(titles)} all look like ratings. Which are to be read?", "sheets", choices)
    return rated or [max(layouts, key=lambda layout: len(layout.sheet))]


def _holds_ratings(layout: Layout) -> bool:
    if {("examinee",), ("score",)} <= set(layout.roles.values()):
        return True
    return isinstance(layout.problem, Ambiguity) and not isinstance(layout.problem, MissingColumn)


def _refuse_problems(layouts: list[Layout], settings: Settings) -> None:
    nameless = all(x.kind in ("rows", "traits") and ("rater",) not in x.roles.values() for x in layouts)
    if len(layouts) > 1 and nameless and settings.files == "auto" and all(x.problem for x in layouts):
        raise Ambiguity(
            f"{quoted(x.sheet.name for x in layouts)} have no column for the rater. Is each one rater's work? "
            "If not, add a column called 'rater'.",
            "files",
            [Choice("Yes: name each rater after the file or sheet", "raters")],
        )
    for layout in layouts:
        if layout.problem:
            raise layout.problem


def _labelled(text: Text, sheet: Sheet, settings: Settings) -> Text:
    """Add what the file's name says."""
    size = len(text["score"])
    title, item = cells.constant(sheet.title, size), text["item"]
    if list(item.categories) == [""]:
        item = title if settings.files == "items" else cells.constant(ONLY_ITEM, size)
    elif settings.files == "items":
        item = cells.join([title, item])
    rater = title if settings.files == "raters" and list(text["rater"].categories) == [""] else text["rater"]
    return text | {"item": item, "rater": rater, "source": cells.constant(sheet.name, size)}


def _question_overlap(table: Text, layouts: list[Layout]) -> None:
    """Files with no item column that give the same examinees other scores may be different items."""
    source = table["source"].codes

    def again(*names: str) -> int:
        """Ratings whose `names` an earlier file has too."""
        key = cells.dense(*(table[name].codes for name in names))
        first = np.full(key.max(initial=0) + 1, len(layouts))
        np.minimum.at(first, key, source)
        return int(np.count_nonzero(first[key] < source))

    a_rater_each = not cells.departures(source, table["rater"]) and not again("rater")
    overlap = again("examinee", "item")
    if a_rater_each or overlap <= np.count_nonzero(source) / 2:
        return
    if again("examinee", "item", "rater", "score") < 0.75 * overlap:
        raise Ambiguity(
            f"{quoted(x.sheet.name for x in layouts)} score the same examinees and name no item. Is it the same work?",
            "files",
            [Choice("Yes: they are parts of one table", "parts"), Choice("No: each is a different item", "items")],
        )


def _describe(layout: Layout) -> list[str]:
    by_role: dict[str, list[str]] = {}
    for name, roles in layout.roles.items():
        for role in roles:
            by_role.setdefault(role, []).append(name)
    ignored = by_role.pop("ignore", [])
    used = "; ".join(f"{role.replace('_', ' ')} {quoted(names, 6)}" for role, names in by_role.items())
    notes = [f"Read as {LAYOUT_NAMES[layout.kind or 'rows']}: {used}."]
    reasons = {name: why for name, why in layout.why.items() if "score" not in layout.roles[name]}
    notes += [f"Column {quoted([name])} is {_fate(layout.roles[name])}: {why}." for name, why in reasons.items()][:12]
    if ignored := [name for name in ignored if name not in reasons]:
        notes.append(f"Columns not used: {quoted(ignored, 12)}.")
    return notes


def _fate(roles: tuple[str, ...]) -> str:
    return "not used" if roles == ("ignore",) else f"read as the {' and '.join(roles)}"
