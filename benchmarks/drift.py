"""How soon the drift flag comes, how often it is false, and how fair the before/after comparison is.

python benchmarks/drift.py [--first-seed N] [--share X] [--only TEXT ...]

Prints the tables of docs/drift.md. Every look is a new fit of the ratings up to that day. The rules were tuned on
seeds below 2,000; the published figures start at 2,000.
"""

import argparse
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

import hrm_engine
from hrm_engine.drift.coaching import before_and_after
from hrm_engine.drift.flags import drift_flags
from hrm_engine.drift.simulate import Change, Window, simulate_window
from hrm_engine.drift.trends import leniency_levels
from hrm_engine.drift.validity import pool_findings
from hrm_engine.drift.window import Drift, follow
from hrm_engine.ratings.periods import span
from hrm_engine.simulate import PAPER_ITEMS

USUAL = Window(raters=30)
BLURRED = replace(USUAL, items=(replace(PAPER_ITEMS[0], d=2.0),))
DAILY = tuple(range(2, 16))


class Scenario(NamedTuple):
    window: Window
    looks: tuple[int, ...]
    seeds: int


def shifting(window: Window, day: int = 8, raters: int = 4, size: float = 0.45) -> Window:
    return replace(window, changes={rater: Change(day, shift=size * (-1) ** rater) for rater in range(raters)})


CAUGHT = {
    "Shift of 0.45 on day 8": Scenario(shifting(USUAL), (8, 9, 10, 15), 75),
    "The same, with wobble": Scenario(shifting(replace(USUAL, wobble=0.1)), (8, 9, 10, 15), 10),
    "The same, with d = 2": Scenario(shifting(BLURRED), (8, 9, 10, 15), 10),
    "Shift of 0.45 on day 2": Scenario(shifting(USUAL, day=2), (2, 3, 4, 15), 10),
    "d falls to 0.45 of itself on day 8": Scenario(
        replace(USUAL, changes=dict.fromkeys(range(4), Change(8, precision=0.45))), (8, 9, 10, 15), 10
    ),
}
FALSE = {
    "Steady": Scenario(USUAL, DAILY, 10),
    "Wobble from day to day, SD 0.1": Scenario(replace(USUAL, wobble=0.1), DAILY, 30),
    "Examinees improve by 0.4 SD on day 8": Scenario(replace(USUAL, improvement=0.4), DAILY, 10),
    "d = 2": Scenario(BLURRED, DAILY, 6),
    "Six second reads a day": Scenario(replace(USUAL, ratings=30, read_twice=0.2), DAILY, 10),
    "Daily batches differ, SD 0.4": Scenario(replace(USUAL, batches=0.4), DAILY, 6),
    "Teams of 3, one member shifts": Scenario(
        replace(USUAL, team_size=3, changes=dict.fromkeys(range(0, 30, 3), Change(8, shift=0.45))), DAILY, 6
    ),
    "Handed weaker essays (0.6 SD) from day 8": Scenario(
        replace(USUAL, changes=dict.fromkeys(range(6), Change(8, caseload=-0.6))), DAILY[6:], 12
    ),
    "45 days, with wobble": Scenario(replace(USUAL, days=45, raters=20, wobble=0.1), tuple(range(2, 46)), 4),
}


def looks(window: Window, seed: int, days: tuple[int, ...]) -> list[Drift]:
    ratings = hrm_engine.read_ratings(simulate_window(window, seed))
    return [follow(hrm_engine.fit(span(ratings, None, back=window.days - day))) for day in days]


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


def pool(scenario: Scenario, seeds: range) -> list[object]:
    runs = (looks(scenario.window, seed, scenario.looks) for seed in seeds)
    return [len(seeds), rate(np.array([any(len(pool_findings(drift)) for drift in run) for run in runs]))]


def coached(scenario: Scenario, seeds: range) -> list[object]:
    """On day 7 the three raters furthest from the pool over the last two days are coached. Did they get better?"""
    plain, ours = [], []
    for seed in seeds:
        (drift,) = looks(scenario.window, seed, scenario.looks)
        ((name, item),) = drift.items.items()
        levels = leniency_levels(item).widened(item.course.wobble)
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
    "Examinees improve by 0.4 SD, ever": Scenario(replace(PAPERS, improvement=0.4), DAILY, 15),
}
COACHED = {
    "Coaching does nothing, all steady": Scenario(replace(USUAL, wobble=0.1), (15,), 15),
    "Coaching does nothing, three shifted on day 4": Scenario(shifting(replace(USUAL, wobble=0.1), 4, 3), (15,), 15),
    "Coaching cures three who were 0.45 off": Scenario(
        replace(USUAL, wobble=0.1, changes=dict.fromkeys(range(3), Change(1, 7, shift=0.45))), (15,), 15
    ),
}
TABLES = (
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
    arguments = parser.parse_args()
    for measure, scenarios, heads in TABLES:
        print(f"\n| {' | '.join(heads)} |\n|{' --- |' * len(heads)}")
        for name, scenario in scenarios.items():
            if any(text in name for text in arguments.only):
                seeds = range(
                    arguments.first_seed, arguments.first_seed + max(round(arguments.share * scenario.seeds), 2)
                )
                print(f"| {' | '.join(map(str, [name, *measure(scenario, seeds)]))} |", flush=True)


if __name__ == "__main__":
    main()
