"""The receipt: ratings read, used and left out, with the rows to download."""

import streamlit as st

from dashboard import session, widgets
from dashboard.navigation import landing
from dashboard.text import plain
from hrm_engine.ratings import Ratings, receipt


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
        st.caption("  \n".join(map(plain, found.notes[:40])))
