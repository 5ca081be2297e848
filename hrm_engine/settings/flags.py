"""How large and how certain an effect must be to raise a flag."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

UNPOOLED_CAUTION = 8  # holds the false alarms of the other priors at those of the pooled one

Share = Annotated[float, Meta(gt=0, lt=1)]
Size = Annotated[float, Meta(gt=0, le=10)]


@dataclass(frozen=True, kw_only=True)
class FlagRules:
    """Sizes are in classes (t = c / d) from the typical rater, unless the name says otherwise."""

    flag_probability: Share = 0.8
    act_size: Size = 0.25  # the least lean to act on, in standard deviations of the scores
    precision_ratio: Share = 0.7
    spread_size: Size = 0.15
    restriction_size: Size = 0.35
    shift_size: Size = 0.18
    leniency_points: Size = 0.08
    skipped_ratio: Share = 1 / 3
    halo_size: Share = 0.25  # the share of the differences between traits that a rater loses
    least_shared: Annotated[int, Meta(ge=1)] = 10  # ratings that another read or a true score checks
    reference_raters: tuple[str, ...] = ()  # if named, their centre is the typical rater

    @property
    def required_probability(self) -> float:
        """What every flag must reach. Only the pooled prior knows that most raters are sound, so without it the same
        error rate takes more evidence."""
        pooled = getattr(self, "prior", "pooled") == "pooled"
        return self.flag_probability if pooled else 1 - (1 - self.flag_probability) / UNPOOLED_CAUTION

    @property
    def act_probability(self) -> float:
        """A call to act allows half the doubt that a flag does."""
        return round(1 - (1 - self.required_probability) / 2, 12)
