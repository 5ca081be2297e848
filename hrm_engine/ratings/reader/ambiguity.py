"""A file that can be read in more than one way, with the settings that would settle it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hrm_engine.errors import InputError
from hrm_engine.settings import Settings


@dataclass(frozen=True)
class Choice:
    """One answer: what it means in plain words, and the settings that it changes."""

    label: str
    changes: dict[str, Any]  # by setting; a mapping is added to the one already there


class Ambiguity(InputError):
    """A question about a file. `choices` are its answers, the likeliest first.

    `more` holds the questions that would follow whatever the answer, so that one message can ask them all.

    >>> from hrm_engine.ratings import Upload, read_ratings
    >>> file = Upload("marks.csv", b"task,worker,label\\na,Ann,1\\na,Bob,2\\nb,Ann,3\\nb,Bob,3")
    >>> try:
    ...     read_ratings(file)
    ... except Ambiguity as question:
    ...     print(question.choices[0].label)
    ...     settings = question.settle(Settings(), question.choices[0])
    2 raters ('worker') scored 2 examinees ('task') on 1 item ('label')
    >>> len(read_ratings(file, settings))
    4
    """

    def __init__(self, question: str, choices: Sequence[Choice]) -> None:
        super().__init__(question, choices)
        self.question, self.choices = question, tuple(choices)
        self.more: list[Ambiguity] = []

    def __str__(self) -> str:
        options = [", ".join(f"{name}={value!r}" for name, value in c.changes.items()) for c in self.choices]
        choices = [f"  {choice.label}: {option}" for choice, option in zip(self.choices, options, strict=True)]
        return "\n".join([self.question, *choices, *map(str, self.more)])

    def settle(self, settings: Settings, choice: Choice) -> Settings:
        """`settings` with the answer in them. Read the file again with these."""
        return settings.replace(**together(settings.to_dict(), choice.changes))


def together(*changes: dict[str, Any]) -> dict[str, Any]:
    """Changes to settings, made one after the other."""
    found: dict[str, Any] = {}
    for name, value in (change for each in changes for change in each.items()):
        found[name] = found.get(name, {}) | value if isinstance(value, dict) else value
    return found
