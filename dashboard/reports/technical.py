"""The technical report: the rater chapter that a reviewer expects, as one HTML file that opens offline."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import pandas as pd
from plotly.offline import get_plotlyjs

import hrm_engine
from dashboard.charts import theme
from dashboard.reports import agreement, briefing, facets, figures, model_text, planning, scores, soundness
from dashboard.reports.exhibits import GROUP, ITEM, RATER, Column, Exhibit, with_interval
from dashboard.reports.methods import REFERENCE, methods
from dashboard.reports.privacy import in_alias_order
from dashboard.reports.rendering import render, written
from dashboard.text import PRIORITY_NAMES, counted
from hrm_engine import Review
from hrm_engine.classical import engines
from hrm_engine.classical.tables import design_table, references, score_distribution
from hrm_engine.model.stages import Progress, no_progress
from hrm_engine.monitoring.advice import EFFECT_NAMES
from hrm_engine.monitoring.today import said_once, today
from hrm_engine.psychometrics.outlook import USUAL_SIZE, second_read_outlook
from hrm_engine.quality.fairness import ALL_ITEMS, biased_raters, subgroup_gaps
from hrm_engine.quality.reliability import cut_accuracy
from hrm_engine.ratings.receipt import receipt

TECHNICAL = "technical_report.html"
MOST_ROWS = 1000  # of a table; the report says where it stops
FOLDED_FROM = 40  # rows from which a table waits behind a click
MOST_ITEMS = 16  # that figures show
MOST_GROUPS = 6  # of raters or of examinees, that get a figure each
REFERENCES = [
    REFERENCE,
    "Williamson, D. M., Xi, X., & Breyer, F. J. (2012). A framework for evaluation and use of automated scoring. "
    "Educational Measurement: Issues and Practice, 31(1), 2–13.",
]
METHODS = [
    "Agreement is on the scores as given, between independent reads by different people. SMD is the mean difference "
    "over the root of the mean of the two variances. Kappa's and QWK's weights follow the scale, not the scores seen.",
    "Reliability comes from a linear mixed model for each item, with random effects of response and rater, fitted by "
    "restricted maximum likelihood. The total allows for what one reader's scores on several traits have in common.",
    "The facets model is the many-facet Rasch model with each item's own steps and a normal distribution of examinees, "
    "fitted by marginal maximum likelihood. Infit and outfit average each rating's squared residual over the "
    "examinee's posterior distribution.",
]
_CONFIG = theme.CONFIG | {"displayModeBar": False}

Parts = Iterator[Exhibit | str]  # text alone is a paragraph


def technical_html(review: Review, title: str, hidden: bool = False, progress: Progress = no_progress) -> str:
    """`title` names the ratings. Say `hidden` if the review has aliases, so that the rows' order gives none away."""
    sections = {}
    for done, (name, parts) in enumerate(SECTIONS.items()):
        progress(done / len(SECTIONS), f"Writing: {name}")
        sections[name] = [_laid_out(part, hidden) for part in parts(review)]
    return render(
        "technical.html",
        title="Names hidden" if hidden else title,
        sections={name: parts for name, parts in sections.items() if parts},
        converged=review.fit.converged,
        plotly=get_plotlyjs(),
        config=_CONFIG,
        folded_from=FOLDED_FROM,
    )


def _laid_out(part: Exhibit | str, hidden: bool) -> dict[str, Any]:
    """Cells as text, and a figure as Plotly's JSON, in which no tag can end the script that holds it."""
    exhibit = Exhibit("", "", part) if isinstance(part, str) else part
    rows = in_alias_order(exhibit.rows) if hidden and exhibit.columns and not exhibit.ranked else exhibit.rows
    cells = [
        [written(value, _no_negative_zero(column.form)) for value in rows[name].iloc[:MOST_ROWS]]
        for name, column in exhibit.columns.items()
    ]
    figure = exhibit.figure.to_json() if exhibit.figure else ""
    return {"exhibit": exhibit, "cells": list(zip(*cells, strict=True)), "figure": figure}


def _no_negative_zero(form: str) -> str:
    return form.replace(",d", ",.0f").replace(".", "z.").replace(",z", "z,")


