"""Agreement per rater and per item, and the verdict of fixed cut-offs on it."""

import numpy as np
import pandas as pd
from scipy import sparse

from hrm_engine.classical.overlap import rater_overlap
from hrm_engine.classical.reads import Against, ItemReads, each_item, item_reads, stack
from hrm_engine.classical.summary import summarise
from hrm_engine.ratings.record import Ratings
from hrm_engine.ratings.remembered import remembered
from hrm_engine.settings import Settings


def ordinal_alpha(counts: sparse.csr_array) -> float:
    """Alpha from reads counted by response and level; NaN unless the responses read twice hold two different scores.

    The ordinal distance between two scores is the squared difference of their midranks, so alpha is 1 less the
    variance of midranks within responses over their variance in all.
    """
    counts = counts[counts.sum(axis=1) > 1]
    readers, totals = counts.sum(axis=1), counts.sum(axis=0)
    if np.count_nonzero(totals) < 2:
        return np.nan
    rank = np.cumsum(totals) - totals / 2 - totals.sum() / 2
    within = (counts @ rank**2 - (counts @ rank) ** 2 / readers) / (readers - 1)
    return float(1 - np.average(within, weights=readers) / (totals @ rank**2 / (totals.sum() - 1)))


UNPAIRED = {
    "second": "No response was also read by another person.",
    "validity": "No validity paper was scored.",
    "backread": "No response was backread.",
    "final": "No response has a final score.",
}
DIRECTED = [f"{name}{end}" for name in ("smd", "gap", "high", "low", "sd_ratio") for end in ("", "_low", "_high")]
UNORDERED = "The file does not say which read came first, so there is no SMD and misses are neither high nor low."


@remembered
def rater_agreement(ratings: Ratings, against: Against = "second") -> pd.DataFrame:
    """Each rater's agreement on the scores as given. Each response weighs once however many read it.

    Args:
        ratings: from `read_ratings`.
        against: the other independent human reads ("second"), or the "validity", "backread" or "final" scores.

    Returns:
        A row per item and rater, who is the focal side: `n`, the statistics of `agreement` with their 95% intervals,
        and `group`. That is a connected set, not a subgroup: rows of different groups cannot be compared.

    >>> import hrm_engine
    >>> len(hrm_engine.rater_agreement(hrm_engine.read_ratings("sample_data/training_room.csv"))["rater"].unique())
    12
    """
    names = ratings.labels("rater")
    tables = [
        _summary(reads, reads.focal(against), against, reads.rater, len(names)).assign(item=reads.item, rater=names)
        for reads in each_item(ratings.unbanded)
    ]
    groups = rater_overlap(ratings)[["item", "rater", "group", "engine"]]
    return stack(tables, ["item", "rater"]).merge(groups, on=["item", "rater"])


@remembered
def item_agreement(ratings: Ratings, against: Against = "second") -> pd.DataFrame:
    """The agreement of each item's human raters together, on the scores as given.

    Args:
        ratings, against: as for `rater_agreement`.

    Returns:
        A row per item, with the statistics of `agreement` and, against second readers, Krippendorff's `alpha`.

    >>> import hrm_engine
    >>> hrm_engine.item_agreement(hrm_engine.read_ratings("sample_data/paper_design.csv"))["n"].tolist()
    [2350, 2350]
    """
    tables = []
    for reads in each_item(ratings.unbanded):
        focal, ordered = _item_focal(reads, against)
        table = _summary(reads, focal, against)
        if (focal != ordered).any() and table.at[0, "n"]:
            directed = _summary(reads, ordered, against)
            table[DIRECTED] = directed[DIRECTED]
            if not directed.at[0, "n"]:
                table["note"] = f"{table.at[0, 'note']} {UNORDERED}".strip()
        if against == "second":
            table.insert(5, "alpha", ordinal_alpha(reads.counts(reads.human)))
        responses = np.count_nonzero(reads.per_response(reads.focal(against)))
        tables.append(table.assign(item=reads.item, responses=responses))
    return stack(tables, ["item", "responses"])


def confusion(ratings: Ratings, item: str, rater: str | None = None, against: Against = "second") -> pd.DataFrame:
    """Responses by reference score (rows) and focal score (columns), for an item or one of its raters. Marks
    out of 50 or 100 are counted in their bands."""
    reads = item_reads(ratings, item)
    if rater is None:
        focal, _ = _item_focal(reads, against)
    else:
        focal = reads.focal(against) & (reads.rater == ratings.labels("rater").get_loc(rater))
    return reads.pairs(focal, against).confusion(reads.scale.labels)


