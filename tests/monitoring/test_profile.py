import numpy as np
import pandas as pd
import pytest

from dashboard.paths import SAMPLES
from hrm_engine import Settings, agreement
from hrm_engine.monitoring import profile
from hrm_engine.monitoring.lab import practice_bench, real_rater
from hrm_engine.simulate import Design, draw_scores

ROOM = pd.read_csv(SAMPLES / "training_room.csv", dtype={"examinee": str})


def scored_by(bench, *raters, size=200_000):
    """Each rater's levels for the same simulated responses."""
    rng = np.random.default_rng(5)
    true = rng.choice(len(bench.scoring.sizes), size, p=bench.scoring.sizes)
    return [
        draw_scores(Design(), true, np.full(size, np.exp(one[0])), np.tile(one[1:], (size, 1)), rng) for one in raters
    ]


def test_the_typical_raters_scores_are_for_the_same_work(review_of):
    weak = ROOM.groupby("examinee")["score"].transform("mean") < 2.6
    rows = profile.score_table(review_of(ROOM[(ROOM["rater"] != "R1") | weak]), "R1")
    assert rows["n"].sum() == (weak & (ROOM["rater"] == "R1")).sum()
    assert rows["typical"].sum() == pytest.approx(1) and rows["typical"].iloc[3:].sum() < 0.1


def test_crossing_rates_match_simulated_pairs():
    bench = practice_bench(5)
    rater = bench.presets()["central_tendency"]
    own, colleague = scored_by(bench, rater, bench.typical)
    seen = [[np.mean(own[colleague == k] > k), np.mean(own[colleague == k + 1] <= k)] for k in range(4)]
    # Each rate rests on over 25,000 pairs, so its standard error is about 0.003.
    np.testing.assert_allclose(profile.crossing_rates(bench.scoring, rater, bench.typical).T, seen, atol=0.012)


def test_boundary_advice_points_the_way_of_the_planted_effect(paper):
    verdicts = profile.boundary_table(paper).groupby(["item", "rater"])["verdict"].agg(list)
    assert verdicts["essay1", "9"] == ["severe"] * 4
    assert (verdicts["essay1", "23"][0], verdicts["essay1", "23"][-1]) == ("lenient", "severe")
    assert verdicts["essay2", "53"][0] == "lenient"
    assert ("essay1", "34") not in verdicts  # seven essays
    sound = verdicts.drop(["4", "9", "11", "23", "45", "53"], level="rater").explode()
    assert sound.isin(["ok", "unclear"]).mean() > 0.95


def test_an_imprecise_rater_is_called_unsteady(room):
    verdicts = profile.boundary_table(room, "R9")["verdict"]
    assert (verdicts == "blurred").sum() > verdicts.isin(["lenient", "severe"]).sum()


def test_one_raters_rows_are_those_of_the_whole_table(paper):
    for table in (profile.score_table, profile.boundary_table, profile.backreading):
        whole = table(paper)
        pd.testing.assert_frame_equal(table(paper, "5"), whole[whole["rater"] == "5"].reset_index(drop=True))


def test_backreading_finds_a_mistyped_score_and_skips_what_was_backread(review_of):
    best = ROOM.groupby("examinee")["score"].mean().idxmax()
    slip = (ROOM["rater"] == "R1") & (ROOM["examinee"] == best)
    table = ROOM.assign(score=ROOM["score"].mask(slip, 1), read="first")
    first = profile.backreading(review_of(table), "R1").iloc[0]
    assert (first["examinee"], first["score"]) == (best, 1)
    assert first["others"] == pytest.approx(table.loc[(table["examinee"] == best) & ~slip, "score"].mean())
    backread = table[slip].assign(rater="leader", read="backread", score=5)
    assert best not in profile.backreading(review_of(pd.concat([table, backread])), "R1")["examinee"].tolist()


@pytest.mark.parametrize("scores", range(2, 10))
def test_each_preset_would_be_flagged_for_its_own_effect(scores):
    bench = practice_bench(scores)
    assert bench.effects(bench.typical, Settings()) == []
    presets = bench.presets()
    assert {name: name in bench.effects(rater, Settings()) for name, rater in presets.items()} == dict.fromkeys(
        presets, True
    )


def test_the_labs_agreement_matches_simulated_pairs():
    bench = practice_bench(5)
    rater = bench.presets()["severe"]
    own, colleague = scored_by(bench, rater, bench.typical, size=60_000)
    seen, expected = agreement(colleague + 1, own + 1, (1, 5)), bench.agreement(rater)
    for name in ("exact", "adjacent", "gap", "kappa", "qwk", "smd"):
        assert expected[name] == pytest.approx(getattr(seen, name), abs=0.012)


def test_figure_2_has_the_raters_own_d_and_criteria(room):
    bench, rater = real_rater(room, "essay", "R2")
    view = bench.perception(rater)
    assert view.d == pytest.approx(room.raters.set_index("rater").loc["R2", "d"])
    np.testing.assert_allclose(view.criteria["c"], room.criteria.query("rater == 'R2'")["c"])
    assert view.curves["density"].max() == pytest.approx(view.d / 4, rel=0.01)  # the logistic's peak
