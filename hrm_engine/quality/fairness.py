"""Raters who mark one subgroup of examinees differently from their colleagues, on the same work.

A real difference between subgroups is in every reader's scores, so it drops out of the gaps between them.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtr, softmax

from hrm_engine.arithmetic import Z95, ratio
from hrm_engine.quality.model import quality_of
from hrm_engine.ratings.record import Ratings
from hrm_engine.ratings.remembered import remembered
from hrm_engine.wording import quoted

ALL_ITEMS = ""  # in the column `item`
LARGE = 0.1  # SDs of the scores: the least bias that counts
# The prior on a bias, in SDs of the scores, is a mixture of normals whose weights the pool's own gaps decide.
# It starts from so many imagined raters, of whom this share have a bias somewhere.
IMAGINED, SUSPECTED = 2, 0.2
MEANS = np.array([0, -0.3, 0.3, -0.5, 0.5, 0])
SPREADS = np.array([0.03, 0.1, 0.1, 0.1, 0.1, 0.8])
ROUNDS = 30
FIXED_PAIR = 0.5  # the product of two raters' shares of each other's comparisons, past which neither can be singled out
COLUMNS: dict[str, type] = {"rater": str, "item": str, "subgroup": str, "n": int, "n_rest": int}
COLUMNS |= dict.fromkeys(["gap", "gap_low", "gap_high", "probability"], float) | {"biased": bool}
ACTION = "Backread some of that group's responses, and go through them together against the rubric."


class _Reads(NamedTuple):
    """The reads that another read checks, in SDs of the scores and with the leans taken out."""

    response: np.ndarray
    readers: np.ndarray
    group: np.ndarray
    gap: np.ndarray  # to the mean of the other reads
    others: np.ndarray  # that mean
    item: np.ndarray
    unit: np.ndarray  # points to the SD


@remembered
def subgroup_gaps(ratings: Ratings) -> pd.DataFrame:
    """A row per rater and subgroup of examinees, over all items (`item` is empty) and then for each item.

    `gap` is how much higher, in points and beside colleagues, the rater scores that subgroup than the rest of their
    examinees, of whom they share `n` and `n_rest`. Both must reach the setting `smallest_group`. `probability` is that
    of a real gap of some size, allowing for the number of comparisons; it is empty for a fixed pair of raters.
    """
    if len(ratings.labels("group")) < 2 or ratings.anonymous:
        return pd.DataFrame(columns=list(COLUMNS)).astype(COLUMNS)
    quality, settings, raters = quality_of(ratings), ratings.settings, ratings.labels("rater")
    design = quality.design
    group = _subgroups(ratings)[design.examinee]
    at = np.flatnonzero(((design.readers > 1) & design.live & (group >= 0))[design.response])
    response, cell, unit = design.response[at], design.cell[at], design.unit[design.read_item[at]]
    score, readers = design.score[at] - quality.variances.leans[cell], design.readers[response]
    others = (np.bincount(response, score)[response] - score) / (readers - 1)
    reads = _Reads(response, readers, group[response], score - others, others, design.read_item[at], unit)

    rows, fresh = _Rows(reads, design.cell_rater[cell], design.sitting[at]), np.ones(len(raters), bool)
    table = _gaps(reads, rows, settings.smallest_group, 1, fresh)
    tables = [table.assign(rater=raters[table["owner"]], item=ALL_ITEMS)]
    if (items_each := len(design.cell_item) / max(len(np.unique(design.cell_rater)), 1)) > 1:
        # Those who are biased throughout say nothing of how common a bias on one item is.
        fresh[table.loc[table["probability"] >= settings.bias_probability, "owner"]] = False
        rows = _Rows(reads, cell, np.arange(len(at)))
        table = _gaps(reads, rows, settings.smallest_group, items_each, fresh[design.cell_rater])
        rater, item = design.cell_rater[table["owner"]], design.cell_item[table["owner"]]
        tables.append(table.assign(rater=raters[rater], item=ratings.labels("item")[item]))
    table = pd.concat(tables, ignore_index=True)
    table["subgroup"] = ratings.labels("group")[table["subgroup"]]
    return table.assign(biased=table["probability"] >= settings.bias_probability)[list(COLUMNS)].astype(COLUMNS)


def _subgroups(ratings: Ratings) -> np.ndarray:
    """Per examinee: the subgroup, which need stand on one of their rows only. If the rows differ it is -1."""
    examinee, group = ratings.codes("examinee"), ratings.codes("group")
    result, named = np.full(len(ratings.labels("examinee")), -1), group >= 0
    result[examinee[named]] = group[named]
    result[examinee[named & (result[examinee] != group)]] = -1
    return result


class _Rows:
    """A row per owner (a rater or a cell) and subgroup. Halo joins the reads of a sitting, so they count as one."""

    def __init__(self, reads: _Reads, owner: np.ndarray, sitting: np.ndarray) -> None:
        groups = reads.group.max(initial=0) + 1
        self.of_read, rows = pd.factorize(owner * groups + reads.group, sort=True)
        self.owner, self.group = np.divmod(rows, groups)
        self.sitting, self.weight = sitting, 1 / np.bincount(sitting)[sitting]
        self.n = np.bincount(self.of_read, self.weight).round()
        self.rest = np.bincount(self.owner, self.n)[self.owner] - self.n

    def mean(self, values: np.ndarray) -> np.ndarray:
        """From a value per read."""
        return np.bincount(self.of_read, self.weight * values) / self.n

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Per read: how far its sitting's mean is from its row's."""
        return np.bincount(self.sitting, self.weight * values)[self.sitting] - self.mean(values)[self.of_read]

    def pooled(self, means: np.ndarray) -> np.ndarray:
        """Over all of the owner's subgroups."""
        return np.bincount(self.owner, self.n * means)[self.owner] / (self.n + self.rest)

    def apart(self, means: np.ndarray) -> np.ndarray:
        """Each row less the rest of its owner's."""
        return ratio((means - self.pooled(means)) * (self.n + self.rest), self.rest)

    def variance_apart(self, variances: np.ndarray) -> np.ndarray:
        """Of that difference, from the variance of one sitting."""
        rest = self.pooled(variances) * (self.n + self.rest) - self.n * variances
        return variances / (self.n - 1).clip(1) + ratio(rest, self.rest * (self.rest - 1))

    def partners(self, reads: _Reads) -> sparse.csr_array:
        """The share of each row's comparisons that is with each other row."""
        at, weight = (reads.response, self.of_read), self.weight / self.n[self.of_read] / (reads.readers - 1)
        shares = sparse.csr_array((weight, at)).T @ sparse.csr_array((np.ones(len(weight)), at))
        return shares.tocsr() - sparse.diags_array(shares.diagonal())


