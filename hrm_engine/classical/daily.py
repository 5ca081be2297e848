"""The daily table: reads, frequencies and agreement per rater, team or item, each against its targets."""

from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betainc

from hrm_engine.classical.formulas import shares
from hrm_engine.classical.overlap import rater_overlap
from hrm_engine.classical.reads import Against, ItemReads, each_item, stack
from hrm_engine.ratings.periods import find_periods
from hrm_engine.ratings.reasons import CONDITION_CODE
from hrm_engine.ratings.record import Ratings
from hrm_engine.ratings.remembered import remembered
from hrm_engine.settings import ITEM_EXACT, VALIDITY_EXACT, Settings

By = Literal["rater", "team", "item"]
NO_DAY, ALL_DAYS, NO_TEAM = "no time", "all days", "no team"
_NOT_SCORING = ["validity", "backread", "final"]


def day_codes(ratings: Ratings, settings: Settings, left_out: pd.Series | None = None) -> tuple[np.ndarray, pd.Index]:
    """The day of each rating and then of each `left_out` time, and the days' labels: `NO_DAY`, then earliest first."""
    periods = find_periods(ratings, settings)
    codes = periods.of_rating if left_out is None else np.r_[periods.of_rating, periods.locate(left_out.to_numpy())]
    return codes.astype(np.int64) + 1, pd.Index([NO_DAY, *periods.labels], dtype="str")


def days_scored(ratings: Ratings, rows: np.ndarray | None = None) -> list[str]:
    """The days of all the ratings, or of some `rows`, earliest first."""
    codes, days = day_codes(ratings, ratings.settings)
    return list(days[np.bincount(codes if rows is None else codes[rows], minlength=len(days)) > 0])


@remembered
def daily_sheet(ratings: Ratings, by: By = "rater") -> pd.DataFrame:
    """`daily_table` for a workbook: where there are several days, each one's rows and then those of `ALL_DAYS`."""
    whole = daily_table(ratings, by)
    if len(days_scored(ratings)) < 2:
        return whole
    return pd.concat([daily_table(ratings, by, by_day=True), whole.assign(day=ALL_DAYS)], ignore_index=True)


class _Keys(NamedTuple):
    """Who, when and in which team, for the ratings and then for the condition codes."""

    who: np.ndarray
    day: np.ndarray
    names: pd.Index
    days: pd.Index


def daily_table(
    ratings: Ratings, by: By = "rater", by_day: bool = False, settings: Settings | None = None
) -> pd.DataFrame:
    """A row per item and rater, team or neither, and with `by_day` per day too.

    `reads` counts scores and condition codes given to examinees' responses; the `score ..` and `code ..` columns are
    shares of it. `exact`, `adjacent`, `nonadjacent`, `high` and `low` are shares of the `compared` responses, those
    with a second reader. `validity` and `backread` are exact agreement. Engines have rater rows only.
    A rater's `team` is that of `Ratings.teams`; a team's row counts the ratings that were given in it.
    """
    coded = ratings.excluded[ratings.excluded["reason"] == CONDITION_CODE]
    coded = coded[~coded["read"].isin(_NOT_SCORING)]
    if by != "rater":
        engines = [*ratings.settings.engines, *ratings.table.loc[ratings.table["engine"], "rater"].unique()]
        coded = coded[~coded["rater"].isin(engines)]
    settings = settings or ratings.settings
    keys = _keys(ratings, coded, by, by_day, settings)
    tables = [
        against_targets(_item_table(reads, marks, coded, keys, by), len(marks.scale), by, settings)
        for reads, marks in zip(each_item(ratings), each_item(ratings.unbanded), strict=True)
    ]
    table = stack(tables, ["item"])
    if by == "rater":
        groups = rater_overlap(ratings)[["item", "rater", "group"]].astype({"group": "Int64"})
        table = table.merge(groups, how="left", on=["item", "rater"])
        table["team"] = ratings.teams.reindex(table["rater"], fill_value="").replace("", NO_TEAM).array
    ids = [
        "item",
        *(["day"] if by_day else []),
        *{"rater": ["rater", "team", "group"], "team": ["team"], "item": []}[by],
    ]
    scores = sorted(pair for scale in ratings.scales.values() for pair in zip(scale.points, scale.labels, strict=True))
    codes = sorted(name for name in table if name.startswith("code "))
    frequencies = [name for name in dict.fromkeys(f"score {label}" for _, label in scores) if name in table] + codes
    table[codes] = table[codes].fillna(0)
    rest = table.columns.difference([*ids, "reads", *frequencies, "day", "rater", "team"], sort=False)
    return table[[*ids, "reads", *frequencies, *rest]]


