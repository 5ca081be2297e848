"""Who qualified: the trainer's table, the rule and its luck, the slips, and one rater's results for their page."""

from typing import Any

import pandas as pd
import streamlit as st

from dashboard import session, widgets
from dashboard.charts.agreement import MOST_NAMED, MOST_WRITTEN
from dashboard.charts.calibration import misses_chart
from dashboard.reports.sheets import file_names
from dashboard.reports.slips import TO_PRINT, WHO_MAY_START, Session, qualifying_session
from dashboard.text import plain
from hrm_engine.settings import Qualifying, Settings
from hrm_engine.training.qualifying import OUTCOMES

MARKED = {"qualified": "✓ ", "not_yet": "✗ ", "unfinished": "… "}
TRAITS = {"every": "on every trait", "mean": "over all the traits together"}


def show(found: Session, attempt: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(found.headline(), anchor=False, width="stretch")
        _rule_button(found)
        _slips_button(found, "Result slips to print", type="primary")
    people = found.standings
    table, rule = st.columns([2, 1], gap="medium")
    with table:
        shown = {"rater": "Trainee"} | ({"team": "Team"} if (people["team"] != "").any() else {})
        rows = people.assign(result=people["outcome"].map(MARKED) + people["status"], score=_out_of(people))
        shown |= {"result": "Result", "score": "Matched"}
        widgets.table(rows, shown, key=WHO_MAY_START, alt="Who may start scoring", ranked=True, downloadable=False)
        with st.container(horizontal=True):
            widgets.download(people, WHO_MAY_START, label="Download who may start", ranked=True)
            widgets.download(found.results, "qualification", label="Download every attempt", ranked=True)
    with rule, st.card("The rule, and its luck", icon=":material/casino:", height="content"):
        st.markdown(f"**{plain(found.rule)}**")
        for sentence in found.luck:
            st.markdown(plain(sentence))
    _attempt(found, attempt)


def _out_of(rows: pd.DataFrame) -> pd.Series:
    return rows["matched"].astype(str) + " of " + rows["papers"].astype(str)


def _slips_button(found: Session, label: str, rater: str | None = None, **options: Any) -> None:
    name = TO_PRINT if rater is None else f"result slip {file_names([rater])[rater]}"
    st.download_button(
        label, lambda: found.to_print(rater), name, "text/html", on_click="ignore", icon=":material/print:", **options
    )


def _attempt(found: Session, attempt: str) -> None:
    key, marks, results = (
        rows[rows["attempt"] == attempt] for rows in (found.room.key, found.room.marks, found.results)
    )
    if results.empty:
        return
    widgets.section(f"{plain(found.room.title(attempt))}, score by score")
    item = widgets.pick_item(results["item"].unique())
    key, marks = key[key["item"] == item], marks[marks["item"] == item]
    _results_table(found, results[results["item"] == item], {"rater": "Trainee"}, "attempt_results")
    scores = marks[["rater", "attempt", "item", "examinee", "score", "true_score", "verdict"]]
    if 0 < marks["rater"].nunique() <= MOST_NAMED and len(key) <= MOST_WRITTEN:
        how = "▲ is above the key and ▼ below it."
        widgets.chart(misses_chart(marks, key), key="every_score", alt="Each trainee's scores", how=how, rows=scores)
    else:
        widgets.download(scores, "every_score", label="Download every score")


def _results_table(found: Session, rows: pd.DataFrame, first: dict[str, str], key: str) -> None:
    rows = rows.merge(found.practice[["rater", "attempt", "item", "between"]], how="left")
    result = (rows["outcome"].map(MARKED) + rows["outcome"].map(OUTCOMES)).where(rows["counts"], "Not counted")
    needed = "Needed in all" if found.room.rule.qualifying_traits == "mean" else "Needed"
    shown = first | {"result": "Result", "score": "Matched", "needed": needed, "high": "Too high", "low": "Too low"}
    shown |= {
        "far": widgets.number("Far off", 0, help="More than a point from the key."),
        "between": "Boundary to practise",
    }
    rows = rows.assign(result=result, score=_out_of(rows))
    widgets.table(rows, shown, key=key, alt="Qualifying results", ranked=True, downloadable=False)


def _rule_button(found: Session) -> None:
    rule, key = session.settings(), f"rule_{hash(found.rule)}_{session.settings().qualifying_papers}"
    with st.popover("Change the rule", icon=":material/tune:"), st.form(key, border=False):
        share = None if rule.qualifying_target is None else round(100.0 * rule.qualifying_target, 6)
        label, usual = "Exact matches needed (%)", "Follows the scale"
        st.number_input(label, 0.0, 100.0, share, 5.0, "%g", f"{key}_target", placeholder=usual)
        if found.results["item"].nunique() > 1:
            chosen = list(TRAITS).index(rule.qualifying_traits)
            st.radio("That share is needed", list(TRAITS), chosen, TRAITS.get, f"{key}_traits", horizontal=True)
        for name, label, least, usual in (
            ("far_misses", "Most scores more than a point off", 0, "No limit"),
            ("attempts", "Tries allowed", 1, "No limit"),
            ("papers", "Papers in a set", 1, "All those in the key"),
        ):
            value = getattr(rule, f"qualifying_{name}")
            st.number_input(label, least, 10_000, value, key=f"{key}_{name}", placeholder=usual)
        with st.container(horizontal=True):
            st.form_submit_button("Apply", type="primary", on_click=_apply, args=(key,))
            st.form_submit_button("Use the defaults", on_click=_apply, args=(key, True))


def _apply(key: str, defaults: bool = False) -> None:
    rule, changes = Settings() if defaults else session.settings(), {}
    for name in Qualifying.__annotations__:
        widget = f"{key}_{name.removeprefix('qualifying_')}"
        changes[name] = getattr(rule, name)
        if defaults:
            st.session_state.pop(widget, None)
        elif widget in st.session_state:
            typed = st.session_state[widget]
            changes[name] = round(typed / 100, 8) if name == "qualifying_target" and typed else typed
    session.set_settings(session.settings().replace(**changes))


def rater_results(rater: str) -> None:
    """For a rater's page: how they qualified. Nothing, if they took no qualifying set."""
    found = session.cached(qualifying_session, session.require_ratings(whole=True), session.names_hidden())
    if found is None or not (own := found.standings["rater"] == rater).any():
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(width="stretch"):
            widgets.section("Qualifying", f"**{plain(found.standings.loc[own, 'status'].item())}** {plain(found.rule)}")
        _slips_button(found, "Result slip", rater)
    rows = found.results[found.results["rater"] == rater]
    _results_table(found, rows, {"attempt": "Attempt", "item": "Item"}, "rater_qualifying")
