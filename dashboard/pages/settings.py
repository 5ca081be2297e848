"""The flag thresholds, reference raters, raters left out, the model's options, and the settings file."""

import streamlit as st

from dashboard import session, widgets
from dashboard.parts import settings_form
from dashboard.parts import settings_page as form
from dashboard.text import natural_order

PEOPLE = {
    "reference_raters": ("Reference raters", "Their centre becomes the typical rater."),
    "leave_out": ("Raters left out", "Their ratings enter no table and no fit."),
}

widgets.heading("Settings", "A new threshold needs no new fit. A new model, or another pool of raters, does.")
session.require_names_shown("Settings can hold raters' names.")
current, ratings = session.settings(), session.finished("read")
everyone = natural_order([*(ratings.labels("rater") if ratings else ()), *current.leave_out, *current.reference_raters])

with st.form("settings", border=False):
    flags, raters, model, cutoffs = st.tabs(["Flags", "Raters", "Model", "Agreement cut-offs"])
    with flags:
        st.caption("No published cut-offs exist for these measures. The defaults are Raterscope's own.")
        values = form.inputs(form.FLAGS, current)
    with raters, st.grid(2):
        for name, (label, meaning) in PEOPLE.items():
            key = form.widget_key(name, current)
            values[name] = st.multiselect(
                label, everyone, getattr(current, name), key=key, help=meaning, placeholder="Nobody"
            )
    with model:
        values |= form.inputs(form.MODEL, current)
    with cutoffs:
        st.caption("For the Verdicts and Engines pages. They move no flag.")
        values |= form.inputs(form.CUTOFFS, current)
    settings_form.buttons(current, list(values))
st.space("small")
settings_form.loader()
