"""Where saved projects are kept, and how a name becomes a file there."""

import os
import re
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from hrm_engine.errors import InputError
from hrm_engine.projects.database import SUFFIX
from hrm_engine.projects.store import Project

NAME_BYTES = 200  # file systems allow 255, and the journal's name is longer
SQLITE_HEADER = b"SQLite format 3\0"


def projects_folder() -> Path:
    return Path(os.environ.get("RATERSCOPE_PROJECTS") or user_data_path("raterscope", appauthor=False) / "projects")


def named_project(name: str) -> Project:
    """The project of this name, which need not exist yet. No name leads outside the folder."""
    stem = re.sub(r'^\.|[\x00-\x1f%/\\:*?"<>|]', lambda match: f"%{ord(match[0]):02X}", name.strip())
    if not stem:
        raise InputError("Give the project a name.")
    if len(stem.encode()) > NAME_BYTES:
        raise InputError("That name is too long for a project. Use a shorter one.")
    return Project(projects_folder() / f"{stem}{SUFFIX}")


def project_at(given: str) -> Project:
    """The project that a name or a path stands for. "Essays 2025/26" is a name, unless there is such a folder."""
    path = Path(given)
    if path.suffix == SUFFIX or path.anchor or given.startswith(("./", "../", ".\\", "..\\")) or path.is_file():
        return Project(path)
    named = named_project(given)
    return Project(path) if len(path.parts) > 1 and path.parent.is_dir() and not named.exists() else named


def is_project(path: str | Path) -> bool:
    """Whether a file is to be opened as a project, by its suffix or its first bytes."""
    path = Path(path)
    if path.suffix == SUFFIX or not path.is_file():
        return path.suffix == SUFFIX
    with path.open("rb") as file:
        return file.read(len(SQLITE_HEADER)) == SQLITE_HEADER


def saved_projects() -> list[Project]:
    """The last changed first."""
    changed = {}
    for path in projects_folder().glob(f"*{SUFFIX}"):
        with suppress(FileNotFoundError):  # a colleague has just deleted it
            changed[Project(path)] = path.stat().st_mtime
    return [project for project in sorted(changed, key=lambda one: -changed[one]) if project.exists()]
