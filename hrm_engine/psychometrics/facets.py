"""`fit_facets`, and the `Facets` that it returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hrm_engine.errors import InputError
from hrm_engine.model.fitting import examinee_table, human_panels, labelled, one_blas_thread
from hrm_engine.model.stages import Progress, no_progress
from hrm_engine.psychometrics.facets_model import FacetsModel, Values, maximise_facets
from hrm_engine.psychometrics.facets_statistics import rater_statistics, separation_table
from hrm_engine.ratings.record import Ratings
from hrm_engine.settings import Settings
from hrm_engine.wording import Summarised, counted


@dataclass(frozen=True, eq=False, repr=False)
class Facets(Summarised):
    """A fitted many-facet Rasch model. Like `Fit`, it holds codes and takes its labels from `ratings`."""

    ratings: Ratings
    values: Values
    scores: np.ndarray  # by item code: K, or 0 for an item that only engines rated
    _coded: pd.DataFrame  # `rater_statistics`
    _places: pd.DataFrame  # a row per linked group and examinee, or item, that it scored: group, facet, code
    theta: np.ndarray  # (examinees, 2): posterior mean and SD, in units of the examinees' SD
    log_likelihood: float
    parameters: int
    converged: bool

    def _summary(self) -> list[str]:
        raters, groups = counted(len(self._coded), "rater"), counted(self._coded["group"].nunique(), "linked group")
        ending = "Converged" if self.converged else "Did not converge"
        return [f"{raters} in {groups}", f"{ending}, log-likelihood {self.log_likelihood:,.1f}"]

    @property
    def spread(self) -> float:
        """σ, the examinees' standard deviation in logits."""
        return float(self.values.spread)

    @cached_property
    def raters(self) -> pd.DataFrame:
        """rater, n, severity (in logits; positive is severe), se, infit, outfit, infit_t, outfit_t and group.

        `group` is a connected set, not a subgroup: raters whom examinees and items link. Each has its own zero of
        severity, and a rater who is linked to nobody has no estimates.
        """
        return labelled(self.ratings, self._coded.drop(columns="offset"))

    @cached_property
    def separation(self) -> pd.DataFrame:
        """A row per connected `group` of raters, and one for examinees: sd, rmse, separation, strata, reliability."""
        return separation_table(self._coded, self.spread * self.examinees[["theta", "se"]].dropna())

    def wright_map(self, group: int = 1) -> pd.DataFrame:
        """facet, name, step, logit: a connected group's raters, and the examinees and item steps that they scored."""
        raters, places = self.raters[self.raters["group"] == group], self._places[self._places["group"] == group]
        examinees, items = (places.loc[places["facet"] == facet, "code"] for facet in ("examinee", "item"))
        steps = self.items[self.items["item"].isin(self.ratings.labels("item")[items])]
        offset = self._coded.loc[raters.index, "offset"].mean()
        parts = [
            {"facet": "rater", "name": raters["rater"], "logit": raters["severity"]},
            {"facet": "item", "name": steps["item"], "step": steps["step"], "logit": steps["difficulty"] + offset},
            {"facet": "examinee", "logit": np.sort(self.spread * self.theta[examinees, 0])},
        ]
        table = pd.concat(map(pd.DataFrame, parts), ignore_index=True)
        return table[["facet", "name", "step", "logit"]].astype({"step": "Int64"})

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
    """Fit the many-facet Rasch model to the people's independent ratings, by marginal maximum likelihood.

    Args:
        ratings: from `read_ratings`.
        settings, progress, options: as for `fit`.

    Returns:
        `Facets`, with the tables `raters`, `separation`, `items` and `examinees`, and `wright_map(group)`.

    >>> import hrm_engine
    >>> facets = hrm_engine.fit_facets(hrm_engine.read_ratings("sample_data/training_room.csv"))
    >>> list(facets.raters.columns[:6])
    ['rater', 'n', 'severity', 'se', 'infit', 'outfit']
    """
    settings = ratings.settings.for_stage("fit", settings, **options).replace(classes=None)
    report = progress or no_progress
    raters, panels = len(ratings.labels("rater")), human_panels(ratings, settings)
    if not any(len(panel.reads.person) for panel in panels.humans):
        raise InputError("The facets model needs examinees' responses, and these ratings are all of validity papers.")
    model = FacetsModel.of(panels, raters)
    with one_blas_thread():
        vector, log_likelihood, converged = maximise_facets(model, lambda share: report(share, "Fitting the facets"))
        theta = model.theta(vector, len(ratings.labels("examinee")))
        coded = rater_statistics(model, vector, theta[:, 0], raters)
    values, places = model.centred(vector), _places(model, coded)
    return Facets(
        ratings, values, model.scores, coded, places, theta, log_likelihood, model.free_parameters(), converged
    )


def _places(model: FacetsModel, coded: pd.DataFrame) -> pd.DataFrame:
    reads, group = model.reads, np.zeros(model.rater.max() + 1, np.int32)
    group[coded["rater"]] = coded["group"]
    parts = [
        {"group": group[model.rater[reads.unit]], "code": reads.person[reads.response]},
        {"group": group[model.rater], "code": model.item},
    ]
    examinees, items = (pd.DataFrame(part).drop_duplicates() for part in parts)
    return pd.concat([examinees.assign(facet="examinee"), items.assign(facet="item")], ignore_index=True)
