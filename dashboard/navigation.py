"""The menu: an entry for each question that a user comes with, and under it a row of views. A view is a page script."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from dashboard import session
from dashboard.paths import page_path
from hrm_engine import Ratings
from hrm_engine.classical.engines import has_engines
from hrm_engine.training.room import is_session

_JUST_OPENED = "just_opened"


def _any(ratings: Ratings) -> bool:
    return True


def _named(ratings: Ratings) -> bool:
    return not ratings.anonymous


def _timed(ratings: Ratings) -> bool:
    return _named(ratings) and bool(ratings.table["time"].notna().any())


class View(NamedTuple):
    name: str  # the script in pages/, and the page's address
    title: str
    supported: Callable[[Ratings], bool] | None = _named  # None for a view that needs no ratings


class Entry(NamedTuple):
    title: str
    icon: str
    views: list[View]


MENU = {
    "Who needs help?": [
        Entry("Today", "checklist", [View("today", "Today")]),
        Entry("Rater", "person", [View("rater", "Rater")]),
        Entry("Flags", "flag", [View("flags", "Flags"), View("drift", "Drift", _timed), View("verdicts", "Verdicts")]),
        Entry(
            "Figures",
            "monitoring",
            [
                View("precision", "Precision"),
                View("criteria", "Criteria"),
                View("both_items", "Across items", lambda ratings: _named(ratings) and len(ratings.scales) > 1),
            ],
        ),
        Entry(
            "Training",
            "school",
            [View("calibration", "Session", None), View("papers", "Choose papers"), View("lab", "Lab", None)],
        ),
    ],
    "Are the scores sound?": [
        Entry(
            "Rereads",
            "rate_review",
            [View("rescoring", "Rescoring", _any), View("plan", "Plan second reads"), View("overlap", "Overlap")],
        ),
        Entry(
            "Agreement",
            "handshake",
            [
                View("agreement", "Agreement", _any),
                View("daily", "Daily table", _any),
                View("engines", "Engines", has_engines),
            ],
        ),
        Entry(
            "Score quality",
            "verified",
            [
                View("reliability", "Reliability", _any),
                View("fairness", "Fairness", lambda ratings: _named(ratings) and len(ratings.labels("group")) > 1),
                View("facets", "Facets"),
                View("models", "Models"),
            ],
        ),
        Entry("Exports", "print", [View("exports", "Exports")]),
    ],
    "Your ratings": [
        Entry("Open ratings", "upload_file", [View("start", "Open ratings", None), View("project", "Projects", None)]),
        Entry("Check the file", "fact_check", [View("file", "Check the file", _any)]),
        Entry("Settings", "tune", [View("settings", "Settings", None)]),
    ],
}


def current_page() -> st.Page:
    """The page that the address names. Every view has its address, whether or not it is in the menu."""
    pages = [
        st.Page(page_path(view.name), title=view.title, default=view.name == "start")
        for entries in MENU.values()
        for entry in entries
        for view in entry.views
    ]
    return st.navigation(pages, position="hidden")


def offered(ratings: Ratings | None, opened: bool) -> set[str]:
    """The names of the views that the ratings support. Until an `opened` file has been read, few are known."""
    views = [view for entries in MENU.values() for entry in entries for view in entry.views]
    names = {view.name for view in views if view.supported is None or (ratings is not None and view.supported(ratings))}
    return names | {"today", "file"} if opened and ratings is None else names


def offered_now() -> set[str]:
    return session.cached(offered, session.finished("read"), session.source() is not None)


def draw_menu(page: st.Page) -> None:
    """The entries in the sidebar, and above the page the views of its own entry."""
    current = page.url_path or "start"
    names = offered_now() | {current}
    address = session.workspace().address  # a link without it would cost a second Back, and open no new tab
    menu = st.sidebar.container(gap=None, key="menu")
    for question, entries in MENU.items():
        shown = [(entry, views) for entry in entries if (views := [one for one in entry.views if one.name in names])]
        if shown:
            menu.caption(question)
        for entry, views in shown:
            here = any(view.name == current for view in views)
            first = page_path(current if here else views[0].name)
            menu.page_link(first, label=entry.title, icon=f":material/{entry.icon}:", query_params=address)
            if here and len(views) > 1:
                with st.container(horizontal=True, gap="xsmall", key="views"):
                    for view in views:
                        st.page_link(page_path(view.name), label=view.title, query_params=address)


def landing() -> Path:
    """The page to open with new ratings."""
    st.session_state[_JUST_OPENED] = True
    return page_path("today")


def redirect(page: st.Page) -> None:
    """New ratings that turn out to be a training session, or to have no rater ids, go on to the page for them."""
    if page.url_path == "today" and _JUST_OPENED in st.session_state:
        ratings = session.read_source()
        del st.session_state[_JUST_OPENED]
        if is_session(ratings):
            st.switch_page(page_path("calibration"))
        if ratings.anonymous:
            st.switch_page(page_path("agreement"))
