"""Leniency and the other counted measures agree with the scores, and say truly how sure they are."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import hrm_engine
from hrm_engine.classical.reads import item_reads
from hrm_engine.monitoring import counted
from hrm_engine.monitoring.counted import LEAN, NOISE, count, end_boundaries
from hrm_engine.monitoring.pooling import Belief, pool_items
from hrm_engine.ratings.groups import rater_groups
from hrm_engine.simulate import Design, Effect, even_item, realistic, simulate

POOL = Design(600, (even_item("essay", 5),), raters=12, lean_spread=0.3)


def counts_of(table):
    """Each item's counts, against the plain mean of its raters."""
    ratings = hrm_engine.read_ratings(table)
    return [
        count(item_reads(ratings, name), units, np.full(len(units), 1 / len(units)), np.zeros(2, bool))
        for name, (_, units) in zip(ratings.scales, rater_groups(ratings).groupby("item"), strict=True)
    ]


@pytest.mark.parametrize("largest", [2000, 0])
def test_leans_are_those_of_least_squares_with_a_term_for_each_response(monkeypatch, largest):
    monkeypatch.setattr(counted, "LARGEST_INVERSE", largest)
    table = simulate(replace(POOL, examinees=200, reads=3)).ratings.sample(frac=0.75, random_state=0)
    raters = pd.get_dummies(table["rater"].str[1:].astype(int))
    design = np.c_[raters, pd.get_dummies(table["examinee"])].astype(float)
    inverse = np.linalg.pinv(design)[:12]
    inverse -= inverse.mean(axis=0)
    (found,) = counts_of(table)
    np.testing.assert_allclose(found.value[:, LEAN], inverse @ table["score"], atol=1e-4)
    np.testing.assert_allclose(found.inflation, (inverse**2).sum(axis=1), rtol=1e-3 if largest else 0.6)


def test_teams_that_seldom_meet_are_compared_less_surely():
    design = replace(POOL, examinees=2400, teams=2, workload_spread=0)
    mixed, apart = (counts_of(simulate(replace(design, across_teams=share)).ratings)[0] for share in (1, 0.005))
    assert (apart.error[:, LEAN] > 2 * mixed.error[:, LEAN]).all()


def test_a_noisy_partner_is_not_held_against_a_rater():
    design = replace(POOL, examinees=6000, teams=4, across_teams=0.3, workload_spread=0, variation=0)
    noise = counts_of(simulate(replace(design, effects={("essay", "R1"): Effect("", precision=0)})).ratings)[0]
    relative = noise.value[:, NOISE] + 1
    assert relative[0] > 4 * np.median(relative)
    assert relative[[4, 8]].mean() < 1.5 * np.median(relative)


def test_errors_pooled_over_traits_allow_for_halo():
    design = realistic(3000, 150, lean_spread=0.0, halo=0.9, variation=0.0, workload_spread=0)
    items = [(one, np.arange(150), np.ones(150, bool)) for one in counts_of(simulate(design).ratings)]
    measures, examinees = pool_items(items, np.ones(150, bool))
    assert examinees.sum() == 6000
    assert np.std(measures.estimate[:, LEAN] / measures.error[:, LEAN]) == pytest.approx(1, abs=0.15)


def test_beliefs_held_at_nine_in_ten_are_right_nine_times_in_ten():
    rng = np.random.default_rng(0)
    truth, error = 0.15 * rng.standard_t(4, 20000), rng.uniform(0.05, 0.2, 20000)
    said = Belief(rng.normal(truth, error), error, np.ones(20000, bool)).beyond(0.18)
    assert np.mean(truth[np.abs(said - 0.9) < 0.05] > 0.18) == pytest.approx(0.9, abs=0.04)


def test_the_ends_are_the_outermost_scores_in_real_use():
    assert end_boundaries(np.array([100, 200, 400, 200, 95, 5])) == (0, 3)
    assert end_boundaries(np.array([5, 600, 390, 5])) == (1, 1)


def test_an_erratic_rater_who_is_generous_is_given_their_whole_lean(review_of):
    rng = np.random.default_rng(0)
    quality = rng.choice([0, 0, 0, 3], 40)
    scores = dict.fromkeys("ABC", quality) | {"D": rng.choice([2, 3], 40)}
    table = pd.DataFrame(scores).rename_axis("examinee").reset_index().melt("examinee", None, "rater", "score")
    whole, halves = (review_of(table.assign(score=table["score"] * step)).raters.iloc[3] for step in (1, 0.5))
    gap = np.mean(scores["D"] - quality)
    assert whole["leniency"] == pytest.approx(gap, abs=0.1)
    assert whole["leniency_low"] < gap < whole["leniency_high"]
    assert halves["leniency"] == pytest.approx(whole["leniency"] / 2)
