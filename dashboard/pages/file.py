"""How the file was read: the receipt, the layout, each column's role, the scales and the codes."""

import streamlit as st

from dashboard import session, widgets
from dashboard.parts.file_columns import columns_section
from dashboard.parts.file_receipt import receipt_section
from dashboard.parts.file_scores import raters_section, scores_section
from dashboard.parts.file_settings import REFUSAL, settings_file, show_problem
from dashboard.text import plain
from hrm_engine.errors import InputError

widgets.heading("Check the file", "How your ratings were read, and what was left out. Correct anything that is wrong.")
source = session.require_source()
if session.names_hidden():
    receipt_section(session.require_ratings())
session.require_names_shown("The rest of this page shows the file as it is.")
if refusal := st.session_state.pop(REFUSAL, None):
    st.toast(plain(refusal), icon=":material/error:", duration="long")

ratings = None
with st.container():
    try:
        ratings = session.read_source()
    except InputError as error:
        show_problem(error)
    else:
        receipt_section(ratings)
if source.files:
    columns_section(source)
scores_section(ratings)
with st.grid(2):
    raters_section(ratings)
    settings_file()
