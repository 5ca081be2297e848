"""How often the flags are wrong, beside today's practice. Prints the tables of docs/accuracy.md.

python benchmarks/accuracy.py [--first-seed N] [--seeds N] [--only TEXT ...] [--quick]

The model and the rules were improved on seeds below 1,000; the published figures start at 1,000.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np
import pandas as pd
from markdown_table import show
from scenarios import SCENARIOS

import hrm_engine
from hrm_engine.classical.tables import cutoff_verdicts
from hrm_engine.simulate import simulate

KEYS = ["item", "rater"]
BUSY = 100  # ratings from which a planted rater is expected to be named


def verdicts(truth: pd.DataFrame, flags: pd.DataFrame, method: str) -> pd.DataFrame:
    """Each rater-item with the effects that it was flagged for, joined by "+"."""
    given = flags.groupby(KEYS)["effect"].agg("+".join).rename("given")
    return (
        truth[[*KEYS, "effect", "weak_caseload", "n"]].join(given, on=KEYS).fillna({"given": ""}).assign(method=method)
    )


def errors(truth: pd.DataFrame, review: hrm_engine.Review) -> pd.DataFrame:
    """The error and the interval's coverage for each rater's log d (parameter 0) and each t = c / d."""
    raters = review.raters.merge(truth[[*KEYS, "d", "effect"]], on=KEYS, suffixes=("", "_true")).query("d_true > 0")
    d = raters.assign(
        parameter=0,
        error=np.log(raters["d"] / raters["d_true"]),
        covered=raters["d_true"].between(raters["d_low"], raters["d_high"]),
    )
    true_t = truth.melt([*KEYS, "effect"], list(truth.filter(regex=r"^t\d+$")), "boundary", "t")
    t = review.criteria.merge(true_t.assign(boundary=true_t["boundary"].str[1:].astype(int)), on=[*KEYS, "boundary"])
    steps = t["boundary"].max()
    t = t.assign(
        parameter=t["boundary"],
        error=t["relative"] * steps - t["t"],
        covered=(t["t"] / steps).between(t["relative_low"], t["relative_high"]),
    )
    return pd.concat([d, t])[[*KEYS, "effect", "parameter", "error", "covered"]].dropna()


def run(scenario: str, seed: int, quick: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    simulation = simulate(SCENARIOS[scenario], seed)
    ratings = hrm_engine.read_ratings(simulation.ratings, scale=(1, len(SCENARIOS[scenario].items[0].b) + 1))
    judged, missed = [], []
    for prior in ("pooled",) if quick else ("pooled", "paper"):
        review = hrm_engine.monitor(hrm_engine.fit(ratings, prior=prior))
        truth = simulation.raters.merge(review.raters[[*KEYS, "n", "status"]], on=KEYS)
        too_few = truth["status"] == "too_few"
        judged.append(verdicts(truth, review.flags, prior).assign(too_few=too_few, converged=review.fit.converged))
        missed.append(errors(truth, review).assign(method=prior))
    if not quick:
        classical = cutoff_verdicts(hrm_engine.rater_agreement(ratings), ratings.settings)
        for method, column in (("cut-offs", "effect"), ("cut-offs, tested", "effect_tested")):
            flags = classical[KEYS].assign(effect=classical[column].astype(str)).query("effect != ''")
            judged.append(verdicts(truth, flags, method))
    return tuple(pd.concat(tables).assign(scenario=scenario, seed=seed) for tables in (judged, missed))


def rates(rows: pd.DataFrame) -> pd.Series:
    """In percent. Where no rater has BUSY ratings, all planted raters count."""
    busy = rows[rows["n"] >= BUSY] if (rows["n"] >= BUSY).mean() > 0.05 else rows
    flagged, sound, planted = rows["given"] != "", rows["effect"] == "", busy[busy["effect"] != ""]
    people = pd.DataFrame({"flagged": flagged, "planted": ~sound}).groupby([rows["seed"], rows["rater"]]).any()
    shares = {
        "false alarms": flagged[sound].mean(),
        "per person": people["flagged"][~people["planted"]].mean(),
        "weak caseloads": flagged[rows["weak_caseload"]].mean(),
        "caught": (planted["given"] != "").mean(),
        "named": (planted["given"] == planted["effect"]).mean(),
        "too few": busy["too_few"].astype(float).mean(),
        "converged": rows["converged"].astype(float).mean(),
    }
    return 100 * pd.Series(shares)


def recovery(missed: pd.DataFrame) -> pd.DataFrame:
    """RMSE over the parameters that are finite under both priors, and coverage in percent."""
    paired = missed[missed.duplicated(["scenario", "seed", *KEYS, "parameter"], keep=False)]
    kind = np.where(paired["parameter"] == 0, "log d", "c/d")
    rmse = (paired["error"] ** 2).groupby([paired["scenario"], kind, paired["method"]], sort=False).mean() ** 0.5
    table = rmse.unstack([1, 2], sort=False)
    table.columns = [f"RMSE {name}, {method}" for name, method in table.columns]
    ours = missed[missed["method"] == "pooled"]
    covered = ours.groupby(["scenario", np.where(ours["parameter"] == 0, "d covered", "c/d covered")])["covered"].mean()
    return table.join(100 * covered.unstack(), how="left")


def report(judged: pd.DataFrame, missed: pd.DataFrame) -> None:
    table = judged.groupby(["method", "scenario"], sort=False)[list(judged)].apply(rates)
    show("Raterscope", table.loc["pooled"])
    if len(methods := table.index.unique("method")) > 1:
        others = {
            f"{method}: {rate}": table.loc[method, rate] for method in methods[1:] for rate in ("false alarms", "named")
        }
        show("Other methods", pd.DataFrame(others))
        show("Recovery", recovery(missed), digits=3)
    first = judged["scenario"].iloc[0]
    busy = judged.query("scenario == @first and method == 'pooled' and n >= @BUSY and effect != ''")
    show(
        f"Named, by effect: {first}",
        (100 * (busy["given"] == busy["effect"])).groupby(busy["effect"]).mean().to_frame("named"),
    )
    ours = missed.query("scenario == @first and method == 'pooled'")
    who = np.where(ours["effect"] == "", "sound", "planted")
    coverage = pd.crosstab(who, ours["parameter"], ours["covered"], aggfunc="mean", margins=True, rownames=["raters"])
    show(f"Coverage: {first}", 100 * coverage.drop(columns="All").rename(columns=lambda k: f"t{k}" if k else "d"))


def measure() -> tuple[pd.DataFrame, pd.DataFrame]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--only", nargs="+", default=[""], help="scenarios whose names contain any of these")
    parser.add_argument("--quick", action="store_true", help="the default prior alone")
    options = parser.parse_args()
    names = [name for name in SCENARIOS if any(text in name for text in options.only)]
    jobs = product(names, range(options.first_seed, options.first_seed + options.seeds), [options.quick])
    with ProcessPoolExecutor() as pool:
        judged, missed = zip(*pool.map(run, *zip(*jobs, strict=True)), strict=True)
    return pd.concat(judged, ignore_index=True), pd.concat(missed, ignore_index=True)


if __name__ == "__main__":
    report(*measure())
