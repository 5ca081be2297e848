"""The flag thresholds, reference raters, raters left out, the model's options, and the settings file."""

import streamlit as st

from dashboard import session, widgets
from dashboard.parts import settings_page as form
from dashboard.parts.file_settings import settings_file
from dashboard.text import natural_order, plain
from hrm_engine import InputError, Settings

PEOPLE = {
    "reference_raters": ("Reference raters", "Their centre becomes the typical rater."),
    "leave_out": ("Raters left out", "Their ratings enter no table and no fit."),
}

widgets.heading("Settings", "A new threshold needs no new fit. A new model, or another pool of raters, does.")
session.require_names_shown("Settings can hold raters' names.")
current, ratings = session.settings(), session.finished("read")
everyone = natural_order([*(ratings.labels("rater") if ratings else ()), *current.leave_out, *current.reference_raters])
if st.session_state.pop("settings_applied", False):
    st.toast("Settings applied", icon=":material/check:")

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
    with st.container(horizontal=True):
        applied = st.form_submit_button("Apply", type="primary")
        restored = st.form_submit_button("Restore the defaults")
    problem = st.empty()
st.space("small")
settings_file()

if restored:
    session.workspace().preset = Settings()
    values = {name: getattr(Settings(), name) for name in values}
if applied or restored:
    try:
        session.set_settings(form.changed(current, values))
    except InputError as error:
        problem.error(plain(error), title="Nothing was changed")
    else:
        st.session_state["settings_applied"] = True
        st.rerun()
