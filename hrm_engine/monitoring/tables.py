"""The review's tables for one item, with codes for ids."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from hrm_engine.model.fitting import ENDS
from hrm_engine.model.sdt import even_criteria
from hrm_engine.monitoring.advice import NOTES
from hrm_engine.monitoring.counted import LEAN
from hrm_engine.monitoring.evidence import ItemComparison, PanelComparison
from hrm_engine.monitoring.judging import Pool
from hrm_engine.monitoring.people import more_needed


def rater_table(panels: list[PanelComparison]) -> pd.DataFrame:
    """Indexed like the panels' units. `status` is what it would be without any flag."""
    return _stacked(map(_rater_columns, panels)).set_index("unit").rename_axis(None)


def criteria_table(panels: list[PanelComparison]) -> pd.DataFrame:
    return _stacked(map(_criteria_columns, panels))


def _stacked(parts: Iterable[dict[str, np.ndarray]]) -> pd.DataFrame:
    """One table from each panel's columns. A table for each would take longer than all the rest, with many items."""
    first, *rest = parts
    return pd.DataFrame({name: np.concatenate([first[name], *(one[name] for one in rest)]) for name in first})


def _rater_columns(panel: PanelComparison) -> dict[str, np.ndarray]:
    log_d, error = panel.raters.estimate[:, 0], panel.errors[:, 0]
    d = {f"d{end}": np.where(panel.has_d, np.exp((log_d + z * error).clip(max=700)), np.nan) for end, z in ENDS.items()}
    leniency = {f"leniency{end}": panel.leniency + z * panel.counted.error[:, LEAN] for end, z in ENDS.items()}
    reason = np.where((panel.obstacle == "") & (panel.evidence.sound < 0.5), "undecided", panel.obstacle)
    words = {
        "status": np.where(reason == "", "ok", "too_few"),
        "note": np.array([NOTES[one] for one in reason], object),
    }
    return {"unit": panel.raters.panel.units.index.to_numpy()} | d | leniency | words


def _criteria_columns(panel: PanelComparison) -> dict[str, np.ndarray]:
    estimate = panel.raters.estimate
    scores, classes = len(panel.item.scale), len(panel.item.scoring.sizes)
    t = np.where(panel.has_d[:, None] & np.isfinite(estimate[:, 1:]), estimate[:, 1:], np.nan)
    error = panel.errors[:, 1:]
    used = panel.raters.panel.reads.frequencies > 0
    # An unused score has no circle: at the top it is the boundary below the score that goes, elsewhere the one above.
    drawn = used[:, :-1] & (used[:, :0:-1].cumsum(axis=1)[:, ::-1] > 0) & np.isfinite(t)
    columns = {
        "item": panel.raters.panel.item,
        "rater": panel.rater[:, None],
        "boundary": np.arange(1, scores),
        "c": np.exp(estimate[:, :1]) * t,
        **{f"relative{end}": (t + z * error) / (classes - 1) for end, z in ENDS.items()},
        "line": even_criteria(scores, classes) / (classes - 1) if scores == classes else np.nan,
        "typical": np.where(panel.has_d[:, None], panel.typical[:, 1:], np.nan) / (classes - 1),
        "drawn": drawn,
    }
    return {name: np.broadcast_to(values, t.shape).ravel() for name, values in columns.items()}


def response_table(item: ItemComparison) -> pd.DataFrame:
    """Each class's probability. It is empty where no response was read twice."""
    panel, posterior = item.estimates.humans.panel, item.estimates.posterior * (1 if item.overlaps else np.nan)
    columns = {f"p{number + 1}": column for number, column in enumerate(posterior.T)}
    return pd.DataFrame({"examinee": panel.reads.person, "item": panel.item} | columns)


def evidence_table(pool: Pool, raters: pd.DataFrame, teams: pd.Series) -> pd.DataFrame:
    """A row per rater: rater, team, engine, n, shared, `undecided` were they to have no flag, and `more`."""
    curable = np.zeros(len(raters), bool)
    for panel in pool.panels:
        curable[panel.raters.panel.units.index] = panel.curable
    rows = raters.assign(curable=curable, open=raters["note"] == NOTES["undecided"]).groupby("rater")
    table = rows.agg({"engine": "any", "n": "sum", "shared": "sum", "curable": "any", "open": "mean"})
    code = teams.index.get_indexer(table.index)
    table = table.assign(
        undecided=(~pool.judged | pool.people.undecided)[code] | (table.pop("open") > 0.5),
        more=np.where(table.pop("curable"), more_needed(pool.compared, pool.rules.least_shared)[code], np.nan),
    )
    table.insert(0, "team", teams)
    return table.iloc[np.argsort(code)].reset_index()
