"""Which of a sheet's columns hold scores, and which numbers are something else: a subgroup, a trust value, a total."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hrm_engine.ratings import cells
from hrm_engine.ratings.reader import limits
from hrm_engine.ratings.reader.ambiguity import Ambiguity, Choice
from hrm_engine.ratings.reader.names import SlotName, names_a_trait, names_an_id, names_no_score, ranked_role, slot_name
from hrm_engine.ratings.reader.roles import Roles
from hrm_engine.ratings.reader.vocabulary import MISSING_WORDS, is_missing, word_order
from hrm_engine.ratings.scales import MISSING_NUMBERS, stated_scale
from hrm_engine.settings import Settings
from hrm_engine.wording import quoted

_ENDS = {"max": np.fmax, "min": np.fmin}  # these are also people's names
_COMPARED = 40  # columns; comparing each with the others is for traits and slots, not for a crowd of raters


@dataclass(frozen=True, eq=False)
class _Numbers:
    values: np.ndarray  # per row; NaN for codes and empty cells
    low: float  # the range of all but the rarest values
    high: float
    regular: float  # the share of whole and half numbers


def assign_scores(roles: Roles, settings: Settings, by_rater: bool) -> None:
    """Give the role of score to every open column that holds scores. `by_rater`: each row is one rater's work."""
    names = roles.open()
    called = sorted((found[1], name) for name in names if (found := ranked_role(name)) and found[0] == "score")
    if by_rater and roles.of("score"):  # the user's list is complete; with a column per rater, new ones may come
        return
    if called and by_rater and roles.of("item"):
        roles.assign(called[0][1], "score")
        return
    numbers = _candidates(roles, settings)
    _drop_totals(roles, numbers)
    if not by_rater:
        _drop_outside_slots(roles, numbers)
    if by_rater and settings.layout != "examinees":
        _drop_attributes(roles, numbers, settings)
    if called and called[0][1] not in roles.given and by_rater:
        _score_or_traits(roles, called[0][1], [name for name in numbers if name != called[0][1]])
        return
    if settings.layout != "examinees":
        _question_strangers(roles, numbers)
    for name in numbers or _word_columns(roles):
        roles.assign(name, "score")
    for name in roles.open():
        if _on_word_scale(roles.sheet.columns[name], name, settings):
            roles.assign(name, "score")


def _candidates(roles: Roles, settings: Settings) -> dict[str, _Numbers]:
    found = {}
    for name in roles.open():
        numbers = _numbers(roles.sheet.columns[name], settings)
        if numbers and (names_no_score(name) or (names_an_id(name) and not slot_name(name).slot)):
            roles.why[name] = "its name is not that of a score"
        elif numbers and numbers.high - numbers.low >= limits.SCALE_POINTS and not _in_steps(numbers):
            roles.why[name] = "its numbers range too widely for scores"
        elif numbers:
            found[name] = numbers
    regular = [numbers for numbers in found.values() if numbers.regular > 0.2 and numbers.low < numbers.high]
    if not regular:
        return found
    regular.sort(key=lambda numbers: numbers.low)
    low, high = regular[0].low, regular[0].high
    for numbers in regular:  # the range of the scores: the lowest column's, and those of all that join on to it
        high = max(high, numbers.high) if numbers.low <= high + 2 else high
    for name, numbers in found.items():
        inside = low - 1 <= numbers.low and numbers.high <= high + 1
        if numbers.regular <= 0.2 and not (inside and numbers.high - numbers.low > (high - low) / 3):
            roles.assign(name, "ignore", "its numbers are fractions, unlike the scores")
        elif numbers.low > high + 5:
            roles.assign(name, "ignore", "its numbers are far from the scores")
    return {name: numbers for name, numbers in found.items() if name not in roles.given}


