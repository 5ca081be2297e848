"""Further starts, for the items whose first solution shows a sign that the posterior has several optima.

Optima differ in how the classes line up with the scores, so they are told apart by their class sizes. All of them
are compared under the prior that the first solution learned.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hrm_engine.model.climb import Climb, Tick
from hrm_engine.model.constants import (
    BLURRED_D,
    DISTINCT,
    EMPTY,
    EMPTY_RATIO,
    FAR_OFF,
    FEW_CHECKED,
    GRADIENT_BOUND,
    MOVES,
    ROUNDS,
    SLOW_STEPS,
    TYPICAL_D,
    WITHIN_REACH,
)
from hrm_engine.model.curvature import starting_curvature
from hrm_engine.model.layer import ItemLayer, RaterLayer
from hrm_engine.model.optimise import Solution, maximise
from hrm_engine.model.pooled_prior import PooledPrior
from hrm_engine.model.posterior import Model, Part, Point
from hrm_engine.model.recipe import rough_sizes

Found = dict[int, list[tuple[float, np.ndarray]]]  # by part: each optimum's height over the first, and its class sizes


@dataclass(frozen=True, eq=False)
class Optima:
    """What the search found for one item."""

    starts: int = 1
    gain: float = 0.0  # log posterior over the first start's
    gap: float = np.nan  # log posterior by which the nearest other optimum falls short, if one came close
    apart: float = np.nan  # `share_apart` between that optimum and the best


class Mode(NamedTuple):
    """Where the fit of one part ended, which is where the fit of a variant can begin."""

    raters: RaterLayer
    rows: np.ndarray
    item: ItemLayer
    item_values: np.ndarray

    @classmethod
    def of(cls, solution: Solution, number: int) -> Mode:
        part, at = solution.model.parts[number], solution.point.parts[number]
        return cls(part.raters, at.units[:, : solution.model.places[number].width], part.item, at.item)


def start_from(model: Model, modes: list[Mode | None]) -> tuple[Model, bool]:
    """The model with its start moved to where a like fit with the same classes ended, as far as their layers agree.

    Also whether every rater was placed so, which leaves nothing to search for.
    """
    vector = model.start.copy()
    for part, place, mode in zip(model.parts, model.places, modes, strict=True):
        if mode is None:
            continue
        rows, width = place.of(vector), min(place.width, mode.rows.shape[1])
        rows[:, :width] = mode.rows[:, :width]
        rows[:, 0] += part.raters.start()[:, 0] - mode.raters.start()[:, 0]  # each link has its own unit of d
        if type(part.item) is type(mode.item):
            vector[model.shared][place.item] = mode.item_values
    return replace(model, start=vector), all(modes)


def share_apart(sizes: np.ndarray, others: np.ndarray) -> float:
    """The mean number of classes by which responses must move to turn one set of class sizes into the other."""
    return float(np.abs(np.cumsum(sizes - others)).sum())


def emptied_classes(sizes: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The classes that hold next to nothing although the raters use their part of the scale."""
    return np.flatnonzero((np.maximum(EMPTY_RATIO * sizes, EMPTY) < shares) & (sizes < EMPTY))


def best_optimum(model: Model, progress: Tick, tightness: float = 1.0) -> tuple[Solution, list[Optima]]:
    """The highest mode found, and a record of the search for each part."""
    solution = maximise(model, progress=lambda share: progress(0.8 * share), tightness=tightness)
    model, best = solution.model, solution.point
    doubtful = [number for number, part in enumerate(model.parts) if _in_doubt(part, best, number)]
    found = {number: [(0.0, _sizes(best, number))] for number in doubtful}
    for done, move in enumerate(MOVES if doubtful else ()):

        def report(share: float = 0.0, done: int = done) -> None:
            progress(0.8 + 0.2 * done / len(MOVES))

        rival, contenders = _rival(model, best, _moved(model, *move), found, report)
        for number in contenders:
            trial = _tried(model, best, rival, number)
            top = max(height for height, _ in found[number])
            found[number].append((top + trial.log_posterior - best.log_posterior, _sizes(rival, number)))
            best = max(best, trial, key=lambda point: point.log_posterior)
    if best is not solution.point:
        solution = maximise(model, best.vector, lambda share: progress(1.0), tightness)
    return solution, [_record(found[number]) if number in found else Optima() for number in range(len(model.parts))]


