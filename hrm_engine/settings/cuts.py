"""What is done with the scores: cuts on an examinee's total, rereads, and comparisons of subgroups."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta


@dataclass(frozen=True, kw_only=True)
class CutScores:
    cut_scores: tuple[float, ...] = ()  # a total at or above a cut reaches it
    total_items: tuple[str, ...] = ()  # the items that the total adds up; all of them if none is named
    reread_budget: Annotated[int, Meta(ge=1)] | None = None  # 5% of the responses if it is not set
    smallest_group: Annotated[int, Meta(ge=5)] = 30  # a subgroup's examinees that a rater shares, for a comparison
