"""A file that can be read in more than one way, with the settings that would settle it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hrm_engine.errors import InputError
from hrm_engine.settings import Settings


@dataclass(frozen=True)
class Choice:
    label: str
    value: Any  # of the setting; a mapping is added to the one already there


class Ambiguity(InputError):
    """`question` is for people; each of `choices` is a value of the setting named `setting`.

    `more` holds the questions that would follow whatever the answer, so that one message can ask them all.
    """

    def __init__(self, question: str, setting: str, choices: Sequence[Choice]) -> None:
        super().__init__(question, setting, choices)
        self.question, self.setting, self.choices = question, setting, tuple(choices)
        self.more: list[Ambiguity] = []

    def __str__(self) -> str:
        choices = [f"  {self.setting}={choice.value!r}: {choice.label}" for choice in self.choices]
        return "\n".join([self.question, *choices, *map(str, self.more)])

    def settle(self, settings: Settings, choice: Choice) -> Settings:
        value = getattr(settings, self.setting) | choice.value if isinstance(choice.value, dict) else choice.value
        return settings.replace(**{self.setting: value})
