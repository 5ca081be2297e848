import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit
from sklearn.metrics import cohen_kappa_score, confusion_matrix

from hrm_engine.classical.statistics import agreement, table_agreement
from hrm_engine.errors import InputError
from hrm_engine.simulate import Design, simulate

approx = pytest.approx
SIZES = np.array([0.156, 0.180, 0.274, 0.254, 0.135])  # the classes of the paper's first item
ON_THE_LINES = np.diff(expit(3.8 * (np.r_[-np.inf, np.arange(4) + 0.5, np.inf] - np.arange(5)[:, None])))


def test_the_worked_example():
    found = agreement([1, 2, 3, 4, 5], [3, 3, 3, 4, 4], scale=(1, 5))
    assert (found.n, found.smd, found.kappa, found.qwk, found.r) == approx((5, 0.33806, 0.25, 0.5, 0.86603), abs=1e-5)
    assert (found.exact, found.adjacent, found.nonadjacent, found.high, found.low) == approx((0.4, 0.8, 0.2, 0.4, 0.2))
    assert found.confusion.loc["1", "3"] == 1


def test_two_sound_raters_on_the_papers_first_item():
    joint = SIZES[:, None] * ON_THE_LINES
    pair = table_agreement(ON_THE_LINES.T @ joint, range(1, 6))
    assert (pair["exact"], pair["qwk"]) == approx((0.64, 0.865), abs=0.005)
    assert table_agreement(joint, range(1, 6))["exact"] == approx(0.78, abs=0.005)
    scores = simulate(Design(20000, variation=0)).ratings.query("item == 'essay1'")["score"].to_numpy()
    found = agreement(scores[::2], scores[1::2], scale=(1, 5))
    assert (found.exact, found.qwk) == approx((0.64, 0.865), abs=0.012)


def test_a_table_of_probabilities_gives_what_a_large_sample_does():
    reference, focal = np.tile([1, 2, 3, 4, 5], 4000), np.tile([3, 3, 3, 4, 4], 4000)
    found = agreement(reference, focal, scale=(1, 5))
    for name, value in table_agreement(found.confusion.to_numpy() / found.n, range(1, 6)).items():
        assert value == approx(getattr(found, name), abs=1e-4)


@pytest.mark.parametrize("scale", [(1, 4), (0, 9), None])
def test_weights_follow_the_scale_not_the_scores_seen(scale):
    assert agreement([1, 2, 4, 4], [2, 1, 4, 2], scale).qwk == approx(0.52)


def test_sides_that_use_different_scores():
    assert agreement([1, 2, 3, 3, 2, 1], [1, 1, 1, 2, 2, 2], scale=(1, 3)).qwk == approx(0)


@pytest.mark.parametrize("scale", [(1, 5), None])
def test_one_score_throughout_is_undefined_with_the_reason(scale):
    found = agreement([3] * 7, [3] * 7, scale)
    assert np.isnan([found.kappa, found.qwk, found.r, found.smd]).all()
    assert found.exact == 1
    assert "same score throughout" in found.note


def test_one_constant_side_gives_kappa_zero_with_the_reason():
    found = agreement([2, 2, 2, 2, 1, 3], [2] * 6, scale=(1, 3))
    assert (found.kappa, found.qwk, found.exact) == (0, 0, approx(4 / 6))
    assert np.isnan(found.r)
    assert "focal scores never vary" in found.note


def test_random_scores_agree_only_by_chance():
    found = agreement(*np.random.default_rng(0).integers(1, 6, (2, 20000)), scale=(1, 5))
    assert (found.kappa, found.qwk, found.r) == approx((0, 0, 0), abs=0.02)


@pytest.mark.parametrize(("reference", "focal", "n"), [([], [], 0), ([1], [2], 1), ([1, None], [np.nan, 2], 0)])
def test_tiny_tables_give_a_result_and_a_reason(reference, focal, n):
    found = agreement(reference, focal, scale=(1, 5))
    assert found.n == n
    assert np.isnan(found.r)
    assert "both scores" in found.note


