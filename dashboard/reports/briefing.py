"""The sentences that a leader's pages, the sheets and the report share. All are plain text."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from dashboard.text import counted
from hrm_engine import Review
from hrm_engine.monitoring.advice import percent
from hrm_engine.monitoring.decisions import Decisions
from hrm_engine.monitoring.rescoring import Rescoring
from hrm_engine.monitoring.today import Today
from hrm_engine.ratings import Scale

TYPICAL = (
    "The typical rater stands for the largest like-minded set of colleagues, or for the standard that validity papers "
    "or reference raters set."
)
CAUTION = "A flag is a reason to look, not a verdict: read some of the work before you act on it."
ROUNDED_TOTALS = (
    "The clearest cases come first. A fair total is rounded to the nearest total that could have been reported before "
    "it meets a cut. Have these responses reread: a fair score is an estimate, and no ground for changing a result."
)
_ITEMS_NAMED = 4


def summary(listed: Today) -> str:
    status = listed.people["status"]
    flagged, undecided, everyone = int((status == "flagged").sum()), int((status == "too_few").sum()), len(status)
    if flagged:
        return f"{flagged:,} of {counted(everyone, 'rater')} {'needs' if flagged == 1 else 'need'} a closer look."
    if undecided == everyone:
        return "No rater can be judged yet."
    return "Nobody is flagged" + (f", but {undecided:,} of {everyone:,} cannot be judged yet." if undecided else ".")


def named(rater: str) -> str:
    """A bare number would not read as somebody."""
    return f"Rater {rater}" if rater.isdigit() else rater


def in_numbers(scales: Iterable[Scale]) -> str:
    """What the numbers stand for, where scores are words."""
    keys = {
        ", ".join(f"{label} is {point:g}" for label, point in zip(scale.labels, scale.points, strict=True)): None
        for scale in scales
        if any(map(str.isalpha, "".join(scale.labels)))
    }
    return f"In numbers, {'; or '.join(keys)}." if keys else ""


def roughly(count: float) -> str:
    """An expected count, with no more than two digits once it is in the thousands."""
    return f"{count if count < 1000 else float(f'{count:.2g}'):,.0f}"


def covering(review: Review) -> str:
    """The days that the ratings are from, if they say."""
    labels = review.drift.periods.labels
    return " to ".join(dict.fromkeys(labels[:1] + labels[-1:]))


def sureness(probability: float) -> str:
    return "over 99%" if probability > 0.99 else percent(probability)


def on_items(concern: Any) -> str:
    """For a row of `Today.concerns`."""
    return f"on {concern.items}" if concern.item_count <= _ITEMS_NAMED else f"on {concern.item_count} items"


def size(concern: Any) -> str:
    return (
        f"Changes about {roughly(concern.changed)} of {counted(concern.n, 'score')} ({concern.points:.2f} points on "
        f"average). {concern.certainty} ({sureness(concern.probability)})."
    )


def no_list(found: Rescoring) -> str:
    """Why there is nothing to reread, or "" if there is."""
    if not len(found):
        return (
            "There is no list. It needs raters with ids, some second reads, responses that vary in quality, and "
            "responses that no leader has backread yet."
        )
    if found.wrong < 0.5:
        return f"Nothing needs rereading: none of the {len(found):,} reported scores is likely to be a point off."
    return ""


def catch(found: Rescoring, rereads: int) -> str:
    caught = found.catches(np.array([rereads])).iloc[0].map(roughly)
    return (
        f"About {roughly(found.wrong)} of {counted(len(found), 'reported score')} are a point or more off. Rereading "
        f"the first {rereads:,} on this list should find about {caught['listed']} of them, against "
        f"{caught['discrepant']} by taking the widest gaps between readers and {caught['random']} at random."
    )


def left_off(found: Rescoring) -> str:
    reasons = {"that a leader has backread": found.backread, "that second reads cannot check": found.unchecked}
    parts = [f"{counted(count, 'response')} {reason}" for reason, count in reasons.items() if count]
    return f"Not on the list: {' and '.join(parts)}." if parts else ""


def decided(result: Decisions) -> str:
    up = int((result.changed["change"] == "up").sum())
    text = (
        f"Under fair scores the decision would differ for {len(result.changed):,} of "
        f"{counted(result.examinees, 'examinee')}: {up:,} up and {len(result.changed) - up:,} down."
    )
    return text + f" Left out for lack of a score on some item: {result.incomplete:,}." * bool(result.incomplete)
