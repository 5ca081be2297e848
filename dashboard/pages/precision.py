"""Figures 4 and 5."""

import streamlit as st

from dashboard import session, widgets
from dashboard.parts import figure_pages
from dashboard.reports import figures

widgets.heading(
    "Precision", "Detection d is the distance, in units of a rater's own noise, between neighbouring score levels."
)
review = session.require_review()
items = list(review.raters["item"].unique())
with widgets.controls():
    item = widgets.pick_item(items, everything=True)
    intervals = figure_pages.intervals_switch()
chosen = [item] if item else items

figure_pages.title(4)
figure_pages.show(session.cached(figures.figure4, review, session.cached(figures.rater_rows, review, None), chosen))

figure_pages.title(5)
with st.container():
    rows, complete = figure_pages.rows_so_far(review)
if complete:
    figure_pages.show(session.cached(figures.figure5, rows, chosen, intervals))
