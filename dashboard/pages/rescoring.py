"""Which responses to reread first, and whose decision rests on the luck of the draw of raters."""

import numpy as np
import streamlit as st

from dashboard import session, widgets
from dashboard.charts.rescoring import catch_chart
from dashboard.parts import rater_page
from dashboard.reports import briefing
from dashboard.text import plain
from hrm_engine import InputError, Review
from hrm_engine.monitoring.decisions import decisions, total_range
from hrm_engine.monitoring.rescoring import rescoring

SHOWN = 1000  # rows on the page; the download has them all


def responses(review: Review) -> None:
    with widgets.controls():
        item = widgets.pick_item(review.items, everything=True)
        found = session.cached(rescoring, review, item)
        if reason := briefing.no_list(found):
            widgets.cannot_show(reason)
            return
        key = f"budget_of_{len(found)}"
        budget = st.number_input(
            "Rereads you can afford", 1, len(found), found.usual_budget, key=key, width=240, persist_state="session"
        )
    st.markdown(briefing.catch(found, budget))
    columns = {
        "rank": widgets.number("Rank", 0),
        "examinee": "Response",
        "item": "Item",
        "reads": widgets.number("Reads", 0),
        "lowest": st.column_config.NumberColumn("Lowest"),
        "highest": st.column_config.NumberColumn("Highest"),
        "reported": widgets.number("Reported", 1, help="The final score, or else the mean of the reads."),
        "fair_score": widgets.number("Fair score", 1, help="What the typical rater would give on average."),
        "chance": rater_page.chance_column(),
        "rater": "Furthest reader",
    }
    rows = session.cached(found.top, min(budget, SHOWN))
    widgets.table(rows, columns, key="rescoring", alt="Responses to reread", ranked=True, downloadable=False)
    with st.container(horizontal=True, wrap=False, gap="medium"):
        notes = [briefing.left_off(found), briefing.in_numbers(review.fit.ratings.scales.values())]
        st.caption(f"The first {SHOWN:,} are shown. " * (budget > SHOWN) + plain(" ".join(notes)), width="stretch")
        widgets.download(lambda: found.top(budget), "rescoring", label=f"Download all {budget:,}", ranked=True)
    widgets.section("What a larger or smaller budget would find")
    curve = session.cached(found.curve)
    how = "These are the model's expectations. They run high where few responses were read twice."
    figure = catch_chart(curve, found.catches(np.array([budget])))
    widgets.chart(figure, key="rereads", alt="Wrong scores found by number of rereads", how=how, rows=curve)


def ask_for_cuts(review: Review) -> None:
    saved, items = review.settings, list(review.fit.ratings.scales)
    with st.form("cuts", border=False), widgets.controls():
        chosen = items
        if len(items) > 1:
            chosen = st.multiselect("Items in the total", items, [i for i in saved.total_items if i in items] or items)
        written = "; ".join(f"{cut:g}" for cut in saved.cut_scores)
        text = st.text_input("Cut scores", written, placeholder="For example 5; 7.5", width=240)
        if not st.form_submit_button("Apply", type="primary"):
            return
    try:
        cuts = [float(word.strip(",").replace(",", ".")) for word in text.replace(";", " ").split()]
    except ValueError:
        st.error("Give the cut scores as numbers with semicolons between them, such as 5; 7.5.")
        return
    session.set_settings(session.settings().replace(cut_scores=cuts, total_items=[] if chosen == items else chosen))
    st.rerun()


def cut_scores(review: Review) -> None:
    ask_for_cuts(review)
    try:
        low, high = total_range(review)
        st.caption(f"The total runs from {low:g} to {high:g}. A total at or above a cut reaches it.")
        if not review.settings.cut_scores:
            return
        result = session.cached(decisions, review)
    except InputError as error:
        st.error(plain(error))
        return
    st.markdown(briefing.decided(result))
    columns = {
        "examinee": "Examinee",
        "reported_total": widgets.number("Reported total", 2),
        "fair_total": widgets.number("Fair total", 2),
        "cut": st.column_config.NumberColumn("Cut"),
        "change": "Would move",
    }
    if len(result.changed):
        widgets.table(result.changed, columns, key="decisions", alt="Decisions that would differ", ranked=True)
        st.caption(briefing.ROUNDED_TOTALS)


widgets.heading("Rescoring", "Spend rereads where a reported score is likeliest to be wrong.")
review = session.require_review()
tabs = st.tabs(["Responses to reread", "Decisions at a cut score"], key="rescoring_tab", on_change="rerun")
for tab, show in zip(tabs, (responses, cut_scores), strict=True):
    if tab.open:
        with tab:
            show(review)
