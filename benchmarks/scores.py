"""Fair scores, rereads, cut scores, reliability and subgroup bias. Run: python benchmarks/scores.py [PART ...]

The parts on real ratings read ../shared, and are skipped without it. Seeds below 100 are for development.
"""

import argparse
import importlib
import sys
import time
from dataclasses import replace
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


def planted_bias(seed: int, each: int, others: int, traits: int) -> dict[str, float]:
    """20 raters who each share about `each` examinees of the weaker group B. Four mark it down by 0.4 points."""
    design = realistic(10 * (each + others), 20, traits, workload_spread=0, subgroup_share=each / (each + others))
    table = simulate(replace(design, subgroup_gap=-0.8), seed).ratings
    planted, gap = set(table["rater"].unique()[:4]), table.groupby("group")["score"].mean().diff()["B"]
    theirs = table["rater"].isin(planted) & (table["group"] == "B")
    chance = 0.4 / (table["score"][theirs] > 1).mean()  # nobody can go below the scale
    lowered = theirs & (table["score"] > 1) & (np.random.default_rng([seed, 1]).random(len(table)) < chance)
    found = biased(table.assign(score=table["score"] - lowered))
    return {"true gap": gap, "named, %": 25 * len(found & planted), "sound named, %": 100 / 16 * len(found - planted)}


def fairness() -> None:
    shapes = [(100, 100, 1), (100, 300, 1), (200, 200, 1), (300, 300, 1), (100, 100, 4), (100, 300, 4)]
    rows = {shape: pd.DataFrame([planted_bias(seed, *shape) for seed in range(100, 140)]).mean() for shape in shapes}
    show("Planted bias", pd.DataFrame(rows).T.rename_axis(["in the group", "others", "traits"]), 2)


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
