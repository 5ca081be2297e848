"""Which raters can be compared: those joined, directly or through others, by responses that they share."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from hrm_engine.ratings.record import Ratings
from hrm_engine.ratings.remembered import remembered


@remembered
def rater_groups(ratings: Ratings) -> pd.DataFrame:
    """A row per item and rater with independent ratings; `item` and `rater` are codes.

    `n` counts those ratings, `shared` the ones that another human also gave or that have a true score, and `group`
    numbers the item's connected groups from 1, most raters first. Validity papers join everyone who scored any of
    them. Engines join nobody: each is listed in the group that it shares the most responses with, or in 0.
    """
    keep = ratings.independent
    item, rater, examinee = (ratings.codes(name)[keep] for name in ("item", "rater", "examinee"))
    engine = ratings.table["engine"].to_numpy()[keep]
    known = ratings.table["true_level"].to_numpy()[keep] >= 0
    edges = np.searchsorted(item, np.arange(len(ratings.scales) + 1))
    tables = [
        _item_groups(rater[rows], examinee[rows], engine[rows], known[rows]).assign(item=code)
        for code, rows in enumerate(map(slice, edges[:-1], edges[1:], strict=True))
    ]
    return pd.concat(tables, ignore_index=True)[["item", "rater", "n", "shared", "group", "engine"]]


def _item_groups(rater: np.ndarray, examinee: np.ndarray, engine: np.ndarray, known: np.ndarray) -> pd.DataFrame:
    unit, raters = pd.factorize(rater, sort=True)
    units, human = len(raters), ~engine
    # Raters and responses are the nodes of one graph; all validity papers are a single node, the truth.
    node = units + np.where(known, 0, np.cumsum(np.diff(examinee, prepend=-1) != 0))
    nodes = node.max(initial=units) + 1
    links = sparse.coo_array((np.ones(human.sum(), bool), (unit[human], node[human])), shape=(nodes, nodes))
    component = connected_components(links, directed=False)[1]
    is_engine = np.bincount(unit, engine, units) > 0
    members = np.bincount(component[:units], ~is_engine, component.max() + 1)
    number = np.where(members > 0, np.argsort(np.argsort(-members, kind="stable")) + 1, 0)
    group = number[component[:units]]
    met = number[component[node[engine]]]
    overlap = sparse.coo_array((met > 0, (unit[engine], met)), shape=(units, number.max() + 1), dtype=int)
    group[is_engine] = overlap.tocsr()[np.flatnonzero(is_engine)].toarray().argmax(axis=1)
    shared = known | (np.bincount(node[human], minlength=nodes)[node] > human)
    counts = {"n": np.bincount(unit, minlength=units), "shared": np.bincount(unit[shared], minlength=units)}
    return pd.DataFrame({"rater": raters, **counts, "group": group, "engine": is_engine})
