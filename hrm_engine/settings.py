"""`Settings`: the one record of a user's choices, for Python, the command line, the settings file and cache keys."""

import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta

from hrm_engine.errors import InputError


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


MOST_CLASSES = 30


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """Options that choose the model."""

    prior: Literal["pooled", "paper", "none"] = "pooled"
    traits: Literal["auto", "joint", "separate"] = "auto"
    item_model: Literal["gpcm", "pcm", "grm"] = "gpcm"
    link: Literal["logit", "probit"] = "logit"
    distances: Literal["equal", "unequal"] = "equal"  # between classes; unequal ones serve only to compare fit
    classes: Annotated[int, Meta(ge=2, le=MOST_CLASSES)] | None = None  # M; by default, each item's number of scores
    bayes_raters: Annotated[float, Meta(ge=0, le=1000)] = 1.0  # the paper's B1
    bayes_classes: Annotated[float, Meta(ge=0, le=1000)] = 1.0  # the paper's B2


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


@dataclass(frozen=True, kw_only=True)
class DriftRules:
    """How time is divided, and when a change raises a flag."""

    period: Literal["auto", "hour", "day", "week", "month"] = "auto"  # for dates; numbered periods stay as they are
    drift_size: Annotated[float, Meta(gt=0, le=10)] = 0.2  # the smallest change in leniency worth a flag, in points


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


QUALIFYING_EXACT = {2: 0.90, 3: 0.80, 4: 0.70, 5: 0.70, 6: 0.70}  # NAEP's qualifying sets, by scores on the scale
LONG_SCALE_EXACT = 0.60


@dataclass(frozen=True, kw_only=True)
class Qualifying:
    """The rule that a trainee must meet."""

    qualifying_target: Target | None = None  # the share of a set that must match the key; by default follows the scale
    qualifying_far_misses: Annotated[int, Meta(ge=0)] | None = None  # most scores over a point off, on each trait
    qualifying_traits: Literal["every", "mean"] = "every"  # what must reach the share
    qualifying_attempts: Annotated[int, Meta(ge=1)] | None = None  # the tries that count; by default all
    qualifying_papers: Annotated[int, Meta(ge=1)] | None = None  # a set's length, where it is not the whole key


@dataclass(frozen=True, kw_only=True)
class CutScores:
    """What is done with the scores: cuts on an examinee's total, rereads, and comparisons of subgroups."""

    cut_scores: tuple[float, ...] = ()  # a total at or above a cut reaches it
    total_items: tuple[str, ...] = ()  # the items that the total adds up; all of them if none is named
    reread_budget: Annotated[int, Meta(ge=1)] | None = None  # 5% of the responses if it is not set
    smallest_group: Annotated[int, Meta(ge=5)] = 30  # a subgroup's examinees that a rater shares, for a comparison


# What is settled by the time that a stage runs, and the call that settles it.
_EARLIER: dict[str, dict[type, str]] = {
    "fit": {ReadingOptions: "read_ratings"},
    "monitor": {ReadingOptions: "read_ratings", ModelOptions: "fit"},
}


@dataclass(frozen=True, kw_only=True)
class Settings(CutScores, Qualifying, Targets, DriftRules, FlagRules, ModelOptions, ReadingOptions):
    """How to read a file, fit the model and raise flags. Each field is a key of the settings file."""

    @property
    def required_probability(self) -> float:
        """What every flag must reach. Only the pooled prior knows that most raters are sound, so without it the same
        error rate takes more evidence."""
        pooled = self.prior == "pooled"
        return self.flag_probability if pooled else 1 - (1 - self.flag_probability) / UNPOOLED_CAUTION

    @property
    def bias_probability(self) -> float:
        """A bias shows only in part of a rater's work and harms one group, so it is watched on twice a flag's doubt."""
        return max(round(1 - 2 * (1 - self.flag_probability), 12), min(self.flag_probability, 0.5))

    @property
    def act_probability(self) -> float:
        """A call to act allows half the doubt that a flag does."""
        return round(1 - (1 - self.required_probability) / 2, 12)

    def to_dict(self) -> dict[str, Any]:
        return msgspec.to_builtins(self)

    def replace(self, **changes: Any) -> Self:
        """A checked copy with some fields changed."""
        known = [one.name for one in fields(self)]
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
            for name in (one.name for one in fields(group)):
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
