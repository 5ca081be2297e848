import numpy as np
import pandas as pd
import pytest

from hrm_engine.classical.daily import daily_sheet, daily_table
from hrm_engine.classical.tables import item_agreement, rater_agreement
from hrm_engine.ratings import read_ratings
from hrm_engine.simulate import Design, even_item, simulate
from hrm_engine.training.calibration import calibration_days, calibration_round, items_passed

approx = pytest.approx
TWO_DAYS = pd.DataFrame(
    [
        (1, "Ann", "3", "first", "2026-03-02 09:00", "North", None),
        (1, "Bo", "3", "second", "2026-03-02 10:00", "South", None),
        (2, "Ann", "1", "first", "2026-03-02 11:00", "North", None),
        (2, "Bo", "4", "second", "2026-03-03 09:00", "South", None),
        (2, "Lead", "4", "backread", "2026-03-03 12:00", None, None),
        (3, "Ann", "B", "first", "2026-03-03 09:00", "South", None),
        (4, "Cy", "b", "first", "2026-03-03 09:00", "North", None),
        (1, "Robot", "2.6", "first", "2026-03-03 09:00", None, None),
        (4, "Robot", "T", "first", "2026-03-03 09:00", None, None),
        ("V", "Bo", "2", "validity", "2026-03-02 08:00", "South", 3),
        ("V", "Bo", "3", "validity", "2026-03-03 08:00", "South", 3),
    ],
    columns=["examinee", "rater", "score", "read", "time", "team", "true_score"],
)


@pytest.fixture(scope="module")
def two_days():
    return read_ratings(TWO_DAYS, scale=(1, 4), engines=("Robot",))


def papers(scores, true, **options):
    """A round from each trainee's scores as a string of digits."""
    rows = [
        (f"P{paper}", "essay", rater, score, true[paper])
        for rater, given in scores.items()
        for paper, score in enumerate(given)
    ]
    columns = ["examinee", "item", "rater", "score", "true_score"]
    return read_ratings(pd.DataFrame(rows, columns=columns), scale=(1, 5), **options)


def test_reads_count_scores_and_codes_but_no_backreads_or_validity_papers(two_days):
    table = daily_table(two_days).set_index("rater")
    assert table["reads"].to_dict() == {"Ann": 3, "Bo": 2, "Cy": 1, "Robot": 2}
    assert list(table.loc["Ann", ["score 1", "score 2", "score 3", "code B"]]) == approx([1 / 3, 0, 1 / 3, 1 / 3])
    assert list(table.loc["Ann", ["compared", "exact", "nonadjacent", "low", "backread"]]) == [2, 0.5, 0.5, 0.5, 0]
    assert list(table.loc["Bo", ["validity_n", "validity", "backread"]]) == [2, 0.5, 1]
    assert (table.at["Cy", "code B"], table.at["Ann", "team"]) == (1, "South")


def test_teams_and_items_leave_engines_out(two_days):
    assert daily_table(two_days, "team").set_index("team")["reads"].to_dict() == {"North": 3, "South": 3}
    item = daily_table(two_days, "item")
    assert list(item.loc[0, ["reads", "compared", "exact"]]) == [6, 2, 0.5]
    assert "code T" not in item


def test_a_read_belongs_to_its_own_day_whenever_the_second_read_came(two_days):
    table = daily_table(two_days, by_day=True).set_index(["rater", "day"])
    assert list(table.loc["Ann", "compared"]) == [2, 0]
    assert list(table.loc["Ann", "code B"]) == [0, 1]
    assert list(table.loc["Bo", "validity"]) == [0, 1]


def test_the_daily_table_agrees_with_the_agreement_tables():
    items = (even_item("long", 5), even_item("short", 3))
    table = simulate(Design(300, items, raters=6, reads=3, second_reads=0.5)).ratings.iloc[::-1]
    ratings = read_ratings(table.assign(score=table["score"] - (table["item"] == "short")))
    daily = daily_table(ratings)
    assert list(daily["exact"]) == approx(list(rater_agreement(ratings)["exact"]))
    assert list(daily_table(ratings, "item")["adjacent"]) == approx(list(item_agreement(ratings)["adjacent"]))
    assert list(daily.filter(like="score ")) == [f"score {score}" for score in range(6)]
    assert np.allclose(daily.filter(like="score ").sum(axis=1), 1)


