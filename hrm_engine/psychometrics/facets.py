"""`fit_facets`, and the `Facets` that it returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hrm_engine.errors import InputError
from hrm_engine.model.fitting import examinee_table, human_panels, labelled, no_progress, one_blas_thread
from hrm_engine.model.stages import Progress
from hrm_engine.psychometrics.facets_model import FacetsModel, Values, maximise_facets
from hrm_engine.ratings.record import Ratings
from hrm_engine.settings import Settings


@dataclass(frozen=True, eq=False)
class Facets:
    """A fitted many-facet Rasch model. Like `Fit`, it holds codes and takes its labels from `ratings`."""

    ratings: Ratings
    values: Values
    scores: np.ndarray  # by item code: K, or 0 for an item that only engines rated
    counts: np.ndarray  # by rater code: the ratings used
    linked: np.ndarray  # by rater code: the set of raters whose severities share a zero
    theta: np.ndarray  # (examinees, 2): posterior mean and SD, in units of the examinees' SD
    log_likelihood: float
    parameters: int
    converged: bool

    @property
    def spread(self) -> float:
        """σ, the examinees' standard deviation in logits."""
        return float(self.values.spread)

    @cached_property
    def raters(self) -> pd.DataFrame:
        """rater, n, severity (in logits; positive is severe), and the linked `group` within which it is centred."""
        codes = np.flatnonzero(self.counts)
        group = np.unique(self.linked[codes], return_inverse=True)[1] + 1
        columns = {"rater": codes, "n": self.counts[codes], "severity": self.values.severity[codes], "group": group}
        return labelled(self.ratings, pd.DataFrame(columns))

    @cached_property
    def items(self) -> pd.DataFrame:
        """item, step (1..K-1), and its difficulty in logits for a rater of severity zero."""
        item, step = np.nonzero(np.arange(self.values.steps.shape[1]) < self.scores[:, None] - 1)
        columns = {"item": item, "step": step + 1, "difficulty": self.values.steps[item, step]}
        return labelled(self.ratings, pd.DataFrame(columns))

    @cached_property
    def examinees(self) -> pd.DataFrame:
        """examinee, theta, se, on the scale of `Fit.examinees`. Multiply by `spread` for logits."""
        return examinee_table(self.ratings, self.theta)


def fit_facets(
    ratings: Ratings, settings: Settings | None = None, *, progress: Progress | None = None, **options: Any
) -> Facets:
    """Fit the many-facet Rasch model by marginal maximum likelihood. The arguments are those of `fit`."""
    settings = ratings.settings.for_stage("fit", settings, **options).replace(classes=None)
    report = progress or no_progress
    raters, panels = len(ratings.labels("rater")), human_panels(ratings, settings)
    if not any(len(panel.reads.person) for panel in panels.humans):
        raise InputError("The facets model needs examinees' responses, and these ratings are all of validity papers.")
    model = FacetsModel.of(panels, raters)
    with one_blas_thread():
        vector, log_likelihood, converged = maximise_facets(model, lambda share: report(share, "Fitting the facets"))
        theta = model.theta(vector, len(ratings.labels("examinee")))
    counts = np.bincount(model.rater[model.reads.unit], minlength=raters)[:raters]
    values, linked = model.centred(vector), model.linked[1]
    return Facets(
        ratings, values, model.scores, counts, linked, theta, log_likelihood, model.free_parameters(), converged
    )
