"""The daily table that scoring contracts ask for. It needs no fit."""

from typing import Any

import pandas as pd
import streamlit as st

from dashboard import session, widgets
from dashboard.charts.agreement import trend_chart
from dashboard.parts import agreement_pages
from dashboard.parts.agreement_pages import columns
from dashboard.reports.privacy import in_alias_order
from dashboard.text import counted
from hrm_engine.classical.daily import MEASURES, NO_DAY, By, daily_table, days_scored, falls_short
from hrm_engine.classical.reads import rated_items
from hrm_engine.ratings import Ratings

STANDINGS = {"below": "▼ Clearly below: ", "unsure": "Below: ", "met": "Met", "": ""}
READING = {
    "compared": "Agreement is on the compared responses: those with a second reader.",
    "validity": "Validity is the share of papers given their true score.",
    "backread": "Upheld is the share of backreads that left the score alone.",
}
TARGETS = {
    "exact_target": "Exact agreement with second readers",
    "adjacent_target": "Within one point of second readers",
    "validity_target": "Exact agreement on validity papers",
}
DEFAULTS = (
    "Defaults follow the length of the scale. The default for second readers is for a whole item: raters and teams "
    "are held to it only if you enter it."
)


def choose_rows(ratings: Ratings) -> tuple[By, str | None, pd.DataFrame]:
    """Draw the filters. Returns what a row is, the item, and the rows with the furthest from target first."""
    teams = ratings.labels("team")
    kinds: list[By] = ["item"] if ratings.anonymous else ["rater", "team", "item"] if len(teams) else ["rater", "item"]
    by = st.segmented_control("A row per", kinds, default=kinds[0], required=True, format_func=str.capitalize)
    item = widgets.pick_item(rated_items(ratings), everything=True)
    days = session.cached(days_scored, ratings)
    day = widgets.pick("Day", days[::-1], key="daily_day", everything="All days together") if len(days) > 1 else None
    team = (
        widgets.pick_person("Team", teams, key="team", everything="All teams") if len(teams) and by == "rater" else None
    )
    rows = session.cached(daily_table, ratings, by, day is not None)
    for column, value in {"item": item, "day": day, "team": team}.items():
        rows = rows if value is None else rows[rows[column] == value]
    rows = in_alias_order(rows) if session.names_hidden() else rows
    rank = {standing: place for place, standing in enumerate(STANDINGS)}
    return by, item, rows.sort_values("standing", key=lambda column: column.map(rank), kind="stable")


def targets_button() -> None:
    """An empty box leaves a target at its default."""
    settings, changes = session.settings(), dict[str, float | None]()
    with st.popover("Targets", icon=":material/tune:"), st.form("Targets", border=False):
        for name, text in TARGETS.items():
            share = getattr(settings, name)
            start = None if share is None else round(100.0 * share, 6)
            percent = st.number_input(f"{text} (%)", 0.0, 100.0, start, step=1.0, format="%g", placeholder="Default")
            changes[name] = None if percent is None else round(percent / 100, 8)
        st.caption(DEFAULTS)
        with st.container(horizontal=True):
            apply, reset = st.form_submit_button("Apply", type="primary"), st.form_submit_button("Use the defaults")
    if apply or reset:
        session.set_settings(settings.replace(**(changes if apply else dict.fromkeys(changes))))
        st.rerun()


def summarise(rows: pd.DataFrame, by: By) -> None:
    below, unsure = (rows.loc[rows["standing"] == standing, by].nunique() for standing in ("below", "unsure"))
    if below:
        action = "Go over the rubric with the room." if by == "item" else "Backread their work first."
        others = f" Also below, but perhaps by luck: {counted(unsure, by)}." if unsure else ""
        st.warning(f"**{counted(below, by)} clearly below target.** {action}{others}", icon=":material/flag:")
    elif unsure:
        st.info(f"{counted(unsure, by)} below target, but on so few responses that it may be luck.")
    elif (rows["standing"] == "met").any():
        st.success("Every target is met.", icon=":material/check:")
    elif rows["compared"].any():
        st.caption("No target applies to these rows yet. Enter your contract's under **Targets**.")


