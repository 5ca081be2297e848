"""Whom a leader is told to see: few, for the right reason, and as things stand now."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import hrm_engine
from dashboard.paths import SAMPLES
from hrm_engine.monitoring.people import PRIORITIES
from hrm_engine.simulate import Design, even_item, realistic, simulate, standard_effect

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def work(review_of):
    return review_of(SAMPLES / "real_work.csv")


@pytest.fixture(scope="module")
def window(review_of):
    return review_of(SAMPLES / "scoring_window.csv")


def acts(review):
    return review.people.query("priority == 'act'").set_index("rater")["effect"].to_dict()


def log(rater, effect, done, action="Coached"):
    return pd.DataFrame({"rater": [rater], "item": "", "effect": effect, "action": action, "done": done})


def test_the_realistic_sample_lists_those_who_were_planted(work):
    planted = {"R4": "lenient", "R9": "severe", "R12": "central_tendency", "R17": "low_precision"}
    assert (planted | {"R21": "subgroup_bias"}).items() <= acts(work).items()
    assert len(acts(work)) <= 6
    assert work.people["priority"].map(PRIORITIES.index).is_monotonic_increasing
    assert set(work.flags.query("priority == 'act'")["rater"]) == set(acts(work))


def test_scores_changed_have_one_count_and_one_base(work):
    leading = work.concerns.drop_duplicates("rater").set_index("rater")[["changed", "n"]]
    pd.testing.assert_frame_equal(work.people.set_index("rater").loc[leading.index, ["changed", "n"]], leading)
    assert (work.concerns["n"] == work.concerns["rater"].map(work.fit.ratings.table["rater"].value_counts())).all()


def test_the_settings_decide_what_is_flagged_and_what_is_acted_on(work):
    assert not acts(hrm_engine.monitor(work.fit, act_size=5))
    assert not hrm_engine.monitor(work.fit, shift_size=5).flags["effect"].isin(["lenient", "severe"]).any()
    assert hrm_engine.monitor(work.fit, flag_probability=0.99).flags["probability"].min() >= 0.99


def test_evidence_too_thin_on_any_one_item_is_pooled(review_of):
    design = Design(360, (even_item("essay", 5),), 12, workload_spread=0, variation=0.5)
    table = simulate(replace(design, effects={("essay", "R1"): standard_effect("severe", 5, 1.8)})).ratings
    review = review_of(table.assign(item=table["examinee"].astype(int) % 6), least_shared=25)
    assert (review.raters["shared"] < 25).all()
    assert acts(review) == {"R1": "severe"}


def test_many_traits_do_not_put_sound_people_on_the_list(review_of):
    review = review_of(simulate(realistic(800, 20, traits=10, scores=4, lean_spread=0.0), seed=2).ratings)
    assert len(review.flags)
    assert not acts(review)


def test_a_scattered_pool_is_said_first_and_once_and_only_its_outliers_are_listed(review_of):
    review = review_of(simulate(realistic(2500, 30, traits=2, lean_spread=0.45)).ratings)
    assert np.flatnonzero(review.findings["kind"] == "scattered_pool").tolist() == [0]
    assert abs(review.raters["leniency"].mean()) < 0.1
    assert 1 <= len(acts(review)) <= 7 < review.flags["rater"].nunique() / 2


def test_a_list_that_would_hold_too_many_keeps_the_largest_effects(room):
    flagged = room.people[room.people["effect"] != ""]
    assert flagged["priority"].tolist() == ["act"] * 3 + ["watch"] * 2
    assert flagged["caveat"].str.contains("further out").tolist() == [False] * 3 + [True] * 2


def test_raters_who_have_recovered_are_shown_so_and_come_last(window):
    flagged = window.people[window.people["effect"] != ""]
    assert acts(window) == dict.fromkeys(["R3", "R10", "R13"], "drift")
    assert flagged.set_index("rater").loc["R7", ["headline", "also"]].tolist() == ["Has recovered", ""]
    assert flagged["state"].iloc[-1] == "recovered"


def test_coaching_quiets_a_flag_only_until_later_work_can_judge_it(review_of):
    table = pd.read_csv(SAMPLES / "training_room.csv")
    review = review_of(table.assign(day=(table["examinee"] - 1) // 20 + 1).rename(columns={"day": "time"}))

    def after(*entry):
        return review.coached(log(*entry)).people.set_index("rater").loc["R7", ["priority", "state"]].tolist()

    assert after("R7", "severe", "3") == ["watch", "coached"]
    assert after("R7", "severe", "1") == after("R7", "severe", "0") == after("R7", "halo", "3") == ["act", ""]
    assert review.coached(log("R7", "severe", "3", "Backread")) is review
