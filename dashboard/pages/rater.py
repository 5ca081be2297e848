"""One rater: what to tell them, the evidence, and which responses to backread."""

import streamlit as st

from dashboard import session, widgets
from dashboard.parts import drift_page, rater_page
from dashboard.parts.qualifying_results import rater_results
from dashboard.parts.review_log import review_log
from dashboard.reports import briefing
from dashboard.text import counted, plain
from hrm_engine.monitoring.today import today

top = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
title = top.container(width="stretch").empty()
title.title("Rater", anchor=False)
review = session.require_review()
listed = session.cached(today, review, None, None)
with top:
    rater = rater_page.pick_rater(listed.people)
    rater_page.sheet_button(review, rater, type="primary")

person = listed.people[listed.people["rater"] == rater].iloc[0]
everyone = rater_page.standings(review)
rows, concerns = everyone[everyone["rater"] == rater], listed.concerns[listed.concerns["rater"] == rater]
work = counted(len(rows), "item") if len(rows) > 1 else plain(rows["item"].iloc[0])
facts = [
    "Scoring engine" if person["engine"] else "",
    plain(person["team"]),
    f"{counted(person['n'], 'score')} on {work}",
]
with title:
    widgets.heading(plain(briefing.named(rater)), " · ".join(filter(None, facts)))
rater_page.verdict(person, concerns, len(rows) > 1)

first = [*concerns["item"], *rows.loc[rows["status"] == "too_few", "item"], *rows["item"]][0]
item = rater_page.pick_item(rows, first)
row = rows[rows["item"] == item].iloc[0]
if row["status"] == "too_few" and person["priority"] != "ok":
    rater_page.undecided(row)
if row["shared"] and everyone.loc[(everyone["item"] == item) & (everyone["shared"] > 0), "group"].nunique() > 1:
    st.caption(f"This item's raters form separate groups. All that follows compares within group {row['group']}.")
rater_page.charts(review, row)
rater_page.boundaries(review, row)
rater_page.agreement(row)
rater_page.backreading(review, row)
if len(rows) > 1:
    rater_page.all_items(rows)
rater_results(rater)
drift_page.rater_over_time(rater, item)
review_log(rater)