def beside_target(share: pd.Series, target: pd.Series) -> pd.Series:
    """To a tenth of a per cent. A share that falls short is never rounded up to its target."""
    rounded = share.round(3)
    return rounded.mask(falls_short(share, target) & ~falls_short(rounded, target), (rounded - 0.001).round(3))


def show_agreement(rows: pd.DataFrame, ids: dict[str, Any]) -> None:
    standing = rows["standing"].map(STANDINGS) + rows["missed"]
    longest = int(standing.str.len().max())
    shown = ids | ({"standing": st.column_config.TextColumn("Target", width=30 + 6 * longest)} if longest else {})
    if rows["compared"].any():
        shown |= {"compared": widgets.number("Compared", 0, help="Responses that had a second reader.")}
        shown |= columns("exact", "adjacent", "nonadjacent", *(() if set(ids) == {"item"} else ("high", "low")))
    for name, counted_as, label in (("validity", "Papers", "Validity"), ("backread", "Backreads", "Upheld")):
        if rows[f"{name}_n"].any():
            shown[f"{name}_n"] = widgets.number(counted_as, 0)
            shown[name] = widgets.percent(label, f"The share that matched the {name} score exactly.")
    goals = [
        f"{words} {' or '.join(f'{100 * goal:g}%' for goal in sorted(set(found)))}"
        for name, _, words in MEASURES
        if len(found := rows.loc[rows[name].notna(), f"{name}_target"].dropna())
    ]
    st.caption(
        (f"**Targets: {', '.join(goals)}.** " if goals else "")
        + " ".join(READING[name] for name in shown if name in READING)
    )
    aimed = [name for name, _, _ in MEASURES if name in shown and rows[f"{name}_target"].notna().any()]
    shares = {name: beside_target(rows[name], rows[f"{name}_target"]) for name in aimed}
    for name in shares:
        shown[name] = st.column_config.NumberColumn(
            shown[name]["label"], format="percent", step=0.001, help=shown[name]["help"]
        )
    table = rows.assign(standing=standing, **shares)
    widgets.table(table, shown, key="daily", alt="Agreement against the targets", ranked=True, downloadable=False)
    with st.container(horizontal=True, horizontal_alignment="right"):
        widgets.download(rows, "daily", ranked=True)


def show_frequencies(rows: pd.DataFrame, ids: dict[str, Any]) -> None:
    st.subheader("Scores and codes given", anchor=False)
    st.caption("Shares of the reads. They also depend on whose work was handed out, so alone they prove nothing.")
    names = [name for name in rows if name.startswith(("score ", "code ")) and rows[name].notna().any()]
    shown = (
        ids
        | {"reads": widgets.number("Reads", 0)}
        | {name: widgets.percent(name[0].upper() + name[1:]) for name in names}
    )
    widgets.table(rows, shown, key="frequencies", alt="Score and code frequencies", ranked=True, downloadable=False)


widgets.heading("Daily table", "Reads, scores, codes and agreement, against your targets.")
ratings = session.require_ratings()
with st.container(horizontal=True, vertical_alignment="bottom"):
    by, item, rows = choose_rows(ratings)
    targets_button()
ids = {by: by.capitalize()} | ({"item": "Item"} if item is None else {})
if by == "rater":
    ids |= {"group": "Group"} if agreement_pages.warn_of_groups(ratings, item) else {}
if rows.empty:
    widgets.cannot_show("Nothing was scored for this choice of item, day and team.")
    st.stop()
if rows[["compared", "validity_n", "backread_n"]].to_numpy().any():
    summarise(rows, by)
    show_agreement(rows, ids)
else:
    widgets.cannot_show(
        "None of this work was read twice. Second reads or validity papers would show who agrees with whom, and who "
        "scores high or low."
    )
    widgets.download(rows, "daily", ranked=True)
if rows["reads"].any():
    show_frequencies(rows, ids | ({"team": "Team"} if "team" in rows and len(ratings.labels("team")) else {}))
if item is not None and ratings.table["time"].notna().any():
    days = session.cached(daily_table, ratings, "item", True)
    days = days[(days["item"] == item) & (days["day"] != NO_DAY)].dropna(subset=["exact", "validity"], how="all")
    if len(days) > 1:
        st.subheader("The whole item, day by day", anchor=False)
        widgets.chart(trend_chart(days), key="daily_trend", alt="Exact agreement by day", rows=days)
