import numpy as np
import pandas as pd
import pytest

from hrm_engine import InputError, read_ratings
from hrm_engine.drift.window import list_changes
from hrm_engine.ratings.periods import MOST_PERIODS, find_periods, span, stray_note


def timed(times, **options):
    numbers = np.arange(len(times))
    table = pd.DataFrame({"examinee": numbers, "rater": "A", "score": numbers % 3, "time": times})
    ratings = read_ratings(table, scale=(0, 2), **options)
    return find_periods(ratings, ratings.settings)


def test_timestamps_fall_into_days_and_a_weekend_is_no_gap():
    periods = timed(["2026-03-06 23:59", "2026-03-09 00:00", "", "2026-03-06 08:00"])
    assert periods.labels == ["6 Mar 2026", "9 Mar 2026"]
    assert periods.of_rating.tolist() == [0, 1, -1, 0]
    assert [periods.through(day) for day in ("2026-03-05", "2026-03-06", "2026-03-08", "2026-03-09")] == [0, 1, 1, 2]


def test_weeks_start_on_monday_and_a_day_ends_at_midnight():
    times = ["2026-03-08 09:30", "2026-03-08 14:00", "2026-03-09 09:00"]
    assert timed(times, period="week").labels == ["week of 02 Mar 2026", "week of 09 Mar 2026"]
    assert timed(times, period="hour").through("2026-03-08") == 2


@pytest.mark.parametrize("times", [pd.date_range("2026-01-01", periods=400), np.arange(400) * 7.3])
def test_too_many_times_are_grouped(times):
    periods = timed(times)
    assert 10 < len(periods) <= MOST_PERIODS
    assert periods.of_rating.tolist() == periods.locate(np.asarray(times)).tolist()


def test_a_span_is_what_a_file_of_those_days_would_give():
    rows = [("e1", "A", 1, 1), ("e1", "B", 2, 1), ("e2", "A", "B", 1), ("e2", "B", 1, 2), ("e1", "A", 3, 3)]
    table = pd.DataFrame([*rows, ("e3", "C", "B", 3)], columns=["examinee", "rater", "score", "time"])
    whole = read_ratings(table, scale=(1, 3))
    for last, back, days in [(None, 1, [1, 2]), (1, 0, [3]), (2, 0, [2, 3]), (1, 1, [2])]:
        cut, alone = span(whole, last, back), read_ratings(table[table["time"].isin(days)], scale=(1, 3))
        pd.testing.assert_frame_equal(cut.table.drop(columns="row"), alone.table.drop(columns="row"))
        assert len(cut.excluded) == len(alone.excluded)
    assert span(whole, 5) is whole
    with pytest.raises(InputError, match="time"):
        span(read_ratings(table.drop(columns="time")[:4]), 1)


def three_days(*more):
    """Raters A and B read 20 essays on each of three days; `more` are rows of examinee, rater, score and time."""
    rows = [(f"e{n}", rater, n % 3, f"2026-03-0{2 + n // 20}") for n in range(60) for rater in "AB"]
    return pd.DataFrame([*rows, *more], columns=["examinee", "rater", "score", "time"])


@pytest.mark.parametrize(
    ("date", "raters", "essays"),
    [("2062-03-02", "A", 1), ("2027-03-04", "AB", 2), ("2025-03-03", "A", 20), ("1970-01-01", "AB", 20)],
    ids=["one slip", "a few slips", "one rater's clock", "a whole day"],
)
def test_a_stray_date_is_named_and_is_no_day(date, raters, essays):
    ratings = read_ratings(three_days(*[(f"x{n}", rater, 1, date) for n in range(essays) for rater in raters]))
    assert find_periods(ratings, ratings.settings).labels == ["2 Mar 2026", "3 Mar 2026", "4 Mar 2026"]
    assert len(span(ratings, 1)) == 40 and len(ratings) == 120 + essays * len(raters)
    assert date in stray_note(ratings)


def test_a_second_sitting_is_not_stray_but_a_mistyped_period_is():
    ratings = read_ratings(three_days(*[(f"x{n}", rater, 1, "2027-03-01") for n in range(10) for rater in "AB"]))
    assert len(span(ratings, 1)) == 20 and not stray_note(ratings)
    assert timed([*[1, 2, 3] * 10, 33]).labels[-1] == "period 3"


def test_an_engine_s_later_batch_goes_with_the_responses():
    table = three_days(*[(f"e{n}", "Robot", n % 3, f"2026-03-1{n % 4}") for n in range(61)])
    latest = span(read_ratings(table, engines=["Robot"]), 1).table
    assert latest["rater"].value_counts().to_dict() == {"A": 20, "B": 20, "Robot": 20}
    assert latest["examinee"].nunique() == 20


def test_who_is_new_and_who_has_left():
    now = pd.DataFrame({"rater": ["A", "B", "B"], "effect": ["drift", "severe", "halo"]})
    earlier = pd.DataFrame({"rater": ["B", "C", "D"], "effect": ["severe", "lenient", "drift"]})
    assert list_changes(now, earlier, pd.Index(["A", "B", "C"])).to_numpy().tolist() == [
        ["A", "new", ()],
        ["B", "stays", ("severe",)],
        ["C", "left", ("lenient",)],
        ["D", "absent", ("drift",)],
    ]
