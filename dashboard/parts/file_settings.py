"""How a page changes the way a file is read: by a widget, by the answer to a question, or by a settings file."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from dashboard import session
from dashboard.parts.file_question import ask
from dashboard.text import plain
from hrm_engine.errors import InputError
from hrm_engine.settings import Settings

REFUSAL = "file_page_refusal"  # where the reason that a change was refused waits for the page


def bound(name: str, changes: Callable[[Any], dict[str, Any]] | None = None) -> dict[str, Any]:
    """A widget's key and callback. `changes` turns its value into settings; by default it is the setting `name`."""
    # New widgets for new settings or another file, so that none shows a stale value.
    key = f"file_{name}_{hash((session.settings().to_toml(), session.source()))}"

    def apply() -> None:
        value = st.session_state[key]
        try:
            session.set_settings(session.settings().replace(**(changes(value) if changes else {name: value})))
        except InputError as error:
            st.session_state[REFUSAL] = str(error)
            del st.session_state[key]

    return {"key": key, "on_change": apply}


def choice(name: str, label: str, options: dict[str, str], meaning: str | None = None) -> None:
    """A setting that has a few values, each with its name."""
    at = list(options).index(getattr(session.settings(), name))
    st.selectbox(label, options, at, options.__getitem__, help=meaning, **bound(name))


def several(name: str, label: str, options: list[str], meaning: str, *, typed: bool = False) -> None:
    """A setting that is a list of names or values. `typed` ones need not be among the options."""
    chosen = getattr(session.settings(), name)
    st.multiselect(
        label,
        list(dict.fromkeys([*options, *chosen])),
        chosen,
        help=meaning,
        placeholder="None",
        accept_new_options=typed,
        **bound(name),
    )


def show_problem(error: InputError) -> None:
    """The message may quote names, so the caller sees to it that they are not hidden."""
    if settled := ask(error, session.settings()):
        session.set_settings(settled)
        st.rerun()


def settings_file() -> None:
    current = session.settings()
    hint = "Upload it with tomorrow's export, or pass it to `--settings`."
    with st.card("Settings file", caption=hint, height="content"):
        content = current.to_toml()
        st.download_button("Save settings", content, "settings.toml", on_click="ignore", icon=":material/download:")
        loaded = st.file_uploader("Load settings", type="toml", max_upload_size=1, key=f"load{hash(content)}")
        try:
            if loaded and (from_file := Settings.from_toml(loaded.getvalue())) != current:
                session.workspace().preset = from_file
                session.set_settings(from_file)
                st.rerun()
        except InputError as error:
            st.error(plain(error), title="Nothing was changed")
