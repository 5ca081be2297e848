"""Plain sentences about a model comparison and the model checks, for the page and the command line."""

from dashboard.charts.models import agreement_check
from dashboard.reports.exhibits import ITEM, Column, Exhibit
from dashboard.text import p_value
from hrm_engine import Fit, table1
from hrm_engine.psychometrics.checks import Checks
from hrm_engine.psychometrics.comparison import Comparison
from hrm_engine.wording import quoted

STAGES = {"joint": "Whole model", "raters": "Raters, item by item", "items": "Items, raters held"}
LEVEL = 0.05


def restrictions(comparison: Comparison) -> list[str]:
    """The paper's tests."""
    sentences = []
    for test in comparison.tests.itertuples():
        p = p_value(test.p) if test.valid == "yes" else f"{p_value(test.p)}, approximate"
        sentences.append(
            f"“{test.restricted}” against “{test.general}”: the log posteriors differ by {test.difference:,.2f} with "
            f"{test.df:,} df ({p}), so the restriction is {'rejected' if test.p < LEVEL else 'not rejected'}."
        )
    return sentences


def comparison_exhibit(comparison: Comparison) -> Exhibit:
    columns = {
        "model": Column("Model"),
        "stage": Column("Stage"),
        "parameters": Column("Parameters", ",d"),
        "log_likelihood": Column("Log-likelihood", ".1f", "At its maximum, with no prior."),
        "aic_change": Column("Δ AIC", "+.1f", "Below 0 is better than the model as fitted."),
        "bic_change": Column("Δ BIC", "+.1f", "BIC leans towards simple raters, so the advice follows AIC."),
        "log_posterior_change": Column("Δ log posterior", "+.2f", "Under the paper's prior, where both have the same."),
        "valid": Column("Valid", "", "Whether AIC and BIC can be set against the fitted model's."),
    }
    rows = comparison.models.assign(stage=comparison.models["stage"].map(STAGES))
    text = (
        "Δ is from the model as fitted, and is empty where it would not be valid. Unequal distances, Patz raters and "
        "the facets model give no flags, so they are listed but never recommended."
    )
    if rows["stage"].nunique() == 1:
        del columns["stage"]
    if (comparison.models["stage"] == "items").any():
        text += " Nor is an item model fitted with the raters held, which would leave them as they are."
    return Exhibit("models", "The model against its variants", text, rows, columns, ranked=True)


def check_exhibits(checks: Checks) -> list[Exhibit]:
    """Observed against expected agreement: by rater, then by item."""
    title, text = "Observed and expected agreement", checks.text
    if len(checks.raters):
        text += (
            " Each point is a rater against their second readers; larger circles rest on more responses. A misfit is a "
            "doubt about the model, not a flag: look for reads that were not independent, or for careless stretches."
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
        Exhibit("rater_checks", title, text, checks.raters, figure=figure),
        Exhibit("item_checks", "Checks by item", starts, items, columns, ranked=True),
    ]


def item_layer_exhibit(fit: Fit) -> Exhibit:
    """The paper's Table 1. It needs the Patz model."""
    rows = table1(fit)
    measured = rows.loc[rows["parameter"] == "a", "sdt"].count()
    sentences = ["Discrimination a and steps b, on the logit aθ − b, and class sizes." if measured else "Class sizes."]
    for note, items in rows[(rows["parameter"] == "a") & (rows["note"] != "")].groupby("note")["item"]:
        sentences.append(f"{note[:-1]} ({quoted(items)}).")
    if measured == 2:
        sentences.append("Two items give only a rough a and b.")
    if measured and fit.traits == "separate":
        sentences.append("The raters are held at their item-by-item estimates, so the standard errors are too small.")
    columns = {"item": ITEM, "parameter": Column("Parameter")}
    for name, label in {"sdt": "HRM-SDT", "patz": "Patz"}.items():
        columns |= {name: Column(label, ".2f"), f"{name}_se": Column(f"{label} SE", ".2f")}
    rows = rows.dropna(subset=["sdt", "patz"], how="all")
    return Exhibit("table1", "The item layer under both rater models", " ".join(sentences), rows, columns, ranked=True)
