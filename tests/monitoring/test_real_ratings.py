"""Third-party ratings, which are not part of the project."""

import numpy as np
import pandas as pd
import pytest

NAMES = "conquest_ptam1 immer01a rankme sirt_ratings1 sirt_ratings2 uto_drift uto_linking wind_braun wind_writing"


@pytest.fixture
def long(shared):
    return lambda name: pd.read_csv(shared / "data" / "long" / f"{name}.csv", dtype=str)


@pytest.mark.parametrize("name", NAMES.split())
def test_every_set_fits_and_the_order_of_rows_means_nothing(long, review_of, name):
    review = review_of(long(name))
    assert review.fit.converged
    empty = ["naturalness", "quality"] if name == "rankme" else []
    raters, criteria = (table[~table["item"].isin(empty)] for table in (review.raters, review.criteria))
    assert np.isfinite(raters.select_dtypes(float)).all(axis=None)
    assert np.isfinite(criteria.select_dtypes(float)).all(axis=None)
    assert np.isfinite(review.fit.items[["estimate", "se"]]).all(axis=None)
    assert review.raters["d"][review.raters["item"].isin(empty)].isna().all()
    assert review.findings.query("kind == 'one_class'")["item"].tolist() == empty
    pd.testing.assert_frame_equal(review_of(long(name).sample(frac=1, random_state=0)).flags, review.flags)


def test_d_follows_agreement_with_second_readers_despite_halo(long, review_of):
    ratings = long("conquest_ptam1").astype({"score": int})
    pairs = ratings.merge(ratings, on=["examinee", "item"], suffixes=("", "_other")).query("rater != rater_other")
    agreement = pairs.groupby(["item", "rater"]).apply(lambda rows: rows["score"].corr(rows["score_other"]))
    d = review_of(ratings).raters.set_index(["item", "rater"])["d"]
    assert len(d) == 18
    assert d.corr(agreement, method="spearman") >= 0.25


def test_two_unlinked_groups_are_each_measured_by_their_own_typical_rater(long, review_of):
    review = review_of(long("uto_linking"))
    origin = review.raters["rater"].str.split("_").str[0]
    assert review.raters.groupby(origin)["group"].nunique().tolist() == [1, 1]
    assert review.raters["group"].value_counts().tolist() == [19, 19]
    assert review.criteria.groupby("boundary")["typical"].nunique().tolist() == [2] * 4
    assert "disconnected" in set(review.findings["kind"])
