"""The raters with their counts: which are engines, and which are one person under two spellings."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from dashboard import session
from dashboard.parts.file_widgets import bound, several, widget_key
from dashboard.text import natural_order, plain
from hrm_engine.ratings import Ratings
from hrm_engine.ratings.identity import near_spellings


def raters_section(ratings: Ratings | None) -> None:
    settings = session.settings()
    table, near = session.cached(_raters, ratings) if ratings else (pd.DataFrame({"Rater": [], "Engine": []}), {})
    raters = list(table["Rater"])
    with st.card("Raters", height="content"):
        listing, controls = st.columns(2, gap="medium")
        listing.dataframe(table, hide_index=True, alt="Each rater's ratings")
        with controls:
            for at, (spelling, name) in enumerate(sorted((near | settings.merge).items())[:40]):
                label = f"**{plain(spelling)}** is the same person as **{plain(name)}**"
                st.checkbox(label, spelling in settings.merge, **bound(f"merge{at}", partial(_merged, spelling, name)))
            with st.container(horizontal=True, vertical_alignment="bottom"):
                one = st.selectbox("Merge this rater", raters, None, key=widget_key("spelling"))
                other = st.selectbox("into this one", raters, None, key=widget_key("usual"))
                if st.button("Merge", disabled=not one or not other or one == other) and one and other:
                    session.set_settings(settings.replace(**_merged(one, other, True)))
                    st.rerun()
            engines = list(dict.fromkeys([*table["Rater"][table["Engine"].astype(bool)], *settings.engines]))
            meaning = "Engines and language models are no part of the typical rater, and may score between points."
            several(
                "engines",
                "Scoring engines",
                raters,
                meaning,
                typed=not raters,
                chosen=engines,
                changes=partial(_engines, engines),
            )


def _raters(ratings: Ratings) -> tuple[pd.DataFrame, dict[str, str]]:
    """An engine that is not known as one may have lost all its ratings."""
    used, lost = (rows["rater"].value_counts().rename(index=str) for rows in (ratings.table, ratings.excluded))
    names = natural_order({*used.index, *lost.index} - {""})
    counts = {"Ratings used": used.reindex(names, fill_value=0), "Left out": lost.reindex(names, fill_value=0)}
    table = pd.DataFrame(counts).rename_axis("Rater").reset_index()
    engine = table["Rater"].isin(ratings.table["rater"][ratings.table["engine"]].unique())
    return table.assign(Engine=engine), near_spellings(ratings.table["rater"].array)


def _merged(spelling: str, name: str, same: bool) -> dict[str, Any]:
    """Whoever was merged into `spelling` goes with it."""
    others = {other: to for other, to in session.settings().merge.items() if other != spelling}
    return {
        "merge": {x: name if to == spelling else to for x, to in others.items()} | {spelling: name} if same else others
    }


def _engines(before: list[str], chosen: list[str]) -> dict[str, Any]:
    people = [name for name in dict.fromkeys([*session.settings().people, *before]) if name not in chosen]
    return {"engines": chosen, "people": people}
