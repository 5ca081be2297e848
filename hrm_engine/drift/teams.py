"""Teams: how many of their raters need attention, and their leniency over time."""

import numpy as np
import pandas as pd

from hrm_engine.arithmetic import ratio
from hrm_engine.drift.constants import LEAST_OUTSIDE
from hrm_engine.drift.residuals import SINGLE, VALIDITY, from_others, item_rows
from hrm_engine.drift.series import Series
from hrm_engine.drift.trends import leniency_columns
from hrm_engine.drift.window import Drift


def team_summary(people: pd.DataFrame, raters: pd.DataFrame) -> pd.DataFrame:
    """A row per team, from rows of `review.people` and of `review.raters`.

    Columns: team, raters, n (ratings), the people who are act, watch and too_few, and the medians of leniency and d.
    """
    members = people[~people["engine"] & (people["team"] != "")].set_index("rater")
    counts = pd.DataFrame({"raters": 1} | {one: members["priority"] == one for one in ("act", "watch", "too_few")})
    rows = raters.groupby(raters["rater"].map(members["team"]).rename("team"))
    measures = rows.agg(n=("n", "sum"), leniency=("leniency", "median"), d=("d", "median"))
    return counts.groupby(members["team"]).sum().join(measures).reset_index()


def team_trends(drift: Drift, item_name: str) -> pd.DataFrame:
    """A row per team and period: item, team, period, time, label, n, and the members' mean leniency with its interval.

    Leniency is empty where too few of the team's checked ratings were checked by another team or a true score.
    """
    item, ratings = drift.items[item_name], drift.fit.ratings
    residuals, (units, periods) = item.residuals, item.residuals.shape
    team = ratings.codes("team")[item_rows(ratings, item.pool.estimates.humans.panel.item)].astype(np.intp)
    teams, response, witness = len(ratings.labels("team")), residuals.response, residuals.witness
    outside = from_others(witness, response, pd.factorize(response * (teams + 1) + team + 1)[0])
    colleagues = from_others(witness, response, residuals.sitting)
    outside = np.where(residuals.kind == VALIDITY, 1, ratio(outside, colleagues))

    used = (team >= 0) & (residuals.period < periods)
    cell = (team * periods + residuals.period)[used]
    n, checked, outside = (
        np.bincount(cell, None if one is None else one[used], teams * periods)
        for one in (None, residuals.kind != SINGLE, outside)
    )
    member = np.full((units, periods), -1)
    member[residuals.unit[used], residuals.period[used]] = cell
    levels = item.leniency.widened(item.history.course.wobble)[member >= 0]
    weight, total = (
        np.bincount(member[member >= 0], one, len(n)) for one in (levels.weight, levels.weight * levels.value)
    )
    means, rows = Series(ratio(total, weight), weight).where(outside >= LEAST_OUTSIDE * checked), np.flatnonzero(n)
    names = {"item": item_name, "team": ratings.labels("team").take(rows // periods)}
    measures = {"n": n[rows], **leniency_columns(means[rows], item.step)}
    return pd.DataFrame(names | drift.periods.columns(rows % periods) | measures)
