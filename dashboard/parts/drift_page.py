"""The parts of the Drift page. A rater's own charts also stand on their page."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

import hrm_engine
from dashboard import session, widgets
from dashboard.charts import drift as charts
from dashboard.charts.marks import PRIORITY_NAMES
from dashboard.parts.review_log import action_marks
from dashboard.parts.spans import window_periods
from dashboard.text import counted, natural_order, plain
from hrm_engine.drift.flags import changes
from hrm_engine.drift.teams import team_summary, team_trends
from hrm_engine.drift.trends import rater_trends, raters_by_change
from hrm_engine.drift.validity import pool_trends
from hrm_engine.drift.window import Drift
from hrm_engine.monitoring.today import said_once, today

MAPPED_RATERS = 40
CHARTED_TEAMS = 7
POSSIBLE, NAMED_POSSIBLE = 0.5, 10  # a change that is likelier than not is named before it is a flag
STATES = {
    "off": "Off",
    "swung": "Off the other way",
    "unsteady": "Unsteady",
    "recovered": "Recovered",
    "level": "Still close",
}
NOT_COMPARED = (
    "Following a rater takes enough second reads, shared with several human colleagues, or validity papers, "
    "and at least three such raters on the same day."
)


def changed(drift: Drift, item: str) -> None:
    rows, chances = session.cached(changes, drift), session.cached(raters_by_change, drift, item)
    rows = rows[rows["item"] == item]
    if missed := len(drift.raters(item)) - len(chances):
        widgets.cannot_show(f"{counted(missed, 'rater')} cannot be followed over time. {NOT_COMPARED}")
    if len(rows):
        rows = rows.assign(settled=rows["state"].isin(["recovered", "level"]))
        rows = rows.sort_values(["settled", "points"], ascending=[True, False]).drop(columns="settled")
        shown = rows.assign(state=rows["state"].map(STATES), seen=(rows["seen"] + " " + rows["caveat"]).str.strip())
        columns = {"rater": "Rater", "state": "Now", "probability": widgets.probability("How sure")}
        for name, label in (("seen", "What changed"), ("action", "To do")):
            columns[name] = st.column_config.TextColumn(label, width=330)  # so that both fit on a laptop
        widgets.table(shown, columns, key="drift_flags", alt="Raters who have changed", ranked=True, lines=3)
    elif len(chances):
        st.success("No rater has surely changed on this item.", icon=":material/check:")
    possible = chances[chances.between(POSSIBLE, drift.settings.required_probability, "left")]
    if len(possible := possible.drop(rows["rater"], errors="ignore")[:NAMED_POSSIBLE]):
        names = ", ".join(f"{rater} ({chance:.0%})" for rater, chance in possible.items())
        st.caption(plain(f"May have changed, but it is too soon to say: {names}. More second reads would settle it."))


def all_raters(drift: Drift, item: str) -> None:
    trends = session.cached(rater_trends, drift, item)
    ranked = list(session.cached(raters_by_change, drift, item).index)
    if not ranked:
        return
    st.subheader(f"Leniency, {drift.periods.unit} by {drift.periods.unit}", anchor=False)
    shown = ranked[:MAPPED_RATERS]
    which = f" These are the {len(shown)} of {len(ranked):,} least steady." if shown != ranked else ""
    widgets.chart(
        session.cached(charts.leniency_map, trends, drift.periods.labels, drift.items[item].step, shown),
        key="drift",
        alt="Each rater's leniency in each period",
        how="Each cell compares a rater with the typical rater at that time. One cell is often luck: look for a row "
        f"that changes colour and stays so. Click a cell to open the rater.{which}",
        rows=trends,
        raters=True,
    )
    rater = widgets.pick_rater(ranked, label="One rater, with intervals")
    _rater_charts(drift, item, rater)


def rater_over_time(rater: str, item: str) -> None:
    """Nothing is drawn where the ratings have no times."""
    if window_periods() is None:
        return
    drift = session.require_review(whole=True).drift
    if item in drift.items and rater in drift.raters(item):
        st.subheader("Over time", anchor=False)
        _rater_charts(drift, item, rater)


def _rater_charts(drift: Drift, item: str, rater: str) -> None:
    trends, labels = session.cached(rater_trends, drift, item), drift.periods.labels
    rows, marks = trends[trends["rater"] == rater], action_marks(rater, item, drift.periods)
    if rows["leniency"].isna().all():
        widgets.cannot_show(NOT_COMPARED)
        return
    left, right = st.columns(2)
    with left:
        how = "**Leniency.** Zero is the typical rater at that time. Bars are 95% intervals."
        figure = charts.leniency_over_time(rows, labels, drift.items[item].step, marks)
        widgets.chart(figure, key="leniency_over_time", alt="The rater's leniency in each period", how=how)
    with right:
        if rows["d"].isna().all():
            widgets.cannot_show(f"Following precision needs more second reads per {drift.periods.unit}.")
        else:
            how = "**Precision:** how well they tell score levels apart. The dotted line is the middle rater."
            figure = charts.precision_over_time(rows, labels, trends["d"].median(), marks)
            widgets.chart(figure, key="precision_over_time", alt="The rater's precision in each period", how=how)
    widgets.download(rows, "over_time", label="Download the table behind both")


def teams(review: hrm_engine.Review, item: str) -> None:
    summary = session.cached(_item_teams, review, item)
    if summary.empty:
        widgets.cannot_show("These ratings name no teams. Add a column called team to see them side by side.")
        return
    counts = {"raters": "Raters", "n": "Ratings"} | {name: PRIORITY_NAMES[name] for name in ("act", "watch", "too_few")}
    columns = {"team": "Team"} | {name: widgets.number(label, 0) for name, label in counts.items()}
    columns |= {"leniency": widgets.number("Middle rater's leniency", signed=True)}
    columns |= {"d": widgets.number("Middle rater's precision", 1)}
    widgets.table(summary, columns, key="teams", alt="Flags, leniency and precision by team")
    if item in review.drift.items:
        _teams_over_time(review.drift, item, natural_order(summary["team"]))


def _item_teams(review: hrm_engine.Review, item: str) -> pd.DataFrame:
    return team_summary(today(review, item).people, review.raters[review.raters["item"] == item])


def _teams_over_time(drift: Drift, item: str, names: Sequence[str]) -> None:
    trends = session.cached(team_trends, drift, item)
    if trends["leniency"].isna().all():
        widgets.cannot_show(
            "Teams can be compared over time only if they second-read each other or score validity papers."
        )
        return
    if len(names) > CHARTED_TEAMS:
        names = st.multiselect("Teams to draw", names, names[:CHARTED_TEAMS], max_selections=CHARTED_TEAMS)
    if names:
        widgets.chart(
            charts.teams_over_time(trends[trends["team"].isin(names)], drift.periods.labels, drift.items[item].step),
            key="teams_over_time",
            alt="Each team's leniency in each period",
            how="The mean leniency of a team's raters against the typical rater at that time, with 95% intervals.",
            rows=trends,
        )


def pool(drift: Drift, item: str) -> None:
    trends = session.cached(pool_trends, drift)
    rows = trends[trends["item"] == item]
    if rows.empty:
        widgets.cannot_show(
            "If everyone drifts together, that looks just like a change in the examinees. Only validity papers, "
            "whose true scores are known, can tell the two apart, and this item has none with a time."
        )
        return
    widgets.chart(
        charts.leniency_over_time(rows, drift.periods.labels, drift.items[item].step),
        key="pool_over_time",
        alt="The pool's scores on validity papers, less the true scores, in each period",
        how="The whole pool's scores on validity papers. Zero is the true score. Bars are 95% intervals.",
        rows=rows,
    )


def pool_warnings(review: hrm_engine.Review) -> None:
    for items, text in said_once(review.findings[review.findings["kind"] == "pool_drift"]):
        st.warning(plain(f"{items}: {text}"), icon=":material/groups:")
