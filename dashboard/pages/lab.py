"""Move a rater's precision and boundaries, and watch the scores and the agreement statistics follow."""

from typing import NamedTuple

import numpy as np
import streamlit as st

from dashboard import session, widgets
from dashboard.charts.rater import perception_chart, score_chart
from dashboard.parts import rater_page
from dashboard.reports.exhibits import MEASURES, Column
from dashboard.text import plain
from hrm_engine.monitoring.advice import EFFECT_NAMES, HEADLINES
from hrm_engine.monitoring.lab import Bench, practice_bench, real_rater

GAP = Column("Gap in points", "+.2f", "How much higher this rater scores on average.")
STATISTICS = {name: MEASURES.get(name, GAP) for name in ("exact", "adjacent", "gap", "kappa", "qwk", "smd")}


class Start(NamedTuple):
    bench: Bench
    key: str  # changes with the bench and the rater, so that the sliders start afresh
    rater: np.ndarray | None = None  # a real one's estimates
    verdict: str = ""  # and what the review says of them


def choose_start() -> Start:
    sources = ["A made-up rater", "A real rater"]
    source: str | None = sources[0]
    if session.source() is not None:
        kept = session.workspace().drafts  # a widget's own state does not outlast Hide names
        st.session_state.setdefault("lab_source", kept.get("lab_source", source))
        source = kept["lab_source"] = st.segmented_control("Start from", sources, required=True, key="lab_source")
    if source == sources[0]:
        scores = st.selectbox("Scale", range(2, 10), 3, lambda top: f"1 to {top}", width=110)
        return Start(practice_bench(scores), f"practice{scores}")
    review = session.require_review()
    rows = rater_page.standings(review)
    known = rows[rows["d"].notna() & (rows["shared"] >= review.settings.least_shared)]
    if known.empty:
        widgets.cannot_show("No rater has enough shared responses for an estimate. Start from a made-up rater.")
        st.stop()
    item = widgets.pick_item(known["item"].unique())
    rater = widgets.pick_rater(known.loc[known["item"] == item, "rater"])
    real = real_rater(review, item, rater)
    assert real is not None
    verdict = known.loc[(known["item"] == item) & (known["rater"] == rater), "verdict"].item()
    return Start(real[0], f"real{hash(real[1].tobytes())}", real[1], verdict)


def sliders(bench: Bench, start: np.ndarray, key: str) -> np.ndarray:
    """Boundaries are shown in score points, with the lowest and the highest level at the ends of the scale."""
    labels, offset = bench.scale.labels, bench.scale.points[0]
    step = (bench.scale.points[-1] - offset) / (len(bench.scoring.sizes) - 1)
    d, (low, high) = float(np.exp(start[0])), bench.reach
    meaning = "How well the rater tells neighbouring levels apart."
    d = st.slider("Precision d", min(0.2, d), max(10.0, d), d, 0.1, "%.1f", key=f"{key}_d", help=meaning)
    criteria = [
        st.slider(
            f"Boundary {plain(labels[k])} | {plain(labels[k + 1])}",
            offset + step * low,
            offset + step * high,
            offset + step * float(value),
            0.05 * step,
            "%.2f",
            key=f"{key}_{k}",
        )
        for k, value in enumerate(start[1:].clip(low, high))
    ]
    if criteria != sorted(criteria):
        st.caption("Boundaries cannot cross, so they are taken in rising order.")
    return np.r_[np.log(d), (np.sort(criteria) - offset) / step]


def verdict(start: Start, rater: np.ndarray) -> None:
    """Estimates are uncertain, so a real person is never given a flag here that the review withholds."""
    if start.rater is not None and np.allclose(rater, np.r_[start.rater[0], start.rater[1:].clip(*start.bench.reach)]):
        st.markdown(f"**On this item, the review says:** {start.verdict}.")
        return
    effects = start.bench.effects(rater, session.settings())
    found = " ".join(f":orange-badge[:material/flag: {EFFECT_NAMES[name]}] {HEADLINES[name]}." for name in effects)
    st.markdown(f"**A rater like this, with enough ratings, would get:** {found or ':blue-badge[No flag]'}")


def statistics(bench: Bench, rater: np.ndarray) -> None:
    own, usual = bench.agreement(rater), bench.agreement(bench.typical)
    for column, (name, (label, form, meaning)) in zip(st.columns(len(STATISTICS)), STATISTICS.items(), strict=True):
        value, typical = (
            f"{round(side[name], 2) + 0:{form}}" if np.isfinite(side[name]) else "–" for side in (own, usual)
        )
        column.metric(label, value, f"typical: {typical}", "off", delta_arrow="off", help=meaning, border=True)


top = st.container(horizontal=True, vertical_alignment="bottom")
with top:
    with st.container(width="stretch"):
        widgets.heading("Lab", "Move the sliders, and see what a habit does to scores.")
    start = choose_start()
bench, key = start.bench, start.key
starts = {} if start.rater is None else {"As they score": start.rater}
starts |= {"Typical": bench.typical} | {EFFECT_NAMES[name]: rater for name, rater in bench.presets().items()}
with st.container(horizontal=True, gap="xsmall"):
    # Buttons, not a choice: a click on the one already chosen must put the sliders back too.
    preset, clicks = st.session_state.get(key, (next(iter(starts)), 0))
    for name in starts:
        chosen = {key: (name, clicks + 1)}
        st.button(
            name, type="primary" if name == preset else "secondary", on_click=st.session_state.update, args=(chosen,)
        )
controls, lines, scores = st.columns([1, 2, 2], gap="medium")
with controls, st.container(gap=None):
    rater = sliders(bench, starts[preset], f"{key}_{clicks}")
with lines:
    figure = perception_chart(bench.perception(rater), top=0.35 * np.exp(bench.typical[0]), height=340)
    widgets.chart(figure, key="lab_lines", alt="The rater's boundaries")
with scores:
    widgets.chart(score_chart(bench.scores(rater), height=340), key="lab_scores", alt="Share of each score")
verdict(start, rater)
statistics(bench, rater)
st.caption(f"The statistics compare with a typical second reader. {rater_page.PERCEPTION_HOW}")