def _keys(ratings: Ratings, coded: pd.DataFrame, by: By, by_day: bool, settings: Settings) -> _Keys:
    def both(column: str) -> tuple[np.ndarray, pd.Index]:
        joined = pd.api.types.union_categoricals([ratings.table[column], coded[column].astype("category")])
        return joined.codes.astype(np.int64), joined.categories

    day, days = day_codes(ratings, settings, coded["time"])
    team, teams = both("team")
    team, teams = team + 1, teams.insert(0, NO_TEAM)
    who, names = both("rater") if by == "rater" else (team * (by == "team"), teams)
    return _Keys(who, day * by_day, names, days)


def _item_table(reads: ItemReads, marks: ItemReads, coded: pd.DataFrame, keys: _Keys, by: By) -> pd.DataFrame:
    """Frequencies are of `reads`, which may be in bands; agreement is on the `marks` as given."""
    mine = (coded["item"] == reads.item).to_numpy() & (keys.who[len(reads.ratings) :] >= 0)
    at = np.r_[np.arange(reads.rows.start, reads.rows.stop), len(reads.ratings) + np.flatnonzero(mine)]
    rows, found = pd.factorize(keys.day[at] * len(keys.names) + keys.who[at], sort=True)
    row, code_row = np.split(rows, [len(reads.level)])
    counted = ~reads.column("engine") | (by == "rater")
    scored = counted & ~(reads.validity | reads.kind("backread") | reads.kind("final"))
    table = pd.DataFrame({"item": reads.item, "day": keys.days[found // len(keys.names)]})
    if by != "item":
        table[by] = keys.names[found % len(keys.names)]

    code, codes = pd.factorize(coded.loc[mine, "value"].astype("str").str.upper(), sort=True)
    names = [*(f"score {label}" for label in reads.scale.labels), *(f"code {label}" for label in codes)]
    cell = np.r_[row[scored] * len(names) + reads.level[scored], code_row * len(names) + len(reads.scale) + code]
    counts = pd.DataFrame(np.bincount(cell, minlength=len(found) * len(names)).reshape(len(found), -1), columns=names)
    table["reads"] = counts.sum(axis=1)
    agreement = _agreement(marks, counted, row, len(found))
    table = pd.concat([table, counts.div(table["reads"], axis=0), agreement], axis=1)
    return table[(table["reads"] > 0) | (table["validity_n"] > 0)]


def _agreement(reads: ItemReads, counted: np.ndarray, row: np.ndarray, rows: int) -> pd.DataFrame:
    pairs = reads.pairs(reads.blind & counted, "second", row, rows)
    columns = {"compared": pairs.n} | {name: share.value for name, share in shares(pairs).items()}
    others: tuple[Against, ...] = ("validity", "backread")
    for against in others:
        pairs = reads.pairs(reads.focal(against) & counted, against, row, rows)
        columns |= {f"{against}_n": pairs.n, against: pairs.mean(pairs.focal == pairs.reference)}
    return pd.DataFrame(columns)


# The column, the count behind it, and its name in a sentence.
MEASURES = (
    ("validity", "validity_n", "validity"),
    ("exact", "compared", "exact"),
    ("adjacent", "compared", "within 1"),
)
STANDINGS = ("", "met", "unsure", "below")
LUCK = 0.025


def targets(scores: int, by: str, settings: Settings) -> dict[str, float | None]:
    """The targets for a scale with this many scores. A sound rater often misses the default for a whole item."""
    exact, validity = settings.exact_target, settings.validity_target
    return {
        "validity": VALIDITY_EXACT.get(scores) if validity is None else validity,
        "exact": ITEM_EXACT.get(scores) if exact is None and by == "item" else exact,
        "adjacent": settings.adjacent_target,
    }


def falls_short(share: Any, target: Any) -> Any:
    return share < target - 1e-9


def against_targets(table: pd.DataFrame, scores: int, by: str, settings: Settings) -> pd.DataFrame:
    """Add each target, `missed` (which ones, in words) and `standing`.

    That is "below" where someone just on target would do so badly less than once in 40 times, "unsure" for a smaller
    miss, "met", or "" where there is no target or nothing to hold against it.
    """
    goals, worst = targets(scores, by, settings), np.zeros(len(table), int)
    missed = pd.Series("", table.index, dtype="str")
    for name, count, words in MEASURES:
        if (goal := goals[name]) is not None:
            share, n = table[name].to_numpy(), table[count].to_numpy()
            luck = betainc(n * (1 - share), n * share + 1, 1 - goal)  # the binomial's lower tail
            short = falls_short(share, goal)
            worst = np.maximum(worst, 1 * ~np.isnan(share) + short + (short & (luck < LUCK)))
            missed += np.where(short, f", {words}", "")
    columns = {f"{name}_target": np.nan if goal is None else goal for name, goal in goals.items()}
    return table.assign(**columns, standing=np.array(STANDINGS)[worst], missed=missed.str.removeprefix(", "))
