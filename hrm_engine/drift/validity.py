"""The whole pool's drift, which only validity papers can show."""

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from hrm_engine.arithmetic import ratio
from hrm_engine.drift.constants import CHANGERS, STEP_SIZE, WOBBLE_GUESS
from hrm_engine.drift.residuals import VALIDITY
from hrm_engine.drift.series import Series, Steps, wobble
from hrm_engine.drift.trends import leniency_columns
from hrm_engine.drift.window import Drift, ItemDrift


def _against_truth(item: ItemDrift) -> Series:
    """The pool's level less the true one, by period. Raters misjudge a hard paper together, so papers are the units."""
    residuals, periods = item.residuals, item.residuals.shape[1]
    rows = np.flatnonzero((residuals.kind == VALIDITY) & (residuals.period < periods))
    paper, keys = pd.factorize(residuals.response[rows] * periods + residuals.period[rows])
    period, count = keys % periods, np.bincount(paper)
    papers = Series(
        np.bincount(paper, residuals.residual[rows]) / count, count**2 / np.bincount(paper, residuals.variance[rows])
    )

    def by_period(one: Series) -> Series:
        weight = np.bincount(period, one.weight, periods)
        return Series(ratio(np.bincount(period, one.weight * one.value, periods), weight), weight)

    means = by_period(papers)
    excess = papers.weight @ (papers.value - means.value[period]) ** 2 - (len(keys) - np.count_nonzero(means.weight))
    series = by_period(papers.widened(max(excess, 0) / papers.weight.sum()))
    known = item.pool.estimates.humans.panel.reads.known.sum(axis=0)
    gaps = np.subtract.outer(np.arange(len(known)), np.arange(len(known)))
    return series.shifted(np.vdot(known, gaps) / known.sum() - series.mean().value)


def _items_with_papers(drift: Drift) -> list[str]:
    return [name for name, item in drift.items.items() if item.residuals.counts[VALIDITY].any()]


def pool_trends(drift: Drift) -> pd.DataFrame:
    """A row per item and period with validity papers: item, period, time, label, n, and leniency with its interval."""
    tables = []
    for name in _items_with_papers(drift):
        series, counts = _against_truth(drift.items[name]), drift.items[name].residuals.counts[VALIDITY].sum(axis=0)
        period = np.flatnonzero(counts)
        ends = leniency_columns(series[period], drift.items[name].step)
        tables.append(
            pd.DataFrame({"item": name, **drift.periods.columns(period), "n": counts[period].astype(int), **ends})
        )
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame({"item": []})


def pool_findings(drift: Drift) -> pd.DataFrame:
    """The columns of `Review.findings`, for each item whose pool has moved against the true scores."""
    rows = []
    for name in _items_with_papers(drift):
        item = drift.items[name]
        series, scale = _against_truth(item)[None], item.history.course.scale
        steps = Steps(series.widened(wobble(series, WOBBLE_GUESS * scale / 2)), STEP_SIZE * scale)
        odds = steps.log_factor + np.log(CHANGERS / (1 - CHANGERS) * steps.prior.max(initial=1e-9))
        large = np.abs(steps.difference.value) >= drift.settings.drift_size
        if np.vdot(np.exp(odds - np.logaddexp(0, logsumexp(odds))), large) >= drift.settings.required_probability:
            since = odds.argmax()
            change, low, high = map(float, leniency_columns(steps.difference[0, since], item.step).values())
            text = (
                f"Since {drift.periods.labels[since]}, the whole pool scores validity papers about {abs(change):.1f} "
                f"points {'higher' if change > 0 else 'lower'} than before. Go over the anchor papers with everyone."
            )
            rows.append((name, "pool_drift", change, low, high, text))
    table = pd.DataFrame(rows, columns=["item", "kind", "estimate", "low", "high", "text"])
    return table.astype(dict.fromkeys(["estimate", "low", "high"], float))
