"""Designs that cannot answer the question get empty cells and a reason, never an error or the prior's number."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import hrm_engine
from hrm_engine.simulate import Design, Effect, even_item, simulate

ITEM = (even_item("essay", 4),)


def kinds(review):
    return set(review.findings["kind"])


def test_without_second_reads_nobody_is_judged(review_of):
    review = review_of(simulate(Design(400, raters=5, second_reads=0, planted_share=0.4)).ratings)
    assert review.raters[["d", "leniency"]].isna().all(axis=None)
    assert review.responses["fair_score"].isna().all()
    assert set(review.raters["status"]) == {"too_few"}
    assert set(review.people["priority"]) == {"too_few"}
    assert "no_overlap" in kinds(review)


def test_a_gap_between_two_raters_is_laid_to_neither(review_of):
    design = Design(500, ITEM, raters=2, effects={("essay", "R1"): Effect("lenient", shift=-0.8)})
    review = review_of(simulate(design).ratings)
    assert review.flags.empty
    assert review.raters["leniency"].diff().iloc[1] < -0.4
    assert "two_raters" in kinds(review)


def test_five_raters_who_nearly_always_agree_are_not_said_to_be_two(review_of):
    table = pd.DataFrame([(paper, rater, 3) for paper in range(30) for rater in "ABCDE"])
    table.iloc[[3, 17], 2] = 1
    review = review_of(table.set_axis(["examinee", "rater", "score"], axis=1), scale=(1, 3))
    assert "two_raters" not in kinds(review)
    assert review.flags.empty


def test_groups_that_share_no_response_are_not_compared(review_of):
    usual, harsh = (
        simulate(Design(600, (even_item("essay", 4, difficulty=shift),), raters=count, variation=0.3), count).ratings
        for shift, count in ((0, 6), (1.0, 4))
    )
    review = review_of(pd.concat([usual, harsh.assign(rater="x" + harsh["rater"], examinee="x" + harsh["examinee"])]))
    assert review.raters["group"].tolist() == [1] * 6 + [2] * 4
    assert review.raters.groupby("group")["leniency"].mean().abs().max() < 0.1
    assert review.flags.empty
    assert "disconnected" in kinds(review)


def test_a_rater_with_one_rating_is_too_few(review_of):
    ratings = simulate(Design(300, ITEM, raters=5)).ratings
    extra = pd.DataFrame({"examinee": ["1"], "item": "essay", "rater": "new", "score": 4})
    assert review_of(pd.concat([ratings, extra])).raters.set_index("rater").loc["new", "status"] == "too_few"


def test_a_handful_of_ratings_gives_no_d(review_of):
    raters = review_of(simulate(Design(6, ITEM, raters=3, reads=3)).ratings).raters
    assert raters["d"].isna().all()
    assert set(raters["status"]) == {"too_few"}


def test_one_item_has_class_sizes_but_no_theta(review_of):
    review = review_of(simulate(Design(300, ITEM, raters=5)).ratings)
    assert review.fit.items["parameter"].tolist() == ["size1", "size2", "size3", "size4"]
    assert review.fit.items["estimate"].sum() == pytest.approx(1)
    assert review.fit.examinees["theta"].isna().all()
    assert "one_item" in kinds(review)


def test_an_item_with_nearly_all_responses_alike_has_no_d(review_of):
    review = review_of(simulate(Design(600, (even_item("essay", 4, difficulty=-3.2, d=6),), raters=5)).ratings)
    assert review.raters["d"].isna().all()
    assert "one_class" in kinds(review)


ROWS = st.tuples(st.integers(1, 12), st.sampled_from("ab"), st.sampled_from("PQRE"), st.integers(1, 4))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.slow
@settings(max_examples=15, phases=[Phase.generate])  # each example is a fit, so none is shrunk
@given(
    st.lists(ROWS, min_size=4, max_size=60, unique_by=lambda row: row[:3]), st.sampled_from(["pooled", "paper", "none"])
)
def test_any_tiny_table_gives_a_result_or_a_plain_message(rows, prior):
    table = pd.DataFrame(rows, columns=["examinee", "item", "rater", "score"])
    table["rater_type"] = np.where(table["rater"] == "E", "engine", "human")
    try:
        review = hrm_engine.monitor(hrm_engine.fit(hrm_engine.read_ratings(table, scale=(1, 4)), prior=prior))
    except hrm_engine.InputError as error:
        assert (table["rater"] == "E").all() or table["score"].nunique() == 1, error
        return
    assert review.raters["n"].sum() == len(table)
    assert not np.isinf(review.raters.select_dtypes(float)).any(axis=None)
    assert np.isfinite(review.fit.log_likelihood)
    assert sorted(review.people["rater"]) == sorted(set(table["rater"]))


def test_a_model_too_large_to_hold_is_refused_by_name():
    rater = np.arange(5000)
    table = pd.DataFrame({"examinee": rater // 2, "rater": rater, "score": rater % 30})
    with pytest.raises(hrm_engine.InputError, match="5,000 pairs of rater and item on a scale of 30"):
        hrm_engine.fit(hrm_engine.read_ratings(table))
