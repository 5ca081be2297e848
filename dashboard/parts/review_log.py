"""The review log on a rater's page: what was done and when, and whether it helped."""

from datetime import date, timedelta

import pandas as pd
import streamlit as st

from dashboard import session, widgets
from dashboard.parts.opening import current_project
from dashboard.parts.spans import window_periods
from dashboard.paths import page_path
from dashboard.runtime import signin
from dashboard.text import plain
from hrm_engine.drift.coaching import before_and_after
from hrm_engine.monitoring.advice import EFFECT_NAMES
from hrm_engine.projects.store import Note, Project
from hrm_engine.ratings.periods import Periods

ACTIONS = ("Coached", "Retrained", "Backread", "Work rescored", "Taken off the item", "No action needed", "Other")
MEASURES = {"leniency": "Leniency", "spread": "Use of the scale's ends", "gap": "Average gap to colleagues"}
VERDICTS = {"better": "Better", "worse": "Worse", "unclear": "No clear change"}
LIVE_WINDOW = timedelta(days=7)  # ratings this recent are from a window that is still running


def review_log(rater: str) -> None:
    """`rater` is the name as shown, which may be an alias."""
    st.subheader("Review log", anchor=False)
    project = current_project()
    if project is None:
        label = "Save these ratings as a project to record what you did, and to see whether it helped"
        st.page_link(page_path("project"), label=label, icon=":material/save:")
        return
    periods, notes = window_periods(), _notes(project, rater)
    with st.expander("Record what was done", icon=":material/edit_note:"):
        _form(project, rater, periods)
    for note in notes[::-1].itertuples():
        _entry(project, note)
    if periods is not None and len(notes):
        _comparison(rater, notes, periods)


def action_marks(rater: str, item: str, periods: Periods) -> list[tuple[int, str]]:
    """For charts: the first period after each action about this item, and the action."""
    project = current_project()
    if project is None:
        return []
    notes = _notes(project, rater).query("item in ['', @item]")
    return list({periods.through(note.done): note.action for note in notes.itertuples()}.items())


def _real_name(rater: str) -> str:
    aliases = session.rater_aliases()
    return aliases.index[aliases.to_numpy() == rater][0]


def _notes(project: Project, rater: str) -> pd.DataFrame:
    """This rater's entries, those under a spelling since merged among them. Hiding names drops all free text."""
    notes = project.notes()
    notes = notes[notes["rater"].replace(session.settings().merge) == _real_name(rater)].assign(rater=rater)
    return notes.assign(text="", author="") if session.names_hidden() else notes


def _form(project: Project, rater: str, periods: Periods | None) -> None:
    flags = session.require_review().flags
    own = flags[flags["rater"] == rater]
    topics = [*zip(own["item"], own["effect"], strict=True), ("", "")]
    with st.form(f"note_{rater}", clear_on_submit=True, border=False):
        about, what, when = st.columns(3)
        item, effect = about.selectbox("About", topics, format_func=lambda topic: _topic(*topic))
        action = what.selectbox("What was done", ACTIONS)
        with when:
            done = _when(periods)
        text = "" if session.names_hidden() else st.text_area("Note", max_chars=4000, height=80)
        if st.form_submit_button("Add to the log", type="primary"):
            about_whom = {"rater": _real_name(rater), "item": item, "effect": effect}
            project.add_note(Note(**about_whom, action=action, done=done, text=text, author=signin.visitor_name()))
            st.rerun()


def _when(periods: Periods | None) -> str:
    hint = "Ratings up to then count as before, and later ones as after."
    if periods is not None and periods.unit == "period":
        starts = [repr(float(start)).removesuffix(".0") for start in periods.starts[::-1]]
        return st.selectbox("After period", starts, help=hint)
    last = date.today() if periods is None else pd.Timestamp(periods.starts[-1]).date()
    usual = date.today() if date.today() - last < LIVE_WINDOW else last
    return st.date_input("When", usual, help=hint, format="YYYY-MM-DD").isoformat()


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
                if st.button("Remove this entry for good", key=f"confirm_remove_{note.id}"):
                    project.remove_note(note.id)
                    st.rerun()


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
