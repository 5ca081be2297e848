import numpy as np
import pandas as pd
import pytest

from hrm_engine.quality.fairness import bias_flags, biased_raters, subgroup_gaps
from hrm_engine.simulate import Design, simulate


def named(ratings):
    return biased_raters(subgroup_gaps(ratings))[["rater", "item", "subgroup"]].to_numpy().tolist()


@pytest.mark.parametrize("raters", [3, 10])
def test_the_biased_rater_is_named_and_their_partners_are_not(marked, read, raters):
    ratings = read(marked(examinees=2500, raters=raters, items=2, bias=-0.4))
    assert named(ratings) == [["0", "", "B"]]
    flags = bias_flags(ratings)
    assert list(flags["item"]) == ["t0", "t1"] and flags["points"][0] == pytest.approx(0.4, abs=0.12)
    assert flags["seen"][0].startswith("Scored the group 'B' 0.") and "lower" in flags["seen"][0]


@pytest.mark.parametrize("rater", [{}, {"slope": 0.4}, {"caseload": -1.0}])
def test_a_real_difference_between_groups_is_not_bias(marked, read, rater):
    assert not named(read(marked(examinees=6000, **rater)))


def test_a_caseload_whose_groups_differ_more_than_the_pools_is_not_bias(marked, read):
    table = marked(examinees=4000)
    theirs = table["examinee"].isin(table.loc[table["rater"] == "0", "examinee"]) & (table["group"] == "B")
    assert not named(read(table.assign(score=table["score"] - theirs)))


def test_pools_that_share_no_item_are_not_named_for_their_other_habits(read):
    design = Design(6000, raters=15, subgroup_share=0.4, subgroup_gap=-0.8, planted_share=0.4, weak_caseloads=2)
    assert not named(read(simulate(design, 1).ratings))


def test_a_raters_gap_does_not_depend_on_how_groups_differ_on_an_item_that_others_score(marked, read):
    own, other = marked(examinees=1500, bias=-0.4), marked(seed=1, examinees=1500).assign(item="other")
    other = other.assign(rater="x" + other["rater"], examinee="x" + other["examinee"])
    other["score"] = (other["score"] + 2 * (other["group"] == "B")).clip(1, 9)
    alone, beside = (
        subgroup_gaps(read(pd.concat(parts))).set_index("rater").loc["0"] for parts in ([own], [own, other])
    )
    assert beside["gap"].to_numpy() == pytest.approx(alone["gap"].to_numpy(), abs=0.02)


def test_a_bias_on_one_trait_is_named_on_that_trait(marked, read):
    table = marked(examinees=1500, items=8)
    lower = (table["rater"] == "0") & (table["group"] == "B") & (table["item"] == "t3") & (table.index % 2 == 0)
    ratings = read(table.assign(score=table["score"] - lower))
    assert named(ratings) == [["0", "t3", "B"]] and list(bias_flags(ratings)["item"]) == ["t3"]


def test_of_a_fixed_pair_neither_is_blamed(marked, read):
    rows = subgroup_gaps(read(marked(raters=2, bias=-0.6)))
    assert len(rows) == 4 and rows["probability"].isna().all() and not rows["biased"].any()


def test_a_group_must_reach_the_smallest_size(marked, read):
    table = marked(examinees=160, bias=-2)
    assert subgroup_gaps(read(table)).empty and named(read(table, smallest_group=8)) == [["0", "", "B"]]
    assert bias_flags(read(table.drop(columns="group"))).empty


@pytest.mark.slow
def test_shuffled_groups_on_real_scores_name_nobody(real, read):
    table = real("wind_writing")
    groups = table.groupby("examinee")["group"].first()
    shuffles = [pd.Series(np.random.default_rng(seed).permutation(groups), groups.index) for seed in range(5)]
    assert sum(len(named(read(table.assign(group=table["examinee"].map(one))))) for one in shuffles) <= 2


@pytest.mark.slow
def test_a_rater_who_is_low_for_one_group_and_high_for_the_other_is_not_called_imprecise(marked, review_of):
    table = marked(examinees=2000, leans=0).drop(columns=["truth", "lean"])
    moved = (table["rater"] == "0") & (np.random.default_rng(0).random(len(table)) < 0.35)
    review = review_of(table.assign(score=(table["score"] + moved * np.where(table["group"] == "B", -1, 1)).clip(3, 7)))
    assert list(review.people.iloc[0][["rater", "priority", "effect"]]) == ["0", "act", "subgroup_bias"]
    assert "low_precision" not in set(review.flags["effect"])
