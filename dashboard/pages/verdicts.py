"""The model's verdict beside that of fixed cut-offs, with the reason wherever they differ."""

import streamlit as st

from dashboard import session, widgets
from dashboard.charts.verdicts import verdict_chart
from dashboard.parts import agreement_pages
from dashboard.parts.agreement_pages import columns
from dashboard.text import counted, plain
from hrm_engine.classical.reads import rated_items
from hrm_engine.monitoring.advice import EFFECT_NAMES
from hrm_engine.monitoring.verdicts import REASONS, compare_verdicts

COUNTS = {
    "same": "Both, same effect",
    "different": "Both, other effect",
    "model_only": "Only the model",
    "cutoffs_only": "Only the cut-offs",
    "neither": "Neither",
}
SECTIONS = {
    "model_only": "Flagged only by the model",
    "different": "Flagged by both, for different things",
    "cutoffs_only": "Flagged only by the cut-offs",
    "same": "Flagged by both",
}

widgets.heading("Verdicts", "Whom the model flags, whom the usual spreadsheet cut-offs flag, and why they differ.")
ratings = session.require_ratings()
agreement_pages.require_rater_ids(ratings)
review = session.require_review()
item = widgets.pick_item(rated_items(ratings))
verdicts = session.cached(compare_verdicts, review)
verdicts = verdicts[verdicts["item"] == item]
if not verdicts["n"].any():
    agreement_pages.show_without_second_reads(ratings, item)
    st.stop()
verdicts = agreement_pages.pick_group(ratings, item, verdicts)

for column, (outcome, label) in zip(st.columns(len(COUNTS)), COUNTS.items(), strict=True):
    column.metric(label, f"{(verdicts['outcome'] == outcome).sum():,}", border=True)
limits = ratings.settings
widgets.chart(
    verdict_chart(verdicts, limits.smd_cutoff, limits.qwk_cutoff),
    key="verdicts",
    alt="Each rater's SMD and QWK, coloured by the model's verdict",
    how=f"The cut-offs flag every rater outside the shaded box (SMD past {limits.smd_cutoff:.2f} or QWK under "
    f"{limits.qwk_cutoff:.2f}), and those whose scores spread less than {limits.sd_ratio_cutoff:.2f} times as widely "
    "as their second readers'. The model also weighs how many responses there are and who else read them.",
    rows=verdicts,
    raters=True,
)

shown = {"rater": "Rater", "model": "Model", "cutoffs": "Cut-offs", "tested": "With a significance test"}
shown |= {"n": widgets.number("Read twice", 0)} | columns("smd", "qwk", "sd_ratio")
verdicts = verdicts.assign(tested=verdicts["effect_tested"].map(EFFECT_NAMES | {"": "No flag"}))
for outcome in filter(set(verdicts["outcome"]).__contains__, SECTIONS):
    st.subheader(SECTIONS[outcome], anchor=False)
    for reason, rows in verdicts[verdicts["outcome"] == outcome].groupby("reason"):
        st.markdown(f"**{counted(len(rows), 'rater')}.** {plain(REASONS[reason])}")
        widgets.table(rows, shown, key=f"{outcome}_{reason}", alt=SECTIONS[outcome], downloadable=False)
