"""`fit`, and the `Fit` that it returns: the estimates, with the labels put back."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cache, cached_property
from threading import Lock
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from hrm_engine.arithmetic import Z95
from hrm_engine.errors import InputError
from hrm_engine.model.estimates import Estimates
from hrm_engine.model.panels import Panels, make_panels
from hrm_engine.model.recipe import RaterRecipe, patz_raters, sdt_raters
from hrm_engine.model.stages import Progress, estimate, no_progress
from hrm_engine.ratings import read_ratings
from hrm_engine.ratings.reader.sources import Source
from hrm_engine.ratings.record import Ratings
from hrm_engine.settings import Settings
from hrm_engine.wording import Summarised, counted

ENDS = {"": 0, "_low": -Z95, "_high": Z95}  # an estimate and its interval: column suffixes and standard errors
_thread_pools = cache(ThreadpoolController)
_FITTING_PATZ: WeakKeyDictionary[Estimates, Lock] = WeakKeyDictionary()  # a second thread waits for the first


def one_blas_thread() -> AbstractContextManager[object]:
    """The matrices are small, so the linear algebra's own threads only get in the way of ours."""
    return _thread_pools().limit(limits=1, user_api="blas")


def labelled(ratings: Ratings, table: pd.DataFrame) -> pd.DataFrame:
    """The table with text in place of the codes in its examinee, item and rater columns."""
    names = table.columns.intersection(["examinee", "item", "rater"])
    return table.assign(**{name: ratings.labels(name).take(table[name].to_numpy(int)) for name in names})


def examinee_table(ratings: Ratings, theta: np.ndarray) -> pd.DataFrame:
    """examinee, theta, se, from θ's mean and SD by examinee code. Validity papers are not examinees."""
    codes = np.flatnonzero(np.bincount(ratings.codes("examinee"), ratings.table["true_level"] < 0))
    return labelled(ratings, pd.DataFrame({"examinee": codes, "theta": theta[codes, 0], "se": theta[codes, 1]}))


class PatzEstimates(NamedTuple):
    """What is kept of the Patz model, with codes for labels."""

    raters: pd.DataFrame
    item_parameters: pd.DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Summarised):
    """A fitted HRM-SDT, as `fit` returns it. `monitor` makes the tables of raters from it.

    `estimates` holds only codes, so replacing `ratings` with a renamed copy renames everyone.
    """

    ratings: Ratings
    estimates: Estimates
    on_demand: dict[str, PatzEstimates] = field(default_factory=dict)  # shared with renamed copies

    def _summary(self) -> list[str]:
        sizes = (counted(len(self.ratings.labels(name)), name) for name in ("examinee", "item", "rater"))
        outcome = "Converged" if self.converged else "Did not converge"
        return [
            f"{counted(len(self.ratings), 'rating')}; {', '.join(sizes)}",
            f"{outcome}; log-likelihood {self.log_likelihood:,.1f}; prior {self.settings.prior}; traits {self.traits}",
        ]

    @property
    def settings(self) -> Settings:
        return self.ratings.settings

    @property
    def log_likelihood(self) -> float:
        """Of the human ratings, without any prior."""
        return self.estimates.log_likelihood

    @property
    def converged(self) -> bool:
        """Whether every stage ended with its gradient under a hundredth of a standard error."""
        return self.estimates.converged

    @property
    def traits(self) -> str:
        """How the raters were fitted: "joint", or "separate" for item by item."""
        return self.estimates.traits

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        return labelled(self.ratings, table)

    @cached_property
    def items(self) -> pd.DataFrame:
        """item, parameter (a, b1.., size1..), estimate, se, and a note where a is doubtful or left empty."""
        return self.labelled(self.estimates.item_parameters)

    @cached_property
    def examinees(self) -> pd.DataFrame:
        """examinee, theta, se. θ is empty where there is only one item."""
        return examinee_table(self.ratings, self.estimates.theta)

    def patz_estimates(self, progress: Progress | None = None) -> PatzEstimates:
        """The same ratings under the Patz rater layer, fitted on first use."""
        with _FITTING_PATZ.setdefault(self.estimates, Lock()):
            if "patz" not in self.on_demand:
                self.on_demand["patz"] = fit_patz(self.ratings, progress)
        return self.on_demand["patz"]

    @cached_property
    def patz(self) -> pd.DataFrame:
        """item, rater, n, tau and phi with their 95% intervals; empty for a rater whom nobody else's scores check."""
        return self.labelled(self.patz_estimates().raters)


def fit(
    ratings: Ratings | Source, settings: Settings | None = None, *, progress: Progress | None = None, **options: Any
) -> Fit:
    """Fit the HRM-SDT.

    Args:
        ratings: `Ratings`, or anything that `read_ratings` takes, such as a DataFrame or a path.
        settings: Those to use in place of the ratings' own.
        progress: Called as `progress(share, text)` at every step. An exception raised in it cancels the fit.
        options: Fields of `Settings`, such as `prior="paper"`, which override `settings`. Reading options, such as
            `scale`, are refused for `Ratings`, which have been read already.

    Returns:
        The `Fit`. Unequal distances have no pooled prior, so they take the paper's in its place.

    >>> fitted = fit("sample_data/training_room.csv")
    >>> fitted.converged
    True
    """
    if isinstance(ratings, Ratings):
        settings = ratings.settings.for_stage("fit", settings, **options)
    else:
        ratings = read_ratings(ratings, settings, **options)
        settings = ratings.settings
    if settings.distances == "unequal" and settings.prior == "pooled":
        settings = settings.replace(prior="paper")
    return Fit(ratings.under(settings), fit_raters(ratings, settings, sdt_raters, progress))


def fit_patz(ratings: Ratings, progress: Progress | None = None) -> PatzEstimates:
    estimates = fit_raters(ratings, ratings.settings.replace(prior="paper", classes=None), patz_raters, progress)
    units = estimates.units
    values = np.full((len(units), 2, 3), np.nan)
    for item in estimates.items.values():
        for raters in filter(None, (item.humans, item.engines)):
            margin = raters.covariance.standard_errors()[:, :, None] * list(ENDS.values())
            values[raters.panel.units.index] = raters.estimate[:, :, None] + margin
    values[:, 0] = np.exp(values[:, 0])
    values[(units["shared"] == 0) | ratings.anonymous] = np.nan
    figures = pd.DataFrame(values.reshape(-1, 6), columns=[name + end for name in ("tau", "phi") for end in ENDS])
    return PatzEstimates(units[["item", "rater", "n"]].join(figures), estimates.item_parameters)


def fit_raters(
    ratings: Ratings,
    settings: Settings,
    recipe: RaterRecipe,
    progress: Progress | None = None,
    tightness: float = 1.0,
    near: Estimates | None = None,
) -> Estimates:
    """Fit the model with any rater layer, from the usual starts or else from where a like fit, `near`, ended."""
    panels, examinees = human_panels(ratings, settings), len(ratings.labels("examinee"))
    with one_blas_thread():
        return estimate(panels, examinees, settings, recipe, progress or no_progress, tightness, near)


def human_panels(ratings: Ratings, settings: Settings) -> Panels:
    """`make_panels`, for a model that cannot do without human raters."""
    panels = make_panels(ratings, settings)
    if not panels.humans:
        raise InputError(
            "The model needs independent ratings by human raters, and this file has none: its ratings are all by "
            "engines, backreads, final scores or multiple-choice keys. Add the humans' first and second reads."
        )
    return panels
