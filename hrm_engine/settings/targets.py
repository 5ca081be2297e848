"""Targets and cut-offs for the classical agreement statistics."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

Target = Annotated[float, Meta(ge=0, le=1)]
Limit = Annotated[float, Meta(gt=0, le=10)]

# Shares of exact agreement by the number of scores on the scale. Longer scales have no default.
ITEM_EXACT = {2: 0.85, 3: 0.80, 4: 0.75, 5: 0.75, 6: 0.60}  # NAEP's targets for an item, not for a rater
VALIDITY_EXACT = {2: 0.90, 3: 0.80, 4: 0.80, 5: 0.70, 6: 0.70}


@dataclass(frozen=True, kw_only=True)
class Targets:
    """Targets are shares from 0 to 1. Those left at None follow the length of the item's scale."""

    exact_target: Target | None = None  # with second readers; raters and teams are held to it only if it is set
    adjacent_target: Target | None = None  # within one point of second readers; no default
    validity_target: Target | None = None  # exact agreement with the true scores of validity papers

    smd_cutoff: Limit = 0.15
    qwk_cutoff: Target = 0.70
    sd_ratio_cutoff: Target = 0.85

    engine_agreement: Target = 0.70  # lowest QWK and r between an engine and humans
    engine_drop: Target = 0.10  # in QWK and r, from the human pair's
    engine_smd: Limit = 0.15
    engine_exact_drop: Target | None = None  # in exact agreement, from the human pair's
    engine_size: Annotated[int, Meta(ge=2)] = 100  # the fewest responses, each read by two people, for a pass
    subgroup_smd: Limit = 0.10
    subgroup_size: Annotated[int, Meta(ge=2)] = 100  # smaller subgroups are shown but not judged, and bar a pass