def _gaps(reads: _Reads, rows: _Rows, least: int, looks: float, fresh: np.ndarray) -> pd.DataFrame:
    """The rows with enough examinees on both sides.

    `looks` is the number of owners to a rater. The prior for the `fresh` owners is learned from them alone.
    """
    judged = np.flatnonzero((rows.n >= least) & (rows.rest >= least))
    columns = {"owner": rows.owner, "subgroup": rows.group, "n": rows.n, "n_rest": rows.rest}
    table = pd.DataFrame(columns).iloc[judged]
    if table.empty:
        return table.reindex(columns=[*columns, "gap", "gap_low", "gap_high", "probability"])
    (gap, excused, error), partners = _evidence(reads, rows, judged), rows.partners(reads)
    looks *= max(int(np.bincount(table["owner"]).max()) - 1, 1)  # with two subgroups, both rows are one comparison
    bias, group, weights = np.zeros(len(rows.n)), rows.group[judged], None
    peers = 2 * group + fresh[rows.owner[judged]]
    for _ in range(ROUNDS):
        # A colleague's bias shows in this rater's gaps too, with the sign reversed.
        estimate = gap + rows.apart(partners @ (bias * rows.rest / (rows.n + rows.rest)))[judged]
        # An excuse may cancel a gap but never makes one: it would grow from partner to partner.
        estimate -= excused.clip(np.minimum(estimate, 0), np.maximum(estimate, 0))
        likely, probability, weights = _posterior(estimate, error, peers, looks, weights)
        usual = pd.Series(likely).groupby(group).transform("median").to_numpy()
        bias[judged] = (bias[judged] + likely - usual) / 2
    paired = partners.multiply(partners.T).max(axis=1).toarray()[judged] > FIXED_PAIR
    gap, low, high = rows.mean(reads.unit)[judged] * (estimate + np.array([[0], [-Z95], [Z95]]) * error)
    return table.assign(gap=gap, gap_low=low, gap_high=high, probability=np.where(paired, np.nan, probability))


