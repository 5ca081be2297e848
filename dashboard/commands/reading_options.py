"""The command line's options for reading a ratings file. Each sets the field of `Settings` that it is named after."""

import argparse
import re
import shlex
import sys
from collections.abc import Iterable
from typing import Any, get_args, get_type_hints

from hrm_engine.errors import InputError
from hrm_engine.ratings import Ambiguity
from hrm_engine.ratings.scales import scale_settings
from hrm_engine.settings import Settings

_CHOICES = {
    "layout": "a rating per row, or a column per trait, rater or examinee, or rater and score slots",
    "files": "whether each of several files or sheets is a part of one table, one item, one rater or the key",
    "dates": "the order in dates such as 01/02/2026",
    "half_points": "whether a score such as 2.5 is on the scale",
}
# By setting: the option, which may be given many times, what it takes, and its help.
_LISTS = {
    "sheets": ("--sheet", "NAME", "a workbook's sheet that holds ratings"),
    "codes": ("--code", "VALUE", "a condition code that looks like a score, such as 0"),
    "missing": ("--missing", "VALUE", "a value that means no score"),
    "engines": ("--engine", "RATER", "a rater that is a scoring engine"),
    "people": ("--person", "RATER", "a rater that is no engine, whatever the name suggests"),
    "leave_out": ("--leave-out", "RATER", "a rater whose ratings are left out"),
    "multiple_choice": ("--multiple-choice", "ITEM", "an item scored by a key"),
}
_MAPPINGS = {
    "columns": ("--column", "NAME=ROLE", "a column's role, such as examinee, item, rater, score, group or ignore"),
    "scales": ("--item-scale", "ITEM=SCALE", "one item's scale; * stands for all items"),
    "reads": ("--read", "WORD=KIND", "the kind of read that a word in the file stands for"),
    "merge": ("--merge", "SPELLING=RATER", "take two spellings as one rater"),
}
_CORRECTION = ("examinee", "item", "rater", "value", "score")


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the file", "What is not stated is worked out from the file.")
    group.add_argument("--scale", help="every item's scale: 1-5, '1-5 by 0.5' or 'low < medium < high'")
    group.add_argument("--header-row", type=int, metavar="N", help="the row that holds the column names")
    group.add_argument("--bands", type=int, metavar="N", help="bands for the model on a long scale (default: 10)")
    group.add_argument("--encoding", metavar="NAME", help="the text's encoding, such as cp1250")
    group.add_argument("--key", action="append", metavar="PAPER=SCORE", help="a paper's true score (repeatable)")
    group.add_argument(
        "--correct",
        action="append",
        nargs=5,
        metavar=tuple(map(str.upper, _CORRECTION)),
        help="read a cell's VALUE as SCORE",
    )
    types = get_type_hints(Settings)
    for setting, text in _CHOICES.items():
        group.add_argument(_option(setting), choices=get_args(types[setting]), help=text)
    for setting, (option, takes, text) in (_LISTS | _MAPPINGS).items():
        group.add_argument(option, dest=setting, action="append", metavar=takes, help=f"{text} (repeatable)")


def reading_changes(args: argparse.Namespace, settings: Settings | None = None) -> dict[str, Any]:
    """The options given, for `Settings.replace`. Roles and the like add to those of `settings`, the settings file."""
    settings = settings or Settings()
    plain = ("header_row", "bands", "encoding", *_CHOICES, *_LISTS)
    changes = {name: value for name in plain if (value := getattr(args, name)) is not None}
    if args.scale is not None:
        changes |= scale_settings(args.scale, {})
    if args.key:
        papers = dict(_pair("--key", "PAPER=SCORE", text) for text in args.key)
        changes["key"] = settings.key | {"*": settings.key.get("*", {}) | papers}
    if args.correct:
        added = [dict(zip(_CORRECTION, parts, strict=True)) for parts in args.correct]
        changes["corrections"] = [*settings.to_dict()["corrections"], *added]
    for name, (option, takes, _) in _MAPPINGS.items():
        if given := getattr(args, name):
            changes[name] = changes.get(name, getattr(settings, name)) | dict(
                _pair(option, takes, text) for text in given
            )
    return changes


def explain(error: InputError) -> str:
    """The message for standard error. An ambiguous file gets the options that would settle it."""
    if not isinstance(error, Ambiguity):
        return str(error)
    lines = [f"{error.question} Add the options for your answer:"]
    for choice in error.choices:
        words = [word for setting, value in choice.changes.items() for word in _arguments(setting, value)]
        lines += [f"  {choice.label}", f"      {for_shell(words)}"]
    return "\n".join([*lines, *map(explain, error.more)])


def for_shell(words: Iterable[str]) -> str:
    """Words to paste into a command. Double quotes, where they are enough, suit cmd, PowerShell and sh alike."""

    def quoted(word: str) -> str:
        if re.fullmatch(r"[\w+=:./-]+", word):
            return word
        if not re.search(r'["$`\\!]', word):
            return f'"{word}"'
        if sys.platform != "win32":
            return shlex.quote(word)
        # PowerShell, which is the usual shell there, expands $ and ` inside double quotes.
        return (
            "'{}'".format(word.replace("'", "''"))
            if re.search("[$`]", word)
            else '"{}"'.format(word.replace('"', '""'))
        )

    return " ".join(map(quoted, words))


def _option(setting: str) -> str:
    named = _LISTS | _MAPPINGS
    return named[setting][0] if setting in named else "--" + setting.replace("_", "-")


def _arguments(setting: str, value: Any) -> list[str]:
    if isinstance(value, dict):
        value = [f"{name}={text}" for name, text in value.items()]
    option = _option(setting)
    texts = [value] if isinstance(value, str) else value
    return [word for text in texts for word in ([f"{option}={text}"] if text.startswith("-") else [option, text])]


def _pair(option: str, takes: str, text: str) -> tuple[str, str]:
    name, sign, value = text.rpartition("=")
    if not sign:
        raise InputError(f"{option} takes {takes}, and '{text}' has no '='.")
    return name, value
