"""How the file was read: the receipt, the layout, each column's role, the raters, the scales and the codes."""

import streamlit as st

from dashboard import session, widgets
from dashboard.parts.file_columns import columns_section
from dashboard.parts.file_raters import raters_section
from dashboard.parts.file_receipt import corrections_section, receipt_section
from dashboard.parts.file_scales import scales_section
from dashboard.parts.file_settings import show_problem
from dashboard.parts.file_widgets import REFUSAL
from dashboard.paths import page_path
from dashboard.text import plain
from hrm_engine.errors import InputError

widgets.heading("Check the file", "How your ratings were read, and what was left out. Correct anything that is wrong.")
source = session.require_source()
if session.names_hidden():
    receipt_section(session.require_ratings(whole=True))
session.require_names_shown("The rest of this page shows the file as it is.")
if refusal := st.session_state.pop(REFUSAL, None):
    st.toast(plain(refusal), icon=":material/error:", duration="long")

ratings = None
with st.container():
    try:
        ratings = session.read_source()
    except InputError as error:
        show_problem(error, pickers=False)
    else:
        receipt_section(ratings)
        corrections_section(ratings)
if source.files:
    columns_section()
raters_section(ratings)
scales_section(ratings)
st.page_link(page_path("settings"), label="Save these settings for tomorrow's export", icon=":material/download:")
