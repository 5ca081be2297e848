import numpy as np
import pytest

from hrm_engine import reliability
from hrm_engine.quality.reliability import cut_accuracy, too_unreliable
from hrm_engine.quality.responses import Responses
from hrm_engine.quality.totals import Totals

KEYS = ["examinee", "item"]


@pytest.mark.parametrize("second", [1.0, 0.3])
def test_reliability_is_the_squared_correlation_with_the_truth(marked, read, second):
    table = marked(examinees=4000, items=3, second=second)
    rows = reliability(read(table)).set_index("item")
    means = table.groupby(KEYS)[["score", "truth"]].mean()
    for item, scores in {"t0": means.xs("t0", level="item"), "total": means.groupby("examinee").sum()}.items():
        assert rows.loc[item, "reported"] == pytest.approx(scores["score"].corr(scores["truth"]) ** 2, abs=0.025)
        assert rows.loc[item, "sem"] == pytest.approx((scores["score"] - scores["truth"]).std(), rel=0.06)


@pytest.mark.slow
def test_intervals_cover_the_true_reliability(marked, read):
    rows = [reliability(read(marked(seed, 150, items=2, second=0.5, leans=0))) for seed in range(40)]
    truth = np.array([0.82, 0.82, 3.1]) / [0.82 + 0.18 + 1 / 12, 0.82 + 0.18 + 1 / 12, 3.1 + 0.54 + 1 / 6]
    covered = np.mean([(row["one_read_low"] < truth) & (truth < row["one_read_high"]) for row in rows], axis=0)
    width = np.mean([row["one_read_high"] - row["one_read_low"] for row in rows], axis=0)
    assert covered.min() >= 0.86 and (width < 5 * np.std([row["one_read"] for row in rows], axis=0)).all()


def test_accuracy_and_consistency_match_a_count(marked, read):
    table = marked(examinees=4000, items=2, leans=0)
    first = table.drop_duplicates(KEYS)
    a, b = (part.groupby("examinee")["score"].sum() >= 11 for part in (first, table.drop(first.index)))
    deserved = first.groupby("examinee")["truth"].sum() >= 10.5
    # A few second reads tell the model how far readers differ; nearly every total is of one read.
    ratings = read(table[table.index.isin(first.index) | (table["examinee"].astype(int) < 400)], cut_scores=[11])
    row = cut_accuracy(Totals(Responses(ratings), ratings.settings)).iloc[0]
    assert row["consistency"] == pytest.approx((a == b).mean(), abs=0.02)
    assert row["accuracy"] == pytest.approx((a == deserved).mean(), abs=0.02)


def test_only_scores_that_are_mostly_noise_get_a_warning(marked, read):
    table = marked(items=2)
    assert too_unreliable(read(table)) == ""
    noise = table["score"].sample(frac=1, random_state=0).to_numpy()
    warning = too_unreliable(read(table.assign(score=table["score"].where(table["item"] == "t0", noise))))
    assert warning.startswith("The scores on 't1' are too unreliable to use")


def test_rankmes_naturalness_and_quality_are_too_unreliable(real, read):
    assert too_unreliable(read(real("rankme"))).startswith("The scores on 'naturalness', 'quality' are too unreliable")
