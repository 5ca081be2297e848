"""For psychometricians: the item layer, model checks, and the comparison of variants."""

import streamlit as st

import hrm_engine
from dashboard import session, widgets
from dashboard.charts import models
from dashboard.parts.exhibits import show
from dashboard.reports import model_text
from dashboard.text import plain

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
        why_empty = fit.items.loc[fit.items["estimate"].isna(), "note"]
        widgets.cannot_show(f"There are no curves, since {why_empty.iloc[0]}" if len(why_empty) else NO_THETA)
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
    compared = session.background("Comparing the models", hrm_engine.compare, unnamed)
    advice = compared.recommendation
    st.info(plain(advice.text), icon=":material/swap_horiz:" if advice.settings else ":material/check:")
    if advice.settings:
        st.button(
            f"Use “{plain(advice.rival)}”",
            type="primary",
            help="Changes Settings and fits the ratings again.",
            on_click=lambda: session.set_settings(session.settings().replace(**advice.settings)),
        )
    show(model_text.comparison_exhibit(compared))
    for note, names in compared.models[compared.models["note"] != ""].groupby("note", sort=False)["model"]:
        st.caption(f"**{plain(', '.join(names.unique()))}.** {plain(note)}")
    for sentence in model_text.restrictions(compared):
        st.caption(plain(sentence))


widgets.heading("Models", "Whether the model is sound for these ratings, and whether another would serve better.")
fit = session.require_review().fit
unnamed = session.finished("fit")  # for long work that shows no name, and so need not be redone when names are hidden
parts = {"Items": items, "Checks": checks, "Comparison": comparison}
for tab, draw in zip(st.tabs(list(parts), key="models_tab", on_change="rerun"), parts.values(), strict=True):
    if tab.open:
        with tab:
            draw()
