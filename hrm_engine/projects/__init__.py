"""Saved projects: a scoring window's exports, settings and review log in one SQLite file."""

from hrm_engine.projects.folder import is_project, named_project, saved_projects
from hrm_engine.projects.matching import Matching, Unmatched
from hrm_engine.projects.store import Note, Project

__all__ = ["Matching", "Note", "Project", "Unmatched", "is_project", "named_project", "saved_projects"]
