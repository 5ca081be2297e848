"""What is reported of a fitted facets model: linked groups, standard errors, infit and outfit, and separation."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from hrm_engine.model.likelihood import expect
from hrm_engine.psychometrics.facets_model import PRIOR_SD, FacetsModel

MOST_INVERTED = 3000  # raters and items; in a larger crowd each rater's partners are taken as known
SEPARATION_COLUMNS = ["facet", "group", "n", "sd", "rmse", "separation", "strata", "reliability"]


def rater_statistics(model: FacetsModel, vector: np.ndarray, theta: np.ndarray, raters: int) -> pd.DataFrame:
    """A row per rater with ratings, by code: n, severity, se, infit, outfit and their t, `group` and its `offset`.

    `theta` is the posterior mean by examinee code. Severity is centred within the group, whose mean was `offset`.
    """
    n = np.bincount(model.rater[model.reads.unit], minlength=raters)[:raters]
    codes = np.flatnonzero(n)
    group = _groups(model, codes)
    severity, size = model.centred(vector).severity[codes], np.bincount(group)[group]
    offset = np.bincount(group, severity)[group] / size
    counts, error, variance, fourth = _residuals(model, vector)
    se = _standard_errors(model, variance, theta, model.values(vector).spread, codes, group)
    table = pd.DataFrame({"rater": codes, "n": n[codes], "severity": severity - offset, "se": se})
    table = table.join(_mean_squares(model.rater, counts, error, variance, fourth), on="rater")
    table.loc[size == 1, table.columns[2:]] = np.nan
    return table.assign(group=group, offset=offset)


def _groups(model: FacetsModel, codes: np.ndarray) -> np.ndarray:
    """Numbers from 1, most raters first. Raters are in one group if both examinees and items link them.

    Without the first link a severe rater cannot be told from a weak caseload; without the second, from a hard item.
    """
    raters, reads = model.rater.max() + 1, model.reads
    ends = (model.rater[reads.unit], raters + reads.response)
    links = sparse.coo_array((np.ones(len(reads.unit), bool), ends), shape=2 * (raters + len(reads.person),))
    by_examinees = connected_components(links, directed=False)[1][codes].astype(np.int64)
    found = pd.factorize(by_examinees * (len(model.scores) + raters) + model.linked[1][codes])[0]
    return np.argsort(np.argsort(-np.bincount(found), kind="stable"))[found] + 1


def _residuals(model: FacetsModel, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Posterior counts and squared residuals, (units, K, Q); a score's variance and fourth moment, (units, Q)."""
    tables, shape = model.tables(vector), model.reads.known.shape
    counts, p = expect(model.chunks, tables).raters[0].reshape(shape), np.exp(tables.raters[0]).reshape(shape)
    level = np.arange(shape[1])
    error = (level[:, None] - (level @ p)[:, None]) ** 2
    return counts, error, (p * error).sum(axis=1).clip(min=1e-12), (p * error**2).sum(axis=1)


def _mean_squares(
    rater: np.ndarray, counts: np.ndarray, error: np.ndarray, variance: np.ndarray, fourth: np.ndarray
) -> pd.DataFrame:
    """Infit and outfit by rater code, each rating averaged over its θ's posterior; t is Wilson and Hilferty's."""
    total, squares = counts.sum(axis=1), (counts * error).sum(axis=1)
    parts = {
        "n": total,
        "squares": squares,
        "information": total * variance,
        "standardized": squares / variance,
        "infit_variance": total * (fourth - variance**2),
        "outfit_variance": total * (fourth / variance**2 - 1),
    }
    sums = pd.DataFrame({name: part.sum(axis=1) for name, part in parts.items()}).groupby(rater).sum()
    table = pd.DataFrame({"infit": sums["squares"] / sums["information"], "outfit": sums["standardized"] / sums["n"]})
    for name, weight in (("infit", "information"), ("outfit", "n")):
        sd = sums[f"{name}_variance"].clip(lower=1e-12) ** 0.5 / sums[weight]
        table[f"{name}_t"] = (table[name] ** (1 / 3) - 1) * 3 / sd + sd / 3
    return table


def _standard_errors(
    model: FacetsModel, variance: np.ndarray, theta: np.ndarray, spread: float, codes: np.ndarray, group: np.ndarray
) -> np.ndarray:
    """Of severity less its group's mean, allowing for the error in θ and in each item's difficulty.

    A rating's information w is its variance at θ's posterior mean. With X marking its rater and item and Z its
    examinee, the information left after θ is X'WX - X'WZ (Z'WZ + 1/σ²)⁻¹ Z'WX.
    """
    reads, raters = model.reads, model.rater.max() + 1
    node = np.rint(np.interp(theta[reads.person], model.nodes, np.arange(len(model.nodes)))).astype(int)
    weight, each = variance[reads.unit, node[reads.response]], np.arange(len(reads.unit))
    columns, size = np.r_[model.rater[reads.unit], raters + model.item[reads.unit]], raters + len(model.scores)
    design = sparse.csr_array((np.ones(len(columns)), (np.tile(each, 2), columns)), shape=(len(each), size))
    shared = sparse.csr_array((weight, (reads.response, each))) @ design
    explained = shared.T @ (shared / (np.bincount(reads.response, weight) + spread**-2)[:, None])
    information = design.T @ (design * weight[:, None]) - explained + sparse.eye_array(size) / PRIOR_SD**2
    members = np.bincount(group)[group]
    if size > MOST_INVERTED:
        own = 1 / information.diagonal()[codes]
        return np.sqrt(own * (1 - 2 / members) + np.bincount(group, own)[group] / members**2)
    covariance = np.linalg.inv(information.toarray())[np.ix_(codes, codes)]
    with_mean = (covariance * (group[:, None] == group)).sum(axis=1) / members
    return np.sqrt((covariance.diagonal() - 2 * with_mean + np.bincount(group, with_mean)[group] / members).clip(min=0))


def separation_table(raters: pd.DataFrame, logits: pd.DataFrame) -> pd.DataFrame:
    """How far apart the raters of each group stand, and the examinees, in units of their own error.

    Severities hold their error, so it is taken out of their variance. Posterior means are shrunk, so it is added.
    """
    known = raters.dropna(subset="se")
    squares = (known[["severity", "se"]] ** 2).groupby(known["group"])
    n = squares.size()
    sums = squares.sum().div(n - 1, axis=0)
    rows = pd.DataFrame({"n": n, "true": (sums["severity"] - sums["se"]).clip(lower=0), "error": sums["se"]})
    examinees = {"n": len(logits), "true": logits["theta"].var(ddof=0), "error": (logits["se"] ** 2).mean()}
    table = pd.concat(
        [rows.reset_index().assign(facet="raters"), pd.DataFrame([examinees]).assign(facet="examinees")],
        ignore_index=True,
    )
    separation = (table["true"] / table["error"]) ** 0.5
    return table.assign(
        group=table["group"].astype("Int64"),
        sd=(table["true"] + table["error"]) ** 0.5,
        rmse=table["error"] ** 0.5,
        separation=separation,
        strata=(4 * separation + 1) / 3,
        reliability=separation**2 / (1 + separation**2),
    )[SEPARATION_COLUMNS]
