"""Every table, on any mix of reads, engines, codes and days, against a count made in plain loops."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hrm_engine.classical import daily, engines, overlap, tables
from hrm_engine.ratings import read_ratings

ENGINES = ("E", "F")
# Keyed by item, examinee and rater, so that no rating is repeated and every table must be accepted.
RATINGS = st.dictionaries(
    st.tuples(st.sampled_from("xy"), st.sampled_from("1234"), st.sampled_from("ABCEF")),
    st.tuples(
        st.sampled_from(["1", "1", "2", "3", "B"]),
        st.sampled_from(["", "", "", "first", "second", "backread", "final"]),
        st.sampled_from(["", "1", "2"]),
        st.sampled_from(["", "North"]),
    ),
    min_size=8,
    max_size=30,
)
ALWAYS = {("x", "1", "A"): ("1", "", "1", ""), ("x", "1", "B"): ("2", "", "1", ""), ("x", "1", "E"): ("2", "", "", "")}


def counted_agreement(scores):
    """By item and rater: the responses that another person read too, and the mean share of those people who agree."""
    found = {}
    for (item, examinee, rater), score in scores.items():
        others = [scores[key] for key in scores if key[:2] == (item, examinee) and key[2] not in (rater, *ENGINES)]
        if others:
            found.setdefault((item, rater), []).append(others.count(score) / len(others))
    return {key: pytest.approx([len(shares), sum(shares) / len(shares)]) for key, shares in found.items()}


def by_rater(table, count):
    return {(row.item, row.rater): [getattr(row, count), row.exact] for row in table[table[count] > 0].itertuples()}


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@settings(max_examples=10)
@given(RATINGS)
def test_any_ratings_give_the_agreement_that_a_count_gives(drawn):
    rows = drawn | ALWAYS
    columns = ["item", "examinee", "rater", "score", "read", "time", "team"]
    table = pd.DataFrame([key + rest for key, rest in rows.items()], columns=columns)
    validity = table["examinee"] == "4"
    table = table.assign(read=table["read"].mask(validity, "validity"), true_score=validity.map({True: "2", False: ""}))
    table["group"] = table["examinee"].map({"1": "g", "2": "h"})
    ratings = read_ratings(table, scale=(1, 3), engines=tuple(set(ENGINES) & set(table["rater"])))
    blind = table[(table["score"] != "B") & table["read"].isin(["", "first", "second"])]
    expected = counted_agreement(blind.set_index(columns[:3])["score"].to_dict())

    assert len(ratings) + len(ratings.excluded) == len(rows)
    assert by_rater(tables.rater_agreement(ratings), "n") == expected
    assert by_rater(daily.daily_table(ratings), "compared") == expected
    judged = engines.engine_table(ratings)
    assert by_rater(judged, "n") == {key: value for key, value in expected.items() if key[1] in ENGINES}
    assert "passes" not in set(judged["verdict"])
    assert set(engines.engine_differences(ratings)["rater"]) <= set(judged["rater"])

    found = [tables.rater_agreement(ratings, against) for against in tables.references(ratings)]
    found += [daily.daily_table(ratings, by, by_day=by != "team") for by in ("rater", "team", "item")]
    for shares in found:
        assert (shares[["exact", "high", "low"]].dropna().sum(axis=1).round(9) == 1).all()
    assert tables.item_agreement(ratings).eval("n <= responses").all()
    raters = overlap.rater_overlap(ratings)
    people = overlap.group_table(raters, "x")["raters"].sum()
    assert overlap.overlap_map(ratings, raters, "x").rows["raters"].sum() == people >= 2
