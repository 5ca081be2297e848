"""The form for cut scores, which the pages on rescoring and on reliability share."""

import streamlit as st

from dashboard import session, widgets
from dashboard.reports import scores
from dashboard.text import plain
from hrm_engine import InputError
from hrm_engine.quality.responses import Responses
from hrm_engine.quality.totals import Totals

_REFUSAL = "cuts_refused"


def ask(responses: Responses) -> Totals | None:
    """Show the form. Returns the totals once there are cut scores that suit them."""
    saved, items = responses.ratings.settings, list(responses.ratings.scales)
    # Keys that follow the saved values let a colleague's change show.
    keys = [f"{name}_{hash((saved.cut_scores, saved.total_items, *items))}" for name in ("cuts", "total")]
    with st.form("cuts", border=False), widgets.controls():
        if len(items) > 1:
            chosen = [item for item in saved.total_items if item in items]
            st.multiselect("Items in the total", items, chosen, placeholder="All items", key=keys[1])
        written = "; ".join(f"{cut:g}" for cut in saved.cut_scores)
        st.text_input("Cut scores", written, placeholder="For example 5; 7.5", key=keys[0], width=240)
        st.form_submit_button("Apply", type="primary", on_click=_apply, args=(responses, *keys))
    if refusal := st.session_state.pop(_REFUSAL, ""):
        st.error(plain(f"{refusal} Nothing was changed."))
    totals = session.cached(Totals, responses, saved)
    try:
        if len(totals.cuts()):
            return totals
        st.caption(plain(f"{scores.the_total(totals)} A total at or above a cut reaches it."))
    except InputError as error:  # from a settings file, or from before the ratings changed
        st.error(plain(error))
    return None


def _apply(responses: Responses, cuts_key: str, items_key: str) -> None:
    """Keep the cuts only if they suit the total: the report and the workbook rest on them."""
    words = [word.strip(",") for word in st.session_state[cuts_key].replace(";", " ").split()]
    try:
        cuts = [float(word.replace(",", ".")) for word in words if word]
    except ValueError:
        st.session_state[_REFUSAL] = "Give the cut scores as numbers with semicolons between them, such as 5; 7.5."
        return
    try:
        changed = session.settings().replace(cut_scores=cuts, total_items=st.session_state.get(items_key, []))
        Totals(responses, changed).cuts()
    except InputError as error:
        st.session_state[_REFUSAL] = str(error)
        return
    session.set_settings(changed)
