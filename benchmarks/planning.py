"""Does the plan settle more undecided people than random second reads, and is the outlook's chance of a catch true?

Usage: python benchmarks/planning.py [plan | outlook] [FIRST_SEED LAST_SEED]. Seeds below 100 are for development.

Every rater scores every response of a simulated pool, or of wind_writing where ../shared has it. A trial keeps only
the reads that its design would have had, so that each way of spending second reads is tried on the same work.
"""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from markdown_table import show

import hrm_engine
from hrm_engine.psychometrics.outlook import second_read_outlook
from hrm_engine.psychometrics.planning import plan_reads
from hrm_engine.simulate import Design, Effect, even_item, realistic, simulate

WIND = Path(__file__).resolve().parents[2] / "shared/data/long/wind_writing.csv"
RATERS, PERIODS, SIZE = 30, 10, 0.5
POOLS = {
    "one item": Design(1200, (even_item("essay", 5),), RATERS, reads=RATERS),
    "three traits, like real work": realistic(1200, RATERS, 3, reads=RATERS),
}


class Crossed:
    """Everybody's scores for everything, with `examinee` and `rater` numbered from 0."""

    def __init__(self, table: pd.DataFrame) -> None:
        table = table[["examinee", "item", "rater", "score"]]
        self.table = table.assign(**{name: pd.factorize(table[name])[0] for name in ("examinee", "rater")})
        self.examinees, self.raters = self.table[["examinee", "rater"]].max() + 1

    def review(self, first: np.ndarray, second: np.ndarray, timed: bool = False) -> hrm_engine.Review:
        """`first` and `second` are each examinee's readers; -1 is no second read."""
        examinee, rater = self.table["examinee"], self.table["rater"]
        kept = self.table[(rater == first[examinee]) | (rater == second[examinee])]
        kept = kept.assign(time=1 + kept["examinee"] * PERIODS // self.examinees) if timed else kept
        return hrm_engine.monitor(hrm_engine.fit(hrm_engine.read_ratings(kept.astype(str))))


def at_random(
    first: np.ndarray, second: np.ndarray, reads: int, load: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    second = second.copy()
    for examinee in rng.permutation(np.flatnonzero(second < 0))[:reads]:
        chance = load * (np.arange(len(load)) != first[examinee])
        second[examinee] = rng.choice(len(load), p=chance / chance.sum())
    return second


def as_planned(first: np.ndarray, second: np.ndarray, plan: pd.DataFrame) -> np.ndarray:
    """Each pair rereads each other's work that was read once. Reads for which there is no such work are lost."""
    second = second.copy()
    for rater, partner, reads in plan[["rater", "partner", "reads"]].astype(int).itertuples(index=False):
        chosen = np.flatnonzero((second < 0) & np.isin(first, [rater, partner]))[:reads]
        second[chosen] = rater + partner - first[chosen]
    return second


def undecided(review: hrm_engine.Review) -> set[str]:
    return set(review.people.query("priority == 'too_few'")["rater"])


def plan_trial(pool: Crossed, seed: int, each: int) -> dict[str, int]:
    """Workloads are uneven, a fifth of the responses have been read twice, and the budget is `each` per rater."""
    rng = np.random.default_rng(seed)
    load = rng.lognormal(0, 0.8, pool.raters)
    first, reads = rng.choice(pool.raters, pool.examinees, p=load / load.sum()), each * pool.raters
    second = at_random(first, np.full(pool.examinees, -1), pool.examinees // 5, load, rng)
    before = pool.review(first, second)
    ways = {
        "planned": as_planned(first, second, plan_reads(before, reads)),
        "random, by workload": at_random(first, second, reads, load, rng),
        "random, any reader": at_random(first, second, reads, np.ones(pool.raters), rng),
    }
    settled = {name: len(undecided(before) - undecided(pool.review(first, way))) for name, way in ways.items()}
    return {"undecided": len(undecided(before))} | settled


def simulated_leans(design: Design, seed: int) -> tuple[Crossed, pd.Series]:
    """A pool, and its scores had raters 0 to 2 been about `SIZE` from the middle and 3 to 5 moved that far."""
    sound = simulate(design, seed)
    lean = sound.raters.groupby("rater", sort=False)["mean_score"].mean()
    wanted = np.resize([SIZE, -SIZE], 6) - (lean - lean.median())[:6] * (np.arange(6) < 3)
    shifts = -1.1 * wanted  # the ends of the scale take a little off any shift
    effects = {(item.name, name): Effect("", shift) for item in design.items for name, shift in shifts.items()}
    return Crossed(sound.ratings), simulate(replace(design, effects=effects), seed).ratings["score"]


def real_leans(seed: int) -> tuple[Crossed, pd.Series]:
    """The same for six of wind_writing's raters, some of whose scores are moved by a point."""
    rng, table = np.random.default_rng(seed), pd.read_csv(WIND)
    pool = Crossed(table.iloc[rng.permutation(len(table))].reset_index(drop=True))
    score, rater = pool.table["score"], pool.table["rater"]
    moved = (score + np.where(rater % 2, -1, 1)).clip(0, 3)
    chance = SIZE / (moved != score).groupby(rater).transform("mean")
    return pool, score.mask((rater < 6) & (rng.random(len(score)) < chance), moved)


def outlook_trials(pool: Crossed, changed: pd.Series, seed: int) -> pd.DataFrame:
    """Raters 0 to 2 give the `changed` scores throughout, and 3 to 5 from halfway."""
    rng, rater, late = np.random.default_rng(seed), pool.table["rater"], pool.table["examinee"] >= pool.examinees // 2
    moved = (changed - pool.table["score"]).groupby(rater).mean()[3:6].abs().mean()
    pool.table["score"] = pool.table["score"].mask((rater < 3) | late, changed)
    first, unread, rows = rng.integers(pool.raters, size=pool.examinees), np.full(pool.examinees, -1), {}
    for share in (0.15, 0.5, 1.0):
        second = at_random(first, unread, round(share * pool.examinees), np.ones(pool.raters), rng)
        review = pool.review(first, second, timed=True)
        promised, flags = second_read_outlook(review, [share], SIZE).iloc[0], review.flags
        rows[share] = {
            "planted size": moved,
            "compared": promised["compared"],
            "lean, promised": promised["lenient"],
            "lean, caught": len({"0", "1", "2"} & set(flags["rater"])) / 3,
            "drift, promised": promised["drift"],
            "drift, caught": len({"3", "4", "5"} & set(flags.query("effect == 'drift'")["rater"])) / 3,
        }
    return pd.DataFrame(rows).T


def plan_table(seeds: range) -> pd.DataFrame:
    pools = {name: [Crossed(simulate(design, seed).ratings) for seed in seeds] for name, design in POOLS.items()}
    pools |= {"wind_writing": [Crossed(pd.read_csv(WIND))] * len(seeds)} if WIND.exists() else {}
    trials = {
        (name, each): pd.DataFrame([plan_trial(pool, seed, each) for pool, seed in zip(own, seeds, strict=True)]).sum()
        for name, own in pools.items()
        for each in (2, 5)
    }
    table = pd.DataFrame(trials).T.rename_axis(["pool", "budget per rater"])
    return table.assign(**{"ratio to the better": table["planned"] / table.filter(like="random").max(axis=1)})


def outlook_table(seeds: range) -> pd.DataFrame:
    designs = POOLS | {"one item, three times the work": replace(POOLS["one item"], examinees=3600)}
    pools = {name: partial(simulated_leans, design) for name, design in designs.items()}
    pools |= {"wind_writing": partial(real_leans)} if WIND.exists() else {}
    trials = {name: sum(outlook_trials(*make(one), one) for one in seeds) / len(seeds) for name, make in pools.items()}
    return pd.concat(trials, names=["pool", "read twice"])


if __name__ == "__main__":
    tables = {"plan": plan_table, "outlook": outlook_table}
    first, last = map(int, sys.argv[2:] or (100, 110))
    for name in sys.argv[1:2] or tables:
        show(name, tables[name](range(first, last)), digits=2)
