"""Widgets that each stand for a setting about how the file is read."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from dashboard import session
from hrm_engine.errors import InputError

Changes = Callable[[Any], dict[str, Any]]
REFUSAL = "file_page_refusal"  # where the reason that a change was refused waits for the page


def widget_key(*names: str) -> str:
    """New settings or another file get new widgets, so that none shows a stale value."""
    return f"file_{names[-1]}_{hash((names, session.settings().to_toml(), session.source()))}"


def bound(name: str, changes: Changes | None = None) -> dict[str, Any]:
    """A widget's key and callback. `changes` turns its value into settings; by default it is the setting `name`."""
    key = widget_key(name)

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


def several(
    name: str,
    label: str,
    options: list[str],
    meaning: str,
    *,
    typed: bool = False,
    chosen: list[str] | None = None,
    changes: Changes | None = None,
) -> None:
    """A setting that is a list of names or values. `typed` ones need not be among the options."""
    chosen = chosen or list(getattr(session.settings(), name))
    st.multiselect(
        label,
        list(dict.fromkeys([*options, *chosen])),
        chosen,
        help=meaning,
        placeholder="None",
        accept_new_options=typed,
        **bound(name, changes),
    )
