"""`monitor`, and the `Review` that it returns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hrm_engine.drift.flags import drift_flags
from hrm_engine.drift.validity import pool_findings
from hrm_engine.drift.window import Drift, follow
from hrm_engine.errors import InputError
from hrm_engine.model.fitting import Fit, one_blas_thread
from hrm_engine.monitoring.evidence import ItemComparison, PanelComparison
from hrm_engine.monitoring.findings import Finding, design_findings, item_findings, scatter_findings
from hrm_engine.monitoring.flags import Flag, panel_flags
from hrm_engine.monitoring.halo import halo_flags
from hrm_engine.monitoring.people import TEXTS, concern_table, people_table
from hrm_engine.monitoring.tables import criteria_table, rater_table, response_table
from hrm_engine.settings import Settings

KEYS = ["item", "rater"]
NO_HUMANS = "No human rated this item, so there is nothing to compare with."


@dataclass(frozen=True, eq=False)
class Review:
    """The verdict on each rater and item. docs/flags.md describes the tables' columns."""

    fit: Fit
    panels: list[PanelComparison]  # the arrays behind the tables: each item's humans, then its engines
    drift: Drift
    raters: pd.DataFrame
    criteria: pd.DataFrame
    flags: pd.DataFrame
    findings: pd.DataFrame

    @property
    def settings(self) -> Settings:
        return self.fit.settings

    @cached_property
    def concerns(self) -> pd.DataFrame:
        """A row per rater and effect, over all the items that show it."""
        return concern_table(self.flags, self.raters)

    @cached_property
    def people(self) -> pd.DataFrame:
        """A row per rater, most urgent first."""
        return people_table(self.raters, self.concerns, self.fit.ratings.teams)

    @cached_property
    def items(self) -> dict[str, ItemComparison]:
        return {self.fit.ratings.labels("item")[panel.raters.panel.item]: panel.item for panel in self.panels}

    @cached_property
    def responses(self) -> pd.DataFrame:
        """examinee, item, fair_score, and the probability of each class, p1 .. pM."""
        return self.fit.labelled(pd.concat(map(response_table, self.items.values()), ignore_index=True))

    def locate(self, item: str, rater: str) -> tuple[PanelComparison, int] | None:
        """The panel that holds this rater on this item, and their row in its arrays."""
        code = self.fit.ratings.labels("rater").get_indexer([rater])[0]
        for panel in self.panels:
            rows = np.flatnonzero(panel.raters.panel.units["rater"] == code)
            if len(rows) and panel.item is self.items.get(item):
                return panel, int(rows[0])
        return None


def monitor(fit: Fit, settings: Settings | None = None, **options: Any) -> Review:
    """Compare each rater with the typical rater. `options` are flag rules from `Settings`, and override `settings`."""
    rules = fit.settings.for_stage("monitor", settings, **options)
    ratings = fit.ratings.under(rules)
    fit = replace(fit, ratings=ratings)
    if fit.settings.distances == "unequal":
        raise InputError(
            "Unequal distances serve only to compare fit: their criteria have no common scale, so they give no flags "
            "or figures. Fit with distances = 'equal'."
        )
    reference = ratings.labels("rater").get_indexer(list(rules.reference_raters))
    if (reference < 0).any():
        missing = rules.reference_raters[reference.argmin()]
        raise InputError(f"The reference rater '{missing}' has no ratings here. Check the name, or remove it.")
    panels, findings = [], [("", finding) for finding in design_findings(fit)]
    with one_blas_thread():
        for code, estimates in fit.estimates.items.items():
            name = ratings.labels("item")[code]
            item = ItemComparison.of(estimates, ratings.scales[name], reference, ratings.anonymous)
            panels += [PanelComparison(item, one, rules) for one in (estimates.humans, estimates.engines) if one]
            findings += [(name, finding) for finding in item_findings(item, code in fit.estimates.item_curves)]
        flags = [flag for panel in panels for flag in panel_flags(panel)] + halo_flags(fit.estimates, panels, rules)
        drift = follow(fit, rules)
        flag_table = _flag_table(fit, flags, drift)

    rows = fit.estimates.units.join(pd.concat(map(rater_table, panels)))
    raters = fit.labelled(rows.fillna({"status": "too_few", "note": NO_HUMANS}))
    raters.loc[_among(raters, flag_table), "status"] = "flagged"
    raters.loc[(raters["status"] == "flagged") & raters["d"].notna(), "note"] = ""
    for name, statuses in raters[~raters["engine"]].groupby("item", sort=False)["status"]:
        findings += [(name, finding) for finding in scatter_findings(statuses)]
    criteria = pd.concat(map(criteria_table, panels)).sort_values([*KEYS, "boundary"], ignore_index=True)
    found = pd.DataFrame([(item, *finding) for item, finding in findings], columns=["item", *Finding._fields])
    found = pd.concat([found.astype(Finding.__annotations__), pool_findings(drift)], ignore_index=True)
    found = found[["item", "kind", "estimate", "low", "high", "text"]]
    return Review(fit, panels, drift, raters, fit.labelled(criteria), flag_table, found)


def _among(rows: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    return pd.MultiIndex.from_frame(rows[KEYS]).isin(pd.MultiIndex.from_frame(others[KEYS]))


def _flag_table(fit: Fit, flags: list[Flag], drift: Drift) -> pd.DataFrame:
    """Every flag that no other explains. One score throughout explains all; halo is what lowers a rater's d."""
    table = pd.DataFrame(flags, columns=list(Flag._fields)).astype(Flag.__annotations__)
    table = fit.labelled(table.sort_values(KEYS, kind="stable"))
    drifts = drift_flags(drift)
    drifts = drifts if "seen" in drifts else drifts.assign(seen=drifts["advice"])
    table = pd.concat([table, drifts.filter(table.columns)], ignore_index=True).fillna(dict.fromkeys(TEXTS, ""))
    table["advice"] = (table["seen"] + " " + table["action"] + " " + table["caveat"]).str.strip()
    table.insert(3, "priority", np.where((table["probability"] >= 0.9) & (table["points"] >= 0.3), "act", "watch"))
    effect = table["effect"]
    explained = _among(table, table[effect == "one_score"]) & (effect != "one_score")
    explained |= _among(table, table[effect == "halo"]) & (effect == "low_precision")
    return table[~explained].reset_index(drop=True)
