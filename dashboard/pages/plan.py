"""Where tomorrow's second reads should go, and what each share of them would buy."""

import streamlit as st

from dashboard import session, widgets
from dashboard.parts import agreement_pages
from dashboard.parts.exhibits import show
from dashboard.reports.planning import OUTLOOK, outlook_exhibit, plan_exhibit
from hrm_engine.psychometrics.outlook import USUAL_SIZE, second_read_outlook
from hrm_engine.psychometrics.planning import plan_reads, usual_budget

SIZES = {0.25: "A quarter step", 0.5: "Half a step", 1.0: "A whole step"}

widgets.heading("Plan second reads", "Spend tomorrow's second reads where they tell you most.")
agreement_pages.require_rater_ids(session.require_ratings())
review = session.require_review()
usual = usual_budget(review)
budget = st.number_input(
    "Second reads to spend", 1, 10_000_000, usual, 10, key=f"plan_budget_{usual}", persist_state="session", width=240
)
show(plan_exhibit(session.cached(plan_reads, review, budget)))

widgets.section(OUTLOOK)
with widgets.controls():
    item = widgets.pick_item(review.raters["item"].unique(), everything=True)
    size = st.segmented_control(
        "Catch a rater who is off by", SIZES, default=USUAL_SIZE, required=True, format_func=SIZES.__getitem__
    )
outlook = session.cached(second_read_outlook, review, size=size)
show(outlook_exhibit(outlook, size, item), titled=False)
