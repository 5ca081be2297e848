"""`Reading`: one way to read a sheet, as a `Strand` for each column of scores, and that reading in plain words."""

from dataclasses import dataclass, field

from hrm_engine.errors import InputError
from hrm_engine.ratings import cells
from hrm_engine.ratings.reader import names
from hrm_engine.ratings.reader.names import OWN_SLOTS, PER_SLOT, ROLES, slot_name
from hrm_engine.ratings.reader.roles import ROW, Roles
from hrm_engine.ratings.reader.vocabulary import REJECTED, UNNAMED
from hrm_engine.ratings.record import CHECK, READS
from hrm_engine.wording import counted, quoted

LAYOUT_NAMES = {
    "rows": "a rating per row",
    "traits": "a column per trait",
    "raters": "a column per rater",
    "slots": "rater and score slots",
    "rater-trait": "a column per rater and trait, the rater named first",
    "trait-rater": "a column per trait and rater, the trait named first",
    "examinees": "a column per examinee",
    "examinee-trait": "a column per examinee and trait, the examinee named first",
    "trait-examinee": "a column per trait and examinee, the trait named first",
}
KEY = "key"  # the layout of a sheet that gives true scores and no ratings
FIELDS = tuple(role for role in ROLES if role not in ("score", "ignore"))
Sources = dict[str, tuple[str, ...]]


@dataclass(frozen=True)
class Strand:
    """A field's value is that of its `columns`, joined, followed by its `fixed` text; either may be absent."""

    score: str
    columns: Sources
    fixed: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Reading:
    layout: str
    roles: Roles
    strands: list[Strand]

    @property
    def unnamed(self) -> bool:
        """Whether the rows are ratings, and nothing says whose."""
        return self.layout in ("rows", "traits", "examinees") and not self.roles.of("rater")

    @property
    def notes(self) -> list[str]:
        """For the receipt: each column's role, or why it has none."""
        roles, unused = self.roles, dict[str, list[str]]()
        used = [f"{role.replace('_', ' ')} {quoted(held, 6)}" for role in ROLES[:-1] if (held := roles.of(role))]
        notes = [f"Read as {LAYOUT_NAMES.get(self.layout, 'a key')}: {'; '.join(used)}."]
        for name in set(roles.of("group")) & set(roles.why):
            notes.append(f"Column {quoted([name])} is the subgroup: {roles.why[name]}.")
        for name in [name for name in roles.sheet.columns if roles.given.get(name, ("ignore",)) == ("ignore",)]:
            unused.setdefault(self.reason(name), []).append(name)
            column = roles.column(name)
            marked = column.categories[:30][cells.matches(column.categories[:30], REJECTED)]
            if len(marked) and roles.contents[name].words:
                rows = counted(int(cells.holds(column, marked).sum()), "row")
                fix = "They are used like the rest. If they should not be, take them out of the file."
                notes.append(f"{CHECK}column {quoted([name])} marks {rows} as {quoted(marked)}. {fix}")
        for why, own in unused.items():
            several = f"Columns {quoted(own, 200)} are not used. For each, {why}."
            notes.append(several if own[1:] else f"Column {quoted(own)} is not used: {why}.")
        return notes

    @property
    def sentence(self) -> str:
        """As in "3 raters ('Email') scored 18 examinees ('Poster') on 2 items ('Clarity', 'Design')"."""
        unnamed = self.unnamed or any(strand.fixed.get("rater_type") == UNNAMED for strand in self.strands)
        raters = "Raters who are not named" if unnamed else self._counted("rater")
        alone = f"1 item ({quoted(self.roles.of('score'), 3)})" if self.layout == "rows" else "1 item"
        return f"{raters} scored {self._counted('examinee')} on {self._counted('item') or alone}"

    def _counted(self, role: str) -> str:
        sources = [source for source in dict.fromkeys(strand.columns[role] for strand in self.strands) if source]
        fixed = list(dict.fromkeys(strand.fixed[role] for strand in self.strands if role in strand.fixed))
        joined = [cells.join([self.roles.column(name) for name in source]) for source in sources]
        number = int((cells.stack(joined).categories != "").sum()) if joined else 0
        number = number * len(fixed) if role == "item" and fixed and number else number + len(fixed)
        columns = [*dict.fromkeys(name for source in sources for name in source), *fixed]
        where = "a row each" if columns == [ROW] else quoted(columns, 3)
        return f"{counted(number, role)} ({where})" if columns else ""

    def reason(self, name: str) -> str:
        """Why a column is not used."""
        contents = self.roles.contents[name]
        if name in self.roles.stated:
            return "the settings say so"
        if name in self.roles.why or contents.distinct < 2:
            return self.roles.why.get(name, "it has one value throughout")
        if (role := names.role_of(name)) and (held := self.roles.of(role)):
            return f"the {role.replace('_', ' ')} is read from {quoted(held, 3)}"
        if contents.dated:
            return "its name does not say that these are the times of scoring"
        if contents.numeric:
            return f"the scores are read from {quoted(self.roles.of('score'), 3)}"
        return "it holds text, under a name that has no role"


