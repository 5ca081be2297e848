"""The review's tables for one item, with codes for ids."""

import numpy as np
import pandas as pd

from hrm_engine.model.fitting import ENDS
from hrm_engine.model.sdt import even_criteria
from hrm_engine.monitoring.advice import NOTES
from hrm_engine.monitoring.evidence import ItemComparison, PanelComparison


def rater_table(panel: PanelComparison) -> pd.DataFrame:
    """Indexed like the panel's units. `status` is what it would be without any flag."""
    log_d, error = panel.raters.estimate[:, 0], panel.raters.covariance.standard_errors()[:, 0]
    d = {f"d{end}": np.where(panel.has_d, np.exp(log_d + z * error), np.nan) for end, z in ENDS.items()}
    low, high = panel.evidence.leniency.T
    # Where the posterior is skewed, its mode can lie outside the central 95% of the draws.
    bounds = [panel.leniency, np.minimum(low, panel.leniency), np.maximum(high, panel.leniency)]
    leniency = {
        f"leniency{end}": np.where(panel.has_leniency, one, np.nan) for end, one in zip(ENDS, bounds, strict=True)
    }
    reason = np.where((panel.obstacle == "") & (panel.evidence.sound < 0.5), "undecided", panel.obstacle)
    words = {"status": np.where(reason == "", "ok", "too_few"), "note": [NOTES[one] for one in reason]}
    return pd.DataFrame(d | leniency | words, index=panel.raters.panel.units.index)


def criteria_table(panel: PanelComparison) -> pd.DataFrame:
    units, estimate = panel.raters.panel.units, panel.raters.estimate
    scores, classes = len(panel.item.scale), len(panel.item.scoring.sizes)
    t = np.where(panel.has_d[:, None] & np.isfinite(estimate[:, 1:]), estimate[:, 1:], np.nan)
    error = panel.raters.covariance.standard_errors()[:, 1:]
    used = panel.raters.panel.reads.frequencies > 0
    # An unused score has no circle: at the top it is the boundary below the score that goes, elsewhere the one above.
    drawn = used[:, :-1] & (used[:, :0:-1].cumsum(axis=1)[:, ::-1] > 0) & np.isfinite(t)
    columns = {
        "item": panel.raters.panel.item,
        "rater": units["rater"].to_numpy()[:, None],
        "boundary": np.arange(1, scores),
        "c": np.exp(estimate[:, :1]) * t,
        **{f"relative{end}": (t + z * error) / (classes - 1) for end, z in ENDS.items()},
        "line": even_criteria(scores, classes) / (classes - 1) if scores == classes else np.nan,
        "typical": np.where(panel.has_d[:, None], panel.typical[:, 1:], np.nan) / (classes - 1),
        "drawn": drawn,
    }
    return pd.DataFrame({name: np.broadcast_to(values, t.shape).ravel() for name, values in columns.items()})


def response_table(item: ItemComparison) -> pd.DataFrame:
    """The fair score is the typical rater's expected score. It is empty where no response was read twice."""
    panel, posterior = item.estimates.humans.panel, item.estimates.posterior
    fair = np.vecdot(posterior, item.scoring.expected(item.typical.estimate)[item.response_groups()])
    values = np.c_[fair, posterior] * (1 if item.overlaps else np.nan)
    columns = ["fair_score", *(f"p{number + 1}" for number in range(posterior.shape[1]))]
    return pd.DataFrame(
        {"examinee": panel.reads.person, "item": panel.item} | dict(zip(columns, values.T, strict=True))
    )
