"""Plain sentences about a model comparison and the model checks, for the page and the command line."""

import pandas as pd

from dashboard.charts.models import agreement_check
from dashboard.reports.exhibits import ITEM, Column, Exhibit
from dashboard.text import counted, p_value
from hrm_engine import Fit, table1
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


def check_exhibits(checks: Checks) -> list[Exhibit]:
    """Observed against expected agreement: by rater, then by item."""
    title, how = (
        "Observed and expected agreement",
        (
            " Each point is a rater against their second readers; larger circles rest on more responses. A misfit is a "
            "doubt about the model, not a flag: look for reads that were not independent, or for careless stretches."
        ),
    )
    figure = agreement_check(checks.raters) if len(checks.raters) else None
    columns = {
        "item": ITEM,
        "exact": Column("Exact", ".0%"),
        "exact_expected": Column("Exact, expected", ".0%"),
        "adjacent": Column("Within one", ".0%"),
        "adjacent_expected": Column("Within one, expected", ".0%"),
        "smallest_size": Column("Smallest class", ".0%"),
        "emptied": Column("Emptied", "", "A class holds next to nothing, yet its score is used."),
        "starts": Column("Starts", ",d"),
        "gain": Column("Gain", ".1f", "Log posterior of the optimum that was kept, over the first start's."),
        "gap": Column("Next optimum", ".1f", "Log posterior by which it falls short. Below 3, either could be right."),
    }
    items = checks.items.assign(emptied=checks.items["emptied"].map({True: "yes", False: "no"}))
    starts = "Further starts are tried where the data are few, or the classes depart from the scores."
    return [
        Exhibit("rater_checks", title, check_results(checks) + how * bool(figure), checks.raters, figure=figure),
        Exhibit("item_checks", "Checks by item", starts, items, columns, ranked=True),
    ]


def item_layer_exhibit(fit: Fit) -> Exhibit:
    """The paper's Table 1. It needs the Patz model."""
    measured = len(fit.estimates.item_curves)
    text = "Discrimination a and steps b, on the logit aθ − b, and class sizes." if measured else "Each class's size."
    text += " Two items give only a rough a and b." * (measured == 2)
    if fit.traits == "separate":
        text += " The raters are held at their item-by-item estimates, so the standard errors are too small."
    columns = {"item": ITEM, "parameter": Column("Parameter")}
    for name, label in {"sdt": "HRM-SDT", "patz": "Patz"}.items():
        columns |= {name: Column(label, ".2f"), f"{name}_se": Column(f"{label} SE", ".2f")}
    return Exhibit("table1", "The item layer under both rater models", text, table1(fit), columns, ranked=True)
