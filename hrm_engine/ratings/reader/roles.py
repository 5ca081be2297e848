"""`Roles`: what each column of a sheet holds, as the user says or else as its name and its cells suggest."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from hrm_engine.errors import InputError
from hrm_engine.ratings import cells
from hrm_engine.ratings.reader.ambiguity import Ambiguity, Choice
from hrm_engine.ratings.reader.names import DOUBTFUL_RANK, PER_SLOT, ROLES, names_an_id, ranked_role, slot_name
from hrm_engine.ratings.reader.sheet import Sheet, clean
from hrm_engine.ratings.reader.times import CLOCK, standard_times
from hrm_engine.ratings.reader.vocabulary import is_engine, is_no_code, read_kind
from hrm_engine.settings import Settings
from hrm_engine.wording import quoted

_LONGEST_ID = 150  # characters; a column called "essay" may hold the essay itself


@dataclass(eq=False)
class Roles:
    """Filled in step by step. A column that is not in `given` is still open."""

    sheet: Sheet
    given: dict[str, tuple[str, ...]] = field(default_factory=dict)
    stated: set[str] = field(default_factory=set)  # the columns whose role the user chose
    why: dict[str, str] = field(default_factory=dict)  # for a column that is not what it might seem

    def of(self, role: str) -> list[str]:
        return [name for name in self.sheet.columns if role in self.given.get(name, ())]

    def open(self) -> list[str]:
        return [name for name in self.sheet.columns if name not in self.given]

    def assign(self, name: str, role: str, why: str = "") -> None:
        self.given[name] = (role,)
        if why:
            self.why[name] = why

    def key(self, *roles: str) -> np.ndarray:
        """An integer per row that is equal where the columns with these roles are."""
        columns = [self.sheet.columns[name].codes for role in roles for name in self.of(role)]
        return cells.dense(np.zeros(len(self.sheet), np.int8), *columns)


def stated_roles(sheet: Sheet, settings: Settings) -> Roles:
    roles = Roles(sheet)
    loosely = {name.casefold(): name for name in sheet.columns}
    for written, text in settings.columns.items():
        parts = tuple(part.strip().lower() for part in text.split("+"))
        if not set(parts) <= set(ROLES):
            raise InputError(f"Column {quoted([written])} cannot be {quoted([text])}. Roles are: {', '.join(ROLES)}.")
        if name := written if written in sheet.columns else loosely.get(clean(written).casefold()):
            roles.given[name] = parts
            roles.stated.add(name)
    return roles


def assign_by_name(roles: Roles) -> None:
    """Give each role but the score to the column with the surest name for it, if its cells fit."""
    columns = roles.sheet.columns
    for name in roles.open():
        if not cells.filled(columns[name]).any() and not ranked_role(name):
            roles.assign(name, "ignore", "it is empty")
    ranked = sorted((found[1], name, found[0]) for name in roles.open() if (found := ranked_role(name)))
    slots = any(slot_name(name).slot and slot_name(name).role == "rater" for name in columns)
    for rank, name, role in ranked:
        if role == "rater" and slots and rank >= DOUBTFUL_RANK:  # beside rater1 and rater2, a teacher is the pupil's
            continue
        if role != "score" and _has_room(roles, role) and _fits(columns[name], role):
            roles.assign(name, role)
    for name in roles.open():
        labels = columns[name].categories.drop("", errors="ignore")
        if not 0 < len(labels) <= 8 or not labels.str.contains(r"\pL\pL").all():
            continue
        if not roles.of("read") and all(map(read_kind, labels)) and {"first", "validity"} & set(map(read_kind, labels)):
            roles.assign(name, "read")
        elif not roles.of("rater_type") and "human" in labels.str.lower() and any(map(is_engine, labels)):
            roles.assign(name, "rater_type")
    for name in roles.open():  # a date and a clock time in two columns
        if len(roles.of("time")) == 1 and is_clock(columns[name]) and ranked_role(name):
            roles.assign(name, "time")


def is_clock(column: pd.Categorical) -> bool:
    return bool(column.categories[:200].str.fullmatch(f"({CLOCK})?").all() and cells.filled(column).any())


def _has_room(roles: Roles, role: str) -> bool:
    """A stated column that is only a part of an id, such as a school, leaves room for the id itself."""
    holders = roles.of(role)
    if role in ("examinee", "rater", "item"):
        holders = [name for name in holders if name not in roles.stated or roles.given[name] == (role,)]
    return not holders


def _fits(column: pd.Categorical, role: str) -> bool:
    if role == "time":
        commonest = column.categories[np.argsort(-cells.counts(column), kind="stable")[:50]].drop("", errors="ignore")
        read = [(standard_times(commonest, order) != "").sum() for order in ("day-first", "month-first")]
        return bool(max(read) > len(commonest) / 2)
    if role == "code":  # most responses can be scored
        return bool(cells.counts(column)[~is_no_code(column.categories)].sum() < len(column) / 2)
    if role == "read":
        return not {read_kind(word) for word in column.categories[:50] if word} <= {None}
    if role in ("examinee", "item") and column.categories[:50].str.len().to_numpy().mean() > _LONGEST_ID:
        return False
    return role in ("examinee", "rater") or bool(cells.filled(column).any())


def assign_slots(roles: Roles) -> None:
    """rater1 holds ids where another column holds slot 1's scores; otherwise it holds scores itself."""
    parsed = {name: slot_name(name) for name in roles.sheet.columns if roles.given.get(name) in (None, ("score",))}
    by_slot: dict[str, list[str]] = {}
    for name, found in parsed.items():
        by_slot.setdefault(found.slot, []).append(name)
    for name in roles.open():
        found = parsed[name]
        partners = [
            parsed[other]
            for other in by_slot[found.slot]
            if found.slot and other != name and parsed[other].role in (None, "score", "rater")
        ]
        if found.trait:
            partners = [other for other in partners if other.trait == found.trait and other.role == "score"]
        else:
            partners = [other for other in partners if other.trait or other.role != "rater" or names_an_id(name)]
        if not partners or found.role not in PER_SLOT:
            continue
        if found not in map(slot_name, roles.of(found.role)):  # of rater1_id and rater1_name, the first
            roles.assign(name, found.role)


def missing_column(roles: Roles, role: str) -> InputError:
    """A question where other columns could hold the role, and a plain refusal where none could."""
    sheet = roles.sheet
    text = f"{quoted([sheet.name])} has no column for the {role}. Its columns are {quoted(sheet.columns, 12)}."
    if len(sheet.columns) == 1:
        return InputError(f"{text} Separate the columns with commas, semicolons or tabs.")
    spare = [name for name in sheet.columns if roles.given.get(name, ("ignore",)) == ("ignore",)]
    spare = [name for name in spare if name not in roles.stated and len(sheet.columns[name].categories) > 1]
    if not spare:
        return InputError(f"{text} Add a column called '{role}'.")
    choices = [Choice(f"{quoted([name])} is the {role}", {name: role}) for name in spare[:8]]
    return MissingColumn(f"{text} Which is it? If none, the file needs a column called '{role}'.", "columns", choices)


class MissingColumn(Ambiguity):
    """Also what a sheet of notes or summaries gives, so it is no sign that a sheet holds ratings."""
