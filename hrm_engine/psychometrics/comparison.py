"""`compare`: models side by side, with only the comparisons that are valid."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from hrm_engine.errors import InputError
from hrm_engine.model.fitting import Fit
from hrm_engine.model.processes import side_by_side
from hrm_engine.model.stages import Progress, no_progress
from hrm_engine.psychometrics.variants import RATINGS_EACH, Measured, Score, Variant, neighbours
from hrm_engine.ratings.groups import rater_groups
from hrm_engine.wording import Summarised, counted

# By reason: whether AIC and BIC can be set against the first model's, and why.
VERDICTS = {
    "other_ratings": ("no", "Fitted to other ratings."),
    "no_overlap": ("no", "No response was read twice, so the models cannot be told apart."),
    "stages": ("no", "One model was fitted item by item, and the other jointly."),
    "too_few": ("no", f"A model has fewer than {RATINGS_EACH} ratings for each parameter."),
    "not_converged": ("no", "A fit did not converge."),
    "held": ("approximate", "The raters are held at their item-by-item estimates."),
    "": ("yes", ""),
}
NESTED = {"item_model": ("pcm", "gpcm"), "distances": ("equal", "unequal")}  # restricted, then general
TEST_COLUMNS = ["restricted", "general", "difference", "chi_square", "df", "p", "valid"]
LARGE = 100_000  # ratings, from which one fit keeps the cores busy, and further processes would only take memory

SELECTABLE = ("item_model", "link", "classes")  # the settings that a recommendation may change
# Gaps in AIC, after Burnham and Anderson's rule of thumb.
LEVEL_GAP = 2  # under it, two models fit alike
CLEAR_GAP = 10  # from it, the worse has next to no support


class Recommendation(NamedTuple):
    """The one thing to do. `rival` is the best other model that the settings can select and `monitor` can use."""

    verdict: Literal["change", "slightly_better", "level", "keep", "unknown"]
    rival: str = ""
    gap: float = np.nan  # by how much the rival's AIC is lower than the first model's
    settings: Mapping[str, object] = {}  # what to change, if that is the verdict

    @property
    def text(self) -> str:
        rival, gap = f"“{self.rival}”", f"{abs(self.gap):,.1f}"
        return {
            "change": f"Change to {rival}. It fits clearly better: its AIC is lower by {gap}.",
            "slightly_better": f"Keep this model. {rival} fits a little better (AIC lower by {gap}), but a gap under "
            f"{CLEAR_GAP} is too small to change for.",
            "level": f"Keep this model. The best alternative, {rival}, fits about as well: AIC differs by {gap}.",
            "keep": f"Keep this model. It fits better than the best alternative, {rival}, by {gap} in AIC.",
            "unknown": "Keep this model. These ratings allow no valid comparison with another that you could select.",
        }[self.verdict]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Summarised):
    """Models side by side, as `compare` returns them. docs/variants.md describes the columns."""

    models: pd.DataFrame  # a change is from the first model of its stage, and empty where it is not valid
    tests: pd.DataFrame  # a row for each pair of nested models
    recommendation: Recommendation

    def _summary(self) -> list[str]:
        return [counted(self.models["model"].nunique(), "model"), self.recommendation.text]


class Listed(NamedTuple):
    """A model in one stage of the comparison."""

    variant: Variant
    stage: str
    score: Score
    overlaps: bool
    borrowed: str = ""  # the model nested in this one whose likelihood it takes


def compare(fits: Fit | Mapping[str, Fit], *, progress: Progress | None = None) -> Comparison:
    """Compare one fit with its variants, or several named fits with the first of them.

    Whatever its prior, each model is fitted again: under the paper's Bayes constants for the log posterior, and with
    no prior for AIC and BIC.

    Args:
        fits: A `Fit`, or several by name.
        progress: Called as `progress(share, text)`. An exception raised in it cancels the work.

    Returns:
        A `Comparison`. `fit(ratings, **comparison.recommendation.settings)` follows its advice.

    >>> from hrm_engine import fit
    >>> compare(fit("sample_data/training_room.csv")).recommendation.text[:16]
    'Keep this model.'
    """
    if isinstance(fits, Fit):
        variants = neighbours(fits)
    else:
        variants = [Variant(name, fit.ratings, fit.settings) for name, fit in fits.items()]
    if not variants:
        raise InputError("There are no models to compare. Give a fit, or several by name.")
    entries = _measure(variants, progress or no_progress)
    for _ in entries:  # a likelihood may have to pass up a chain of nested models
        entries = [_not_below_nested(entry, entries) for entry in entries]
    firsts = {entry.stage: entry for entry in entries if entry.variant is variants[0]}
    models = pd.DataFrame([_row(entry, firsts.get(entry.stage, entries[0])) for entry in entries])
    tests = [_test(*pair) for pair in permutations(entries, 2) if _testable(*pair)]
    # With the raters held, an item model changes nothing that is said of them, and its fit is largely halo.
    changes = models["aic_change"].where(models["stage"] != "items").to_numpy()
    recommendation = _recommend([entry.variant for entry in entries], changes)
    return Comparison(models, pd.DataFrame(tests, columns=TEST_COLUMNS), recommendation)


def _measure(variants: list[Variant], progress: Progress) -> list[Listed]:
    """A variant with the first model's classes starts where that ended, so that both are judged at one optimum."""
    overlaps = {ratings: bool(rater_groups(ratings)["shared"].any()) for ratings in {one.ratings for one in variants}}
    first, ended = variants[0], list[Measured]()

    def here(done: int) -> dict[str, Score]:
        def one_of_many(share: float) -> None:
            progress((done + share) / len(variants), f"Fitting model {done + 1} of {len(variants)}")

        return _scores(variants, ended, done, one_of_many)

    jobs = range(len(variants))
    plain = [replace(one, ratings=replace(one.ratings)) for one in variants]  # without what they remember
    found = side_by_side(here, partial(_scores, plain, ended), jobs) if len(first.ratings) < LARGE else map(here, jobs)
    entries = [
        Listed(variant, stage, scores[stage], overlaps[variant.ratings])
        for variant, scores in zip(variants, found, strict=True)
        for stage in _stages(variant, variants, scores)
    ]
    return sorted(entries, key=lambda entry: entry.stage == "items")