def _sizes(point: Point, number: int) -> np.ndarray:
    counts = point.parts[number].item_counts.sum(axis=0)
    return counts / max(counts.sum(), 1e-300)


def _in_doubt(part: Part, point: Point, number: int) -> bool:
    """Small data, a pool far off the lines, or an emptied class.

    There is nothing to choose without second reads, or where the pool's raters blur each class into the next.
    """
    if isinstance(part.prior, PooledPrior):
        d = TYPICAL_D * np.exp(point.parts[number].centre[0] - part.prior.anchor[0])  # as under the logistic link
        if d < BLURRED_D:
            return False
    per_response = np.bincount(part.reads.response)
    shared = per_response[per_response > 1].sum()
    if not shared:
        return False
    sizes, shares = _sizes(point, number), rough_sizes(part.reads)
    far_off = share_apart(sizes, shares) > FAR_OFF
    return bool(shared + part.reads.known.sum() < FEW_CHECKED or far_off or len(emptied_classes(sizes, shares)))


def _moved(model: Model, shift: float, stretch: float) -> np.ndarray:
    """The usual start with every rater moved, and each prior's centre with them."""
    vector = model.start.copy()
    for part, place in zip(model.parts, model.places, strict=True):
        rows = place.of(vector)[:, : place.width]
        change = part.raters.moved_start(shift, stretch) - rows
        rows += change
        centre = place.centre[: place.width]
        vector[model.shared][centre] += change.sum(axis=0)[: len(centre)] / max(len(rows), 1)
    return vector


def _with_parts(model: Model, vector: np.ndarray, donor: np.ndarray, numbers: list[int]) -> np.ndarray:
    """The vector with these parts' parameters taken from the donor. Given θ, items hardly affect each other."""
    mixed = vector.copy()
    for place in (model.places[number] for number in numbers):
        own = model.shared.start + np.r_[place.item, place.centre]
        mixed[place.rows], mixed[own] = donor[place.rows], donor[own]
    return mixed


def _tried(model: Model, best: Point, rival: Point, number: int) -> Point:
    return model.at(_with_parts(model, best.vector, rival.vector, [number])) if len(model.parts) > 1 else rival


def _rival(model: Model, best: Point, start: np.ndarray, found: Found, report: Tick) -> tuple[Point, list[int]]:
    """Climb from another start. Returns the point, and the parts that are at a new optimum there.

    A part is given up once it has run into a known optimum, or lacks more than it could still gain.
    """
    contenders = list(found)
    climb = Climb(model, _with_parts(model, best.vector, start, contenders), report)
    climb.steps(starting_curvature(model, climb.point), SLOW_STEPS, GRADIENT_BOUND)

    def still_new() -> list[int]:
        return [number for number in contenders if _is_new(_sizes(climb.point, number), found[number])]

    for number in range(1, ROUNDS + 1):
        if not (contenders := still_new()):
            break
        if number.bit_count() == 1:  # in rounds 1, 2, 4 and 8: on a long scale it costs more than a round's steps
            shape = climb.curvature(rough=True)
        before = climb.point
        arrived = climb.steps(shape, SLOW_STEPS, GRADIENT_BOUND, wanted=still_new) < SLOW_STEPS
        least = best.log_posterior - WITHIN_REACH - (climb.point.log_posterior - before.log_posterior)
        contenders = [one for one in still_new() if _tried(model, best, climb.point, one).log_posterior > least]
        if arrived:
            break
    return climb.point, contenders


def _is_new(sizes: np.ndarray, found: list[tuple[float, np.ndarray]]) -> bool:
    return all(share_apart(sizes, others) > DISTINCT for _, others in found)


def _record(found: list[tuple[float, np.ndarray]]) -> Optima:
    (top, sizes), *rest = sorted(found, key=lambda optimum: -optimum[0])
    record = Optima(1 + len(MOVES), top)
    return replace(record, gap=top - rest[0][0], apart=share_apart(sizes, rest[0][1])) if rest else record
