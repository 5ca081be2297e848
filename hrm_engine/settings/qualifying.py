"""The rule that a trainee must meet."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from hrm_engine.settings.targets import Target

QUALIFYING_EXACT = {2: 0.90, 3: 0.80, 4: 0.70, 5: 0.70, 6: 0.70}  # NAEP's qualifying sets, by scores on the scale
LONG_SCALE_EXACT = 0.60


@dataclass(frozen=True, kw_only=True)
class Qualifying:
    qualifying_target: Target | None = None  # the share of a set that must match the key; by default follows the scale
    qualifying_far_misses: Annotated[int, Meta(ge=0)] | None = None  # most scores over a point off, on each trait
    qualifying_traits: Literal["every", "mean"] = "every"  # what must reach the share
    qualifying_attempts: Annotated[int, Meta(ge=1)] | None = None  # the tries that count; by default all
    qualifying_papers: Annotated[int, Meta(ge=1)] | None = None  # a set's length, where it is not the whole key