def _numbers(column: pd.Categorical, settings: Settings) -> _Numbers | None:
    labels, counts = column.categories, cells.counts(column)
    number = cells.numbers(labels)
    wordy = np.isnan(number) & (labels.str.len() > 2) & ~is_missing(labels)
    if counts[~np.isnan(number)].sum() <= counts[wordy].sum():
        return None
    codes = np.r_[MISSING_NUMBERS, cells.numbers(pd.Index(settings.codes + settings.missing, dtype="str"))]
    scored = np.flatnonzero(np.isfinite(number) & ~np.isin(number, codes))
    scored = scored if len(scored) else np.flatnonzero(np.isfinite(number))
    slips = min(0.25, 0.01 + 1.5 / counts[scored].sum())
    low, high = np.quantile(number[scored], [slips, 1 - slips], weights=counts[scored], method="inverted_cdf")
    regular = np.average(number[scored] * 2 % 1 == 0, weights=counts[scored])
    values = np.where(np.isin(np.arange(len(number)), scored) & (np.abs(number) < 1e9), number, np.nan)
    return _Numbers(cells.recoded(column, values.astype(np.float32)), low, high, regular)


def _in_steps(numbers: _Numbers) -> bool:
    return numbers.high <= 200 and np.mean(numbers.values[~np.isnan(numbers.values)] % 5 == 0) > 0.95


def _drop_totals(roles: Roles, numbers: dict[str, _Numbers]) -> None:
    for name in list(numbers) if 3 <= len(numbers) <= _COMPARED else []:
        others = np.array([found.values for other, found in numbers.items() if other != name])
        given = np.isfinite(others).sum(axis=0, dtype=np.int16)
        rows = np.isfinite(numbers[name].values) & (given > 1)
        own, total = numbers[name].values[rows], np.nansum(others, axis=0)[rows]
        if len(own) < 4 or not total.any():
            continue
        if np.mean(own == total) > 0.95:
            roles.assign(name, "ignore", "it is the sum of the other scores")
        elif np.mean(np.abs(own - total / given[rows]) < 0.051) > 0.95 and (own % 1).any() and not slot_name(name).slot:
            roles.assign(name, "ignore", "it is the mean of the other scores")
        elif (end := _ENDS.get(name.lower())) and np.mean(own == end.reduce(others)[rows]) > 0.95:
            roles.assign(name, "ignore", "it repeats one of the other scores")
        if name in roles.given:
            del numbers[name]
            return _drop_totals(roles, numbers)
    return None


def _drop_outside_slots(roles: Roles, numbers: dict[str, _Numbers]) -> None:
    """Where scores come in slots, a column of no slot is not a rater's; nor is a final score on a longer scale."""
    parsed = {name: slot_name(name) for name in numbers}
    if slots := {slot_name(name).slot for name in roles.of("rater")}:
        own = [name for name in numbers if parsed[name].slot in slots or parsed[name].slot.isdecimal()]
    else:  # rater1_style, rater2_style; or score1, score2
        named = {
            name: found.trait for name, found in parsed.items() if found.slot.isdecimal() and found.role == "rater"
        }
        traits = Counter(named.values())
        own = [name for name, trait in named.items() if traits[trait] > 1 and any(map(str.isalpha, trait))]
        own = own or [name for name, found in parsed.items() if found.slot.isdecimal() and found.role == "score"]
        own += [name for name, found in parsed.items() if own and found == SlotName(role="score")]
    if len(own) < (1 if slots else 2):
        return
    highest = max(numbers[name].high for name in own)
    for name in [name for name in numbers if name not in own and parsed[name].slot not in ("engine", "backread")]:
        if parsed[name].slot != "final" or numbers[name].high > highest + 1:
            roles.assign(name, "ignore", "it is not one of the raters' own scores")
            del numbers[name]