def _scores(
    variants: list[Variant], ended: list[Measured], number: int, progress: Callable[[float], None] = lambda share: None
) -> dict[str, Score]:
    """Of one variant. The first is measured before the others, and is then left in `ended`."""
    first, variant = variants[0], variants[number]
    alike = _same_ratings(variant, first) and variant.differences(first) <= {"item_model", "link", "distances"}
    measured = variant.measure(progress, ended[0] if number and alike else None)
    if not number:
        ended.append(measured)
    return measured.stages


def _not_below_nested(general: Listed, entries: list[Listed]) -> Listed:
    """A model reaches whatever one nested in it does, if only in a limit that the search cannot arrive at."""
    for other in entries:
        short = other.score.log_likelihood - general.score.log_likelihood
        if short > 0 and _nested(other, general):
            score = general.score._replace(log_likelihood=other.score.log_likelihood)
            general = general._replace(score=score, borrowed=other.variant.name if short > 0.01 else general.borrowed)
    return general


def _recommend(variants: list[Variant], aic_change: np.ndarray) -> Recommendation:
    first = variants[0]
    rivals = [
        (change, variant)
        for variant, change in zip(variants, aic_change, strict=True)
        if np.isfinite(change) and set() < variant.differences(first) <= set(SELECTABLE)
    ]
    if not rivals:
        return Recommendation("unknown")
    change, rival = min(rivals, key=lambda pair: pair[0])
    gap = -float(change)
    if gap >= CLEAR_GAP:
        settings = {name: getattr(rival.settings, name) for name in SELECTABLE if name in rival.differences(first)}
        return Recommendation("change", rival.name, gap, settings)
    if abs(gap) < LEVEL_GAP:
        return Recommendation("level", rival.name, gap)
    return Recommendation("slightly_better" if gap > 0 else "keep", rival.name, gap)


def _stages(variant: Variant, variants: list[Variant], measured: dict[str, Score]) -> list[str]:
    """Where a model is listed. In a fit by stages, each variant is judged by the stage in which it differs."""
    if "joint" in measured:
        return ["joint"]
    by_items = [one for one in variants if one.differences(variants[0]) == {"item_model"}]
    if variant is variants[0]:
        return ["raters", "items"] if by_items else ["raters"]
    return ["items" if variant in by_items else "raters"]


