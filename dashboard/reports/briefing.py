"""The sentences that a leader's pages, the sheets and the report share. All are plain text."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from dashboard.text import counted
from hrm_engine import Review
from hrm_engine.monitoring.advice import percent
from hrm_engine.monitoring.people import Counts
from hrm_engine.monitoring.today import METHOD_NOTES
from hrm_engine.ratings import Scale

TYPICAL = (
    "The typical rater stands for the largest like-minded set of colleagues, or for the standard that validity papers "
    "or reference raters set."
)
CAUTION = "A flag is a reason to look, not a verdict: read some of the work before you act on it."
PRIORITY_MEANINGS = {
    "act": "Sure, large enough to matter, and standing out from this pool.",
    "watch": "An effect that is smaller, less sure, common in this pool, or past.",
    "too_few": "No flag, and too little evidence to clear them.",
    "ok": "More likely than not to have no effect that matters.",
}
NOT_CONVERGED = "The fit did not converge: treat the results with care."
_FIRST = ("scattered_pool", "unreliable")
_ITEMS_NAMED = 4


def summary(counts: Counts) -> str:
    """The one sentence about the pool: on Today and Flags, in the report, and from the command line."""
    if counts.too_few == counts.raters:
        return "No rater can be judged yet."
    everyone = counted(counts.raters, "rater")
    first = f"{counts.act:,} of {everyone} to see" if counts.act else f"Nobody to see among {everyone}"
    others = {"to watch": counts.watch, "not yet certain": counts.too_few, "with no flag": counts.ok}
    rest = ", ".join(f"{number:,} {words}" for words, number in others.items() if number)
    return f"{first}; {rest}." if rest else f"{first}."


def split_findings(findings: pd.DataFrame) -> tuple[list[str], pd.DataFrame, pd.DataFrame]:
    """What a leader must know before the list, the other findings, and the notes on method."""
    first, note = findings["kind"].isin(_FIRST), findings["kind"].isin(METHOD_NOTES)
    return list(findings.loc[first, "text"].unique()), findings[~first & ~note], findings[note]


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


def points(concern: Any) -> tuple[str, str]:
    """A concern's size, and what kind of size it is. A drift's is how far off the rater is now, and no average."""
    kind = "on average"
    if concern.effect == "drift":
        kind = (
            "of added error" if not concern.direction else "off before" if concern.state == "recovered" else "off now"
        )
    return f"{concern.points:.2f} points", kind


def size(concern: Any) -> str:
    return (
        f"Changes about {roughly(concern.changed)} of {counted(concern.n, 'score')} ({' '.join(points(concern))}). "
        f"{concern.certainty} ({sureness(concern.probability)})."
    )
