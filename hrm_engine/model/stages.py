"""The stages of a fit: human raters, jointly or item by item; the item layer; then engines against the humans."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from hrm_engine.model.constants import (
    GRADIENT_BOUND,
    LINKING_EXAMINEES,
    MOST_JOINT_SCORES,
    MOST_LINKED_CLASSES,
    TRAIT_SHARE,
)
from hrm_engine.model.curvature import Covariance
from hrm_engine.model.data import Reads
from hrm_engine.model.estimates import (
    Estimates,
    Height,
    ItemEstimates,
    RaterEstimates,
    item_parameters,
    item_table,
    latent_posteriors,
    rater_estimates,
)
from hrm_engine.model.items import Curves, Indifferent
from hrm_engine.model.layer import ItemLayer
from hrm_engine.model.optimise import Solution, maximise
from hrm_engine.model.panels import Panel, Panels
from hrm_engine.model.patz import Patz
from hrm_engine.model.pooled_prior import PooledPrior
from hrm_engine.model.posterior import Model, Part
from hrm_engine.model.priors import RaterPrior
from hrm_engine.model.processes import side_by_side
from hrm_engine.model.recipe import RaterRecipe, item_layers
from hrm_engine.model.starts import Mode, Optima, best_optimum, start_from
from hrm_engine.settings import Settings

STAGES = {
    "joint": "Fitting the raters and the items",
    "raters": "Fitting the raters, item by item",
    "items": "Fitting the items",
    "engines": "Fitting the scoring engines",
}

Progress = Callable[[float, str], None]


def no_progress(share: float, text: str) -> None:
    """For a caller who gave no `progress`."""


def rated_model(
    panels: list[Panel], evidence: list[Reads], settings: Settings, recipe: RaterRecipe, keyed: int = 0
) -> Model:
    """A model of these panels' items, followed by items whose evidence is fixed, the last `keyed` of them by a key."""
    layers, nodes, items_each = item_layers([*(panel.reads for panel in panels), *evidence], keyed, settings)
    parts = [
        Part(panel.reads, *recipe(panel, settings, items_each), layer, panel.units["group"].to_numpy())
        for panel, layer in zip(panels, layers, strict=False)
    ]
    parts += [_fixed_part(reads, layer) for reads, layer in zip(evidence, layers[len(panels) :], strict=True)]
    caseloads = any(isinstance(part.prior, PooledPrior) for part in parts)
    return Model.of(parts, nodes, 0 if settings.prior == "none" else settings.bayes_classes, caseloads)


def _fixed_part(reads: Reads, layer: ItemLayer) -> Part:
    return Part(reads, Patz(0, reads.known.shape[2]), RaterPrior(), layer, np.zeros(0, int))


@dataclass
class _Run:
    """Solves one model after another, with one progress bar and one convergence record for them all."""

    settings: Settings
    recipe: RaterRecipe
    progress: Progress
    work: int  # items to fit, over all the stages
    tightness: float
    near: dict[tuple[str, int], Mode]  # of an earlier fit to these ratings
    done: int = 0
    gradient: float = 0.0
    modes: dict[tuple[str, int], Mode] = field(default_factory=dict)

    def solve(self, model: Model, stage: str, codes: list[int]) -> tuple[Solution, list[Optima]]:
        def report(share: float) -> None:
            self.progress((self.done + share * len(codes)) / self.work, STAGES[stage])

        modes = [self.near.get((stage, code)) for code in codes]
        model, warm = start_from(model, modes)
        if warm:
            solution, optima = maximise(model, None, report, self.tightness), [Optima()] * len(codes)
        else:
            solution, optima = best_optimum(model, report, self.tightness)
        self.modes |= {(stage, code): Mode.of(solution, number) for number, code in enumerate(codes)}
        self.done += len(model.parts)
        self.gradient = np.maximum(self.gradient, solution.gradient)
        return solution, optima

    def each[Result](self, work: Callable[[Any, _Run], Result], jobs: list[Any]) -> list[Result]:
        """`work` on jobs that share nothing, in other processes too if they take long."""
        apart = partial(_apart, work, replace(self, progress=no_progress, done=0, modes={}))
        results = []
        for result, other in side_by_side(lambda job: (work(job, self), None), apart, jobs):
            results.append(result)
            if other:
                self.modes |= other.modes
                self.done += other.done
                self.gradient = np.maximum(self.gradient, other.gradient)
        return results


