"""What items have in common: an examinee's quality, a rater's lean, and the halo of one sitting.

Each is one factor. An item's loading is the correlation of its part with that factor.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hrm_engine.quality.design import Design
from hrm_engine.quality.variances import Variances

HIGHEST = 0.99  # every item keeps something of its own
BORROWED_PAIRS = 40  # an item's loading leans on the common one by this many pairs of scores
STEPS = 5


@dataclass(frozen=True, eq=False)
class Loadings:
    """Each has an entry per item."""

    response: np.ndarray
    rater: np.ndarray
    halo: np.ndarray


class Precision:
    """The inverse of diag(unique) + Σ f fᵀ, where each factor f joins only the entries that have the same owner."""

    def __init__(self, unique: np.ndarray, owner: np.ndarray, *factors: np.ndarray) -> None:
        self.inverse, self.owner = 1 / unique, owner
        self.updates: list[np.ndarray] = []
        for factor in filter(np.any, factors):
            solved = self @ factor
            self.updates.append(solved / np.sqrt(1 + self.shared(solved * factor)))

    def shared(self, values: np.ndarray) -> np.ndarray:
        """For each entry, the sum over its owner's entries."""
        return np.bincount(self.owner, values)[self.owner]

    def __matmul__(self, values: np.ndarray) -> np.ndarray:
        result = self.inverse * values
        for update in self.updates:
            result -= update * self.shared(update * values)
        return result

    def diagonal(self) -> np.ndarray:
        return self.inverse - sum(update**2 for update in self.updates)


def halo_of_means(design: Design, variances: Variances, halo: np.ndarray, same_readers: np.ndarray) -> np.ndarray:
    """Per response: the SD of the halo that its mean score shares with the examinee's other responses."""
    return (halo * np.sqrt(variances.residual))[design.item] * np.sqrt(same_readers[design.examinee] / design.readers)


def loadings(design: Design, variances: Variances, same_readers: np.ndarray) -> Loadings:
    """By the method of moments, from products of two items' values within a sitting, an examinee or a rater."""
    items, item, read_item, cell_item = len(design.unit), design.item, design.read_item, design.cell_item
    if np.count_nonzero(variances.known) < 2:
        return Loadings(*np.zeros((3, items)))
    sd_response, sd_rater, sd_residual = np.sqrt([variances.response, variances.rater, variances.residual])
    used = design.live & variances.known[item]
    scores = design.score - variances.leans[design.cell]
    mean = design.mean(scores)
    deviation = (scores - mean[design.response]) * used[design.response]

    sittings = _Pairs(design.sitting, read_item, items)
    free = ((1 - 1 / design.readers) * used)[design.response]
    halo = _factor(sittings.of(deviation * np.sqrt(free) / sd_residual[read_item]), sittings.of(free))

    examinees = _Pairs(design.examinee, item, items)
    kept = used / (1 + (variances.residual / variances.response)[item] / design.readers)
    weight, error = kept / sd_response[item], halo_of_means(design, variances, halo, same_readers)
    response = _factor(examinees.of(weight * mean) - examinees.of(weight * error), examinees.of(kept))

    # Two leans of one rater also share the errors of the sittings that both rest on.
    raters, doubt = (
        _Pairs(design.cell_rater, cell_item, items),
        1 / (variances.information + 1 / variances.rater[cell_item]),
    )
    pull = (doubt / (variances.residual * sd_rater)[cell_item])[design.cell]
    error = pull * (deviation + (used * (1 - kept) * mean)[design.response])
    leans = design.centred(variances.leans) * (variances.known / sd_rater)[cell_item]
    sure = doubt * variances.information * variances.known[cell_item]
    return Loadings(response, _factor(raters.of(leans) - sittings.of(error), raters.of(sure)), halo)


class _Pairs:
    """Sums of products over the pairs of items that have the same owner."""

    def __init__(self, owner: np.ndarray, item: np.ndarray, items: int) -> None:
        self.at = np.flatnonzero(np.bincount(owner)[owner] > 1)
        self.layout = owner[self.at], np.searchsorted(item[self.at], np.arange(items + 1))
        self.shape = items, owner.max() + 1

    def of(self, values: np.ndarray) -> np.ndarray:
        """Items × items, with a diagonal of zeros."""
        entries = sparse.csr_array((values[self.at], *self.layout), self.shape)
        matrix = entries.toarray() if entries.nnz > 0.1 * np.prod(self.shape) else entries
        products = sparse.csr_array(matrix @ matrix.T).toarray()
        np.fill_diagonal(products, 0)
        return products


def _factor(products: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The loadings for which products[i, j] is nearest to weights[i, j] × loading[i] × loading[j]."""
    common = np.sqrt(np.clip(products.sum() / (weights.sum() + 1e-9), 0, HIGHEST**2))
    loading = np.full(len(products), common)
    for _ in range(STEPS):
        best = (products @ loading + BORROWED_PAIRS * common) / (weights @ loading**2 + BORROWED_PAIRS)
        loading = ((loading + best) / 2).clip(-HIGHEST, HIGHEST)
    return loading
