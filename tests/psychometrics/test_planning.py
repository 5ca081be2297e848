import numpy as np
import pandas as pd
import pytest

from hrm_engine import InputError, read_ratings, reliability
from hrm_engine.classical.overlap import rater_overlap
from hrm_engine.psychometrics.outlook import second_read_outlook
from hrm_engine.psychometrics.planning import plan_reads
from hrm_engine.simulate import Design, even_item, simulate

ESSAY = (even_item("a", 5),)


def rooms(*sizes, examinees=120, **design):
    """Rooms of raters that share no response."""
    tables = [simulate(Design(examinees, ESSAY, size, workload_spread=0, **design)).ratings for size in sizes]
    return pd.concat(
        table.assign(examinee=room + table["examinee"], rater=room + table["rater"])
        for room, table in zip("ABCDEFG", tables, strict=False)
    )


def reads_by_person(plan):
    return plan.melt("reads", ["rater", "partner"]).groupby("value")["reads"].sum()


@pytest.fixture(scope="module")
def uneven(review_of):
    workloads = {f"R{number}": 200 for number in range(6)} | {"New1": 8, "New2": 6, "New3": 6}
    return review_of(simulate(Design(610, ESSAY, workloads={"a": workloads})).ratings)


@pytest.mark.parametrize("budget", [0, 1, 7, 60, 1001, 1_000_000])
def test_the_whole_budget_goes_to_distinct_pairs(uneven, budget):
    plan = plan_reads(uneven, budget)
    pairs = [frozenset(pair) for pair in zip(plan["rater"], plan["partner"], strict=True)]
    assert plan["reads"].sum() == budget
    assert (plan["reads"] > 0).all()
    assert len(set(pairs)) == len(pairs)
    assert all(len(pair) == 2 for pair in pairs)


def test_the_undecided_come_first_and_have_several_partners(uneven):
    undecided = set(uneven.people.query("priority == 'too_few'")["rater"])
    assert undecided == {"New1", "New2", "New3"}
    soonest, plan = plan_reads(uneven, 9), plan_reads(uneven, 45)
    compared = uneven.people.set_index("rater")["shared"].add(reads_by_person(soonest), fill_value=0)
    assert compared.min() >= uneven.settings.least_shared  # they lack 10 in all, so some reads serve two of them
    assert (plan["rater"].isin(undecided) | plan["partner"].isin(undecided)).all()
    assert plan.melt("reads", ["rater", "partner"])["value"].value_counts().filter(like="New").min() >= 2


@pytest.mark.parametrize("table", [rooms(6, 3, 2), rooms(2, 2, 2, 2), rooms(9, second_reads=0)])
def test_the_planned_reads_link_everyone(review_of, table):
    plan = plan_reads(review_of(table), 200)
    more = plan.reset_index(names="examinee").melt("examinee", ["rater", "partner"], value_name="name")
    more = more.assign(rater=more["name"], item="a", score=3)[table.columns]
    assert rater_overlap(read_ratings(table))["group"].max() > 2
    assert set(rater_overlap(read_ratings(pd.concat([table, more]).astype(str)))["group"]) == {1}


def test_a_fixed_pair_gets_other_partners(review_of):
    table = rooms(6, 2, examinees=400)
    bridge = table.query("rater == 'BR1'").head(3).assign(rater="AR1")
    plan = plan_reads(review_of(pd.concat([table, bridge])), 600)
    pair = plan[plan["rater"].str.startswith("B") | plan["partner"].str.startswith("B")]
    assert not (pair["rater"].str[0] == pair["partner"].str[0]).any()
    assert reads_by_person(pair)[["BR1", "BR2"]].min() >= 30


def test_people_are_paired_only_on_items_that_both_score(paper):
    plan, scored = plan_reads(paper, 500), set(zip(paper.raters["item"], paper.raters["rater"], strict=True))
    assert set(plan["items"]) == {"essay1", "essay2"}
    for end in ("rater", "partner"):
        assert set(zip(plan["items"], plan[end], strict=True)) <= scored


def test_one_read_covers_a_sittings_traits_and_engines_read_nothing(review_of):
    table = simulate(Design(150, (*ESSAY, even_item("b", 5)), raters=5, traits=True)).ratings
    plan = plan_reads(review_of(table, engines=("R5",)), 50)
    assert set(plan["items"]) == {"a, b"}
    assert "R5" not in reads_by_person(plan)


def test_one_person_has_nobody_to_read_with(review_of):
    review = review_of(pd.DataFrame({"examinee": range(6), "rater": "A", "score": [1, 2, 3, 1, 2, 3]}))
    assert plan_reads(review, 10).empty
    assert second_read_outlook(review).empty


@pytest.mark.parametrize("budget", [-1, 0.15, "many", float("nan"), None])
def test_a_budget_is_a_count(uneven, budget):
    with pytest.raises(InputError, match="number of second reads"):
        plan_reads(uneven, budget)


def test_the_outlook_runs_from_one_reads_reliability_to_that_of_two(uneven):
    outlook = second_read_outlook(uneven, shares=[0, 0.1, 1]).query("item == 'a'")
    measured = reliability(uneven.fit.ratings).iloc[0]
    assert outlook["reported"].iloc[[0, -1]].tolist() == pytest.approx([measured["one_read"], measured["reported"]])
    assert outlook["compared"].iloc[-1] == pytest.approx(200)
    assert (np.diff(outlook[["reported", "lenient", "drift"]], axis=0) > 0).all()
    assert (outlook["drift"] <= outlook["lenient"]).iloc[1:].all()
