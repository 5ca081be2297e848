"""The few operations on arrays and tables that every part of the engine needs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

Z95 = 1.959964  # standard errors from an estimate to each end of its 95% interval


def ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float = 0.0) -> np.ndarray:
    """`otherwise` where the bottom is not above 0."""
    result = np.full(np.broadcast_shapes(np.shape(top), np.shape(bottom)), otherwise)
    return np.divide(top, bottom, out=result, where=bottom > 0)


def ranked(*keys: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The order by the first key, then by the next, lowest first.

    Ties go by a hash of the codes. The order is then the same with names hidden, and gives no hint of theirs.
    """
    table = pa.table({str(place): key for place, key in enumerate([*keys, pd.util.hash_array(codes)])})
    return pc.sort_indices(table, [(name, "ascending") for name in table.column_names]).to_numpy().astype(np.intp)


def among(rows: pd.DataFrame, others: pd.DataFrame, keys: Sequence[str] = ("item", "rater")) -> np.ndarray:
    """Which rows have the keys of one of the others."""
    if rows.empty or others.empty:
        return np.zeros(len(rows), bool)
    mine, theirs = (zip(*(table[key].tolist() for key in keys), strict=True) for table in (rows, others))
    return np.fromiter(map(set(theirs).__contains__, mine), bool)
