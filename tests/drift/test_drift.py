"""Planted changes are large, so that no test rests on a lucky seed. benchmarks/drift.py measures the rates."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import hrm_engine
from benchmarks.drift import planted
from hrm_engine.drift.coaching import before_and_after, since_coaching
from hrm_engine.drift.flags import changes, drift_flags
from hrm_engine.drift.simulate import Change, Window, simulate_window
from hrm_engine.drift.teams import team_summary, team_trends
from hrm_engine.drift.trends import rater_trends
from hrm_engine.drift.validity import pool_findings, pool_trends
from hrm_engine.simulate import realistic

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
SMALL = Window(days=10, raters=9, ratings=40, read_twice=1)
CHANGES = {
    0: Change(6, shift=0.6),
    1: Change(1, 5, shift=-0.6),
    2: Change(6, precision=0.2),
    3: Change(3, 5, shift=0.7),
    4: Change(1, shift=0.6),
    5: Change(1, 5, spread=1.0),
}
MARGINAL = {rater: Change(2 + rater % 5, shift=0.45 * (-1) ** rater) for rater in range(12)}


def followed(table, **options):
    return hrm_engine.monitor(hrm_engine.fit(hrm_engine.read_ratings(table, **options))).drift


def patterns(drift):
    return drift_flags(drift).set_index("rater")["pattern"].to_dict()


@pytest.fixture(scope="module")
def table():
    return simulate_window(replace(SMALL, raters=16, changes=CHANGES))


@pytest.fixture(scope="module")
def drift(table):
    return followed(table)


def test_changes_are_named_and_dated_but_a_steady_fault_or_a_past_one_is_no_drift(drift):
    flags = drift_flags(drift).set_index("rater").drop("R6", errors="ignore")
    assert flags["pattern"].to_dict() == {"R1": "fell", "R2": "fell", "R3": "noisier"}
    assert set(flags["since"]) == {"period 6"}
    assert flags.loc["R1", "before"] - flags.loc["R1", "now"] == pytest.approx(0.5, abs=0.15)
    assert flags.loc["R1", "points"] == -flags.loc["R1", "now"]
    assert flags.loc["R1", "share"] == pytest.approx(flags.loc["R1", "points"] / 2, abs=0.08)


def test_a_rater_who_has_recovered_is_shown_so(drift):
    states = changes(drift).set_index("rater")
    assert states.loc[["R1", "R2", "R4"], ["state", "outdated", "direction"]].to_numpy().tolist() == [
        ["off", "", "low"],
        ["recovered", "lenient", "high"],
        ["recovered", "severe", "low"],
    ]
    assert states.loc["R4", "seen"].endswith("starting period 6, after a spell from period 3.")
    assert "earlier work, not their recent" in states.loc["R2", "action"] and "R5" not in states.index


def test_the_review_holds_the_flags_and_the_minimum_size_is_kept(drift):
    review = hrm_engine.monitor(drift.fit)
    assert review.raters.set_index("rater").loc["R2", "status"] == "flagged"
    assert {"R1", "R2"} <= set(review.flags.query("effect == 'drift'")["rater"])
    assert not {"R1", "R2"} & set(patterns(hrm_engine.monitor(drift.fit, drift_size=0.9).drift))


@pytest.mark.slow
def test_drift_needs_the_probability_that_every_flag_needs():
    table = simulate_window(Window(days=6, raters=40, ratings=20, read_twice=1, changes=MARGINAL))
    drift = followed(table, prior="paper")
    said = drift.items["essay1"].history.probability
    assert ((said > 0.8) & (said < 0.975)).any()
    assert set(changes(drift)["rater"]) == set(drift.raters("essay1")[said >= 0.975])


@pytest.mark.slow
def test_traits_are_judged_together_but_a_change_on_one_stays_there():
    design = realistic(traits=3)
    window = replace(SMALL, days=6, raters=12, ratings=24, items=design.items, design=design)
    one = simulate_window(replace(window, changes={0: Change(4, shift=0.8)}))
    both = simulate_window(replace(window, changes=dict.fromkeys((0, 1), Change(4, shift=0.8))))
    flags = drift_flags(followed(one.mask(one["item"] == "trait2", both, axis=0)))
    assert flags.groupby("rater")["item"].agg(" ".join).to_dict() == {"R1": "trait1 trait2 trait3", "R2": "trait2"}


@pytest.mark.slow
def test_a_trait_copied_three_times_is_no_more_evidence():
    table = simulate_window(Window(days=6, raters=40, ratings=20, read_twice=1, changes=MARGINAL))
    once = followed(table).items["essay1"].history.moved
    thrice = followed(pd.concat(table.assign(item=name) for name in "abc"), traits="separate").items["a"].history.moved
    assert ((once > 0.2) & (once < 0.95)).any()
    assert np.all((thrice <= once + 0.01) & (thrice > once - 0.15))


def test_trends_follow_the_truth_and_their_intervals_cover(drift):
    trends = rater_trends(drift, "essay1")
    halves = trends.groupby(["rater", trends["period"] >= 5])[["leniency", "d"]].median()
    assert halves.loc["R5", "leniency"].max() < -0.3
    assert halves.loc[("R3", True), "d"] < 1.3 < 2.5 < halves.loc[("R3", False), "d"]
    steady = trends[trends["rater"].str[1:].astype(int) > 6]
    for measure in ("leniency", "d"):
        usual = steady.groupby("rater")[measure].transform("median")
        assert 0.88 <= usual.between(steady[f"{measure}_low"], steady[f"{measure}_high"]).mean() < 1


def test_dates_other_scales_and_an_engine_change_nothing(table, drift):
    start = pd.Timestamp("2026-03-01 08:00") + pd.to_timedelta(np.arange(len(table)) % 600, "min")
    other = table.assign(time=start + pd.to_timedelta(table["time"], "D"), score=table["score"] / 2)
    engine = other.drop_duplicates("examinee").assign(rater="Robot")
    flags = drift_flags(followed(pd.concat([other, engine]), engines=["Robot"], scales={"*": "0.5-2.5 by 0.5"}))
    np.testing.assert_allclose(
        flags[["probability", "points"]], drift_flags(drift)[["probability", "points"]] * [1, 0.5]
    )
    assert flags["since"][0] == "7 Mar 2026"


def test_earlier_ratings_of_the_same_response_count():
    once = simulate_window(replace(SMALL, days=1, ratings=120))
    again = once.assign(time=2, score=(once["score"] + (once["rater"] == "R1")).clip(upper=5))
    drift = followed(pd.concat([once, again]))
    assert patterns(drift) == {"R1": "rose"}
    assert rater_trends(drift, "essay1")["n"].sum() == 2 * len(once)


@pytest.mark.parametrize(
    "window",
    [
        replace(SMALL, read_twice=0, changes={0: Change(6, shift=1)}),
        replace(SMALL, raters=2, changes={0: Change(6, shift=1)}),
        replace(SMALL, raters=8, team_size=2, changes={0: Change(6, shift=1)}),
        replace(SMALL, read_twice=0.5, changes={0: Change(6, caseload=-1.2)}),
        replace(SMALL, improvement=1, changes={0: Change(1, spread=1.2)}),
        replace(SMALL, pool=Change(6, shift=0.6)),
    ],
    ids=["no second reads", "two raters", "fixed pairs", "a weaker caseload", "better examinees", "the whole pool"],
)
def test_no_flag_where_a_change_cannot_be_laid_to_one_rater(window):
    assert patterns(followed(simulate_window(window))) == {}


def test_close_colleagues_are_not_blamed():
    window = replace(SMALL, ratings=150, team_size=3, changes={0: Change(6, shift=0.9)})
    drift = followed(simulate_window(window))
    assert patterns(drift) == {"R1": "fell"}
    assert team_trends(drift, "essay1")["leniency"].isna().all()


@pytest.mark.slow
def test_validity_papers_show_the_pool_and_the_rater_apart():
    window = replace(
        SMALL, read_twice=0, validity_papers=25, pool=Change(4, shift=-0.5), changes={0: Change(7, shift=0.9)}
    )
    drift = followed(simulate_window(window))
    assert patterns(drift) == {"R1": "fell"}
    (finding,) = pool_findings(drift).itertuples()
    assert "Since period 4" in finding.text and 0.2 < finding.low < finding.estimate < finding.high < 0.5
    assert pool_trends(drift)["leniency"][:3].abs().max() < 0.15
    steady = followed(simulate_window(replace(SMALL, validity_papers=10, improvement=1)))
    assert pool_findings(steady).empty


def test_teams(table):
    review = hrm_engine.monitor(
        hrm_engine.fit(
            hrm_engine.read_ratings(table.assign(team=np.where(table["rater"].isin(["R1", "R5"]), "North", "South")))
        )
    )
    summary = team_summary(review.people, review.raters).set_index("team")
    assert summary.loc["North", ["raters", "n"]].tolist() == [2, 800]
    assert summary.loc["North", ["act", "watch"]].sum() == 2
    assert summary["act"].sum() == (review.people["priority"] == "act").sum()
    late = team_trends(review.drift, "essay1").query("period >= 5").set_index("team")
    assert late.loc["North", "leniency_high"].max() < 0
    assert late.loc["South", "leniency"].isna().all(), "South is checked almost only by itself"


def test_before_and_after(drift):
    def verdicts(rater):
        return before_and_after(drift, rater, 5).set_index("measure")["verdict"]

    assert verdicts("R2")["leniency"] == verdicts("R6")["spread"] == "better"
    assert verdicts("R1")["leniency"] == verdicts("R3")["gap"] == "worse"
    assert verdicts("R5")["leniency"] == "unclear"
    assert before_and_after(drift, "R2", 10).empty


def test_how_a_coached_rater_has_done_since(drift):
    effects = {"R1": "", "R2": "lenient", "R3": "low_precision", "R5": "severe", "R6": "central_tendency", "R7": "halo"}
    since = {rater: since_coaching(drift, rater, "5", effect) for rater, effect in effects.items()}
    assert [one.verdict for one in since.values()] == ["worse", "recovered", "worse", "unclear", "recovered", "unknown"]
    assert since["R2"].text.startswith("Has recovered since: leniency went from +0.")
    assert since_coaching(drift, "R2", "10").verdict == "unknown"


def test_a_few_later_ratings_cannot_show_whether_coaching_helped(table):
    few = table[(table["time"] < 6) | ((table["time"] == 6) & (table["examinee"].str[2:].astype(int) < 32))]
    assert since_coaching(followed(few), "R5", "5", "severe").verdict == "unknown"


@pytest.mark.parametrize("standard", [{}, {"reference_raters": ["R5"]}])
def test_leniency_over_time_has_the_review_s_baseline(drift, standard):
    review = hrm_engine.monitor(drift.fit, **standard)
    means = rater_trends(review.drift, "essay1").groupby("rater")["leniency"].mean()
    np.testing.assert_allclose(means[review.raters["rater"]], review.raters["leniency"], atol=0.02)
    assert (means.median() > 0.3) == bool(standard)


def test_a_rater_picked_for_an_unlucky_day_is_expected_to_look_better_anyway():
    drift = followed(simulate_window(replace(SMALL, days=4, raters=60, ratings=20)))
    first = rater_trends(drift, "essay1").query("period == 0").set_index("rater")["leniency"]
    rows = pd.concat(before_and_after(drift, rater, 1) for rater in first.abs().nlargest(8).index)
    rows = rows[rows["measure"] == "leniency"]
    plain, ours = ((rows["after"] - rows[name]).mul(np.sign(rows["before"])).mean() for name in ("before", "expected"))
    assert plain < -0.15 and abs(ours) < 0.1


@pytest.mark.parametrize("seed", range(6))
def test_scraps_of_a_window_give_tables_and_no_error(table, seed):
    rng = np.random.default_rng(seed)
    scraps = table[table["examinee"].isin(rng.choice(table["examinee"], 3 ** (seed + 1)))]
    scraps = scraps.assign(
        time=scraps["time"].mask(rng.random(len(scraps)) < 0.2 * (seed > 0)), item=rng.choice(["a", "b"])
    )
    drift = followed(scraps, scale=(1, 5), prior=["pooled", "paper", "none"][seed % 3])
    (item,) = drift.items
    assert rater_trends(drift, item)["n"].sum() == team_trends(drift, item)["n"].sum() == scraps["time"].count()
    assert drift_flags(drift).notna().all(axis=None)
    assert before_and_after(drift, scraps["rater"].iloc[0], 1).notna().all(axis=None)


@pytest.mark.slow
def test_thin_data_is_not_flagged_on_the_prior_odds():
    drift = followed(simulate_window(Window(raters=150, ratings=2, read_twice=1)))
    assert len(patterns(drift)) <= 0.03 * 150
    assert np.median(drift.items["essay1"].history.probability) < 0.3


@pytest.mark.slow
def test_a_few_slips_on_an_item_with_a_ceiling_are_no_loss_of_precision(shared):
    ratings = pd.read_csv(shared / "data/long/rankme.csv", dtype={"examinee": str, "rater": str})
    table, changed = planted(ratings[["examinee", "item", "rater", "score"]], np.random.default_rng(2010))
    assert changed.empty and changes(followed(table)).empty


def test_without_times_there_is_nothing_to_follow(table):
    drift = followed(table[:400].drop(columns="time"))
    assert not drift.items and drift_flags(drift).empty and pool_findings(drift).empty


@pytest.mark.slow
def test_uto_drift(shared):
    drift = followed(shared / "data/long/uto_drift.csv")
    assert patterns(drift) == {"11": "fell", "12": "rose", "13": "swings"}
    flags = drift_flags(drift).set_index("rater")
    assert flags["state"].tolist() == ["swung", "recovered", "unsteady"]
    assert flags.loc["11", "action"].startswith("Backread their recent work")
    assert flags.loc["11", "points"] == -flags.loc["11", "now"] < 0.8
    assert not flags["action"].str.contains("early sign").any()
