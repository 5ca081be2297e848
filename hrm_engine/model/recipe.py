"""Which layers and priors the settings ask for."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hrm_engine.model.circles import Circles
from hrm_engine.model.constants import ENGINE_WIDENING, LINKING_EXAMINEES
from hrm_engine.model.data import Reads
from hrm_engine.model.items import FreeSizes, GradedResponse, PartialCredit, even_nodes
from hrm_engine.model.layer import ItemLayer, RaterLayer
from hrm_engine.model.links import LINKS
from hrm_engine.model.panels import Panel
from hrm_engine.model.patz import Patz, PatzPrior
from hrm_engine.model.pooled_prior import PooledPrior, Spread, guessed_scale
from hrm_engine.model.priors import BayesConstants, RaterPrior
from hrm_engine.model.sdt import SignalDetection, UnequalDistances, even_criteria
from hrm_engine.settings import Settings


class RaterModel(NamedTuple):
    layer: RaterLayer
    prior: RaterPrior


# Takes the panel, the settings and the mean number of items per examinee.
RaterRecipe = Callable[[Panel, Settings, float], RaterModel]


def sdt_raters(panel: Panel, settings: Settings, items_each: float) -> RaterModel:
    frequencies, (_, scores, classes) = panel.reads.frequencies, panel.reads.known.shape
    kind = SignalDetection if settings.distances == "equal" else UnequalDistances
    layer = kind((frequencies > 0) | (settings.prior == "pooled"), classes, LINKS[settings.link])
    anchor = np.r_[np.log(layer.typical_d), even_criteria(scores, classes)]
    if settings.prior != "pooled":
        strength = settings.bayes_raters if settings.prior == "paper" else 0
        return RaterModel(layer, BayesConstants(strength, frequencies, classes))
    if panel.units["engine"].any():
        return RaterModel(layer, Spread(anchor, ENGINE_WIDENING * guessed_scale(scores)))
    circles = Circles.of(panel.reads, panel.units["group"].to_numpy())
    circles = circles._replace(caseload_sd=circles.caseload_sd / np.sqrt(items_each))
    return RaterModel(layer, PooledPrior.around(anchor, _group_means(panel) / items_each, circles))


def patz_raters(panel: Panel, settings: Settings, items_each: float) -> RaterModel:
    return RaterModel(Patz(*panel.reads.frequencies.shape), RaterPrior() if settings.prior == "none" else PatzPrior())


def _group_means(panel: Panel) -> np.ndarray:
    """By unit, its connected group's mean score in standard deviations from the item's.

    Nothing says whether such a gap is the raters' or the examinees', so it is laid to the examinees.
    """
    group, level = panel.units["group"].to_numpy(), panel.reads.level
    if not len(level) or not level.std():
        return np.zeros(len(group))
    rated, size = group[panel.reads.unit], group.max() + 1
    totals = np.bincount(rated, (level - level.mean()) / level.std(), size)
    return (totals / (np.bincount(rated, minlength=size) + 10))[group]


def item_layers(items: list[Reads], keyed: int, settings: Settings) -> tuple[list[ItemLayer], np.ndarray, float]:
    """A layer per item, the nodes of θ, and the mean number of items per examinee.

    The last `keyed` items are multiple-choice, and each of those has an a of its own under every item model.
    """
    taken = np.bincount(np.concatenate([reads.person for reads in items]))
    linked = [np.count_nonzero(taken[reads.person] > 1) >= LINKING_EXAMINEES for reads in items]
    # θ's posterior narrows with the root of the number of items, and the nodes must keep up.
    nodes = even_nodes(max(31, round(13 * np.sqrt(taken.max()))) if any(linked) else 15)
    kind = GradedResponse if settings.item_model == "grm" else PartialCredit
    shared = ("a",) if settings.item_model == "pcm" else ()
    tied = [shared] * (len(items) - keyed) + [()] * keyed
    layers: list[ItemLayer] = [
        kind(nodes, rough_sizes(reads), names) if has_theta else FreeSizes(nodes, rough_sizes(reads))
        for reads, has_theta, names in zip(items, linked, tied, strict=True)
    ]
    return layers, nodes, float(taken[taken > 0].mean()) if taken.any() else 1.0


def rough_sizes(reads: Reads) -> np.ndarray:
    """The distribution of the scores, or of the fixed evidence, regrouped into the item's classes."""
    _, scores, classes = reads.known.shape
    levels = reads.level if reads.fixed is None else reads.fixed.argmax(axis=1)
    counts = np.bincount(levels, minlength=scores) + 1 + 0.01 * len(levels)
    below = np.r_[0, counts.cumsum() / counts.sum()]
    return np.diff(np.interp(np.linspace(0, scores, classes + 1), np.arange(scores + 1), below))
