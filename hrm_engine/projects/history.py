"""Who changed what. A project's settings are its changes, merged in order, so any of them can be taken out again."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from hrm_engine.settings import Settings
from hrm_engine.wording import quoted


class Edit(NamedTuple):
    """One setting as somebody saw it and as they left it, in JSON's types."""

    name: str
    old: Any
    new: Any


def edits(old: Settings, new: Settings) -> list[Edit]:
    before, after = _plain(old), _plain(new)
    return [Edit(name, *_differing(before[name], value)) for name, value in after.items() if value != before[name]]


def edited(settings: Settings, changes: Iterable[Edit]) -> Settings:
    """The settings after each edit. In a list of names or a mapping, the entries that it did not touch stand."""
    values = _plain(settings)
    for name, old, new in changes:
        values[name] = _merge(values.get(name), old, new) if name != "sheets" else new  # one workbook's, not a list
    return settings.replace(**values)


def _plain(settings: Settings) -> dict[str, Any]:
    return msgspec.json.decode(msgspec.json.encode(settings.to_dict()))


def _differing(old: Any, new: Any) -> tuple[Any, Any]:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return old, new
    before, after = ({key: one[key] for key in one if old.get(key) != new.get(key)} for one in (old, new))
    return before, after


def _merge(present: Any, old: Any, new: Any) -> Any:
    if present == old:
        return new
    if all(isinstance(one, dict) for one in (present, old, new)):
        kept = {key: value for key, value in present.items() if key in new or key not in old}
        return kept | {key: _merge(present.get(key), old.get(key, {}), value) for key, value in new.items()}
    if all(map(_is_names, (present, old, new))):
        kept_names = [name for name in present if name in new or name not in old]
        return kept_names + [name for name in new if name not in old and name not in present]
    return new


def _is_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(one, str) for one in value)


def stored_settings(connection: sqlite3.Connection) -> Settings:
    start = {name: json.loads(value) for name, value in connection.execute("SELECT name, value FROM settings")}
    rows = connection.execute("SELECT detail FROM history WHERE kind IN ('set', 'restated') ORDER BY id")
    return edited(Settings().replace(**start), [Edit(*json.loads(detail)) for (detail,) in rows])


@dataclass(frozen=True)
class Event:
    """A row of the history."""

    id: int
    written: str
    author: str
    own: bool  # made through the very `Project` that was asked
    kind: str
    import_id: int | None
    edit: Edit | None

    @property
    def sentence(self) -> str:
        verbs = {"added": "added import {}", "revised": "changed import {}", "undone": "took import {} out"}
        done = _in_words(self.edit) if self.edit else verbs[self.kind].format(self.import_id)
        return f"{self.author or 'Someone'} {done}."


def events_after(connection: sqlite3.Connection, after: int, writer: str) -> list[Event]:
    rows = connection.execute("SELECT * FROM history WHERE id > ? AND kind != 'restated' ORDER BY id", (after,))
    return [
        Event(number, when, author, by == writer, kind, import_id, Edit(*json.loads(detail)) if kind == "set" else None)
        for number, when, author, by, kind, import_id, detail in rows
    ]


def _in_words(edit: Edit) -> str:
    name, old, new = edit
    label = name.replace("_", " ")
    if _is_names(old) and _is_names(new):
        forms = ("left out {}", "put back {}") if name == "leave_out" else ("added {} to {}", "took {} from {}")
        moved = ([one for one in new if one not in old], [one for one in old if one not in new])
        said = [form.format(quoted(names), label) for form, names in zip(forms, moved, strict=True) if names]
        return " and ".join(said) or f"reordered {label}"
    if isinstance(new, dict):
        return f"changed {label} for {quoted(list(old | new))}"
    if new in (None, []):
        return f"cleared {label}"
    values = [f"{one:g}" if isinstance(one, float) else str(one) for one in (new if isinstance(new, list) else [new])]
    return f"set {label} to {('-' if name == 'scale' else ', ').join(values)}"
