"""A question about a file, with a button for each answer."""

from typing import Literal

import streamlit as st

from dashboard.text import plain
from hrm_engine.errors import InputError
from hrm_engine.ratings.reader.ambiguity import Ambiguity, Choice
from hrm_engine.settings import Settings


def ask(error: InputError, settings: Settings, key: str = "settle") -> Settings | None:
    """Show a refusal or a question. Returns `settings` with the answer in them on the run in which one is chosen.

    The message may quote names, so the caller sees to it that they are not hidden.
    """
    if not isinstance(error, Ambiguity):
        st.error(plain(error), title="These ratings cannot be read yet", icon=":material/error:")
        return None
    answer = None
    with st.card("One question about the file", icon=":material/help:", height="content"):
        st.markdown(plain(error.question))
        for at, choice in enumerate(error.choices):
            for item, words in choice.changes.get("scales", {}).items():  # the order of words is the user's to write
                choice = Choice("Use this order", {"scales": {item: st.text_input(choice.label, words)}})
            kind: Literal["primary", "secondary"] = "secondary" if at or "columns" not in choice.changes else "primary"
            # A second click must not answer the next question, so each has buttons of its own.
            if st.button(plain(choice.label), key=f"{key}_{at}_{hash(error.question)}", wrap=True, type=kind):
                answer = error.settle(settings, choice)
    return answer
