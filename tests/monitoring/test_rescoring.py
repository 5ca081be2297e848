from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.rescoring import PAPER, measure
from dashboard.paths import SAMPLES
from hrm_engine import InputError
from hrm_engine.monitoring.decisions import decisions
from hrm_engine.monitoring.rescoring import rescoring

TABLE = pd.read_csv(SAMPLES / "paper_design.csv", dtype={"examinee": str, "rater": str})
KEYS = ["examinee", "item"]


def with_cuts(review, **settings):
    return replace(
        review, fit=replace(review.fit, ratings=review.fit.ratings.under(review.settings.replace(**settings)))
    )


def test_the_top_of_the_list_holds_five_times_its_share_and_beats_discrepant_pairs():
    result = pd.DataFrame([measure(PAPER, seed) for seed in (200, 201)]).mean()
    assert result["times random"] >= 5 and result["list"] > result["discrepant"]
    assert result["found / promised"] == pytest.approx(1, abs=0.2)


def test_the_list_has_each_response_once_with_its_reads_and_fair_score(paper):
    found = rescoring(paper)
    rows = found.top(len(found)).set_index(KEYS)
    reads = TABLE.groupby(KEYS)["score"].agg(["mean", "size", "min", "max"]).loc[rows.index]
    assert len(rows) == 4700 and rows["chance"].diff().max() < 0.001
    np.testing.assert_allclose(rows[["reported", "reads", "lowest", "highest"]], reads)
    np.testing.assert_allclose(rows["fair_score"], paper.responses.set_index(KEYS).loc[rows.index, "fair_score"])
    furthest = rows.dropna(subset="rater").reset_index().merge(TABLE, on=[*KEYS, "rater"])
    assert len(furthest) == (rows["lowest"] < rows["highest"]).sum()
    assert (
        (furthest["score"] - furthest["fair_score"]).abs() > (furthest["reported"] - furthest["fair_score"]).abs()
    ).all()


def test_every_way_of_spending_the_whole_budget_finds_everything(paper):
    found = rescoring(paper, "essay1")
    curve = found.curve().set_index("rereads")
    np.testing.assert_allclose(curve.loc[[0, 2350]], [[0] * 3, [found.wrong] * 3])
    assert (curve["listed"] >= curve.max(axis=1) - 0.01).all()


def test_a_final_score_is_the_reported_one_and_a_backread_response_is_left_off(paper, review_of):
    top, safest = (rescoring(paper).ranked.iloc[[place]][KEYS].astype(str) for place in (0, -1))
    wild = 5 if safest.merge(TABLE)["score"].mean() < 3 else 1
    extra = [top.assign(read="backread", score=3), safest.assign(read="final", score=wild)]
    found = rescoring(review_of(pd.concat([TABLE, *(row.assign(rater="leader") for row in extra)])))
    assert found.backread == 1 and found.top(len(found)).merge(top).empty
    assert found.top(1).merge(safest)["reported"].tolist() == [wild]


def test_responses_of_a_rater_whom_nobody_checks_are_not_judged(review_of):
    alone = pd.DataFrame({"examinee": list("abcdef"), "item": "essay1", "rater": "alone", "score": [1, 5] * 3})
    found = rescoring(review_of(pd.concat([TABLE[TABLE["examinee"].astype(int) < 500], alone])))
    assert found.unchecked == 6 and not found.ranked["examinee"].isin(list("abcdef")).any()


def test_decisions_are_those_of_totals_added_up_by_hand(paper):
    totals = TABLE.groupby(KEYS)["score"].mean().groupby("examinee").sum().to_frame("reported")
    totals["fair"] = (2 * paper.responses.groupby("examinee")["fair_score"].sum()).round() / 2
    level = (totals >= 5).astype(int) + (totals >= 7.5)
    expected = (level["fair"] - level["reported"]).map({1: "up", -1: "down"}).dropna()
    result = decisions(with_cuts(paper, cut_scores=[7.5, 5]))
    rows = result.changed
    assert rows.set_index("examinee")["change"].to_dict() == expected.to_dict() and len(expected) > 20
    assert ((rows["reported_total"] >= rows["cut"]) == (rows["change"] == "down")).all()
    assert (result.examinees, result.incomplete) == (2350, 0)


def test_examinees_who_lack_an_item_are_counted_and_not_failed(review_of):
    number = TABLE["examinee"].astype(int)
    review = review_of(TABLE[(number <= 400) & ((number > 30) | (TABLE["item"] == "essay1"))])
    assert decisions(with_cuts(review, cut_scores=[6]))[1:] == (370, 30)
    assert decisions(with_cuts(review, cut_scores=[3], total_items=["essay1"]))[1:] == (400, 0)


@pytest.mark.parametrize(
    ("settings", "message"), [({"cut_scores": [60]}, "runs from 2 to 10"), ({"total_items": ["esay"]}, "'esay'")]
)
def test_a_cut_that_cannot_apply_is_refused(paper, settings, message):
    with pytest.raises(InputError, match=message):
        decisions(with_cuts(paper, **settings))
