"""The plan for second reads and what each share of them would buy, as tables with their sentences."""

import pandas as pd

from dashboard.reports.exhibits import Column, Exhibit
from dashboard.text import counted
from hrm_engine.psychometrics.planning import LINK, MIX, SETTLE, SPREAD

OUTLOOK = "What each share of second reads would buy"
_PURPOSES = {
    LINK: "link groups that share no response",
    SETTLE: "settle verdicts that are not yet certain",
    MIX: "give fixed pairs other partners",
    SPREAD: "go to those with the fewest second reads",
}
_OUTLOOK = {
    "share": Column("Read twice", ".0%"),
    "reads": Column("Second reads", ",d", "For as many responses as these ratings hold."),
    "compared": Column("Per rater", ",d", "The median rater's responses, on all items, that a colleague reads too."),
    "reported": Column("Reliability", ".2f", "Of the reported score: the mean of a response's reads."),
    "sem": Column("SEM", ".2f", "The standard error of the reported score, in points."),
    "lenient": Column("Lenient: caught", ".0%", "The chance of a flag on a rater who is this lenient, or severe."),
    "drift": Column("Drifting: caught", ".0%", "The chance of a drift flag on one who moves this far halfway through."),
}


def plan_exhibit(plan: pd.DataFrame) -> Exhibit:
    """`plan` is `plan_reads`."""
    title = "Who should read with whom"
    if plan.empty:
        return Exhibit("plan", title, "No two people score the same item, so there is nobody to pair.")
    spent = plan.groupby("reason", sort=False)["reads"].sum()
    parts = (f"{reads:,} {_PURPOSES[reason]}" for reason, reads in spent.items())
    uses = "; ".join(parts) if len(spent) > 1 else f"all {_PURPOSES[spent.index[0]]}"
    text = (
        f"Of {counted(spent.sum(), 'second read')}, {uses}. Give each pair the same responses, weak and strong alike, "
        "and hide the first score from the second reader."
    )
    columns = {"rater": Column("First reader"), "partner": Column("Second reader"), "reads": Column("Responses", ",d")}
    columns |= {"items": Column("Items")} if plan["items"].nunique() > 1 else {}
    rows = plan.assign(reason=plan["reason"].str.capitalize())
    return Exhibit("plan", title, text, rows, columns | {"reason": Column("Mainly to")}, ranked=True)


def outlook_exhibit(outlook: pd.DataFrame, size: float, item: str | None = None) -> Exhibit:
    """`outlook` is `second_read_outlook` for that `size`. Without an `item` this shows its last: the total."""
    rows = outlook[outlook["item"] == (item or outlook["item"].iloc[-1])] if len(outlook) else outlook
    if rows.empty:
        return Exhibit("outlook", OUTLOOK, "This is worked out from second reads, and there are too few so far.")
    text = (f"Reliability is for “{rows['item'].iloc[0]}”. " if outlook["item"].nunique() > 2 else "") + (
        f"The chances are approximate. They are for a rater with the median workload who is {size:g} of a score step "
        "(or band) off, over as much work as these ratings hold, and they leave validity papers out."
    )
    return Exhibit("outlook", OUTLOOK, text, rows, _OUTLOOK)
