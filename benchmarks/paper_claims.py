"""The paper's claims about the item layer and about θ, in simulation.

python benchmarks/paper_claims.py [--seeds N]
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

import hrm_engine
from hrm_engine.arithmetic import Z95
from hrm_engine.simulate import PAPER_ITEMS, Design, Item, Simulation, draw_classes, simulate

FIRST_SEED = 1000
THIRD = Item("essay3", 3.7, (-4.8, -2.4, 0.8, 4.3), d=3.5)
KEYED = tuple(Item(f"q{number}", 0.8 + 0.3 * (number % 4), (b,)) for number, b in enumerate(np.linspace(-1.5, 1.5, 20)))
TESTS = {
    "Two essays": (PAPER_ITEMS, ()),
    "Three essays": ((*PAPER_ITEMS, THIRD), ()),
    "Two essays and 20 multiple-choice items": (PAPER_ITEMS, KEYED),
}
READS = (1, 2, 4, 8)


def with_keyed_items(simulation: Simulation, keyed: tuple[Item, ...], seed: int) -> hrm_engine.Ratings:
    people, rng = simulation.responses.drop_duplicates("examinee"), np.random.default_rng([seed, 1])
    answers = [
        people[["examinee"]].assign(
            item=item.name, rater="key", score=draw_classes(item, people["theta"].to_numpy(), rng)
        )
        for item in keyed
    ]
    names = tuple(item.name for item in keyed)
    return hrm_engine.read_ratings(pd.concat([simulation.ratings, *answers]), multiple_choice=names)


def item_errors(test: str, seed: int) -> pd.DataFrame:
    """Of the paper's two items, under the paper's prior, whatever else the examinees took."""
    essays, keyed = TESTS[test]
    fit = hrm_engine.fit(with_keyed_items(simulate(Design(items=essays), seed), keyed, seed), prior="paper")
    truth = pd.DataFrame(
        (item.name, name, name[0], value)
        for item in PAPER_ITEMS
        for name, value in [("a", item.a), *((f"b{m}", b) for m, b in enumerate(item.b, start=1))]
    ).set_axis(["item", "parameter", "kind", "true"], axis=1)
    both = truth.merge(fit.items)
    return both.assign(test=test, square=(both["estimate"] - both["true"]) ** 2, converged=fit.converged)


def theta_coverage(reads: int, seed: int) -> list[dict[str, object]]:
    """Under default settings. With one read, a fifth of the responses get a second, which the rater layer needs."""
    design = replace(Design(), reads=max(reads, 2), second_reads=1.0 if reads > 1 else 0.2)
    simulation = simulate(design, seed)
    ratings, truth = (
        hrm_engine.read_ratings(simulation.ratings),
        simulation.responses.groupby("examinee")["theta"].first(),
    )
    rows = []
    for name, model in (("HRM-SDT", hrm_engine.fit(ratings)), ("Facets", hrm_engine.fit_facets(ratings))):
        people = model.examinees.set_index("examinee")
        error = people["theta"] - truth
        measures = {"covered": (error.abs() <= Z95 * people["se"].reindex(error.index)).mean()}
        measures |= {"claimed SE": np.sqrt(np.mean(people["se"] ** 2)), "actual error": np.sqrt(np.mean(error**2))}
        rows.append({"reads": reads, "model": name, **measures})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    seeds = range(FIRST_SEED, FIRST_SEED + parser.parse_args().seeds)
    errors = pd.concat(item_errors(test, seed) for test in TESTS for seed in seeds)
    print(f"Root mean square error of the two essays' parameters ({errors['converged'].mean():.0%} of fits converged)")
    print(
        np.sqrt(errors.pivot_table("square", "test", "kind", sort=False)).round(2).to_string(), end="\n\n", flush=True
    )
    coverage = pd.DataFrame(row for reads in READS for seed in seeds for row in theta_coverage(reads, seed))
    print("95% intervals for θ, by reads per response")
    print(coverage.groupby(["reads", "model"], sort=False).mean().round(3).to_string())


if __name__ == "__main__":
    main()
