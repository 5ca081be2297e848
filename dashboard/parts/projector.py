"""For the room's screen, a paper at a time: the scores, the key on a click, and at the end what to talk about."""

import pandas as pd
import streamlit as st

from dashboard import session, widgets
from dashboard.charts import theme
from dashboard.charts.calibration import papers_chart, votes_chart
from dashboard.reports.slips import paper_name
from dashboard.text import counted, plain
from hrm_engine.training.feedback import paper_table, score_counts
from hrm_engine.training.room import Room

MOST_DISCUSSED, MOST_CHARTED, ACROSS = 6, 12, 3
_PLACE, _REVEALED = "paper", "revealed_paper"
# Type and bars grow with the screen.
_STYLE = """<style>
.st-key-projector h2 { font-size: 4.2vh; }
.st-key-projector :is(h3, h4) { font-size: 3vh; padding: 0.3em 0; }
[class*=st-key-votes_tall] { height: 42vh; flex: none; }
[class*=st-key-votes_low] { height: 20vh; flex: none; }
</style>"""


def show(room: Room, attempt: str) -> None:
    st.html(_STYLE)
    with st.container(key="projector"):
        _slide(room, attempt)


def _slide(room: Room, attempt: str) -> None:
    """The place is kept in the address, so that it outlasts a reload and Hide names. A revealed key is not."""
    papers = session.cached(paper_table, room, attempt)
    last = int(papers["number"].max())
    asked = st.query_params.get(_PLACE, "1")
    place = min(max(int(asked), 1), last + 1) if asked.isdecimal() and len(asked) < 9 else 1
    own = papers[papers["number"] == place]
    keyed = bool((own["true_score"] != "").any())
    revealed = st.session_state.get(_REVEALED) == (attempt, place)
    with st.container(horizontal=True, vertical_alignment="center"):
        title = plain(paper_name(own["examinee"].iloc[0])) if len(own) else "Papers to talk about"
        count = f"of {last}" if title == f"Paper {place}" else f"· {place} of {last}"
        st.header(title + (f" :gray[{count}]" if len(own) else ""), anchor=False, width="stretch")
        st.button("Back", on_click=_go, args=(place - 1,), disabled=place == 1, shortcut="PageUp", key="paper_back")
        if len(own):
            # A click names the paper that was in view, so a double click neither skips one nor shows the next key.
            st.button(
                "Show the key",
                on_click=st.session_state.update,
                args=({_REVEALED: (attempt, place)},),
                disabled=revealed or not keyed,
                type="primary",
                shortcut="K",
                key=f"reveal_{place}",
            )
            label = "Next paper" if place < last else "What to talk about"
            st.button(label, on_click=_go, args=(place + 1,), shortcut="PageDown", key=f"paper_next_{place}")
    if len(own):
        _paper(room, own, revealed or not keyed)
    else:
        _discussion(room, papers)


def _go(place: int) -> None:
    st.query_params[_PLACE] = str(place)


def _paper(room: Room, own: pd.DataFrame, revealed: bool) -> None:
    own = own.sort_values("item", key=lambda items: items.map(list(room.scales).index))
    across = 2 if len(own) == 4 else min(len(own), ACROSS)
    columns = [column for _ in range(0, len(own), across) for column in st.columns(across, gap="large")]
    for at, (column, paper) in enumerate(zip(columns, own.itertuples(), strict=False)):
        counts, true = score_counts(room, own.iloc[[at]]).iloc[0], str(paper.true_score) * revealed
        with column:
            lead = f"Key: {plain(true)} :gray[({paper.matched} of {paper.n} matched)]"
            lead = lead if true else counted(paper.n, "reader")
            st.subheader((f"{plain(paper.item)} · " if len(own) > 1 else "") + lead, anchor=False)
            st.plotly_chart(
                votes_chart(counts, true, wide=across == 1),
                height="stretch",
                key=f"votes_{'tall' if len(own) <= ACROSS else 'low'}_{at}",
                config=theme.CONFIG | {"displayModeBar": False},
                alt="How many gave each score",
            )
            if revealed and paper.advice:
                st.markdown(f"#### {plain(paper.advice)}")


def _discussion(room: Room, papers: pd.DataFrame) -> None:
    several, discuss = papers["item"].nunique() > 1, papers[papers["advice"] != ""]
    left, right = st.columns([3, 2], gap="large")
    with left:
        for paper in discuss.head(MOST_DISCUSSED).itertuples():
            name = paper_name(str(paper.examinee)) + (f", {paper.item}" if several else "")
            st.markdown(f"### {plain(name)}: :gray[{plain(paper.advice)}]", anchors=False)
        if discuss.empty:
            st.markdown("### None: no paper split or misled the room.", anchors=False)
        more = f"{len(discuss) - MOST_DISCUSSED:,} more are in the download. " if len(discuss) > MOST_DISCUSSED else ""
        st.caption(more + "A paper splits the room when no score has two thirds of it.")
    with right:
        shown = papers.head(MOST_CHARTED)
        names = shown["examinee"] + (" " + shown["item"] if several else "")
        widgets.chart(
            papers_chart(score_counts(room, shown).set_axis(names), list(shown["true_score"])),
            key="session_papers",
            alt="How many people gave each score to each paper",
            how="Hardest first." + (" The key is framed." if room.keyed else ""),
        )
        widgets.download(papers.drop(columns="true_level"), "papers_to_talk_about", ranked=True)
