"""Propose how a sheet is laid out: each column's role, and what the names of the score columns stand for."""

from dataclasses import dataclass

from hrm_engine.errors import InputError
from hrm_engine.ratings import cells
from hrm_engine.ratings.reader.ambiguity import Ambiguity, Choice
from hrm_engine.ratings.reader.keys import check_key, check_team
from hrm_engine.ratings.reader.names import names_a_rater, names_a_trait, names_an_id, plain_role, slot_name
from hrm_engine.ratings.reader.roles import Roles, assign_by_name, assign_slots, missing_column, stated_roles
from hrm_engine.ratings.reader.score_columns import assign_scores
from hrm_engine.ratings.reader.sheet import Sheet
from hrm_engine.ratings.reader.strands import Strand, crossed_names, strands
from hrm_engine.settings import Settings
from hrm_engine.wording import quoted

LAYOUT_NAMES = {
    "rows": "a rating per row",
    "traits": "a column per trait",
    "raters": "a column per rater",
    "slots": "rater and score slots",
    "rater-trait": "a column per rater and trait, the rater named first",
    "trait-rater": "a column per trait and rater, the trait named first",
    "examinees": "a column per examinee",
    "key": "a key",
}


@dataclass(frozen=True, eq=False)
class Layout:
    """With a `problem`, the roles are as far as they could be worked out, for the user to correct."""

    sheet: Sheet
    kind: str | None
    roles: dict[str, tuple[str, ...]]  # by column
    why: dict[str, str]  # by column, where a role needs a reason
    strands: list[Strand]
    problem: InputError | None


def propose_layout(sheet: Sheet, settings: Settings) -> Layout:
    roles, kind, found, problem = stated_roles(sheet, settings), None, [], None
    try:
        kind = _work_out(roles, settings)
        _check(roles, kind, settings)
        found = strands(roles, kind)
    except InputError as error:
        problem = error
    every = {name: roles.given.get(name, ("ignore",)) for name in sheet.columns}
    return Layout(sheet, kind, every, roles.why, found, problem)


def _work_out(roles: Roles, settings: Settings) -> str:
    sheet = roles.sheet
    if not len(sheet):
        raise InputError(f"{quoted([sheet.name])} is empty but for its first row. Export the ratings again.")
    assign_by_name(roles)
    for name in roles.open():
        if plain_role(name.split()[0]) == "true_score":
            roles.assign(name, "true_score")
        elif name.lower() == "round" and roles.of("true_score"):
            roles.assign(name, "attempt")
    if roles.of("true_score") and roles.of("examinee") and not roles.open():
        return "key" if not roles.of("score") else "rows"
    papers = [name for name in roles.open() if plain_role(name.rstrip("0123456789")) == "examinee"]
    if len(papers) > 2 and roles.of("rater") and not roles.of("examinee"):
        settings = settings.replace(layout="examinees")
    if settings.layout in ("auto", "slots"):
        assign_slots(roles)
    slots = {slot_name(name).slot for name in roles.of("rater")}
    slotted = any(slots) and (len(slots) > 1 or settings.layout == "slots" or not roles.stated & {*roles.of("rater")})
    by_rater = (bool(roles.of("rater")) or settings.files == "raters") and not slotted
    if ("examinee",) not in roles.given.values() and settings.layout != "examinees":
        _guess_examinee(roles, by_rater)
    assign_scores(roles, settings, by_rater)
    _settle_other_scores(roles, slotted)
    if not roles.of("score"):
        raise missing_column(roles, "score")
    if settings.layout != "auto":
        return settings.layout
    return "slots" if slotted else _with_rater(roles) if by_rater else _without_rater(roles)


def _check(roles: Roles, kind: str, settings: Settings) -> None:
    keyed = set(roles.of("score")) <= set(settings.multiple_choice)
    if kind in ("rows", "traits", "examinees") and not (roles.of("rater") or settings.files == "raters" or keyed):
        raise missing_column(roles, "rater")
    check_team(roles)
    check_key(roles)


def _guess_examinee(roles: Roles, by_rater: bool) -> None:
    """With no known name: the only column called an id, or a first column that differs in every row."""
    columns, size = roles.sheet.columns, len(roles.sheet)
    names = [name for name in roles.open() if names_an_id(name) and not slot_name(name).slot]
    if by_rater:  # an id that never recurs is the rating's own
        names = [name for name in names if len(columns[name].categories) < size]
    elif len(names) != 1:
        names = [name for name in roles.open()[:1] if len(columns[name].categories) == size > 5]
    if len(names) == 1:
        roles.assign(names[0], "examinee")
    elif roles.of("examinee"):
        return
    elif by_rater and not cells.repeated(roles.key("rater", "item")) and len(roles.open()) > 2:
        raise Ambiguity(
            f"{quoted([roles.sheet.name])} has no column for the examinee, and one row per rater. "
            f"Are the columns {quoted(roles.open(), 4)} examinees? If not, add a column called 'examinee'.",
            "layout",
            [Choice("Yes: a column per examinee", "examinees")],
        )
    else:
        raise missing_column(roles, "examinee")


