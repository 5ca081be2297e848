"""The parts of "Today": the tiles, a row for each flagged rater, and the raters who cannot be judged yet."""

from typing import Any

import pandas as pd
import streamlit as st

from dashboard import widgets
from dashboard.parts import rater_page
from dashboard.paths import page_path
from dashboard.reports import briefing
from dashboard.text import counted, natural_order, plain
from hrm_engine import Review
from hrm_engine.monitoring.advice import EFFECT_NAMES
from hrm_engine.monitoring.today import HEADLINES, Today

PER_PAGE = 10
_WIDTHS = (1.35, 5.5, 1.15, 1.0, 1.25)
_HEADS = ("Scores changed", "Size", "How sure")
_LEAVERS_NAMED = 12


def tiles(listed: Today, findings: int) -> None:
    status = listed.people["status"]
    facts = {
        "Raters to see": (
            (status == "flagged").sum(),
            "Each has an effect that is large enough to matter, and likely.",
        ),
        "Scores they change": (
            briefing.roughly(listed.people["changed"].sum()),
            "About how many would differ without these effects.",
        ),
        "Not yet certain": (
            (status == "too_few").sum(),
            "No flag, but too little evidence on some item to clear them.",
        ),
        "No flag": ((status == "ok").sum(), "More likely than not to have no effect that matters."),
        "Item findings": (findings, "About a whole item or the design, and nobody's fault in particular. See below."),
    }
    for column, (label, (value, meaning)) in zip(st.columns(len(facts)), facts.items(), strict=True):
        column.metric(label, value if isinstance(value, str) else f"{value:,}", help=meaning, border=True)


def flagged_list(review: Review, listed: Today, new: set[str], several_items: bool) -> None:
    people = listed.people[listed.people["status"] == "flagged"]
    place, pages = st.container(gap="xsmall", key="today_list"), -(-len(people) // PER_PAGE)
    first = PER_PAGE * (
        st.pagination(pages, key=f"page_of_{len(people)}", persist_state="session") - 1 if pages > 1 else 0
    )
    with place:
        for person in people.iloc[first : first + PER_PAGE].itertuples():
            concerns = list(listed.concerns[listed.concerns["rater"] == person.rater].itertuples())
            with st.container(border=True, key=f"person_{person.Index}"):
                who, what, *numbers = st.columns(_WIDTHS)
                with who:
                    _who(review, person)
                with what:
                    _what(concerns, several_items, _marks(person, person.rater in new))
                for column, head, figures in zip(numbers, _HEADS, _figures(person, concerns[0]), strict=True):
                    column.markdown(f":small[:gray[{head}]]  \n**{figures[0]}**  \n:small[:gray[{figures[1]}]]")


def _who(review: Review, person: Any) -> None:
    with st.container(gap=None):
        name = st.button(
            f"**{plain(briefing.named(person.rater))}**", key=f"open_{person.Index}", wrap=True, width="stretch"
        )
        if name:
            widgets.open_rater(person.rater)
        rater_page.sheet_button(review, person.rater, key=f"sheet_{person.Index}", type="tertiary", width="stretch")


def _marks(person: Any, new: bool) -> str:
    team = f" :blue-badge[{plain(person.team)}]" * bool(person.team)
    return team + " :violet-badge[Engine]" * person.engine + " :orange-badge[New on the list]" * new


def _what(concerns: list[Any], several_items: bool, marks: str) -> None:
    main, *others = concerns
    where = [f" {plain(briefing.on_items(concern))}" * several_items for concern in concerns]
    term = "" if EFFECT_NAMES[main.effect] == main.headline else f" :gray-badge[{EFFECT_NAMES[main.effect]}]"
    lines = [
        f":orange[**{main.headline}**]{where[0]}{term}{marks}",
        plain(main.seen),
        f"**To do:** {plain(main.action)}",
    ]
    if others:
        also = "; ".join(f"{one.headline.lower()}{items}" for one, items in zip(others, where[1:], strict=True))
        lines.append(f":small[:gray[Also: {also}.]]")
    st.markdown("  \n".join(lines))


def _figures(person: Any, main: Any) -> list[tuple[str, str]]:
    return [
        (f"About {briefing.roughly(person.changed)}", f"of their {person.n:,}"),
        (f"{main.points:.2f} points", "on average"),
        (main.certainty, briefing.sureness(main.probability)),
    ]


def leavers(changes: pd.DataFrame, people: pd.DataFrame, filtered: bool) -> None:
    """Who was on the list a period earlier and is not now. Columns: rater, change, was."""
    heads = {"left": "Off the list since the period before", "absent": "On the list before, with no scores now"}
    for change, head in heads.items():
        rows = changes[(changes["change"] == change) & (changes["rater"].isin(people["rater"]) | (not filtered))]
        was = dict(zip(rows["rater"], rows["was"], strict=True))
        names = [
            f"{plain(name)} ({', '.join(HEADLINES[effect].lower() for effect in was[name])})"
            for name in natural_order(was)[:_LEAVERS_NAMED]
        ]
        if names:
            more = f" and {len(was) - len(names):,} more" * (len(was) > len(names))
            st.markdown(f":green[:material/logout:] **{head}:** {', '.join(names)}{more}.")


def undecided(rows: pd.DataFrame, several_items: bool) -> None:
    """Rows of `standing`."""
    lead = f"{counted(rows['rater'].nunique(), 'rater')} with no flag, and too little evidence to clear them. "
    widgets.section("Not yet certain", lead + "Send second reads their way; the widest gaps come first.")
    columns = {"rater": "Rater", **({"item": "Item"} if several_items else {}), **rater_page.GAP_COLUMNS}
    columns["more"] = widgets.number("More needed", 0, help="About how many more shared responses would settle it.")
    if rows["more"].isna().any():
        columns["note"] = widgets.sentence("Why")
    widgets.table(rows, columns, key="not_yet_certain", alt="Raters who cannot be judged yet", ranked=True)


def onward() -> None:
    links = {"rescoring": "Responses to rescore", "exports": "Report and all sheets", "criteria": "The figures"}
    with st.container(horizontal=True, gap="medium"):
        for page, label in links.items():
            st.page_link(page_path(page), label=label, icon=":material/arrow_forward:")
