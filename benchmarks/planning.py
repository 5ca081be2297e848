"""Does the plan settle more undecided people than random second reads, and is the outlook's chance of a catch true?

Usage: python benchmarks/planning.py [plan | outlook] [FIRST_SEED LAST_SEED]. Seeds below 100 are for development.

Every rater scores every response of a simulated pool, or of wind_writing where ../shared has it. A trial keeps only
the reads that its design would have had, so that each way of spending second reads is tried on the same work.
"""

import sys
from dataclasses import replace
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


def outlook_trial(design: Design, seed: int, share: float, examinees: int) -> dict[str, float]:
    """Two raters are lenient by about `SIZE` throughout, and two others from halfway."""
    rng, design = np.random.default_rng(seed), replace(design, examinees=examinees)
    sound = simulate(design, seed)
    raters = sound.raters["rater"].unique()
    lean = sound.raters.groupby("rater", sort=False)["mean_score"].mean()
    lean = (lean - lean.median()).to_numpy()
    shifts = -1.15 * (SIZE - lean[:4] * [1, 1, 0, 0])  # the ends of the scale take a little off any shift
    effects = {(item.name, raters[j]): Effect("", shift) for item in design.items for j, shift in enumerate(shifts)}
    pool, changed = Crossed(sound.ratings), simulate(replace(design, effects=effects), seed).ratings["score"]
    rater, late = pool.table["rater"], pool.table["examinee"] >= examinees // 2
    shifted = (changed - pool.table["score"])[rater.isin([2, 3])].mean()
    pool.table["score"] = pool.table["score"].mask((rater < 2) | ((rater < 4) & late), changed)
    first = rng.integers(RATERS, size=examinees)
    second = at_random(first, np.full(examinees, -1), round(share * examinees), np.ones(RATERS), rng)
    review = pool.review(first, second, timed=True)
    promised = second_read_outlook(review, shares=[share], size=SIZE).iloc[-1]
    flagged = review.flags.groupby("effect")["rater"].agg(set)
    return {
        "size": shifted,
        "lenient, promised": promised["lenient"],
        "lenient, caught": len({"0", "1"} & set(review.flags["rater"])) / 2,
        "drift, promised": promised["drift"],
        "drift, caught": len({"2", "3"} & flagged.get("drift", set())) / 2,
    }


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
    rows = {
        (name, share): pd.DataFrame([outlook_trial(design, seed, share, 1500) for seed in seeds]).mean()
        for name, design in POOLS.items()
        for share in (0.1, 0.25, 0.5, 1.0)
    }
    return pd.DataFrame(rows).T.rename_axis(["pool", "read twice"])


if __name__ == "__main__":
    tables = {"plan": plan_table, "outlook": outlook_table}
    first, last = map(int, sys.argv[2:] or (100, 110))
    for name in sys.argv[1:2] or tables:
        show(name, tables[name](range(first, last)), digits=2)