def _evidence(reads: _Reads, rows: _Rows, judged: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For the judged rows: the subgroup's gap less the rest's, how much of that is no bias, and its standard error."""
    gap, others = rows.spread(reads.gap), rows.spread(reads.others)
    scatter, seen, share = rows.mean(gap**2), rows.mean(others**2), 1 / (reads.readers - 1)
    # One row's own scatter is a rough guide: take its owner's, times what is usual for the subgroup.
    usual = (np.bincount(rows.group, rows.n * scatter)[rows.group] + 1e-9) / np.bincount(rows.group, rows.n)[rows.group]
    scatter = usual * rows.pooled(scatter / usual)
    noise = rows.mean(share * _mean_by(reads.item, gap**2 / (1 + share)))  # the colleagues' own errors
    apart, quality = (rows.apart(rows.mean(values))[judged] for values in (reads.gap, reads.others))

    # Where colleagues set the subgroups further apart on this rater's share of the work than on everybody's, part of
    # that is their error. The less the shares look dealt at random, the smaller that part.
    chance, by_error = rows.variance_apart(seen)[judged], rows.variance_apart(np.minimum(noise, scatter / 2))[judged]
    kind = reads.item * (reads.group.max() + 1) + reads.group
    odd = rows.apart(rows.mean(reads.others - _mean_by(kind, reads.others)))[judged]
    part = ratio(by_error, np.maximum(chance + max(np.mean(odd**2 - chance), 0), odd**2 / 4)).clip(max=1)

    # A rater who keeps to the middle of the scale is kind to any weaker subgroup. The slope of their gaps on quality,
    # measured within subgroups, says how kind.
    spread = rows.pooled(seen - noise)[judged]
    slope = ratio(rows.pooled(rows.mean(gap * others) + noise)[judged], spread)
    doubt = ratio((rows.pooled(seen) * rows.pooled(scatter) / (rows.n + rows.rest))[judged], spread**2, 1.0) + 1e-9
    differ = max(np.average(slope**2 - doubt, weights=1 / doubt), 0)
    kept = np.maximum(differ / (differ + doubt), 1 - ratio(4 * doubt, slope**2, 1.0))
    variance = rows.variance_apart(scatter)[judged] - part * by_error + kept * doubt * quality**2
    return apart + part * odd, kept * slope * quality, np.sqrt(variance.clip(1e-4))


def _mean_by(key: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(key, values)[key] / np.bincount(key)[key]


def _posterior(
    estimate: np.ndarray, error: np.ndarray, peers: np.ndarray, looks: float, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each bias's mean, the chance that it is large in the direction seen, and each row's updated prior weights."""
    start = np.r_[1 - SUSPECTED / looks, np.full(len(MEANS) - 1, SUSPECTED / looks / (len(MEANS) - 1))]
    total, miss = error[:, None] ** 2 + SPREADS**2, estimate[:, None] - MEANS
    share = softmax(np.log(start if weights is None else weights) - (miss**2 / total + np.log(total)) / 2, axis=1)
    mean, sd = MEANS + miss * SPREADS**2 / total, SPREADS * error[:, None] / np.sqrt(total)
    large = ndtr((np.sign(estimate)[:, None] * mean - LARGE) / sd)
    counts = IMAGINED * start + np.transpose([np.bincount(peers, column)[peers] for column in share.T])
    return np.vecdot(share, mean), np.vecdot(share, large), counts / counts.sum(axis=1, keepdims=True)


def biased_raters(gaps: pd.DataFrame) -> pd.DataFrame:
    """Of `subgroup_gaps`, each biased rater's clearest row over all items, or failing that on each item.

    Of two subgroups, that is the one marked down.
    """
    rows = gaps[gaps["biased"]]
    rows = rows[(rows["item"] == ALL_ITEMS) | ~rows["rater"].isin(rows.loc[rows["item"] == ALL_ITEMS, "rater"])]
    rows = rows.assign(clear=-(rows["gap"].abs() / (rows["gap_high"] - rows["gap_low"])).round(6))
    return rows.sort_values(["clear", "gap"]).drop_duplicates(["rater", "item"]).drop(columns="clear")


def bias_flags(ratings: Ratings) -> pd.DataFrame:
    """Rows for the table of flags. A bias over all items is flagged on each item that the rater scored."""
    gaps = subgroup_gaps(ratings)
    if not gaps["biased"].any():
        return pd.DataFrame()
    rows = biased_raters(gaps)
    scored = ratings.table.loc[ratings.independent & ratings.table["rater"].isin(rows["rater"]), ["item", "rater"]]
    cells = scored.value_counts().loc[lambda n: n > 0].rename("reads").reset_index().astype({"item": str, "rater": str})
    rows = cells.merge(rows, on="rater", suffixes=("", "_seen"))
    rows = rows[(rows["item_seen"] == ALL_ITEMS) | (rows["item_seen"] == rows["item"])]
    seen = [
        f"Scored the group {quoted([row.subgroup])} {abs(row.gap):.1f} points {'higher' if row.gap > 0 else 'lower'} "
        f"than other examinees, set against what colleagues gave the same {row.n + row.n_rest:,} examinees."
        for row in rows.itertuples()
    ]
    step = rows["item"].map({item: min(np.diff(scale.points), default=1) for item, scale in ratings.scales.items()})
    share = (rows["gap"].abs() / step.astype(float)).clip(upper=1) * rows["n"] / (rows["n"] + rows["n_rest"])
    columns = {"effect": "subgroup_bias", "points": rows["gap"].abs(), "share": share, "n": rows["reads"]}
    columns |= {"seen": pd.Series(seen, rows.index, str), "action": ACTION, "subgroup": rows["subgroup"]}
    flags = rows[["item", "rater", "probability"]].assign(**columns)
    return flags.assign(direction=np.where(rows["gap"] > 0, "high", "low")).reset_index(drop=True)
