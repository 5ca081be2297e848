"""`Project`: what can be read from a project file and written to it."""

import hashlib
import io
import json
import secrets
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import pandas as pd

from hrm_engine.errors import InputError
from hrm_engine.projects.database import is_blank, remove, transaction
from hrm_engine.projects.history import Edit, Event, edited, edits, events_after, stored_settings
from hrm_engine.projects.matching import Matching, settled
from hrm_engine.projects.merge import corrections, merged
from hrm_engine.ratings import TIDY_COLUMNS, Ratings, Tidy, build_ratings, cells
from hrm_engine.settings import Settings
from hrm_engine.wording import counted

Stated = Settings | Sequence[Edit] | None  # `Settings` state what in them differs from the defaults
_UNASKED = Matching()


@dataclass(frozen=True, kw_only=True)
class Note:
    """An entry in the review log. The columns of `notes` in the schema say what each field holds."""

    rater: str
    item: str = ""
    effect: str = ""
    action: str
    done: str = ""
    text: str = ""
    author: str = ""


class State(NamedTuple):
    """A project at one moment."""

    revision: str  # changes whenever the ratings do
    settings: Settings
    events: list[Event]


@dataclass(frozen=True)
class Project:
    """Holds nothing of the file but its path, so any number of threads and processes may use one project."""

    path: Path
    author: str = field(default="", compare=False)  # of the changes that are made through this object
    _writer: str = field(default_factory=lambda: secrets.token_hex(8), init=False, compare=False, repr=False)

    @property
    def name(self) -> str:
        return unquote(self.path.stem)

    def exists(self) -> bool:
        return not is_blank(self.path)

    def delete(self) -> None:
        remove(self.path)

    def state(self, after: int = 0) -> State:
        """The project now, with its history since the event numbered `after`."""
        with transaction(self.path) as connection:
            digests = connection.execute("SELECT id, digest FROM imports ORDER BY id").fetchall()
            events = events_after(connection, after, self._writer)
            return State(hashlib.sha256(repr(digests).encode()).hexdigest(), self._settings(connection), events)

    def ratings(self, settings: Settings | None = None) -> Ratings:
        with transaction(self.path) as connection:
            stored, settings = _stored(connection), settings or self._settings(connection)
        if not stored:
            raise InputError("This project has no ratings. Add an export to it.")
        remarks = dict.fromkeys(remark for _, _, listed, _ in stored for remark in json.loads(listed))
        return build_ratings(merged(_exports(stored), settings), settings, tuple(remarks))

    def add(
        self, tidy: Tidy, settings: Stated = None, matching: Matching = _UNASKED, *, first: bool = False
    ) -> int | None:
        """Store an export, and with it the settings that it needs. Returns its id, or None if it is the last one again.

        The first export creates the project. With `first` it must do so, and the settings stay if it is undone.
        Raises `Unmatched` if the export and the project cannot be matched without an answer.
        """
        stated, content = _as_edits(settings), _packed(tidy)
        stored, present = [], Settings()
        if self.exists() and not first:
            with transaction(self.path) as connection:
                stored, present = _stored(connection), self._settings(connection)
        present, exports = edited(present, stated), [(_numbered(tidy.table, "new"), _UNASKED)]
        if stored:
            earlier = merged(_exports(stored), present)
            again = stored[-1][1] == content
            matching = _matching(stored[-1][3]) if again else settled(earlier, tidy.table, matching, present)
            exports = [(earlier, _UNASKED), *([] if again else [(exports[0][0], matching)])]
        build_ratings(merged(exports, present), present)  # an export that would leave the project unreadable stops here
        with transaction(self.path, create=not stored, write=True) as connection:
            if first and connection.execute("SELECT 1 FROM sqlite_sequence").fetchone():
                raise InputError(f"There is already a project called '{self.name}'. Choose another name.")
            last = connection.execute("SELECT id, digest FROM imports ORDER BY id DESC").fetchone()
            repeated = bool(last) and last[1] == hashlib.sha256(content).hexdigest()
            import_id = last[0] if repeated else self._put(connection, tidy, content)
            if not repeated:
                self._log(connection, "added", import_id, asdict(matching if stored else _UNASKED))
            self._edit(connection, stated, None if first else import_id)
        return None if repeated else import_id

    def export(self, name: str) -> pd.DataFrame | None:
        """The tidy table of the last import of this name, if there is one."""
        with transaction(self.path) as connection:
            return _named(connection, name)[1]

    def revise(self, name: str, change: Callable[[pd.DataFrame | None], Tidy | None], settings: Stated = None) -> None:
        """Put what `change` makes of the import called `name` in its place; None stands for no such import.

        No other writer comes between the reading and the writing. It is for scores that are typed in.
        """
        with transaction(self.path, create=True) as connection:
            import_id, before = _named(connection, name)
            tidy = change(before)
            if tidy is None:
                if import_id:
                    self._take_out(connection, import_id)
            elif before is None or _packed(Tidy(before, ())) != _packed(tidy):
                kind = "revised" if import_id else "added"
                self._log(connection, kind, self._put(connection, tidy, _packed(tidy), name, import_id), {})
            self._edit(connection, _as_edits(settings), None)

    def undo(self, import_id: int) -> None:
        """Leave the project as if this export, and the settings that came with it, had never been added."""
        with transaction(self.path, write=True) as connection:
            self._take_out(connection, import_id)

    def imports(self, ratings: Ratings | None = None) -> pd.DataFrame:
        """A row per import: id, name, added, author, rows.

        Given the project's ratings, also how many rows are `used`, `left_out` or `repeated` from an earlier import,
        which add up to `rows`, and how many earlier scores it `corrected`.
        """
        imports = self._table("SELECT id, name, added, author, rows FROM imports ORDER BY id")
        if ratings is None:
            return imports
        fixed = corrections(ratings)["new_source"]
        sources = {"used": ratings.table["source"], "left_out": ratings.excluded["source"], "corrected": fixed}
        counts = {name: _per_import(source, imports["id"]) for name, source in sources.items()}
        return imports.assign(**counts, repeated=imports["rows"] - counts["used"] - counts["left_out"])

    def settings(self) -> Settings:
        if not self.exists():
            return Settings()
        with transaction(self.path) as connection:
            return self._settings(connection)

    def change_settings(self, old: Settings, new: Settings) -> None:
        """Store what differs between the two. What a colleague has changed meanwhile stands, even in the same list."""
        with transaction(self.path, write=True) as connection:
            self._edit(connection, edits(old, new), None)

    def notes(self) -> pd.DataFrame:
        """The review log, oldest first: id, the fields of `Note`, and written."""
        return self._table("SELECT * FROM notes ORDER BY id")

    def add_note(self, note: Note) -> None:
        """An entry that is already in the log, word for word, is not added again."""
        fields = asdict(note)
        same = " AND ".join(f"{name} = :{name}" for name in fields)
        with transaction(self.path, write=True) as connection:
            connection.execute(
                "INSERT INTO notes SELECT NULL, :rater, :item, :effect, :action, :done, :text, :author, :written "
                f"WHERE NOT EXISTS (SELECT 1 FROM notes WHERE {same})",
                fields | {"written": _now()},
            )

    def remove_note(self, note_id: int) -> None:
        with transaction(self.path, write=True) as connection:
            connection.execute("DELETE FROM notes WHERE id = ?", (note_id,))

    def _table(self, query: str) -> pd.DataFrame:
        with transaction(self.path) as connection:
            cursor = connection.execute(query)
            return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])

    def _settings(self, connection: sqlite3.Connection) -> Settings:
        try:
            return stored_settings(connection)
        except ValueError as error:
            raise InputError(f"'{self.path.name}' is damaged, or needs a newer Raterscope. {error}") from error

    def _edit(self, connection: sqlite3.Connection, changes: Sequence[Edit], import_id: int | None) -> None:
        """What an import only says again is kept too: it must hold if the import that first said it is undone."""
        before = self._settings(connection)
        after = edited(before, changes)
        for edit in changes:
            changed = getattr(before, edit.name) != getattr(after, edit.name)
            if changed or import_id:
                self._log(connection, "set" if changed else "restated", import_id, edit)

    def _log(self, connection: sqlite3.Connection, kind: str, import_id: int | None, detail: Any) -> None:
        row = (_now(), self.author, self._writer, kind, import_id, json.dumps(detail))
        connection.execute("INSERT INTO history VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)

    def _put(
        self, connection: sqlite3.Connection, tidy: Tidy, content: bytes, name: str = "", import_id: int | None = None
    ) -> int | None:
        name, digest = name or ", ".join(tidy.table["source"].unique()), hashlib.sha256(content).hexdigest()
        row = (import_id, name, _now(), self.author, tidy.count, json.dumps(tidy.notes), digest, content)
        return connection.execute("REPLACE INTO imports VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid

    def _take_out(self, connection: sqlite3.Connection, import_id: int) -> None:
        if not connection.execute("DELETE FROM imports WHERE id = ?", (import_id,)).rowcount:
            raise InputError(f"The project has no import {import_id}. It may have been undone already.")
        connection.execute("DELETE FROM history WHERE import_id = ?", (import_id,))
        self._log(connection, "undone", import_id, {})


def import_receipt(project: Project, import_id: int | None) -> str:
    """What became of an export's ratings, for whoever added it."""
    if import_id is None:
        return "This is the export that was added last, so nothing was added."
    ratings = project.ratings()
    for row in project.imports(ratings).query("id == @import_id").itertuples():
        own = ratings.excluded["source"].astype(str).str.startswith(f"{import_id}: ")
        reasons = ", ".join(ratings.excluded.loc[own, "reason"].unique())
        return (
            f"Import {import_id}: {counted(row.rows, 'rating')} read, {row.used:,} used, "
            f"{row.repeated:,} already there, {row.left_out:,} left out{reasons and f' ({reasons})'}. "
            f"{counted(row.corrected, 'earlier score')} corrected. "
            f"The project now has {counted(len(ratings), 'rating')}."
        )
    return f"Import {import_id} was added, and has been taken out again."


def _as_edits(stated: Stated) -> Sequence[Edit]:
    return edits(Settings(), stated) if isinstance(stated, Settings) else stated or ()


def _stored(connection: sqlite3.Connection) -> list[Any]:
    return connection.execute(
        "SELECT imports.id, ratings, remarks, detail FROM imports "
        "LEFT JOIN history ON import_id = imports.id AND kind = 'added' ORDER BY imports.id"
    ).fetchall()


def _exports(stored: list[Any]) -> Iterator[tuple[pd.DataFrame, Matching]]:
    for import_id, content, _, answers in stored:
        yield _numbered(_unpacked(content, import_id), import_id), _matching(answers)


def _matching(answers: str | None) -> Matching:
    return Matching(**json.loads(answers or "{}"))


def _named(connection: sqlite3.Connection, name: str) -> tuple[int | None, pd.DataFrame | None]:
    found = connection.execute("SELECT id, ratings FROM imports WHERE name = ? ORDER BY id DESC", (name,)).fetchone()
    return (found[0], _unpacked(found[1], found[0])) if found else (None, None)


def _packed(tidy: Tidy) -> bytes:
    return tidy.table[list(TIDY_COLUMNS)].to_parquet(index=False, compression="zstd")


def _unpacked(content: bytes, import_id: int) -> pd.DataFrame:
    try:
        table = pd.read_parquet(io.BytesIO(content))
    except (OSError, ValueError) as error:
        raise InputError(f"Import {import_id} is damaged. Undo it and add its export again.") from error
    # An export that is older than a column lacks it.
    return table.assign(**{name: cells.constant("", len(table)) for name in TIDY_COLUMNS if name not in table})


def _numbered(table: pd.DataFrame, import_id: int | str) -> pd.DataFrame:
    """Every night's export may have the same file name, so a source starts with its import's id."""
    source = table["source"].array
    return table.assign(source=cells.relabel(source, f"{import_id}: " + source.categories))


def _per_import(source: pd.Series, ids: pd.Series) -> np.ndarray:
    counts = source.value_counts()
    by_id = counts.groupby([label.partition(":")[0] for label in counts.index]).sum()
    return by_id.reindex(ids.astype("str"), fill_value=0).to_numpy()


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
