"""The plain-text sentences about rereads, cut scores, reliability and fairness that pages and reports share."""

import numpy as np
import pandas as pd

from dashboard.reports.briefing import roughly
from hrm_engine import Ratings
from hrm_engine.quality.fairness import biased_raters
from hrm_engine.quality.model import quality_of
from hrm_engine.quality.rereads import Rereads
from hrm_engine.quality.totals import Totals
from hrm_engine.wording import counted, quoted

WRONG = "A score is off if it is more than half a step of the scale from what a large panel would give on average."
ROUNDED_TOTALS = (
    "The adjusted total has the readers' leans taken out and nothing else, and a leader's backread stands. It is "
    "rounded to the nearest total that could have been reported before it meets a cut. The clearest cases come first: "
    "have them reread before you change a result."
)
RELIABILITY = (
    "Reliability is the share of the variation in scores that comes from the work, and not from who read it. It "
    "counts raters' leans as error, and says nothing of how examinees would do on another task."
)
AT_A_CUT = (
    "Accuracy is the share of examinees who are on the side of the cut where a large panel would put them. "
    "Consistency is the share who would stay on the same side if other raters scored them again."
)
FAIRNESS = (
    "Each rater is compared with colleagues on the same responses, so a real difference between groups does not count, "
    "and neither does being strict with everyone. A bias that the whole pool shares cannot be seen this way."
)


def no_list(found: Rereads) -> str:
    """Why there is nothing to reread, or "" if there is."""
    if not len(found):
        return "There is no list. It needs some second reads by people, and responses that no leader has backread yet."
    if found.wrong < 0.5:
        return f"Nothing needs rereading: none of the {len(found):,} reported scores is likely to be off."
    return ""


def catch(found: Rereads, rereads: int) -> str:
    caught = found.catches(np.array([rereads])).iloc[0].map(roughly)
    return (
        f"About {roughly(found.wrong)} of {counted(len(found), 'reported score')} are more than half a step off. "
        f"Rereading the first {rereads:,} on this list should find about {caught['listed']} of them, against "
        f"{caught['discrepant']} by taking the widest gaps between readers and {caught['random']} at random."
    )


def left_off(found: Rereads) -> str:
    reasons = {
        "that a leader has backread": found.backread,
        "that no person read, or whose item has no second reads": found.unchecked,
    }
    parts = [f"{counted(count, 'response')} {reason}" for reason, count in reasons.items() if count]
    return f"Not on the list: {', and '.join(parts)}." if parts else ""


def the_total(totals: Totals) -> str:
    """Which items the total adds up, and its range."""
    low, high = totals.span
    some = f"each examinee's {counted(totals.length, 'score')} among " if totals.length < len(totals.items) else ""
    return f"The total of {some}{quoted(totals.items, 4 if some else 16)} runs from {low:g} to {high:g}."


def decided(totals: Totals) -> str:
    responses = totals.responses
    if responses.ratings.anonymous or not responses.quality.variances.known[totals.chosen].any():
        return f"{the_total(totals)} It cannot be adjusted: that needs raters with ids, and some second reads."
    changed, up = len(totals.decisions), int((totals.decisions["change"] == "up").sum())
    who, cuts = f"{changed:,} of" if changed else "none of the", " or ".join(f"{cut:g}" for cut in totals.cuts())
    text = (
        f"{the_total(totals)} With their readers' leans taken out, the decision at {cuts} would differ for {who} "
        f"{counted(int(totals.whole.sum()), 'examinee')}"
    )
    text += f": {up:,} up and {changed - up:,} down." if changed else "."
    return text + (f" Left out for lack of a whole total: {totals.incomplete:,}." if totals.incomplete else "")


def reliable(table: pd.DataFrame) -> str:
    """For the table of `reliability`."""
    items, total = table.iloc[:-1].dropna(subset="reported"), table.iloc[-1]
    if items.empty:
        return "Reliability needs second reads: have some responses read independently by two people."
    parts = []
    if pd.notna(total["reported"]):
        parts.append(
            f"The reported {'total' if len(table) > 2 else 'score'} has a reliability of {total['reported']:.2f} "
            f"({total['reported_low']:.2f} to {total['reported_high']:.2f}), with a standard error of "
            f"{total['sem']:.2f} points. With one read it is {total['one_read']:.2f}."
        )
    if len(table) > 2:
        ends = dict.fromkeys(f"{end:.2f}" for end in items["reported"].agg(["min", "max"]))
        parts.append(f"Single items reach {' to '.join(ends)}.")
    if missing := list(table["item"].iloc[:-1].drop(items.index)):
        parts.append(f"Second reads are lacking for {quoted(missing, 4)}.")
    return " ".join(parts)


def fair(gaps: pd.DataFrame, ratings: Ratings) -> str:
    """For the table of `subgroup_gaps`."""
    raters, smallest = len(np.unique(quality_of(ratings).design.cell_rater)), ratings.settings.smallest_group
    judged, biased = gaps.dropna(subset="probability")["rater"].nunique(), biased_raters(gaps)["rater"].nunique()
    needs = (
        f"A rater must share {smallest:,} examinees of a group and {smallest:,} others, and not nearly all of them "
        "with one partner."
    )
    if not judged:
        return f"Nobody can be checked yet. {needs}"
    checked = f"of the {counted(judged, 'rater')} who can be checked"
    verb = "probably marks" if biased == 1 else "probably mark"
    found = f"{biased:,} {checked} {verb}" if biased else f"None {checked} is shown to mark"
    rest = f" The other {raters - judged:,} cannot be checked yet. {needs}" if raters > judged else ""
    return f"{found} a group of examinees differently from colleagues.{rest}"
