"""The named output tables. `raterscope fit`, the pages, the report and the workbook all take them from here."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, NamedTuple

import pandas as pd

import hrm_engine
from dashboard.reports.privacy import in_alias_order
from dashboard.text import PRIORITY_NAMES
from hrm_engine import Ratings, Review, reliability
from hrm_engine.monitoring.advice import EFFECT_NAMES
from hrm_engine.monitoring.today import today
from hrm_engine.psychometrics.planning import usual_budget
from hrm_engine.quality.fairness import subgroup_gaps
from hrm_engine.quality.rereads import rereads_of


class OutputTable(NamedTuple):
    about: str
    build: Callable[[Review], pd.DataFrame]
    ranked: bool = False  # the rows are in the order of some measure, which gives no alias away


def prepare_tables(ratings: Ratings) -> None:
    """Do the slow work that needs no fit. The engine remembers it."""
    for make in (rereads_of, reliability, subgroup_gaps, hrm_engine.rater_agreement):
        make(ratings)


def _of_ratings(make: Callable[[Ratings], pd.DataFrame]) -> Callable[[Review], pd.DataFrame]:
    return lambda review: make(review.fit.ratings)


def _plan(review: Review) -> pd.DataFrame:
    if review.fit.ratings.anonymous:
        return pd.DataFrame(columns=["rater", "partner", "reads"])
    return hrm_engine.plan_reads(review, usual_budget(review))


TABLES = {
    "people": OutputTable("Each person's priority and advice, most urgent first", attrgetter("people"), ranked=True),
    "raters": OutputTable("Each rater's precision, leniency and status, by item", attrgetter("raters")),
    "criteria": OutputTable("Each rater's boundaries between scores", attrgetter("criteria")),
    "flags": OutputTable("Each flag, with its priority, size, probability and advice", attrgetter("flags")),
    "findings": OutputTable("Findings about a whole item or the design", attrgetter("findings")),
    "items": OutputTable("Item parameters and class sizes", attrgetter("fit.items")),
    "examinees": OutputTable(
        "Each examinee's proficiency, and total as reported and adjusted", attrgetter("examinees")
    ),
    "responses": OutputTable("Each response's reported, adjusted and fair score", attrgetter("responses")),
    "rereads": OutputTable("Responses, in the order to reread them", attrgetter("rereads"), ranked=True),
    "decisions": OutputTable(
        "Examinees whom the cut scores would place otherwise", attrgetter("decisions"), ranked=True
    ),
    "reliability": OutputTable("Variances and reliability, by item and for the total", _of_ratings(reliability)),
    "fairness": OutputTable("Each rater's gap between subgroups of examinees", _of_ratings(subgroup_gaps)),
    "plan_reads": OutputTable("Who should read with whom, for ten second reads a person", _plan),
    "agreement": OutputTable("Each rater's agreement with other reads", attrgetter("agreement")),
    "excluded": OutputTable("Ratings left out, with their rows and reasons", attrgetter("fit.ratings.excluded")),
    "patz": OutputTable("Precision and severity under the Patz model", attrgetter("fit.patz")),
}

# The flag tables of a review, by the effects in each. The last takes whatever the others leave.
FLAG_GROUPS = {
    "Central tendency": ["central_tendency"],
    "Leniency and severity": ["lenient", "severe"],
    "Range restriction": ["range_restriction"],
}
FLAG_GROUPS["Other effects"] = [
    effect for effect in EFFECT_NAMES if not any(effect in group for group in FLAG_GROUPS.values())
]


def output_table(review: Review, name: str, *, hidden: bool = False) -> pd.DataFrame:
    """One of `TABLES`. Say `hidden` if the review has aliases for names, so that the rows' order gives none away."""
    table = TABLES[name].build(review)
    return in_alias_order(table) if hidden and not TABLES[name].ranked else table


def flag_table(flags: pd.DataFrame, group: str) -> pd.DataFrame:
    """The flags of one of `FLAG_GROUPS`, most urgent and then largest first, with plain names."""
    chosen = flags[flags["effect"].isin(FLAG_GROUPS[group])]
    chosen = chosen.sort_values(["priority", "points", "rater"], ascending=[True, False, True])
    return chosen.assign(effect=chosen["effect"].map(EFFECT_NAMES), priority=chosen["priority"].map(PRIORITY_NAMES))


def summary(review: Review) -> dict[str, Any]:
    """What summary.json holds. `traits` is the choice that was made, where the setting may say auto."""
    fit = review.fit
    return {
        "ratings": len(fit.ratings),
        "excluded": len(fit.ratings.excluded),
        "fitted": int(fit.ratings.independent.sum()),
        "log_likelihood": fit.log_likelihood,
        "converged": bool(fit.converged),
        "gradient": float(fit.estimates.gradient),
        "traits": fit.traits,
        "flags": len(review.flags),
        "counts": today(review).counts._asdict(),
        "settings": review.settings.to_dict(),
        "version": hrm_engine.__version__,
    }
