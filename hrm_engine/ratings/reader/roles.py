"""`Roles`: what each column of a sheet holds, as the user says or as its whole name does. Nothing here is a guess."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from hrm_engine.errors import InputError
from hrm_engine.ratings import cells
from hrm_engine.ratings.reader import names
from hrm_engine.ratings.reader.ambiguity import Choice
from hrm_engine.ratings.reader.contents import Contents
from hrm_engine.ratings.reader.names import PER_SLOT, ROLES, slot_name
from hrm_engine.ratings.reader.sheet import Sheet, clean
from hrm_engine.ratings.reader.times import is_clock, standard_times
from hrm_engine.ratings.reader.vocabulary import is_no_code, rater_type, read_kind
from hrm_engine.settings import Settings
from hrm_engine.wording import quoted

ROW = "(row)"  # stands for a column of row numbers, in a table that has no ids


@dataclass(eq=False)
class Roles:
    """Filled in step by step. A column that is not in `given` is still open."""

    sheet: Sheet
    contents: dict[str, Contents]
    given: dict[str, tuple[str, ...]] = field(default_factory=dict)
    stated: set[str] = field(default_factory=set)  # the columns whose role the user chose
    why: dict[str, str] = field(default_factory=dict)  # for a column that is not what it might seem

    def of(self, role: str) -> list[str]:
        held = {name for name, own in self.given.items() if role in own}
        return [name for name in (*self.sheet.columns, ROW) if name in held] if len(held) > 1 else list(held)

    def open(self) -> list[str]:
        return [name for name in self.sheet.columns if name not in self.given]

    def assign(self, name: str, role: str, why: str = "") -> None:
        self.given[name] = (role,)
        if why:
            self.why[name] = why

    def release(self, role: str, why: str) -> None:
        """Open again the columns that have a role by their name alone."""
        for name in set(self.of(role)) - self.stated:
            del self.given[name]
            self.why[name] = why

    def column(self, name: str) -> pd.Categorical:
        return self.sheet.row_names if name == ROW else self.sheet.columns[name]

    def key(self, *roles: str, also: tuple[str, ...] = ()) -> np.ndarray:
        """An integer per row that is equal where the columns with these roles, and those named `also`, are."""
        columns = [*(name for role in roles for name in self.of(role)), *also]
        return cells.dense(np.zeros(len(self.sheet), np.int8), *(self.column(name).codes for name in columns))

    def repeats(self, *roles: str, also: tuple[str, ...] = ()) -> float:
        """The share of rows whose `key` an earlier row has."""
        return cells.repeated(self.key(*roles, also=also)) / len(self.sheet)

    @property
    def slotted(self) -> bool:
        """Whether a row names several raters, as rater1 and rater2."""
        raters = self.of("rater")
        slots = {slot_name(name).slot for name in raters}
        return any(slots) and (len(slots) > 1 or not self.stated & set(raters))


def answer(columns: dict[str, str], remark: str = "", **changes: Any) -> Choice:
    """A way to settle a doubt about roles. The whole reading is later put in words before the `remark`."""
    return Choice(remark, changes | ({"columns": columns} if columns else {}))


def known_roles(sheet: Sheet, contents: dict[str, Contents], settings: Settings, keyed: bool) -> Roles:
    """`keyed`: a key comes from elsewhere, so the rows may be a trainee's attempts."""
    roles = Roles(sheet, contents)
    loosely = {name.casefold(): name for name in (*sheet.columns, ROW)}
    for written, text in settings.columns.items():
        parts = tuple(part.strip().lower() for part in text.split("+"))
        if not set(parts) <= set(ROLES):
            raise InputError(f"Column {quoted([written])} cannot be {quoted([text])}. Roles are: {', '.join(ROLES)}.")
        if name := written if written in sheet.columns else loosely.get(clean(written).casefold()):
            roles.given[name] = parts
            roles.stated.add(name)
    _by_name(roles)
    if settings.layout in ("auto", "slots"):
        _slot_columns(roles)
    _keys_by_trait(roles)
    _by_cells(roles)
    trainees = any("trainee" in name.lower() or _has_key_row(roles, name) for name in roles.of("rater"))
    if not (keyed or settings.key or roles.of("true_score") or trainees) and roles.of("examinee"):
        for name in roles.of("attempt"):  # an examinee's second attempt is other work, which `check_key` asks about
            if cells.departures(roles.key("examinee", "item"), sheet.columns[name]) or "round" in name.lower():
                roles.release("attempt", "there is no key, so it is not taken for a trainee's attempt")
    return roles


