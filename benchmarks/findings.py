"""How often a whole pool is said to lean, where it does and where it does not.

python benchmarks/findings.py [--first-seed N] [--seeds N]

The rules were tried on seeds below 2,000; the published figures start at 2,000.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

import hrm_engine
from hrm_engine.simulate import PAPER_ITEMS, Design, realistic, simulate

LEANING = (PAPER_ITEMS[0], replace(PAPER_ITEMS[1], pool_shift=(-0.45, -0.4, 0, 0)))


def rounded(seed: int) -> pd.DataFrame:
    """Twelve raters round a continuous, often skewed quality to the nearest of 4 to 7 scores."""
    rng = np.random.default_rng(seed)
    essays, scores, reads = rng.choice([600, 2000, 6000]), rng.integers(4, 8), rng.choice([2, 2, 3])
    normal, skew = rng.normal(size=essays), rng.uniform(-0.15, 0.15)
    quality = (scores + 1) / 2 + rng.uniform(-0.5, 0.5) + rng.uniform(0.15, 0.3) * scores * (normal + skew * normal**2)
    examinee, rater = np.arange(essays).repeat(reads), rng.random((essays, 12)).argsort(axis=1)[:, :reads].ravel()
    seen = quality[examinee] + rng.normal(0, 0.15, 12)[rater] + rng.normal(0, rng.uniform(0.3, 0.6), len(rater))
    return pd.DataFrame({"examinee": examinee, "rater": rater, "score": seen.round().clip(1, scores)})


def of(design: Design) -> Callable[[int], pd.DataFrame]:
    return lambda seed: simulate(design, seed).ratings


SMOOTH = replace(realistic(800, traits=1), validity_papers=25)
POOLS = {
    "Sound: continuous quality, rounded": rounded,
    "Sound: five traits like real work": of(realistic()),
    "Sound: the paper's design, quality continuous within classes": of(Design(perception="continuous")),
    "Sound: continuous quality and 25 validity papers": of(SMOOTH),
    "Lenient at two boundaries of the paper's second essay": of(Design(items=LEANING)),
    "Lenient by 0.45, continuous quality and 25 validity papers": of(
        replace(SMOOTH, items=(replace(SMOOTH.items[0], pool_shift=-0.45),))
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=2000)
    parser.add_argument("--seeds", type=int, default=30)
    arguments = parser.parse_args()
    print("| Pool | Said to lean |\n| --- | --- |")
    for name, make in POOLS.items():
        seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
        reviews = (hrm_engine.monitor(hrm_engine.fit(hrm_engine.read_ratings(make(seed)))) for seed in seeds)
        said = sum((review.findings["kind"] == "pool_shift").any() for review in reviews)
        print(f"| {name} | {said} of {len(seeds)} |", flush=True)


if __name__ == "__main__":
    main()
