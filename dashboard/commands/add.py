"""`raterscope add PROJECT FILE`: add an export to a saved project, or start one."""

import argparse

from dashboard.commands import options
from dashboard.commands.reading_options import for_shell
from hrm_engine.errors import InputError
from hrm_engine.projects import Matching, Project, Unmatched
from hrm_engine.projects.folder import project_at
from hrm_engine.projects.history import Edit, edited, edits
from hrm_engine.projects.store import import_receipt
from hrm_engine.ratings import read_tidy
from hrm_engine.ratings.reader.reading import saved_project
from hrm_engine.settings import Settings

AUTHOR = "The command line"
_REPEATS = {"same": True, "new": False}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "project",
        metavar="PROJECT",
        help="a name, for a project that the dashboard lists, or a project file's path; created if need be",
    )
    options.add_input_arguments(parser, required=False)
    parser.add_argument("--undo", metavar="N", type=int, help="take import N out again, and add nothing")
    lacking = parser.add_argument_group("where the export or the project lacks a column")
    lacking.add_argument("--as-item", metavar="ITEM", help="the item of the ratings that name none")
    lacking.add_argument(
        "--repeats", choices=_REPEATS, help="whether ratings that differ only in that column are the same ratings"
    )


def run(arguments: argparse.Namespace) -> None:
    project = Project(project_at(arguments.project).path, AUTHOR)
    if bool(arguments.paths) == (arguments.undo is not None):
        raise InputError("Give PROJECT and then either a FILE to add or --undo N.")
    if arguments.undo is not None:
        project.undo(arguments.undo)
        print(f"Import {arguments.undo} was taken out of {project.path}")
        return
    if any(map(saved_project, arguments.paths)):
        raise InputError("One project cannot be added to another. Give PROJECT first, then the export.")
    saved = project.settings()
    stated = _stated(arguments, saved)
    tidy = read_tidy(arguments.paths, edited(saved, stated))
    try:
        added = project.add(tidy, stated, Matching(arguments.as_item, _REPEATS.get(arguments.repeats)))
    except Unmatched as question:
        lines = [f"  {_options(answer)}\n      {label}" for label, answer in question.choices.items()]
        raise InputError("\n".join([f"{question} Add {'one of these' if lines[1:] else 'this'}:", *lines])) from None
    print(f"{import_receipt(project, added)}\nProject: {project.path}")


def _stated(arguments: argparse.Namespace, saved: Settings) -> list[Edit]:
    """What the options and the settings file say. A nightly job adds to the leaders' lists, and resets nothing."""
    options_alone = argparse.Namespace(**vars(arguments) | {"settings": None})
    stated = edits(Settings(), options.chosen_settings(arguments))
    named = {edit.name for edit in stated}
    to_default = edits(saved, options.chosen_settings(options_alone, saved))
    return [*stated, *(edit for edit in to_default if edit.name not in named)]


def _options(answer: Matching) -> str:
    words = [] if answer.item is None else ["--as-item", answer.item]
    return for_shell(words if answer.same is None else [*words, "--repeats", "same" if answer.same else "new"])
