"""Whether any rater marks one subgroup of examinees differently from colleagues."""

import streamlit as st

from dashboard import session, widgets
from dashboard.charts.scores import gap_chart
from dashboard.reports import scores
from hrm_engine.quality.fairness import ALL_ITEMS, biased_raters, subgroup_gaps

GAP = "How much higher, in points and beside colleagues, the rater scores this group than their other examinees."

widgets.heading("Fairness", "Does anyone mark one group of examinees differently from colleagues?")
ratings = session.require_ratings()
if len(ratings.labels("group")) < 2 or ratings.anonymous:
    widgets.cannot_show("This needs raters with ids, and a column with each examinee's group, such as first language.")
    st.stop()
gaps = session.cached(subgroup_gaps, ratings)
st.markdown(scores.fair(gaps, ratings))
if gaps.empty:
    st.stop()

columns = {
    "rater": "Rater",
    "subgroup": "Group",
    "gap": widgets.number("Gap", signed=True, help=GAP),
    "gap_low": widgets.number("95% from", signed=True),
    "gap_high": widgets.number("to", signed=True),
    "n": widgets.number("In the group", 0, help="Examinees whom a colleague also scored."),
    "n_rest": widgets.number("Others", 0),
    "probability": widgets.probability("How sure"),
}
biased = biased_raters(gaps)
if len(biased):
    one_item = (biased["item"] != ALL_ITEMS).any()
    shown = biased.assign(on=biased["item"].replace(ALL_ITEMS, "All items")).drop(columns="item")
    widgets.table(shown, columns | ({"on": "On"} if one_item else {}), key="biased", alt="Raters to see", ranked=True)

widgets.section("Every rater", scores.FAIRNESS)
with widgets.controls():
    groups = list(gaps["subgroup"].unique())
    first = groups.index(biased["subgroup"].iloc[0]) if len(biased) else 0
    group = widgets.pick("Group", groups, key="subgroup", index=first)
    items = list(gaps.loc[gaps["item"] != ALL_ITEMS, "item"].unique())
    item = widgets.pick_item(items, everything=True) if len(items) > 1 else None
rows = gaps[(gaps["subgroup"] == group) & (gaps["item"] == (item or ALL_ITEMS))]
if rows.empty:
    widgets.cannot_show("No rater shares enough of this group's responses to this item.")
    st.stop()
how = "Below zero, a rater is harder on this group than on their other examinees. Lines are 95% intervals."
widgets.chart(
    gap_chart(rows), key="subgroup_gaps", alt="Each rater's gap for the group", how=how, rows=gaps, raters=True
)
