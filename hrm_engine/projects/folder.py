"""Where saved projects are kept, and how a name becomes a file there."""

import os
import re
from pathlib import Path

from platformdirs import user_data_path

from hrm_engine.errors import InputError
from hrm_engine.projects.database import SUFFIX
from hrm_engine.projects.store import Project

NAME_BYTES = 200  # file systems allow 255, and the journal's name is longer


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


def saved_projects() -> list[Project]:
    """The last changed first."""
    paths = sorted(projects_folder().glob(f"*{SUFFIX}"), key=lambda path: -path.stat().st_mtime)
    return [project for project in map(Project, paths) if project.exists()]
