"""The tables on reliability and fairness, for their pages and the technical report."""

import pandas as pd

from dashboard.charts.scores import gap_chart, variance_chart
from dashboard.reports import scores
from dashboard.reports.briefing import sureness
from dashboard.reports.exhibits import ITEM, RATER, Column, Exhibit, with_ends
from hrm_engine.quality.fairness import ALL_ITEMS
from hrm_engine.quality.totals import Totals

CHARTED = 30  # rows; of more items, the chart shows the least reliable
NO_GROUPS = "This needs raters with ids, and a column with each examinee's group, such as first language."
_GAP = "How much higher, in points and beside colleagues, the rater scores this group than their other examinees."


def _without_a_lone_total(table: pd.DataFrame) -> pd.DataFrame:
    alike = len(table) == 2 and table.iloc[0, 1:].equals(table.iloc[1, 1:])
    return table.iloc[:1] if alike else table


def reliability_exhibit(table: pd.DataFrame) -> Exhibit:
    """`table` is `reliability`, here and below."""
    columns = {"item": ITEM, "responses": Column("Responses", ",d"), "reads": Column("Reads each", ".1f")}
    columns |= with_ends("reported", Column("Reliability", ".2f", "Of the mean of the reads that each response had."))
    columns["sem"] = Column("Standard error", ".2f", "Of the reported score, in points.")
    one_read = Column("With one read", ".2f", "The reliability of one read by a rater drawn from the pool.")
    columns |= with_ends("one_read", one_read) | {"sem_one_read": Column("Its standard error", ".2f")}
    return Exhibit("reliability", "Reliability by item", scores.RELIABILITY, _without_a_lone_total(table), columns)


def variance_exhibit(table: pd.DataFrame) -> Exhibit:
    known, columns = _without_a_lone_total(table).dropna(subset="one_read"), {"item": ITEM}
    for name, label in {"var_response": "The work", "var_rater": "Raters' leans", "var_residual": "The rest"}.items():
        columns |= with_ends(name, Column(label, ".3f"))
    text = (
        "The variance components of one read, in squared points. Training and adjusted scores can remove leans. The "
        "rest takes clearer rubrics or more reads."
    )
    text += f" The chart has the {CHARTED} least reliable." if len(known) > CHARTED else ""
    figure = variance_chart(known.nsmallest(CHARTED, "one_read").sort_index())
    return Exhibit("variances", "Where the variation comes from", text, known, columns, figure)


def cut_exhibit(at_cuts: pd.DataFrame, totals: Totals) -> Exhibit:
    """`at_cuts` is `cut_accuracy`."""
    title = "Accuracy and consistency at each cut"
    if at_cuts.empty:
        reason = "This needs examinees with a whole total, and second reads on each of its items."
        return Exhibit("cut_accuracy", title, reason)
    columns = {"cut": Column("Cut"), "examinees": Column("Examinees", ",d")}
    columns |= {name: Column(name.capitalize(), ".0%") for name in ("reached", "accuracy", "consistency")}
    return Exhibit("cut_accuracy", title, f"{scores.the_total(totals)} {scores.AT_A_CUT}", at_cuts, columns)


def biased_exhibit(biased: pd.DataFrame) -> Exhibit:
    """`biased` is `biased_raters`."""
    columns = {"rater": RATER, "subgroup": Column("Group")} | with_ends("gap", Column("Gap", "+.2f", _GAP))
    columns["n"] = Column("In the group", ",d", "Examinees whom a colleague also scored.")
    columns |= {"n_rest": Column("Others", ",d"), "sure": Column("How sure")}
    columns |= {"on": Column("On")} if (biased["item"] != ALL_ITEMS).any() else {}
    rows = biased.assign(on=biased["item"].replace(ALL_ITEMS, "All items")).drop(columns="item")
    rows["sure"] = rows["probability"].map(sureness)
    return Exhibit("biased", "Raters who probably mark a group differently", "", rows, columns, ranked=True)


def gap_exhibit(rows: pd.DataFrame) -> Exhibit:
    """`rows` are those of `subgroup_gaps` for one subgroup, on one item or on all."""
    text = "Below zero, a rater is harder on this group than on their other examinees. Lines are 95% intervals."
    title = f"Each rater's gap for the group {rows['subgroup'].iloc[0]}"
    return Exhibit("subgroup_gaps", title, text, rows, figure=gap_chart(rows))
