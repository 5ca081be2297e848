"""Fair scores, rereads, cut scores, reliability and subgroup bias. Run: python benchmarks/scores.py [PART ...]

The parts on real ratings read ../shared, and are skipped without it. Seeds below 100 are for development.
"""

import argparse
import importlib
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from markdown_table import show

import hrm_engine
from hrm_engine.quality.fairness import biased_raters, subgroup_gaps
from hrm_engine.quality.reliability import cut_accuracy
from hrm_engine.quality.rereads import Rereads
from hrm_engine.quality.responses import Responses
from hrm_engine.quality.totals import Totals
from hrm_engine.simulate import Design, realistic, simulate

SHARED = Path(__file__).resolve().parents[2] / "shared"
RESPONSE = ["examinee", "item"]


def trials():
    sys.path.append(str(SHARED / "reference"))
    return importlib.import_module("real_trials")


def real(name: str) -> Path:
    return SHARED / "data" / "long" / f"{name}.csv"


def totals_of(table: pd.DataFrame, *cuts: float) -> Totals:
    ratings = hrm_engine.read_ratings(table, cut_scores=cuts)
    return Totals(Responses(ratings), ratings.settings)


def held_out() -> None:
    names = ["wind_writing", "wind_braun", "uto_drift", "uto_linking", "sirt_ratings2"]
    table = trials().run(trials().held_out, [real(name) for name in names], 5)
    table.loc["mean"] = table.mean()
    show("Two reads kept, the others as the truth", table, 3)


def cuts() -> None:
    rows = {}
    for name in ("conquest_ptam1", "sirt_ratings2", "uto_linking", "immer01a"):
        table = trials().load(real(name))
        quartiles = np.nanquantile(totals_of(table).reported, [0.25, 0.5, 0.75]).round().tolist()
        shuffled = [totals_of(trials().shuffle(table, np.random.default_rng(seed)), *quartiles) for seed in range(3)]
        moved = [100 * len(one.decisions) / one.whole.sum() for one in (totals_of(table, *quartiles), *shuffled)]
        rows[name] = {"moved, %": moved[0], "names shuffled, most, %": max(moved[1:])}
    show("Examinees moved by three cuts, at the quartiles", pd.DataFrame(rows).T, 2)
    rows = {}
    for cut in (8, 9):
        totals = totals_of(trials().load(real("conquest_ptam1")), cut)
        rows[cut] = {"passed": (totals.reported >= cut).sum(), **totals.decisions["change"].value_counts()}
    show("conquest_ptam1", pd.DataFrame(rows).T, 0)


