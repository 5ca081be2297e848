"""`Settings`: every group of options in one flat record, with its validation and its TOML form."""

import tomllib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, Self

import msgspec

from hrm_engine.errors import InputError
from hrm_engine.settings.cuts import CutScores
from hrm_engine.settings.drift import DriftRules
from hrm_engine.settings.flags import FlagRules
from hrm_engine.settings.model import ModelOptions
from hrm_engine.settings.qualifying import Qualifying
from hrm_engine.settings.reading import ReadingOptions
from hrm_engine.settings.targets import Targets

# What is settled by the time that a stage runs, and the call that settles it.
_EARLIER: dict[str, dict[type, str]] = {
    "fit": {ReadingOptions: "read_ratings"},
    "monitor": {ReadingOptions: "read_ratings", ModelOptions: "fit"},
}


@dataclass(frozen=True, kw_only=True)
class Settings(CutScores, Qualifying, Targets, DriftRules, FlagRules, ModelOptions, ReadingOptions):
    """How to read a file, fit the model and raise flags. Each field is a key of the settings file."""

    def to_dict(self) -> dict[str, Any]:
        return msgspec.to_builtins(self)

    def replace(self, **changes: Any) -> Self:
        """A checked copy with some fields changed."""
        known = [field.name for field in fields(self)]
        if unknown := sorted(set(changes) - set(known)):
            raise InputError(f"There is no setting called '{unknown[0]}'. The settings are: {', '.join(known)}.")
        try:
            return msgspec.convert(self.to_dict() | changes, type(self), strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"A setting has a value that cannot be used: {error}.".replace("$.", "")) from error

    def for_stage(self, stage: Literal["fit", "monitor"], given: Self | None, **options: Any) -> Self:
        """The settings of the next stage: `given`, then `options`, with the earlier stages' kept as they are here.

        An earlier stage's setting that `given` leaves at its default is no change. Any change to one is refused.
        """
        wanted, defaults, kept = (given or self).replace(**options), type(self)(), {}
        for group, call in _EARLIER[stage].items():
            for name in (field.name for field in fields(group)):
                kept[name], value = getattr(self, name), getattr(wanted, name)
                if value != kept[name] and (name in options or value != getattr(defaults, name)):
                    raise InputError(f"The setting '{name}' cannot change at this stage. Give it to {call}().")
        return wanted.replace(**kept)

    def to_toml(self) -> str:
        """The settings file: only what differs from the defaults."""
        defaults = type(self)().to_dict()
        changed = {name: value for name, value in self.to_dict().items() if value != defaults[name]}
        return msgspec.toml.encode(changed).decode()

    @classmethod
    def from_toml(cls, content: bytes) -> Self:
        try:
            return cls().replace(**tomllib.loads(content.decode("utf-8-sig")))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"The settings file is not UTF-8 TOML: {error}. Correct it or save it again.") from error

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            return cls.from_toml(Path(path).read_bytes())
        except OSError as error:
            raise InputError(f"The settings file '{path}' cannot be opened: {error.strerror}.") from error