def _has_key_row(roles: Roles, name: str) -> bool:
    return any(names.role_of(label) == "true_score" for label in roles.column(name).categories[:200])


def _by_name(roles: Roles) -> None:
    """Give each role but the score to the column with the surest name for it, if its cells fit."""
    slots = any(slot_name(name).slot and slot_name(name).role == "rater" for name in roles.open())
    for name in roles.open():
        if not roles.contents[name].distinct and names.role_of(name) not in ("examinee", "rater", "score"):
            roles.assign(name, "ignore", "it is empty")
    for (weak, _, role), name in sorted((found, name) for name in roles.open() if (found := names.named(name))):
        # A stated column that is only a part of an id, such as a school, leaves room for the id itself.
        holders = [other for other in roles.of(role) if roles.given[other] == (role,) or role not in ROLES[:3]]
        if role == "score" or (role == "rater" and weak and slots):  # beside rater1, a teacher is the pupil's
            continue
        if why := _misfit(roles, name, role):
            roles.why[name] = why
        elif not holders or (role == "time" and len(holders) == 1 and is_clock(roles.column(name))):
            roles.assign(name, role)
        elif role == "time":
            roles.assign(name, "ignore", f"the time is read from {quoted(holders)}")
    for name in roles.open():  # a clock time, whose date was found after it
        if len(roles.of("time")) == 1 and names.role_of(name) == "time" and is_clock(roles.column(name)):
            roles.assign(name, "time")


def _misfit(roles: Roles, name: str, role: str) -> str:
    """Why a column's cells do not bear out its name; "" if they do."""
    column = roles.column(name)
    if role == "time":
        usual = column.categories[np.argsort(-cells.counts(column), kind="stable")[:9]].drop("", errors="ignore")
        if len(unread := _no_times(tuple(usual))) >= len(usual) / 2:
            return f"times such as {quoted(unread[:2])} are neither numbers nor dates with a day, a month and a year"
        return "it is a length of time" if names.hints(name, "no score") else ""
    if role == "code" and cells.counts(column)[~is_no_code(column.categories)].sum() >= len(column) / 2:
        return "most of its cells are filled, unlike condition codes"
    if role == "read" and {read_kind(word) for word in column.categories[:50] if word} <= {None}:
        return "its cells are no kinds of read"
    return "it holds long text" if role in ("examinee", "item") and roles.contents[name].prose else ""


@lru_cache(maxsize=64)
def _no_times(texts: tuple[str, ...]) -> list[str]:
    read = [standard_times(cells.index(texts), order) for order in ("day-first", "month-first")]
    return [text for text, *times in zip(texts, *read, strict=True) if not any(times)]


def _slot_columns(roles: Roles) -> None:
    """rater1 holds ids where another column holds slot 1's scores; otherwise it holds scores itself."""
    parsed = {name: slot_name(name) for name in roles.sheet.columns if roles.given.get(name) in (None, ("score",))}
    by_slot: dict[str, list[str]] = {}
    for name, found in parsed.items():
        if found.slot and found.role in (None, "score", "rater"):
            by_slot.setdefault(found.slot, []).append(name)
    for name in roles.open():
        found = parsed[name]
        partners = [parsed[other] for other in by_slot.get(found.slot, []) if other != name]
        if found.trait:
            partners = [other for other in partners if other.trait == found.trait and other.role == "score"]
        elif not names.hints(name, "id"):
            partners = [other for other in partners if other.trait or other.role != "rater"]
        # Of rater1_id and rater1_name, the first.
        if partners and found.role in PER_SLOT and found not in map(slot_name, roles.of(found.role)):
            roles.assign(name, found.role)


def _keys_by_trait(roles: Roles) -> None:
    """'True Ideas' is a key where it stands beside 'Ideas'."""
    spelled = {names.words(name) for name in roles.sheet.columns}
    for name in roles.open():
        if (trait := names.words(names.keyed_trait(name))) and (trait in spelled or (*trait, "score") in spelled):
            roles.assign(name, "true_score")


def _by_cells(roles: Roles) -> None:
    """Kinds of read and of rater are written in words that mean nothing else."""
    for name in roles.open():
        found = roles.contents[name].words
        kinds = set(map(read_kind, found))
        if not roles.of("read") and None not in kinds and {"first", "validity"} & kinds:
            roles.assign(name, "read")
        elif not roles.of("rater_type") and "human" in found and any(map(rater_type, found)):
            roles.assign(name, "rater_type")
