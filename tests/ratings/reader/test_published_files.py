"""Each published file, as it is, gives the ratings of its twin in the long layout."""

import pandas as pd
import pytest

from hrm_engine.ratings import Ambiguity, read_ratings
from hrm_engine.settings import Settings

ANSWERS = {
    **dict.fromkeys(
        ["wind_writing", "wind_braun", "sirt_ratings1", "sirt_ratings2", "conquest_ptam1", "uto_drift"], ()
    ),
    "immer01a": [{"type": "item"}],
    "uto_linking": [{"group": "examinee+rater+group"}],
    "rankme": [{"team": "examinee+group"}, "month-first"],
}


@pytest.mark.parametrize("name", ANSWERS)
def test_raw_file_equals_its_twin(shared, name):
    raw, settings = shared / "data" / "raw" / f"{name}.csv", Settings()
    if ANSWERS[name]:
        with pytest.raises(Ambiguity) as caught:
            read_ratings(raw)
        for question, answer in zip([caught.value, *caught.value.more], ANSWERS[name], strict=True):
            settings = question.settle(settings, next(c for c in question.choices if c.value == answer))
    twin = pd.read_csv(shared / "data" / "long" / f"{name}.csv", dtype=str, keep_default_na=False)
    table = read_ratings(raw, Settings.from_toml(settings.to_toml().encode())).table[twin.columns]
    found = table.astype(str).apply(lambda column: column.str.removesuffix(".0"))
    assert sorted(found.itertuples(index=False)) == sorted(twin.itertuples(index=False))
