"""Which of a sheet's columns hold scores. A column is set aside unasked only for a reason that can be checked."""

import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd

from hrm_engine.errors import InputError
from hrm_engine.ratings import cells
from hrm_engine.ratings.reader.ambiguity import Ambiguity, Choice
from hrm_engine.ratings.reader.contents import values
from hrm_engine.ratings.reader.keys import tells_repeats_apart
from hrm_engine.ratings.reader.names import OWN_SLOTS, hints, named, names_no_score, role_of, slot_name
from hrm_engine.ratings.reader.roles import Roles, answer
from hrm_engine.ratings.reader.vocabulary import YES_NO, word_order
from hrm_engine.settings import Settings
from hrm_engine.wording import quoted

_COMPARED = 40  # columns; comparing each with the others is for traits and slots, not for a crowd of raters
_NOT_OWN = "it is not one of the raters' own scores"


def settle_scores(roles: Roles, kind: str, settings: Settings) -> None:
    """Give the role of score to the columns that hold scores, where their names stand for `kind`."""
    if kind in ("traits", "examinees") and roles.of("score"):  # with a column per rater, new ones may come
        return
    called = sorted((named(name), name) for name in roles.open() if role_of(name) == "score" and kind == "traits")
    score = [name for _, name in called[:1]]
    others = _candidates(roles, kind, settings, score)
    found, doubtful = (score, []) if score and roles.of("item") else _likeliest(roles, kind, score, others, settings)
    refuse_nested(roles, found or roles.open())
    _refuse_one_hot(roles, [] if score else roles.open())
    if doubtful:
        raise _question(roles, kind, found, doubtful)
    if not found and not roles.of("score"):
        spare = [answer({name: "score"}) for name in roles.open() if roles.contents[name].marks]
        raise Ambiguity(f"{quoted([roles.sheet.name])} has no column for the score.", spare[:8])
    for name in found:
        roles.assign(name, "score")
    # An engine's, a backread's or a final score is kept only where it is plain what it is a score of.
    traits = {slot_name(name).trait.lower() for name in found} if kind == "slots" else {""}
    wanted = OWN_SLOTS if kind == "slots" else ("engine",) if len(found) == 1 else ()
    highest = max((roles.contents[name].high for name in found), default=0)
    for name in roles.open():
        slot, longer = slot_name(name), roles.contents[name].high > highest + 1
        if roles.why.get(name) == _NOT_OWN and slot.slot in wanted and slot.trait.lower() in traits and not longer:
            roles.assign(name, "score")


def check_namesakes(roles: Roles) -> None:
    """A rater may be called Day or Judge. Then that column rises and falls with the scores, as no day or id would."""
    contents, scores = roles.contents, [name for name in roles.of("score") if roles.contents[name].marks][:_COMPARED]
    for role in ("rater", "item", "read", "attempt", "time", "team", "group") if len(scores) > 1 else ():
        for name in roles.of(role):
            own, top = contents.get(name), max(contents[one].high for one in scores)
            if name in roles.stated or not (own and own.marks and own.distinct > 2 and top / 2 < own.high < 2 * top):
                continue
            table = pd.DataFrame({one: values(roles.column(one)) for one in (name, *scores)})
            pairs = table[[name]].assign(mean=table[scores].mean(axis=1)).dropna()
            if not roles.repeats("examinee") and pairs.corr().iloc[0, 1] > np.clip(
                3 / np.sqrt(1 + len(pairs)), 0.4, 0.7
            ):
                text = f"The numbers in {quoted([name])} go with the scores, so it may be a rater's or a trait's name."
                as_named = answer({name: role}, f"{quoted([name])} gives the {role}")
                raise Ambiguity(text, [answer({name: "score"}), as_named])


