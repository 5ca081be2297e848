"""The classical agreement statistics per item and per rater. They need no fit."""

import pandas as pd
import streamlit as st

from dashboard import session, widgets
from dashboard.charts.agreement import MOST_NAMED, confusion_chart, rater_chart
from dashboard.parts import agreement_pages
from dashboard.parts.exhibits import show
from dashboard.reports.agreement import AGAINST, SHOWN, item_exhibit, rater_exhibit
from dashboard.reports.exhibits import MEASURES, with_interval
from dashboard.text import counted, plain
from hrm_engine.classical.reads import rated_items
from hrm_engine.classical.tables import confusion, item_agreement, rater_agreement, references

widgets.heading("Agreement", "How often two scores of the same response agree, and in which direction they miss.")
ratings = session.require_ratings()
available = session.cached(references, ratings) or ["second"]
with st.container(horizontal=True, vertical_alignment="bottom"):
    item = widgets.pick_item(rated_items(ratings))
    against = available[0]
    if len(available) > 1:
        against = st.segmented_control(
            "Compare with", available, default=against, required=True, format_func=AGAINST.__getitem__
        )

items = session.cached(item_agreement, ratings, against)
overall = items[items["item"] == item].iloc[0]
if items["n"].any():
    show(item_exhibit(ratings, items, against))

raters = session.cached(rater_agreement, ratings, against)
raters = raters[raters["item"] == item]
if not raters["n"].any():
    if against == "second":
        agreement_pages.show_without_second_reads(ratings, item)
    else:
        widgets.cannot_show(overall["note"])
    st.stop()

st.subheader("Score by score", anchor=False)
rater = None
if not ratings.anonymous:
    everyone = "All human raters" if overall["n"] else None
    rater = widgets.pick_person("Whose scores", raters["rater"][raters["n"] > 0], key="compared", everything=everyone)
row = overall if rater is None else raters[raters["rater"] == rater].iloc[0]
sides = (AGAINST[against], "Rater")
if rater is None and against == "second":
    sides = ("One reader", "The other reader") if pd.isna(row["high"]) else ("First reader", "Second reader")
matrix = session.cached(confusion, ratings, item, rater, against)
left, right = st.columns([3, 2], gap="large")
with left:
    widgets.chart(
        session.cached(confusion_chart, matrix, *sides),
        key="confusion_matrix",
        alt="Responses by the two scores that they were given",
        how=f"{counted(row['n'], 'response')}, each counted once however many read it. Framed cells agree "
        + ("in their band; the statistics are on the marks as given." if ratings.scales[item].marks else "exactly."),
        rows=matrix.reset_index(),
    )
with right:
    values = {MEASURES[name].label: with_interval(row, name, MEASURES[name].form) for name in SHOWN}
    figures = pd.DataFrame(values.items(), columns=["Statistic", "Value (95% interval)"])
    widgets.table(figures, key="statistics", alt="Statistics with their intervals", downloadable=False)
    st.caption(plain(row["note"]))

if ratings.anonymous:
    widgets.cannot_show("This file has score slots but no rater ids. With ids, each rater would be shown here too.")
    st.stop()

st.subheader("Rater by rater", anchor=False)
raters = agreement_pages.pick_group(ratings, item, raters)
name = st.segmented_control(
    "Statistic", SHOWN, default="exact", required=True, format_func=lambda name: MEASURES[name].label
)
label, form, meaning = MEASURES[name]
crowd = raters[name].count() > MOST_NAMED
widgets.chart(
    rater_chart(raters, name, label, form),
    key="agreement_by_rater",
    alt=f"{label} by rater",
    how=f"{meaning} "
    + ("Raters with few responses scatter widely by luck alone." if crowd else "Lines are 95% intervals."),
    raters=True,
)
show(rater_exhibit(raters), titled=False)
if raters[list(SHOWN)].isna().any(axis=None):
    st.caption(
        "A dash marks what is undefined. Choose the rater under **Whose scores**, or download the table, for why."
    )
