"""A training session: collect the scores, go through the papers with the room, and say who may start scoring."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from dashboard import session, widgets
from dashboard.parts import projector, qualifying_results, score_grid
from dashboard.parts.agreement_pages import require_rater_ids
from dashboard.reports.slips import Session

STEPS = {"scores": "1 · Scores", "projector": "2 · Projector", "results": "3 · Results"}


def choose(name: str, widget: Callable[..., Any], options: dict[str, str], usual: str, **more: Any) -> str:
    """A picker whose choice is kept in the address, which outlasts a reload and Hide names."""
    key, asked = f"session_{name}", st.query_params.get(name)
    st.session_state[key] = chosen = asked if asked in options else usual

    def move() -> None:
        st.query_params[name] = st.session_state[key]
        if name == "attempt":
            st.query_params.pop("paper", None)

    if len(options) > 1:
        more |= {"format_func": options.get, "on_change": move, "label_visibility": "collapsed"}
        widget(name.title(), options, key=key, **more)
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
    step = choose("step", st.segmented_control, STEPS, "results" if ready else "scores", required=True)
if step == "scores" and room and room.live:
    taken = {}
new = {score_grid.upcoming(found).attempt: "A new attempt"} if step == "scores" or not taken else {}
attempt = choose("attempt", place.selectbox, taken | new, list(taken or new)[-1], width=170)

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
