"""How counts and lists of names are written in messages."""

from collections.abc import Iterable


def quoted(names: Iterable[object], most: int = 8) -> str:
    """'a', 'b' and 3 more."""
    names = list(names)
    shown = ", ".join(f"'{text if len(text) <= 60 else text[:57] + '...'}'" for text in map(str, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"
