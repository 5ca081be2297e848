"""The model's formulas in plain loops, written from the paper and sharing no code with the engine."""

import functools
import itertools
import math

import numpy as np
import pandas as pd

CDFS = {"logit": lambda z: (1 + math.tanh(z / 2)) / 2, "probit": lambda z: math.erfc(-z / math.sqrt(2)) / 2}


def normalised(logs):
    weights = [math.exp(value - max(logs)) for value in logs]
    return [weight / sum(weights) for weight in weights]


def between(below):
    edges = [0, *below, 1]
    return [high - low for low, high in itertools.pairwise(edges)]


def sdt_scores(d, t, location, link="logit"):
    """Equation 2, with c = d t, for a class at this location."""
    return between([CDFS[link](d * one - d * location) for one in t])


def patz_scores(tau, phi, true, scores):
    """Equation 1."""
    return normalised([-tau * (k - (true - phi)) ** 2 for k in range(scores)])


def class_shares(a, b, theta, item_model="gpcm"):
    """Equation 3, or the same with cumulative logits."""
    if item_model == "grm":
        return between([CDFS["logit"](step - a * theta) for step in b])
    return normalised([sum(a * theta - step for step in b[:m]) for m in range(len(b) + 1)])


def log_likelihood(ratings, score_shares, classes, nodes, shifts=None):
    """Equation 4: a sum over every pattern of classes, for each examinee.

    `ratings` has examinee, item, rater, level and true_level. `score_shares(item, rater, class)` gives P(score), and
    `classes(item, theta)` P(class). `shifts[item, rater]` moves the mean of θ.
    """
    score_shares, classes = functools.cache(score_shares), functools.cache(classes)
    papers, ratings = ratings[ratings["true_level"] >= 0], ratings[ratings["true_level"] < 0]
    total = sum(math.log(score_shares(r.item, r.rater, r.true_level)[r.level]) for r in papers.itertuples())
    for _, own in ratings.groupby("examinee"):
        reads = {item: list(zip(rows["rater"], rows["level"], strict=True)) for item, rows in own.groupby("item")}
        mean = (
            sum(shifts[item, rater] / len(reads[item]) for item in reads for rater, _ in reads[item]) if shifts else 0
        )
        weights = normalised([-((theta - mean) ** 2) / 2 for theta in nodes])
        curves = {item: np.array([classes(item, theta) for theta in nodes]) for item in reads}
        likelihood = 0.0
        for pattern in itertools.product(*(range(len(curves[item][0])) for item in reads)):
            true = dict(zip(reads, pattern, strict=True))
            scored = math.prod(score_shares(item, j, true[item])[k] for item in reads for j, k in reads[item])
            written = np.dot(weights, math.prod(curves[item][:, true[item]] for item in reads))
            likelihood += scored * written
        total += math.log(likelihood)
    return total


def draw(examinees, items, raters, score_shares, classes, seed=0):
    """A long table in which each of an item's `raters[item]` reads every response."""
    rng = np.random.default_rng(seed)
    (grid, node), tables = np.unique(rng.normal(size=examinees).round(2), return_inverse=True), []
    for item in items:
        true = rng.multinomial(1, np.array([classes(item, one) for one in grid])[node]).argmax(axis=1)
        for rater in raters[item]:
            shares = np.array([score_shares(item, rater, m) for m in range(true.max() + 1)])
            score = rng.multinomial(1, shares[true]).argmax(axis=1) + 1
            tables.append(pd.DataFrame({"examinee": range(examinees), "item": item, "rater": rater, "score": score}))
    return pd.concat(tables, ignore_index=True)


def numeric_gradient(function, point, step=1e-5):
    """Central differences. At this step, truncation and rounding errors both stay near 1e-8."""
    return np.array([function(point + nudge) - function(point - nudge) for nudge in step * np.eye(len(point))]) / (
        2 * step
    )
