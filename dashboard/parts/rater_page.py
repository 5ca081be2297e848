"""The parts of a rater's page, and the button for their printable sheet."""

from typing import Any

import pandas as pd
import streamlit as st

from dashboard import session, widgets
from dashboard.charts.rater import perception_chart, score_chart
from dashboard.paths import page_path
from dashboard.reports import briefing
from dashboard.reports.bundle import Exports
from dashboard.reports.sheets import file_names, sheets_html
from dashboard.reports.slips import qualifying_session
from dashboard.text import PRIORITY_NAMES, plain
from hrm_engine import Review
from hrm_engine.monitoring import profile
from hrm_engine.monitoring.advice import EFFECT_NAMES
from hrm_engine.monitoring.lab import real_rater
from hrm_engine.monitoring.standing import gap_sentence, more_sentence

GAP_COLUMNS = {
    "compared": widgets.number("Read twice", 0, help="Responses that another person also read."),
    "gap": widgets.number("Gap to co-readers", signed=True, help="In score points; above zero is higher than them."),
    "gap_low": widgets.number("From", signed=True, help="The lower end of the gap's 95% interval."),
    "gap_high": widgets.number("To", signed=True, help="The upper end of the gap's 95% interval."),
}
PERCEPTION_HOW = (
    "Each hill is how responses of one true level look to this rater: the less they overlap, the more precise the "
    "rater. The solid lines cut them into the scores shown on top. A line left of the dashed one gives the higher "
    "score too easily."
)
_AGREEMENT = {"exact": "Same score", "adjacent": "Within a point", "high": "Higher than them", "low": "Lower than them"}
_COLOURS = {"act": "orange", "watch": "blue"}
_BADGES = {"lenient": "orange", "severe": "orange", "blurred": "orange", "unclear": "gray", "ok": "blue"}


def exports(review: Review) -> Exports:
    hidden = session.names_hidden()
    training = session.cached(qualifying_session, session.require_ratings(whole=True), hidden)
    return session.cached(Exports, review, session.require_source().name, hidden, training)


def standings(review: Review) -> pd.DataFrame:
    return exports(review).standings


def pick_rater(people: pd.DataFrame) -> str:
    """The rater in the address, or the one last chosen, or the first on today's list. The address then names them."""
    asked = st.query_params.get("rater")
    if asked is not None:
        session.set_focus("rater", session.rater_at(asked))
    chosen = widgets.pick_rater(people["rater"])
    if asked is not None and session.rater_at(asked) != chosen:
        st.toast("That rater has no independent ratings here, so this is the first rater on today's list.")
    session.set_focus("rater", chosen)
    if asked != (address := session.rater_address(chosen)):
        st.query_params["rater"] = address
    return chosen


def pick_item(rows: pd.DataFrame, first: str) -> str:
    """One of a rater's items: that in the address, or the one last chosen, or else `first`."""
    items, flagged = list(rows["item"]), set(rows.loc[rows["status"] == "flagged", "item"])
    if len(items) == 1:
        return items[0]

    def choose() -> None:
        session.set_focus("item", st.session_state["rater_item"])
        st.query_params["item"] = st.session_state["rater_item"]

    wanted = (st.query_params.get("item"), session.focus("item"), first)
    st.session_state["rater_item"] = next(item for item in wanted if item in items)
    st.pills(
        "Item",
        items,
        required=True,
        format_func=lambda one: (":orange[:material/flag:] " if one in flagged else "") + plain(one),
        key="rater_item",
        on_change=choose,
    )
    return str(st.session_state["rater_item"])


def sheet_button(review: Review, rater: str, **look: Any) -> None:
    if st.button("Print sheet", icon=":material/print:", **look):
        _sheet_dialog(review, rater)


@st.dialog("Feedback sheet", width="large")
def _sheet_dialog(review: Review, rater: str) -> None:
    page = sheets_html(exports(review).pages(rater).values(), title=rater)
    st.iframe(page, height=560, alt="The rater's one-page sheet")
    name = file_names([rater])[rater]
    st.download_button("Download the sheet", page, name, "text/html", on_click="ignore", icon=":material/download:")


def concern_text(concern: Any, several_items: bool, marks: str = "", size: str = "") -> str:
    """A row of `review.concerns` or `review.people` in Markdown: the headline, what was seen, and what to do."""
    where = f" {plain(briefing.on_items(concern))}" if several_items else ""
    name = EFFECT_NAMES[concern.effect]
    term = "" if name == concern.headline else f" :gray-badge[{name}]"
    aside = " ".join(filter(None, [plain(concern.caveat), size]))
    return (
        f":{_COLOURS[concern.priority]}[**{concern.headline}**]{where}{term}{marks}  \n"
        f"{plain(concern.seen)}{f' :gray[{aside}]' if aside else ''}  \n**To do:** {plain(concern.action)}"
    )


