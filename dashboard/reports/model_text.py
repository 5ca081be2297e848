"""Plain sentences about a model comparison and the model checks, for the page and the command line."""

import pandas as pd

from dashboard.text import counted, p_value
from hrm_engine.psychometrics.checks import Checks
from hrm_engine.psychometrics.comparison import Comparison

STAGES = {"joint": "Whole model", "raters": "Rater layer, each item alone", "items": "Item layer, raters held fixed"}
LEVEL = 0.05


def preferences(comparison: Comparison) -> list[str]:
    """Which model each criterion prefers, among those that can be compared."""
    valid = comparison.models[comparison.models["valid"] != "no"]
    sentences = [
        f"{STAGES[stage]}: AIC is lowest for “{_lowest(rows, 'aic')}”, and BIC for “{_lowest(rows, 'bic')}”."
        for stage, rows in valid.groupby("stage", sort=False)
        if len(rows) > 1
    ]
    return sentences or [f"No comparison is valid. {comparison.models['note'].iloc[-1]}"]


def _lowest(rows: pd.DataFrame, criterion: str) -> str:
    return rows.at[rows[criterion].idxmin(), "model"]


def restrictions(comparison: Comparison) -> list[str]:
    return [
        f"“{test.restricted}” against “{test.general}”: the log posteriors differ by {test.difference:,.2f} with "
        f"{test.df:,} df ({p_value(test.p)}"
        f"{', approximate' * (test.valid != 'yes')}), so the restriction is {'not ' * (test.p >= LEVEL)}rejected."
        for test in comparison.tests.itertuples()
    ]


def check_results(checks: Checks) -> str:
    rows = checks.raters
    if rows.empty:
        return "No response was read twice, so there is no agreement to check."
    pairs = counted(len(rows), "rater-item pair")
    if rows["misfit"].any():
        return f"Agreement departs from what the model expects for {rows['misfit'].sum():,} of {pairs}."
    return f"Agreement is within chance of what the model expects, or too close to matter, for all {pairs}."