def test_words_are_ordered_as_the_user_says():
    reference, focal = ["low", "medium", "high", "high"], ["Medium", "high", "high", "low"]
    found = agreement(reference, focal, scale=("low", "medium", "high"))
    assert found.qwk == approx(agreement([1, 2, 3, 3], [2, 3, 3, 1]).qwk)
    assert list(found.confusion) == ["low", "medium", "high"]
    with pytest.raises(InputError, match="words"):
        agreement(reference, focal)


def test_half_points_are_kept():
    found = agreement([1, 2, 3, 4], [1, 2.5, 4, 5.5], scale=(1, 6))
    assert (found.exact, found.adjacent, found.gap) == approx((0.25, 0.75, 0.75))


def test_continuous_scores_round_to_the_nearest_with_halves_upward():
    found = agreement([3, 4, 3, 5, 1], [2.5, 3.5, 2.9, 5.3, 1.49], scale=(1, 5))
    assert found.exact == 1
    assert "rounded" in found.note


def test_series_pair_by_position_and_missing_scores_are_counted():
    found = agreement(pd.Series([1, 2, pd.NA, 3], index=[9, 8, 7, 6], dtype="Int64"), pd.Series(["1", "2", "2", "3"]))
    assert (found.n, found.exact) == (3, 1)
    assert "1 response with a missing score" in found.note


@pytest.mark.parametrize(
    ("reference", "focal", "scale", "message"),
    [
        ([1, 2], [1], (1, 5), "2 reference scores and 1 focal"),
        ([1, 2], [1, 33], (1, 5), "focal scores hold '33'"),
        ([1, 2], [1, "B"], (1, 5), "focal scores hold 'B'"),
        ([1, 2], [1, np.inf], (1, 5), "focal scores hold 'inf'"),
        ([1, 2], [1, 2], (5, 1), "cannot run from 5 to 1"),
        (np.ones((2, 2)), np.ones((2, 2)), (1, 5), "are a table"),
    ],
)
def test_bad_input_names_the_cause(reference, focal, scale, message):
    with pytest.raises(InputError, match=message):
        agreement(reference, focal, scale)


@given(st.integers(1, 8).flatmap(lambda top: st.lists(st.tuples(*[st.integers(0, top)] * 2), min_size=3, max_size=60)))
@pytest.mark.slow
def test_statistics_match_scikit_learn_and_scipy(scores):
    x, y = np.array(scores).T
    assume(np.ptp(x) and np.ptp(y))
    found, labels = agreement(x, y, scale=(0, 8)), np.arange(9)
    assert found.kappa == approx(cohen_kappa_score(x, y, labels=labels), abs=1e-9)
    assert found.qwk == approx(cohen_kappa_score(x, y, labels=labels, weights="quadratic"), abs=1e-9)
    assert found.r == approx(stats.pearsonr(x, y).statistic, abs=1e-9)
    assert found.smd == approx(stats.ttest_ind(y, x).statistic * np.sqrt(2 / len(x)), abs=1e-9)
    assert (found.confusion.to_numpy() == confusion_matrix(x, y, labels=labels)).all()
    wilson = stats.binomtest(int((x == y).sum()), len(x)).proportion_ci(method="wilson")
    assert found.intervals["exact"] == approx(tuple(wilson), abs=1e-9)
    if len(x) >= 10 and np.ptp(y - x):
        assert found.intervals["gap"] == approx(tuple(stats.ttest_rel(y, x).confidence_interval()), abs=1e-9)


def test_intervals_match_the_bootstrap():
    rng = np.random.default_rng(1)
    x = rng.integers(1, 6, 3000)
    y = (x + rng.choice([-2, -1, 0, 1], 3000, p=[0.05, 0.1, 0.5, 0.35])).clip(2, 5)
    found = agreement(x, y, scale=(1, 5))
    shares = found.confusion.to_numpy() / 3000
    draws = [table_agreement(rng.multinomial(3000, shares.ravel()).reshape(5, 5), range(5)) for _ in range(600)]
    for name, spread in pd.DataFrame(draws).std().items():
        assert np.ptp(found.intervals[name]) / 3.92 == approx(spread, rel=0.1), name
