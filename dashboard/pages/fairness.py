"""Whether any rater marks one subgroup of examinees differently from colleagues."""

import streamlit as st

from dashboard import session, widgets
from dashboard.parts.exhibits import show
from dashboard.reports import scores, soundness
from hrm_engine.quality.fairness import ALL_ITEMS, biased_raters, subgroup_gaps

widgets.heading("Fairness", "Does anyone mark one group of examinees differently from colleagues?")
ratings = session.require_ratings()
if len(ratings.labels("group")) < 2 or ratings.anonymous:
    widgets.cannot_show(soundness.NO_GROUPS)
    st.stop()
gaps = session.cached(subgroup_gaps, ratings)
st.markdown(scores.fair(gaps, ratings))
if gaps.empty:
    st.stop()

biased = biased_raters(gaps)
if len(biased):
    show(soundness.biased_exhibit(biased), titled=False)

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
show(soundness.gap_exhibit(rows), titled=False, raters=True)
