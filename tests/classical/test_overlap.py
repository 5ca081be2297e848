import numpy as np
import pandas as pd
import pytest

from hrm_engine.classical.daily import daily_table
from hrm_engine.classical.overlap import group_table, overlap_map, partners, rater_overlap
from hrm_engine.classical.tables import rater_agreement
from hrm_engine.ratings import read_ratings
from hrm_engine.simulate import Design, even_item, simulate


def rooms(*sizes, examinees=80, **design):
    """Rooms of raters that share no response."""
    tables = [simulate(Design(examinees, (even_item("a", 5),), raters=size, **design)).ratings for size in sizes]
    return pd.concat(
        table.assign(examinee=room + table["examinee"], rater=room + table["rater"])
        for room, table in zip("ABCDEFG", tables, strict=False)
    )


def test_the_map_counts_shared_responses():
    table = rooms(5, 3, reads=3)
    ratings = read_ratings(table)
    raters = rater_overlap(ratings)
    found, read = overlap_map(ratings, raters, "a"), table.value_counts(["examinee", "rater"]).unstack(fill_value=0)
    expected = read.T @ read * (1 - np.eye(8, dtype=int))
    assert (found.shared == expected.loc[found.rows["rater"], found.rows["rater"]].to_numpy()).all()
    assert list(group_table(raters, "a")["members"]) == ["AR1, AR2, AR3, AR4, AR5", "BR1, BR2, BR3"]
    theirs = partners(ratings, raters, "a", "BR1").set_index("rater")["shared"]
    assert theirs.to_dict() == {"BR2": 80, "BR3": 80}


@pytest.mark.slow
def test_a_crowd_shares_rows_and_no_row_mixes_the_large_groups():
    ratings = read_ratings(rooms(7000, 4000, examinees=5, reads=7000))
    found = overlap_map(ratings, rater_overlap(ratings), "a")
    group = found.rows["group"].to_numpy()
    assert len(group) <= 61
    assert found.rows.groupby("group")["raters"].sum().to_dict() == {1: 7000, 2: 4000}
    assert (found.shared == 5 * (group[:, None] == group)).all()


def test_on_uto_linking_both_groups_are_named_and_neither_moves_the_other(shared):
    table = pd.read_csv(shared / "data/long/uto_linking.csv", dtype=str)
    ratings, alone = read_ratings(table), read_ratings(table[table["rater"].str.startswith("focal")])
    groups = group_table(rater_overlap(ratings), "overall")
    assert [{name.split("_")[0] for name in names.split(", ")} for names in groups["members"]] == [
        {"focal"},
        {"reference"},
    ]
    for make in (rater_agreement, daily_table):
        pd.testing.assert_frame_equal(make(ratings).query("group == 1"), make(alone))
