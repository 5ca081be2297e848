"""`raterscope add PROJECT FILE`: add an export to a saved project, or start one."""

import argparse
from pathlib import Path

from dashboard.commands import options
from hrm_engine.errors import InputError
from hrm_engine.projects import Project, is_project, named_project
from hrm_engine.projects.database import SUFFIX
from hrm_engine.projects.store import import_receipt
from hrm_engine.ratings import read_tidy


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "project",
        metavar="PROJECT",
        help="a name, for a project that the dashboard lists, or a project file's path; created if need be",
    )
    options.add_input_arguments(parser, required=False)
    parser.add_argument("--undo", metavar="N", type=int, help="take import N out again, and add nothing")


def run(arguments: argparse.Namespace) -> None:
    project = _project(arguments.project)
    if bool(arguments.paths) == (arguments.undo is not None):
        raise InputError("Give PROJECT and then either a FILE to add or --undo N.")
    if arguments.undo is not None:
        project.undo(arguments.undo)
        print(f"Import {arguments.undo} was taken out of {project.path}")
        return
    if any(map(is_project, arguments.paths)):
        raise InputError("One project cannot be added to another. Give PROJECT first, then the export.")
    settings = options.chosen_settings(arguments, project.settings())
    added = project.add(read_tidy(arguments.paths, settings), settings)
    print(f"{import_receipt(project, added)}\nProject: {project.path}")


def _project(given: str) -> Project:
    path = Path(given)
    is_path = path.suffix == SUFFIX or path.name != given or path.is_file()
    return Project(path) if is_path else named_project(given)