def _criteria(entry: Listed) -> np.ndarray:
    """AIC and BIC. The independent units, which BIC counts, are the examinees and the ratings of validity papers."""
    ratings, score = entry.variant.ratings, entry.score
    human = ratings.independent & ~ratings.table["engine"].to_numpy()
    known = human & (ratings.table["true_level"].to_numpy() >= 0)
    count = np.count_nonzero(np.bincount(ratings.codes("examinee")[human & ~known])) + known.sum()
    return score.parameters * np.array([2, np.log(count)]) - 2 * score.log_likelihood


def _row(entry: Listed, first: Listed) -> dict[str, object]:
    (valid, note), score, criteria = VERDICTS[_obstacle(entry, first)], entry.score, _criteria(entry)
    change = criteria - _criteria(first) if valid != "no" else [np.nan, np.nan]
    same_prior = valid != "no" and _same_prior(entry.variant, first.variant)
    if entry.borrowed and valid != "no":
        valid, note = "approximate", f"No optimum was found above that of “{entry.borrowed}”, which is nested in it."
    return {
        "model": entry.variant.name,
        "stage": entry.stage,
        "parameters": score.parameters,
        "log_likelihood": score.log_likelihood,
        "log_posterior": score.log_posterior,
        "aic": criteria[0],
        "bic": criteria[1],
        "log_posterior_change": score.log_posterior - first.score.log_posterior if same_prior else np.nan,
        "aic_change": change[0],
        "bic_change": change[1],
        "converged": score.converged,
        "valid": valid,
        "note": note or ("" if same_prior else "Compare by AIC or BIC: the priors differ."),
    }


def _obstacle(one: Listed, other: Listed) -> str:
    """The first key of VERDICTS that applies."""
    reasons = {
        "other_ratings": not _same_ratings(one.variant, other.variant),
        "no_overlap": not one.overlaps,
        "stages": one.stage != other.stage,
        "too_few": RATINGS_EACH * max(one.score.parameters, other.score.parameters) > len(one.variant.ratings),
        "not_converged": not (one.score.converged and other.score.converged),
        "held": one.stage == "items",
    }
    return next((reason for reason, applies in reasons.items() if applies), "")


def _same_ratings(one: Variant, other: Variant) -> bool:
    columns = ["examinee", "item", "rater", "score", "read", "engine", "latest", "true_level"]
    return one.ratings is other.ratings or one.ratings.table[columns].equals(other.ratings.table[columns])


def _same_prior(one: Variant, other: Variant) -> bool:
    """The Bayes constants weigh differently under each link and item model, so only a restriction keeps the prior."""
    return all(
        {getattr(variant.settings, name, None) for variant in (one, other)} == set(NESTED.get(name, ()))
        for name in one.differences(other)
    )


def _nested(restricted: Listed, general: Listed) -> bool:
    """Whether the first is a special case of the second, in one respect."""
    one, other = restricted.variant, general.variant
    differences = one.differences(other)
    if len(differences) != 1 or restricted.stage != general.stage or not _same_ratings(one, other):
        return False
    if (name := differences.pop()) == "classes":
        return bool(np.less_equal(one.classes, other.classes).all())
    return NESTED.get(name) == (getattr(one.settings, name, None), getattr(other.settings, name, None))


def _testable(restricted: Listed, general: Listed) -> bool:
    """Fewer classes are nested in more on a boundary, where the statistic is not χ²."""
    return (
        _nested(restricted, general)
        and restricted.variant.classes == general.variant.classes
        and general.score.parameters > restricted.score.parameters
        and VERDICTS[_obstacle(restricted, general)][0] != "no"
    )


def _test(restricted: Listed, general: Listed) -> tuple[str, str, float, float, int, float, str]:
    """The paper's test: twice the difference in the log posteriors, against χ²."""
    difference = general.score.log_posterior - restricted.score.log_posterior
    statistic, df = max(2 * difference, 0), general.score.parameters - restricted.score.parameters
    p = float(chdtrc(df, statistic))
    # Each rater's distances rest on that rater's few essays, so their χ² is a rough one.
    rough = restricted.variant.settings.distances != general.variant.settings.distances
    valid = "approximate" if rough else VERDICTS[_obstacle(restricted, general)][0]
    return restricted.variant.name, general.variant.name, difference, statistic, df, p, valid
