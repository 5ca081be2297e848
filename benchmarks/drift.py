"""How soon the drift flag comes, how often it is false, whether its probability is true, and the before/after table.

python benchmarks/drift.py [--first-seed N] [--share X] [--only TEXT ...] [--real CSV ...]

Every look is a new fit of the ratings up to that day. The rules were tried on seeds below 2,000; the published
figures start at 2,000.
"""

import argparse
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import hrm_engine
from hrm_engine.drift.coaching import before_and_after
from hrm_engine.drift.flags import drift_flags
from hrm_engine.drift.simulate import Change, Window, simulate_window
from hrm_engine.drift.validity import pool_findings
from hrm_engine.drift.window import Drift, follow
from hrm_engine.ratings.periods import span
from hrm_engine.simulate import PAPER_ITEMS, realistic

USUAL = Window(raters=30)
BLURRED = replace(USUAL, items=(replace(PAPER_ITEMS[0], d=2.0),))
REAL = replace(USUAL, ratings=20, read_twice=0.8, wobble=0.07, items=realistic().items, design=realistic())
DAILY = tuple(range(2, 16))


class Scenario(NamedTuple):
    window: Window
    looks: tuple[int, ...]
    seeds: int


def shifting(window: Window, day: int = 8, raters: int = 4, size: float = 0.45) -> Window:
    return replace(window, changes={rater: Change(day, shift=size * (-1) ** rater) for rater in range(raters)})


CAUGHT = {
    "Shift of 0.45 on day 8": Scenario(shifting(USUAL), (8, 9, 10, 15), 50),
    "The same, one rater alone": Scenario(shifting(USUAL, raters=1), (8, 9, 10, 15), 25),
    "The same, with wobble": Scenario(shifting(replace(USUAL, wobble=0.1)), (8, 9, 10, 15), 10),
    "The same, with d = 2": Scenario(shifting(BLURRED), (8, 9, 10, 15), 10),
    "The same, five traits like real work, 20 essays a day": Scenario(shifting(REAL), (8, 9, 10, 15), 5),
    "Shift of 0.45 on day 2": Scenario(shifting(USUAL, day=2), (2, 3, 4, 15), 10),
    "d falls to 0.45 of itself on day 8": Scenario(
        replace(USUAL, changes=dict.fromkeys(range(4), Change(8, precision=0.45))), (8, 9, 10, 15), 10
    ),
}
FALSE = {
    "Steady": Scenario(USUAL, DAILY, 6),
    "Wobble from day to day, SD 0.1": Scenario(replace(USUAL, wobble=0.1), DAILY, 10),
    "Examinees improve by 0.4 SD on day 8": Scenario(replace(USUAL, improvement=0.4), DAILY, 6),
    "Six second reads a day": Scenario(replace(USUAL, ratings=30, read_twice=0.2), DAILY, 10),
    "Five traits like real work": Scenario(REAL, (3, 6, 9, 12, 15), 4),
    "Daily batches differ, SD 0.4": Scenario(replace(USUAL, batches=0.4), DAILY, 4),
    "Teams of 3, one member shifts": Scenario(
        replace(USUAL, team_size=3, changes=dict.fromkeys(range(0, 30, 3), Change(8, shift=0.45))), DAILY, 4
    ),
    "Handed weaker essays (0.6 SD) from day 8": Scenario(
        replace(USUAL, changes=dict.fromkeys(range(6), Change(8, caseload=-0.6))), DAILY[6:], 8
    ),
    "45 days, with wobble, looked at every third day": Scenario(
        replace(USUAL, days=45, raters=20, wobble=0.1), tuple(range(3, 46, 3)), 3
    ),
}


def followed(ratings: hrm_engine.Ratings) -> Drift:
    """Whether a rater has changed does not depend on their usual level, so the rest of the review is left out."""
    fit = hrm_engine.fit(ratings)
    return follow(fit, pd.Series(0.0, fit.estimates.units.index))


def looks(window: Window, seed: int, days: tuple[int, ...]) -> list[Drift]:
    ratings = hrm_engine.read_ratings(simulate_window(window, seed))
    return [followed(span(ratings, None, back=window.days - day)) for day in days]


def flagged(scenario: Scenario, seeds: range) -> np.ndarray:
    """Shape (seeds, looks, raters)."""
    names = pd.Index([f"R{rater + 1}" for rater in range(scenario.window.raters)])
    runs = (looks(scenario.window, seed, scenario.looks) for seed in seeds)
    return np.array([[names.isin(drift_flags(drift)["rater"]) for drift in run] for run in runs])


