"""The rule that a trainee must meet."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from hrm_engine.settings.targets import Target

QUALIFYING_EXACT = {2: 0.90, 3: 0.80, 4: 0.70, 5: 0.70, 6: 0.70}  # NAEP's qualifying sets


@dataclass(frozen=True, kw_only=True)
class Qualifying:
    qualifying_target: Target | None = None  # exact agreement that passes a calibration round
    qualifying_far_misses: Annotated[int, Meta(ge=0)] | None = None  # most scores over a point off; no default
