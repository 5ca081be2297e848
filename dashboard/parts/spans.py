"""The choice of today, the last days or the whole window, and what has changed since the day before."""

import pandas as pd
import streamlit as st

import hrm_engine
from dashboard import session
from dashboard.runtime import waiting
from hrm_engine.drift.window import list_changes
from hrm_engine.errors import InputError
from hrm_engine.model.stages import Progress
from hrm_engine.ratings import Ratings
from hrm_engine.ratings.periods import Periods, find_periods, span

LENGTHS = (1, 2, 3, 5, 10, 20)


def window_periods() -> Periods | None:
    """The open ratings' periods, once they have been read, if there are at least two."""
    ratings = session.finished("read")
    periods = None if ratings is None else session.cached(find_periods, ratings, session.settings())
    return periods if periods is not None and len(periods) > 1 else None


def span_picker() -> None:
    """Sets `workspace().last`, which is this visitor's own and is not saved with a project."""
    periods, space = window_periods(), session.workspace()
    if periods is None:
        return
    names: dict[int, str] = {0: "Whole window"}
    names |= {length: f"Last {length} {periods.unit}s" for length in LENGTHS if length < len(periods)}
    names[1] = f"Latest {periods.unit} ({periods.labels[-1]})"
    index = list(names).index(space.last) if space.last in names else 0
    chosen = st.selectbox(
        "Ratings to review", names, index, names.__getitem__, key="span", label_visibility="collapsed", width=230
    )
    space.last = chosen or None


def changes_to_list() -> pd.DataFrame | None:
    """`list_changes` for the chosen span against the same span one period earlier.

    That takes a second fit, so until it is ready this shows progress and returns None, and the page goes on. It is
    also None without two periods.
    """
    if window_periods() is None:
        return None
    review, whole, space = session.require_review(), session.require_ratings(whole=True), session.workspace()
    last, text = space.last, "Finding who is new on the list"
    job = space.job("earlier", (whole, last), lambda progress: _earlier_flags(whole, last, progress), text)
    if not waiting.ready(job, lambda: space.forget("earlier")) or job.result() is None:
        return None
    return session.cached(_changes, review, job.result())


def _changes(review: hrm_engine.Review, earlier: pd.DataFrame) -> pd.DataFrame:
    """The list is of those to see. Someone who was coached or has recovered is shown so in their own row."""
    now, then = (flags[flags["priority"] == "act"] for flags in (review.flags, earlier))
    settled = review.people.loc[review.people["state"] != "", "rater"]
    return list_changes(now, then[~then["rater"].isin(settled)], review.fit.ratings.labels("rater"))


def _earlier_flags(whole: Ratings, last: int | None, progress: Progress) -> pd.DataFrame | None:
    try:
        fit = hrm_engine.fit(span(whole, last, back=1), progress=lambda share, _: progress(share, "Finding who is new"))
        return hrm_engine.monitor(fit).flags
    except InputError:  # as when the reference raters had not yet scored: there was no list then
        return None
