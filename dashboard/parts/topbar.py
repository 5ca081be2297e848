"""The strip above every page: which ratings are open, whether the fit converged, and the switch that hides names."""

import streamlit as st

from dashboard import session
from dashboard.parts import spans
from dashboard.paths import page_path
from dashboard.reports.briefing import NOT_CONVERGED
from dashboard.text import counted, plain
from hrm_engine.monitoring.today import today
from hrm_engine.ratings import Ratings, receipt

_PUT_BACK = "put_switch_back"


def draw() -> None:
    if st.session_state.pop(_PUT_BACK, False):
        st.session_state[session.HIDE_NAMES] = True
    hidden = st.toggle(
        "Hide names",
        key=session.HIDE_NAMES,
        bind="query-params",
        on_change=lambda: _switch(st.session_state[session.HIDE_NAMES]),
        help="For a projector: aliases replace the names of raters, teams and examinees, in exports too.",
    )
    if hidden and not session.names_hidden():  # by the address, as after a reload
        _switch(True)
    elif session.names_hidden() and not hidden:  # by an address from before the click
        st.session_state[_PUT_BACK] = True
        st.rerun()
    _rename_in_address()


def _switch(hidden: bool) -> None:
    """Forget every choice that may hold a name."""
    session.workspace().change(session.settings(), hidden)
    if session.finished("read") is not None:  # otherwise nothing has been shown yet
        session.forget_widgets()


def _rename_in_address() -> None:
    """Stay with the same rater under their other name, without waiting for their page."""
    asked = st.query_params.get("rater")
    rater = session.rater_at(asked) if asked and session.finished("read") is not None else None
    if rater and session.rater_address(rater) != asked:
        st.query_params["rater"] = session.rater_address(rater)


_WHOLE_WINDOW_PAGES = ("", "drift", "project", "file", "settings")
_CONVERGED = ":green[:material/check:] Fit converged"
_NOT_CONVERGED = f":orange[:material/warning: **{NOT_CONVERGED}**]"


class TopBar:
    def __init__(self, page: str) -> None:
        """Draw the switch, and keep room for what `describe` will say."""
        with st.container(horizontal=True, vertical_alignment="center", gap="small", key="topbar"):
            self._facts = st.container(width="stretch", key="facts").empty()
            self._doubts = st.container(width="content").empty()
            self._span = st.container(width="content")
            draw()
        self._needs_span = page not in _WHOLE_WINDOW_PAGES

    def describe(self) -> None:
        """Say what is known so far. Call it again after the page, which may have read or fitted the ratings."""
        source, ratings = session.source(), session.finished("read")
        if source is None:
            return
        facts = ["**Names hidden**" if session.names_hidden() else f"**{plain(source.name)}**"]
        if ratings is not None:
            facts.append(counted(len(ratings), "rating"))
            facts.append(counted(len(ratings.scales), "item"))
            self._point_to_receipt(ratings)
            if self._needs_span:
                with self._span:
                    spans.span_picker()
                self._needs_span = False
        if review := session.finished_review():
            counts = session.cached(today, review, None, None).counts
            facts += [counted(counts.raters, "rater"), f"{counts.act:,} to see", counted(counts.findings, "finding")]
        if fit := session.finished("fit"):
            facts.append(_CONVERGED if fit.converged else _NOT_CONVERGED)
        self._facts.caption(" · ".join(facts))

    def _point_to_receipt(self, ratings: Ratings) -> None:
        left_out, doubts = len(ratings.excluded), len(session.cached(receipt, ratings).doubts)
        counts = {f"{left_out:,} left out": left_out, f"{counted(doubts, 'thing')} to check": doubts}
        words = [text for text, count in counts.items() if count]
        if words:
            label, address = ", ".join(words), session.workspace().address
            self._doubts.page_link(page_path("file"), label=label, icon=":material/warning:", query_params=address)
