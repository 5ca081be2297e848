"""For psychometricians: the item layer, model checks, the comparison of variants, and the facets contrast."""

from dataclasses import replace

import streamlit as st

import hrm_engine
from dashboard import session, widgets
from dashboard.charts import models
from dashboard.reports import model_text
from dashboard.text import plain
from dashboard.widgets import number, percent

NO_THETA = (
    "With one item alone, proficiency θ and the item's discrimination cannot be estimated. "
    "A second item for the same examinees, or multiple-choice items, would make that possible."
)
CURVES_AT_ONCE = 12


def items() -> None:
    curves = session.cached(hrm_engine.item_curves, fit)
    names = list(curves["item"].unique())
    widgets.section("Item curves", "The chance that an examinee's response belongs to each true class.")
    if not names:
        widgets.cannot_show(NO_THETA)
    else:
        chosen = tuple(names) if len(names) <= CURVES_AT_ONCE else (widgets.pick("Item", names, key="curve_item"),)
        how = "Classes count from 1, the lowest. Steeper curves mean that the item tells examinees apart more sharply."
        figure = session.cached(models.curves, curves, chosen)
        widgets.chart(figure, key="item_curves", alt="Item curves", how=how, rows=curves)
    lead = "Discrimination a and steps b, on the logit aθ − b, and class sizes." if names else "The size of each class."
    if len(names) == 2:
        lead += " Two items give only a rough a and b."
    if fit.traits == "separate":
        lead += " The raters are held at their item-by-item estimates, so the standard errors are too small."
    widgets.section("Table 1: the item layer under both rater models", lead)
    if session.patz() is not None:
        columns = {"item": "Item", "parameter": "Parameter", "sdt": number("HRM-SDT"), "sdt_se": number("HRM-SDT SE")}
        columns |= {"patz": number("Patz"), "patz_se": number("Patz SE")}
        widgets.table(session.cached(hrm_engine.table1, fit), columns, key="table1", alt="Table 1", ranked=True)


def checks() -> None:
    found = session.cached(hrm_engine.check, fit)
    widgets.section("Observed and expected agreement", plain(model_text.check_results(found)))
    if len(found.raters):
        widgets.chart(
            session.cached(models.agreement_check, found.raters),
            key="rater_checks",
            alt="Observed against expected agreement",
            how="Each rater against their second readers; larger circles rest on more responses. A misfit is a doubt "
            "about the model, not a flag: look for reads that were not independent, or for careless stretches.",
            rows=found.raters,
            raters=True,
        )
    widgets.section("Items", "Further starts are tried where the data are few, or the classes depart from the scores.")
    columns = {
        "item": "Item",
        "exact": percent("Exact"),
        "exact_expected": percent("Exact, expected"),
        "adjacent": percent("Within one"),
        "adjacent_expected": percent("Within one, expected"),
        "smallest_size": percent("Smallest class"),
        "emptied": st.column_config.CheckboxColumn(
            "Emptied", help="A class holds next to nothing, yet its score is used."
        ),
        "starts": "Starts",
        "gain": number("Gain", 1, help="Log posterior of the optimum that was kept, over the first start's."),
        "gap": number("Next optimum", 1, help="Log posterior by which it falls short. Below 3, either could be right."),
    }
    widgets.table(found.items, columns, key="item_checks", alt="Checks by item", ranked=True)


def comparison() -> None:
    widgets.section(
        "The model against its variants",
        "Each is fitted with no prior for AIC and BIC (lower is better), and with the paper's for the log posterior "
        "(higher is better). Δ is from the model as fitted, and is left empty where it would not be valid.",
    )
    compared = session.background("Comparing the models", hrm_engine.compare, unnamed)
    st.markdown(
        "\n".join(f"- {plain(text)}" for text in model_text.preferences(compared) + model_text.restrictions(compared))
    )
    columns = {
        "model": "Model",
        "stage": "Stage",
        "parameters": number("Parameters", 0),
        "log_posterior": number("Log posterior", 1),
        "log_posterior_change": number("Δ log posterior", 2, signed=True),
        "aic": number("AIC", 0),
        "aic_change": number("Δ AIC", 1, signed=True),
        "bic": number("BIC", 0),
        "bic_change": number("Δ BIC", 1, signed=True),
        "valid": st.column_config.TextColumn(
            "Valid", help="Whether AIC and BIC can be set against the fitted model's."
        ),
    }
    if (compared.models["stage"] == "joint").all():
        del columns["stage"]
    widgets.table(compared.models, columns, key="models", alt="The models compared", ranked=True)
    for note, names in compared.models[compared.models["note"] != ""].groupby("note", sort=False)["model"]:
        st.caption(f"**{plain(', '.join(names))}.** {plain(note)}")
    st.caption(
        "BIC charges each rater's parameters as if every examinee bore on them, so it leans towards simple raters. "
        "Between rater models, AIC is the better guide."
    )


def facets() -> None:
    widgets.section(
        "What more raters can tell about an examinee",
        "The many-facet Rasch model takes every rating as new evidence about the examinee, so its standard error falls "
        "to zero. More raters only make it surer what each response is worth, and the HRM-SDT stops there.",
    )
    fitted = session.background("Fitting the facets model", hrm_engine.fit_facets, unnamed.ratings, unnamed.settings)
    if not fitted.converged:
        st.warning("The facets model did not converge, so treat its estimates as provisional.")
    errors = session.cached(hrm_engine.theta_errors, unnamed, fitted)
    if errors.empty:
        widgets.cannot_show(NO_THETA)
    else:
        how = "Each model's own claim, for examinees who take every item and median raters. The examinees' SD is 1."
        figure = session.cached(models.errors_by_raters, errors)
        widgets.chart(figure, key="theta_errors", alt="Standard error against raters", how=how, rows=errors)
    widgets.section(
        "Severity in the facets model",
        f"In logits, where the examinees' SD is {fitted.spread:.2f}. Positive is severe, and each group has its own "
        "zero. Raters who share no examinee are compared as if their caseloads were alike.",
    )
    raters = replace(fitted, ratings=fit.ratings).raters.sort_values("severity", ascending=False)
    columns = {
        "rater": "Rater",
        "n": number("Ratings", 0),
        "severity": number("Severity", signed=True),
        "group": "Group",
    }
    widgets.table(raters, columns, key="facets_raters", alt="Raters in the facets model", ranked=True)


widgets.heading(
    "Models", "Whether the model is sound for these ratings. To fit another variant, change it in Settings."
)
fit = session.require_review().fit
unnamed = session.finished("fit")  # for long work that shows no name, and so need not be redone when names are hidden
parts = {"Items": items, "Checks": checks, "Comparison": comparison, "Facets contrast": facets}
for tab, draw in zip(st.tabs(list(parts), key="models_tab", on_change="rerun"), parts.values(), strict=True):
    if tab.open:
        with tab:
            draw()
