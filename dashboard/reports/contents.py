"""The workbook's tables: the leader's, those of `raterscope fit`, and those that only some ratings give."""

from collections.abc import Iterator

import pandas as pd

from dashboard.reports.privacy import in_alias_order
from dashboard.reports.tables import TABLES, output_table, summary
from dashboard.reports.workbook import Tables
from hrm_engine import Ratings, Review, item_agreement, rater_agreement
from hrm_engine.classical import engines
from hrm_engine.classical.daily import daily_sheet
from hrm_engine.classical.tables import references
from hrm_engine.drift.flags import changes
from hrm_engine.drift.trends import rater_trends
from hrm_engine.drift.validity import pool_trends
from hrm_engine.monitoring import profile
from hrm_engine.monitoring.today import day_list, today
from hrm_engine.monitoring.verdicts import compare_verdicts
from hrm_engine.psychometrics.outlook import second_read_outlook

Named = Iterator[tuple[str, str, pd.DataFrame]]  # a sheet's name, what it holds, and its table


def review_tables(review: Review, standings: pd.DataFrame, hidden: bool = False) -> Tables:
    """`standings` is `profile.standings`. Say `hidden` if the review has aliases, so that no order gives one away."""
    rest = [*_raters(review, standings), *_classical(review.fit.ratings), *_over_time(review)]
    ordered = [(name, about, in_alias_order(rows) if hidden else rows) for name, about, rows in rest]
    return {name: (about, rows) for name, about, rows in [*_leader(review), *ordered, *_model(review, hidden)]}


def prepare(ratings: Ratings) -> None:
    """Make the workbook's own tables that need no fit. The engine remembers them for `review_tables`."""
    list(_classical(ratings))


def _leader(review: Review) -> Named:
    found = review.rescoring
    yield "today", "The raters to see and to watch, most urgent first", day_list(today(review))
    yield "rescoring", "The responses to reread within the budget", found.top(found.budget)
    yield "backreading", "Each rater's papers to go over, by item", profile.backreading(review, None)


def _raters(review: Review, standings: pd.DataFrame) -> Named:
    yield "standing", "Each rater's verdict and gap to co-readers, by item", standings
    yield "scores", "Each rater's scores beside the typical rater's on the same work", profile.score_table(review, None)
    yield "boundaries", "Advice for each boundary between two scores", profile.boundary_table(review, None)
    yield "outlook", "What each share of second reads would buy", second_read_outlook(review)
    yield "verdicts", "The model's verdict beside that of fixed cut-offs", compare_verdicts(review)


def _classical(ratings: Ratings) -> Named:
    yield "daily", "Reads, frequencies and agreement against targets, by rater and day", daily_sheet(ratings, "rater")
    if len(ratings.labels("team")):
        yield "daily_teams", "The same by team", daily_sheet(ratings, "team")
    yield "daily_items", "The same by item", daily_sheet(ratings, "item")
    yield "item_agreement", "Agreement between each item's readers", item_agreement(ratings)
    for against in references(ratings):
        if against != "second":
            yield against, f"Each rater's agreement with the {against} scores", rater_agreement(ratings, against)
    if engines.has_engines(ratings):
        yield "engines", "Each engine's agreement with the people", engines.engine_table(ratings)
        yield "engine_subgroups", "The same by subgroup of examinees", engines.engine_subgroups(ratings)
        yield "engine_differences", "Engines against each other", engines.engine_differences(ratings)


def _over_time(review: Review) -> Named:
    drift = review.drift
    if drift.items:
        trends = pd.concat([rater_trends(drift, item) for item in drift.items], ignore_index=True)
        yield "changes", "Each rater who has changed, and where they are now", changes(drift)
        yield "drift", "Each rater's leniency and precision by period", trends
        yield "pool_drift", "The pool against the validity papers, by period", pool_trends(drift)


def _model(review: Review, hidden: bool) -> Named:
    for name, table in TABLES.items():
        yield name, table.about, output_table(review, name, hidden=hidden)
    facts = summary(review)
    for part in ("counts", "settings"):
        facts |= {f"{part}.{name}": value for name, value in facts.pop(part).items()}
    values = pd.Series(list(facts.values()), dtype=object)
    yield "summary", "The fit and its settings", pd.DataFrame({"name": list(facts), "value": values})
