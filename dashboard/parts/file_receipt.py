"""The receipt: ratings read, used and left out, with the rows to download and the cells to correct."""

from dataclasses import astuple, replace
from functools import partial
from typing import Any

import streamlit as st

from dashboard import session, widgets
from dashboard.navigation import landing
from dashboard.parts.file_widgets import bound
from dashboard.text import plain
from hrm_engine.ratings import Ratings, receipt
from hrm_engine.ratings.reasons import TEXT, Reason
from hrm_engine.settings import Correction

_MENDABLE = (
    Reason.NOT_A_NUMBER,
    Reason.OFF_SCALE,
    Reason.CONFLICT,
    Reason.MISSING_CODE,
    Reason.CONDITION_CODE,
    Reason.NO_SCORE,
)
_SHOWN, _LISTED = 8, 2_000  # cells


def receipt_section(ratings: Ratings) -> None:
    found = session.cached(receipt, ratings)
    with st.card("Receipt", height="content"):
        with st.container(horizontal=True, vertical_alignment="center"):
            counts = {"Ratings read": found.read, "Used": found.used, "Left out": found.read - found.used}
            counts |= {
                "Examinees": found.examinees,
                "Items": len(ratings.scales),
                "Raters": len(ratings.labels("rater")),
            }
            for label, number in counts.items():
                st.metric(label, f"{number:,}")
            if st.button("See the results", type="primary", icon=":material/arrow_forward:"):
                st.switch_page(landing())
        if len(found.left_out):
            columns = {
                "reason": "Left out because",
                "ratings": widgets.number("Ratings", 0),
                "values": "Cells",
                "first_row": widgets.number("First in row", 0),
                "advice": widgets.sentence("What to do"),
            }
            widgets.table(
                found.left_out,
                columns,
                key="reasons",
                alt="Ratings left out, by reason",
                ranked=True,
                downloadable=False,
            )
            widgets.download(ratings.excluded, "excluded", label="Download the rows left out")
        for doubt in found.doubts:
            st.warning(plain(doubt), icon=":material/warning:")
        st.caption("  \n".join(map(plain, found.notes[:60])))


def corrections_section(ratings: Ratings) -> None:
    """A box for each cell that was left out, slips first, and for each that has been corrected."""
    made, cells = session.settings().corrections, session.cached(_left_out, ratings)
    labels = {replace(fix, score=""): "Corrected" for fix in made} | cells
    if not labels:
        return
    hint = "Type the right score. It is kept with the settings, and the file is not changed. Empty the box to undo it."
    with st.card("Correct a cell", caption=hint, height="content"):
        typed = {replace(fix, score=""): fix.score for fix in made}
        shown, rest = list(labels)[: len(made) + _SHOWN], list(labels)[len(made) + _SHOWN :]

        def label(cell: Correction) -> str:
            item = f", {cell.item}" if len(ratings.scales) > 1 else ""
            return f"{labels[cell]}: '{cell.value}' from {cell.rater} for {cell.examinee}{item}"

        if rest:
            shown += st.multiselect(f"{len(rest):,} more cells", rest, format_func=label, placeholder="Find")
        with st.grid(4, min_column_width=220):
            for cell in shown:
                change = bound(f"cell{hash(astuple(cell))}", partial(_corrected, cell))
                st.text_input(plain(label(cell)), typed.get(cell, ""), **change)


def _left_out(ratings: Ratings) -> dict[Correction, str]:
    rows = ratings.excluded
    rank = rows["reason"].astype(str).map({TEXT[reason]: at for at, reason in enumerate(_MENDABLE)}).dropna()
    rows = rows.loc[rank.sort_values(kind="stable").index[:_LISTED]]
    return {Correction(x.examinee, x.item, x.rater, x.value, ""): f"Row {x.row}" for x in rows.itertuples()}


def _corrected(cell: Correction, score: str) -> dict[str, Any]:
    others = [fix for fix in session.settings().corrections if replace(fix, score="") != cell]
    return {"corrections": [vars(fix) for fix in (*others, replace(cell, score=score.strip())) if fix.score]}
