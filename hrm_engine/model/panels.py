"""From `Ratings` to the integer arrays of the model: for each item, its panel of human raters and its engines."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hrm_engine.errors import InputError
from hrm_engine.model.data import Reads
from hrm_engine.ratings.groups import rater_groups
from hrm_engine.ratings.record import Ratings
from hrm_engine.settings import Settings

LARGEST_TABLE = 60_000_000  # rater-item pairs × scores² × classes: about 500 MB, and the fit holds a few
IMPOSSIBLE = -700.0  # log evidence against a class that is known to be wrong


@dataclass(frozen=True, eq=False)
class Panel:
    """One item's human raters, or its engines. `reads.person` holds examinee codes."""

    item: int
    units: pd.DataFrame  # rows of `rater_groups`, one per unit
    reads: Reads


@dataclass(frozen=True, eq=False)
class Panels:
    humans: list[Panel]
    engines: dict[int, Panel]  # by item
    keyed: dict[int, Reads]  # multiple-choice items, whose class is known
    units: pd.DataFrame  # `rater_groups`, without the multiple-choice items
    trait_share: float  # of human ratings: those whose rater also scored another item of that examinee


def make_panels(ratings: Ratings, settings: Settings) -> Panels:
    keyed_items = ratings.labels("item").get_indexer(list(settings.multiple_choice))
    units = rater_groups(ratings).query("item not in @keyed_items").reset_index(drop=True)
    item, examinee, rater = (ratings.codes(name) for name in ("item", "examinee", "rater"))
    level, truth, engine = (ratings.table[name].to_numpy() for name in ("level", "true_level", "engine"))
    edges = np.searchsorted(item, np.arange(len(ratings.scales) + 1))
    members_of = units.groupby(["item", "engine"]).indices
    humans, engines, keyed = [], {}, {}
    for code, (name, scale) in enumerate(ratings.scales.items()):
        rows = edges[code] + np.flatnonzero(ratings.independent[edges[code] : edges[code + 1]])
        if code in keyed_items:
            person, first = np.unique(examinee[rows], return_index=True)
            keyed[code] = Reads.of_evidence(person, IMPOSSIBLE * (level[rows[first], None] != np.arange(len(scale))))
            continue
        classes = settings.classes or len(scale)
        if classes != len(scale) and (truth[rows] >= 0).any():
            raise InputError(
                f"Item '{name}' has validity papers, whose true scores need one class for each of its {len(scale)} "
                f"scores, but {classes} classes were asked for. Leave the number of classes unset."
            )
        for is_engine in (False, True):
            if (code, is_engine) not in members_of:
                continue
            members = units.take(members_of[code, is_engine])
            own = rows[engine[rows] == is_engine]
            unit = pd.Index(members["rater"]).get_indexer(rater[own])
            reads = _reads(examinee[own], unit, level[own], truth[own], (len(members), len(scale), classes))
            if is_engine:
                engines[code] = Panel(code, members, reads)
            else:
                humans.append(Panel(code, members, reads))
    _check_size([*humans, *engines.values()])
    return Panels(humans, engines, keyed, units, _trait_share(humans))


def _check_size(panels: list[Panel]) -> None:
    if sum(panel.reads.known.size * panel.reads.known.shape[1] for panel in panels) > LARGEST_TABLE:
        pairs, scores = sum(len(panel.units) for panel in panels), max(panel.reads.known.shape[1] for panel in panels)
        raise InputError(
            f"{pairs:,} pairs of rater and item on a scale of {scores} scores are more than the model can hold. "
            "Fit fewer items or teams at a time, or merge neighbouring scores."
        )


def _reads(
    examinee: np.ndarray, unit: np.ndarray, level: np.ndarray, truth: np.ndarray, shape: tuple[int, int, int]
) -> Reads:
    validity, known = truth >= 0, np.zeros(shape)
    np.add.at(known, (unit[validity], level[validity], truth[validity]), 1)
    examinee, unit, level = examinee[~validity], unit[~validity], level[~validity]
    first = np.diff(examinee, prepend=-1) > 0
    return Reads(examinee[first], np.cumsum(first, dtype=np.int32) - 1, unit.astype(np.int32), level, known)


def sittings(panel: Panel) -> np.ndarray:
    """For each rating, one number for its examinee and rater that is the same on every item."""
    reads = panel.reads
    return reads.person[reads.response].astype(np.int64) << 20 | panel.units["rater"].to_numpy()[reads.unit]


def _trait_share(panels: list[Panel]) -> float:
    if len(panels) < 2:
        return 0.0
    # Each panel's sittings are in order, so a rater's repeated read of one item is next to the first.
    keys = np.sort(np.concatenate([one[np.diff(one, prepend=-1) != 0] for one in map(sittings, panels)]), kind="stable")
    repeated = np.r_[False, keys[1:] == keys[:-1], False]
    return float((repeated[1:] | repeated[:-1]).sum() / max(len(keys), 1))
