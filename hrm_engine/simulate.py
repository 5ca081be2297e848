"""Simulated ratings with known truth and planted rater effects."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr, softmax

PLANTED = ("lenient", "severe", "central_tendency", "range_restriction", "low_precision")


@dataclass(frozen=True)
class Item:
    """A generalized partial credit item, logit aθ - b, and the centre of its pool of raters."""

    name: str
    a: float
    b: tuple[float, ...]
    d: float = 3.8
    pool_shift: tuple[float, ...] | float = 0.0  # every rater's t less the intersection lines


@dataclass(frozen=True)
class Effect:
    """How a planted rater departs from a sound one."""

    name: str
    shift: tuple[float, ...] | float = 0.0  # added to t = c / d
    precision: float = 1.0  # d as a multiple of the pool's; 0 scores at random, and below 0 in reverse
    halo: float = 0.0  # chance of repeating the score given to the examinee's previous item
    bias: float = 0.0  # classes by which the examinees of subgroup B are marked up


PAPER_ITEMS = (
    Item("essay1", 2.97, (-3.11, -1.43, 0.85, 3.57), d=3.8),
    Item("essay2", 4.92, (-7.76, -4.34, 0.81, 6.08), d=3.1),
)


@dataclass(frozen=True)
class Design:
    """Who scores what. The defaults are the paper's design with sound raters."""

    examinees: int = 2350
    items: tuple[Item, ...] = PAPER_ITEMS
    raters: int = 34  # per item
    workloads: Mapping[str, Mapping[str, int]] | None = None  # exact counts by item and rater; replaces `raters`
    workload_spread: float = 0.7  # SD of log workloads
    reads: int = 2
    second_reads: float = 1.0  # share of responses that get more than one read
    teams: int = 1  # rater j is in team j % teams
    across_teams: float = 1.0  # share of responses whose readers may come from any team, not all from one
    traits: bool = False  # an examinee's raters score all the items
    planted_share: float = 0.0
    planted: tuple[str, ...] = PLANTED
    planted_size: float = 1.0  # as a multiple of `standard_effect`'s sizes
    effects: Mapping[tuple[str, str], Effect] = field(default_factory=dict)  # by item and rater
    variation: float = 1.0  # sound raters vary by this times: log d 0.2, criteria 0.08 together and 0.1 singly
    weak_caseloads: int = 0  # sound raters whose first reads come from the weaker half
    # What raters see: the class; a place within it; a bell-shaped quality with no classes; or Patz's class
    perception: Literal["classes", "continuous", "smooth", "patz"] = "classes"
    lean_spread: float = 0.0  # SD, in classes, of a lean that a sound rater brings to every trait
    halo: float = 0.0  # the share of every rater's error variance that the traits of a sitting have in common
    subgroup_share: float = 0.0  # of the examinees are in subgroup B, the rest in A
    subgroup_gap: float = 0.0  # B's true mean θ less A's
    validity_papers: int = 0  # per item; every rater scores them all


@dataclass(frozen=True, eq=False)
class Simulation:
    ratings: pd.DataFrame  # examinee, item, rater, score (from 1); group, read and true_score where designed
    raters: pd.DataFrame  # item, rater, effect ("" if sound), weak_caseload, d, t1.., mean_score (on all the work)
    responses: pd.DataFrame  # examinee, item, theta, true_score, panel_score (the pool's expected mean)


def even_item(name: str, scores: int, a: float = 3.0, difficulty: float = 0.0, d: float = 3.8) -> Item:
    """An item whose steps are spread evenly over the examinees; a negative difficulty gives a ceiling."""
    steps = np.linspace(-2.2, 2.2, scores + 1)[1:-1] + difficulty
    return Item(name, a, tuple(a * steps), d)


def realistic(examinees: int = 1500, raters: int = 25, traits: int = 5, scores: int = 5, **changes: Any) -> Design:
    """A design like real work: each reader scores every trait, quality has no classes, and raters differ in lean."""
    difficulties = np.linspace(-0.3, 0.2, traits)
    items = tuple(even_item(f"trait{n + 1}", scores, 3.5, one, d=3.0) for n, one in enumerate(difficulties))
    items = tuple(replace(item, b=tuple(1.4 * np.array(item.b))) for item in items)  # the end scores are rare
    design = Design(examinees, items, raters, workload_spread=0.4, traits=True, perception="smooth")
    return replace(replace(design, lean_spread=0.2, halo=0.4), **changes)


