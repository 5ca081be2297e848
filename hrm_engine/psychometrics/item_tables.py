"""The item layer as tables: the paper's Table 1, and the item curves."""

import numpy as np
import pandas as pd

from hrm_engine.model.fitting import Fit
from hrm_engine.model.stages import Progress

CURVE_THETA = np.linspace(-3.5, 3.5, 141)


def table1(fit: Fit, *, progress: Progress | None = None) -> pd.DataFrame:
    """The paper's Table 1: item parameters and class sizes under both rater layers.

    Args:
        fit: A fitted model. The Patz model is fitted to the same ratings on first use.
        progress: Called as `progress(share, text)` during that fit.

    Returns:
        item, parameter, sdt, sdt_se, patz, patz_se, and a note where a is doubtful or left empty.

    >>> from hrm_engine import fit
    >>> table1(fit("sample_data/paper_design.csv"))["parameter"].tolist()[:3]
    ['a', 'b1', 'b2']
    """
    tables = {"sdt": fit.estimates.item_parameters, "patz": fit.patz_estimates(progress).item_parameters}
    sdt, patz = (
        rows.rename(columns={"estimate": name, "se": f"{name}_se", "note": f"{name}_note"})
        for name, rows in tables.items()
    )
    both = sdt.merge(patz, how="outer", on=["item", "parameter"])
    note, patz_note = both.pop("sdt_note").fillna(""), both.pop("patz_note").fillna("")
    both["note"] = note.where(both["patz"].notna() | (patz_note == ""), patz_note)
    parts = both["parameter"].str.extract(r"(\D+)(\d*)")
    order = np.lexsort((parts[1].replace("", "0").astype(int), parts[0].rank(), both["item"]))
    return fit.labelled(both.iloc[order].reset_index(drop=True))


def item_curves(fit: Fit) -> pd.DataFrame:
    """P(class | θ) for each item.

    Args:
        fit: A fitted model.

    Returns:
        item, theta, class (from 1), probability. An item has no rows if it stands alone or its a is left empty.

    >>> from hrm_engine import fit
    >>> item_curves(fit("sample_data/paper_design.csv"))["class"].unique().tolist()
    [1, 2, 3, 4, 5]
    """
    measured = set(fit.estimates.item_parameters.query("parameter == 'a'").dropna()["item"])
    tables = [
        pd.DataFrame({"item": code, "theta": CURVE_THETA, "class": number, "probability": curve})
        for code, curves in fit.estimates.curves_at(CURVE_THETA).items()
        if code in measured
        for number, curve in enumerate(curves.T, start=1)
    ]
    empty = pd.DataFrame(columns=["item", "theta", "class", "probability"])
    return fit.labelled(pd.concat(tables, ignore_index=True) if tables else empty)