def references(ratings: Ratings) -> list[Against]:
    """What these ratings can be set against."""
    read = ratings.table["read"]
    present: dict[Against, bool] = {
        "second": any(reads.per_response(reads.blind).max() > 1 for reads in each_item(ratings)),
        "validity": (ratings.table["true_level"] >= 0).any(),
        "backread": (read == "backread").any(),
        "final": (read == "final").any(),
    }
    return [against for against, there in present.items() if there]


def score_distribution(ratings: Ratings, item: str) -> pd.DataFrame:
    """How often people gave each score to examinees' responses: score, n, share."""
    reads = item_reads(ratings, item)
    counts = np.bincount(reads.level[reads.human], minlength=len(reads.scale))
    return pd.DataFrame({"score": reads.scale.labels, "n": counts, "share": counts / (counts.sum() or 1)})


def design_table(ratings: Ratings) -> pd.DataFrame:
    """A row per item, on people's independent reads: scale, raters, groups (connected sets), responses, ratings, the
    share read `twice` or more, validity `papers`, and the scores' mean and sd."""
    people, rows = rater_overlap(ratings).query("not engine").groupby("item"), []
    for reads in each_item(ratings.unbanded):
        readers, scores = reads.per_response(reads.human), pd.Series(reads.column("score")[reads.human])
        responses, labels = int(np.count_nonzero(readers)), reads.scale.labels
        rows.append(
            {"item": reads.item, "scale": f"{labels[0]} to {labels[-1]}", "responses": responses}
            | {"ratings": len(scores), "twice": np.count_nonzero(readers > 1) / max(responses, 1)}
            | {"papers": np.count_nonzero(reads.per_response(reads.validity)), "mean": scores.mean()}
            | {"sd": scores.std()}
        )
    return pd.DataFrame(rows).join(people["group"].agg(raters="size", groups="nunique"), on="item")


def _summary(
    reads: ItemReads, focal: np.ndarray, against: Against, comparison: np.ndarray | None = None, comparisons: int = 1
) -> pd.DataFrame:
    table = summarise(reads.pairs(focal, against, comparison, comparisons))
    return table.assign(note=table["note"].where(table["n"] > 0, UNPAIRED[against]))


def _item_focal(reads: ItemReads, against: Against) -> tuple[np.ndarray, np.ndarray]:
    """The focal reads of an item's own row, and those of them whose pair has an order.

    In a pair with an order, the first read is the reference: the one marked so, or the first of the item's only two
    raters. Other responses count each pair both ways round.
    """
    if against != "second":
        focal = reads.focal(against) & ~reads.column("engine")
        return focal, focal
    human, first = reads.human, reads.kind("first")
    raters = np.flatnonzero(np.bincount(reads.rater[human]))
    if len(raters) == 2 and not first.any():
        first = reads.rater == raters[0]
    readers = reads.per_response(human)
    has_order = ((readers == 2) & (reads.per_response(human & first) == 1))[reads.response]
    ordered = human & has_order & ~first
    return ordered | (human & ~has_order & (readers > 1)[reads.response]), ordered


def cutoff_verdicts(agreement: pd.DataFrame, settings: Settings | None = None) -> pd.DataFrame:
    """A row for each row of `rater_agreement`: the cut-offs it crosses, and the one effect that they point to.

    `effect` takes the statistics at face value. `effect_tested` counts a cut-off only where the 95% interval also rules
    out no shift (SMD), equal spread (SD ratio) or the cut-off itself (QWK). Both are "" where nothing is raised.
    """
    settings = settings or Settings()
    shifted = agreement["smd"].abs() > settings.smd_cutoff
    narrow = agreement["sd_ratio"] < settings.sd_ratio_cutoff
    weak = agreement["qwk"] < settings.qwk_cutoff
    # A rater who gives one score has no interval for these two; the other readers' spread is evidence enough.
    flat = (agreement["sd_ratio"] == 0) & agreement["gap_low"].notna()
    tested = (
        shifted & ((agreement["smd_low"] > 0) | (agreement["smd_high"] < 0)),
        narrow & ((agreement["sd_ratio_high"] < 1) | flat),
        weak & ((agreement["qwk_high"] < settings.qwk_cutoff) | flat),
    )
    higher = agreement["smd"] > 0
    return agreement[["item", "rater", "n", "smd", "qwk", "sd_ratio"]].assign(
        shifted=shifted,
        narrow=narrow,
        weak=weak,
        effect=_name(shifted, narrow, weak, higher),
        effect_tested=_name(*tested, higher),
    )


def _name(shifted: pd.Series, narrow: pd.Series, weak: pd.Series, higher: pd.Series) -> np.ndarray:
    """A shift or a narrow spread lowers QWK too, so low precision is named only where neither explains it."""
    return np.select(
        [narrow & shifted, narrow, shifted & higher, shifted, weak],
        ["range_restriction", "central_tendency", "lenient", "severe", "low_precision"],
        "",
    )