def standard_effect(name: str, scores: int, size: float = 1.0) -> Effect:
    """The planted effects of the accuracy benchmark."""
    lowest, highest = np.eye(scores - 1)[[0, -1]]
    shifts = {
        "lenient": -0.45 * np.ones(scores - 1),
        "severe": 0.45 * np.ones(scores - 1),
        "central_tendency": 0.8 * (highest - lowest),
        "extreme_scores": 0.4 * (lowest - highest),
        "range_restriction": -1.8 * lowest,
    }
    if name in shifts:
        return Effect(name, shift=tuple(size * shifts[name]))
    return {
        "": Effect(""),
        "low_precision": Effect(name, precision=0.45**size),
        "random": Effect("low_precision", precision=0.0),
        "reverse": Effect("low_precision", precision=-1.0),
        "halo": Effect(name, halo=0.6 * size),
        "subgroup_bias": Effect(name, bias=-0.45 * size),
    }[name]


def simulate(design: Design | None = None, seed: int = 0) -> Simulation:
    design = design or Design()
    rng = np.random.default_rng(seed)
    theta = rng.normal(size=design.examinees)
    in_b = rng.random(len(theta)) < design.subgroup_share if design.subgroup_share else np.zeros(len(theta), bool)
    theta += design.subgroup_gap * (in_b - design.subgroup_share)
    ratings, raters, responses = [], [], []
    previous = np.empty(0, int)
    for number, item in enumerate(design.items):
        if number == 0 or not design.traits:
            workloads = _workloads(design, item, number, rng)
            names = np.array(list(workloads))
            planted = _plant(design, len(names), rng)
            weak = np.isin(np.arange(len(names)), np.flatnonzero(planted == "")[: design.weak_caseloads])
            examinee, reader = _assign(design, np.array(list(workloads.values())), weak, theta, rng)
            lean = rng.normal(0, design.lean_spread, (len(names), 1)) if design.lean_spread else 0.0
            impression = rng.normal(size=len(reader)) if design.halo else None
        scores = len(item.b) + 1
        effects = [
            design.effects.get((item.name, name)) or standard_effect(kind, scores, design.planted_size)
            for name, kind in zip(names, planted, strict=True)
        ]
        d, t = draw_raters(design, item, effects, rng)
        t -= lean * np.array([[effect.name == ""] for effect in effects])
        true, quality = draw_quality(design, item, theta, rng)
        seen = quality[examinee] + in_b[examinee] * np.array([effect.bias for effect in effects])[reader]
        level = draw_scores(design, seen, d[reader], t[reader], rng, impression)
        if design.traits and number:
            repeats = rng.random(len(level)) < np.array([effect.halo for effect in effects])[reader]
            level = np.where(repeats, np.minimum(previous, scores - 1), level)
        previous = level
        scored = {"examinee": examinee + 1, "item": item.name, "rater": names[reader], "score": level + 1}
        subgroup = {"group": np.where(in_b[examinee], "B", "A")} if design.subgroup_share else {}
        ratings.append(pd.DataFrame(scored | subgroup))
        if design.validity_papers:
            paper, judge = np.indices((design.validity_papers, len(names))).reshape(2, -1)
            level = draw_scores(design, paper % scores, d[judge], t[judge], rng)
            scored = {"examinee": [f"V{p + 1}" for p in paper], "item": item.name, "rater": names[judge]}
            ratings.append(pd.DataFrame(scored).assign(score=level + 1, read="validity", true_score=paper % scores + 1))
        truth = {
            "item": item.name,
            "rater": names,
            "effect": [effect.name for effect in effects],
            "weak_caseload": weak,
        }
        grid = np.quantile(quality, (np.arange(200) + 0.5) / 200)
        expected = _expected_scores(design, grid, d, t)
        truth |= {"d": d} | {f"t{k + 1}": t[:, k] for k in range(scores - 1)} | {"mean_score": expected.mean(axis=1)}
        raters.append(pd.DataFrame(truth))
        known = {"theta": theta, "true_score": true + 1, "panel_score": np.interp(quality, grid, expected.mean(axis=0))}
        responses.append(pd.DataFrame({"examinee": np.arange(len(theta)) + 1, "item": item.name} | known))
    return Simulation(
        pd.concat(ratings, ignore_index=True).astype({"examinee": str}),
        pd.concat(raters, ignore_index=True),
        pd.concat(responses, ignore_index=True).astype({"examinee": str}),
    )


