"""Choose anchors, boundary papers and practice sets from the ratings already made, and take them with their key."""

from itertools import pairwise

import pandas as pd
import streamlit as st

from dashboard import session, widgets
from dashboard.parts import score_grid
from dashboard.parts.agreement_pages import require_rater_ids
from dashboard.paths import page_path
from dashboard.reports.slips import Session
from dashboard.text import counted, plain
from hrm_engine.classical.reads import rated_items
from hrm_engine.training import choosing
from hrm_engine.training.choosing import Candidates

ANCHORS, BOUNDARIES, PRACTICE = "Surest of each score", "On each boundary", "A practice set"
FEW = 100
MEANING = {
    ANCHORS: "For anchors, validity papers and qualifying sets.",
    BOUNDARIES: "A panel would split over these. Discuss them, and do not mark anybody against their key.",
    PRACTICE: "The papers nearest to the boundary, on both sides of it, whose key is still safe.",
}


def weak_boundary(found: Candidates, rater: str | None) -> tuple[int | None, str]:
    """A rater's live scoring says more than their training did. The room is the trainees, if there are any."""
    scoring = rater and ((ratings.table["rater"] == rater) & (ratings.table["true_level"] < 0)).any()
    if scoring:
        boundary = session.cached(choosing.weakest_in_scoring, session.require_review(whole=True), found.item, rater)
        if boundary is not None:
            return boundary, "where this rater differs most from colleagues"
    if (boundary := choosing.weakest_in_training(training.room, found.item, rater)) is not None:
        return boundary, "where most misses against a key fall"
    return session.cached(Candidates.most_split, found), "where two readers most often differ"


def practice(found: Candidates, papers: int) -> tuple[pd.DataFrame, str]:
    with controls:
        people = list(ratings.table.loc[~ratings.table["engine"], "rater"].unique())
        whom = st.segmented_control("For", ["The room", "One rater"], default="The room", required=True)
        rater = widgets.pick_rater(people) if whom == "One rater" else None
    weak, why = weak_boundary(found, rater)
    names = [" | ".join(pair) for pair in pairwise(ratings.scales[found.item].labels)]
    key = f"boundary {found.item} {rater} {weak}"
    boundary = controls.selectbox("Boundary", range(len(names)), weak or 0, names.__getitem__, key, width=130)
    note = "" if weak is None else f"The weak boundary is **{plain(names[weak])}**, {why}."
    return found.practice(boundary, papers, rater), note


widgets.heading("Choose papers", "From the ratings already made, with each reader's lean taken out.")
ratings = session.require_ratings(whole=True)
require_rater_ids(ratings)
training = session.cached(Session.of, ratings, session.names_hidden())
purpose = st.segmented_control("Papers", list(MEANING), default=ANCHORS, required=True, label_visibility="collapsed")
controls = widgets.controls()
with controls:
    item = widgets.pick_item(rated_items(ratings))
    label = {ANCHORS: "For each score", BOUNDARIES: "For each boundary", PRACTICE: "Papers"}[purpose]
    number = st.number_input(label, 1, 100, 10 if purpose == PRACTICE else 5, width=140)
found = session.cached(Candidates.of, ratings, item)
if found.table.empty:
    widgets.cannot_show(
        "Papers are chosen from live scoring in which some responses were read twice, and this item has none. "
        "Papers that already have a true score are not offered again."
    )
    st.stop()
if purpose == PRACTICE:
    key, note = practice(found, number)
    note += f" Only {counted(len(key), 'paper')} can be offered." if len(key) < number else ""
else:
    key = found.surest(number) if purpose == ANCHORS else found.on_boundaries(number)
    given = key["true_score"].value_counts()
    short = [score for score in ratings.scales[item].labels if given.get(score, 0) < number]
    note = (
        f"Too few responses are sure to earn {plain(' or '.join(short))}." if purpose == ANCHORS and bool(short) else ""
    )
if len(rated_items(ratings)) > 1 and controls.toggle("Key the other items too", help="Where their key is safe."):
    key = choosing.with_other_traits(key, ratings)
if len(found.table) < FEW:
    note += f" With only {counted(len(found.table), 'response')} to learn from, the chances are rough."
st.markdown(f"{MEANING[purpose]} {note}")
if key.empty:
    widgets.cannot_show("No response fits. More second reads would make their scores surer.")
    st.stop()
with st.container(horizontal=True, vertical_alignment="center"):
    widgets.download(key[choosing.KEY], "key", label="Download with the key", ranked=True)
    usable = purpose != BOUNDARIES and not session.names_hidden()
    if usable and st.button("Use as the next attempt's set", icon=":material/school:", type="tertiary"):
        attempt = score_grid.prepare(training, key.rename(columns={"paper": "examinee"}))
        st.switch_page(page_path("calibration"), query_params={"step": "scores", "attempt": attempt})
    st.caption("Read each paper before you use it: the key is a proposal.", width="stretch")
columns = {"paper": "Paper", "item": "Item", "true_score": "Proposed key"}
columns |= {"purpose": "Place"} if purpose == BOUNDARIES else {}
columns |= {
    "chance": widgets.percent("Chance", "That a large panel's mean would round to this key."),
    "fair_score": widgets.number("Fair score", help="What a large panel would give on average."),
}
shown = key.assign(chance=key["chance"].clip(upper=0.99))  # no key is certain
widgets.table(shown, columns, key="chosen_papers", alt="The chosen papers", ranked=True)
