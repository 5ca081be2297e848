"""`Project`: what can be read from a project file and written to it."""

import hashlib
import io
import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd

from hrm_engine.errors import InputError
from hrm_engine.projects.database import SUFFIX, is_blank, transaction
from hrm_engine.projects.merge import corrections, merged
from hrm_engine.ratings import TIDY_COLUMNS, Ratings, Tidy, build_ratings, cells
from hrm_engine.settings import Settings
from hrm_engine.wording import counted

SQLITE_HEADER = b"SQLite format 3\0"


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


def is_project(path: str | Path) -> bool:
    path = Path(path)
    if path.suffix == SUFFIX or not path.is_file():
        return path.suffix == SUFFIX
    with path.open("rb") as file:
        return file.read(len(SQLITE_HEADER)) == SQLITE_HEADER


@dataclass(frozen=True)
class Project:
    """Holds nothing but the path, so any number of threads and processes may use one project."""

    path: Path

    @property
    def name(self) -> str:
        return unquote(self.path.stem)

    def exists(self) -> bool:
        return not is_blank(self.path)

    def delete(self) -> None:
        with transaction(self.path, write=True):  # waits for any import, and refuses a file that is no project
            pass
        self.path.unlink(missing_ok=True)

    def revision(self) -> str:
        """Changes whenever the ratings do."""
        with transaction(self.path) as connection:
            digests = connection.execute("SELECT id, digest FROM imports ORDER BY id").fetchall()
        return hashlib.sha256(repr(digests).encode()).hexdigest()

    def ratings(self, settings: Settings | None = None) -> Ratings:
        return self._build(settings or self.settings())

    def add(self, tidy: Tidy, settings: Settings | None = None, author: str = "") -> int | None:
        """Store an export, and any changed settings with it. Returns its id, or None if it is the last one again.

        The first export creates the project.
        """
        before = self.settings()
        settings = settings or before
        self._build(settings, tidy)  # an export that would leave the project unreadable stops here
        content = tidy.table[list(TIDY_COLUMNS)].to_parquet(index=False, compression="zstd")
        digest = hashlib.sha256(content).hexdigest()
        name = ", ".join(tidy.table["source"].unique())
        with transaction(self.path, create=True) as connection:
            _write_settings(connection, before, settings)
            if connection.execute("SELECT digest FROM imports ORDER BY id DESC").fetchone() == (digest,):
                return None
            return connection.execute(
                "INSERT INTO imports VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                (name, _now(), author, len(tidy.table), json.dumps(tidy.notes), digest, content),
            ).lastrowid

    def undo(self, import_id: int) -> None:
        """Leave the project as if this export had never been added."""
        with transaction(self.path, write=True) as connection:
            if not connection.execute("DELETE FROM imports WHERE id = ?", (import_id,)).rowcount:
                raise InputError(f"The project has no import {import_id}. It may have been undone already.")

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
        stored = self._table("SELECT name, value FROM settings")
        try:
            return Settings().replace(**{name: json.loads(value) for name, value in stored.to_numpy()})
        except InputError as error:
            raise InputError(f"'{self.path.name}' may need a newer Raterscope. {error}") from error

    def change_settings(self, old: Settings, new: Settings) -> None:
        """Store what differs between the two, so that a colleague's change to another setting stands."""
        with transaction(self.path, write=True) as connection:
            _write_settings(connection, old, new)

    def notes(self) -> pd.DataFrame:
        """The review log, oldest first: id, the fields of `Note`, and written."""
        return self._table("SELECT * FROM notes ORDER BY id")

    def add_note(self, note: Note) -> None:
        with transaction(self.path, write=True) as connection:
            connection.execute(
                "INSERT INTO notes VALUES (NULL, :rater, :item, :effect, :action, :done, :text, :author, :written)",
                asdict(note) | {"written": _now()},
            )

    def remove_note(self, note_id: int) -> None:
        with transaction(self.path, write=True) as connection:
            connection.execute("DELETE FROM notes WHERE id = ?", (note_id,))

    def _table(self, query: str) -> pd.DataFrame:
        with transaction(self.path) as connection:
            cursor = connection.execute(query)
            return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])

    def _build(self, settings: Settings, new: Tidy | None = None) -> Ratings:
        stored: Sequence[Any] = []
        if new is None or self.exists():
            stored = self._table("SELECT id, remarks, ratings FROM imports ORDER BY id").to_numpy().tolist()
        if new is None and not stored:
            raise InputError("This project has no ratings. Add an export to it.")
        tables = chain(_unpacked(stored), [] if new is None else [_numbered(new.table, "new")])
        remarks = dict.fromkeys(remark for _, listed, _ in stored for remark in json.loads(listed))
        return build_ratings(merged(tables, settings), settings, tuple(remarks))


def _unpacked(stored: Sequence[Any]) -> Iterator[pd.DataFrame]:
    for import_id, _, content in stored:
        try:
            table = pd.read_parquet(io.BytesIO(content))
            later = {name: cells.constant("", len(table)) for name in TIDY_COLUMNS if name not in table}
            yield _numbered(table.assign(**later), import_id)
        except (OSError, ValueError) as error:
            raise InputError(f"Import {import_id} is damaged. Undo it and add its export again.") from error


def _numbered(table: pd.DataFrame, import_id: int | str) -> pd.DataFrame:
    """Every night's export may have the same file name, so a source starts with its import's id."""
    source = table["source"].array
    return table.assign(source=cells.relabel(source, f"{import_id}: " + source.categories))


def _per_import(source: pd.Series, ids: pd.Series) -> np.ndarray:
    counts = source.value_counts()
    by_id = counts.groupby([label.partition(":")[0] for label in counts.index]).sum()
    return by_id.reindex(ids.astype("str"), fill_value=0).to_numpy()


def differences(old: Settings, new: Settings) -> dict[str, Any]:
    before = old.to_dict()
    return {name: value for name, value in new.to_dict().items() if value != before[name]}


def _write_settings(connection: sqlite3.Connection, old: Settings, new: Settings) -> None:
    changed = [(name, json.dumps(value)) for name, value in differences(old, new).items()]
    connection.executemany("REPLACE INTO settings VALUES (?, ?)", changed)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def import_receipt(project: Project, import_id: int | None) -> str:
    if import_id is None:
        return "This is the export that was added last, so nothing was added."
    ratings = project.ratings()
    row = project.imports(ratings).set_index("id").loc[import_id]
    return (
        f"Import {import_id}: {counted(row['rows'], 'rating')} read, {row['used']:,} used, "
        f"{row['repeated']:,} already there, {row['left_out']:,} left out. "
        f"{counted(row['corrected'], 'earlier score')} corrected. "
        f"The project now has {counted(len(ratings), 'rating')}."
    )