def draw_quality(
    design: Design, item: Item, theta: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each response's class, and the quality that raters see, in classes."""
    if design.perception != "smooth":
        true = draw_classes(item, theta, rng)
        return true, true + rng.uniform(-0.5, 0.5, len(true)) * (design.perception == "continuous")
    steps = np.array(item.b) / item.a
    width = np.diff(steps).mean() if len(steps) > 1 else 2.0
    quality = (theta + rng.logistic(size=len(theta)) / item.a - steps.mean()) / width + len(steps) / 2
    return quality.round().clip(0, len(steps)).astype(int), quality


def _expected_scores(design: Design, quality: np.ndarray, d: np.ndarray, t: np.ndarray) -> np.ndarray:
    """Each rater's mean score for each quality, shape (J, len(quality)); not worked out for Patz raters."""
    above = expit(d[:, None, None] * (quality[:, None] - t[:, None]))
    return 1 + above.sum(axis=2) * (np.nan if design.perception == "patz" else 1)


def draw_classes(item: Item, theta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return _draw(softmax(np.cumsum(np.c_[0 * theta, item.a * theta[:, None] - item.b], axis=1), axis=1), rng)


def _draw(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return (probabilities.cumsum(axis=1)[:, :-1] < rng.random((len(probabilities), 1))).sum(axis=1)


def _workloads(design: Design, item: Item, number: int, rng: np.random.Generator) -> Mapping[str, float]:
    if design.workloads:
        return design.workloads[item.name]
    sizes = rng.lognormal(0, design.workload_spread, design.raters)
    return {f"R{number * design.raters + rater + 1}": size for rater, size in enumerate(sizes)}


def _plant(design: Design, raters: int, rng: np.random.Generator) -> np.ndarray:
    """The name of each rater's planted effect, or ""."""
    count = round(design.planted_share * raters)
    kinds = np.resize(rng.permutation(design.planted), count)
    return rng.permutation(np.r_[kinds, [""] * (raters - count)])


def _assign(
    design: Design, workloads: np.ndarray, weak: np.ndarray, theta: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The examinee and the rater of each rating. No rater reads a response twice."""
    people, raters = len(theta), len(workloads)
    if design.reads >= raters:
        readers = np.tile(np.arange(raters), (people, 1))
    elif design.workloads:
        readers = _deal(workloads, design.reads, rng)
    else:
        readers = np.empty((people, design.reads), int)
        within = rng.random(people) >= design.across_teams if design.teams > 1 else np.zeros(people, bool)
        for read in range(design.reads):
            waiting = np.arange(people)
            while len(waiting):
                drawn = readers[waiting, read] = rng.choice(raters, len(waiting), p=workloads / workloads.sum())
                taken = (readers[waiting, :read] == drawn[:, None]).any(axis=1)
                taken |= within[waiting] & ((drawn - readers[waiting, 0]) % design.teams > 0)
                waiting = waiting[taken | ((read == 0) & weak[drawn] & (theta[waiting] > 0))]
    kept = np.ones(readers.shape, bool)
    kept[:, 1:] = rng.random((people, 1)) < design.second_reads
    return np.nonzero(kept)[0], readers[kept]


def _deal(counts: np.ndarray, reads: int, rng: np.random.Generator) -> np.ndarray:
    """Readers by response, each rater exactly `counts` times: deal in order, then swap readers between responses."""
    readers = np.repeat(np.arange(len(counts)), counts).reshape(reads, -1).T
    for _ in range(10):
        one, other = rng.permutation(len(readers))[: len(readers) // 2 * 2].reshape(2, -1)
        readers = rng.permuted(readers, axis=1)
        free = ((readers[one] != readers[other, :1]) & (readers[other] != readers[one, :1])).all(axis=1)
        readers[one[free], 0], readers[other[free], 0] = readers[other[free], 0], readers[one[free], 0]
    return rng.permutation(readers)


def draw_raters(
    design: Design, item: Item, effects: list[Effect], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """d, shape (J,), and t = c / d, shape (J, K - 1)."""
    raters, boundaries = len(effects), len(item.b)
    precision = np.array([effect.precision for effect in effects])
    d = item.d * np.where(precision == 1, rng.lognormal(0, 0.2 * design.variation, raters), precision)
    noise = rng.normal(0, 0.08, (raters, 1)) + rng.normal(0, 0.1, (raters, boundaries))
    shift = np.array([np.broadcast_to(effect.shift, boundaries) for effect in effects])
    return d, np.sort(np.arange(boundaries) + 0.5 + item.pool_shift + design.variation * noise + shift, axis=1)


def draw_scores(
    design: Design,
    quality: np.ndarray,
    d: np.ndarray,
    t: np.ndarray,
    rng: np.random.Generator,
    impression: np.ndarray | None = None,
) -> np.ndarray:
    """Each rating's level, 0..K-1, from its rater's d and t. `impression` is its sitting's standard normal error."""
    top = t.shape[1]
    if design.perception == "patz":
        severity = (t - np.arange(top) - 0.5).mean(axis=1, keepdims=True)
        tau = 0.55 * np.abs(d[:, None])  # the paper's ratio of mean τ to mean d
        level = _draw(softmax(-tau * (np.arange(top + 1) - quality[:, None] + severity) ** 2, axis=1), rng)
    else:
        if impression is None:
            error = rng.logistic(size=len(d))
        else:
            error = logit(ndtr(design.halo**0.5 * impression + (1 - design.halo) ** 0.5 * rng.normal(size=len(d))))
        level = (error[:, None] > np.abs(d[:, None]) * (t - quality[:, None])).sum(axis=1)
    return np.select([d == 0, d < 0], [rng.integers(top + 1, size=len(d)), top - level], level)
