"""The report, the raters' sheets and the workbook. Each file is made only when somebody asks for it."""

from collections.abc import Callable

import streamlit as st

from dashboard import session, widgets
from dashboard.parts import rater_page
from dashboard.reports.bundle import REPORT, SHEETS, TO_PRINT, WORKBOOK, Exports
from dashboard.reports.methods import REFERENCE, methods
from dashboard.reports.technical import TECHNICAL
from dashboard.text import counted, plain
from hrm_engine.monitoring.today import today

LONG_JOB = 200_000  # ratings from which a file is written with a progress bar, as a download would time out


def offer(label: str, content: bytes | Callable[[], bytes], name: str, disabled: bool = False) -> None:
    st.download_button(label, content, name, on_click="ignore", icon=":material/download:", disabled=disabled)


def offer_long(what: str, write: Callable[..., bytes], name: str, exports: Exports) -> None:
    """`write` is a method of `Exports` that takes `progress`."""
    if len(exports.review.fit.ratings) < LONG_JOB:
        offer(f"Download the {what}", lambda: write(exports), name)
    elif st.session_state.get(f"{name}_of") == id(exports) or st.button(f"Prepare the {what}"):
        st.session_state[f"{name}_of"] = id(exports)
        content = session.background(f"Writing the {what}", write, exports)
        offer(f"Download the {what}", lambda: content, name)


lead = "Aliases stand for every name in these files." if session.names_hidden() else "These files hold real names."
widgets.heading("Exports", f"Files to print, send or keep. They open without Raterscope or a network. {lead}")
review = session.require_review()
exports = rater_page.exports(review)
counts = session.cached(today, review, None, None).counts

(report, sheets), (technical, workbook) = st.columns(2), st.columns(2)
with report.card("Report", icon=":material/description:"):
    st.write("Today's list, findings, responses to reread, Figures 4 and 6 and the methods, in one HTML file.")
    offer("Download the report", exports.report, REPORT)
with sheets.card("Rater sheets", icon=":material/print:"):
    st.write("One page of feedback per rater. A sheet names nobody else, so it can be handed over.")
    offer(f"{counted(counts.act, 'rater')} to see, to print", exports.flagged_sheets, TO_PRINT, disabled=not counts.act)
    offer(f"All {counts.raters:,}, a file each", exports.zipped_sheets, f"{SHEETS}.zip")
with technical.card("Technical report", icon=":material/lab_profile:"):
    st.write("Design, agreement, reliability, fairness, engines, Figures 4-8 and model checks, for a reviewer.")
    technical_button = st.container()
with workbook.card("Excel workbook", icon=":material/table:"):
    st.write("Every table in full, unrounded, with a sheet of contents.")
    workbook_button = st.container()

widgets.section("Methods, to cite", "What was done for these ratings and settings.")
for paragraph in (session.cached(methods, review), REFERENCE):
    st.markdown(plain(paragraph), width=900)
st.caption("To save a chart as a picture, point at it on any page and click its camera button.")

with workbook_button:
    offer_long("workbook", Exports.workbook, WORKBOOK, exports)
with technical_button:
    offer_long("technical report", Exports.technical, TECHNICAL, exports)