def two_reads(seed: int, table: pd.DataFrame) -> pd.DataFrame:
    """What two reads of each essay predict, and what two other pairs of its readers show."""
    sittings = table[["examinee", "rater"]].drop_duplicates().sample(frac=1, random_state=seed)
    table = table.merge(sittings.assign(pair=sittings.groupby("examinee").cumcount() // 2))
    kept, edges = table[table["pair"] == 0].drop(columns="pair"), (4, 6, 8, 10)
    a, b = (table[table["pair"] == pair].pivot_table("score", "examinee", "item") for pair in (1, 2))
    panel = table[table["pair"] > 1].pivot_table("score", "examinee", "item").sum(axis=1)
    a["total"], b["total"] = a.sum(axis=1), b.sum(axis=1)
    totals = totals_of(kept, *edges)
    predicted = dict(hrm_engine.reliability(totals.responses.ratings).set_index("item")["reported"])
    rows = {f"reliability, {item}": (value, a[item].corr(b[item])) for item, value in predicted.items()}
    for row in cut_accuracy(totals).itertuples():
        passed = a["total"] >= row.cut
        rows[f"consistency at {row.cut:g}"] = row.consistency, (passed == (b["total"] >= row.cut)).mean()
        rows[f"accuracy at {row.cut:g}"] = row.accuracy, (passed == (panel >= row.cut - 0.25)).mean()
    return pd.DataFrame(rows, ["predicted", "seen"]).T


def reliability() -> None:
    table = trials().load(real("wind_writing"))
    show("wind_writing, 20 draws of readers", sum(two_reads(seed, table) for seed in range(20)) / 20, 3)
    rows = {}
    for name, theirs in pd.read_csv(SHARED / "reference" / "variances.lme4.csv").groupby("data"):
        ours = hrm_engine.reliability(hrm_engine.read_ratings(trials().load(real(name)))).set_index("item")
        theirs = theirs.set_index("item")[["examinee", "rater", "residual"]]
        rows[name] = (ours["one_read"] - theirs["examinee"] / theirs.sum(axis=1)).abs().max()
    show("One read's reliability", pd.Series(rows, name="largest gap to lme4").to_frame(), 4)


def biased(table: pd.DataFrame) -> set[str]:
    return set(biased_raters(subgroup_gaps(hrm_engine.read_ratings(table)))["rater"])


def marked_down(table: pd.DataFrame, group: object, seed: int) -> pd.DataFrame:
    """A row per rater, after a fifth of them have marked `group` down by 0.4 points."""
    rng, inside, low = np.random.default_rng([seed, 1]), table["group"] == group, table["score"].min()
    raters = table[inside].groupby("rater")["examinee"].nunique().rename("shared").to_frame()
    raters["planted"] = rng.permutation(len(raters)) < len(raters) // 5
    theirs, room = table["rater"].map(raters["planted"]).eq(True) & inside, table["score"] > low
    lowered = theirs & room & (rng.random(len(table)) < 0.4 / room[theirs].mean())
    return raters.assign(named=raters.index.isin(biased(table.assign(score=table["score"] - lowered))))


def weaker_group(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Real scores with a group B drawn from the weaker examinees, and each essay kept to 12 of its readers."""
    rng, quality = np.random.default_rng([seed, 2]), table.groupby("examinee")["score"].mean()
    seen = quality + rng.normal(0, quality.std() * 1.9, len(quality))
    sittings = table[["examinee", "rater"]].drop_duplicates().sample(frac=1, random_state=seed)
    table = table.merge(sittings[sittings.groupby("examinee").cumcount() < 12])
    return table.assign(group=table["examinee"].map(seen < seen.median()).map({True: "B", False: "A"}))


def fairness() -> None:
    """The median rater shares about 100 examinees of the weaker group, so many who count are near that bound."""
    groups = {"subgroup_share": 0.5, "subgroup_gap": -0.8}
    designs = {
        "the paper's design": Design(4400, **groups | {"subgroup_gap": -0.63}),
        "like real work, four traits": realistic(2200, 20, 4, **groups),
        "like real work, one item": realistic(2200, 20, 1, **groups),
        "the same, workloads as the paper's": realistic(2600, 20, 1, workload_spread=0.7, **groups),
        "the same, a quarter in the group": realistic(4400, 20, 1, **groups | {"subgroup_share": 0.25}),
    }
    pools = {name: lambda seed, one=one: simulate(one, seed).ratings for name, one in designs.items()}
    if SHARED.is_dir():
        pools["wind_writing"] = partial(weaker_group, pd.read_csv(real("wind_writing"), dtype={"rater": str}))
    rows = {}
    for name, pool in pools.items():
        tables = {seed: pool(seed) for seed in range(200, 260)}
        raters = pd.concat(marked_down(table, "B", seed) for seed, table in tables.items())
        rows[name] = {
            "true gap": np.mean([table.groupby("group")["score"].mean().diff()["B"] for table in tables.values()]),
            "planted, 100 or more": len(planted := raters.query("planted and shared >= 100")),
            "named, %": 100 * planted["named"].mean(),
            "of those under 125, %": 100 * planted.query("shared < 125")["named"].mean(),
            "sound named, %": 100 * raters.query("not planted")["named"].mean(),
        }
    show("Planted bias", pd.DataFrame(rows).T, 2)


def shuffled_groups() -> None:
    table = pd.read_csv(real("wind_writing"))
    groups, rng = table.groupby("examinee")["group"].first(), np.random.default_rng(0)
    shuffles = (pd.Series(rng.permutation(groups), groups.index) for _ in range(40))
    named = np.mean([len(biased(table.assign(group=table["examinee"].map(one)))) for one in shuffles])
    share = {"as they are": len(biased(table)), "shuffled, 40 times": named}
    show("wind_writing's groups", 100 * pd.Series(share, name="raters named, %").to_frame() / 21, 2)


def speed() -> None:
    rows = {}
    designs = {"2 items": Design(250_000, raters=500), "16 traits": realistic(31_250, 500, 16)}
    for name, design in designs.items():
        ratings = hrm_engine.read_ratings(simulate(design).ratings)
        steps = {
            "reliability": lambda ratings=ratings: hrm_engine.reliability(ratings),
            "then fair scores": lambda ratings=ratings: Responses(ratings).table(),
            "then rereads": lambda ratings=ratings: Rereads.of(Responses(ratings)).top(),
            "the HRM-SDT's fit": lambda ratings=ratings: hrm_engine.fit(ratings),
        }
        rows[name] = {}
        for step, work in steps.items():
            start = time.process_time()
            work()
            rows[name][step] = time.process_time() - start
    show("A million ratings, seconds of processor time", pd.DataFrame(rows).T, 2)


def main() -> None:
    parts = {part.__name__: part for part in (held_out, cuts, reliability, shuffled_groups, fairness, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    for name in parser.parse_args().parts or parts:
        if name in ("fairness", "speed") or SHARED.is_dir():
            parts[name]()
        else:
            print(f"Skipped {name}: it needs the third-party data in ../shared.")


if __name__ == "__main__":
    main()