def _summary(review: Review) -> Parts:
    ratings, found, counts = review.fit.ratings, receipt(review.fit.ratings), today(review).counts
    yield (
        f"{counted(counts.raters - counts.engines, 'score slot' if ratings.anonymous else 'rater')}"
        f"{' and ' + counted(counts.engines, 'engine') if counts.engines else ''} gave "
        f"{counted(found.used, 'rating')} on {counted(len(ratings.scales), 'item')}, to "
        + (f"the work of {counted(found.examinees, 'examinee')}." if found.examinees else "validity papers alone.")
        + "".join(f" Left out, {row.reason}: {row.ratings:,}." for row in found.left_out.itertuples())
    )
    yield from briefing.split_findings(review.findings)[0]
    table = hrm_engine.reliability(ratings)
    reads = table["reads"].iloc[:-1].mean()
    yield (f"A response had {reads:.1f} reads on average. " if reads > 0 else "") + scores.reliable(table)
    if not ratings.anonymous:
        yield briefing.summary(counts)


def _design(review: Review) -> Parts:
    ratings = review.fit.ratings
    rows = design_table(ratings)
    columns = {"item": ITEM, "scale": Column("Scale"), "raters": Column("Raters", ",d")}
    columns |= {"groups": Column("Linked groups", ",d"), "responses": Column("Responses", ",d")}
    columns |= {"ratings": Column("Ratings", ",d"), "twice": Column("Read twice or more", ".0%")}
    columns |= {"papers": Column("Validity papers", ",d")} if rows["papers"].any() else {}
    columns |= {"mean": Column("Mean", ".2f"), "sd": Column("SD", ".2f")}
    text = "Raters can be compared only within a group that shared responses link."
    yield Exhibit("design", "People's independent reads, by item", text, rows, columns)

    shares = {item: score_distribution(ratings, item).set_index("score")["share"] for item in rows["item"]}
    for labels in dict.fromkeys(tuple(own.index) for own in shares.values()):
        alike = pd.DataFrame({item: own for item, own in shares.items() if tuple(own.index) == labels}).T
        columns = {"item": ITEM} | {f"score {label}": Column(label, ".1%") for label in labels}
        yield Exhibit(
            "scores", "Share of each score", "", alike.add_prefix("score ").reset_index(names="item"), columns
        )
    for findings in briefing.split_findings(review.findings)[1:]:
        for items, text in said_once(findings):
            yield f"{items}: {text}" if items and len(ratings.scales) > 1 else text


def _agreement(review: Review) -> Parts:
    ratings = review.fit.ratings
    for against in references(ratings) or ["second"]:
        yield agreement.item_exhibit(ratings, hrm_engine.item_agreement(ratings, against), against)
    raters = hrm_engine.rater_agreement(ratings).query("n > 0 and not engine")
    if len(raters) and not ratings.anonymous:
        yield agreement.rater_exhibit(raters)


def _reliability(review: Review) -> Parts:
    ratings = review.fit.ratings
    table = hrm_engine.reliability(ratings)
    if table["reported"].isna().all():
        yield scores.reliable(table)
        return
    yield soundness.reliability_exhibit(table)
    yield soundness.variance_exhibit(table)
    if ratings.settings.cut_scores:
        totals = review.totals
        yield soundness.cut_exhibit(cut_accuracy(totals), totals)
    else:
        yield "No cut score was set, so accuracy and consistency at a cut are not reported."
    if not ratings.anonymous:
        yield planning.outlook_exhibit(second_read_outlook(review), USUAL_SIZE)


def _fairness(review: Review) -> Parts:
    ratings = review.fit.ratings
    if len(ratings.labels("group")) < 2 or ratings.anonymous:
        yield f"Not checked. {soundness.NO_GROUPS}"
        return
    gaps = subgroup_gaps(ratings)
    yield f"{scores.fair(gaps, ratings)} {scores.FAIRNESS}"
    if len(biased := biased_raters(gaps)):
        yield soundness.biased_exhibit(biased)
    charted = MOST_GROUPS if len(ratings.labels("group")) > 2 else 1  # of two groups, each is the other's mirror image
    for _, rows in islice(gaps[gaps["item"] == ALL_ITEMS].groupby("subgroup"), charted):
        yield soundness.gap_exhibit(rows)


