"""Each published file, as it is, gives the ratings of its twin in the long layout."""

import pandas as pd
import pytest

# How many answers each takes.
ANSWERS = dict.fromkeys(
    ["wind_writing", "wind_braun", "sirt_ratings1", "sirt_ratings2", "conquest_ptam1", "uto_drift"], 0
)
ANSWERS |= {"immer01a": 1, "uto_linking": 1, "rankme": 2}


@pytest.mark.slow
@pytest.mark.parametrize("name", ANSWERS)
def test_raw_file_equals_its_twin(shared, answers, name):
    twin = pd.read_csv(shared / "data" / "long" / f"{name}.csv", dtype=str, keep_default_na=False)

    def in_order(table):
        return table.sort_values(list(twin)).to_numpy().tolist()

    def same(ratings):
        table = ratings.table[twin.columns].astype(str).apply(lambda column: column.str.removesuffix(".0"))
        return in_order(table) == in_order(twin)

    assert any(map(same, answers(shared / "data" / "raw" / f"{name}.csv", ANSWERS[name])))
