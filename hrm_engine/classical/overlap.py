"""Who overlaps with whom: the groups of raters, and a map of the responses that they share."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from hrm_engine.classical.reads import ItemReads, item_reads
from hrm_engine.ratings.cells import natural_order
from hrm_engine.ratings.groups import rater_groups
from hrm_engine.ratings.record import Ratings

MAP_SIZE = 60  # rows of the map; more raters than this share rows


class OverlapMap(NamedTuple):
    rows: pd.DataFrame  # rater (the row's first), raters (how many), group (0 if mixed)
    shared: np.ndarray  # responses read by two different raters, one from each row; shape (rows, rows)


def rater_overlap(ratings: Ratings) -> pd.DataFrame:
    """A row per item and rater: item, rater, n, shared, group, engine."""
    table = rater_groups(ratings)
    return table.assign(**{name: ratings.labels(name)[table[name]] for name in ("item", "rater")})


def group_table(raters: pd.DataFrame, item: str) -> pd.DataFrame:
    """A row per group of an item's people, from `rater_overlap`: group, raters, ratings, shared, members."""
    people = _people(raters, item)
    table = people.groupby("group").agg(raters=("n", "size"), ratings=("n", "sum"), shared=("shared", "sum"))
    return table.assign(members=people.groupby("group")["rater"].agg(", ".join)).reset_index()


def overlap_map(ratings: Ratings, raters: pd.DataFrame, item: str) -> OverlapMap:
    """Shared responses between an item's people, by group. In a crowd, raters who work together share a row."""
    people = _people(raters, item).sort_values("group", kind="stable")
    read = _incidence(item_reads(ratings, item), people["rater"])
    group, order = people["group"].to_numpy(), np.arange(len(people))
    row = order
    if len(people) > MAP_SIZE:
        graph = sparse.block_array([[None, read.T], [read, None]], format="csr")
        nodes: np.ndarray = reverse_cuthill_mckee(graph, symmetric_mode=True)
        order = nodes[nodes < len(people)]
        order = order[np.argsort(group[order], kind="stable")]
        # The largest groups start on a row of their own.
        row = pd.factorize(row * MAP_SIZE // len(people) + MAP_SIZE * np.minimum(group, MAP_SIZE // 6))[0]
    rows = people.iloc[order].groupby(row).agg(rater=("rater", "first"), raters=("n", "size"), group=("group", "min"))
    rows["group"] = rows["group"].where(rows["group"] == pd.Series(group).groupby(row).max(), 0)
    readers = read @ sparse.csr_array((np.ones(len(row), int), (order, row)), shape=(len(row), len(rows)))
    present = readers.sign()
    shared = (present.T @ present).toarray()
    np.fill_diagonal(shared, np.bincount(readers.indices[readers.data > 1], minlength=len(rows)))
    return OverlapMap(rows, shared)


def partners(ratings: Ratings, raters: pd.DataFrame, item: str, rater: str) -> pd.DataFrame:
    """Everyone who shares responses with one person, most first: rater, shared."""
    names = _people(raters, item)["rater"]
    read = _incidence(item_reads(ratings, item), names)
    table = pd.DataFrame({"rater": names, "shared": read.T @ (read @ (names == rater).to_numpy(int))})
    return table[(table["shared"] > 0) & (names != rater)].sort_values("shared", ascending=False, kind="stable")


def _people(raters: pd.DataFrame, item: str) -> pd.DataFrame:
    people = raters[(raters["item"] == item) & ~raters["engine"]]
    return people.iloc[natural_order(pd.Index(people["rater"]))].reset_index(drop=True)


def _incidence(reads: ItemReads, names: pd.Series) -> sparse.csr_array:
    """Responses × the named raters: 1 where the rater read the response."""
    mask = reads.once_each(reads.ratings.independent[reads.rows] & ~reads.column("engine"))
    at = (reads.response[mask], pd.Index(names).get_indexer(reads.ratings.labels("rater"))[reads.rater[mask]])
    return sparse.csr_array((np.ones(len(at[0]), int), at), shape=(reads.response[-1] + 1, len(names)))