def _apart[Result](work: Callable[[Any, _Run], Result], run: _Run, job: Any) -> tuple[Result, _Run | None]:
    return work(job, run), run


class _Fitted(NamedTuple):
    """What is kept of one set of linked items."""

    items: dict[int, ItemEstimates]
    item_parameters: list[tuple[int, str, float, float]]
    item_layers: dict[int, tuple[Curves, np.ndarray]]  # of the items that measure θ
    people: np.ndarray  # examinee codes of those who took such an item
    theta: np.ndarray
    whole: Height
    alone: list[Height]  # of each item on its own, if the raters were fitted so


def estimate(
    panels: Panels,
    examinees: int,
    settings: Settings,
    recipe: RaterRecipe,
    progress: Progress,
    tightness: float = 1.0,
    near: Estimates | None = None,
) -> Estimates:
    """Each set of linked items, jointly or item by item, and then the engines."""
    reads = {panel.item: panel.reads for panel in panels.humans} | panels.keyed
    humans = {panel.item: panel for panel in panels.humans}
    sets = linked_sets(reads, one_set=settings.item_model == "pcm")
    widest = max(sum(reads[code].known.shape[1] for code in codes if code in humans) for codes in sets)
    separate = len(humans) > 1 and (
        widest > MOST_JOINT_SCORES
        or settings.traits == "separate"
        or (settings.traits == "auto" and panels.trait_share > TRAIT_SHARE)
    )
    twice = sum(code in humans for codes in sets if len(codes) > 1 for code in codes) if separate else 0
    run = _Run(
        settings, recipe, progress, len(reads) + twice + len(panels.engines), tightness, near.modes if near else {}
    )
    jobs = [
        (
            [humans[code] for code in codes if code in humans],
            {code: reads[code] for code in codes if code not in humans},
            separate and len(codes) > 1,
        )
        for codes in sets
    ]
    fitted = run.each(_linked_set, jobs)
    items = dict(sorted((code, item) for one in fitted for code, item in one.items.items()))
    for code in panels.engines.keys() & items.keys():
        items[code] = replace(items[code], engines=_engines(panels.engines[code], items[code], run))
    theta = np.full((examinees, 2), np.nan)
    for one in fitted:
        theta[one.people] = one.theta
    rows = sorted((row for one in fitted for row in one.item_parameters), key=lambda row: row[0])
    return Estimates(
        items=items,
        units=panels.units,
        traits="separate" if separate else "joint",
        item_parameters=item_table(rows, shared_readers=panels.trait_share > TRAIT_SHARE),
        item_layers={code: layer for one in fitted for code, layer in one.item_layers.items()},
        theta=theta,
        modes=run.modes,
        **Height.total([one.whole for one in fitted])._asdict(),
        alone=[height for one in fitted if one.items for height in one.alone or [one.whole]] if separate else [],
        gradient=float(run.gradient),
        converged=bool(run.gradient <= GRADIENT_BOUND),
    )


def linked_sets(reads: dict[int, Reads], one_set: bool = False) -> list[list[int]]:
    """Item codes, in sets that share no examinee and so can be fitted one after another.

    An item stands alone if too few of its examinees took another, or if its set is too large to fit.
    """
    codes, sizes = np.array(list(reads)), [len(one.person) for one in reads.values()]
    item, person = np.repeat(np.arange(len(codes)), sizes), np.concatenate([one.person for one in reads.values()])
    linked = np.bincount(item, np.bincount(person)[person] > 1, len(codes)) >= LINKING_EXAMINEES
    took = sparse.csr_array((linked[item].astype(int), (item, person)), shape=(len(codes), person.max(initial=0) + 1))
    label = connected_components(took @ took.T, directed=False)[1]
    if one_set:
        label[linked] = len(codes)
    classes = np.bincount(label, [one.known.shape[2] for one in reads.values()])
    label = np.where(classes[label] > MOST_LINKED_CLASSES, -1 - np.arange(len(codes)), label)
    return [codes[label == one].tolist() for one in pd.unique(label)]


