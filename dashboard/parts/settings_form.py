"""What the Settings page's buttons do. They act in callbacks, on the settings that the form was drawn from."""

import base64
import secrets

import streamlit as st

from dashboard import session
from dashboard.parts import settings_page as form
from dashboard.text import plain
from hrm_engine import InputError, Settings
from hrm_engine.projects.history import edited, edits

_REFUSAL, _SAVING, _LOADS = "settings_refusal", "settings_saving", "settings_loads"
# A download button cannot stand in a form, and outside one it would miss what has been typed.
_DOWNLOAD = """<script>/* {} */ Object.assign(document.createElement("a"),
    {{href: "data:application/toml;base64,{}", download: "settings.toml"}}).click()</script>"""


def buttons(current: Settings, names: list[str]) -> None:
    """The end of a form that has a field for each of the settings `names`."""
    keys = {name: form.widget_key(name, current) for name in names}
    hint = "Applies the form, and downloads a file to upload with tomorrow's export or to pass to `--settings`."
    with st.container(horizontal=True):
        st.form_submit_button("Apply", type="primary", on_click=_apply, args=(current, keys))
        saving = (current, keys, True)
        st.form_submit_button("Save settings", help=hint, icon=":material/download:", on_click=_apply, args=saving)
        st.form_submit_button("Restore the defaults", on_click=_restore, args=(current, keys))
    if refusal := st.session_state.pop(_REFUSAL, None):
        st.error(plain(refusal), title="Nothing was changed")
    if st.session_state.pop(_SAVING, False):
        content = base64.b64encode(current.to_toml().encode()).decode()
        st.html(_DOWNLOAD.format(secrets.token_hex(4), content), unsafe_allow_javascript=True)


def loader() -> None:
    key = f"settings_file_{st.session_state.get(_LOADS, 0)}"
    with st.card("Settings file", caption="It holds for later uploads too.", height="content"):
        st.file_uploader("Load settings", type="toml", max_upload_size=1, key=key, on_change=_load, args=(key,))


def _apply(drawn: Settings, keys: dict[str, str], saving: bool = False) -> None:
    try:
        typed = form.changed(drawn, {name: st.session_state[key] for name, key in keys.items()})
        _set(edited(session.settings(), edits(drawn, typed)))
        st.session_state[_SAVING] = saving
    except InputError as error:
        st.session_state[_REFUSAL] = str(error)


def _restore(drawn: Settings, keys: dict[str, str]) -> None:
    """The fields are reset too: one may hold a refused value, which the settings never had."""
    session.workspace().preset = defaults = Settings()
    for name, key in keys.items():
        value = getattr(defaults, name)
        st.session_state[key] = list(value) if isinstance(value, tuple) else value
    _apply(drawn, keys)


def _load(key: str) -> None:
    try:
        if upload := st.session_state[key]:
            _set(loaded := Settings.from_toml(upload.getvalue()))
            session.workspace().preset = loaded
            st.session_state[_LOADS] = st.session_state.get(_LOADS, 0) + 1
    except InputError as error:
        st.session_state[_REFUSAL] = str(error)


def _set(settings: Settings) -> None:
    session.set_settings(settings)
    st.toast("Settings applied", icon=":material/check:")