def _candidates(roles: Roles, kind: str, settings: Settings, score: list[str]) -> list[str]:
    """The other open columns of numbers or of a few words, but for those that are plainly something else."""
    contents, raters = roles.contents, {slot_name(name).slot for name in roles.of("rater")}
    found = [name for name in roles.open() if (contents[name].numeric or contents[name].words) and name not in score]
    traits, whole = {"", *map(str.lower, found)}, any(contents[name].regular for name in (*found, *score))

    def aside(name: str) -> str:
        slot = slot_name(name)
        if contents[name].serial:
            return "its numbers are ids or counts, unlike scores"
        if names_no_score(name) or (kind == "traits" and hints(name, "id") and not slot.slot):
            return "its name is not that of a score"
        if whole and contents[name].high <= 1 and not contents[name].regular:
            return "its numbers are fractions, unlike the scores"
        if kind == "slots":
            unnumbered = slot.role == "score" and not slot.slot and ("" in raters or not raters)
            return "" if slot.slot.isdecimal() or slot.slot in raters - {""} or unnumbered else _NOT_OWN
        derived = slot.slot in OWN_SLOTS and slot.trait.lower() in traits and len(found + score) > 1
        return _NOT_OWN if derived and (kind == "traits" or slot.slot != "engine") else ""

    reasons = {name: why for name in found if (why := aside(name))}
    roles.why = reasons | roles.why
    found = _without_totals(roles, [name for name in found if name not in reasons], score)
    # Raters never agree perfectly, so what never differs for an examinee, or for a rater, describes them.
    for whose in ("examinee", "rater") if kind == "traits" and found else ():
        key = roles.key(whose)
        differing = {name: cells.departures(key, roles.column(name)) for name in (*found, *score)}
        for name in [name for name in found if not differing[name] and max(differing.values()) >= 5]:
            repeats = cells.repeated(key[cells.filled(roles.column(name))])
            if name not in settings.multiple_choice and repeats >= (30 if hints(name, "trait") else 10):
                roles.why.setdefault(name, f"it never differs between the rows of one {whose}")
                found.remove(name)
                few = contents[name].marks and 1 < contents[name].distinct <= 50
                if whose == "examinee" and few and not roles.of("group"):
                    roles.assign(name, "group")
    return found


def _without_totals(roles: Roles, found: list[str], score: list[str]) -> list[str]:
    numeric = [name for name in (*found, *score) if roles.contents[name].numeric]
    numbers = {name: values(roles.column(name)) for name in numeric} if 3 <= len(numeric) <= _COMPARED else {}
    for name in [name for name in found if name in numbers]:
        others = np.array([column for other, column in numbers.items() if other != name])
        given = np.isfinite(others).sum(axis=0, dtype=np.int16)
        rows = np.isfinite(numbers[name]) & (given > 1)
        own, total = numbers[name][rows], np.nansum(others, axis=0)[rows]
        made = {"sum": total, **({"mean": total / given[rows]} if (own % 1).any() and not slot_name(name).slot else {})}
        if end := {"max": np.fmax, "min": np.fmin}.get(name.lower()):  # these are also people's names
            made[name.lower()] = end.reduce(others)[rows]
        for how, value in made.items():
            if len(own) > 3 and total.any() and np.mean(np.abs(own - value) < 0.051) > 0.95:
                roles.assign(name, "ignore", f"it is the {how} of the other scores")
                return _without_totals(roles, [other for other in found if other != name], score)
    return found


def _likeliest(
    roles: Roles, kind: str, score: list[str], others: list[str], settings: Settings
) -> tuple[list[str], list[list[str]]]:
    """The columns most likely to be the scores, and each set of others that could be."""
    contents = roles.contents
    # Numbers of one size belong together: 0-2 with 1-4, but neither with 0-100.
    sized = sorted((name for name in (*score, *others) if contents[name].numeric), key=lambda name: contents[name].high)
    steps = np.cumsum([0, *(contents[b].high > 2 * abs(contents[a].high) + 3 for a, b in pairwise(sized))])
    size = dict(zip(sized, steps, strict=False))
    groups = [[name for name in others if size.get(name) == step] for step in range(steps[-1] + 1)]
    groups = sorted(filter(None, groups), key=lambda group: (contents[group[0]].high > 200, -len(group)))
    if score:
        sure = not named(score[0]).weak  # type: ignore[union-attr]
        return score, [group for group in groups if group[1:] or not sure or size[group[0]] == size.get(score[0])]
    words = {name: contents[name].words for name in others if contents[name].words}
    stated = {word.strip().lower() for text in settings.scales.values() for word in re.split("[<,]", text)}
    seen = Counter(word for own in words.values() for word in own)
    on_scale = [name for name, own in words.items() if len(own & stated) > len(own) / 2]
    ordered = [name for name, own in words.items() if word_order(list(own)) and own - YES_NO]
    if not groups:
        alike = [name for name, own in words.items() if sum(seen[word] > 1 for word in own) > len(own) / 2]
        likely = on_scale or [name for name in words if name in ordered + alike]
        return (likely, []) if likely or roles.of("score") else (list(words)[:1], [[name] for name in words])
    odd = _odd_ones(roles, groups[0], kind)
    usual = [name for name in groups[0] if name not in odd]
    rivals = [[name] for name in words if name in ordered or (len(usual) == 1 < len(words[name]) <= 7)]
    rivals = [odd, *(group for group in groups[1:] if contents[group[0]].high <= 200), *rivals]
    return usual + on_scale, [group for group in rivals if group and group[0] not in on_scale]


