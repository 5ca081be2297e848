"""A one-page sheet per rater. It can be handed over: it names no other rater, and no team or file."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from pathvalidate import sanitize_filename

from dashboard.reports.briefing import covering, in_numbers
from dashboard.reports.rendering import render
from hrm_engine import Review
from hrm_engine.monitoring import profile
from hrm_engine.monitoring.standing import gap_sentence
from hrm_engine.monitoring.today import today

MOST = {"concerns": 3, "details": 2, "boundaries": 5, "items": 10, "backreads": 5}
# What a rater is told, and what they can do about it. The leader's words are in `monitoring.advice`.
TOLD = {
    "lenient": ("Your scores run high", "Before you give the higher of two scores, check it against its anchor paper."),
    "severe": ("Your scores run low", "Before you give the lower of two scores, check the higher one's anchor paper."),
    "central_tendency": ("You seldom use the ends of the scale", "Reread the anchor papers for both ends."),
    "range_restriction": ("You seldom use one end of the scale", "Reread the anchor papers for that end."),
    "extreme_scores": ("You often give the end scores", "Reread what sets each end score apart from the next."),
    "skipped_score": ("You seldom give one of the scores", "Reread its anchor papers, and those on either side."),
    "low_precision": ("Your scores vary more than most", "Go through the whole rubric again, with the anchor papers."),
    "one_score": ("You gave one score throughout", "Check with your leader that your scores were recorded properly."),
    "halo": ("Your scores on the traits are much alike", "Settle each trait's score before you think of the next."),
    "drift": ("Your scoring has changed", "Reread the anchor papers before you next score."),
    "subgroup_bias": ("Your scores differ for one group", "Score each trait on its own descriptors, whoever wrote."),
}
_URGENCY = ("flagged", "too_few", "ok")


def sheet_pages(
    review: Review, standings: pd.DataFrame, rater: str | None = None, results: Mapping[str, str] = {}
) -> dict[str, str]:
    """The body of one rater's sheet, or of everyone's in the order of today's list.

    `standings` is `profile.standings`, and `results` says how each trainee did in qualifying.
    """
    listed = today(review)
    tables = {
        "concerns": listed.concerns,
        "items": standings,
        "scores": profile.score_table(review, rater),
        "boundaries": profile.boundary_table(review, rater),
        "backreads": profile.backreading(review, rater),
    }
    rows = {name: rows_by_rater(table[table["rater"] == rater] if rater else table) for name, table in tables.items()}
    names = [rater] if rater else listed.people["rater"]
    common = {
        "results": results,
        "TOLD": TOLD,
        "in_numbers": in_numbers(review.fit.ratings.scales.values()),
        "covering": covering(review),
    }
    priority = dict(zip(listed.people["rater"], listed.people["priority"], strict=True))
    contents = {name: _contents(**{table: own[name] for table, own in rows.items()}) for name in names}
    return {
        name: render("sheet.html", rater=name, priority=priority[name], **common, **contents[name]) for name in names
    }


def sheets_html(pages: Iterable[str], title: str) -> str:
    """A document of sheets, each of which prints on a page of its own."""
    return render("sheets.html", pages=pages, title=title)


def is_sheet(content: bytes) -> bool:
    return b'<meta name="generator" content="Raterscope sheet">' in content


def file_names(raters: Iterable[str]) -> dict[str, str]:
    """A file name per rater that is valid everywhere, holds no folder, and differs from the others in any case."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for rater in sorted(raters):
        stem = name = sanitize_filename(unicodedata.normalize("NFC", rater), "_", max_len=100).lstrip(". ") or "_"
        copies = 1
        while name.casefold() in taken:
            copies += 1
            name = f"{stem} ({copies})"
        taken.add(name.casefold())
        names[rater] = f"{name}.html"
    return names


def rows_by_rater(table: pd.DataFrame) -> dict[str, list[Any]]:
    rows = defaultdict(list)
    for row in table.itertuples(index=False):
        rows[row.rater].append(row)
    return rows


def _contents(
    concerns: list[Any], items: list[Any], scores: list[Any], boundaries: list[Any], backreads: list[Any]
) -> dict[str, Any]:
    """What fits on a page. The items of the largest effects go first."""
    leading = [concern.item for concern in concerns]
    items = sorted(items, key=lambda row: ([*leading, row.item].index(row.item), _URGENCY.index(row.status), -row.n))
    return {
        "concerns": [_told(concern) for concern in concerns[: MOST["concerns"]]],
        "all_concerns": concerns,
        "details": [_detail(row, scores, boundaries) for row in items[: MOST["details"]]],
        "items": items[: MOST["items"]],
        "all_items": items,
        "backreads": _papers(concerns, backreads),
    }


def _told(concern: Any) -> dict[str, Any]:
    headline, step = TOLD[concern.effect]
    if concern.state:
        headline, step = "Your scoring has come back into line", "Carry on as you have been scoring lately."
    return {"row": concern, "headline": headline, "seen": _you(concern.seen), "step": step}


def _you(sentence: str) -> str:
    """What was seen is written with no subject, so that one sentence serves the leader and the rater."""
    return f"You {sentence[:1].lower()}{sentence[1:]}"


def _papers(concerns: list[Any], backreads: list[Any]) -> list[Any]:
    """Those that show the leading concern, on its own item before any other."""
    if not concerns or concerns[0].state:
        return []
    showing = [paper for paper in backreads if paper.effect == concerns[0].effect]
    return sorted(showing, key=lambda paper: paper.item != concerns[0].item)[: MOST["backreads"]]


def _detail(row: Any, scores: list[Any], boundaries: list[Any]) -> dict[str, Any]:
    own = [line for line in boundaries if line.item == row.item]
    widest = sorted(own, key=lambda line: line.usual - line.rate)[: MOST["boundaries"]]
    bars = [bar for bar in scores if bar.item == row.item]
    gap = gap_sentence(row.gap, row.gap_low, row.gap_high, row.compared).replace("their co-", "your co-")
    return {
        "item": row.item,
        "bars": bars,
        "tallest": max([0.01] + [share for bar in bars for share in (bar.share, bar.typical) if share > 0]),
        "boundaries": [(line, _you(line.text)) for line in own if line in widest],
        "text": " ".join(filter(None, [gap, row.partner_note])),
    }
