"""Columns beside the ids: is one of them part of the key, and is a team really the rater's?"""

import numpy as np
import pandas as pd

from hrm_engine.ratings import cells
from hrm_engine.ratings.reader.ambiguity import Ambiguity, Choice
from hrm_engine.ratings.reader.names import names_a_task, names_no_score, plain_role, slot_name
from hrm_engine.ratings.reader.roles import Roles, is_clock
from hrm_engine.wording import counted, quoted

_SLIPS = 0.01  # the share of rows that may break a pattern


def check_team(roles: Roles) -> None:
    """A column is the rater's team only if each rater has one value at a time."""
    for name in [name for name in roles.of("team") if name not in roles.stated and not slot_name(name).slot]:
        if not _belongs_to_rater(roles, name):
            del roles.given[name]
            roles.why[name] = "one rater has several values of it at a time, so it is not the rater's team"


def _belongs_to_rater(roles: Roles, name: str) -> bool:
    columns = roles.sheet.columns
    raters = [columns[rater] for rater in roles.of("rater")]
    if not raters:
        return False
    if not any(slot_name(rater).slot for rater in roles.of("rater")):
        raters = [cells.join(raters)]
    rater, column = cells.stack(raters), cells.stack([columns[name]] * len(raters))
    named = cells.filled(rater)

    def settled_by(*keys: np.ndarray) -> bool:
        key = cells.dense(*keys)[named]
        return cells.departures(key, column[named]) <= _SLIPS * cells.repeated(key)

    def days(time: pd.Categorical) -> np.ndarray:
        labels = time.categories.str.replace(r"[ T]\d+:.*|^(\d{5})\.\d+$", r"\1", regex=True)
        return np.tile(labels.factorize()[0][time.codes], len(raters))

    times = [name for name in roles.of("time") if not is_clock(columns[name])][:1]
    return settled_by(rater.codes) or any(settled_by(rater.codes, days(columns[time])) for time in times)


def check_key(roles: Roles) -> None:
    """Ask where a column tells apart rows that would otherwise be taken for the same piece of work."""
    columns = roles.sheet.columns
    doubtful = [name for name in [*roles.of("group"), *roles.open()] if name not in roles.stated]
    if not (doubtful := [name for name in doubtful if len(columns[name].categories) > 1]):
        return None
    response = roles.key("examinee", "item")
    shared = cells.repeated(response)
    splitting = {name: cells.departures(response, columns[name]) for name in doubtful}
    if not (splitting := {name: splits for name, splits in splitting.items() if splits > _SLIPS * shared}):
        return None
    rating = roles.key("examinee", "item", "rater", "read", "attempt")
    repeats = cells.repeated(rating)
    for name, splits in splitting.items():
        explains = _explains(columns[name], rating, repeats)
        prompt = plain_role(name) == "item" and bool(roles.of("item"))
        if not (prompt or _could_be_key(name, columns[name], explains)):
            continue
        if not explains and not prompt and _belongs_to_rater(roles, name):
            if name in roles.of("group"):
                team = name.lower() == "group" and not roles.of("team")
                roles.assign(name, "team" if team else "ignore", "it follows the rater, not the examinee")
        elif prompt:
            roles.assign(name, "item")
            return check_key(roles)
        else:
            raise _which_part(roles, name, splits)
    return None


def _explains(column: pd.Categorical, rating: np.ndarray, repeats: int) -> bool:
    """Whether the column tells apart nearly all the rows in which one rater scores one examinee again."""
    return repeats > _SLIPS * len(rating) and cells.repeated(cells.dense(rating, column.codes)) <= 0.1 * repeats


def _could_be_key(name: str, column: pd.Categorical, explains: bool) -> bool:
    values = len(column.categories)
    if cells.filled(column).mean() < 0.9 or (names_no_score(name) and not names_a_task(name)):
        return False
    if values > 0.9 * len(column):  # a row's own number, unless it is said to be the response's
        return explains and plain_role(name) == "examinee"
    return names_a_task(name) or (explains and values <= max(2, len(column) / 3))


def _which_part(roles: Roles, name: str, splits: int) -> Ambiguity:
    def also(role: str, *more: str) -> dict[str, str]:
        """The role for this column too, and not in place of the column that has it."""
        joined = "+".join([role, *more])
        return {name: joined} if more else dict.fromkeys(roles.of(role), role) | {name: joined}

    few = len(roles.sheet.columns[name].categories) <= 50
    choices = [Choice("Each value marks different work: it is part of the examinee's id", also("examinee"))]
    if few:
        choices = [
            Choice("Each value is a different task or prompt: it is part of the item", also("item")),
            Choice("Examinee ids start again in each value, which is a subgroup", also("examinee", "group")),
            Choice("Examinee and rater ids both start again in each value", also("examinee", "rater", "group")),
        ]
    values = quoted(roles.sheet.columns[name].categories, 4)
    return Ambiguity(
        f"Column {quoted([name])} ({values}) differs between rows of the same examinee, in {counted(splits, 'row')}. "
        "What does it mark?",
        "columns",
        [*choices, Choice("Nothing that matters: those rows are about the same work", {name: "ignore"})],
    )