def rate(hits: np.ndarray) -> str:
    """A share, with its standard error over seeds, which are the first axis."""
    by_seed = hits.reshape(len(hits), -1).mean(axis=1)
    return f"{100 * by_seed.mean():.1f}% ± {100 * by_seed.std(ddof=1) / np.sqrt(len(hits)):.1f}"


def caught(scenario: Scenario, seeds: range) -> list[object]:
    hits = flagged(scenario, seeds)[:, :, list(scenario.window.changes)]
    return [hits[:, 0].size, rate(hits[:, :3].any(axis=1)), rate(hits[:, -1])]


def false(scenario: Scenario, seeds: range) -> list[object]:
    """Where some raters' caseloads change, only they count; otherwise everyone who does not shift."""
    changes = scenario.window.changes
    handed = [rater for rater, change in changes.items() if change.caseload]
    steady = handed or [rater for rater in range(scenario.window.raters) if rater not in changes]
    ever = flagged(scenario, seeds)[:, :, steady].any(axis=1)
    return [ever.size, rate(ever)]


def restless(window: Window, rng: np.random.Generator) -> Window:
    """A window of 4 to 15 days in which nobody, or up to a third of the raters, change: by 0.2 to 0.6 classes either
    way, each on a day of their own, and one in five only for a while."""
    days, changes = int(rng.integers(4, 16)), {}
    for rater in range(rng.binomial(window.raters, rng.choice([0, 0.05, 0.15, 0.33]))):
        first = int(rng.integers(2, days + 1))
        last = int(rng.integers(first, days + 1)) if rng.random() < 0.2 else days
        changes[rater] = Change(first, last, shift=rng.uniform(0.2, 0.6) * rng.choice([-1, 1]))
    return replace(window, days=days, changes=changes)


def planted(ratings: pd.DataFrame, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.Index]:
    """Real ratings with the examinees dealt out over the days, and `restless` changes: the table, and who changed.

    A shift is the chance that a score moves by a point.
    """
    examinee, examinees = pd.factorize(ratings["examinee"])
    names = pd.Index(rng.permutation(ratings["rater"].unique()))
    window = restless(Window(raters=len(names)), rng)
    day, shift = rng.integers(1, window.days + 1, len(examinees))[examinee], np.zeros(len(ratings))
    for rater, change in window.changes.items():
        shift[(ratings["rater"] == names[rater]) & (day >= change.first) & (day <= change.last)] = change.shift
    score = ratings["score"] - np.sign(shift) * (rng.random(len(shift)) < np.abs(shift))
    table = ratings.assign(time=day, score=score.clip(ratings["score"].min(), ratings["score"].max()))
    return table, names[list(window.changes)]


def by_band(runs: Iterable[tuple[Drift, Collection[str]]]) -> list[object]:
    """A person's probability is that of their surest item. For each band: how many changed, and what was said."""
    people = []
    for drift, changed in runs:
        said = pd.concat(pd.Series(item.history.probability, drift.raters(name)) for name, item in drift.items.items())
        people += [(one, rater in changed) for rater, one in said.groupby(level=0).max().items()]
    table = pd.DataFrame(people, columns=["said", "changed"])
    bands = table.groupby(pd.cut(table["said"], BANDS), observed=False)
    return [len(table), *(f"{one['changed'].sum()} of {len(one)}, said {one['said'].mean():.0%}" for _, one in bands)]


def honest(scenario: Scenario, seeds: range) -> list[object]:
    windows = {seed: restless(scenario.window, np.random.default_rng([seed, 1])) for seed in seeds}
    return by_band(
        (looks(window, seed, (window.days,))[0], [f"R{rater + 1}" for rater in window.changes])
        for seed, window in windows.items()
    )


def honest_on(path: str, seeds: range) -> list[object]:
    ratings = pd.read_csv(path, dtype={"examinee": str, "rater": str})[["examinee", "item", "rater", "score"]]
    tables = (planted(ratings, np.random.default_rng(seed)) for seed in seeds)
    return by_band((followed(hrm_engine.read_ratings(table)), changed) for table, changed in tables)


def pool(scenario: Scenario, seeds: range) -> list[object]:
    runs = (looks(scenario.window, seed, scenario.looks) for seed in seeds)
    return [len(seeds), rate(np.array([any(len(pool_findings(drift)) for drift in run) for run in runs]))]


