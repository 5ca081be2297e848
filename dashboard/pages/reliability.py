"""Whether the scores are fit to report: reliability, standard errors, and how steady a decision at a cut is."""

import streamlit as st

from dashboard import session, widgets
from dashboard.charts.scores import variance_chart
from dashboard.parts import cut_scores
from dashboard.reports import scores
from dashboard.text import plain
from hrm_engine import InputError, reliability
from hrm_engine.quality.reliability import cut_accuracy, too_unreliable
from hrm_engine.quality.responses import Responses

CHARTED = 30  # rows; of more items, the chart shows the least reliable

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
rows = table.iloc[:-1] if len(ratings.scales) == 1 else table
columns = {
    "item": "Item",
    "responses": widgets.number("Responses", 0),
    "reads": widgets.number("Reads each", 1),
    "reported": widgets.number("Reliability", help="Of the mean of the reads that each response had."),
    "reported_low": widgets.number("95% from"),
    "reported_high": widgets.number("to"),
    "sem": widgets.number("Standard error", help="Of the reported score, in points."),
    "one_read": widgets.number("With one read", help="The reliability of one read by a rater drawn from the pool."),
    "one_read_low": widgets.number("95% from"),
    "one_read_high": widgets.number("to"),
    "sem_one_read": widgets.number("Its standard error"),
}
widgets.table(rows, columns, key="reliability", alt="Reliability by item")
st.caption(scores.RELIABILITY)

widgets.section("Where the variation comes from")
known = rows.dropna(subset="one_read")
how = "Training and adjusted scores can remove leans. The rest takes clearer rubrics or more reads."
how += f" These are the {CHARTED} least reliable." * (len(known) > CHARTED)
figure = variance_chart(known.nsmallest(CHARTED, "one_read").sort_index())
widgets.chart(figure, key="variances", alt="Shares of the variance by item", how=how)

widgets.section("At a cut score")
if (totals := cut_scores.ask(responses)) is not None:
    at_cuts = session.cached(cut_accuracy, totals)
    if at_cuts.empty:
        widgets.cannot_show("This needs examinees with a whole total, and second reads on each of its items.")
        st.stop()
    columns = {"cut": st.column_config.NumberColumn("Cut"), "examinees": widgets.number("Examinees", 0)}
    columns |= {name: widgets.percent(name.capitalize()) for name in ("reached", "accuracy", "consistency")}
    widgets.table(at_cuts, columns, key="cut_accuracy", alt="Accuracy and consistency at each cut")
    st.caption(plain(f"{scores.the_total(totals)} {scores.AT_A_CUT}"))
