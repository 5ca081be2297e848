import numpy as np
import pandas as pd
import pytest

from hrm_engine import InputError, read_ratings
from hrm_engine.drift.window import list_changes
from hrm_engine.ratings.periods import MOST_PERIODS, find_periods, span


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


def test_who_is_new_and_who_has_left():
    now = pd.DataFrame({"rater": ["A", "B", "B"], "effect": ["drift", "severe", "halo"]})
    earlier = pd.DataFrame({"rater": ["B", "C", "D"], "effect": ["severe", "lenient", "drift"]})
    assert list_changes(now, earlier, pd.Index(["A", "B", "C"])).to_numpy().tolist() == [
        ["A", "new", ()],
        ["B", "stays", ("severe",)],
        ["C", "left", ("lenient",)],
        ["D", "absent", ("drift",)],
    ]
