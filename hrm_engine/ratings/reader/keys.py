"""Columns beside the ids: could one change what a response or an item is, and is a team really the rater's?"""

import numpy as np

from hrm_engine.ratings import cells
from hrm_engine.ratings.reader.ambiguity import Ambiguity, Choice
from hrm_engine.ratings.reader.names import hints, names_no_score, role_of, slot_name
from hrm_engine.ratings.reader.roles import Roles, answer
from hrm_engine.ratings.reader.times import is_clock
from hrm_engine.ratings.reader.vocabulary import YES_NO
from hrm_engine.wording import quoted

_SLIPS = 0.01  # the share of rows that may break a pattern
_FEW = 50  # values of a column that could be an item or a subgroup
_TASKS = ("item", "examinee", "group", "attempt", "team")  # roles whose names may also mark other work
_RATING = ("examinee", "item", "rater", "read", "attempt")


def check_team(roles: Roles) -> None:
    """A column is the rater's team only if each rater has one value at a time."""
    if not all(slot_name(name).slot or _follows_rater(roles, name) for name in roles.of("team")):
        roles.release("team", "one rater has several values of it at a time, so it is not the rater's team")


def _follows_rater(roles: Roles, name: str) -> bool:
    raters = [roles.column(rater) for rater in roles.of("rater")]
    if not raters:
        return False
    raters = raters if roles.slotted else [cells.join(raters)]
    rater, column = cells.stack(raters), cells.stack([roles.column(name)] * len(raters))
    named = cells.filled(rater)

    def settled_by(*keys: np.ndarray) -> bool:
        key = cells.dense(*keys)[named]
        return cells.departures(key, column[named]) <= _SLIPS * cells.repeated(key)

    if settled_by(rater.codes):
        return True
    for time in [roles.column(time) for time in roles.of("time") if not is_clock(roles.column(time))][:1]:
        days = time.categories.str.replace(r"[ T]\d+:.*|^(\d{5})\.\d+$", r"\1", regex=True).factorize()[0]
        return role_of(name) == "team" and settled_by(rater.codes, np.tile(days[time.codes], len(raters)))
    return False


def join_items(roles: Roles) -> None:
    """A prompt and a trait together make the item. An item's number and its name do not."""
    for name in set(roles.of("item")) - roles.stated:  # among traits, numbers called "task" may be one more
        traits = "score" not in map(role_of, roles.open()) and not roles.of("score") and roles.contents[name].marks
        if traits and roles.of("rater") and roles.repeats("examinee") and not roles.repeats("examinee", "rater"):
            roles.release("item", "no rater scores an examinee on two of its values")
    for name in roles.open():
        held = roles.of("item")
        if role_of(name) == "item" and held and not roles.stated & set(held) and not roles.contents[name].prose:
            if cells.departures(roles.key("item"), roles.column(name)):
                roles.assign(name, "item")
            else:
                roles.assign(name, "ignore", f"it says no more than {quoted(held)}")


def tells_repeats_apart(roles: Roles, name: str) -> bool:
    """Whether it differs in nearly all the rows in which one rater scores one examinee again."""
    repeats = roles.repeats(*_RATING)
    return repeats > _SLIPS and roles.repeats(*_RATING, also=(name,)) <= 0.1 * repeats


def check_key(roles: Roles) -> None:
    """Ask about a column that is not used, if it may mark different work."""
    response = roles.key("examinee", "item") if roles.of("examinee") else roles.key("rater", "item", "attempt")
    doubts = {}
    for name in [name for name in (*roles.of("group"), *roles.open()) if name not in roles.stated]:
        if roles.contents[name].full and (roles.contents[name].labels or roles.contents[name].regular):
            splits = cells.departures(response, roles.column(name)) > _SLIPS * cells.repeated(response)
            if (likely := _matters(roles, name, splits)) is not None:
                doubts[name] = likely, splits
    if doubts:
        name = max(doubts, key=lambda name: doubts[name][0])
        raise _which_part(roles, name, *doubts[name])


def _matters(roles: Roles, name: str, splits: bool) -> bool | None:
    """Whether a column is more likely than not to mark different work; None if it cannot."""
    contents, task = roles.contents[name], hints(name, "task") or role_of(name) in _TASKS
    few, own = 1 < contents.distinct <= _FEW, contents.distinct > 0.9 * len(roles.sheet)
    if names_no_score(name) and not (task and splits):
        return None
    if not roles.of("examinee"):  # a row per rater: only a second row of theirs can be other work
        possible = few and task and tells_repeats_apart(roles, name)
    elif not splits:
        possible = few and hints(name, "task") and name not in roles.given
    elif tells_repeats_apart(roles, name):  # so does a row's own number, which matters only if it is the response's
        return (role_of(name) == "examinee" if own else task or few or not contents.marks) or None
    elif _follows_rater(roles, name):
        roles.why[name] = "it follows the rater, not the examinee"
        if name in roles.given:
            roles.assign(name, "team" if name.lower() == "group" and not roles.of("team") else "ignore")
        # Unlike teams, stations are each visited once by every candidate.
        about_rater = hints(name, "rater") or hints(name, "id") or role_of(name) in ("team", "group")
        rounds = roles.repeats("examinee", "item") * len(roles.sheet) >= 20
        possible = few and rounds and not about_rater and roles.repeats("examinee", "item", also=(name,)) <= _SLIPS
    elif task and not own:
        return role_of(name) != "examinee"
    else:
        possible = not (own or contents.marks or (contents.words and contents.words <= YES_NO))
    return False if possible else None


def _which_part(roles: Roles, name: str, likely: bool, splits: bool) -> Ambiguity:
    """The column `splits` an examinee's rows, or has one value for each examinee."""
    shown, few = quoted([name]), roles.contents[name].distinct <= _FEW

    def part(remark: str, role: str, *more: str) -> Choice:
        """The role for this column too, and not in place of the column that has it."""
        held = {} if more else {other: "+".join(roles.given[other]) for other in roles.of(role)}
        return answer(held | {name: "+".join([role, *more])}, remark.format(shown))

    again, ids = few and splits and tells_repeats_apart(roles, name), splits and roles.of("examinee")
    meanings = [
        (role_of(name) == "attempt", part("{} is a trainee's attempt", "attempt")),
        (few, part("each value of {} is a different task", "item")),
        (not splits, part("{} is the examinee's subgroup", "group")),
        (ids, part("examinee ids start again in each value of {}", "examinee", *(["group"] if few else []))),
        (ids and again, part("examinee and rater ids start again in each {}", "examinee", "rater", "group")),
        (ids and not few, answer({name: "examinee"})),
        (again and roles.of("true_score"), part("{} is a trainee's attempt", "attempt")),
    ]
    found, unused = [choice for fits, choice in meanings if fits], answer({name: "ignore"}, f"{shown} is not used")
    how = "differs between the rows of one examinee" if splits else "may name the task"
    text = f"Column {shown} ({quoted(roles.column(name).categories, 3)}) {how}."
    return Ambiguity(text, [*found, unused] if likely else [unused, *found])
