"""`monitor`, and the `Review` that it returns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hrm_engine.arithmetic import among
from hrm_engine.classical.reads import item_reads
from hrm_engine.classical.tables import rater_agreement
from hrm_engine.drift.window import Drift, follow
from hrm_engine.errors import InputError
from hrm_engine.model.fitting import Fit, one_blas_thread
from hrm_engine.monitoring import advice
from hrm_engine.monitoring.constants import SCATTERED
from hrm_engine.monitoring.evidence import ItemComparison, PanelComparison
from hrm_engine.monitoring.findings import Finding, findings
from hrm_engine.monitoring.flags import score_flags
from hrm_engine.monitoring.halo import halo_flags
from hrm_engine.monitoring.judging import Pool
from hrm_engine.monitoring.people import PRIORITIES, concern_table, people_table
from hrm_engine.monitoring.priorities import COACHING, KEYS, after_coaching, flag_table, shortened
from hrm_engine.monitoring.tables import criteria_table, evidence_table, rater_table, response_table
from hrm_engine.quality.reliability import too_unreliable
from hrm_engine.quality.rereads import Rereads, rereads_of
from hrm_engine.quality.responses import Responses, responses_of
from hrm_engine.quality.totals import Totals, totals_of
from hrm_engine.settings import Settings
from hrm_engine.wording import Summarised, counted

NO_HUMANS = "No human rated this item, so there is nothing to compare with."


@dataclass(frozen=True, eq=False, repr=False)
class Review(Summarised):
    """The verdict on each rater, and the scores with their leans taken out. docs/flags.md describes the tables."""

    fit: Fit
    pool: Pool  # the arrays behind the tables
    drift: Drift
    raters: pd.DataFrame  # a row per item and rater; `group` is the connected set of raters
    criteria: pd.DataFrame
    flags: pd.DataFrame

    def _summary(self) -> list[str]:
        counts = self.people["priority"].value_counts()
        return [
            f"{counted(len(self.people), 'rater')} on {counted(self.raters['item'].nunique(), 'item')}",
            ", ".join(f"{counts.get(priority, 0):,} {priority}" for priority in PRIORITIES),
        ]

    @property
    def panels(self) -> list[PanelComparison]:
        """Each item's humans, then its engines."""
        return self.pool.panels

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
        return people_table(self.evidence, self.concerns)

    @cached_property
    def evidence(self) -> pd.DataFrame:
        """How much is known of each rater, whatever their flags."""
        return evidence_table(self.pool, self.raters, self.fit.ratings.teams)

    @cached_property
    def findings(self) -> pd.DataFrame:
        """item, kind, estimate, low, high, text: what is nobody's fault in particular, the whole pool's first."""
        fit, rows = self.fit, []
        if flagged := self._scattered():
            rows.append(("", *Finding("scattered_pool", advice.scattered(*flagged, self.pool.apart), self.pool.apart)))
        if text := too_unreliable(fit.ratings):
            rows.append(("", *Finding("unreliable", text)))
        first = pd.DataFrame(rows, columns=["item", *Finding._fields]).astype(Finding.__annotations__)
        rest = findings(fit, self.items, self.drift)
        return pd.concat([first[rest.columns], rest], ignore_index=True).astype({"item": str})

    def _scattered(self) -> tuple[int, int] | None:
        """How many people are flagged, and of how many, if that leaves no common standard. A pool that is off together,
        as validity papers or reference raters may show, still has one."""
        judgement = self.pool.people
        people = self.fit.ratings.labels("rater")[judgement.pool]
        flags = self.flags[self.flags["rater"].isin(people)]
        flagged, (fewest, share) = flags["rater"].nunique(), SCATTERED
        if len(people) < fewest or (flagged <= share * len(people) and advice.CROWDED_OUT not in set(flags["caveat"])):
            return None
        leans = (judgement.lean.mean / judgement.least_lean)[judgement.pool]
        return None if abs(np.median(leans)) > max(leans.std(), 1) else (flagged, len(people))

    @property
    def agreement(self) -> pd.DataFrame:
        """`rater_agreement` with the other people's reads."""
        return rater_agreement(self.fit.ratings)

    @cached_property
    def items(self) -> dict[str, ItemComparison]:
        return {self.fit.ratings.labels("item")[panel.raters.panel.item]: panel.item for panel in self.panels}

    @property
    def scored(self) -> Responses:
        return responses_of(self.fit.ratings)

    @property
    def rescoring(self) -> Rereads:
        return rereads_of(self.fit.ratings)

    @property
    def totals(self) -> Totals:
        return totals_of(self.fit.ratings)

    @cached_property
    def responses(self) -> pd.DataFrame:
        """examinee, item, reported, adjusted_score, fair_score, fair_se, and each class's probability, p1 .. pM."""
        return self.scored.table(pd.concat(map(response_table, self.items.values()), ignore_index=True))

    @cached_property
    def rereads(self) -> pd.DataFrame:
        """Every response that a reread could check, the likeliest to be wrong first."""
        return self.rescoring.top()

    @cached_property
    def examinees(self) -> pd.DataFrame:
        """examinee, theta, se, reported_total, adjusted_total, total_se."""
        return self.totals.table(self.fit.examinees)

    @property
    def decisions(self) -> pd.DataFrame:
        """The examinees whom `cut_scores` would place otherwise once their readers' leans are taken out."""
        return self.totals.decisions

    def coached(self, log: pd.DataFrame) -> Review:
        """The review as it stands after the coaching in a review log (columns: rater, effect, action, done)."""
        if not log["action"].isin(COACHING).any():
            return self
        review = replace(self, flags=after_coaching(self.flags, self.drift, log))
        vars(review)["findings"] = self.findings
        return review

    def locate(self, item: str, rater: str) -> tuple[PanelComparison, int] | None:
        """The panel that holds this rater on this item, and their row in its arrays."""
        code = self.fit.ratings.labels("rater").get_indexer([rater])[0]
        for panel in self.panels:
            rows = np.flatnonzero(panel.raters.panel.units["rater"] == code)
            if len(rows) and panel.item is self.items.get(item):
                return panel, int(rows[0])
        return None