def _settle_other_scores(roles: Roles, slotted: bool) -> None:
    """Keep an engine's, a backread's or a final score only where it is plain what it is a score of."""
    other = {name: slot_name(name) for name in roles.sheet.columns if not slot_name(name).slot.isdecimal()}
    other = {name: parsed for name, parsed in other.items() if parsed.slot and name not in roles.stated}
    usual = [name for name in roles.of("score") if name not in other]
    slots = slotted or all(slot_name(name).role == "score" and slot_name(name).slot for name in usual)
    if not usual:
        return
    traits = {slot_name(name).trait.lower() for name in usual} if slots else {""}
    for name, parsed in other.items():
        wanted = parsed.trait.lower() in traits and (slots or parsed.slot == "engine")
        if roles.of("rater") and not slotted:
            wanted = wanted and len(usual) == 1 and parsed.role == "score" and not slots
        if wanted and name not in roles.given and parsed.role == "score":
            roles.assign(name, "score")
        elif not wanted and name in roles.of("score") and (parsed.slot != "engine" or roles.of("rater")):
            roles.assign(name, "ignore", "it is not one of the raters' own scores")


def _with_rater(roles: Roles) -> str:
    scores = [name for name in roles.of("score") if slot_name(name).slot != "engine"]
    return "traits" if len(scores) > 1 or (scores and _names_own_item(roles, scores[0])) else "rows"


def _names_own_item(roles: Roles, name: str) -> bool:
    return plain_role(name) != "score" and names_a_trait(name) and not roles.of("item")


def _without_rater(roles: Roles) -> str:
    """The names of the score columns must say who scored: raters, or only slots."""
    scores = [name for name in roles.of("score") if slot_name(name).slot not in ("final", "backread", "engine")]
    parsed = [slot_name(name) for name in scores]
    slots = {found.slot for found in parsed}
    traits = {found.trait.lower() for found in parsed}
    if len(slots) > 1 and len(slots) * len(traits) <= 2 * len(scores):
        numbered_traits = len(traits) > 1 and all(not found.role and names_a_trait(found.trait) for found in parsed)
        if numbered_traits or all(found.role == "score" for found in parsed):
            return "slots"
        if (
            len(traits) == 1
            and all(found.role == "rater" or not found.trait for found in parsed)
            and _could_be_slots(roles, scores)
        ):
            raise _people_or_slots(scores, "raters")
    if len(scores) > 1 and len(traits) == 1 and all(found.role == "rater" for found in parsed):
        return "raters"
    if len(roles.of("score")) < 2 or cells.repeated(roles.key("examinee", "item", "time")) > len(roles.sheet) / 5:
        return "rows"
    if pairs := crossed_names(scores):
        return _crossed(scores, pairs, could_be_slots=len(slots) in (2, 3) and "" not in slots)
    if sum(map(names_a_trait, scores)) >= len(scores) / 2 > 0:
        return "traits"
    return "raters"


def _could_be_slots(roles: Roles, scores: list[str]) -> bool:
    """Slots count from 1, and a third is filled only now and then."""
    by_slot = {slot_name(name).slot: roles.sheet.columns[name] for name in scores}
    return set(by_slot) == {"1", "2"} or (set(by_slot) == {"1", "2", "3"} and cells.filled(by_slot["3"]).mean() < 0.5)


def _people_or_slots(scores: list[str], layout: str) -> Ambiguity:
    return Ambiguity(
        f"The columns {quoted(scores, 4)} hold scores, and no column says who gave them. Is each always one person?",
        "layout",
        [Choice("Yes: the same rater throughout", layout), Choice("No: whoever read first, second, ...", "slots")],
    )


def _crossed(scores: list[str], pairs: list[tuple[str, str]], could_be_slots: bool) -> str:
    rater_first = sum(names_a_rater(a) + names_a_trait(b) - names_a_rater(b) - names_a_trait(a) for a, b in pairs)
    layout = "rater-trait" if rater_first > 0 else "trait-rater"
    if could_be_slots:
        raise _people_or_slots(scores, layout)
    if not rater_first:
        choices = [Choice(LAYOUT_NAMES[kind].capitalize(), kind) for kind in ("rater-trait", "trait-rater", "raters")]
        raise Ambiguity(f"What do the names of the columns {quoted(scores, 4)} stand for?", "layout", choices)
    return layout
