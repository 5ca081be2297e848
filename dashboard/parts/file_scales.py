"""Each item's scale, its bands and the codes."""

from functools import partial
from typing import Any

import streamlit as st

from dashboard import session
from dashboard.parts.file_widgets import bound, choice, several
from dashboard.text import plain
from hrm_engine.ratings import Ratings
from hrm_engine.ratings.scales import BANDS, scale_settings, scale_text

_HALF_POINTS = {"auto": "Work it out", "keep": "Are scores", "drop": "Are slips"}
_ITEMS_SHOWN = 20


def scales_section(ratings: Ratings | None) -> None:
    """Without `ratings` this offers what may be needed to get them."""
    settings = session.settings()
    found = {item: scale_text(scale.marks or scale) for item, scale in ratings.scales.items()} if ratings else {}
    items = list(dict.fromkeys([*found, *(item for item in settings.scales if item != "*")]))
    hint = "Write a scale as `0-3`, `1-5 by 0.5` or `low < medium < high`. Grey text is the scale in use."
    with st.card("Scales and codes", caption=hint, height="content"):
        shown = items[:_ITEMS_SHOWN]
        if len(items) > _ITEMS_SHOWN:
            shown += st.multiselect(f"{len(items) - len(shown):,} more items", items[len(shown) :], placeholder="Find")
        with st.grid(5, min_column_width=170):
            every = "{:g}-{:g}".format(*settings.scale) if settings.scale else settings.scales.get("*", "")
            if len(items) != 1 or every:
                st.text_input(
                    "Every item", every, placeholder="Each its own", **bound("every", partial(_item_scale, "*"))
                )
            for item in shown:
                st.text_input(
                    f"**{plain(item)}**",
                    settings.scales.get(item, ""),
                    placeholder=found.get(item),
                    **bound(f"scale{items.index(item)}", partial(_item_scale, item)),
                )
        scales = ratings.scales.values() if ratings else ()
        ends = list(dict.fromkeys(scale.labels[end] for scale in scales for end in (0, -1)))
        with st.grid(4, min_column_width=180):
            several("codes", "Condition codes", ends, "Such as 0 for off topic. Letters need no listing.", typed=True)
            several("missing", "Missing codes", ends, "Values that mean no score. Type any that you use.", typed=True)
            choice("half_points", "Half points", _HALF_POINTS)
            several("multiple_choice", "Multiple-choice items", items, "Scored by a key, not by raters.", typed=True)
            if settings.bands or any(scale.marks or len(scale) > BANDS for scale in scales):
                meaning = "The model sees long scales in bands. Agreement uses the marks as given."
                st.number_input(
                    "Bands for the model",
                    2,
                    31,
                    settings.bands,
                    help=meaning,
                    placeholder="Work it out",
                    **bound("bands"),
                )


def _item_scale(item: str, text: str) -> dict[str, Any]:
    """`text` is kept as typed, since "1-5" and "1-5 by 1" differ in what becomes of half points."""
    others = {name: scale for name, scale in session.settings().scales.items() if name != item}
    if not (text := text.strip()):
        return {"scales": others} | ({"scale": None} if item == "*" else {})
    every = scale_settings(text, others)  # which refuses what is no scale
    return every if item == "*" else {"scales": others | {item: text}}
