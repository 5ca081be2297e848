"""Figures 7 and 8."""

import streamlit as st

from dashboard import session, widgets
from dashboard.parts import figure_pages
from dashboard.reports import figures

widgets.heading("Across items", "Raters who scored two items: what carries over from one to the other?")
review = session.require_review()
with st.container():
    rows, _ = figure_pages.rows_so_far(review)
items = list(rows["item"].unique())
pair = session.cached(figures.best_pair, rows)
intervals, raters = True, None
if len(pair) == 2:
    with widgets.controls():
        first = widgets.pick_item(dict.fromkeys([pair[0], *items]))
        others = [item for item in items if item != first]
        suggested = others.index(session.cached(figures.best_pair, rows, first)[1])
        pair = (first, widgets.pick("Against", others, key=f"second_item_{items.index(first)}", index=suggested))
        intervals = figure_pages.intervals_switch()

figure_pages.title(7)
figure_pages.show(session.cached(figures.figure7, rows, pair, intervals))

figure_pages.title(8)
if len(pair) == 2 and session.cached(figures.ordered_raters, rows, pair):
    with widgets.controls():
        raters = figure_pages.pick_raters(rows, pair)
figure_pages.show(session.cached(figures.figure8, review, rows, pair, raters, intervals))
