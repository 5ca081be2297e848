import pandas as pd
import pytest

from hrm_engine.classical.daily import daily_sheet
from hrm_engine.ratings import read_ratings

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


def test_the_workbooks_sheet_has_each_day_and_then_all_of_them():
    sheet = daily_sheet(read_ratings(TWO_DAYS), "item")
    assert sheet["day"].tolist() == ["2 Mar 2026", "3 Mar 2026", "all days"]
    assert sheet["reads"].iloc[:2].sum() == sheet["reads"].iloc[2]
    assert "day" not in daily_sheet(read_ratings(TWO_DAYS.drop(columns="time")))
