"""`agreement`: the statistics of any reference and focal scores."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hrm_engine.classical.formulas import statistics
from hrm_engine.classical.pairs import Pairs, one_hot
from hrm_engine.classical.scores import place_scores
from hrm_engine.classical.summary import summarise


@dataclass(frozen=True, eq=False)
class Agreement:
    """Focal scores against reference scores. Shares run from 0 to 1. What is undefined is NaN, and `note` says why."""

    n: int  # responses with both scores
    smd: float  # focal less reference, over the root of the mean of the two sample variances
    kappa: float
    qwk: float  # its weights follow the scale, not the scores seen
    r: float
    exact: float
    adjacent: float  # within one point, exact included
    nonadjacent: float
    high: float  # focal above reference
    low: float
    gap: float  # mean of focal less reference, in score points
    sd_ratio: float  # focal over reference
    note: str
    intervals: dict[str, tuple[float, float]] = field(repr=False)  # 95%, by the names above
    confusion: pd.DataFrame = field(repr=False)  # responses by reference score (rows) and focal score (columns)


def agreement(reference: Iterable[Any], focal: Iterable[Any], scale: Sequence[Any] | None = None) -> Agreement:
    """Agreement of two scores per response, paired by position. A pair with a missing score is left out.

    Args:
        reference, focal: the two lists of scores. Half points are kept; finer scores go to the nearest, halves upward.
        scale: (lowest, highest), or every score in rising order, which may be words. By default, the range seen.

    Returns:
        `Agreement`: SMD, kappa, QWK, r and the shares, with their `intervals` and the `confusion` matrix.

    >>> agreement([1, 2, 3, 4, 5], [3, 3, 3, 4, 4], scale=(1, 5)).exact
    0.4
    """
    placed = place_scores(reference, focal, scale)
    n, points = len(placed.focal), np.array(placed.scale.points, float)
    pairs = Pairs.build(np.zeros(n, int), np.arange(n), placed.focal, one_hot(placed.reference, len(points)), points, 1)
    row = summarise(pairs).iloc[0]
    names = [name for name in row.index if f"{name}_low" in row.index]
    return Agreement(
        n=n,
        **{name: float(row[name]) for name in names},
        note=" ".join([*placed.notes, row["note"]]).strip(),
        intervals={name: (float(row[f"{name}_low"]), float(row[f"{name}_high"])) for name in names},
        confusion=pairs.confusion(placed.scale.labels).astype(int),
    )


def table_agreement(table: np.ndarray, points: Sequence[float]) -> dict[str, float]:
    """The statistics that a very large sample would show, from probabilities by reference (rows) and focal score."""
    reference, focal = np.nonzero(table)
    share = table[reference, focal] / table.sum()
    # Two cases that each hold the whole table: only the SMD's sample variances depend on how many there are.
    weights, first = sparse.coo_array(np.tile(share, (2, 1))), np.zeros(2, int)
    pairs = Pairs(weights, first, np.zeros_like(focal), reference, focal, np.array(points, float), 1)
    found = {name: float(statistic.value[0]) for name, statistic in statistics(pairs).items()}
    return found | {"smd": found["smd"] * 2**0.5}
