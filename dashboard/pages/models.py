"""For psychometricians: the item layer, model checks, and the comparison of variants."""

import streamlit as st

import hrm_engine
from dashboard import session, widgets
from dashboard.charts import models
from dashboard.parts.exhibits import show
from dashboard.reports import model_text
from dashboard.text import plain
from dashboard.widgets import number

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
    if session.patz() is not None:
        show(session.cached(model_text.item_layer_exhibit, fit))


def checks() -> None:
    for exhibit in session.cached(model_text.check_exhibits, session.cached(hrm_engine.check, fit)):
        show(exhibit, raters=True)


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


widgets.heading(
    "Models", "Whether the model is sound for these ratings. To fit another variant, change it in Settings."
)
fit = session.require_review().fit
unnamed = session.finished("fit")  # for long work that shows no name, and so need not be redone when names are hidden
parts = {"Items": items, "Checks": checks, "Comparison": comparison}
for tab, draw in zip(st.tabs(list(parts), key="models_tab", on_change="rerun"), parts.values(), strict=True):
    if tab.open:
        with tab:
            draw()
