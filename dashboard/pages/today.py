"""The front page after a fit: whom to see, what to tell them, and how sure that is."""

import streamlit as st

from dashboard import session, widgets
from dashboard.parts import rater_page, spans, today_page
from dashboard.reports import briefing
from dashboard.text import plain
from hrm_engine.monitoring.standing import undecided
from hrm_engine.monitoring.today import METHOD_NOTES, day_list, said_once, today

top = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
title = top.container(width="stretch").empty()
title.title("Today", anchor=False)
review = session.require_review()
items, teams = review.raters["item"].unique(), set(review.fit.ratings.teams) - {""}
with top:
    item = widgets.pick_item(items, everything=True) if len(items) > 1 else None
    team = widgets.pick_person("Team", teams, key="team", everything="All teams") if len(teams) > 1 else None
listed = session.cached(today, review, item, team)
people, several_items = listed.people, len(items) > 1 and item is None
any_flagged = len(listed.concerns) > 0
with title:
    order = " Start at the top: the list is in order of scores changed." * any_flagged
    widgets.heading("Today", f"**{briefing.summary(listed)}**{order}")

is_note = listed.findings["kind"].isin(METHOD_NOTES)
findings = listed.findings[~is_note]
today_page.tiles(listed, len(said_once(findings)))
changes = spans.changes_to_list()
if changes is not None:
    today_page.leavers(changes, people, filtered=bool(item or team))
if any_flagged:
    new = set() if changes is None else set(changes.loc[changes["change"] == "new", "rater"])
    today_page.flagged_list(review, listed, new, several_items)
    with st.container(horizontal=True, wrap=False, gap="medium"):
        st.caption(briefing.CAUTION, width="stretch")
        widgets.download(lambda: day_list(listed), "today", label="Download the list", ranked=True)
elif people.empty:
    widgets.cannot_show("Nobody in this team scored this item.")
elif (people["status"] == "ok").any():
    st.success("No rater's scoring calls for action.", icon=":material/check_circle:")

widgets.findings(findings)
if (people["status"] == "too_few").any() and not review.fit.ratings.anonymous:
    rows = undecided(rater_page.standings(review), listed)
    today_page.undecided(rows[rows["item"] == item] if item else rows, several_items)
today_page.onward()
with st.expander("How raters were judged", type="compact"):
    st.caption(briefing.TYPICAL)
    for about, text in said_once(listed.findings[is_note]):
        st.caption(plain(f"{about}: {text}" if about else text))
