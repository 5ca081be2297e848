"""What the pages of Figures 4 to 8 share: the rows behind them, their controls and their frame."""

from collections.abc import Sequence
from math import ceil

import pandas as pd
import streamlit as st

from dashboard import session, widgets
from dashboard.reports import figures
from dashboard.text import plain
from hrm_engine import Review

PER_PAGE = 50


def rows_so_far(review: Review) -> tuple[pd.DataFrame, bool]:
    """The figures' rows, and whether the Patz model's estimates are in them yet."""
    patz = session.patz()
    return session.cached(figures.rater_rows, review, patz), patz is not None


def title(number: int) -> None:
    st.subheader(f":gray[Figure {number}] &nbsp; {figures.TITLES[number]}", anchor=False)


def show(paper: figures.PaperFigure) -> None:
    if paper.figure is None:
        widgets.cannot_show(paper.text)
        return
    key = f"figure{paper.number}"
    widgets.chart(paper.figure, key=key, alt=paper.title, how=plain(paper.text), rows=paper.rows, raters=True)


def intervals_switch() -> bool:
    return st.toggle("95% intervals", value=True, key="intervals", persist_state="session")


def pick_raters(rows: pd.DataFrame, items: Sequence[str]) -> list[str]:
    """Controls for the order of the raters and, where they are too many to name, for which of them are in view."""
    many = len(session.cached(figures.ordered_raters, rows, items)) > PER_PAGE
    order = widgets.pick("Order", figures.ORDERS, key=f"order_{many}", index=int(many))
    raters = session.cached(figures.ordered_raters, rows, items, order)
    if not many:
        return raters
    size = ceil(len(raters) / ceil(len(raters) / PER_PAGE))
    views = {
        f"{at + 1:,} to {min(at + size, len(raters)):,}": raters[at : at + size] for at in range(0, len(raters), size)
    }
    views = {f"All {len(raters):,}": raters} | views
    return views[widgets.pick("Raters", views, key="raters_in_view", index=1)]
