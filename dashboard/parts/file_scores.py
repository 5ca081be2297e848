"""Each item's scale, the codes, and which raters are engines or one person."""

from functools import partial
from typing import Any

import streamlit as st

from dashboard import session
from dashboard.parts.file_settings import bound, choice, several
from dashboard.text import natural_order, plain
from hrm_engine.ratings import Ratings
from hrm_engine.ratings.identity import alike
from hrm_engine.ratings.scales import parse_scale, scale_text

_HALF_POINTS = {"auto": "Work it out", "keep": "Are scores", "drop": "Are slips"}
_ITEMS_SHOWN = 20


def scores_section(ratings: Ratings | None) -> None:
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
                st.text_input("Every item", every, placeholder="Each its own", **bound("every", _every_scale))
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


def _item_scale(item: str, text: str) -> dict[str, Any]:
    scales = {name: scale for name, scale in session.settings().scales.items() if name != item}
    return {"scales": scales | ({item: scale_text(parse_scale(text))} if text.strip() else {})}


def _every_scale(text: str) -> dict[str, Any]:
    return {"scale": None} | _item_scale("*", text)


def raters_section(ratings: Ratings | None) -> None:
    settings = session.settings()
    raters = session.cached(_raters, ratings) if ratings else []
    with st.card("Raters", height="content"):
        meaning = "Engines and language models are no part of the typical rater, and may score between points."
        several("engines", "Scoring engines", raters, meaning, typed=not raters)
        offered = (session.cached(_spellings, ratings) if ratings else {}) | settings.merge
        if len(offered) > len(settings.merge) + 1:
            merged = settings.replace(merge=offered)
            st.button("Merge all that differ only in case or spaces", on_click=session.set_settings, args=(merged,))
        for at, (spelling, name) in enumerate(sorted(offered.items())[:40]):
            st.checkbox(
                f"**{plain(spelling)}** is the same person as **{plain(name)}**",
                spelling in settings.merge,
                **bound(f"merge{at}", partial(_merged, spelling, name)),
            )


def _raters(ratings: Ratings) -> list[str]:
    """An engine that is not known as one may have lost all its ratings."""
    return natural_order({*ratings.labels("rater"), *ratings.excluded["rater"].cat.categories} - {""})


def _spellings(ratings: Ratings) -> dict[str, str]:
    return alike(ratings.table["rater"].array)


def _merged(spelling: str, name: str, same: bool) -> dict[str, Any]:
    others = {other: to for other, to in session.settings().merge.items() if other != spelling}
    return {"merge": others | ({spelling: name} if same else {})}