def _odd_ones(roles: Roles, usual: list[str], kind: str) -> list[str]:
    """The columns of one size that may yet be no scores."""
    contents = roles.contents
    if kind == "examinees":  # essay1, essay2, .. and another
        stems = Counter(re.sub(r"\d.*", "", name) for name in usual)
        stem, count = stems.most_common(1)[0]
        return [name for name in usual if re.sub(r"\d.*", "", name) != stem and count > max(2, 0.6 * len(usual))]
    ranges = Counter((contents[name].low, contents[name].high) for name in usual)
    odd = [name for name in usual if ranges[contents[name].low, contents[name].high] == 1 and len(usual) <= _COMPARED]
    if odd := [name for name in odd if not (slot_name(name).slot or hints(name, "trait") or hints(name, "rater"))]:
        # A range of its own, and nothing in common with the others.
        table = pd.DataFrame({name: values(roles.column(name)) for name in usual})
        strongest = table.corr().where(~np.eye(len(usual), dtype=bool)).max().fillna(0)
        weak = (strongest < np.clip(3 / np.sqrt(1 + table.count()), 0.15, 0.4)) & (table.count() >= 15)
        weak &= ~table.agg(["min", "max"]).T.duplicated(keep=False)
        odd = [name for name in odd if weak[name]][1 - len(usual) :]
    if kind == "traits":
        odd += [name for name in usual if hints(name, "no score") or role_of(name) in ("item", "group", "attempt")]
        odd += [name for name in usual if contents[name].distinct <= 12 and tells_repeats_apart(roles, name)]
    return list(dict.fromkeys(odd)) if len(set(odd)) < len(usual) else []


def refuse_nested(roles: Roles, columns: list[str]) -> None:
    if nested := [name for name in columns if roles.contents[name].nested]:
        raise InputError(
            f"Column {quoted(nested[:1])} of {quoted([roles.sheet.name])} holds nested JSON, such as "
            f"{quoted(roles.column(nested[0]).categories[-1:])}. Export a flat table, with one score in each cell."
        )


def _refuse_one_hot(roles: Roles, columns: list[str]) -> None:
    ticks: dict[str, dict[str, np.ndarray]] = {}
    for name in [name for name in columns if roles.contents[name].distinct <= 2 and len(roles.sheet) >= 8]:
        column = roles.column(name)
        if cells.matches(column.categories, r"(?i)|[01](\.0)?|true|false|yes|no|x|on").all():
            ticked = cells.matches(column.categories, r"(?i)1.*|true|yes|x|on")[column.codes]
            ticks.setdefault(re.sub(r"[^\W_]+\W*$", "", name), {})[name] = ticked
    for stem, own in ticks.items():
        if len(own) >= (2 if stem else 3) and np.mean(np.sum(list(own.values()), axis=0) == 1) > 0.9:
            raise InputError(
                f"The columns {quoted(own, 4)} are one answer, with a column for each option (one-hot): each row "
                "ticks one of them. Put the chosen option's number in a single column called 'score'."
            )


def _question(roles: Roles, kind: str, found: list[str], doubtful: list[list[str]]) -> Ambiguity:
    rest = [name for group in doubtful for name in group if name not in found]

    def choice(chosen: list[str]) -> Choice:
        if kind == "traits" or (kind == "examinees" and chosen != found):
            return answer(dict.fromkeys(chosen, "score"))
        added = {name: "score" for name in chosen if name in rest or roles.contents[name].words}
        return answer(added | {name: "ignore" for name in found + rest if name not in chosen})

    options = [found]
    for group in [group for group in doubtful[:4] if group != found]:
        options += [found + group] if roles.contents[found[0]].numeric else []
        options += [group] if kind == "traits" or group[1:] else []
    options += [[*found, name] for name in doubtful[0][:3] if doubtful[0][1:]]
    text = f"Beside {quoted(found, 3)}, {quoted(rest, 4)} could hold scores."
    return Ambiguity(text if rest else f"The scores may be the words in {quoted(found)}.", list(map(choice, options)))
