"""Figure 6."""

import streamlit as st

from dashboard import session, widgets
from dashboard.parts import figure_pages
from dashboard.reports import figures

widgets.heading("Criteria", "A criterion is the point at which a rater moves from one score to the next.")
review = session.require_review()
body = st.container()
rows, _ = figure_pages.rows_so_far(review)
with body:
    with widgets.controls():
        item = widgets.pick_item(rows["item"].unique())
        raters = figure_pages.pick_raters(rows, [item])
        intervals = figure_pages.intervals_switch()
    figure_pages.title(6)
    figure_pages.show(session.cached(figures.figure6, review, rows, item, raters, intervals))
