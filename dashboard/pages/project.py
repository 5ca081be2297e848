"""Save ratings as a project, add each day's export, undo an import, delete the project."""

import streamlit as st

from dashboard import session, widgets
from dashboard.parts import opening, project_page

widgets.heading(
    "Projects",
    "A project keeps a scoring window's exports, settings and review log. Nothing is saved until you save it here.",
)
session.require_names_shown("Projects and their files are listed under their real names.")
project, source = opening.current_project(), session.source()
if project is not None:
    project_page.add_export(project)
elif source is not None:
    project_page.save(source)
else:
    st.info("To start a project, open a ratings file, then come back here to save it.", icon=":material/upload_file:")
with st.container():  # below the buttons, so that nothing moves under a second click
    project_page.outcome()
if project is not None:
    project_page.history(project)
    project_page.changes(project)
    opening.delete_button(project)
opening.project_buttons()