def _drop_attributes(roles: Roles, numbers: dict[str, _Numbers], settings: Settings) -> None:
    """Raters never agree perfectly, so a number that never differs for an examinee, or for a rater, describes them."""
    for whose in ("examinee", "rater") if len(numbers) > 1 else ():
        key = roles.key(whose)
        departures = {name: cells.departures(key, roles.sheet.columns[name]) for name in numbers}
        for name in [name for name in numbers if not departures[name] and max(departures.values()) >= 5]:
            column = roles.sheet.columns[name]
            repeats = cells.repeated(key[cells.filled(column)])
            if name in settings.multiple_choice or slot_name(name).slot in ("engine", "final"):
                continue
            if repeats < 5 or (names_a_trait(name) and repeats < 30):
                continue
            if repeats < 30:
                raise _is_it_a_score(name, list(numbers), f"never differs between the rows of one {whose}")
            subgroup = whose == "examinee" and not roles.of("group") and 1 < len(column.categories) <= 50
            roles.assign(name, "group" if subgroup else "ignore", f"it never differs between the rows of one {whose}")
            del numbers[name]


def _question_strangers(roles: Roles, numbers: dict[str, _Numbers]) -> None:
    """Ask about a column that has a range of its own and nothing in common with scores that go together."""
    if not 2 <= len(numbers) <= _COMPARED:
        return
    usual = pd.Series({name: (found.low, found.high) for name, found in numbers.items()})
    if usual.duplicated(keep=False).all():
        return
    table = pd.DataFrame({name: found.values for name, found in numbers.items()})
    shared = usual.duplicated(keep=False) | table.agg(["min", "max"]).T.duplicated(keep=False)
    if not (alone := [name for name in table.columns[~shared] if not slot_name(name).slot and not names_a_trait(name)]):
        return
    strongest = table.corr(min_periods=20).where(~np.eye(len(numbers), dtype=bool)).max()
    for name in alone:
        noise = 3 / np.sqrt(max(1, table[name].count()))
        related = strongest.drop(name).max() > max(0.3, 1.5 * noise) or len(numbers) == 2
        if related and strongest[name] < min(0.3, max(0.15, noise)):
            raise _is_it_a_score(
                name, list(numbers), "has a range of its own and does not rise and fall with the scores"
            )


def _is_it_a_score(name: str, scores: list[str], doubt: str) -> Ambiguity:
    return Ambiguity(
        f"Column {quoted([name])} {doubt}. Is it a score?",
        "columns",
        [
            Choice("No: ignore it", {name: "ignore"}),
            Choice("No: it is the examinee's subgroup", {name: "group"}),
            Choice("Yes", dict.fromkeys(scores, "score")),
        ],
    )


def _score_or_traits(roles: Roles, score: str, others: list[str]) -> None:
    others = [name for name in others if not slot_name(name).slot or names_a_trait(name)]
    if len(others) > 1 or any(map(names_a_trait, others)):
        raise Ambiguity(
            f"Beside {quoted([score])}, the columns {quoted(others)} could hold scores. Which are to be read?",
            "columns",
            [
                Choice(f"Only {quoted([score])}", dict.fromkeys(others, "ignore")),
                Choice("Each of them, as a trait", dict.fromkeys([score, *others], "score")),
                Choice(f"All but {quoted([score])}", {score: "ignore"}),
            ],
        )
    roles.assign(score, "score")


def _few_words(column: pd.Categorical) -> set[str]:
    labels = column.categories
    return set(labels.str.lower()) - {"", *MISSING_WORDS} if len(labels) <= limits.SCALE_POINTS else set()


def _word_columns(roles: Roles) -> list[str]:
    """Where no column has numbers: those with a well-known order, or else those that share their few words."""
    words = {name: _few_words(roles.sheet.columns[name]) for name in roles.open() if not names_no_score(name)}
    seen = pd.Series([word for found in words.values() for word in found], dtype="str")
    shared = set(seen[seen.duplicated()])
    return [name for name, found in words.items() if word_order(list(found)) or len(found & shared) > len(found) / 2]


def _on_word_scale(column: pd.Categorical, name: str, settings: Settings) -> bool:
    scale, words = stated_scale(slot_name(name).trait or name, settings), _few_words(column)
    if scale and np.isnan(cells.numbers(pd.Index(scale.labels))).all():
        return len(words & set(map(str.lower, scale.labels))) > len(words) / 2
    return names_a_trait(name) and bool(word_order(list(words)))
