"""How often the model's 95% intervals cover the truth where they are hardest to get right.

python benchmarks/intervals.py [--first-seed N] [--seeds N]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from markdown_table import show
from scenarios import SCENARIOS

import hrm_engine
from hrm_engine.model.estimates import RaterEstimates
from hrm_engine.simulate import PAPER_ITEMS, Design, Effect, Simulation, simulate

FEW_READS = (
    "paper's design",
    "400 examinees",
    "15% second reads",
    "8,000 essays, 15% second reads",
    "the same, 4 weak caseloads",
)
TEAMS, MEMBERS, ESSAYS = 12, 6, 300  # the last two are per team
# The SD of the teams' severities in classes, that of their examinees' mean θ, and the share of reads that cross over.
TEAM_DESIGNS = {
    "alike": (0, 0, 0.01),
    "standards differ": (0.2, 0, 0.01),
    "caseloads differ": (0, 0.4, 0.01),
    "both differ": (0.2, 0.4, 0.01),
    "both differ, 15% cross": (0.2, 0.4, 0.15),
}


def simulate_teams(severity: float, caseload: float, crossing: float, seed: int) -> Simulation:
    """Everyone scores everything, and then two reads are kept of each essay, nearly always from one team."""
    rng, item, essays = np.random.default_rng(seed), PAPER_ITEMS[0], TEAMS * ESSAYS
    shifts = rng.normal(0, severity, TEAMS).repeat(MEMBERS)
    effects = {(item.name, f"R{rater + 1}"): Effect("", shift) for rater, shift in enumerate(shifts)}
    whole = simulate(Design(essays, (item,), len(shifts), reads=len(shifts), effects=effects), seed)
    dealt = caseload * whole.responses["theta"].to_numpy() + rng.normal(0, np.sqrt(1 - caseload**2), essays)
    team = dealt.argsort().argsort() // ESSAYS
    other = np.where(rng.random(essays) < crossing, (team + rng.integers(1, TEAMS, essays)) % TEAMS, team)
    readers = np.c_[team, other] * MEMBERS + rng.random((essays, MEMBERS)).argsort()[:, :2]
    return replace(whole, ratings=whole.ratings.iloc[(np.arange(essays)[:, None] * len(shifts) + readers).ravel()])


def errors(simulation: Simulation) -> Iterator[tuple[RaterEstimates, np.ndarray]]:
    """Each item's raters, and their errors in (log d, t)."""
    fit, truth = hrm_engine.fit(simulation.ratings, scale=(1, 5)), simulation.raters
    for item in fit.estimates.items.values():
        true = fit.labelled(item.humans.panel.units).merge(truth, on=["item", "rater"])
        yield item.humans, item.humans.estimate - np.c_[np.log(true["d"]), true.filter(regex=r"^t\d")]


def rater_coverage(design: Design, seeds: range) -> dict[str, float]:
    fits = [one for seed in seeds for one in errors(simulate(design, seed))]
    covered = np.concatenate([abs(error) < 1.96 * raters.covariance.standard_errors() for raters, error in fits])
    return {"d": 100 * covered[:, 0].mean(), "criteria": 100 * covered[:, 1:].mean()}


def team_coverage(design: tuple[float, float, float], seeds: range) -> dict[str, float]:
    """Of severity, the mean of the criteria, against the whole pool's."""
    row, fits = {}, [one for seed in seeds for one in errors(simulate_teams(*design, seed))]
    for name, size in {"a team's severity": MEMBERS, "a rater's": 1}.items():
        members = np.eye(TEAMS * MEMBERS // size).repeat(size, axis=0)
        weights = (members / size - 1 / len(members))[:, None] * np.array([0, 0.25, 0.25, 0.25, 0.25])[:, None]
        squares = [np.tensordot(error, weights) ** 2 / raters.covariance.variances(weights) for raters, error in fits]
        row[name] = 100 * np.mean(np.concatenate(squares) < 1.96**2)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=30)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    few = {name: rater_coverage(SCENARIOS[name], seeds) for name in FEW_READS}
    show("Few second reads: percent covered", pd.DataFrame(few).T.rename_axis("scenario"))
    teams = {name: team_coverage(design, seeds) for name, design in TEAM_DESIGNS.items()}
    show("Weakly linked teams: percent covered", pd.DataFrame(teams).T.rename_axis("teams"))


if __name__ == "__main__":
    main()
