"""benchmarks/findings.py measures how often a pool is said to lean."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hrm_engine.monitoring import findings
from hrm_engine.monitoring.today import said_once
from hrm_engine.simulate import PAPER_ITEMS, Design, simulate


def rounded(seed, mean=3.2, spread=1.1, noise=0.4, essays=700, reads=2, traits=("essay",)):
    """Eight sound raters round a continuous quality to the nearest score from 1 to 6."""
    rng, tables = np.random.default_rng(seed), []
    examinee, rater = np.arange(essays).repeat(reads), rng.random((essays, 8)).argsort(axis=1)[:, :reads].ravel()
    for trait in traits:
        seen = rng.normal(mean, spread, essays)[examinee] + rng.normal(0, noise, len(examinee))
        tables.append(pd.DataFrame({"examinee": examinee, "item": trait, "rater": rater, "score": seen.round()}))
    return pd.concat(tables).assign(score=lambda table: table["score"].clip(1, 6))


def of_kind(review, kind):
    return review.findings[review.findings["kind"] == kind]


def test_the_paper_s_second_essay_leans_at_its_lower_boundaries(paper):
    (finding,) = of_kind(paper, "pool_shift").itertuples()
    assert finding.item == "essay2" and "seem lenient at the 1/2 and 2/3 boundaries" in finding.text
    assert finding.low < -0.45 < finding.high < -0.2


@pytest.mark.parametrize("seed", range(4))
def test_a_sound_pool_with_continuous_quality_does_not_lean(review_of, seed):
    assert of_kind(review_of(rounded(seed, mean=3 + seed / 4)), "pool_shift").empty


@pytest.mark.slow
def test_many_reads_tell_classes_from_continuous_quality(review_of):
    tidy = simulate(Design(500, PAPER_ITEMS[:1], raters=6, reads=4)).ratings
    for table, expected in ((tidy, True), (rounded(0, essays=500, reads=6), False)):
        (item,) = review_of(table).items.values()
        reads, centre = item.estimates.humans.panel.reads, item.typical.estimate[1]
        assert findings._suits_classes(reads, centre, item.estimates.sizes) == expected


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cases/45_sound_pool", "data/long/wind_writing", "data/long/conquest_ptam1"])
def test_real_pools_are_not_said_to_lean(review_of, shared, name):
    assert of_kind(review_of(shared / f"{name}.csv"), "pool_shift").empty


@pytest.mark.parametrize("lean", [0, -0.5])
def test_validity_papers_show_a_lean_however_the_classes_lie(review_of, lean):
    item = replace(PAPER_ITEMS[0], pool_shift=lean)
    ratings = simulate(Design(600, (item,), raters=10, perception="smooth", validity_papers=25)).ratings
    found = of_kind(review_of(ratings), "pool_shift")
    assert len(found) == (lean != 0)
    assert found["text"].str.contains("are lenient").all() and (found["low"] < lean).all() and (found["high"] < 0).all()


def test_one_hard_validity_paper_is_no_lean():
    papers = pd.DataFrame({"examinee": np.arange(6).repeat(50), "true_level": np.repeat([0, 1], 150)})
    lean = findings.against_papers(papers.assign(level=papers["true_level"] | (papers["examinee"] == 0)), 3)
    assert lean.estimate[0] == pytest.approx(-1 / 3) and not lean.beyond(0).any()


@pytest.mark.slow
def test_precise_raters_of_alike_essays_are_not_called_imprecise_but_noisy_ones_are(review_of):
    assert of_kind(review_of(rounded(1, mean=3.5, spread=0.3, noise=0.45, reads=4)), "pool_precision").empty
    assert len(of_kind(review_of(rounded(1, mean=3.5, noise=1.5, reads=4)), "pool_precision")) == 1


@pytest.mark.slow
def test_a_finding_that_holds_for_several_traits_is_said_once(review_of):
    rare = of_kind(review_of(rounded(2, mean=2.8, traits="abc"), scale=(1, 6)), "rare_scores")
    assert rare["estimate"].nunique() > 1
    assert [items for items, _ in said_once(rare)] == ["a, b, c"]


def test_an_item_with_scores_at_both_ends_is_not_all_alike(review_of):
    table = rounded(3, mean=7.2, spread=4.5, noise=0.8)
    assert table["score"].eq(1).mean() > 0.08 and table["score"].eq(6).mean() > 0.6
    assert of_kind(review_of(table), "one_class").empty


@pytest.mark.parametrize("others", [[4] * 20, [1, 2, 3, 4] * 5], ids=["nearly all alike", "two who vary"])
def test_five_raters_who_share_everything_are_not_called_two(review_of, others):
    scores = {"A": 4, "B": 4, "C": 4, "D": [2, *others[1:]], "E": [*others[:-1], 3]}
    table = pd.DataFrame(scores).rename_axis("examinee").reset_index().melt("examinee", None, "rater", "score")
    assert not review_of(table).findings["text"].str.contains("Only two raters").any()
