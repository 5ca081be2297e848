"""How often the flags are wrong, beside today's practice. On simulated ratings; real_ratings.py has the real ones.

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
SURE = ["80-85", "85-95", "95-99", "99 or more"]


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


def true_sizes(truth: pd.DataFrame, rules: hrm_engine.Settings) -> pd.DataFrame:
    """By item and rater, whether each effect truly reaches its least size against the item's sound raters, planted or
    not; and the true leniency."""
    values = truth.filter(regex=r"^t\d+$").assign(log_d=np.log(truth["d"].clip(lower=1e-3)), points=truth["mean_score"])
    away = values - values[truth["effect"] == ""].groupby(truth["item"]).mean().loc[truth["item"]].to_numpy()
    delta = away.iloc[:, :-2].to_numpy()
    # An end may be the outermost score, or the two outermost where that is rare.
    width = 2 if delta.shape[1] > 3 else 1
    low, high = -delta[:, :width], delta[:, -width:]
    # A lean is claimed in the criteria by the model, and in score points by the counts.
    return truth[KEYS].assign(
        lenient=np.fmax(-delta.mean(axis=1), away["points"]) > rules.shift_size,
        severe=np.fmax(delta.mean(axis=1), -away["points"]) > rules.shift_size,
        central_tendency=(low.max(axis=1) + high.max(axis=1)) / 2 > rules.spread_size,
        extreme_scores=(low.min(axis=1) + high.min(axis=1)) / 2 < -rules.spread_size,
        range_restriction=np.c_[low, high].max(axis=1) > rules.restriction_size,
        skipped_score=np.diff(delta).min(axis=1, initial=0) < -0.4,
        low_precision=away["log_d"] < np.log(rules.precision_ratio),
        halo=truth["effect"] == "halo",
        true_leniency=away["points"],
    )


def calls(sizes: pd.DataFrame, review: hrm_engine.Review) -> pd.DataFrame:
    """Each person's concerns, and whether the effect is truly there on an item that they are flagged on."""
    real = sizes.drop(columns="true_leniency").melt(KEYS, var_name="effect", value_name="right")
    right = review.flags.merge(real, "left").groupby(["rater", "effect"])["right"].any()
    return review.concerns[["rater", "effect", "priority", "probability"]].join(right, on=["rater", "effect"])


def run(scenario: str, seed: int, quick: bool) -> tuple[pd.DataFrame, ...]:
    simulation = simulate(SCENARIOS[scenario], seed)
    ratings = hrm_engine.read_ratings(simulation.ratings, scale=(1, len(SCENARIOS[scenario].items[0].b) + 1))
    judged, missed, made = [], [], []
    for prior in ("pooled",) if quick else ("pooled", "paper"):
        review = hrm_engine.monitor(hrm_engine.fit(ratings, prior=prior))
        truth = simulation.raters.merge(review.raters[[*KEYS, "n", "leniency_low", "leniency_high"]], on=KEYS)
        sizes, people = true_sizes(truth, review.settings), review.people.set_index("rater").loc[truth["rater"]]
        covered = sizes["true_leniency"].between(truth["leniency_low"], truth["leniency_high"])
        columns = {
            "priority": people["priority"].to_numpy(),
            "covered": covered.astype(float).where(sizes["true_leniency"].notna() & truth["leniency_low"].notna()),
            "converged": review.fit.converged,
        }
        judged.append(verdicts(truth, review.flags, prior).assign(**columns))
        made.append(calls(sizes, review).assign(method=prior))
        missed.append(errors(truth, review).assign(method=prior))
    classical = cutoff_verdicts(hrm_engine.rater_agreement(ratings), ratings.settings)
    for method, column in (("cut-offs", "effect"), ("cut-offs, tested", "effect_tested")):
        flags = classical[KEYS].assign(effect=classical[column].astype(str)).query("effect != ''")
        judged.append(verdicts(truth, flags, method))
    return tuple(pd.concat(tables).assign(scenario=scenario, seed=seed) for tables in (judged, missed, made))


def rates(rows: pd.DataFrame) -> pd.Series:
    """In percent. Where no rater has BUSY ratings, all planted raters count."""
    busy = rows[rows["n"] >= BUSY] if (rows["n"] >= BUSY).mean() > 0.05 else rows
    flagged, sound, planted = rows["given"] != "", rows["effect"] == "", busy[busy["effect"] != ""]
    people = pd.DataFrame({"act": rows["priority"] == "act", "planted": ~sound})
    people = people.groupby([rows["seed"], rows["rater"]]).any()
    shares = {
        "false alarms": flagged[sound].mean(),
        "weak caseloads": flagged[rows["weak_caseload"]].mean(),
        "caught": (planted["given"] != "").mean(),
        "named": (planted["given"] == planted["effect"]).mean(),
        "sound: act": people["act"][~people["planted"]].mean(),
        "planted: act": (planted["priority"] == "act").mean(),
        "too few": (busy["priority"] == "too_few").mean(),
        "leniency covered": rows["covered"].mean(),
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


def honesty(made: pd.DataFrame) -> pd.DataFrame:
    """How often a concern is right, by how sure it was said to be."""
    bands = pd.cut(100 * made["probability"], [80, 85, 95, 99, 101], right=False, labels=SURE)
    kinds = {f"said {band}": made[bands == band] for band in SURE} | {"act": made[made["priority"] == "act"]}
    rows = {
        name: {"calls": len(some), "mean said": 100 * some["probability"].mean(), "right": 100 * some["right"].mean()}
        for name, some in kinds.items()
    }
    return pd.DataFrame(rows).T.rename_axis("concerns")


def report(judged: pd.DataFrame, missed: pd.DataFrame, made: pd.DataFrame) -> None:
    table = judged.groupby(["method", "scenario"], sort=False)[list(judged)].apply(rates)
    show("Raterscope", table.loc["pooled"])
    show("How sure, over all scenarios", honesty(made.query("method == 'pooled'")))
    methods = table.index.unique("method")[1:]
    others = {f"{one}: {rate}": table.loc[one, rate] for one in methods for rate in ("false alarms", "named")}
    show("Other methods", pd.DataFrame(others))
    if "paper" in methods:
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


def measure() -> list[pd.DataFrame]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--only", nargs="+", default=[""], help="scenarios whose names contain any of these")
    parser.add_argument("--quick", action="store_true", help="the default prior alone")
    options = parser.parse_args()
    names = [name for name in SCENARIOS if any(text in name for text in options.only)]
    jobs = product(names, range(options.first_seed, options.first_seed + options.seeds), [options.quick])
    with ProcessPoolExecutor() as pool:
        results = zip(*pool.map(run, *zip(*jobs, strict=True)), strict=True)
    return [pd.concat(tables, ignore_index=True) for tables in results]


if __name__ == "__main__":
    report(*measure())
