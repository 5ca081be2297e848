"""The arguments that commands share, and the ratings and settings that they stand for."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import get_args, get_type_hints

from dashboard.commands.reading_options import add_reading_options, reading_changes
from dashboard.runtime.sources import Source, from_files, project_source
from hrm_engine.errors import InputError
from hrm_engine.ratings import read_ratings
from hrm_engine.ratings.periods import span
from hrm_engine.ratings.reader.reading import saved_project
from hrm_engine.ratings.record import Ratings
from hrm_engine.settings import Settings

_MODEL_CHOICES = {
    "prior": "pooled lets raters with few essays borrow from the pool; paper uses Bayes constants",
    "traits": "fit an examinee's items together, or each alone where one rater scores several",
    "item_model": "generalized partial credit, partial credit or graded response",
    "link": "logistic or normal raters",
}


def add_input_arguments(parser: argparse.ArgumentParser, *, required: bool = True) -> None:
    """FILE, --settings, and the options for reading and for the model."""
    parser.add_argument(
        "paths", metavar="FILE", type=Path, nargs="+" if required else "*", help="ratings files, or a saved project"
    )
    parser.add_argument("--settings", metavar="FILE", type=Path, help="a settings file; options given here overrule it")
    add_reading_options(parser)
    model = parser.add_argument_group("the model")
    hints = get_type_hints(Settings)
    for name, meaning in _MODEL_CHOICES.items():
        explained = f"{meaning} (default: {getattr(Settings(), name)})"
        model.add_argument(f"--{name.replace('_', '-')}", choices=get_args(hints[name]), help=explained)
    model.add_argument("--classes", metavar="M", type=int, help="latent classes (default: one for each score)")
    model.add_argument("--bayes-raters", metavar="B1", type=float, help="the Bayes constant for raters (default: 1)")
    model.add_argument("--bayes-classes", metavar="B2", type=float, help="the Bayes constant for classes (default: 1)")


def chosen_settings(arguments: argparse.Namespace, saved: Settings | None = None) -> Settings:
    """The settings file, or else those saved with a project, overruled by the options."""
    base = Settings.load(arguments.settings) if arguments.settings else saved or Settings()
    given = {name: getattr(arguments, name) for name in (*_MODEL_CHOICES, "classes", "bayes_raters", "bayes_classes")}
    model = {name: value for name, value in given.items() if value is not None}
    return base.replace(**reading_changes(arguments, base), **model)


def chosen_source(arguments: argparse.Namespace) -> Source:
    """The files or the project, with the settings to use."""
    project = saved_project(arguments.paths)
    source = project_source(project) if project else from_files(arguments.paths)
    return replace(source, settings=chosen_settings(arguments, source.settings))


def add_span_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--last", metavar="N", type=int, help="use only the ratings of the last N days or periods")


def chosen_span(ratings: Ratings, arguments: argparse.Namespace) -> Ratings:
    if arguments.last is not None and arguments.last < 1:
        raise InputError(f"--last takes a number of days or periods from 1 up, not {arguments.last}.")
    return span(ratings, arguments.last)


def chosen_ratings(arguments: argparse.Namespace) -> Ratings:
    """The ratings of FILE and --last. Their `settings` are those to fit and flag with."""
    return chosen_span(read_ratings(arguments.paths, chosen_source(arguments).settings), arguments)
