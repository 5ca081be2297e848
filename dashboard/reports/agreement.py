"""The tables and sentences on agreement and on engines, for their pages and the technical report."""

import pandas as pd

from dashboard.charts.agreement import subgroup_chart
from dashboard.reports.exhibits import GROUP, ITEM, MEASURES, RATER, Column, Exhibit, measures, with_ends
from dashboard.text import counted
from hrm_engine import Ratings, Settings

AGAINST = {"second": "Second reader", "validity": "True score", "backread": "Backread", "final": "Final score"}
SHOWN = ("exact", "adjacent", "nonadjacent", "high", "low", "smd", "kappa", "qwk", "r")
NO_SECOND_READS = (
    "No response was read by two people, so a strict rater cannot be told from one who was given weaker work. Blind "
    "second reads would show how often raters agree, who scores high or low, and who is inconsistent. About 30 per "
    "rater, shared among several colleagues, is a start."
)
NO_SUBGROUPS = "Add a column group, such as each examinee's first language, to check the engines for bias."
_RESPONSES = Column("Responses", ",d", "Responses that have both scores.")
_ENGINE = Column("Engine")
_SUBGROUP_STATUS = {"flagged": "Past the limit", "ok": "Within it", "too_few": "Too small to judge"}


def item_exhibit(ratings: Ratings, items: pd.DataFrame, against: str) -> Exhibit:
    """`items` is `item_agreement`."""
    title = f"Agreement with the {AGAINST[against].lower()}, by item"
    if not items["n"].any():
        return Exhibit("item_agreement", title, NO_SECOND_READS if against == "second" else items["note"].iloc[0])
    known = [name for name in (*SHOWN, "alpha") if name in items and items[name].notna().any()]
    text = "Each response counts once, however many people read it."
    if any(scale.marks for scale in ratings.scales.values()):
        text += " Agreement is on the marks as given, not on their bands."
    columns = {"item": ITEM, "n": _RESPONSES}
    for name, column in measures(*known).items():
        columns |= with_ends(name, column) if name == "qwk" else {name: column}
    return Exhibit("item_agreement", title, text, items, columns)


def rater_exhibit(raters: pd.DataFrame) -> Exhibit:
    """`raters` is some rows of `rater_agreement`."""
    ids = {"item": ITEM} if raters["item"].nunique() > 1 else {}
    ids |= {"rater": RATER} | ({"group": GROUP} if raters["group"].nunique() > 1 else {})
    text = "A rater's figures also depend on the work that they were given, and on who else scored it."
    return Exhibit("agreement", "Agreement by rater", text, raters, ids | {"n": _RESPONSES} | measures(*SHOWN))


def engine_verdict(engine: pd.Series) -> str:
    """What follows the engine's name, from its row of `engine_table`."""
    verdicts = {
        "passes": "passes: it meets every threshold.",
        "fails": f"fails: {engine['missed']}.",
        "cannot be judged": f"cannot be judged: {engine['unchecked']}.",
    }
    sentences = [
        verdicts[engine["verdict"]],
        f"Besides, {engine['unchecked']}." if engine["missed"] and engine["unchecked"] else "",
        f"It gave {counted(engine['off_scale'], 'score')} off the scale, counted here as given."
        if engine["off_scale"]
        else "",
        f"It gave a condition code to {counted(engine['coded'], 'response')} that people scored."
        if engine["coded"]
        else "",
    ]
    return " ".join(filter(None, sentences))


def engine_exhibit(engines: pd.DataFrame, limits: Settings) -> Exhibit:
    """`engines` is some rows of `engine_table`."""
    columns = {"item": ITEM} if engines["item"].nunique() > 1 else {}
    columns |= {"rater": _ENGINE, "n": _RESPONSES}
    for name in ("qwk", "r", "exact"):
        columns |= measures(name) | {f"human_{name}": Column(f"{MEASURES[name].label}, humans", MEASURES[name].form)}
    text = (
        "Columns marked “humans” are the humans' agreement with each other. A pass needs QWK and r of at least "
        f"{limits.engine_agreement:.2f}, and less than {limits.engine_drop:.2f} under the humans'; SMD within "
        f"{limits.engine_smd:.2f}, and within {limits.subgroup_smd:.2f} in each subgroup; "
        f"{limits.engine_size:,} responses that two people read, and {limits.subgroup_size:,} responses in each "
        "subgroup. The default limits follow Williamson, Xi and Breyer (2012)."
    )
    return Exhibit("engines", "Engines beside the humans", text, engines, columns | measures("smd", "prmse"))


def subgroup_exhibit(subgroups: pd.DataFrame, limits: Settings) -> Exhibit:
    """`subgroups` is some rows of `engine_subgroups`. One item's get a chart."""
    title = "Engines by subgroup"
    if subgroups.empty:
        return Exhibit("engine_subgroups", title, NO_SUBGROUPS)
    judged, one_item = subgroups[subgroups["status"] != "too_few"], subgroups["item"].nunique() == 1
    figure = subgroup_chart(judged, limits.subgroup_smd) if len(judged) and one_item else None
    text = f"With an SMD under −{limits.subgroup_smd:.2f}, the engine marks that subgroup down against human raters."
    text += " The band is what is allowed, and lines are 95% intervals." if figure is not None else ""
    columns = ({} if one_item else {"item": ITEM}) | {"rater": _ENGINE, "subgroup": Column("Subgroup"), "n": _RESPONSES}
    columns |= measures("smd", "qwk", "exact") | {"status": Column("SMD limit")}
    rows = subgroups.assign(status=subgroups["status"].map(_SUBGROUP_STATUS))
    return Exhibit("engine_subgroups", title, text, rows, columns, figure)
