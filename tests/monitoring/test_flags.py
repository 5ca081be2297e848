"""Each effect is named when it is planted, and what is no rater's fault raises no flag."""

from dataclasses import replace

import pandas as pd
import pytest

import hrm_engine
from hrm_engine.simulate import PAPER_ITEMS, Design, Effect, even_item, simulate, standard_effect

POOL = Design(1500, (even_item("essay", 5),), raters=10, workload_spread=0, variation=0.3)
TRAITS = Design(
    900, tuple(even_item(name, 4, a=2.5) for name in "abcd"), 9, workload_spread=0, traits=True, variation=0.5
)


def pool_with(effect, design=POOL):
    return simulate(replace(design, effects={(item.name, "R1"): effect for item in design.items}), seed=1).ratings


@pytest.mark.slow
def test_the_paper_design_sample_tells_the_papers_story(paper, effects_of):
    review = paper
    assert effects_of(review) == {
        ("essay1", "4"): {"lenient"},
        ("essay1", "9"): {"severe"},
        ("essay1", "11"): {"central_tendency", "skipped_score"},
        ("essay1", "23"): {"central_tendency"},
        ("essay2", "45"): {"range_restriction"},
        ("essay2", "53"): {"range_restriction"},
    }
    assert set(review.people.query("priority == 'act'")["rater"]) == {"4", "9", "11", "23", "45", "53"}
    patz = review.fit.patz.set_index("rater")
    assert patz.loc["11", "phi_low"] < 0 < patz.loc["11", "phi_high"]
    assert patz.loc["23", "phi_low"] > 0
    assert review.findings[["item", "kind"]].to_numpy().tolist() == [["essay2", "pool_shift"]]
    unused = review.criteria.query("rater == '53' and boundary == 1")
    assert not unused["drawn"].item()


@pytest.mark.slow
@pytest.mark.parametrize("prior", ["pooled", "paper"])
def test_each_planted_effect_is_named_and_nobody_else_is_flagged(review_of, effects_of, prior):
    names = ["lenient", "severe", "central_tendency", "extreme_scores", "range_restriction", "low_precision"]
    names += ["random", "reverse"]
    effects = {("essay", f"R{number + 1}"): standard_effect(name, 5, 1.2) for number, name in enumerate(names)}
    review = review_of(simulate(replace(POOL, examinees=5000, raters=30, effects=effects), 1).ratings, prior=prior)
    assert effects_of(review) == {key: {effect.name} for key, effect in effects.items()}
    assert review.flags["share"].between(0.05, review.flags["points"] + 1e-9).all()
    assert review.flags["direction"].tolist() == ["high", "low", "inward", "outward", "high", "", "", ""]
    assert (review.raters["status"] == "flagged").sum() == len(names)


def test_stray_scores_beyond_the_scale_do_not_rename_central_tendency(review_of, effects_of):
    ratings = pool_with(standard_effect("central_tendency", 5, 1.2))
    ratings.loc[ratings.index[(ratings["score"] == 5) & (ratings["rater"] != "R1")][:12], "score"] = 6
    review = review_of(ratings)
    assert effects_of(review) == {("essay", "R1"): {"central_tendency"}}
    assert review.flags["scores"].item() == "a 1, or 5 or more"


def test_a_sentence_quotes_the_share_that_the_rater_really_gave(paper):
    table, flags = paper.fit.ratings.table, paper.flags.set_index(["rater", "effect"])
    flag = flags.loc["23", "central_tendency"]
    assert flag["given"] == pytest.approx(table.loc[table["rater"] == "23", "score"].isin([1, 5]).mean())
    assert flag["seen"].startswith(f"Gave {flag['given']:.0%} of responses a 1 or a 5;")
    assert flag["advice"] == f"{flag['seen']} {flag['action']}"
    assert flags.loc[("53", "range_restriction"), "seen"].startswith("Gave no response a 1;")


def test_a_rater_who_gives_one_score_gets_that_flag_alone_and_no_d(review_of, effects_of):
    ratings = pool_with(Effect(""))
    review = review_of(ratings.assign(score=ratings["score"].mask(ratings["rater"] == "R1", 3)))
    assert effects_of(review) == {("essay", "R1"): {"one_score"}}
    assert review.raters["d"].isna().tolist() == [True] + [False] * 9


