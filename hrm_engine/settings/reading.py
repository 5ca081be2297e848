"""Options that say how to read a ratings file."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from msgspec import Meta


@dataclass(frozen=True)
class Correction:
    """A score cell that reads `value`, and is to be read as `score`."""

    examinee: str
    item: str
    rater: str
    value: str
    score: str


@dataclass(frozen=True, kw_only=True)
class ReadingOptions:
    """What is left at its default is worked out from the file."""

    sheets: tuple[str, ...] = ()  # the sheets of a workbook that hold ratings
    header_row: Annotated[int, Meta(ge=1, le=200)] | None = None
    encoding: str | None = None
    # What each of several files or sheets holds. "key": one that names no rater holds the true scores.
    files: Literal["auto", "parts", "items", "raters", "key"] = "auto"
    layout: Literal[
        "auto",
        "rows",
        "traits",
        "raters",
        "slots",
        "rater-trait",
        "trait-rater",
        "examinees",
        "examinee-trait",
        "trait-examinee",
    ] = "auto"
    columns: dict[str, str] = field(default_factory=dict, hash=False)  # a column's role; "+" joins several
    dates: Literal["auto", "day-first", "month-first"] = "auto"
    reads: dict[str, str] = field(default_factory=dict, hash=False)  # the file's word, and the kind of read

    scale: tuple[float, float] | None = None  # lowest and highest score of every item
    # By item, or "*" for all: "0-3", "1-5 by 0.5" or "low < medium < high". A plain range leaves half
    # points to `half_points`.
    scales: dict[str, str] = field(default_factory=dict, hash=False)
    half_points: Literal["auto", "keep", "drop"] = "auto"
    # The most levels that the model sees. Left out: a scale of over 31 points is cut into 10 bands.
    bands: Annotated[int, Meta(ge=2, le=31)] | None = None
    # True scores that are not in the file: by item, or "*" for all, and then by paper.
    key: dict[str, dict[str, str | int | float]] = field(default_factory=dict, hash=False)
    codes: tuple[str, ...] = ()  # condition codes that would otherwise be read as scores, such as 0
    missing: tuple[str, ...] = ()  # values that mean "no score"
    corrections: tuple[Correction, ...] = ()

    merge: dict[str, str] = field(default_factory=dict, hash=False)  # a spelling of a rater's name, and the name to use
    engines: tuple[str, ...] = ()  # raters that are scoring engines or language models
    people: tuple[str, ...] = ()  # raters that are not, whatever their names suggest
    leave_out: tuple[str, ...] = ()  # raters whose ratings are excluded
    multiple_choice: tuple[str, ...] = ()  # items scored by a key, not by raters
