"""A calibration round: who qualifies, and which papers the room should talk about."""

import pandas as pd
import streamlit as st

from dashboard import session, widgets
from dashboard.charts.agreement import MOST_NAMED, MOST_WRITTEN
from dashboard.charts.calibration import misses_chart, papers_chart
from dashboard.parts import agreement_pages
from dashboard.parts.agreement_pages import targets_button
from dashboard.reports.privacy import in_alias_order
from dashboard.text import counted, natural_order, plain
from hrm_engine.classical.reads import rated_items
from hrm_engine.training.calibration import Round, calibration_days, calibration_round, items_passed

OUTCOMES = {"not_yet": "✗ Not yet", "unfinished": "Unfinished", "qualifies": "✓ Qualifies"}
MOST_PAPERS, MOST_DISCUSSED = 20, 6
NEEDS_TRUE_SCORES = "To see who qualifies, add a column true_score with each paper's agreed score."


def show_papers(found: Round) -> None:
    st.subheader("Paper by paper", anchor=False)
    papers = found.papers
    hardest = (
        f"These are the hardest {MOST_PAPERS} of {len(papers):,}." if len(papers) > MOST_PAPERS else "Hardest first."
    )
    left, right = st.columns([3, 2], gap="large")
    with left:
        widgets.chart(
            papers_chart(papers.head(MOST_PAPERS)),
            key="calibration_papers",
            alt="How many people gave each score to each paper",
            how=f"How many gave each score. {hardest}" + " The true score is framed." * bool(len(found.trainees)),
            rows=papers,
        )
    with right:
        st.markdown("**Talk about these first**")
        discuss = papers[papers["outcome"] != "agreed"].head(MOST_DISCUSSED)
        for paper in discuss.itertuples():
            st.markdown(f"**Paper {plain(paper.examinee)}.** {plain(paper.advice)}")
        st.caption("None." * discuss.empty + " A paper splits the room when no score has two thirds of it.")


def show_trainees(found: Round, every_item: pd.DataFrame) -> None:
    st.subheader("Who qualifies", anchor=False)
    if every_item["items"].max() > 1:
        passed = natural_order(every_item.index[every_item["passed"] == every_item["items"]])
        names = f": {plain(', '.join(passed))}" if 0 < len(passed) <= MOST_NAMED else ""
        st.markdown(f"**{len(passed):,} of {len(every_item):,}** qualify on every item that they scored{names}.")
        st.caption("The table is for the item chosen above.")
    rows = in_alias_order(found.trainees) if session.names_hidden() else found.trainees
    rows = rows.sort_values("outcome", key=lambda column: column.map(list(OUTCOMES).index), kind="stable")
    shown = {"rater": "Trainee"} | ({"team": "Team"} if rows["team"].notna().any() else {}) | {"outcome": "Result"}
    shown |= {"result": "Matched", "needed": "Needed", "high": "Too high", "low": "Too low"}
    shown |= {"far": widgets.number("Far off", 0, help="More than a point from the true score.")}
    result = rows["matched"].astype(str) + " of " + rows["n"].astype(str)
    rows = rows.assign(outcome=rows["outcome"].map(OUTCOMES), result=result)
    widgets.table(
        rows, shown | {"advice": widgets.sentence("What next")}, key="calibration", alt="Who qualifies", ranked=True
    )
    if len(rows) <= MOST_NAMED and len(found.papers) <= MOST_WRITTEN:
        st.subheader("Every score", anchor=False)
        widgets.chart(
            misses_chart(found.scores, natural_order(found.papers["examinee"])),
            key="calibration_scores",
            alt="Each trainee's score on each paper",
            how="▲ is above the true score and ▼ below it.",
            rows=found.scores,
        )
    else:
        widgets.download(found.scores, "calibration_scores", label="Download every score")


widgets.heading("Calibration", "Trainees score the same few papers, whose true scores are known.")
ratings = session.require_ratings()
agreement_pages.require_rater_ids(ratings)
with st.container(horizontal=True, vertical_alignment="bottom"):
    item = widgets.pick_item(rated_items(ratings))
    days = session.cached(calibration_days, ratings, item)
    day = widgets.pick("Round", days[::-1], key="round", everything="All days together") if len(days) > 1 else None
    found = session.cached(calibration_round, ratings, item, day)
    if len(found.trainees):
        passed = int((found.trainees["outcome"] == "qualifies").sum())
        discuss = int((found.papers["outcome"] != "agreed").sum())
        st.metric("Trainees who qualify", f"{passed:,} of {len(found.trainees):,}", width=190)
        st.metric("Papers to discuss", f"{discuss:,} of {len(found.papers):,}", width=170)
        st.metric("Exact matches needed", f"{100 * found.target:g}%", width=180)
        targets_button(
            "Pass mark",
            {"qualifying_target": "Exact matches needed"},
            {"qualifying_far_misses": "Most scores allowed more than a point off"},
            "By default the pass mark follows the length of the scale, and far misses have no limit of their own.",
        )
if found.papers.empty:
    widgets.cannot_show(
        "This item has no calibration papers. Have every trainee score the same ten or so papers, and give each "
        "paper's agreed score in a column true_score. The calibration sample shows how."
    )
    st.stop()
if found.trainees.empty:
    widgets.cannot_show(f"Most of the room read the same {counted(len(found.papers), 'paper')}. {NEEDS_TRUE_SCORES}")
if session.names_hidden():
    found = found.numbered()
    st.caption("While names are hidden, the papers are numbered in the order of their ids.")
show_papers(found)
if len(found.trainees):
    show_trainees(found, session.cached(items_passed, ratings, day))
