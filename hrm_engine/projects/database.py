"""The project file: its format, and transactions on it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from hrm_engine.errors import InputError

SUFFIX = ".raterscope"
APPLICATION_ID = 0x52534350  # "RSCP"
FORMAT = 1  # every later version must open this one: tests/projects holds a file of each format
WAIT_SECONDS = 120  # for another writer

SCHEMA = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
    """CREATE TABLE imports (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL,
        added TEXT NOT NULL,    -- ISO 8601, UTC
        author TEXT NOT NULL,
        rows INTEGER NOT NULL,
        remarks TEXT NOT NULL,  -- JSON list: what the reader decided
        digest TEXT NOT NULL,   -- SHA-256 of ratings
        ratings BLOB NOT NULL   -- Parquet: a row per rating, cells as text
    )""",
    """CREATE TABLE settings (
        name TEXT PRIMARY KEY,
        value TEXT NOT NULL     -- JSON
    )""",
    """CREATE TABLE notes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        rater TEXT NOT NULL,
        item TEXT NOT NULL,     -- empty for all items
        effect TEXT NOT NULL,
        action TEXT NOT NULL,
        done TEXT NOT NULL,     -- when: an ISO date, or a period's number
        text TEXT NOT NULL,
        author TEXT NOT NULL,
        written TEXT NOT NULL   -- ISO 8601, UTC
    )""",
)


@contextmanager
def transaction(path: Path, *, write: bool = False, create: bool = False) -> Iterator[sqlite3.Connection]:
    """All or nothing, even if the process is killed. A new file gets its tables in its first transaction."""
    try:
        if create:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)  # SQLite gives its journal the same permissions
        elif not path.is_file():
            raise InputError(f"There is no project at '{path}'. It may have been deleted.")
        with closing(_connect(path)) as connection:
            connection.execute("BEGIN IMMEDIATE" if write or create else "BEGIN")
            if create and not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                for statement in SCHEMA:
                    connection.execute(statement)
            _check_format(connection, path)
            yield connection
            connection.execute("COMMIT")
    except (sqlite3.DatabaseError, OSError) as error:
        raise InputError(f"'{path.name}' cannot be used as a project: {error}. Nothing was changed.") from error


def is_blank(path: Path) -> bool:
    """Whether there is no file, or only what is left of a first import that was cut short."""
    if not path.exists():
        return True
    try:
        with closing(_connect(path)) as connection:
            return not connection.execute("SELECT 1 FROM sqlite_master").fetchone()
    except sqlite3.DatabaseError:
        return False


def _connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", WAIT_SECONDS, isolation_level=None, uri=True)
    connection.execute("PRAGMA secure_delete = ON")  # an undone import leaves no trace in the file
    return connection


def _check_format(connection: sqlite3.Connection, path: Path) -> None:
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise InputError(f"'{path.name}' is not a Raterscope project.")
    if (found := connection.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
        raise InputError(
            f"'{path.name}' has project format {found}, and this Raterscope reads formats up to {FORMAT}. "
            "Install a newer Raterscope to open it."
        )
