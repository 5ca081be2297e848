"""The parts of "Today": the tiles, a row for each flagged rater, and the raters who cannot be judged yet."""

from typing import Any

import pandas as pd
import streamlit as st

from dashboard import navigation, session, widgets
from dashboard.parts import rater_page
from dashboard.paths import page_path
from dashboard.reports import briefing
from dashboard.text import PRIORITY_NAMES, natural_order, plain
from hrm_engine import Review
from hrm_engine.monitoring.advice import HEADLINES
from hrm_engine.monitoring.people import Counts
from hrm_engine.monitoring.today import Today

PER_PAGE = 10
_WIDTHS = (1.35, 5.5, 1.15, 1.0, 1.25)
_LEAVERS_NAMED = 12


def tiles(counts: Counts) -> None:
    facts = {
        label: (getattr(counts, priority), briefing.PRIORITY_MEANINGS[priority])
        for priority, label in PRIORITY_NAMES.items()
    }
    facts["Findings"] = counts.findings, "About a whole item or the design, and nobody's fault in particular."
    for column, (label, (value, meaning)) in zip(st.columns(len(facts)), facts.items(), strict=True):
        column.metric(label, f"{value:,}", help=meaning, border=True)


def people_list(review: Review, listed: Today, priority: str, new: set[str], several_items: bool) -> None:
    people = listed.people[listed.people["priority"] == priority]
    place, pages = st.container(gap="xsmall", key=f"{priority}_list"), -(-len(people) // PER_PAGE)
    page = st.pagination(pages, key=f"{priority}_page_of_{len(people)}", persist_state="session") if pages > 1 else 1
    with place:
        for person in people.iloc[PER_PAGE * (page - 1) : PER_PAGE * page].itertuples():
            with st.container(border=True, key=f"person_{person.Index}"):
                who, what, *numbers = st.columns(_WIDTHS)
                with who:
                    _who(review, person)
                text = rater_page.concern_text(person, several_items, _marks(person, person.rater in new))
                what.markdown(f"{text}  \n:small[:gray[Also: {person.also.lower()}.]]" if person.also else text)
                for column, (head, figure, under) in zip(numbers, _figures(person), strict=True):
                    column.markdown(f":small[:gray[{head}]]  \n**{figure}**  \n:small[:gray[{under}]]")


def _who(review: Review, person: Any) -> None:
    with st.container(gap=None):
        name = st.button(
            f"**{plain(briefing.named(person.rater))}**", key=f"open_{person.Index}", wrap=True, width="stretch"
        )
        if name:
            widgets.open_rater(person.rater, session.focus("item") or person.item)
        rater_page.sheet_button(review, person.rater, key=f"sheet_{person.Index}", type="tertiary", width="stretch")


def _marks(person: Any, new: bool) -> str:
    badges = {
        f" :blue-badge[{plain(person.team)}]": person.team,
        " :violet-badge[Engine]": person.engine,
        " :orange-badge[New on the list]": new,
    }
    return "".join(badge for badge, applies in badges.items() if applies)


def _figures(person: Any) -> list[tuple[str, str, str]]:
    return [
        ("Scores changed", f"About {briefing.roughly(person.changed)}", f"of their {person.n:,}"),
        ("Size", *briefing.points(person)),
        ("How sure", person.certainty, briefing.sureness(person.probability)),
    ]


def leavers(changes: pd.DataFrame, people: pd.DataFrame, filtered: bool) -> None:
    """Who was on the list a period earlier and is not now. Columns: rater, change, was."""
    heads = {"left": "Off the list since the period before", "absent": "On the list before, with no scores now"}
    for change, head in heads.items():
        rows = changes[(changes["change"] == change) & (changes["rater"].isin(people["rater"]) | (not filtered))]
        was = dict(zip(rows["rater"], rows["was"], strict=True))
        names = [
            f"{plain(briefing.named(name))} ({', '.join(HEADLINES[effect].lower() for effect in was[name])})"
            for name in natural_order(was)[:_LEAVERS_NAMED]
        ]
        if names:
            more = f" and {len(was) - len(names):,} more" if len(was) > len(names) else ""
            st.markdown(f":green[:material/logout:] **{head}:** {', '.join(names)}{more}.")


def undecided(rows: pd.DataFrame, several_items: bool) -> None:
    """Rows of `standing`."""
    st.caption(f"{briefing.PRIORITY_MEANINGS['too_few']} Send second reads their way; the widest gaps come first.")
    columns = {"rater": "Rater", **({"item": "Item"} if several_items else {}), **rater_page.GAP_COLUMNS}
    columns["more"] = widgets.number("More needed", 0, help="About how many more shared responses would settle it.")
    if rows["more"].isna().any():
        columns["note"] = widgets.sentence("Why")
    widgets.table(rows, columns, key="not_yet_certain", alt="Raters who cannot be judged yet", ranked=True)


def onward() -> None:
    links = {
        "flags": "Flag tables",
        "precision": "Figures 4 and 5",
        "criteria": "Figure 6",
        "both_items": "Figures 7 and 8",
        "rescoring": "Responses to reread",
        "exports": "Report and sheets",
    }
    offered, address = navigation.offered_now(), session.workspace().address
    with st.container(horizontal=True, gap="small"):
        for page, label in links.items():
            if page in offered:
                st.page_link(page_path(page), label=label, icon=":material/arrow_forward:", query_params=address)
