"""Saved projects: a scoring window's exports, settings and review log in one SQLite file."""

from hrm_engine.projects.folder import named_project, saved_projects
from hrm_engine.projects.store import Note, Project, is_project

__all__ = ["Note", "Project", "is_project", "named_project", "saved_projects"]