@pytest.mark.parametrize("prior", ["pooled", "paper", "none"])
def test_an_unused_score_among_few_essays_is_no_flag(review_of, prior):
    ratings = pool_with(Effect(""))
    own = ratings[(ratings["rater"] == "R1") & (ratings["score"] > 1)].head(12)
    review = review_of(pd.concat([own, ratings[ratings["rater"] != "R1"]]), prior=prior)
    assert review.flags.empty


@pytest.mark.slow
def test_a_pool_that_avoids_the_ends_is_a_finding_and_no_flag(review_of):
    items = tuple(replace(item, pool_shift=(-0.6, 0, 0, 0.6)) for item in PAPER_ITEMS)
    review = review_of(simulate(Design(3000, items, raters=8, workload_spread=0, variation=0.3)).ratings)
    assert review.flags.empty
    assert "avoid both ends" in review.findings.query("item == 'essay1' and kind == 'pool_shift'")["text"].item()


def test_the_typical_rater_is_the_largest_cluster_not_the_mean(review_of, effects_of):
    lenient = {("essay", f"R{number}"): Effect("lenient", shift=-0.6) for number in (1, 2, 3, 4)}
    review = review_of(simulate(replace(POOL, effects=lenient)).ratings)
    assert effects_of(review) == {key: {"lenient"} for key in lenient}


def test_reference_raters_set_the_standard(review_of, effects_of):
    fit = review_of(pool_with(Effect("lenient", shift=-0.6))).fit
    against = hrm_engine.monitor(fit, reference_raters=["R1"])
    assert effects_of(against) == {("essay", f"R{number}"): {"severe"} for number in range(2, 11)}
    assert against.people.set_index("rater").loc["R1", "priority"] == "ok"
    with pytest.raises(hrm_engine.InputError, match="'Nobody'"):
        hrm_engine.monitor(fit, reference_raters=["Nobody"])


def test_a_weak_caseload_is_not_severity(review_of):
    design = replace(POOL, examinees=5000, raters=15, second_reads=0.15, weak_caseloads=3)
    ratings = simulate(design).ratings
    means = ratings.groupby("rater")["score"].mean()
    assert means[["R1", "R2", "R3"]].max() < means.median() - 0.5
    assert review_of(ratings).flags.empty


def test_validity_papers_catch_a_pool_that_drifted_together(review_of):
    design = replace(POOL, items=(replace(POOL.items[0], pool_shift=-0.5),), validity_papers=25)
    review = review_of(simulate(design).ratings)
    assert review.flags["effect"].tolist() == ["lenient"] * 10
    assert review.findings.query("kind == 'pool_shift'")["high"].item() < -0.2
    assert "scattered_pool" not in set(review.findings["kind"])
    assert not review.fit.examinees["examinee"].str.startswith("V").any()


@pytest.mark.slow
def test_engines_are_judged_but_move_no_human(review_of):
    simulation = simulate(replace(POOL, planted_share=0.2))
    humans = simulation.ratings.assign(rater_type="human")
    generous = simulation.responses.assign(score=lambda table: (table["true_score"] + 1).clip(upper=5))
    engines = [generous[["examinee", "item", "score"]].assign(rater=f"E{n}", rater_type="engine") for n in range(5)]
    alone, joined = review_of(humans), review_of(pd.concat([humans, *engines]))
    pd.testing.assert_frame_equal(joined.raters.query("not engine").reset_index(drop=True), alone.raters)
    of_engines = joined.flags["rater"].str.startswith("E")
    pd.testing.assert_frame_equal(joined.flags[~of_engines].reset_index(drop=True), alone.flags)
    assert set(joined.flags["rater"][of_engines]) == {f"E{n}" for n in range(5)}
    assert (joined.raters.query("engine")["leniency"] > 0.7).all()


@pytest.mark.slow
def test_halo_is_its_own_effect_and_does_not_pass_for_precision(review_of, effects_of):
    review = review_of(pool_with(Effect("halo", halo=0.8), TRAITS))
    assert review.fit.traits == "separate"
    assert effects_of(review) == {(item, "R1"): {"halo"} for item in "abcd"}
    d = review.raters.query("item != 'a'").groupby("rater")["d"].mean()
    assert d.idxmin() == "R1"


@pytest.mark.slow
def test_keeping_to_the_middle_on_every_trait_is_not_halo(review_of):
    review = review_of(pool_with(standard_effect("central_tendency", 4, size=1.3), TRAITS))
    assert set(review.flags["effect"]) == {"central_tendency"}
