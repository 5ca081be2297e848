"""`Strand`: one column of scores, with where its examinee, item, rater and the rest come from."""

import re
from dataclasses import dataclass, field

from hrm_engine.errors import InputError
from hrm_engine.ratings.reader.names import PER_SLOT, plain_role, slot_name
from hrm_engine.ratings.reader.roles import Roles
from hrm_engine.ratings.reader.vocabulary import UNNAMED
from hrm_engine.ratings.record import READS
from hrm_engine.wording import quoted

_FIELDS = ("examinee", "item", "rater", "read", "rater_type", "time", "team", "group", "true_score", "attempt", "code")


@dataclass(frozen=True)
class Strand:
    """A field's value is that of its `columns`, joined, followed by its `fixed` text; either may be absent."""

    score: str
    columns: dict[str, tuple[str, ...]]
    fixed: dict[str, str] = field(default_factory=dict)


def strands(roles: Roles, layout: str) -> list[Strand]:
    # The column that is named for a role comes last, so that an id reads from the general to the particular.
    columns = {role: tuple(sorted(roles.of(role), key=lambda name: _is_id(roles, name, role))) for role in _FIELDS}
    scores = roles.of("score")
    if layout == "key":
        return [Strand(columns["true_score"][0], columns)]
    if layout == "traits" and len(keys := columns["true_score"]) > 1:
        own = {name: tuple(key for key in keys if name.lower() in key.lower()) for name in scores}
        return [Strand(name, columns | {"true_score": own[name]}, {"item": name}) for name in scores]
    if layout == "slots":
        return _slots(scores, columns)
    extra = [name for name in scores if len(scores) > 1 and layout != "traits" and slot_name(name).slot == "engine"]
    scores = [name for name in scores if name not in extra]
    if layout == "rows" and len(scores) > 1:
        raise InputError(f"With a rating per row, one column holds the score, not {quoted(scores)}.")
    return [
        *(Strand(name, columns, fixed) for name, fixed in zip(scores, _from_names(scores, layout), strict=True)),
        *(_engine(name, columns) for name in extra),
    ]


def _is_id(roles: Roles, name: str, role: str) -> tuple[bool, bool]:
    return roles.given[name] == (role,), plain_role(name) == role


def _from_names(names: list[str], layout: str) -> list[dict[str, str]]:
    if layout in ("rater-trait", "trait-rater"):
        if not (pairs := crossed_names(names)):
            raise InputError(f"The columns {quoted(names)} do not each name a rater and a trait, as 'Ann_style' does.")
        return [dict(zip(("rater", "item"), p if layout == "rater-trait" else p[::-1], strict=True)) for p in pairs]
    named = {"traits": "item", "raters": "rater", "examinees": "examinee"}.get(layout)
    return [{named: name} if named else {} for name in names]


def crossed_names(names: list[str]) -> list[tuple[str, str]]:
    """The two halves of each name, if every first half occurs with every second half."""
    for pattern in (r"(.+?) / (.+)", r"(.+?)[ _.:-]+(.+)", r"(.+)[ _.:-]+(.+?)"):
        pairs = [(match[1], match[2]) for name in names if (match := re.fullmatch(pattern, name))]
        firsts, seconds = ({pair[side] for pair in pairs} for side in (0, 1))
        if min(len(firsts), len(seconds)) > 1 and len(firsts) * len(seconds) == len(set(pairs)) == len(names):
            return pairs
    return []


def _engine(name: str, columns: dict[str, tuple[str, ...]]) -> Strand:
    trait = slot_name(name).trait
    rater = name.replace(trait, "").strip(" _.-/") if trait else name
    own = columns | dict.fromkeys(("rater", "rater_type", "team", "read"), ())
    return Strand(name, own, {"rater": rater, "rater_type": "engine"} | ({"item": trait} if trait else {}))


def _slots(scores: list[str], columns: dict[str, tuple[str, ...]]) -> list[Strand]:
    numbered = sorted({slot_name(name).slot for name in scores} - {"final", "backread", "engine"}, key=_slot_order)
    # Past three slots the later reads are routine, not prompted by a discrepancy.
    reads = dict(zip(numbered, READS[: 3 if len(numbered) <= 3 else 2], strict=False))
    spelling = {slot_name(name).trait.lower(): slot_name(name).trait for name in reversed(scores)}
    named = any(slot_name(name).slot for name in columns["rater"])
    found = []
    for name in scores:
        slot, trait = slot_name(name).slot, spelling[slot_name(name).trait.lower()]
        own = columns | {role: _of_slot(columns[role], slot, trait, role, numbered) for role in PER_SLOT}
        fixed = {"item": trait} if trait else {}
        if slot in ("final", "backread") or not columns["read"]:
            own["read"], fixed["read"] = (), slot if slot in ("final", "backread") else reads.get(slot, "")
        if slot == "engine" and not own["rater"]:
            found.append(_engine(name, own))
            continue
        if not any(slot_name(rater).slot == slot for rater in own["rater"]):
            own["rater"] = ()
            if slot in numbered and not named:
                fixed |= {"rater": f"slot {numbered.index(slot) + 1}", "rater_type": UNNAMED}
            elif slot not in numbered:
                fixed["rater"] = slot
        found.append(Strand(name, own, fixed))
    return found


def _slot_order(slot: str) -> int:
    return int(slot) if slot else -1


def _of_slot(names: tuple[str, ...], slot: str, trait: str, role: str, numbered: list[str]) -> tuple[str, ...]:
    """The columns of one slot. One without a slot is the unnumbered slot's if there is one, or else everybody's."""
    parsed = {name: slot_name(name) for name in names}
    own = [name for name in names if parsed[name].slot == slot]
    if slot and role == "rater":
        own = [name for name in own if parsed[name].trait.lower() == trait.lower()] or [
            name for name in own if not parsed[name].trait or len(own) == 1
        ]
    common = [name for name in names if not parsed[name].slot and name not in own]
    if role == "rater":
        return (*(name for name in common if parsed[name].role != "rater"), *own)
    return tuple(own or (common if role in ("time", "code") or "" not in numbered else ()))
