"""Each rater's leniency and precision, period by period, as tables."""

import numpy as np
import pandas as pd

from hrm_engine.drift.item import ItemPool
from hrm_engine.drift.residuals import SHARED
from hrm_engine.drift.series import Series
from hrm_engine.drift.window import Drift
from hrm_engine.model.fitting import ENDS

LOG_D_CHANGES = np.linspace(1.2, -2.4, 25)  # d is reported within these of the rater's own


def leniency_columns(levels: Series, step: float) -> dict[str, np.ndarray]:
    """In points, with the 95% interval; empty where there is no estimate."""
    return {f"leniency{end}": (levels.value + z * levels.error) * step for end, z in ENDS.items()}


def _detection(item: ItemPool, noise: np.ndarray) -> np.ndarray:
    """The d at which each unit's scores would scatter as much as they did. `noise` has the shape (units, periods)."""
    scatter = np.maximum.accumulate([item.scatter(change) for change in LOG_D_CHANGES])[:, :, None]
    seen = item.scatter(0)[:, None] + ((1 + noise) ** 3 - 1) * item.residuals.usual_variance[:, None]
    passed = ((seen - scatter[:-1]) / np.diff(scatter, axis=0).clip(min=1e-12)).clip(0, 1).sum(axis=0)
    change = LOG_D_CHANGES[0] + passed * (LOG_D_CHANGES[1] - LOG_D_CHANGES[0])
    return np.exp(item.estimates.humans.estimate[:, :1] + change)


def rater_trends(drift: Drift, item_name: str) -> pd.DataFrame:
    """A row per rater and period in which they scored the item.

    Columns: item, rater, period (0..T-1), time, label, n, checked, and leniency (in points) and d with their 95%
    intervals. The estimates rest on the `checked` ratings, and are empty where the rater cannot be compared.
    """
    item = drift.items[item_name]
    counts, levels, noise = item.residuals.counts, item.leniency, item.history.course.noise
    unit, period = np.nonzero(counts.sum(axis=0))
    columns = {"n": counts.sum(axis=0).astype(int), "checked": counts[SHARED:].sum(axis=0).astype(int)}
    columns |= leniency_columns(levels, item.step)
    columns |= {f"d{end}": _detection(item.pool, noise.value - z * noise.error) for end, z in ENDS.items()}
    table = pd.DataFrame({"item": item_name, "rater": drift.raters(item_name)[unit], **drift.periods.columns(period)})
    return table.assign(**{name: values[unit, period] for name, values in columns.items()})


def raters_by_change(drift: Drift, item_name: str) -> pd.Series:
    """The probability of a change for each rater who can be followed: the likeliest first, then the least steady."""
    item = drift.items[item_name]
    table = pd.DataFrame({"probability": item.history.probability.round(2), "misfit": item.leniency.misfit()})
    table = table.set_axis(drift.raters(item_name))[np.count_nonzero(item.leniency.weight, axis=1) > 1]
    return table.sort_values(list(table), ascending=False)["probability"]
