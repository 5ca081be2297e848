"""Which responses to reread first, and whose decision rests on the luck of the draw of raters."""

import numpy as np
import streamlit as st

from dashboard import session, widgets
from dashboard.charts.scores import catch_chart
from dashboard.parts import cut_scores
from dashboard.reports import briefing, scores
from dashboard.text import plain
from hrm_engine.classical.reads import rated_items
from hrm_engine.quality.rereads import Rereads
from hrm_engine.quality.responses import Responses

SHOWN = 1000  # rows on the page; the download has them all


def keep_budget() -> None:
    session.set_settings(session.settings().replace(reread_budget=st.session_state["budget"]))


# A download button would answer before a budget that is still being typed reaches the server. A plain button waits.
@st.dialog("Download the list")
def offer(found: Rereads) -> None:
    st.markdown(f"The first {found.budget:,} of {len(found):,} responses, in the order to reread them.")
    widgets.download(lambda: found.top(found.budget), "rescoring", label=f"Save {found.budget:,} as CSV", ranked=True)


def rereads(responses: Responses) -> None:
    ratings = responses.ratings
    with widgets.controls():
        item = widgets.pick_item(rated_items(ratings), everything=True)
        found = session.cached(Rereads.of, responses, item)
        if reason := scores.no_list(found):
            widgets.cannot_show(reason)
            return
        st.session_state["budget"] = budget = found.budget
        about = "The report and the workbook list the same number."
        st.number_input(
            "Rereads you can afford", 1, len(found), key="budget", on_change=keep_budget, help=about, width=240
        )
        if st.button("Download the list", icon=":material/download:"):
            offer(found)
    st.markdown(scores.catch(found, budget))
    columns = {
        "rank": widgets.number("Rank", 0),
        "examinee": "Response",
        "item": "Item",
        "reads": widgets.number("Reads", 0),
        "lowest": st.column_config.NumberColumn("Lowest"),
        "highest": st.column_config.NumberColumn("Highest"),
        "reported": widgets.number("Reported", 1, help="The final score, or else the mean of the reads."),
        "fair_score": widgets.number("Fair score", 1, help="What a large panel would likely give on average."),
        "chance": widgets.probability("Chance it is off") | {"help": scores.WRONG},
    }
    rows = session.cached(found.top, min(budget, SHOWN))
    rows = rows.assign(chance=rows["chance"].clip(upper=0.99))  # which would be rounded to a certainty
    columns |= {"rater": "Furthest reader"} if rows["rater"].notna().any() else {}
    widgets.table(rows, columns, key="rescoring", alt="Responses to reread", ranked=True, downloadable=False)
    notes = [scores.WRONG, scores.left_off(found), briefing.in_numbers(ratings.scales.values())]
    st.caption((f"The first {SHOWN:,} are shown. " if budget > SHOWN else "") + plain(" ".join(notes)))
    widgets.section("What a larger or smaller budget would find")
    curve = session.cached(found.curve)
    figure = catch_chart(curve, found.catches(np.array([budget])))
    how = "These are the model's expectations, not counts."
    widgets.chart(figure, key="rereads", alt="Scores found to be off, by number of rereads", how=how, rows=curve)


def decisions(responses: Responses) -> None:
    totals = cut_scores.ask(responses)
    if totals is None:
        return
    st.markdown(plain(scores.decided(totals)))
    columns = {
        "examinee": "Examinee",
        "reported_total": widgets.number("Reported total", 2),
        "adjusted_total": widgets.number("Adjusted total", 2),
        "rounded_total": widgets.number("Rounded", 2),
        "total_se": widgets.number("Standard error", 2),
        "cut": st.column_config.NumberColumn("Cut"),
        "change": "Would move",
    }
    if len(totals.decisions):
        widgets.table(totals.decisions, columns, key="decisions", alt="Decisions that would differ", ranked=True)
        st.caption(scores.ROUNDED_TOTALS)
    widgets.download(totals.table, "totals", label="Download every examinee's totals")


widgets.heading("Rescoring", "Spend rereads where a reported score is likeliest to be off.")
scored = session.cached(Responses, session.require_ratings())
tabs = st.tabs(["Responses to reread", "Decisions at a cut score"], key="rescoring_tab", on_change="rerun")
for tab, show in zip(tabs, (rereads, decisions), strict=True):
    if tab.open:
        with tab:
            show(scored)