def coached(scenario: Scenario, seeds: range) -> list[object]:
    """On day 7 the three raters furthest from the pool over the last two days are coached. Did they get better?"""
    plain, ours = [], []
    for seed in seeds:
        ratings = hrm_engine.read_ratings(simulate_window(scenario.window, seed))
        drift = hrm_engine.monitor(hrm_engine.fit(ratings)).drift
        ((name, item),) = drift.items.items()
        levels = item.leniency.widened(item.history.course.wobble)
        before, after = levels[:, 5:7].mean(), levels[:, 7:].mean()
        picked = np.argsort(-np.abs(before.value))[:3]
        gain = np.abs(before.value) - np.abs(after.value)
        plain.append((gain > 1.96 * np.hypot(before.error, after.error))[picked])
        tables = (before_and_after(drift, rater, 7).set_index("measure") for rater in drift.raters(name)[picked])
        ours.append([table.loc["leniency", "verdict"] == "better" for table in tables])
    return [np.size(ours), rate(np.array(plain)), rate(np.array(ours))]


PAPERS = replace(USUAL, raters=15, ratings=30, validity_papers=5)
POOL = {
    "Whole pool shifts by 0.45 on day 8, to day 10": Scenario(
        replace(PAPERS, pool=Change(8, shift=0.45)), (8, 9, 10), 15
    ),
    "Examinees improve by 0.4 SD, ever": Scenario(replace(PAPERS, improvement=0.4), DAILY, 8),
}
COACHED = {
    "Coaching does nothing, all steady": Scenario(replace(USUAL, wobble=0.1), (15,), 15),
    "Coaching does nothing, three shifted on day 4": Scenario(shifting(replace(USUAL, wobble=0.1), 4, 3), (15,), 15),
    "Coaching cures three who were 0.45 off": Scenario(
        replace(USUAL, wobble=0.1, changes=dict.fromkeys(range(3), Change(1, 7, shift=0.45))), (15,), 15
    ),
}
REAL_SEEDS = 20
BANDS = (0.5, 0.8, 0.95, 0.99, 1)
HONEST = {
    "One item, tidy classes": Scenario(replace(USUAL, ratings=30, read_twice=0.8, wobble=0.07), (), 80),
    "One item, eight raters": Scenario(replace(USUAL, raters=8, ratings=30, read_twice=0.8, wobble=0.07), (), 120),
    "One item, four second reads a day": Scenario(replace(USUAL, raters=60, ratings=10, read_twice=0.4), (), 80),
    "Five traits, continuous quality and halo": Scenario(replace(REAL, raters=60, ratings=10), (), 40),
    "Ten traits, the same": Scenario(replace(REAL, raters=60, ratings=10, items=realistic(traits=10).items), (), 15),
}
TABLES = (
    (honest, HONEST, ["Really changed", "People", *(f"{low:.0%} to {high:.0%}" for low, high in pairwise(BANDS))]),
    (caught, CAUGHT, ["Change", "Raters", "Flagged within three days", "Flagged on day 15"]),
    (false, FALSE, ["Steady raters", "Raters", "Ever flagged"]),
    (pool, POOL, ["Five validity papers a day", "Windows", "Pool drift found"]),
    (coached, COACHED, ["Truth", "Raters", '"Better" by plain before and after', '"Better" here']),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=2000)
    parser.add_argument("--share", type=float, default=1, help="of each scenario's usual number of seeds")
    parser.add_argument("--only", nargs="+", default=[""], help="scenarios whose names hold any of these")
    parser.add_argument("--real", nargs="+", default=[], help="files of real ratings to plant changes in")
    arguments = parser.parse_args()
    for measure, scenarios, heads in TABLES:
        print(f"\n| {' | '.join(heads)} |\n|{' --- |' * len(heads)}")
        for path in arguments.real if measure is honest else ():
            seeds = range(arguments.first_seed, arguments.first_seed + round(arguments.share * REAL_SEEDS))
            print(f"| {' | '.join(map(str, [Path(path).stem, *honest_on(path, seeds)]))} |", flush=True)
        for name, scenario in scenarios.items():
            if any(text in name for text in arguments.only):
                seeds = range(
                    arguments.first_seed, arguments.first_seed + max(round(arguments.share * scenario.seeds), 2)
                )
                print(f"| {' | '.join(map(str, [name, *measure(scenario, seeds)]))} |", flush=True)


if __name__ == "__main__":
    main()
