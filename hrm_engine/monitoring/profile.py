"""Raters one at a time: their scores beside the typical rater's, advice per boundary, and what to backread.

Each function gives the rows of one rater, or with `rater=None` of everyone. Comparisons stay within a rater's group.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from hrm_engine.monitoring.evidence import PanelComparison
from hrm_engine.monitoring.reported import Responses, urgency
from hrm_engine.monitoring.review import Review
from hrm_engine.monitoring.scoring import Scoring

WORTH_SAYING = 0.1  # more responses crossing a boundary than between colleagues: about a shift of 0.2 classes
SURE = 0.95
WORTH_BACKREADING = 0.25  # the least chance that the score is wrong
CHUNK = 32  # raters whose draws are held at once

VERDICTS = {
    "lenient": "More generous",
    "severe": "Stricter",
    "blurred": "Unsteady",
    "unclear": "Not yet clear",
    "ok": "In line",
}


def score_table(review: Review, rater: str | None = None) -> pd.DataFrame:
    """item, rater, score, n, share, and `typical`: the share that the typical rater would give on the same work."""
    tables = []
    for panel, units in _panels(review, rater):
        given = panel.raters.panel.reads.frequencies[units]
        usual = np.einsum("ukm,um->uk", panel.item.scoring.by_class(panel.typical[units]), panel.raters.caseload[units])
        usual = np.where(panel.has_leniency[units, None], usual / usual.sum(axis=1, keepdims=True), np.nan)
        columns = {"score": panel.item.scale.labels, "n": given, "share": given / given.sum(axis=1, keepdims=True)}
        tables.append(_rows(panel, units, columns | {"typical": usual}))
    return _stack(review, tables, ["score", "n", "share", "typical"])


def boundary_table(review: Review, rater: str | None = None) -> pd.DataFrame:
    """item, rater, boundary ("2 | 3"), verdict (a key of VERDICTS), rate, usual, text; for raters who can be judged.

    Of the responses that a typical colleague puts on one side of the boundary, `rate` is the share that this rater
    puts on the other, in the direction where they stand out more. Colleagues disagree too: `usual` is their share.
    """
    tables = [
        _boundaries(panel, chunk)
        for panel, units in _panels(review, rater)
        for judged in [units[panel.obstacle[units] == ""]]
        for chunk in (judged[first : first + CHUNK] for first in range(0, len(judged), CHUNK))
    ]
    return _stack(review, tables, ["boundary", "verdict", "rate", "usual", "text"])


def crossing_rates(scoring: Scoring, rater: np.ndarray, colleague: np.ndarray) -> np.ndarray:
    """P(rater above k | colleague gives k) and P(rater at or below k | colleague gives k + 1): (2, ..., K - 1)."""
    given = scoring.by_class(colleague) * scoring.sizes + 1e-300
    given /= given.sum(axis=-1, keepdims=True)
    below = scoring.layer.cumulative(rater)
    return np.stack([1 - (below * given[..., :-1, :]).sum(axis=-1), (below * given[..., 1:, :]).sum(axis=-1)])


def _boundaries(panel: PanelComparison, units: np.ndarray) -> pd.DataFrame:
    scoring, labels = panel.item.scoring, panel.item.scale.labels
    rater, typical = panel.draws(units)
    rates, usual = crossing_rates(scoring, rater, typical), crossing_rates(scoring, typical, typical)
    sure = (rates > usual).mean(axis=2) >= SURE
    rates, usual = rates.mean(axis=2), usual.mean(axis=2)
    upward = rates[0] - usual[0] >= rates[1] - usual[1]
    rate, base, clear = (np.where(upward, *both) for both in (rates, usual, sure))
    large = rate - base > WORTH_SAYING
    # An imprecise rater crosses more boundaries wherever they put them. If that is most of it, it is no lean.
    in_place = np.c_[panel.raters.estimate[units, :1], panel.typical[units, 1:]]
    blurred = np.where(upward, *crossing_rates(scoring, in_place, panel.typical[units])) > (rate + base) / 2
    verdict = np.select([~large, ~clear, blurred, upward], ["ok", "unclear", "blurred", "lenient"], "severe")
    text = [_sentence(labels, k, upward[u, k], rate[u, k], base[u, k]) for u, k in np.ndindex(rate.shape)]
    columns = {"boundary": [" | ".join(pair) for pair in pairwise(labels)], "verdict": verdict, "rate": rate}
    return _rows(panel, units, columns | {"usual": base, "text": np.reshape(text, rate.shape)})


def _sentence(labels: tuple[str, ...], boundary: int, upward: bool, rate: float, usual: float) -> str:
    theirs, colleagues = (boundary + 1, boundary) if upward else (boundary, boundary + 1)
    further = "" if theirs in (0, len(labels) - 1) else " or more" if upward else " or less"
    return (
        f"Gives a {labels[theirs]}{further} to {_about(rate)} of the responses that colleagues give a "
        f"{labels[colleagues]}; {_about(usual)} is usual."
    )


def _about(share: float) -> str:
    """To the nearest 5%: the estimates are no finer."""
    rounded = round(share * 20) / 20
    return "under 5%" if rounded == 0 else "over 95%" if rounded == 1 else f"about {rounded:.0%}"


def backreading(review: Review, rater: str | None = None, item: str | None = None, most: int = 10) -> pd.DataFrame:
    """Each rater's `most` scores likeliest to be wrong, on responses that no leader has backread.

    Columns: rater, examinee, item, score, others (the mean of the other people's reads), fair_score, chance.
    """
    code = None if rater is None else review.fit.ratings.labels("rater").get_loc(rater)
    scored = dict.fromkeys(
        review.fit.ratings.labels("item")[panel.raters.panel.item] for panel, _ in _panels(review, rater)
    )
    tables = [_doubtful(Responses.of(review, name), code) for name in scored if item in (None, name)]
    table = _stack(review, tables, ["examinee", "score", "others", "fair_score", "chance"])
    table["key"] = urgency(table["chance"], table["score"] - table["fair_score"])
    table = table.sort_values(["rater", "key", "examinee"], ascending=[True, False, True]).groupby("rater").head(most)
    return table[["rater", "examinee", "item", "score", "others", "fair_score", "chance"]].reset_index(drop=True)


def _doubtful(responses: Responses, rater: int | None) -> pd.DataFrame:
    reads = responses.reads
    at = np.flatnonzero(responses.independent & (True if rater is None else reads.rater == rater))
    chance = responses.chance_wrong(responses.score[at], reads.response[at])
    worth = (chance >= WORTH_BACKREADING) & ~responses.backread[reads.response[at]]
    at, chance = at[worth], chance[worth]
    response, own = reads.response[at], responses.human[at]
    total = reads.per_response(responses.human, responses.score)[response] - own * responses.score[at]
    others = responses.readers[response] - own
    return pd.DataFrame(
        {
            "item": reads.ratings.labels("item").get_loc(reads.item),
            "rater": reads.rater[at],
            "examinee": responses.examinee[response],
            "score": responses.score[at],
            "others": total / np.where(others > 0, others, np.nan),
            "fair_score": responses.fair[response],
            "chance": chance,
        }
    )


def _panels(review: Review, rater: str | None) -> Iterator[tuple[PanelComparison, np.ndarray]]:
    code = review.fit.ratings.labels("rater").get_indexer([rater])[0]
    for panel in review.panels:
        raters = panel.raters.panel.units["rater"].to_numpy()
        units = np.arange(len(raters)) if rater is None else np.flatnonzero(raters == code)
        if len(units):
            yield panel, units


def _rows(panel: PanelComparison, units: np.ndarray, columns: dict[str, object]) -> pd.DataFrame:
    """From arrays with a row per unit, or that all units share."""
    ids = {"item": panel.raters.panel.item, "rater": panel.raters.panel.units["rater"].to_numpy()[units, None]}
    arrays = np.broadcast_arrays(*map(np.asarray, (ids | columns).values()))
    return pd.DataFrame({name: values.ravel() for name, values in zip(ids | columns, arrays, strict=True)})


def _stack(review: Review, tables: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    empty = pd.DataFrame(columns=["item", "rater", *columns], dtype=float)
    return review.fit.labelled(pd.concat(tables or [empty], ignore_index=True))
