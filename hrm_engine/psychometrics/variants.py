"""The models that a comparison fits, and what it measures of each."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from hrm_engine.model.estimates import Estimates, Height
from hrm_engine.model.fitting import Fit, fit_raters
from hrm_engine.model.recipe import patz_raters, sdt_raters
from hrm_engine.model.stages import Progress
from hrm_engine.psychometrics.facets import fit_facets
from hrm_engine.ratings.record import Ratings
from hrm_engine.settings import MOST_CLASSES, Settings

RATINGS_EACH = 3  # for each parameter, below which AIC is no guide
ITEM_MODELS = {"gpcm": "Generalized partial credit", "pcm": "Partial credit", "grm": "Graded response"}
LINKS = {"logit": "Logistic raters", "probit": "Normal raters"}
DISTANCES = {"equal": "Equal distances", "unequal": "Unequal distances"}


class Score(NamedTuple):
    log_likelihood: float  # at its maximum, without any prior
    log_posterior: float  # under the paper's Bayes constants; NaN for the facets model, which has no prior
    parameters: int
    converged: bool


class Measured(NamedTuple):
    stages: dict[str, Score]  # by the stage that maximises a likelihood: "joint", or else "raters" and "items"
    fits: dict[str, Estimates]  # by prior


@dataclass(frozen=True, eq=False)
class Variant:
    name: str
    ratings: Ratings
    settings: Settings
    family: Literal["sdt", "patz", "facets"] = "sdt"

    @property
    def classes(self) -> list[int]:
        """M for each item that raters score."""
        keyed = self.settings.multiple_choice
        return [self.settings.classes or len(scale) for item, scale in self.ratings.scales.items() if item not in keyed]

    def changed(self, name: str, **options: object) -> Variant:
        return replace(self, name=name, settings=self.settings.replace(**options))

    def differences(self, other: Variant) -> set[str]:
        """The settings, and "family" and "classes", in which the two models differ."""
        names = ("item_model", "distances", "link", "bayes_raters", "bayes_classes", "multiple_choice")
        return {name for name in names if getattr(self.settings, name) != getattr(other.settings, name)} | {
            name for name in ("family", "classes") if getattr(self, name) != getattr(other, name)
        }

    def measure(self, progress: Callable[[float], None], near: Measured | None = None) -> Measured:
        """Fit the model under the paper's prior and with none, each from where `near` ended if that is given.

        A prior holds the estimates off the likelihood's maximum, and by more under some models than others. The
        pooled prior is of no use here: under it a count of parameters means nothing.
        """
        if self.family == "facets":
            facets = fit_facets(self.ratings, self.settings, progress=lambda share, _: progress(share))
            return Measured({"joint": Score(facets.log_likelihood, np.nan, facets.parameters, facets.converged)}, {})
        paper = self._fit("paper", lambda share, _: progress(share / 2), near.fits["paper"] if near else None)
        free = self._fit("none", lambda share, _: progress((1 + share) / 2), near.fits["none"] if near else None)
        fits = {"paper": paper, "none": free}
        converged = paper.converged and free.converged
        whole = Score(free.log_likelihood, paper.log_posterior, free.parameters, converged)
        if not free.alone:
            return Measured({"joint": whole}, fits)
        heights = Height.total(free.alone)
        raters = Score(heights.log_likelihood, Height.total(paper.alone).log_posterior, heights.parameters, converged)
        return Measured({"raters": raters, "items": whole}, fits)

    def _fit(self, prior: str, progress: Progress, near: Estimates | None) -> Estimates:
        recipe = patz_raters if self.family == "patz" else sdt_raters
        return fit_raters(self.ratings, self.settings.replace(prior=prior), recipe, progress, near=near)


def neighbours(fit: Fit) -> list[Variant]:
    """The fitted model, each model that differs from it in one way that the data allow, and the other two families."""
    base, estimates = Variant("As fitted", fit.ratings, fit.settings), fit.estimates
    measuring = len(estimates.item_layers.keys() & estimates.items.keys())
    item_models = {key: name for key, name in ITEM_MODELS.items() if measuring >= (2 if key == "pcm" else 1)}
    # Unequal distances are the slowest fit, and are left out where they could not be compared.
    more = sum(len(one.humans.estimate) * (len(one.sizes) - 2) for one in estimates.items.values())
    distances = DISTANCES if more and RATINGS_EACH * (estimates.parameters + more) <= len(fit.ratings) else {}
    variants = [base] + [
        base.changed(name, **{setting: value})
        for setting, names in (("item_model", item_models), ("link", LINKS), ("distances", distances))
        for value, name in names.items()
        if value != getattr(fit.settings, setting)
    ]
    if len(set(base.classes)) == 1 and not has_validity_papers(fit.ratings):
        counts = [count for count in (base.classes[0] - 1, base.classes[0] + 1) if 2 <= count <= MOST_CLASSES]
        variants += [base.changed(f"{count} classes", classes=count) for count in counts]
    patz = replace(base.changed("Patz raters", classes=None), family="patz")
    facets = [] if has_validity_papers(fit.ratings) else [replace(base, name="Many-facet Rasch", family="facets")]
    return [*variants, patz, *facets]


def has_validity_papers(ratings: Ratings) -> bool:
    """They fix the classes to the scores, and the facets model has no place for them."""
    return bool((ratings.table["true_level"] >= 0).any())
