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


def test_a_boundarys_shares_are_counted_from_the_scores(room):
    others = ROOM[ROOM["rater"] != "R2"].groupby("examinee")["score"].mean()
    own = ROOM[ROOM["rater"] == "R2"].set_index("examinee")["score"][others.round() == 3]
    row = profile.boundary_table(room, "R2").set_index("boundary").loc["3 | 4"]
    assert (row["verdict"], row["n"], row["rate"]) == ("lenient", len(own), (own >= 4).mean())
    assert f"Went higher on {(own >= 4).sum()} of the {len(own)} responses that others put at 3" in row["text"]


@pytest.mark.slow
def test_the_papers_show_the_flags_trait_direction_and_boundary(review_of):
    review = review_of(SAMPLES / "real_work.csv")
    papers = profile.backreading(review).merge(review.flags)
    gap = (papers["score"] - papers["others"]).groupby(papers["effect"])
    assert gap.min()["lenient"] > 0 > gap.max()["severe"]
    central = papers[papers["effect"] == "central_tendency"]
    assert len(central) and ((central["score"] - 3).abs() < (central["others"] - 3).abs()).all()
    first = papers[papers["effect"] == "lenient"].drop_duplicates(["rater", "item"])
    assert ((first["others"] < first["boundary"] + 0.5) & (first["score"] > first["boundary"])).all()


def test_a_harsh_partner_is_named_as_the_cause_of_a_gap(review_of):
    # R1 mostly reads with R7, who is severe.
    table = ROOM[ROOM["rater"].isin(["R1", "R7"]) | (ROOM["examinee"].astype(int) > 30)]
    table = table[(table["rater"] != "R1") | (table["examinee"].astype(int) <= 30)]
    rows = profile.standings(review_of(table)).set_index("rater")
    assert rows.at["R1", "gap"] > 0.3 and "co-readers themselves score" in rows.at["R1", "partner_note"]
    assert "points low" in rows.at["R1", "partner_note"] and rows.at["R3", "partner_note"] == ""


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
