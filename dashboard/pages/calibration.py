"""A training session: collect the scores, go through the papers with the room, and say who may start scoring."""

from typing import Any

import streamlit as st

from dashboard import session, widgets
from dashboard.parts import projector, qualifying_results, score_grid
from dashboard.parts.agreement_pages import require_rater_ids
from dashboard.reports.slips import Session
from dashboard.text import plain

MOST_BUTTONS = 4
STEPS = {"scores": "1 · Scores", "projector": "2 · Projector", "results": "3 · Results"}


def choose(name: str, options: dict[str, str], usual: str) -> str:
    """A picker whose choice is kept in the address, which outlasts a reload and Hide names."""
    key, asked = f"session_{name}", st.query_params.get(name)
    st.session_state[key] = chosen = asked if asked in options else usual

    def move() -> None:
        st.query_params[name] = st.session_state[key]
        if name == "attempt":
            st.query_params.pop("paper", None)

    shared: dict[str, Any] = {"key": key, "on_change": move, "label_visibility": "collapsed"}
    if len(options) > MOST_BUTTONS:
        st.selectbox(name.title(), list(options), format_func=options.__getitem__, width=170, **shared)
    elif len(options) > 1:
        st.segmented_control(
            name.title(), options, format_func=lambda one: plain(options[one]), required=True, **shared
        )
    return chosen


top = st.container(horizontal=True, vertical_alignment="bottom")
with top, st.container(width="stretch"):
    widgets.heading("Training session", "The room scores the same papers, and each trainee is marked against the key.")
found = None
if session.source():
    ratings = session.require_ratings(whole=True)
    require_rater_ids(ratings)
    found = session.cached(Session.of, ratings, session.names_hidden())
room = found.room if found else None
held = room.attempts if room else ()
taken = {attempt: room.title(attempt) for attempt in held} if room else {}
with top:
    place = st.container(width="content")
    ready = room and room.keyed and not room.live
    step = choose("step", STEPS, "results" if ready else "scores")
if step == "scores" and room and room.live:
    taken = {}
new = {score_grid.upcoming(found).attempt: "+ New attempt"} if step == "scores" or not taken else {}
with place:
    attempt = choose("attempt", taken | new, list(taken or new)[-1])

if step == "scores":
    session.require_names_shown("The grid holds the trainees' names and the key.")
    score_grid.show(found, attempt)
elif found is None or not held:
    widgets.cannot_show(
        "There are no training papers yet. Type or paste the room's scores under Scores, or open a file."
    )
elif step == "projector":
    projector.show(found.room, attempt)
elif not found.room.keyed:
    widgets.cannot_show("Nobody can be marked without a key. Type it under Scores, or open it as a second file.")
else:
    for doubt in found.room.doubts():
        st.warning(doubt, icon=":material/warning:")
    qualifying_results.show(found, attempt)