def monitor(fit: Fit, settings: Settings | None = None, **options: Any) -> Review:
    """Compare each rater with the typical rater, and say whom to see first.

    Args:
        fit: from `fit`.
        settings: the flag rules; by default the fit's.
        options: fields of `Settings`, such as `flag_probability=0.9`, which override `settings`.

    Returns:
        A `Review`. Start from its `people`; `flags` and `raters` have the detail by item.

    >>> import hrm_engine
    >>> review = hrm_engine.monitor(hrm_engine.fit(hrm_engine.read_ratings("sample_data/training_room.csv")))
    >>> review.people.set_index("rater").loc["R7", ["priority", "effect"]].tolist()
    ['act', 'severe']
    """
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
    panels, items = [], ratings.labels("item")
    with one_blas_thread():
        for code, estimates in fit.estimates.items.items():
            item = ItemComparison.of(estimates, item_reads(ratings, items[code]), reference)
            panels += [PanelComparison(item, one, rules) for one in (estimates.humans, estimates.engines) if one]
        pool = Pool(panels, len(ratings.labels("rater")), rules)
        found = score_flags(pool) + halo_flags(fit.estimates, panels, rules)
        rows = fit.estimates.units.join(rater_table(panels))
        drift = follow(fit, rows["leniency"])

    raters = fit.labelled(rows.fillna({"status": "too_few", "note": NO_HUMANS}))
    flags = flag_table(fit, found, drift, pd.Series(pool.sd).rename(items.__getitem__))
    flags = shortened(flags, raters.loc[~raters["engine"], "rater"].unique())
    raters.loc[among(raters, flags), "status"] = "flagged"
    raters.loc[(raters["status"] == "flagged") & raters["d"].notna(), "note"] = ""
    criteria = criteria_table(panels).sort_values([*KEYS, "boundary"], ignore_index=True)
    return Review(fit, pool, drift, raters, fit.labelled(criteria), flags)
