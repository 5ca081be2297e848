"""Findings about a whole item or about the design, which are nobody's fault in particular."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from hrm_engine.model.fitting import Fit
from hrm_engine.model.sdt import even_criteria
from hrm_engine.monitoring.advice import listed, percent
from hrm_engine.monitoring.draws import normal_draws
from hrm_engine.monitoring.evidence import ItemComparison
from hrm_engine.monitoring.optima import class_findings, has_close_rival

BLURRED_D = 2.0  # below it, a rater on the lines puts under half of the responses in their own inner class
POOL_SHIFT = 0.2  # classes from a line
SCATTERED_POOL, SCATTERED_SHARE = 15, 0.4  # raters, and the share of them flagged
RARE_END = 0.02
SURE_OF_POOL = 0.9  # the latent scale is weakly pinned, so a pool's shift needs more evidence than a rater's


class Finding(NamedTuple):
    kind: str
    text: str
    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan


def design_findings(fit: Fit) -> Iterator[Finding]:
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
            "Raters were judged on each item alone. When one person scores several traits of a response, a joint fit "
            "makes those who give every trait the same score look the most precise.",
        )


def item_findings(item: ItemComparison, has_theta: bool) -> Iterator[Finding]:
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
            f"Nearly all responses are at one level ({percent(share)} of scores are {item.scale.labels[commonest]}), "
            "so raters' precision and criteria cannot be estimated and are left empty.",
            share,
        )
        return
    yield from (Finding(*one) for one in class_findings(item))
    yield from _pool_findings(item)


def scatter_findings(statuses: pd.Series) -> Iterator[Finding]:
    """From the status of each of an item's human raters."""
    if len(statuses) >= SCATTERED_POOL and (share := (statuses == "flagged").mean()) > SCATTERED_SHARE:
        yield Finding(
            "scattered_pool",
            f"{percent(share)} of the raters are flagged, so this pool has no common standard. Recalibrate the whole "
            "team first, then see the raters whose effects change the most scores.",
            share,
        )


def _group_findings(item: ItemComparison) -> Iterator[Finding]:
    sizes = np.bincount(item.estimates.humans.panel.units["group"])
    linked = np.flatnonzero(sizes > 1)
    if len(linked) > 1:
        named = "; ".join(f"group {number} has {sizes[number]} raters" for number in linked[:6])
        yield Finding(
            "disconnected",
            f"The raters form {len(linked)} groups that share no response ({named}{'; …' * (len(linked) > 6)}). Each "
            "rater is compared only with their own group. Second reads across the groups would link them.",
            len(linked),
        )
    if pairs := np.count_nonzero(~item.typical.decisive[linked]):
        where = (
            "Only two raters can be compared" if len(linked) == 1 else f"In {pairs} group(s) only two raters overlap"
        )
        yield Finding(
            "two_raters",
            f"{where}. A gap between two could be either one's, so neither is flagged. "
            "A third rater, validity papers or a named reference rater would settle it.",
        )
    if item.typical.truth.any():
        yield Finding("validity", "Validity papers fix the standard, so raters are compared with the true scores.")


def _pool_findings(item: ItemComparison) -> Iterator[Finding]:
    """About the largest group's centre."""
    pool = item.pool
    draws, labels = normal_draws(pool.typical.estimate[1], pool.typical_covariance[1]), item.scale.labels
    d = np.exp(draws[:, 0].clip(max=8))
    if np.mean(d * item.scoring.layer.link.logits < BLURRED_D) >= SURE_OF_POOL:
        yield Finding(
            "pool_precision",
            "Even the typical rater tells this item's score levels apart poorly. "
            "Look at the rubric and its anchor papers before looking at any one rater.",
            *np.quantile(d, [0.5, 0.025, 0.975]),
        )
    shares = item.frequencies / item.frequencies.sum()
    if len(labels) > 2 and (ends := [end for end in (0, -1) if shares[end] < RARE_END]):
        yield Finding(
            "rare_scores",
            f"The raters as a whole seldom give a {' or a '.join(labels[end] for end in ends)} "
            f"({percent(shares[ends].sum())} of scores). Either few responses deserve it, or the whole pool avoids it.",
            shares[ends].sum(),
        )
    if len(labels) != len(item.scoring.sizes) or has_close_rival(item):  # rival optima differ in just this shift
        return
    away = draws[:, 1:] - even_criteria(len(labels), len(labels))
    middle = np.median(away, axis=0)
    clear = (np.sign(middle) * away > POOL_SHIFT).mean(axis=0) >= SURE_OF_POOL
    if clear.any():
        # A neighbouring boundary that surely moved, if by less, belongs to the same story.
        moved = (np.abs(middle) > POOL_SHIFT) & ((np.sign(middle) * away > 0).mean(axis=0) >= 0.975)
        largest = np.argmax(np.abs(middle) * clear)
        text = _shift_text(np.sign(middle) * (moved | clear), labels, item.typical.truth[1])
        yield Finding("pool_shift", text, *np.quantile(away[:, largest], [0.5, 0.025, 0.975]))


def _shift_text(way: np.ndarray, labels: tuple[str, ...], truth: bool) -> str:
    habits = []
    for name, where in (("lenient", np.flatnonzero(way < 0)), ("severe", np.flatnonzero(way > 0))):
        if boundaries := listed([f"{labels[k]}/{labels[k + 1]}" for k in where]):
            habits.append(f"{name} at the {boundaries} {'boundaries' if len(where) > 1 else 'boundary'}")
    ends = ", so they avoid both ends of the scale" if way[0] < 0 < way[-1] else ""
    remedy = (
        "The validity papers show it: recalibrate the whole team."
        if truth
        else "This is about the item, and no rater is flagged for it. Validity papers would confirm it."
    )
    return f"The raters as a whole {'are' if truth else 'seem'} {', and '.join(habits)}{ends}. {remedy}"
