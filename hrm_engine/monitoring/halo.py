"""Halo: a rater's scores on the traits of one response are more alike than their colleagues' are.

A sitting is one rater's scores for one examinee on two or more items. The differences within a rater's sittings are
set against those that the rater's own d and criteria would give, so a rater who keeps to the middle of the scale, or
is simply precise, shows no halo.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from hrm_engine.model.estimates import Estimates
from hrm_engine.model.items import node_weights
from hrm_engine.model.panels import sittings
from hrm_engine.monitoring import advice
from hrm_engine.monitoring.constants import NOT_A_LEAN
from hrm_engine.monitoring.evidence import PanelComparison
from hrm_engine.monitoring.flags import Flag
from hrm_engine.monitoring.judging import bar
from hrm_engine.monitoring.pooling import Belief
from hrm_engine.settings import Settings


def halo_flags(estimates: Estimates, panels: list[PanelComparison], rules: Settings) -> list[Flag]:
    """A flag on each trait of each rater who shows it."""
    panels = [one for one in panels if one.is_human and one.raters.panel.item in estimates.item_curves]
    if len(panels) < 2:
        return []
    units = pd.concat([one.raters.panel.units for one in panels], ignore_index=True)
    members, scores = _sittings(panels)
    if not members.shape[0]:
        return []
    raters = _rater_summaries(members, scores, units, _expected_differences(members, estimates, panels))
    raters = raters[raters["sittings"] >= rules.least_shared]
    raters = raters[raters.groupby("group")["ratio"].transform("size") > 2]
    if raters.empty:
        return []
    usual = raters.groupby("group")[["ratio", "flat", "scatter"]].transform("median")
    log_ratio = np.log((raters["ratio"] + 1e-3) / (usual["ratio"] + 1e-3))
    variance = np.maximum(raters["scatter"], usual["scatter"]).clip(lower=0.1) / raters["sittings"]
    belief = Belief(log_ratio.to_numpy(), np.sqrt(variance.to_numpy()), np.ones(len(raters), bool), NOT_A_LEAN)
    probability = belief.beyond(-np.log(1 - rules.halo_size), -1)
    act = (probability >= rules.act_probability) & (-belief.mean >= bar(belief, rules))
    raters = raters.assign(
        probability=probability,
        priority=np.where(act, "act", "watch"),
        lost=usual["ratio"] ** 0.5 * raters["expected"] ** 0.5 - raters["observed"] ** 0.5,
        usual_flat=usual["flat"],
    )
    units["span"] = np.concatenate([np.full(len(one.group), np.ptp(one.item.scoring.points)) for one in panels])
    units["steps"] = np.concatenate([np.full(len(one.group), len(one.item.scale) - 1) for one in panels])
    flagged = units[members.sum(axis=0) > 0].join(raters.drop(columns="group"), on="rater", how="inner")
    return [
        Flag(
            row.item,
            row.rater,
            "halo",
            row.priority,
            row.probability,
            row.lost * row.span / 2,
            min(row.lost * row.steps / 2, 1),
            row.n,
            advice.blurred_traits(row.flat, row.usual_flat),
            advice.ACTIONS["halo"],
        )
        for row in flagged[flagged["probability"] >= rules.required_probability].itertuples()
    ]


def _sittings(panels: list[PanelComparison]) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Sittings × units: who is in each, and their scores as a share of the scale. Only units that can be judged."""
    keys, columns, values, first = [], [], [], 0
    for panel in panels:
        reads, key = panel.raters.panel.reads, sittings(panel.raters.panel)
        kept = (panel.obstacle == "")[reads.unit] & (np.diff(key, prepend=-1) != 0)
        keys.append(key[kept])
        columns.append(first + reads.unit[kept])
        values.append(reads.level[kept] / (len(panel.item.scale) - 1))
        first += len(panel.group)
    order = np.argsort(key := np.concatenate(keys), kind="stable")
    starts = np.flatnonzero(np.diff(key[order], prepend=-1, append=-2))
    column, value, shape = np.concatenate(columns)[order], np.concatenate(values)[order], (len(starts) - 1, first)
    several = np.flatnonzero(np.diff(starts) > 1)
    members, scores = (sparse.csr_array((one, column, starts), shape=shape) for one in (np.ones(len(value)), value))
    return members[several], scores[several]


def _expected_differences(members: sparse.csr_array, estimates: Estimates, panels: list[PanelComparison]) -> np.ndarray:
    """Each unit's part of Σ (x - y)² over the pairs of scores in the sittings, were the traits scored independently."""
    means, squares, weights = [], [], node_weights(estimates.nodes)
    for panel in panels:
        by_node = panel.item.scoring.by_class(panel.raters.estimate) @ estimates.item_curves[panel.raters.panel.item].T
        share = np.linspace(0, 1, by_node.shape[1])
        means.append(share @ by_node)
        squares.append(share**2 @ by_node @ weights)
    mean, together = np.concatenate(means), members.T @ members
    together.setdiag(0)
    return together.sum(axis=1) * np.concatenate(squares) - (mean * (together @ mean)) @ weights


def _rater_summaries(
    members: sparse.csr_array, scores: sparse.csr_array, units: pd.DataFrame, expected: np.ndarray
) -> pd.DataFrame:
    """By rater: the mean squared difference between two traits' scores, observed and expected."""
    count = np.diff(members.indptr)
    pairs, total = count * (count - 1) / 2, count * (scores * scores).sum(axis=1) - scores.sum(axis=1) ** 2
    each = pd.DataFrame({"pairs": pairs, "total": total.clip(min=0), "mean": total / pairs, "flat": total < 1e-9})
    by_rater = each.groupby(units["rater"].to_numpy()[members.indices[members.indptr[:-1]]])
    sums, of_units = by_rater.sum(), units.assign(expected=expected).groupby("rater")
    summary = {
        "sittings": by_rater.size(),
        "group": of_units["group"].min(),
        "observed": sums["total"] / sums["pairs"],
        "expected": of_units["expected"].sum() / sums["pairs"],
        "flat": by_rater["flat"].mean(),
        "scatter": by_rater["mean"].var() / (by_rater["mean"].mean() ** 2 + 1e-12),  # squared coefficient of variation
    }
    return pd.DataFrame(summary).eval("ratio = observed / expected")
