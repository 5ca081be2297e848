"""The comparison of models, the checks, Table 1 and the facets contrast."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import hrm_engine
from dashboard.paths import SAMPLES
from hrm_engine import InputError, check, compare, fit, fit_facets, read_ratings, theta_errors
from hrm_engine.psychometrics.comparison import _recommend
from hrm_engine.psychometrics.variants import neighbours
from hrm_engine.simulate import Design, even_item, simulate

ITEMS = tuple(even_item(f"item{number}", 4, a) for number, a in enumerate((1.0, 2.0, 3.5)))
DESIGN = Design(800, ITEMS, raters=4, workload_spread=0.2)


def fitted_to(design, **options):
    return fit(read_ratings(simulate(design).ratings), **options)


@pytest.fixture(scope="module")
def fitted():
    return fitted_to(DESIGN)


@pytest.fixture(scope="module")
def compared(fitted):
    return compare(fitted)


@pytest.mark.slow
def test_parameters_aic_and_bic_follow_their_definitions(fitted, compared):
    models = compared.models.set_index("model")
    assert models["parameters"].to_dict() == {
        "As fitted": 12 * 4 + 3 * 4,
        "Partial credit": 12 * 4 + 3 * 3 + 1,
        "Graded response": 12 * 4 + 3 * 4,
        "Normal raters": 12 * 4 + 3 * 4,
        "Unequal distances": 12 * 6 + 3 * 4,
        "3 classes": 12 * 4 + 3 * 3,
        "5 classes": 12 * 4 + 3 * 5,
        "Patz raters": 12 * 2 + 3 * 4,
        "Many-facet Rasch": 3 * 3 + 3 * 3 + 1,
    }
    deviance = -2 * fit(fitted.ratings, prior="none").log_likelihood
    assert models.loc["As fitted", ["aic", "bic"]].tolist() == pytest.approx(
        [deviance + 120, deviance + 60 * np.log(800)]
    )
    assert (models["valid"] != "no").all()


@pytest.mark.slow
def test_a_model_never_has_a_lower_likelihood_than_one_nested_in_it(compared):
    heights = compared.models.set_index("model")["log_likelihood"]
    assert heights["3 classes"] <= heights["As fitted"] <= heights["5 classes"]
    assert heights["Partial credit"] <= heights["As fitted"] <= heights["Unequal distances"]
    five = fit(SAMPLES / "paper_design.csv")
    _, six = compare(
        {"five": five, "six": replace(five, ratings=five.ratings.under(five.settings.replace(classes=6)))}
    ).models.itertuples()
    assert six.aic_change <= 2 * 2 + 1e-6
    assert six.valid == "approximate"
    assert "“five”" in six.note


@pytest.mark.parametrize(
    ("change", "verdict", "words"),
    [
        (-20, "change", "Change to “Normal raters”. It fits clearly better"),
        (-5, "slightly_better", "Keep this model. “Normal raters” fits a little better"),
        (-0.9, "level", "fits about as well"),
        (8, "keep", "Keep this model. It fits better"),
        (np.nan, "unknown", "no valid comparison"),
    ],
)
def test_the_recommendation_is_worded_by_the_gap_and_passes_over_what_cannot_be_selected(
    fitted, change, verdict, words
):
    variants = neighbours(fitted)
    changes = {"As fitted": 0, "Normal raters": change}
    changes |= dict.fromkeys(["Unequal distances", "Patz raters", "Many-facet Rasch"], -100)
    advice = _recommend(variants, np.array([changes.get(one.name, np.nan) for one in variants]))
    assert (advice.verdict, advice.settings) == (verdict, {"link": "probit"} if verdict == "change" else {})
    assert words in advice.text


@pytest.mark.slow
def test_log_posteriors_are_compared_only_under_one_prior(compared):
    models = compared.models
    assert models.dropna(subset="log_posterior_change")["model"].tolist() == [
        "As fitted",
        "Partial credit",
        "Unequal distances",
    ]
    assert (
        models.loc[models["log_posterior_change"].isna() & (models["valid"] == "yes"), "note"]
        .str.contains("priors differ")
        .all()
    )


@pytest.mark.slow
def test_the_papers_test_rejects_equal_slopes_only_where_they_differ(compared):
    assert compared.tests.set_index("restricted").loc["Partial credit", "df"] == 2
    assert compared.tests.set_index("restricted").loc["Partial credit", "p"] < 1e-6
    general = fitted_to(replace(DESIGN, items=tuple(even_item(name, 4, 2.0) for name in "abc")))
    (test,) = compare({"general": general, "equal": fit(general.ratings, item_model="pcm")}).tests.itertuples()
    assert (test.restricted, test.chi_square) == ("equal", pytest.approx(2 * test.difference))
    assert test.p > 0.05


@pytest.mark.slow
def test_fits_of_other_ratings_or_by_other_stages_are_not_compared(fitted):
    fewer = fitted_to(replace(DESIGN, examinees=300), item_model="pcm")
    compared = compare({"first": fitted, "fewer": fewer, "staged": fit(fitted.ratings, traits="separate")})
    assert compared.models["valid"].tolist() == ["yes", "no", "no"]
    assert compared.models.loc[1:, ["log_posterior_change", "aic_change", "bic_change"]].isna().all(axis=None)
    assert compared.tests.empty
    with pytest.raises(InputError, match="no models"):
        compare({})


@pytest.mark.slow
def test_in_a_fit_by_stages_each_variant_is_judged_by_the_stage_in_which_it_differs():
    staged = fitted_to(replace(DESIGN, examinees=250, traits=True))
    others = {"pcm": fit(staged.ratings, item_model="pcm"), "probit": fit(staged.ratings, link="probit")}
    comparison = compare({"base": staged, **others})
    models = comparison.models
    assert comparison.recommendation.rival == "probit"
    assert models[["model", "stage", "valid"]].to_numpy().tolist() == [
        ["base", "raters", "yes"],
        ["probit", "raters", "yes"],
        ["base", "items", "approximate"],
        ["pcm", "items", "approximate"],
    ]
    table = staged.ratings.table[["examinee", "item", "rater", "score"]]
    alone = [fit(read_ratings(rows), prior="none").log_likelihood for _, rows in table.groupby("item")]
    assert models.at[0, "log_likelihood"] == pytest.approx(sum(alone), abs=0.01)


def test_expected_agreement_matches_a_loop_over_the_pairs():
    fitted = fitted_to(Design(60, ITEMS[:1], raters=4, reads=3, second_reads=0.7))
    item, table = fitted.estimates.items[0], fitted.ratings.table
    shares, rows = (
        dict(zip(fitted.ratings.labels("rater"), item.humans.sdt.by_class(item.humans.estimate), strict=True)),
        [],
    )
    for posterior, (_, reads) in zip(item.posterior, table.groupby("examinee"), strict=True):
        rows += [
            (own, [one for one in reads["rater"] if one != own], posterior) for own in reads["rater"] if len(reads) > 1
        ]
    for row in check(fitted).raters.itertuples():
        mine = [(others, posterior) for own, others, posterior in rows if own == row.rater]
        sizes = np.mean([posterior for _, posterior in mine], axis=0)
        agree = [
            np.mean([(shares[row.rater] * shares[one]).sum(axis=0) @ sizes for one in others]) for others, _ in mine
        ]
        assert (row.n, row.exact_expected) == (len(mine), pytest.approx(np.mean(agree)))


def test_sound_ratings_pass_the_check_and_two_raters_who_copy_each_other_do_not(fitted):
    sound = check(fitted)
    assert not sound.raters["misfit"].any()
    np.testing.assert_allclose(sound.items["exact"], sound.items["exact_expected"], atol=0.02)
    items = tuple(even_item(name, 5, d=1.5) for name in "abc")
    table = simulate(Design(3000, items, raters=6, workload_spread=0.1)).ratings
    pair = table["rater"].isin(["R1", "R2"])
    table.loc[pair, "score"] = table[pair].groupby("examinee")["score"].transform("first")
    copied = check(fit(read_ratings(table))).raters
    assert set(copied.query("misfit")["rater"]) == {"R1", "R2"}


@pytest.mark.slow
def test_the_facets_error_falls_towards_zero_and_the_hrms_to_its_floor(fitted):
    facets = fit_facets(fitted.ratings)
    errors = theta_errors(fitted, facets).set_index("raters")
    assert errors.at[64, "facets"] == pytest.approx(errors.at[16, "facets"] / 2, rel=0.1)
    assert errors.at[1, "hrm"] > errors.at[64, "hrm"] == pytest.approx(errors.at[64, "floor"], rel=0.01)
    for column, model in (("hrm", fitted), ("facets", facets)):
        assert errors.at[2, column] == pytest.approx(np.sqrt(np.mean(model.examinees["se"] ** 2)), rel=0.04)


def test_table1_sets_the_two_rater_layers_side_by_side(fitted):
    table = hrm_engine.table1(fitted)
    assert table["parameter"].tolist() == 3 * ["a", "b1", "b2", "b3", "size1", "size2", "size3", "size4"]
    np.testing.assert_array_equal(table[["sdt", "sdt_se"]], fitted.items[["estimate", "se"]])
    assert 0 < ((table["sdt"] - table["patz"]) / table["patz_se"]).abs().median() < 1


def test_item_curves_cross_at_b_over_a(fitted):
    curves = (
        hrm_engine.item_curves(fitted)
        .query("item == 'item1'")
        .pivot(index="theta", columns="class", values="probability")
    )
    a, b1 = fitted.items.query("item == 'item1'")["estimate"].iloc[:2]
    assert np.interp(0, np.log(curves[2] / curves[1]), curves.index) == pytest.approx(b1 / a)


@pytest.mark.slow
def test_one_item_with_validity_papers_and_an_engine_gets_what_can_be_had():
    table = simulate(Design(150, ITEMS[:1], raters=4, reads=3, validity_papers=8)).ratings
    fitted = fit(read_ratings(table, engines=("R4",)))
    facets = fit_facets(fitted.ratings)
    assert compare(fitted).models["model"].tolist() == [
        "As fitted",
        "Normal raters",
        "Unequal distances",
        "Patz raters",
    ]
    assert check(fitted).raters["engine"].tolist() == [False, False, False, True]
    assert facets.raters["rater"].tolist() == ["R1", "R2", "R3"]
    assert theta_errors(fitted, facets).empty
    assert hrm_engine.item_curves(fitted).empty


@pytest.mark.slow
def test_without_second_reads_no_comparison_is_valid():
    single = fitted_to(Design(120, ITEMS[:1], raters=3, reads=1))
    assert (compare(single).models["valid"] == "no").all()
    assert check(single).raters.empty


@pytest.mark.parametrize(
    ("options", "lines"), [({"link": "probit"}, True), ({"item_model": "grm"}, True), ({"classes": 5}, False)]
)
def test_equal_distance_variants_feed_the_flags_with_lines_only_where_classes_match_scores(options, lines):
    simulation = simulate(
        Design(1500, ITEMS[1:], raters=8, workload_spread=0.2, planted_share=0.13, planted=("severe",))
    )
    review = hrm_engine.monitor(fit(read_ratings(simulation.ratings), **options))
    planted = simulation.raters.query("effect != ''")[["item", "rater", "effect"]]
    assert len(pd.merge(planted, review.flags)) == len(planted) == 2
    assert (review.criteria["line"].notna() == lines).all()


def test_unequal_distances_take_the_papers_prior_and_give_no_flags(fitted):
    unequal = fit(fitted.ratings, distances="unequal")
    assert unequal.settings.prior == "paper"
    with pytest.raises(InputError, match="only to compare fit"):
        hrm_engine.monitor(unequal)
