"""Each item's variance components by REML: score = mean + response + rater + residual."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from hrm_engine.arithmetic import ratio
from hrm_engine.quality.design import Design

Linear = Callable[[np.ndarray], np.ndarray]
LEAST = 1e-4  # of a variance, as a share of the scores'
SETTLED = 2e-4  # the change in each such share, over the items, that ends the rounds
ALIKE = 0.01  # items' variances are taken to differ by at least this squared share
ROUNDS, STEPS = 100, 20
MOST_BORROWED = 20  # degrees of freedom that an item takes from the others: a quarter for each of them, up to this


@dataclass(frozen=True, eq=False)
class Variances:
    """In the design's units. The first four have an entry per item."""

    response: np.ndarray
    rater: np.ndarray
    residual: np.ndarray  # halo included
    known: np.ndarray  # whether any response has a second read, without which the split is a guess
    evidence: np.ndarray  # (3, items): about how many degrees of freedom each variance rests on
    leans: np.ndarray  # per cell, from this item alone, with the item's mean
    information: np.ndarray  # per cell: the precision that the reads give its lean


def solve(product: Linear, target: np.ndarray, start: np.ndarray, errors: np.ndarray, guess: Linear) -> np.ndarray:
    """The leans, by conjugate gradients, to within a hundredth of their standard `errors`. `guess` roughly undoes
    `product`."""
    shape = len(target), len(target)
    system = LinearOperator(shape, lambda scaled: errors * product(errors * scaled), dtype=float)
    rough = LinearOperator(shape, lambda scaled: guess(scaled / errors) / errors, dtype=float)
    tolerance = 3e-3 * len(target) ** 0.5
    return errors * cg(system, errors * target, start / errors, rtol=0, atol=tolerance, maxiter=500, M=rough)[0]


def item_variances(design: Design) -> Variances:
    """Rounds of: solve for the leans, then set each variance to its sum of squares over its degrees of freedom.

    Responses enter only through their item and number of readers, their `kind`, so most steps are on a tiny table.
    """
    total, cell_item, live = design.by_item, design.cell_item, design.live.astype(float)
    incidence, score, readers, counted = design.incidence, design.score, design.readers, live[design.response]
    widest = readers.max(initial=0) + 1
    kind, kinds = pd.factorize(design.item * widest + readers)
    item, n, count = kinds // widest, kinds % widest, np.bincount(kind, live)
    by_kind = sparse.csr_array((counted, (design.cell, kind[design.response])), (len(cell_item), len(kinds)))
    load, cell_sum = by_kind.sum(axis=1), np.bincount(design.cell, counted * score)
    sums, squares = np.bincount(design.response, score) * live, total(design.read_item, counted * score**2)
    reads, responses, raters = total(item, count * n), total(item, count), total(cell_item, load > 0)
    known = reads > responses
    borrowed = min((known.sum() - 1) / 4, MOST_BORROWED) if known.any() else 0

    # In a bank of prompts a rater has few reads of each, and only all prompts together show how much raters differ.
    overall = item_variances(design.as_one_item()).rater[0] if borrowed > 1 else None

    def update(sum_of_squares: np.ndarray, freedom: np.ndarray, pooled: float | None = None) -> np.ndarray:
        pooled = pooled or sum_of_squares[known].sum() / max(freedom[known].sum(), 1e-9)
        own = ratio(sum_of_squares + borrowed * pooled, freedom + borrowed - 1e-9, pooled)
        return np.where(known, own, pooled).clip(LEAST)

    def product(weight: np.ndarray, noise: np.ndarray, prior: np.ndarray, leans: np.ndarray) -> np.ndarray:
        return (load * leans - (weight * (incidence @ leans)) @ incidence) / noise + prior * design.centred(leans)

    response, rater, residual = (np.full(len(known), share) for share in (0.55, overall or 0.1, 0.35))
    leans, doubt = np.zeros(len(cell_item)), np.zeros(len(known))
    for _ in range(ROUNDS):
        before = np.array([response, rater, residual])
        weight = (response[item] / (n * response[item] + residual[item]))[kind] * live
        noise, prior = residual[cell_item], 1 / rater[cell_item]
        # A read tells of its rater as far as the other readers, whose own leans are in `doubt`, pin the response.
        information = by_kind @ (1 / (residual[item] + 1 / (1 / response[item] + (n - 1) / (residual + doubt)[item])))
        equations = partial(product, weight, noise, prior)
        target, error = (cell_sum - (weight * sums) @ incidence) / noise, (information + prior) ** -0.5
        leans = solve(equations, target, leans, error, partial(np.multiply, error**2))

        others = information * (1 - 1 / load.clip(1))  # from a rater's reads but the one in hand
        doubt = ratio(total(cell_item, load / (others + prior)), reads) * (1 - 1 / raters.clip(1))
        sure = information / (information + prior)
        # The item's mean costs the raters a degree of freedom if they have many reads, and else their share of it.
        shared = ratio(total(cell_item, sure * others / (others + prior)), total(cell_item, sure))
        mean_of_leans = rater * ratio(total(cell_item, load**2), reads**2)
        of_mean = mean_of_leans / (mean_of_leans + response / responses.clip(1) + residual / reads.clip(1))
        rater_freedom = total(cell_item, sure) - np.maximum(shared, of_mean)
        rater = update(total(cell_item, design.centred(leans) ** 2), rater_freedom, overall)

        between = np.bincount(kind, (sums - live * (incidence @ leans)) ** 2) / n**2
        within = squares + total(cell_item, leans * (load * leans - 2 * cell_sum)) - total(item, n * between)
        for _ in range(STEPS):
            kept = response[item] / (response[item] + residual[item] / n)
            freedom = total(item, count * response[item] / (response[item] + (residual + doubt)[item] / n))
            freedom *= 1 - 1 / responses.clip(1)
            response = update(total(item, kept**2 * between), freedom)
            left = (reads - 1 - freedom - rater_freedom).clip(0)
            residual = update(within + total(item, n * (1 - kept) ** 2 * between), left)
        if np.sqrt((([response, rater, residual] - before) ** 2).mean(axis=1)).max() < SETTLED:
            break
    evidence = np.array([total(item, count * kept**2), total(cell_item, sure**2), reads - responses]) * known
    return Variances(response, rater, residual, known, evidence, leans, information)


def smoothed(design: Design, found: Variances) -> Variances:
    """For scoring: the items' variances drawn together, as far as their differences could be chance."""
    items, scale = found.known.sum(), (design.unit / design.span) ** 2
    if items < 2:
        return found
    variances = scale * [found.response, found.rater, found.residual]
    error = 2 * variances**2 / (found.evidence + 1e-9)
    average = partial(np.average, axis=1, weights=found.evidence[2], keepdims=True)
    mean = average(variances)
    differ = np.maximum(average((variances - mean) ** 2) * items / (items - 1) - average(error), ALIKE * mean**2)
    response, rater, residual = (mean + (variances - mean) * differ / (differ + error)) / scale
    return replace(found, response=response, rater=rater, residual=residual)
