"""What the agreement pages share: the statistics as columns, and why raters cannot be compared."""

from typing import Any

import pandas as pd
import streamlit as st

from dashboard import session, widgets
from dashboard.charts.agreement import distribution_chart
from dashboard.parts.exhibits import configured
from dashboard.paths import page_path
from dashboard.reports.agreement import NO_SECOND_READS
from dashboard.reports.exhibits import MEASURES
from hrm_engine.classical.overlap import rater_overlap
from hrm_engine.classical.tables import score_distribution
from hrm_engine.ratings import Ratings


def columns(*names: str) -> dict[str, Any]:
    """These statistics as columns for `widgets.table`."""
    return configured({name: MEASURES[name] for name in names})


def require_rater_ids(ratings: Ratings) -> None:
    if ratings.anonymous:
        widgets.cannot_show(
            "This file has score slots but no rater ids, so it gives agreement only. Add a rater column for each slot."
        )
        st.page_link(page_path("agreement"), label="See the agreement", icon=":material/arrow_forward:")
        st.stop()


def show_without_second_reads(ratings: Ratings, item: str) -> None:
    widgets.cannot_show(NO_SECOND_READS)
    scores = session.cached(score_distribution, ratings, item)
    if scores["n"].any():
        st.subheader("Scores given", anchor=False)
        widgets.chart(distribution_chart(scores), key="score_distribution", alt="Share of each score", rows=scores)


def linked_groups(ratings: Ratings, item: str | None) -> pd.DataFrame:
    """The number of people in each `item` and `group` that has two or more, if some item has several such groups."""
    raters = session.cached(rater_overlap, ratings)
    people = raters[~raters["engine"] & ((raters["item"] == item) | (item is None))]
    sizes = people.groupby(["item", "group"]).size().reset_index(name="raters").query("raters > 1")
    return sizes[sizes["item"].duplicated(keep=False)]


def warn_of_groups(ratings: Ratings, item: str | None) -> bool:
    """Say so if the raters fall into groups that share no response."""
    apart = not linked_groups(ratings, item).empty
    if apart:
        st.warning(
            "These raters fall into groups that share no response. **Compare raters only within a group.** "
            "Under Rereads, Overlap names the groups and the plan for second reads links them.",
            icon=":material/link_off:",
        )
    return apart


def pick_group(ratings: Ratings, item: str, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of one group, so that no chart ranks raters who cannot be compared."""
    if not warn_of_groups(ratings, item):
        return rows
    linked = linked_groups(ratings, item)
    groups = {f"Group {row.group} ({row.raters:,} raters)": rows["group"] == row.group for row in linked.itertuples()}
    if (alone := ~rows["group"].isin(linked["group"]) & (rows["n"] > 0)).any():
        groups["Linked to no other person"] = alone
    return rows[groups[widgets.pick("Group", groups, key="rater_group")]]
