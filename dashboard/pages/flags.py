"""The flag tables, the findings about whole items, and every rater's estimates."""

import streamlit as st

from dashboard import session, widgets
from dashboard.reports import briefing, figures
from dashboard.reports.tables import FLAG_GROUPS, flag_table
from dashboard.text import PRIORITY_NAMES, counted, plain
from hrm_engine.monitoring.today import today

MEANINGS = {
    "Central tendency": "Avoids both ends of the scale.",
    "Leniency and severity": "Scores higher, or lower, than the typical rater all along the scale.",
    "Range restriction": "Avoids one end of the scale.",
    "Other effects": "Low precision, extreme scores, a skipped score, one score throughout, halo, drift and bias.",
}

widgets.heading("Flags", "A flag needs an effect that is large enough to matter, and enough evidence for it.")
review = session.require_review()
everyone = session.cached(figures.rater_rows, review, None)
several_items = everyone["item"].nunique() > 1
with widgets.controls():
    item = widgets.pick_item(everyone["item"].unique(), everything=True)
raters, flags = (rows[rows["item"] == item] if item else rows for rows in (everyone, review.flags))
groups = {group: flag_table(flags, group) for group in FLAG_GROUPS}

for column, (group, rows) in zip(st.columns(len(groups)), groups.items(), strict=True):
    column.metric(group, counted(rows["rater"].nunique(), "rater"), border=True)
has_groups = len(review.fit.ratings.labels("group")) > 1
st.caption(
    f"{briefing.summary(session.cached(today, review, item, None).counts)} The tables hold every flag with a "
    f"probability of {100 * review.settings.required_probability:g}% or more, whatever its priority"
    + (f" ({100 * review.settings.bias_probability:g}% for subgroup bias)." if has_groups else ".")
)

for group, rows in groups.items():
    widgets.section(group, MEANINGS[group] + ("" if len(rows) else " **Nobody is flagged for this.**"))
    if len(rows):
        columns = {
            "rater": "Rater",
            "priority": "Priority",
            **({"item": "Item"} if several_items else {}),
            **({"effect": "Effect"} if len(FLAG_GROUPS[group]) > 1 else {}),
            "points": widgets.number("Points", help="How far the effect moves a score on average, in score points."),
            "share": widgets.percent("Changed", help="The share of this rater's scores that the effect changes."),
            "probability": widgets.probability("Probability"),
            "n": widgets.number("Ratings", 0),
            "advice": widgets.sentence("Advice"),
        }
        key = f"flags_{group.lower().replace(' ', '_')}"
        widgets.table(rows, columns, key=key, alt=plain(group), ranked=True, lines=3)

widgets.findings(review.findings[review.findings["item"].isin(["", item])] if item else review.findings)

everything = st.expander("Every rater, flagged or not", key="every_rater", on_change="rerun")
if everything.open:
    with everything:
        columns = {
            "rater": "Rater",
            "item": "Item",
            "priority": "Priority",
            "n": widgets.number("Ratings", 0),
            "leniency": widgets.number("Leniency", signed=True, help="Score points above the typical rater."),
            "d": widgets.number("Precision d", 1),
            "effects": "Flags",
            "note": widgets.sentence("Note"),
        }
        shown = raters[[*review.raters.columns, "effects"]].assign(priority=raters["priority"].map(PRIORITY_NAMES))
        widgets.table(shown, columns, key="raters", alt="Every rater's status, leniency and precision")