def _kept(solution: Solution, codes: list[int], panels: list[Panel], optima: list[Optima]) -> _Fitted:
    """`panels` are those of the model's first parts, whose raters it fitted."""
    model, (posteriors, theta) = solution.model, latent_posteriors(solution)
    items = {
        panel.item: ItemEstimates(rater_estimates(solution, number, panel), None, posteriors[number], optima[number])
        for number, panel in enumerate(panels)
    }
    layers, measured = {}, np.zeros(len(model.people), bool)
    for code, part, at in zip(codes, model.parts, solution.point.parts, strict=True):
        if isinstance(part.item, Curves) and part.item.named(at.item):
            layers[code] = part.item, at.item
            measured[np.searchsorted(model.people, part.reads.person)] = True
    rows = item_parameters(solution, codes)
    return _Fitted(items, rows, layers, model.people[measured], theta[measured], Height.of(solution), [])


def _linked_set(job: tuple[list[Panel], dict[int, Reads], bool], run: _Run) -> _Fitted:
    panels, keyed, separate = job
    return (_item_by_item if separate else _jointly)(panels, keyed, run)


def _jointly(panels: list[Panel], keyed: dict[int, Reads], run: _Run) -> _Fitted:
    model = rated_model(panels, list(keyed.values()), run.settings, run.recipe, len(keyed))
    codes = [*(panel.item for panel in panels), *keyed]
    solution, optima = run.solve(model, "joint", codes)
    return _kept(solution, codes, panels, optima)


def _item_by_item(panels: list[Panel], keyed: dict[int, Reads], run: _Run) -> _Fitted:
    """Each item's raters and class sizes alone, and then the item layers with the raters held fixed.

    That stage's own sizes will not do: under halo its curves are steps, and they can only fall between nodes of θ.
    """
    alone, evidence, held = zip(*run.each(_raters_alone, panels), strict=True)
    items = {code: item for one in alone for code, item in one.items.items()}
    model = rated_model([], [*evidence, *keyed.values()], run.settings, run.recipe, len(keyed))
    codes = [*items, *keyed]
    last = _kept(run.solve(model, "items", codes)[0], codes, [], [])
    sizes = {row[:2]: row for one in alone for row in one.item_parameters}
    rows = [sizes.get(row[:2], row) for row in last.item_parameters]
    whole = Height.total([last.whole, *held])
    return last._replace(items=items, item_parameters=rows, whole=whole, alone=[one.whole for one in alone])


def _raters_alone(panel: Panel, run: _Run) -> tuple[_Fitted, Reads, Height]:
    """One item's fit, what it says of each response's class, and the part of its height that the last stage lacks: the
    validity papers, the raters' prior and the raters' parameters."""
    solution, optima = run.solve(rated_model([panel], [], run.settings, run.recipe), "raters", [panel.item])
    (part,), (at,) = solution.model.parts, solution.point.parts
    log_p = at.rater_table.log_p
    evidence = Reads.of_evidence(panel.reads.person, panel.reads.matrix() @ np.concatenate(log_p))
    known = float(np.vdot(panel.reads.known, log_p))
    held = Height(known, known + at.rater_prior, part.raters.free_parameters())
    return _kept(solution, [panel.item], [panel], optima), evidence, held


def _engines(panel: Panel, item: ItemEstimates, run: _Run) -> RaterEstimates:
    """Fit each engine against the class probabilities that the humans alone give, so that it moves nobody else."""
    reads, humans, posterior, classes = panel.reads, item.humans, item.posterior, item.posterior.shape[1]
    response = pd.Index(humans.panel.reads.person).get_indexer(reads.person[reads.response])
    met = response >= 0
    apart = np.arange(met.sum())
    against = Reads(
        apart, apart, reads.unit[met], reads.level[met], reads.known, np.log(posterior[response[met]] + 1e-300)
    )
    raters = run.recipe(replace(panel, reads=against), run.settings, 1.0)
    model = Model.of([Part(against, *raters, Indifferent(classes), np.zeros(len(panel.units), int))], np.zeros(1))
    fitted = rater_estimates(run.solve(model, "engines", [panel.item])[0], 0, panel)
    # Whatever moves the humans' classes moves an engine with them.
    pool = humans.covariance
    common = np.broadcast_to(np.median(pool.directions, axis=0), (len(panel.units), *pool.directions.shape[1:]))
    return replace(fitted, covariance=Covariance(fitted.covariance.within(), common, pool.gain))