def test_the_default_target_for_an_item_is_not_held_against_raters():
    ratings = read_ratings(simulate(Design(2000, raters=5, variation=0)).ratings)
    assert set(daily_table(ratings)["standing"]) == {""}
    assert set(daily_table(ratings, "item")["standing"]) == {"below"}
    own = daily_table(ratings, settings=ratings.settings.replace(exact_target=0.9, adjacent_target=0.5))
    assert set(zip(own["standing"], own["missed"], strict=True)) == {("below", "exact")}


def test_a_miss_on_few_papers_may_be_luck():
    ratings = papers({"met": "1234512111", "unsure": "55", "below": "2345123451"}, "1234512345")
    table = daily_table(ratings)
    assert list(table["standing"]) == list(table["rater"])


def test_who_qualifies():
    scores = {"all": "1234512345", "just": "1234512111", "high": "2345523455", "began": "12", "enough": "1234512"}
    found = calibration_round(papers(scores | {"lost": "5555"}, "1234512345"), "essay")
    trainees = found.trainees.set_index("rater")
    outcomes = {"all": "qualifies", "just": "qualifies", "enough": "qualifies", "began": "unfinished"}
    assert trainees["outcome"].to_dict() == outcomes | {"high": "not_yet", "lost": "not_yet"}
    assert list(trainees.loc["high", ["matched", "high", "low", "far", "needed"]]) == [2, 8, 0, 0, 7]
    assert trainees.at["high", "advice"].startswith("Mostly too high")


def test_the_pass_mark_and_far_misses_can_be_set():
    scores = {"near": "12344", "far": "12341", "half": "12111"}
    found = calibration_round(papers(scores, "12345", qualifying_target=0.8, qualifying_far_misses=0), "essay")
    assert list(found.trainees.query("outcome == 'qualifies'")["rater"]) == ["near"]


def test_a_round_on_several_traits_counts_the_traits_passed():
    rows = {"examinee": 1, "item": list("xyxy"), "rater": list("AABB"), "score": [2, 2, 2, 3], "true_score": 2}
    assert items_passed(read_ratings(pd.DataFrame(rows), scale=(1, 4))).to_numpy().tolist() == [[2, 2], [2, 1]]


def test_papers_that_split_or_mislead_the_room_come_first():
    found = calibration_round(papers({"A": "123", "B": "123", "C": "133", "D": "134"}, "124"), "essay")
    assert list(found.papers["outcome"]) == ["missed", "split", "agreed"]
    assert list(found.papers["examinee"]) == ["P2", "P1", "P0"]
    assert found.papers.at[1, "advice"] == "Split between 2 and 3. Discuss what makes it a 2."


def test_a_retake_replaces_the_first_try_unless_its_day_is_chosen(two_days):
    item = next(iter(two_days.scales))
    first, _ = calibration_days(two_days, item)
    assert list(calibration_round(two_days, item).scores["score"]) == ["3"]
    assert list(calibration_round(two_days, item, first).scores["score"]) == ["2"]


def test_without_true_scores_the_room_is_shown_and_nobody_is_judged():
    found = calibration_round(papers({"A": "12", "B": "13", "C": "14"}, [None, None]), "essay")
    assert list(found.papers["outcome"]) == ["split", "agreed"]
    assert found.trainees.empty


def test_the_workbooks_sheet_has_each_day_and_then_all_of_them():
    sheet = daily_sheet(read_ratings(TWO_DAYS), "item")
    assert sheet["day"].tolist() == ["2026-03-02", "2026-03-03", "all days"]
    assert sheet["reads"].iloc[:2].sum() == sheet["reads"].iloc[2]
    assert "day" not in daily_sheet(read_ratings(TWO_DAYS.drop(columns="time")))
