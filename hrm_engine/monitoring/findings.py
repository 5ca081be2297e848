"""Findings about a whole item or about the design, which are nobody's fault in particular.

A finding's size is in its `estimate` and not in its text, so that one which holds for several items is said once.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy
from scipy.special import expit, log_softmax, logsumexp, ndtr, ndtri

from hrm_engine.drift.validity import pool_findings
from hrm_engine.drift.window import Drift
from hrm_engine.model.data import Reads
from hrm_engine.model.fitting import ENDS, Fit
from hrm_engine.monitoring.advice import listed, percent
from hrm_engine.monitoring.constants import RARE_SCORE
from hrm_engine.monitoring.draws import normal_draws
from hrm_engine.monitoring.evidence import ItemComparison

POOR_BAND = 2.0  # logits across one score's band; below it, under half of the work at its middle gets that score
POOL_SHIFT = 0.2  # the least lean worth a finding: in classes, or in steps of the scale on validity papers
SURE = 0.975  # several boundaries of several items are looked at
ON_THE_LINE = 0.15  # classes; two standard errors of a pool's criterion in the paper's design
FIRM_CLASS = 0.05  # a class with a smaller share of the responses has no firm place
FEWEST_RESPONSES = 500  # read twice; on real sets of under 100, what passed every other test did not recur
CLOSE_RIVAL = 3.0  # log posterior: a solution that falls short by less has odds better than 1 to 20
WORTH_SAYING = 0.1  # the share of the responses that it must put at another level
PAPER_SCATTER, PAPER_WORTH = 0.2, 2  # a guess at the SD of a paper's share of high scores, and its worth in papers
_NODES = np.linspace(-4.5, 4.5, 37)
_CLASSES = "This is common where quality has no clear steps, and comparisons between raters still hold."


class Finding(NamedTuple):
    kind: str
    text: str
    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan


def findings(fit: Fit, items: Mapping[str, ItemComparison], drift: Drift) -> pd.DataFrame:
    """item, kind, estimate, low, high, text. The item is "" for a finding about the design."""
    rows = [("", *finding) for finding in _design_findings(fit)]
    table = fit.ratings.table
    papers = table[(table["true_level"] >= 0) & ~table["engine"] & fit.ratings.independent]
    for name, item in items.items():
        has_theta = item.estimates.humans.panel.item in fit.estimates.item_curves
        own = papers[papers["item"] == name] if len(papers) else papers
        rows += [(name, *finding) for finding in _item_findings(item, has_theta, own)]
    found = pd.DataFrame(rows, columns=["item", *Finding._fields]).astype({"item": str} | Finding.__annotations__)
    return pd.concat([found, pool_findings(drift)], ignore_index=True)[["item", "kind", *Finding._fields[2:], "text"]]


def _design_findings(fit: Fit) -> Iterator[Finding]:
    if not fit.converged:
        yield Finding(
            "not_converged",
            "The fit did not settle, so treat every estimate and flag as provisional. "
            "The default prior and more second reads both help.",
            fit.estimates.gradient,
        )
    if fit.ratings.anonymous:
        yield Finding("anonymous", "The file has no rater ids, so it gives agreement only. Add ids to judge raters.")
    if fit.traits == "separate":
        yield Finding(
            "traits_separate",
            "The model was fitted to each item alone. When one person scores several traits of a response, a joint "
            "fit makes those who give every trait the same score look the most precise.",
        )


def _item_findings(item: ItemComparison, has_theta: bool, papers: pd.DataFrame) -> Iterator[Finding]:
    if not has_theta:
        yield Finding(
            "one_item",
            "This item stands alone, so the model estimates how many responses are at each level, "
            "but not the examinees' proficiency or how sharply the item measures it.",
        )
    if item.anonymous:
        return
    if not item.overlaps:
        yield Finding(
            "no_overlap",
            "No response was read twice, so only score distributions can be shown. Second reads on 15% or more of "
            "responses, spread over all raters, would separate a rater's habits from the work they were given.",
        )
        return
    yield from _group_findings(item)
    if item.one_class:
        commonest = item.frequencies.argmax()
        share = item.frequencies[commonest] / item.frequencies.sum()
        yield Finding(
            "one_class",
            f"The great majority of scores are the same ({item.scale.labels[commonest]}), so raters' precision and "
            "criteria cannot be estimated and are left empty.",
            share,
        )
        return
    yield from _class_findings(item)
    yield from _scale_findings(item)
    counted = papers["true_level"].nunique() > 1
    lean = against_papers(papers, len(item.scale)) if counted else _against_lines(item)
    if lean and lean.beyond(POOL_SHIFT).any():
        yield _pool_shift(lean, item.scale.labels, counted)


def _group_findings(item: ItemComparison) -> Iterator[Finding]:
    sizes = np.bincount(item.estimates.humans.panel.units["group"])
    linked = np.flatnonzero(sizes > 1)
    if len(linked) > 1:
        named = "; ".join(f"group {number} has {sizes[number]} raters" for number in linked[:6])
        more = "; …" if len(linked) > 6 else ""
        yield Finding(
            "disconnected",
            f"The raters form {len(linked)} groups that share no response ({named}{more}). Each "
            "rater is compared only with their own group. Second reads across the groups would link them.",
            len(linked),
        )
    undecided = linked[~item.typical.decisive[linked]]
    if len(undecided) and not item.one_class:
        where = "Only two raters can be compared" if len(linked) == 1 else "In some groups only two raters overlap"
        if sizes[undecided].max() > 2:
            where = "At most two of the raters who share responses gave more than one score"
        yield Finding(
            "two_raters",
            f"{where}. A gap between two could be either one's, so neither is flagged. "
            "A third rater, validity papers or a named reference rater would settle it.",
        )
    if item.typical.truth.any():
        yield Finding("validity", "Validity papers fix the standard, so raters are compared with the true scores.")


def _class_findings(item: ItemComparison) -> Iterator[Finding]:
    estimates, labels = item.estimates, item.scale.labels
    if len(emptied := estimates.emptied):
        named = " or ".join(labels[m] if len(labels) == len(estimates.sizes) else str(m + 1) for m in emptied)
        text = f"The model's level {named} is nearly empty, so do not report its shares of responses by level."
        yield Finding("emptied_class", f"{text} {_CLASSES}", estimates.sizes[emptied].sum())
    elif _has_close_rival(item):
        text = "Two ways of sorting the responses into levels fit almost equally well, so do not report either."
        yield Finding("several_optima", f"{text} {_CLASSES}", estimates.optima.gap)


def _scale_findings(item: ItemComparison) -> Iterator[Finding]:
    pool, labels = item.pool, item.scale.labels
    draws = normal_draws(pool.typical.estimate[1], pool.typical_covariance[1])
    d = np.exp(draws[:, 0].clip(max=8))
    # d alone is small wherever the classes lie close together. The width of a score's band does not depend on them.
    band = np.median(np.diff(pool.typical.estimate[1, 1:])) if len(labels) > 2 else 1
    if np.mean(d * max(band, 1) * item.scoring.layer.link.logits < POOR_BAND) >= SURE:
        yield Finding(
            "pool_precision",
            "Even the typical rater tells the score levels apart poorly. "
            "Look at the rubric and its anchor papers before looking at any one rater.",
            *np.quantile(d, [0.5, 0.025, 0.975]),
        )
    shares = item.frequencies / item.frequencies.sum()
    if len(labels) > 2 and (ends := [end for end in (0, -1) if shares[end] < RARE_SCORE]):
        yield Finding(
            "rare_scores",
            f"The raters seldom give a {' or a '.join(labels[end] for end in ends)} (under {percent(RARE_SCORE)} of "
            f"scores{' each' if len(ends) > 1 else ''}). Either few responses deserve it, or the whole pool avoids it.",
            shares[ends].sum(),
        )


class Lean(NamedTuple):
    """By boundary. Negative is lenient."""

    estimate: np.ndarray
    error: np.ndarray

    def beyond(self, size: float) -> np.ndarray:
        """Where it is surely larger than this."""
        return ndtr((np.abs(self.estimate) - size) / self.error) >= SURE


def _has_close_rival(item: ItemComparison) -> bool:
    """Whether the data leave it open how the classes line up with the scores."""
    optima = item.estimates.optima
    return optima.gap < CLOSE_RIVAL and optima.apart > WORTH_SAYING


def against_papers(papers: pd.DataFrame, scores: int) -> Lean:
    """The share of scores that cross each boundary downward, from the true score above it, less the share upward.

    Columns: examinee, level, true_level. Raters misjudge a hard paper together, so papers are the units.
    """
    lean = np.full((2, scores - 1), np.nan)
    for boundary in range(scores - 1):
        beside = papers[papers["true_level"].isin([boundary, boundary + 1])]
        high = (beside["level"] > boundary).groupby([beside["true_level"], beside["examinee"]], observed=True).mean()
        sides = high.groupby(level=0)
        if sides.ngroups == 2:
            squares = ((high - sides.transform("mean")) ** 2).sum() + PAPER_WORTH * PAPER_SCATTER**2
            variance = squares / (len(high) - 2 + PAPER_WORTH) * (1 / sides.size()).sum()
            lean[:, boundary] = 1 - sides.mean().sum(), np.sqrt(variance)
    return Lean(*lean)


def _against_lines(item: ItemComparison) -> Lean | None:
    """The largest group's centre less the intersection lines, where the classes can be trusted as a yardstick.

    Classes forced onto continuous quality slide and stretch, and the pool seems to lean whichever way they went. So
    trust takes classes that are all in use, and one way to line them up; half of the boundaries on their lines,
    which a slide or a stretch would not leave there; and ratings that suit classes better than continuous quality.
    """
    estimates, pool = item.estimates, item.pool
    sizes, centre = estimates.sizes, pool.typical.estimate[1]
    if len(sizes) != len(item.scale) or len(estimates.emptied) or _has_close_rival(item):
        return None
    away, firm = centre[1:] - np.arange(len(sizes) - 1) - 0.5, np.minimum(sizes[:-1], sizes[1:]) >= FIRM_CLASS
    lean = Lean(away, np.where(firm, np.sqrt(np.diag(pool.typical_covariance[1])[1:]), np.inf))
    pinned = np.count_nonzero(np.abs(away) < ON_THE_LINE) >= max(len(away) / 2, 2)
    if pinned and lean.beyond(POOL_SHIFT).any() and _suits_classes(estimates.humans.panel.reads, centre, sizes):
        return lean
    return None


def _suits_classes(reads: Reads, centre: np.ndarray, sizes: np.ndarray) -> bool:
    """Whether classes fit enough responses with several reads better than their extra parameters would by chance.

    Both models take all raters as alike. The rival's quality is a cubic in a normal variable, so it may be skewed.
    """
    scores = len(sizes)
    cells = np.bincount(reads.response * scores + reads.level, minlength=len(reads.person) * scores)
    counts = cells.reshape(-1, scores)
    patterns, times = np.unique(counts[counts.sum(axis=1) > 1], axis=0, return_counts=True)
    total = times @ patterns
    if times.sum() < FEWEST_RESPONSES:
        return False

    def height(criteria: np.ndarray, quality: np.ndarray, weights: np.ndarray) -> float:
        chance = np.diff(expit(np.sort(criteria)[:, None] - quality), axis=0, prepend=0, append=1).clip(min=1e-12)
        return float(times @ logsumexp(patterns @ np.log(chance) + log_softmax(weights), axis=1))

    def highest(model: Callable[[np.ndarray], float], start: np.ndarray) -> float:
        def loss(values: np.ndarray) -> float:
            return -model(values) / total.sum()

        return -scipy.optimize.minimize(loss, start, tol=1e-4).fun * total.sum()

    d, shapes = np.exp(centre[0]), np.array([_NODES, _NODES**2 - 1, _NODES**3 - 3 * _NODES])
    classes = highest(
        lambda values: height(values[1:scores], values[0] * np.arange(scores), values[scores:]),
        np.r_[d, d * centre[1:], np.log(sizes + 0.01)],
    )
    continuous = highest(
        lambda values: height(values[3:], values[:3] @ shapes, -(_NODES**2) / 2),
        np.r_[d, 0, 0, 1.2 * d * ndtri((total.cumsum()[:-1] + 0.5) / (total.sum() + 1))],
    )
    return classes - continuous > max(scores - 3, 1) / 2


def _pool_shift(lean: Lean, labels: tuple[str, ...], counted: bool) -> Finding:
    """A boundary that surely leans, if by less than the clearest, belongs to the same story."""
    way, habits = np.sign(lean.estimate) * (lean.beyond(0) & (np.abs(lean.estimate) > POOL_SHIFT)), []
    for name, where in (("lenient", np.flatnonzero(way < 0)), ("severe", np.flatnonzero(way > 0))):
        if boundaries := listed([f"{labels[k]}/{labels[k + 1]}" for k in where]):
            habits.append(f"{name} at the {boundaries} {'boundaries' if len(where) > 1 else 'boundary'}")
    ends = ", so they avoid both ends of the scale" if way[0] < 0 < way[-1] else ""
    remedy = (
        "The validity papers show it: recalibrate the whole team."
        if counted
        else "This is about the item, and no rater is flagged for it. Validity papers would confirm it."
    )
    largest = np.where(lean.beyond(POOL_SHIFT), np.abs(lean.estimate), 0).argmax()
    text = f"The raters as a whole {'are' if counted else 'seem'} {', and '.join(habits)}{ends}. {remedy}"
    return Finding("pool_shift", text, *(lean.estimate[largest] + z * lean.error[largest] for z in ENDS.values()))