def verdict(person: pd.Series, concerns: pd.DataFrame, several_items: bool) -> None:
    for concern in concerns.itertuples():
        priority = f" :{_COLOURS[concern.priority]}-badge[{PRIORITY_NAMES[concern.priority]}]"
        st.container(border=True).markdown(concern_text(concern, several_items, priority, briefing.size(concern)))
    if person["priority"] == "ok":
        st.success("No flag: nothing in this rater's scoring calls for action.", icon=":material/check_circle:")


def undecided(row: pd.Series) -> None:
    parts = [row["note"], gap_sentence(*row[["gap", "gap_low", "gap_high", "compared"]]), more_sentence(row["more"])]
    st.info(plain(" ".join(parts)), title="Not yet certain", icon=":material/hourglass_empty:")


def charts(review: Review, row: pd.Series) -> None:
    scores = session.cached(profile.score_table, review, row["rater"])
    scores, real = scores[scores["item"] == row["item"]], real_rater(review, row["item"], row["rater"])
    left, right = st.columns(2, gap="medium")
    with left:
        widgets.section("The scores they give")
        how = (
            "Beside what the typical rater would have given to the same responses."
            if scores["typical"].notna().any().item()
            else ""
        )
        if len(scores):
            widgets.chart(score_chart(scores), key="rater_scores", alt="Share of each score", how=how, rows=scores)
    with right:
        widgets.section("Where they draw the lines")
        if real is None or row["shared"] < review.settings.least_shared:
            widgets.cannot_show(f"There is too little to draw this from. {row['note']}")
            return
        view, usual = real[0].perception(real[1]), real[0].perception(real[0].typical)
        how = f"{PERCEPTION_HOW} Precision d is {view.d:.1f}; the typical rater's is {usual.d:.1f}."
        widgets.chart(perception_chart(view), key="rater_lines", alt="The rater's boundaries", how=how)
        if st.button("Try changes in the lab", icon=":material/science:", type="tertiary"):
            st.session_state["lab_source"] = "A real rater"
            session.set_focus("item", row["item"])
            st.switch_page(page_path("lab"))


def boundaries(review: Review, row: pd.Series) -> None:
    rows = session.cached(profile.boundary_table, review, row["rater"])
    rows = rows[rows["item"] == row["item"]]
    if rows.empty:
        return
    widgets.section(
        "Boundary by boundary",
        "Counted from their work. Sound colleagues disagree too, so each line says what is usual.",
    )
    with st.container(gap="xsmall"):
        for line in rows.itertuples():
            with st.container(horizontal=True, wrap=False):
                badge = f":{_BADGES[line.verdict]}-badge[{profile.VERDICTS[line.verdict]}]"
                st.markdown(f"**{plain(line.boundary)}** &nbsp; {badge}", width=190)
                st.markdown(plain(line.text), width="stretch")


def agreement(row: pd.Series) -> None:
    shares = {label: (row[name], row[f"group_{name}"]) for name, label in _AGREEMENT.items() if row["compared"]}
    if pd.notna(row["validity"]):
        shares["Right on validity papers"] = row["validity"], row["group_validity"]
    if not shares:
        return
    gap = gap_sentence(*row[["gap", "gap_low", "gap_high", "compared"]])
    widgets.section("Agreement", f"{gap} {row['partner_note']}")
    for column, (label, (own, usual)) in zip(st.columns(len(shares)), shares.items(), strict=True):
        others = f"colleagues: {usual:.0%}" if pd.notna(usual) else None
        column.metric(label, f"{own:.0%}", others, "off", delta_arrow="off", border=True)


def backreading(review: Review, row: pd.Series) -> None:
    rows = session.cached(profile.backreading, review, row["rater"])
    rows = rows[rows["item"] == row["item"]]
    lead = "The papers that show the flag best." if (rows["effect"] != "").any() else "Their widest misses."
    lead += f" {plain(briefing.in_numbers([review.fit.ratings.scales[row['item']]]))}"
    widgets.section("Worth backreading", lead if len(rows) else "None of their scores stands out from another read.")
    columns = {
        "examinee": "Response",
        "score": st.column_config.NumberColumn("Their score"),
        "others": widgets.number("Other readers", 1, help="The mean of the other people's scores, or the true score."),
    }
    if len(rows):
        widgets.table(rows, columns, key="backreading", alt="Responses worth backreading", ranked=True)


def all_items(rows: pd.DataFrame) -> None:
    widgets.section("All their items")
    columns = {
        "item": "Item",
        "verdict": "Verdict",
        "n": widgets.number("Scores", 0),
        "leniency": widgets.number("Against typical", signed=True, help="Score points above the typical rater."),
        "compared": GAP_COLUMNS["compared"],
        "gap": GAP_COLUMNS["gap"],
        "exact": widgets.percent("Same score"),
        "adjacent": widgets.percent("Within a point"),
    }
    widgets.table(rows, columns, key="rater_items", alt="The rater on each item", ranked=True)
