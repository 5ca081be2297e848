"""Third-party ratings, which are not part of the project."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import hrm_engine

NAMES = "conquest_ptam1 immer01a rankme sirt_ratings1 sirt_ratings2 uto_drift uto_linking wind_braun wind_writing"


pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def long(shared):
    return lambda name: pd.read_csv(shared / "data" / "long" / f"{name}.csv", dtype=str)


@pytest.fixture(scope="module")
def reviewed(long, review_of):
    return cache(lambda name: review_of(long(name)))


@pytest.mark.parametrize("name", NAMES.split())
def test_every_set_fits_and_gives_a_short_list(reviewed, name):
    review = reviewed(name)
    assert review.fit.converged
    empty = ["naturalness", "quality"] if name == "rankme" else []
    raters, criteria = (table[~table["item"].isin(empty)] for table in (review.raters, review.criteria))
    assert np.isfinite(raters.select_dtypes(float)).all(axis=None)
    assert np.isfinite(criteria.select_dtypes(float)).all(axis=None)
    assert review.raters["d"][review.raters["item"].isin(empty)].isna().all()
    assert review.findings.query("kind == 'one_class'")["item"].tolist() == empty
    assert 1 <= (review.people["priority"] == "act").sum() <= max(2, 0.3 * len(review.people))


def test_the_order_of_rows_means_nothing(long, reviewed, review_of):
    shuffled = review_of(long("sirt_ratings2").sample(frac=1, random_state=0))
    pd.testing.assert_frame_equal(shuffled.flags, reviewed("sirt_ratings2").flags)


def test_leniency_is_the_gap_in_mean_scores_where_everyone_scored_everything(long, reviewed):
    means = long("wind_writing").astype({"score": int}).groupby(["item", "rater"])["score"].mean()
    baseline = means - reviewed("wind_writing").raters.set_index(["item", "rater"])["leniency"]
    assert baseline.groupby("item").std().max() < 1e-6


def test_a_rater_who_has_come_back_into_line_is_shown_so(reviewed):
    people = reviewed("uto_drift").people.set_index("rater")
    assert people.loc["12", ["priority", "headline"]].tolist() == ["watch", "Has recovered"]
    assert people.loc["11", ["effect", "direction", "also"]].tolist() == ["drift", "low", ""]
    assert people.loc["11", "points"] < 0.7


def test_d_follows_agreement_with_second_readers_despite_halo(long, reviewed):
    ratings = long("conquest_ptam1").astype({"score": int})
    pairs = ratings.merge(ratings, on=["examinee", "item"], suffixes=("", "_other")).query("rater != rater_other")
    agreement = pairs.groupby(["item", "rater"]).apply(lambda rows: rows["score"].corr(rows["score_other"]))
    d = reviewed("conquest_ptam1").raters.set_index(["item", "rater"])["d"]
    assert len(d) == 18
    assert d.corr(agreement, method="spearman") >= 0.25


def test_two_unlinked_groups_are_each_measured_by_their_own_typical_rater(reviewed):
    review = reviewed("uto_linking")
    origin = review.raters["rater"].str.split("_").str[0]
    assert review.raters.groupby(origin)["group"].nunique().tolist() == [1, 1]
    assert review.raters["group"].value_counts().tolist() == [19, 19]
    assert review.criteria.groupby("boundary")["typical"].nunique().tolist() == [2] * 4
    assert "disconnected" in set(review.findings["kind"])


@pytest.mark.parametrize(("name", "item"), [("conquest_ptam1", "OP"), ("immer01a", "E_k1")])
def test_halo_does_not_move_an_items_class_sizes_or_narrow_their_errors(long, reviewed, name, item):
    def sizes(fit):
        return fit.items[(fit.items["item"] == item) & fit.items["parameter"].str.startswith("size")]

    together, alone = reviewed(name).fit, hrm_engine.fit(long(name).query("item == @item"))
    np.testing.assert_allclose(sizes(together)[["estimate", "se"]], sizes(alone)[["estimate", "se"]], atol=1e-4)
    np.testing.assert_allclose(sizes(together)["estimate"], alone.estimates.items[0].sizes, atol=0.002)
