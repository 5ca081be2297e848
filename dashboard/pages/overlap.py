"""Who overlaps with whom, and which groups are cut off."""

import pandas as pd
import streamlit as st

from dashboard import session, widgets
from dashboard.charts.agreement import overlap_chart
from dashboard.parts import agreement_pages
from dashboard.paths import page_path
from dashboard.text import counted
from hrm_engine.classical.overlap import group_table, overlap_map, partners, rater_overlap
from hrm_engine.classical.reads import rated_items

SHARED = widgets.number("Shared", 0, help="Ratings of responses that someone else read too, or of validity papers.")

widgets.heading("Overlap", "Raters can be compared only if shared responses link them, directly or through others.")
ratings = session.require_ratings()
agreement_pages.require_rater_ids(ratings)
item = widgets.pick_item(rated_items(ratings))
raters = session.cached(rater_overlap, ratings)
groups = session.cached(group_table, raters, item)
people = raters[(raters["item"] == item) & ~raters["engine"]]
if len(people) < 2:
    widgets.cannot_show("Fewer than two people scored this item, so there is no overlap to show.")
    st.stop()

if not people["shared"].any():
    agreement_pages.show_without_second_reads(ratings, item)
elif len(groups) == 1:
    st.success(f"All {counted(len(people), 'rater')} are linked, so any two can be compared.", icon=":material/link:")
else:
    st.warning(
        f"The raters fall into **{len(groups):,} groups that share no response**. If one group scores higher, that "
        "may be its raters or its examinees, so nobody is compared across groups.",
        icon=":material/link_off:",
    )
    shown = {"group": "Group", "raters": "Raters", "ratings": widgets.number("Ratings", 0)}
    widgets.table(groups, shown | {"members": widgets.sentence("Who")}, key="groups", alt="The groups", lines=2)
    st.page_link(page_path("plan"), label="Plan the second reads that would link them", icon=":material/arrow_forward:")

if people["shared"].any():
    found = session.cached(overlap_map, ratings, raters, item)
    pooled = len(found.rows) < len(people)
    widgets.chart(
        session.cached(overlap_chart, found),
        key="overlap_map",
        alt="Responses shared by each pair of raters",
        how="A stronger colour means more shared responses, and a blank cell none. A link through only a few "
        "responses gives only a rough comparison."
        + (" A row such as “R7 +20” holds that rater and 20 others." if pooled else ""),
        rows=lambda: pd.concat([found.rows, pd.DataFrame(found.shared, columns=found.rows["rater"])], axis=1),
    )

if people["shared"].any():
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Who needs second reads most", anchor=False)
        shown = {"rater": "Rater"} | ({"group": "Group"} if len(groups) > 1 else {})
        shown |= {"n": widgets.number("Ratings", 0), "shared": SHARED}
        fewest = people.sort_values(["shared", "n", "rater"], ascending=[True, False, True])
        widgets.table(fewest, shown, key="overlap", alt="Shared ratings by rater", ranked=True)
    with right:
        st.subheader("One rater's partners", anchor=False)
        rater = widgets.pick_rater(people["rater"])
        theirs = session.cached(partners, ratings, raters, item, rater)
        shown = {"rater": "Partner", "shared": widgets.number("Read by both", 0)}
        widgets.table(theirs, shown, key="partners", alt="The rater's partners", ranked=True)
