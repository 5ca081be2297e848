"""The project file: its format, and transactions on it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from hrm_engine.errors import InputError

SUFFIX = ".raterscope"
APPLICATION_ID = 0x52534350  # "RSCP"
FORMAT = 2  # every later version must open this one: tests/projects holds a file of each format
WAIT_SECONDS = 120  # for another writer

FORMAT_1 = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    "PRAGMA user_version = 1",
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
        value TEXT NOT NULL     -- JSON; since format 2 only the start, to which the history is applied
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
HISTORY = """history (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    written TEXT NOT NULL,  -- ISO 8601, UTC
    author TEXT NOT NULL,
    writer TEXT NOT NULL,   -- tells one author's windows apart
    kind TEXT NOT NULL,     -- added, revised, undone, set or restated
    import_id INTEGER,      -- the import that it belongs to, and is undone with
    detail TEXT NOT NULL    -- JSON: a setting's name, old value and new value, or how an import is matched
)"""


class NewerFormat(InputError):
    """The project is sound, but a later Raterscope wrote it."""


@contextmanager
def transaction(path: Path, *, write: bool = False, create: bool = False) -> Iterator[sqlite3.Connection]:
    """All or nothing, even if the process is killed.

    A new file gets its tables, and an older one its migration, with the first write. Reading changes nothing.
    """
    try:
        if create:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)  # SQLite gives its journal the same permissions
        elif not (is_there(path) and path.is_file()):
            raise InputError(f"There is no project at '{path}'. It may have been deleted.")
        with closing(_connect(path)) as connection:
            connection.execute("BEGIN IMMEDIATE" if write or create else "BEGIN")
            if create and not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                for statement in FORMAT_1:
                    connection.execute(statement)
            if _format(connection, path) == 1:
                connection.execute(f"CREATE {'TABLE' if write or create else 'TEMP TABLE'} {HISTORY}")
                if write or create:
                    connection.execute("PRAGMA user_version = 2")
            yield connection
            connection.execute("COMMIT")
    except (sqlite3.DatabaseError, OSError) as error:
        raise InputError(f"'{path.name}' cannot be used as a project: {error}. Nothing was changed.") from error


def remove(path: Path) -> None:
    """Delete a project, sound or damaged, after any import that is under way. Other files are refused."""
    try:
        with transaction(path, write=True):
            pass
    except InputError as error:
        busy = getattr(error.__cause__, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
        if busy or isinstance(error, NewerFormat) or path.suffix != SUFFIX:
            raise
    try:
        for file in (path, path.with_name(f"{path.name}-journal")):
            file.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"'{path.name}' cannot be deleted: {error.strerror}. It may be in use.") from error


def is_there(path: Path) -> bool:
    """Raises OSError where nobody can tell, as in a locked folder. `Path.exists` would say no."""
    try:
        path.stat()
    except FileNotFoundError, NotADirectoryError:
        return False
    return True


def is_blank(path: Path) -> bool:
    """Whether there is no file, or only what is left of a first import that was cut short."""
    if not is_there(path):
        return True
    try:
        with closing(_connect(path)) as connection:
            return not connection.execute("SELECT 1 FROM sqlite_master").fetchone()
    except sqlite3.DatabaseError:
        return False


def address(path: Path) -> str:
    """The URI of an absolute path. SQLite takes a network drive's server only as the start of the path."""
    rest = path.as_uri().removeprefix("file://")
    return f"file://{rest if rest.startswith('/') else '//' + rest}?mode=rw"


def _connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(address(path.resolve()), timeout=WAIT_SECONDS, isolation_level=None, uri=True)
    connection.execute("PRAGMA secure_delete = ON")  # an undone import leaves no trace in the file
    return connection


def _format(connection: sqlite3.Connection, path: Path) -> int:
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise InputError(f"'{path.name}' is not a Raterscope project.")
    if (found := connection.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
        raise NewerFormat(
            f"'{path.name}' has project format {found}, and this Raterscope reads formats up to {FORMAT}. "
            "Install a newer Raterscope to open it."
        )
    return int(found)
