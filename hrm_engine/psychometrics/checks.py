"""Model checks: observed against expected agreement, emptied classes, and what further starts found."""

from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import bdtr, bdtrc

from hrm_engine.classical.pairs import within_one_point
from hrm_engine.classical.reads import ItemReads, item_reads
from hrm_engine.model.estimates import ItemEstimates
from hrm_engine.model.fitting import Fit, one_blas_thread
from hrm_engine.wording import Summarised, counted

KINDS = ("exact", "adjacent")
SHARES = [f"{kind}{end}" for kind in KINDS for end in ("", "_expected")]
LEVEL = 0.05  # the chance of any false misfit among all the raters and items
LEAST_GAP = 0.03  # with thousands of reads, smaller gaps are sure and do not matter


@dataclass(frozen=True, eq=False, repr=False)
class Checks(Summarised):
    """What `check` returns. Shares are from 0 to 1, and adjacent includes exact."""

    raters: pd.DataFrame  # item, rater, engine, n, SHARES, p, misfit; for raters with a second reader
    items: pd.DataFrame  # item, n, SHARES, misfits, smallest_class, smallest_size, emptied, starts, gain, gap, apart

    @property
    def text(self) -> str:
        """The result in a sentence."""
        if self.raters.empty:
            return "No response was read twice, so there is no agreement to check."
        pairs, misfits = counted(len(self.raters), "rater-item pair"), self.raters["misfit"].sum()
        if misfits:
            return f"Agreement departs from what the model expects for {misfits:,} of {pairs}."
        return f"Agreement is within chance of what the model expects, or too close to matter, for all {pairs}."

    def _summary(self) -> list[str]:
        return [counted(len(self.items), "item"), self.text]


def check(fit: Fit) -> Checks:
    """Set each rater's agreement with their second readers against what the fitted model expects of those pairs.

    Args:
        fit: A fitted model.

    Returns:
        `Checks`, by rater and by item. docs/variants.md describes the columns.

    >>> from hrm_engine import fit
    >>> int(check(fit("sample_data/paper_design.csv")).raters["misfit"].sum())
    0
    """
    names, items = fit.ratings.labels("item"), fit.estimates.items
    with one_blas_thread():
        tables = [
            _agreement(item_reads(fit.ratings, names[code]), item).assign(item=code) for code, item in items.items()
        ]
    raters = pd.concat(tables, ignore_index=True)[["item", "rater", "engine", "n", *SHARES]]
    p = np.array([_binomial_p(raters[kind], raters[f"{kind}_expected"], raters["n"]) for kind in KINDS])
    gap = np.array([np.abs(raters[kind] - raters[f"{kind}_expected"]) for kind in KINDS])
    raters["p"] = np.minimum(len(KINDS) * p.min(axis=0), 1)
    raters["misfit"] = ((p * p.size < LEVEL) & (gap > LEAST_GAP)).any(axis=0)
    rows = [_item_row(item, raters[(raters["item"] == code) & ~raters["engine"]]) for code, item in items.items()]
    return Checks(fit.labelled(raters), fit.labelled(pd.DataFrame(rows)))


def _agreement(reads: ItemReads, item: ItemEstimates) -> pd.DataFrame:
    raters, level = len(reads.ratings.labels("rater")), np.arange(len(reads.scale))
    pairs = reads.pairs(reads.blind, "second", reads.rater, raters)
    table = pd.DataFrame({"rater": np.arange(raters), "engine": False, "n": pairs.n})
    by_class = np.zeros((raters, len(level), len(item.sizes)))
    for panel in filter(None, (item.humans, item.engines)):
        codes = panel.panel.units["rater"].to_numpy()
        by_class[codes], table.loc[codes, "engine"] = panel.sdt.by_class(panel.estimate), panel is item.engines
    joint = _expected_pairs(reads, item, by_class)
    for kind, agree in zip(
        KINDS, (np.eye(len(level)), within_one_point(level[:, None], level, reads.points)), strict=True
    ):
        table[kind] = pairs.mean(agree[pairs.reference, pairs.focal])
        table[f"{kind}_expected"] = (joint * agree).sum(axis=(1, 2))
    return table[table["n"] > 0]


def _expected_pairs(reads: ItemReads, item: ItemEstimates, by_class: np.ndarray) -> np.ndarray:
    """By rater, the expected shares of (their score, a second reader's), shape (raters, K, K).

    The classes are mixed as in all that rater's checked responses, so no response's own scores predict its agreement.
    """
    raters, scores, classes = by_class.shape
    others = reads.per_response(reads.human)[reads.response] - reads.human
    focal, human = np.flatnonzero(reads.blind & (others > 0)), np.flatnonzero(reads.human)
    rater, response, responses = reads.rater[focal], reads.response[focal], reads.response[-1] + 1
    each = 1 / np.bincount(rater)[rater]
    readers = sparse.csr_array((np.ones(len(human)), (reads.response[human], reads.rater[human])), (responses, raters))
    weights = sparse.csr_array((each / others[focal], (rater, response)), (raters, responses))
    own = np.bincount(rater, each / others[focal] * reads.human[focal], raters)
    fitted = np.searchsorted(item.humans.panel.reads.person, reads.codes("examinee")[focal])
    joint = np.zeros((raters, scores, scores))
    for m in range(classes):
        partners = weights @ (readers @ by_class[:, :, m]) - own[:, None] * by_class[:, :, m]
        share = np.bincount(rater, each * item.posterior[fitted, m], raters)
        joint += share[:, None, None] * by_class[:, :, m, None] * partners[:, None]
    return joint


def _binomial_p(observed: pd.Series, expected: pd.Series, n: pd.Series) -> np.ndarray:
    """Two-sided. It errs on the safe side: the model was fitted to these reads, and several readers steady a mean."""
    hits, chance, trials = (observed * n).round(6).to_numpy(), expected.clip(0, 1).to_numpy(), n.to_numpy(int)
    return 2 * np.minimum(bdtr(np.ceil(hits), trials, chance), bdtrc(np.floor(hits) - 1, trials, chance))


def _item_row(item: ItemEstimates, humans: pd.DataFrame) -> dict[str, object]:
    n = humans["n"].sum()
    return {
        "item": item.humans.panel.item,
        "n": n,
        **{name: humans[name] @ humans["n"] / n if n else np.nan for name in SHARES},
        "misfits": humans["misfit"].sum(),
        "smallest_class": item.sizes.argmin() + 1,
        "smallest_size": item.sizes.min(),
        "emptied": bool(len(item.emptied)),
        **asdict(item.optima),
    }
