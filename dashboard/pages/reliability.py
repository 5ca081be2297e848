"""Whether the scores are fit to report: reliability, standard errors, and how steady a decision at a cut is."""

import streamlit as st

from dashboard import session, widgets
from dashboard.parts import cut_scores
from dashboard.parts.exhibits import show
from dashboard.reports import scores, soundness
from dashboard.text import plain
from hrm_engine import InputError, reliability
from hrm_engine.quality.reliability import cut_accuracy, too_unreliable
from hrm_engine.quality.responses import Responses

widgets.heading("Reliability", "How much of a score is the work, and how much the luck of who read it.")
ratings = session.require_ratings()
responses = session.cached(Responses, ratings)
try:
    table = session.cached(reliability, ratings)
except InputError:  # the total names an item that is gone, which the form says and mends
    cut_scores.ask(responses)
    st.stop()
if table["reported"].isna().all():
    widgets.cannot_show(scores.reliable(table))
    st.stop()

if warning := session.cached(too_unreliable, ratings):
    st.warning(plain(warning), icon=":material/warning:")
st.markdown(plain(scores.reliable(table)))
show(soundness.reliability_exhibit(table), titled=False)
show(soundness.variance_exhibit(table))

widgets.section("At a cut score")
if (totals := cut_scores.ask(responses)) is not None:
    show(soundness.cut_exhibit(session.cached(cut_accuracy, totals), totals), titled=False)
