import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hrm_engine.classical import daily, engines, overlap, tables
from hrm_engine.errors import InputError
from hrm_engine.ratings import read_ratings
from hrm_engine.training import calibration

ROW = st.fixed_dictionaries(
    {
        "examinee": st.sampled_from("123"),
        "item": st.sampled_from("xy"),
        "rater": st.sampled_from("ABCEF"),
        "score": st.sampled_from(["1", "1", "2", "3", "B"]),
        "read": st.sampled_from(["", "", "first", "second", "third", "validity", "backread", "final"]),
        "time": st.sampled_from(["", "1", "2"]),
        "team": st.sampled_from(["", "North"]),
        "group": st.sampled_from(["", "g", "h"]),
    }
)


@pytest.mark.filterwarnings("error")
@settings(max_examples=15)
@given(st.lists(ROW, min_size=1, max_size=25))
def test_any_ratings_give_tables_whose_shares_add_up(rows):
    table = pd.DataFrame(rows).assign(true_score=lambda rows: rows["examinee"].where(rows["read"] == "validity", ""))
    try:
        ratings = read_ratings(table, scale=(1, 3), engines=tuple({"E", "F"} & set(table["rater"])))
    except InputError:
        return
    found = [tables.rater_agreement(ratings, against) for against in ("second", *tables.references(ratings))]
    found += [daily.daily_table(ratings, by, by_day=by != "team") for by in ("rater", "team", "item")]
    for shares in found:
        assert (shares[["exact", "high", "low"]].dropna().sum(axis=1).round(9) == 1).all()
    assert (tables.item_agreement(ratings).eval("n <= responses")).all()
    assert set(engines.engine_differences(ratings)["rater"]) <= set(engines.engine_table(ratings)["rater"])
    raters = overlap.rater_overlap(ratings)
    for item in ratings.scales:
        if len(groups := overlap.group_table(raters, item)):
            assert overlap.overlap_map(ratings, raters, item).rows["raters"].sum() == groups["raters"].sum()
            assert set(overlap.linking_reads(ratings, raters, item)["group"]) <= set(groups["group"]) - {1}
        found = calibration.calibration_round(ratings, item)
        assert found.trainees["n"].sum() == len(found.scores)
