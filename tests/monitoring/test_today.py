import numpy as np
import pandas as pd
import pytest

from dashboard.paths import SAMPLES
from hrm_engine import read_ratings
from hrm_engine.monitoring.advice import EFFECT_NAMES, HEADLINES
from hrm_engine.monitoring.standing import standing
from hrm_engine.monitoring.today import day_list, said_once, today
from hrm_engine.simulate import Design, even_item, simulate

ROOM = pd.read_csv(SAMPLES / "training_room.csv")


def test_every_effect_has_plain_words():
    assert set(HEADLINES) == set(EFFECT_NAMES)


def test_a_rater_belongs_to_their_latest_team():
    moved = (ROOM["rater"] == "R12") & (ROOM["examinee"] > 50)
    table = ROOM.assign(time=np.where(ROOM["examinee"] > 50, 2, 1), team=ROOM["team"].mask(moved, "Team A"))
    assert read_ratings(table).teams[["R11", "R12"]].tolist() == ["Team C", "Team A"]


def test_the_counts_add_up_for_any_item_and_team(paper, room):
    assert today(paper).counts[:4] == (54, 0, 6, 0)
    for listed in (today(paper), today(paper, "essay2"), today(room, team="Team A")):
        counts = listed.counts
        assert counts.act + counts.watch + counts.too_few + counts.ok == counts.raters == len(listed.people)
    assert sorted(day_list(today(paper, "essay2"))["rater"]) == ["45", "53"]


def test_a_finding_that_items_share_is_said_once():
    findings = pd.DataFrame({"item": ["", "a", "b", "c"], "text": ["Design.", "Same.", "Other.", "Same."]})
    assert said_once(findings) == [("", "Design."), ("a, c", "Same."), ("b", "Other.")]


def test_colleagues_agreement_stays_within_the_group(review_of):
    first = ROOM["rater"].isin(["R1", "R3", "R4"])
    table = ROOM[first == (ROOM["examinee"] <= 30)]
    table = table.assign(score=table["score"].mask(first, table["examinee"] % 5 + 1))
    rows = standing(review_of(table)).set_index("rater")
    assert rows.loc["R1", "group_exact"] == pytest.approx(1) and rows.loc["R6", "group_exact"] < 0.7


def test_a_few_shared_essays_give_a_wide_interval_around_their_gap(review_of):
    table = ROOM[(ROOM["rater"] != "R1") | (ROOM["examinee"] <= 3)]
    rows = standing(review_of(table)).set_index("rater")
    scores = table[table["examinee"] <= 3].pivot(index="examinee", columns="rater", values="score")
    few, width = rows.loc["R1"], rows["gap_high"] - rows["gap_low"]
    assert few["gap"] == pytest.approx((scores["R1"] - scores.drop(columns="R1").mean(axis=1)).mean())
    assert few["gap_low"] < few["gap"] < few["gap_high"] and width["R1"] > 3 * width["R3"]


def test_more_essays_are_not_promised_where_they_would_not_help(review_of):
    rows = standing(review_of(ROOM[ROOM["rater"].isin(["R1", "R2"])]))
    assert (rows["status"] == "too_few").all() and rows["more"].isna().all()


@pytest.mark.slow
def test_the_promised_number_of_shared_essays_settles_most_raters(review_of):
    design = Design(12000, (even_item("essay", 5),), raters=150, workload_spread=0, planted_share=0.3, planted_size=0.8)
    table = simulate(design, seed=3).ratings
    early = review_of(table[table["examinee"].astype(int) <= 4000]).people.dropna(subset="more").set_index("rater")
    later = review_of(table).people.set_index("rater").loc[early.index]
    assert len(early) >= 5
    assert (later["shared"] - early["shared"]).mean() == pytest.approx(early["more"].mean(), rel=0.2)
    assert (later["priority"] != "too_few").mean() > 0.5
