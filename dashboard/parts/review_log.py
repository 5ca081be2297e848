"""The review log on a rater's page: what was done and when, and whether it helped."""

from datetime import date, timedelta
from typing import Any

import pandas as pd
import streamlit as st

from dashboard import session, widgets
from dashboard.parts.opening import current_project
from dashboard.parts.spans import window_periods
from dashboard.paths import page_path
from dashboard.runtime import signin
from dashboard.text import plain
from hrm_engine.drift.coaching import before_and_after
from hrm_engine.errors import InputError
from hrm_engine.monitoring.advice import EFFECT_NAMES
from hrm_engine.projects import Note, Project
from hrm_engine.ratings.periods import Periods

ACTIONS = ("Coached", "Retrained", "Backread", "Work rescored", "Taken off the item", "No action needed", "Other")
MEASURES = {"leniency": "Leniency", "spread": "Use of the scale's ends", "gap": "Average gap to colleagues"}
VERDICTS = {"better": "Better", "worse": "Worse", "unclear": "No clear change"}
LIVE_WINDOW = timedelta(days=7)  # ratings this recent are from a window that is still running
# A draft is sent with the next click, and kept. `st.form` would lose it whenever the page waits for a fit, and a rerun
# on leaving a field can swallow the click on Add.
_DRAFT: dict[str, Any] = {"on_change": "ignore", "persist_state": "session"}


def review_log(rater: str) -> None:
    """`rater` is the name as shown, which may be an alias."""
    st.subheader("Review log", anchor=False)
    project = current_project()
    if project is None:
        label = "Save these ratings as a project to record what you did, and to see whether it helped"
        st.page_link(page_path("project"), label=label, icon=":material/save:")
        return
    periods, notes = window_periods(), _notes(rater)
    # Each entry gets a new form, folded up, so that a second click can find no empty one.
    own = notes if session.names_hidden() else notes[notes["author"] == signin.visitor_name()]
    key = f"note_{session.rater_address(rater)}_{max(own['id'], default=0)}"
    begun = bool(st.session_state.get(f"{key}_text"))
    with st.expander("Record what was done", begun, icon=":material/edit_note:", key=f"{key}_open"):
        _form(project, rater, periods, key)
    for note in notes[::-1].itertuples():
        _entry(project, note)
    if periods is not None and len(notes):
        _comparison(rater, notes, periods)


def action_marks(rater: str, item: str, periods: Periods) -> list[tuple[int, str]]:
    """For charts: the first period after each action about this item, and the action."""
    notes = _notes(rater).query("item in ['', @item]")
    return list({periods.through(note.done): note.action for note in notes.itertuples()}.items())


def _real_name(rater: str) -> str:
    aliases = session.rater_aliases()
    return aliases.index[aliases.to_numpy() == rater][0]


def _notes(rater: str) -> pd.DataFrame:
    log = session.review_log()
    return log[log["rater"] == rater]


def _form(project: Project, rater: str, periods: Periods | None, key: str) -> None:
    flags = session.require_review().flags
    own = flags[flags["rater"] == rater]
    topics = [*zip(own["item"], own["effect"], strict=True), ("", "")]
    about, what, when = st.columns(3)
    about.selectbox("About", topics, format_func=lambda topic: _topic(*topic), key=f"{key}_topic", **_DRAFT)
    what.selectbox("What was done", ACTIONS, key=f"{key}_action", **_DRAFT)
    with when:
        _when(periods, f"{key}_done")
    if not session.names_hidden():
        st.text_area("Note", max_chars=4000, height=80, key=f"{key}_text", **_DRAFT)
    arguments = (project, _real_name(rater), key)
    st.button("Add to the log", key=f"{key}_add", type="primary", on_click=_store, args=arguments)


def _store(project: Project, rater: str, key: str) -> None:
    """A callback runs before the page, which may have a colleague's export to wait for."""
    (item, effect), action, done = (st.session_state[f"{key}_{name}"] for name in ("topic", "action", "done"))
    text = st.session_state.get(f"{key}_text", "")
    try:
        about = {"rater": rater, "item": item, "effect": effect}
        project.add_note(Note(**about, action=action, done=str(done), text=text, author=project.author))
    except InputError as error:
        st.error(plain(error), title="The entry was not stored")
        st.text(text)
    else:
        st.toast("Added to the log", icon=":material/check:")


def _when(periods: Periods | None, key: str) -> None:
    hint = "Ratings up to then count as before, and later ones as after."
    if periods is not None and periods.unit == "period":
        starts = [repr(float(start)).removesuffix(".0") for start in periods.starts[::-1]]
        st.selectbox("After period", starts, help=hint, key=key, **_DRAFT)
        return
    last = date.today() if periods is None else pd.Timestamp(periods.starts[-1]).date()
    usual = date.today() if date.today() - last < LIVE_WINDOW else last
    st.date_input("When", usual, help=hint, format="YYYY-MM-DD", key=key, **_DRAFT)


def _topic(item: str, effect: str) -> str:
    return f"{EFFECT_NAMES.get(effect, effect)} on {item}" if effect else "Their scoring in general"


def _title(action: str, done: str) -> str:
    return f"{action} on {done}" if "-" in done[1:] else f"{action} after period {done}"


def _entry(project: Project, note: pd.Series) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="top"):
        with st.container(width="stretch", gap="xsmall"):
            facts = [f"**{plain(_title(note.action, note.done))}**", plain(_topic(note.item, note.effect))]
            st.markdown(" · ".join([*facts, *([plain(note.author)] if note.author else [])]))
            if note.text:
                st.text(note.text)
        if note.author == signin.visitor_name() and not session.names_hidden():
            with st.popover("Remove", type="tertiary", key=f"remove_{note.id}"):
                label, key = "Remove this entry for good", f"confirm_remove_{note.id}"
                st.button(label, key=key, on_click=_remove, args=(project, note.id))


def _remove(project: Project, note_id: int) -> None:
    try:
        project.remove_note(note_id)
    except InputError as error:
        st.error(plain(error), title="The entry was not removed")


def _comparison(rater: str, notes: pd.DataFrame, periods: Periods) -> None:
    entries = {note.id: note for note in notes[::-1].itertuples()}
    chosen = next(iter(entries))
    if len(entries) > 1:
        titles = {key: _title(note.action, note.done) for key, note in entries.items()}
        chosen = st.selectbox("Compare before and after", titles, format_func=titles.__getitem__, width=320)
    note, drift = entries[chosen], session.require_review(whole=True).drift
    table = session.cached(before_and_after, drift, rater, periods.through(note.done))
    table = table[table["item"] == note.item] if note.item else table
    if table.empty:
        widgets.cannot_show("To see whether it helped takes second reads or validity papers from before and after.")
        return
    range_ = [f"{low:+.2f} to {high:+.2f}" for low, high in zip(table["change_low"], table["change_high"], strict=True)]
    shown = table.assign(measure=table["measure"].map(MEASURES), verdict=table["verdict"].map(VERDICTS), range=range_)
    points = {"before": "Before", "expected": "Expected anyway", "after": "After", "change": "Change"}
    columns = {"item": "Item", "measure": "In points"} | {name: widgets.number(label) for name, label in points.items()}
    columns |= {"range": "95% interval", "verdict": "Did it help?"}
    widgets.table(shown, columns, key="before_and_after", alt="The rater before and after the action")
    st.caption(
        "Someone picked for looking bad was partly unlucky, and would have looked better anyway. So **After** is "
        "compared with what was to be expected had nothing been done. For the first two measures, 0 is like colleagues."
    )
