"""Who has changed over the scoring window: raters, teams and the whole pool."""

import streamlit as st

from dashboard import session, widgets
from dashboard.parts import drift_page

widgets.heading("Drift", "Who has changed over the whole window, and where they are now.")
review = session.require_review(whole=True)
drift_page.pool_warnings(review)
item = widgets.pick_item(review.items)
if item not in review.drift.items:
    widgets.cannot_show(
        "Drift needs named raters and ratings from at least two days or periods. Add a column called time, "
        "with the date of each rating or the number of its day."
    )
    if review.fit.ratings.table["team"].notna().any():
        st.subheader("Teams", anchor=False)
        drift_page.teams(review, item)
    st.stop()

raters, teams, pool = st.tabs(["Raters", "Teams", "Whole pool"], key="drift_tab", on_change="rerun")
if raters.open:
    with raters:
        drift_page.changed(review.drift, item)
        drift_page.all_raters(review.drift, item)
if teams.open:
    with teams:
        drift_page.teams(review, item)
if pool.open:
    with pool:
        drift_page.pool(review.drift, item)
