"""How counts and lists of names are written in messages, and how a result describes itself."""

import html
import inspect
from collections.abc import Iterable
from functools import cached_property

import pandas as pd


def quoted(names: Iterable[object], most: int = 8) -> str:
    """'a', 'b' and 3 more."""
    names = list(names)
    shown = ", ".join(f"'{text if len(text) <= 60 else text[:57] + '...'}'" for text in map(str, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


class Summarised:
    """For a result that is a dataclass with `repr=False`: it prints a few lines, as text and in a notebook."""

    def _summary(self) -> list[str]:
        """What the result is about, then a line or two on what it found."""
        raise NotImplementedError

    def _lines(self) -> list[str]:
        """Also where to look next: the tables that it holds or can make, which are named and not computed."""
        kind = type(self)
        hints = {name: hint for parent in kind.__mro__ for name, hint in inspect.get_annotations(parent).items()}
        for name, member in inspect.getmembers(kind, lambda one: isinstance(one, property | cached_property)):
            hints[name] = inspect.get_annotations(getattr(member, "fget", None) or member.func).get("return")
        tables = [f".{name}" for name, hint in hints.items() if hint is pd.DataFrame and not name.startswith("_")]
        first, *rest = self._summary()
        return [f"{kind.__name__}: {first}", *rest, *([f"Tables: {' '.join(tables)}"] if tables else [])]

    def __repr__(self) -> str:
        return "\n  ".join(self._lines())

    def _repr_html_(self) -> str:
        first, *rest = map(html.escape, self._lines())
        return "<br>".join([f"<b>{first}</b>", *rest])