def _engines(review: Review) -> Parts:
    ratings = review.fit.ratings
    table = engines.engine_table(ratings)
    if len(table):
        for _, row in table.iterrows():
            where = f"On {row['item']}, " if len(ratings.scales) > 1 else ""
            yield f"{where}{row['rater']} {agreement.engine_verdict(row)}"
        yield agreement.engine_exhibit(table, ratings.settings)
        yield agreement.subgroup_exhibit(engines.engine_subgroups(ratings), ratings.settings)


def _raters(review: Review) -> Parts:
    rows = figures.rater_rows(review, review.fit.patz)
    items, pair = list(rows["item"].unique()), figures.best_pair(rows)
    if len(listed := review.people[review.people["priority"].isin(["act", "watch"])]):
        yield _flagged(listed)
    yield "The figures are numbered as in DeCarlo, Kim and Johnson (2011)."
    if len(items) > MOST_ITEMS:
        yield f"The figures show the first {MOST_ITEMS} of {len(items):,} items. The dashboard draws the others."
    items = items[:MOST_ITEMS]
    for paper in (
        figures.figure4(review, rows, items),
        figures.figure5(rows, items),
        *(figures.figure6(review, rows, item) for item in items),
        figures.figure7(rows, pair),
        figures.figure8(review, rows, pair),
    ):
        yield Exhibit(f"figure{paper.number}", f"Figure {paper.number}. {paper.title}", paper.text, figure=paper.figure)
    if rows["leniency"].notna().any():
        yield _estimates(rows)


def _flagged(people: pd.DataFrame) -> Exhibit:
    columns = {"rater": RATER, "priority": Column("Priority"), "effect": Column("Leading effect")}
    columns |= {"points": Column("Points", ".2f"), "sure": Column("How sure"), "items": Column("Items")}
    words = {"priority": people["priority"].map(PRIORITY_NAMES), "effect": people["effect"].map(EFFECT_NAMES)}
    words["sure"] = people["probability"].map(briefing.sureness)
    meanings = (f"{PRIORITY_NAMES[one]}: {briefing.PRIORITY_MEANINGS[one]}" for one in ("act", "watch"))
    text = " ".join([*meanings, briefing.CAUTION])
    return Exhibit("people", "Flagged raters", text, people.assign(**words), columns, ranked=True)


def _estimates(rows: pd.DataFrame) -> Exhibit:
    forms = {"d": ("d", ".2f"), "tau": ("Patz τ", ".2f"), "phi": ("Patz φ", "+z.2f")}
    first = [row for _, row in rows.iloc[:MOST_ROWS].iterrows()]
    texts = {name: pd.Series([with_interval(row, name, form) for row in first]) for name, (_, form) in forms.items()}
    columns = ({"item": ITEM} if rows["item"].nunique() > 1 else {}) | {"rater": RATER}
    columns |= {"group": GROUP} if rows["group"].max() > 1 else {}
    columns |= {"n": Column("Ratings", ",d"), "leniency": Column("Leniency", "+.2f")}
    columns |= {name: Column(label) for name, (label, _) in forms.items()} | {"effects": Column("Flags")}
    text = (
        "Leniency is in score points from the typical rater. d is the HRM-SDT's precision; τ and φ are precision and "
        "severity under the Patz model. 95% intervals are in brackets."
    )
    return Exhibit("raters", "Each rater's estimates", text, rows.assign(**texts), columns, ranked=True)


def _facets(review: Review) -> Parts:
    ratings = review.fit.ratings
    if ratings.anonymous or (ratings.table["true_level"] >= 0).all():
        return
    fitted = hrm_engine.fit_facets(ratings)
    yield facets.severity_exhibit(fitted)
    if groups := facets.groups(fitted):
        yield facets.separation_exhibit(fitted)
        yield from (facets.wright_exhibit(fitted, group) for group in groups[:MOST_GROUPS])


def _checks(review: Review) -> Parts:
    yield from model_text.check_exhibits(hrm_engine.check(review.fit))
    yield model_text.item_layer_exhibit(review.fit)


def _methods(review: Review) -> Parts:
    yield methods(review)
    yield from METHODS
    yield from REFERENCES[: 1 + bool(review.raters["engine"].any())]


SECTIONS: dict[str, Callable[[Review], Parts]] = {
    "Summary": _summary,
    "Design": _design,
    "Agreement": _agreement,
    "Reliability": _reliability,
    "Fairness": _fairness,
    "Engines": _engines,
    "Raters": _raters,
    "Facets": _facets,
    "Model checks": _checks,
    "Methods": _methods,
}
