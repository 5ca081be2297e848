"""Write real_work.csv, paper_design.csv and training_room.csv. Run: python sample_data/make_samples.py"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from hrm_engine.simulate import PAPER_ITEMS, Design, Effect, even_item, realistic, simulate, standard_effect

BOTH_ITEMS = (1, 5, 7, 10, 13, 15, 17, 19, 21, 25, 27, 30, 33)
FIRST_ITEM = tuple(range(1, 35))
SECOND_ITEM = BOTH_ITEMS + tuple(range(35, 55))


def workloads(raters: tuple[int, ...], fixed: dict[int, int], rng: np.random.Generator) -> dict[str, int]:
    """Two reads of 2,350 essays, shared unevenly among the raters whose workload is not fixed."""
    others = [rater for rater in raters if rater not in fixed]
    weights = rng.uniform(0.25, 1, len(others))
    counts = rng.multinomial(2 * 2350 - sum(fixed.values()), weights / weights.sum())
    return {str(rater): int(count) for rater, count in (fixed | dict(zip(others, counts, strict=True))).items()}


def paper_design() -> pd.DataFrame:
    """The design of DeCarlo, Kim and Johnson (2011), with raters like the six that they discuss."""
    rng = np.random.default_rng(2011)
    # Those who score both items bring most of their precision with them, as in the paper's Figure 7.
    log_d = rng.normal(0, 0.17, (len(BOTH_ITEMS), 1)) + rng.normal(0, 0.08, (len(BOTH_ITEMS), 2))
    steady = {
        (item.name, str(rater)): Effect("", precision=np.exp(value))
        for rater, row in zip(BOTH_ITEMS, log_d.clip(-0.25, 0.35), strict=True)
        for item, value in zip(PAPER_ITEMS, row, strict=True)
    }
    design = Design(
        items=(PAPER_ITEMS[0], replace(PAPER_ITEMS[1], pool_shift=(-0.45, -0.4, 0, 0))),
        workloads={
            "essay1": workloads(FIRST_ITEM, {3: 484, 4: 260, 9: 240, 11: 300, 23: 250, 34: 7}, rng),
            "essay2": workloads(SECOND_ITEM, {45: 380, 53: 420, 54: 18}, rng),
        },
        effects=steady
        | {
            ("essay1", "4"): Effect("lenient", shift=-0.5),
            ("essay1", "9"): Effect("severe", shift=0.5),
            ("essay1", "11"): Effect("central_tendency", shift=(-0.7, 0.62, -0.55, 0.7)),
            ("essay1", "23"): Effect("central_tendency", shift=(-0.8, 0, 0.55, 1.2)),
            ("essay2", "45"): Effect("range_restriction", shift=(-3, -0.4, 0, 0)),
            ("essay2", "53"): Effect("range_restriction", shift=(-3, 0.2, 0, 0)),
        },
        variation=0.75,
    )
    return simulate(design, seed=1).ratings


def training_room() -> pd.DataFrame:
    """Twelve trainees in three teams score the same 60 essays; five of them show one effect each."""
    planted = {"R2": "lenient", "R5": "central_tendency", "R7": "severe", "R9": "low_precision"}
    effects = {("essay", rater): standard_effect(name, 5, 1.4) for rater, name in planted.items()}
    effects["essay", "R11"] = standard_effect("range_restriction", 5, 1.4)
    design = Design(60, (even_item("essay", 5, a=2.5),), raters=12, reads=12, effects=effects, variation=0.6)
    ratings = simulate(design, seed=1).ratings
    return ratings.assign(team=[f"Team {'ABC'[(int(rater[1:]) - 1) // 4]}" for rater in ratings["rater"]])


def real_work() -> pd.DataFrame:
    """Five traits, halo, continuous quality and 25 raters who mostly lean a little; five of them need a word."""
    traits = ("Ideas", "Organization", "Voice", "Word choice", "Conventions")
    design = realistic(1500, lean_spread=0.17, subgroup_share=0.3, subgroup_gap=-0.4)
    planted = {
        "R4": standard_effect("lenient", 5, 1.6),
        "R9": standard_effect("severe", 5, 1.6),
        "R12": standard_effect("central_tendency", 5, 1.5),
        "R17": standard_effect("low_precision", 5),
        "R21": standard_effect("subgroup_bias", 5, 1.3),
    }
    design = replace(
        design,
        items=tuple(replace(item, name=name) for item, name in zip(design.items, traits, strict=True)),
        effects={(trait, rater): effect for trait in traits for rater, effect in planted.items()},
    )
    ratings = simulate(design, seed=1).ratings
    return ratings.assign(
        group=ratings["group"].map({"A": "English first", "B": "English learner"}),
        team=[f"Team {'ABCDE'[(int(rater[1:]) - 1) // 5]}" for rater in ratings["rater"]],
    )


if __name__ == "__main__":
    for make in (real_work, paper_design, training_room):
        make().to_csv(Path(__file__).with_name(f"{make.__name__}.csv"), index=False)
