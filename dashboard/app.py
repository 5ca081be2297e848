"""The frame around every page. It runs from the top on each click, for each visitor."""

import streamlit as st

from dashboard import navigation, session
from dashboard.parts import opening, topbar
from dashboard.parts.file_settings import show_problem
from dashboard.paths import ASSETS, page_path
from dashboard.runtime import signin
from dashboard.runtime.sources import Source
from hrm_engine import InputError, Settings

_ICON, _LOGO = ((ASSETS / f"{name}.svg").read_text(encoding="utf-8") for name in ("icon", "logo"))


def main(first_source: Source | None = None, preset: Settings | None = None) -> None:
    """Every new visitor starts with the ratings and the settings that the command line named."""
    st.set_page_config(
        page_icon=_ICON,
        layout="wide",
        initial_sidebar_state=220,
        menu_items={"About": "**Raterscope** tells you which raters need help, with what, and how sure that is."},
    )
    st.html(ASSETS / "style.css")
    st.logo(_LOGO, icon_image=_ICON, size="large")
    signin.require_visitor()
    arriving = not session.started()
    if arriving:
        opening.welcome(first_source, preset or Settings())
    page = navigation.current_page()
    bar = topbar.TopBar(page.url_path)
    opening.keep_up()
    if arriving and session.source() and not page.url_path:
        st.switch_page(navigation.landing())
    session.start_reading()
    bar.describe()
    navigation.draw_menu(page)
    try:
        navigation.redirect(page)
        page.run()
    except InputError as error:
        _explain(error)
    bar.describe()


def _explain(error: InputError) -> None:
    if session.names_hidden():
        st.error("These ratings cannot be used yet. The reason may quote names: turn off **Hide names** to read it.")
        return
    show_problem(error)
    if session.source():
        with st.container(horizontal=True):
            st.page_link(page_path("file"))
            st.page_link(page_path("settings"))
            st.page_link(page_path("start"), label="Open other ratings")
