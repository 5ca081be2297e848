"""Who scored, and what was scored. Where the columns' names leave that open, the plausible readings are offered."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import product

from hrm_engine.errors import InputError
from hrm_engine.ratings.reader.ambiguity import Ambiguity, Choice
from hrm_engine.ratings.reader.names import crossed_names, hints, named, names_no_score, role_of, slot_name, words
from hrm_engine.ratings.reader.roles import ROW, Roles, answer
from hrm_engine.ratings.reader.vocabulary import engine_name
from hrm_engine.settings import Settings
from hrm_engine.wording import quoted

_OFFERED = 6  # readings, and columns tried for each id
_NO_COLUMN = "has no column for the {} under any usual name"
_FEW = 0.1  # a smaller share of rows that repeat an id may be slips


def settle_ids(roles: Roles, settings: Settings) -> str:
    """What the names of the score columns stand for: "traits", "raters", "slots" or "examinees"."""
    examinee, rater, scores = roles.of("examinee"), roles.of("rater"), _scores(roles)
    kind = next((kind for kind in ("examinees", "raters", "slots") if kind[:-1] in settings.layout), "traits")
    # A wide layout that was stated for another export does not hold for one that names every role.
    plain = examinee and rater and not roles.slotted and "score" in map(role_of, scores)
    if settings.layout != "auto" and not (plain and kind != "traits" and not roles.stated & {*examinee, *rater}):
        if kind in ("examinees", "raters"):
            roles.release(kind[:-1], f"the {kind} are named by the score columns")
        needed = "rater" if kind == "examinees" else "examinee"
        if not roles.of(needed) and (needed, settings.files) != ("rater", "raters"):
            raise _question(roles, _NO_COLUMN.format(needed), kind)
        return kind
    slots = roles.slotted or (not rater and _unnamed_slots(scores))
    by_row = rater or settings.files == "raters" or (scores and set(scores) <= set(settings.multiple_choice))
    if doubt := _doubt(roles, scores, bool(slots or by_row)):
        raise _question(roles, doubt, "slots" if slots else None)
    if not examinee and not rater:
        roles.assign(ROW, "examinee")
    if slots or not roles.of("examinee"):
        return "slots" if slots else "examinees"
    return "traits" if by_row or len(scores) < 2 else "raters"


def wide_layouts(roles: Roles, scores: list[str], who: str) -> list[str]:
    """The layouts that are open where the score columns are named after each "rater", or each "examinee"."""
    joined = [name for name in scores if len(words(name)) > 1]  # one or two others may be set aside yet
    pairs = crossed_names(scores) or (crossed_names(joined) if len(joined) >= len(scores) - 2 else [])
    lead = sum(hints(a, who) + hints(b, "trait") - hints(b, who) - hints(a, "trait") for a, b in pairs)
    # Slots count from 1, and a third is filled only now and then.
    parsed = {name: slot_name(name) for name in scores}
    plain = all(not x.trait and (x.slot != "3" or not roles.contents[name].full) for name, x in parsed.items())
    slots = who == "rater" and {x.slot for x in parsed.values()} in ({"1", "2"}, {"1", "2", "3"}) and (pairs or plain)
    fits = {
        f"{who}-trait": pairs and lead >= 0,
        f"trait-{who}": pairs and lead <= 0,
        f"{who}s": not lead,
        "slots": slots,
    }
    return [layout for layout in fits if fits[layout]]


def _scores(roles: Roles) -> list[str]:
    """The columns that look like scores, before anything is known of the rows."""
    found = [name for name in roles.open() if roles.contents[name].marks or role_of(name) == "score"]
    found = roles.of("score") + [name for name in found if not names_no_score(name)]
    return found or [name for name in roles.open() if roles.contents[name].words]


def _unnamed_slots(scores: list[str]) -> bool:
    """As score1, score2 or style1, style2, org1, org2."""
    numbered = [found for found in map(slot_name, scores) if found.slot.isdecimal()]
    traits = len({found.trait for found in numbered}) > 1
    own = [x.slot for x in numbered if x.role == "score" or (traits and not x.role and hints(x.trait, "trait"))]
    return set(own) == set("123456789"[: max(2, len(set(own)))]) and len(own) >= len(scores) / 2


def _share(columns: list[str], kind: str) -> float:
    """How many of the columns are named like a "rater", a "trait", or one of several "examinee"s."""
    if kind == "examinee":
        found = [hints(name, kind) and bool(re.search(r"\d|\b[A-Z]$", name)) for name in columns]
    else:
        found = [hints(name, kind) or (kind == "rater" and bool(engine_name(name))) for name in columns]
    return sum(found) / max(1, len(found))


def _doubt(roles: Roles, scores: list[str], raters_known: bool) -> str:
    """Why the names do not settle the ids; "" if they do."""
    examinee, rater = roles.of("examinee"), roles.of("rater")
    weak = {name for name in {*examinee, *rater} - roles.stated if (found := named(name)) and found.weak}
    spare = [name for name in roles.open() if roles.contents[name].labels and not names_no_score(name)]
    spare = [name for name in spare if name not in scores]
    if not examinee:  # rater, essay1, essay2; or RaterA, RaterB and nothing else
        evident = len(scores) > 1 and _share(scores, "examinee" if rater else "rater") == 1 and not roles.slotted
        return "" if evident and not weak and (rater or not spare + roles.of("item")) else _NO_COLUMN.format("examinee")
    shared, people = roles.repeats("examinee", "item") > _FEW, _share(scores, "rater") >= 0.5
    if rater and not roles.slotted and not roles.stated & {*rater}:
        rival = any(hints(name, "rater") for name in spare)
        if (rival or not shared) if weak & {*rater} else (people and not shared):
            return f"has {quoted(rater)}, who may or may not have given the scores"
    # Perhaps another column pairs better.
    if (spare or weak) and not roles.stated & {*examinee} and _pairs(roles, *examinee, *rater) <= 0:
        rivals = rater and any(_pairs(roles, name, *rater) > 0 for name in spare + (roles.of("item") if weak else []))
        if rivals or (weak and _share(scores, "examinee") > 0.5):
            return f"has {quoted(examinee)}, which may or may not be what was scored"
    if raters_known or (people and not shared):
        return ""
    # One column of scores holds reads by nobody in particular, and several are raters, unless anything says otherwise.
    stems = Counter(words(name)[0] for name in scores if words(name)[1:])  # clip1, clip2; but T1, T2 are people
    numbered = any(count > len(scores) / 2 and stem not in set("achjmrt") for stem, count in stems.items())
    signs = [any(shared or (roles.repeats(also=(name,)) >= 0.5 and role_of(name) != "group") for name in spare)]
    if len(scores) > 1:
        signs += [
            bool(weak and (numbered or roles.of("time") or "id" not in examinee[0].lower())),  # a row per respondent
            max(_share(scores, "trait"), _share(scores, "examinee")) >= 0.5 and not crossed_names(scores),
            "score" in map(role_of, set(scores) - {"Mark"}),
        ]
    return _NO_COLUMN.format("rater") if any(signs) or shared == (len(scores) > 1) else ""


def _pairs(roles: Roles, examinee: str, *rater: str) -> int:
    """1 if several raters score an examinee, each once; -1 if a rater often scores one again; otherwise 0."""
    parts = tuple(name for role in ("item", "attempt") for name in roles.of(role) if name not in (examinee, *rater))
    if roles.repeats(also=(examinee, *rater, *parts)) > _FEW / 2:
        return -1
    return int(roles.repeats(also=(examinee, *parts)) > _FEW)


def _question(roles: Roles, doubt: str, kind: str | None) -> InputError:
    text = f"{quoted([roles.sheet.name])} {doubt}."
    if len(roles.sheet.columns) == 1:
        return InputError(f"{text} Separate the columns with commas, semicolons or tabs.")
    found = sorted((each for each in _readings(roles, kind) if kind in (None, each[1])), key=lambda each: -each[0])
    best = {kind: choice for _, kind, choice in reversed(found)}.values()  # one of each kind, however unlikely
    near = [choice for weight, _, choice in found[:_OFFERED] if weight > found[0][0] - 5.5]
    return Ambiguity(text, [choice for *_, choice in found if choice in near or choice in best])


def _readings(roles: Roles, kind: str | None) -> Iterator[tuple[float, str, Choice]]:
    """Each way to read the sheet, with a weight that only puts them in order."""
    scores, contents = _scores(roles), roles.contents
    held = [name for role in ("examinee", "rater", "item", "team", "group") for name in roles.of(role)]
    pool = [name for name in roles.open() if (contents[name].labels or contents[name].regular) and contents[name].full]
    pool = [name for name in pool if contents[name].distinct > 1 and role_of(name) != "score"]
    sure = {name for name in roles.of("rater") if (its := named(name)) and not its.weak}
    sure = (sure if _share(scores, "rater") < 0.5 else set()) | roles.stated
    pool = [name for name in dict.fromkeys(held + pool) if name not in sure]

    def weight(name: str, role: str) -> float:
        found = named(name)
        if name in roles.stated or (found and found.role == role):
            return 2 if found and found.weak else 3
        other = bool(found and not found.weak and found.role != "item") or names_no_score(name) or name == ROW
        return 1.5 * (hints(name, role) - other) + 0.5 * hints(name, "id") - (name in scores)

    def candidates(role: str) -> list[str]:
        stated = [name for name in roles.of(role) if name in sure and roles.given[name] == (role,)]
        return stated[-1:] or [*sorted(pool, key=lambda name: -weight(name, role))[:_OFFERED], ROW]

    def choice(ids: dict[str, str], **layout: str) -> Choice:
        losers = [name for name in (*roles.of("examinee"), *roles.of("rater")) if name in pool and name not in ids]
        return answer(ids | {x: "ignore" for x in losers if not contents[x].marks and not roles.slotted}, **layout)

    def fit(*ids: str) -> float:
        """Highest where examinees are shared and no rating comes twice, at least once another column is the item."""
        if (found := _pairs(roles, *ids)) >= 0:
            return 3 + 2 * found
        few = len(roles.sheet) / 4
        items = [name for name in pool if name not in (*ids, *scores) and contents[name].distinct < few]
        return 3.5 if any(_pairs(roles, *ids, name) > 0 for name in items) else 1 - 2 * roles.repeats(also=ids)

    examinees, raters = candidates("examinee"), candidates("rater")
    for examinee, rater in product(examinees, raters):
        if examinee == rater or ROW in (examinee, rater) or (rater not in held and roles.repeats(also=(rater,)) < 0.4):
            continue
        found, numbers = fit(examinee, rater), {examinee, rater} & set(scores)
        if examinee in numbers and contents[examinee].distinct < 6:
            continue
        if not numbers or found > 3 or (numbers == {rater} and "score" in map(role_of, scores)):
            more = 0.5 if 0 < roles.repeats(also=(examinee,)) < roles.repeats(also=(rater,)) else 0
            total = weight(examinee, "examinee") + weight(rater, "rater") + more + found
            yield total, "traits", choice({examinee: "examinee", rater: "rater"})
    people, traits, works = (_share(scores, each) for each in ("rater", "trait", "examinee"))
    sparse = not any(contents[name].full for name in scores if hints(name, "examinee") or not works)
    for role, name in [*product(["examinee"], examinees), *product(["rater"], raters)]:
        found, rest = fit(name), [other for other in scores if other != name]
        once, who = found >= 3, "rater" if role == "examinee" else "examinee"
        if (name in scores and not once) or (ROW not in (raters if who == "rater" else examinees) and not kind):
            continue
        if who == "rater":
            total = weight(name, role) + found + 2.1 * once + 2 * people - 3 * max(traits, works)
        else:
            total = weight(name, role) + 4 * (once or sparse) + 6 * works - 2 * people
        if who == "rater" and kind == "slots":
            yield total, kind, choice({name: role}, layout=kind)
        for at, layout in enumerate(wide_layouts(roles, rest, who) if rest[1:] else []):
            yield total - at / 10, f"{who}s", choice({name: role}, layout=layout)
        if role == "examinee" and _pairs(roles, name) < 0 and not roles.of("rater"):
            unused = {other: "ignore" for other in pool if contents[other].labels and other not in (*held, *scores)}
            yield weight(name, role) + 1, "traits", choice(unused | {name: role}, layout="traits")
