"""The front page after a fit: whom to see, what to tell them, and how sure that is."""

import streamlit as st

from dashboard import session, widgets
from dashboard.parts import rater_page, spans, today_page
from dashboard.reports import briefing
from dashboard.text import plain
from hrm_engine.monitoring.standing import undecided
from hrm_engine.monitoring.today import day_list, said_once, today

top = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
title = top.container(width="stretch").empty()
title.title("Today", anchor=False)
review = session.require_review()
items, teams = review.raters["item"].unique(), set(review.fit.ratings.teams) - {""}
with top:
    item = widgets.pick_item(items, everything=True) if len(items) > 1 else None
    team = widgets.pick_person("Team", teams, key="team", everything="All teams") if len(teams) > 1 else None
listed = session.cached(today, review, item, team)
counts, several_items = listed.counts, len(items) > 1 and item is None
with title:
    widgets.heading("Today", f"**{briefing.summary(counts)}**" + (" Start at the top." if counts.act > 1 else ""))

first, findings, notes = briefing.split_findings(listed.findings)
for text in first:
    st.warning(plain(text), icon=":material/warning:")
today_page.tiles(counts)
changes = spans.changes_to_list()
new = set() if changes is None else set(changes.loc[changes["change"] == "new", "rater"])
if changes is not None:
    today_page.leavers(changes, listed.people, filtered=bool(item or team))
if counts.act:
    today_page.people_list(review, listed, "act", new, several_items)
elif not counts.raters:
    widgets.cannot_show("Nobody in this team scored this item.")
elif counts.ok or counts.watch:
    st.success("No rater's scoring calls for action.", icon=":material/check_circle:")
if counts.act or counts.watch:
    with st.container(horizontal=True, wrap=False, gap="medium"):
        st.caption(briefing.CAUTION, width="stretch")
        widgets.download(lambda: day_list(listed), "today", label="Download the list", ranked=True)

if counts.watch:
    fold = st.expander(f"To watch: {counts.watch:,}", key="watch", on_change="rerun")
    if fold.open:
        with fold:
            st.caption(briefing.PRIORITY_MEANINGS["watch"])
            today_page.people_list(review, listed, "watch", new, several_items)
if counts.too_few and not review.fit.ratings.anonymous:
    fold = st.expander(f"Not yet certain: {counts.too_few:,}", key="too_few", on_change="rerun")
    if fold.open:
        with fold:
            rows = undecided(rater_page.standings(review), listed)
            today_page.undecided(rows[rows["item"] == item] if item else rows, several_items)
today_page.onward()
widgets.findings(findings)
with st.expander("How raters were judged", type="compact"):
    st.caption(briefing.TYPICAL)
    for about, text in said_once(notes):
        st.caption(plain(f"{about}: {text}" if about else text))
