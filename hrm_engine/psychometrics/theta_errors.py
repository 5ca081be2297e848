"""θ's standard error against the number of raters: the facets model's falls to zero, the HRM's to a floor."""

import numpy as np
import pandas as pd
from scipy.special import softmax

from hrm_engine.model.estimates import RaterEstimates
from hrm_engine.model.fitting import Fit, one_blas_thread
from hrm_engine.model.items import even_nodes, node_weights
from hrm_engine.model.likelihood import TINY
from hrm_engine.psychometrics.facets import Facets
from hrm_engine.psychometrics.facets_model import score_log_p

RATERS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
EXAMINEES = 2000  # imagined ones, with seeded scores: the patterns of many raters are too many to sum over
NODES = even_nodes(181)


def theta_errors(fit: Fit, facets: Facets) -> pd.DataFrame:
    """The standard error of θ that each model claims, against the number of raters who read every response.

    Each model is taken at its word, for examinees who take every item, and for median raters.

    Args:
        fit: A fitted HRM-SDT.
        facets: The facets model of the same ratings.

    Returns:
        raters, hrm, facets, floor: the root mean square of θ's posterior SD, in units of the examinees' SD. `floor`
        is the HRM's with the classes known. There are no rows if no item measures θ.

    >>> from hrm_engine import fit, fit_facets
    >>> fitted = fit("sample_data/paper_design.csv")
    >>> errors = theta_errors(fitted, fit_facets(fitted.ratings))
    >>> bool(errors["facets"].iloc[-1] < errors["floor"].iloc[-1])
    True
    """
    curves = fit.estimates.curves_at(NODES)
    if not curves:
        return pd.DataFrame(columns=["raters", "hrm", "facets", "floor"])
    rng = np.random.default_rng(2011)
    node = np.searchsorted(node_weights(NODES).cumsum(), (np.arange(EXAMINEES) + 0.5) / EXAMINEES)
    floor = np.zeros((EXAMINEES, len(NODES)))
    hrm, flat = np.zeros((2, len(RATERS), *floor.shape))
    with one_blas_thread():
        for code, curve in curves.items():
            true, rated = rng.multinomial(1, curve[node]).argmax(axis=1), fit.estimates.items.get(code)
            known = np.log(curve.T + TINY)[true]
            floor += known
            if rated:
                by_class = _median_rater(rated.humans)
                for total, counts in zip(hrm, _score_counts(by_class.T[true], RATERS, rng), strict=True):
                    total += np.log(softmax(counts @ np.log(by_class + TINY), axis=1) @ curve.T + TINY)
            else:
                hrm += known
            log_p = score_log_p(facets.spread * NODES, facets.values.steps[[code]], facets.scores[[code]])[0]
            flat += _score_counts(np.exp(log_p.T[node]), RATERS if rated else (1,), rng) @ log_p
        errors = {"hrm": list(map(_posterior_sd, hrm)), "facets": list(map(_posterior_sd, flat))}
        return pd.DataFrame({"raters": RATERS, **errors, "floor": _posterior_sd(floor)})


def _median_rater(humans: RaterEstimates) -> np.ndarray:
    """P(score | class), shape (K, M), of a rater with the pool's median value of each parameter."""
    return humans.sdt.by_class(np.quantile(humans.estimate, [0.5], axis=0, method="lower"))[0]


def _score_counts(shares: np.ndarray, raters: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """(len(raters), examinees, K). Each row adds raters to the one before, which keeps the curves smooth."""
    return np.cumsum([rng.multinomial(more, shares) for more in np.diff(raters, prepend=0)], axis=0)


def _posterior_sd(log_likelihood: np.ndarray) -> float:
    weights = softmax(log_likelihood - NODES**2 / 2, axis=1)
    return float(np.sqrt(np.mean(weights @ NODES**2 - (weights @ NODES) ** 2)))