def lay_out(roles: Roles, layout: str) -> Reading:
    # The column that is named for a role comes last, so that an id reads from the general to the particular.
    rank = {name: (len(own) == 1, names.role_of(name) in own) for name, own in roles.given.items()}
    columns = {role: tuple(sorted(roles.of(role), key=rank.__getitem__)) for role in FIELDS}
    scores = roles.of("score")
    if layout == KEY:
        found = []
        for key in columns["true_score"]:
            item = {} if names.role_of(key) in ("true_score", "score") else {"item": names.keyed_trait(key) or key}
            found.append(Strand(key, columns | {"true_score": (key,)}, item))
        return Reading(layout, roles, found)
    if layout == "slots":
        found = _slots(scores, columns)
    else:
        extra = [name for name in scores if layout == "rows" and len(scores) > 1 and slot_name(name).slot == "engine"]
        scores = [name for name in scores if name not in extra]
        found = [Strand(name, columns, fixed) for name, fixed in zip(scores, _from_names(scores, layout), strict=True)]
        found += [_engine(name, columns) for name in extra]
    return Reading(layout, roles, [_with_own_key(strand) for strand in found] if columns["true_score"] else found)


def _with_own_key(strand: Strand) -> Strand:
    """Of a key for each trait, the strand's own; a key that names no trait is for all."""
    keys = {names.words(names.keyed_trait(name)): name for name in strand.columns["true_score"]}
    item = tuple(word for word in names.words(strand.fixed.get("item", "")) if word != "score")
    own = keys.get(item) or keys.get(()) or (strand.columns["true_score"][0] if not item else None)
    if len(keys) == 1 and len(strand.columns["true_score"]) > 1:
        raise InputError(f"Name each of the keys {quoted(strand.columns['true_score'])} after its trait: 'True Ideas'.")
    return Strand(strand.score, strand.columns | {"true_score": (own,) if own else ()}, strand.fixed)


def _from_names(scores: list[str], layout: str) -> list[dict[str, str]]:
    """What each score column's name says."""
    fields = [{"trait": "item"}.get(part, part) for part in layout.removesuffix("s").split("-")]
    if len(fields) == 2:
        if not (pairs := names.crossed_names(scores)):
            raise InputError(f"The columns {quoted(scores)} do not each have two parts, as 'Ann_style' does.")
        return [dict(zip(fields, pair, strict=True)) for pair in pairs]
    if layout == "rows" and len(scores) > 1:
        raise InputError(f"With a rating per row, one column holds the score, not {quoted(scores)}.")
    return [{} if layout == "rows" else {fields[0]: name} for name in scores]


def _engine(name: str, columns: Sources) -> Strand:
    trait = slot_name(name).trait
    rater = name.replace(trait, "").strip(" _.-/") if trait else name
    own = columns | dict.fromkeys(("rater", "rater_type", "team", "read"), ())
    return Strand(name, own, {"rater": rater, "rater_type": "engine"} | ({"item": trait} if trait else {}))


def _slots(scores: list[str], columns: Sources) -> list[Strand]:
    slots = {slot_name(name).slot for name in scores} - set(OWN_SLOTS)
    numbered = sorted(slots, key=lambda slot: int(slot) if slot else -1)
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


def _of_slot(columns: tuple[str, ...], slot: str, trait: str, role: str, numbered: list[str]) -> tuple[str, ...]:
    """The columns of one slot. One without a slot is the unnumbered slot's if there is one, or else everybody's."""
    parsed = {name: slot_name(name) for name in columns}
    own = [name for name in columns if parsed[name].slot == slot]
    if slot and role == "rater":
        own = [name for name in own if parsed[name].trait.lower() == trait.lower()] or [
            name for name in own if not parsed[name].trait or len(own) == 1
        ]
    common = [name for name in columns if not parsed[name].slot and name not in own]
    if role == "rater":
        return (*(name for name in common if parsed[name].role != "rater"), *own)
    return tuple(own or (common if role in ("time", "code") or "" not in numbered else ()))
