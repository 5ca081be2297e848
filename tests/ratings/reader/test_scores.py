"""Scales, codes, half points, words and engines."""

import pandas as pd
import pytest

from hrm_engine.errors import InputError
from hrm_engine.ratings import Ambiguity, receipt
from hrm_engine.ratings.scales import parse_scale, scale_text


def scale(ratings):
    return scale_text(ratings.scales["overall"])


def left_out(ratings):
    return list(ratings.excluded[["row", "reason", "value"]].itertuples(index=False, name=None))


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        *((cell, "not on the scale") for cell in ("33", "2.6", "7", "-4", "1e30")),
        *((cell, "missing code") for cell in ("9", "99", "-1", "NA", "n/a")),
        *((cell, "condition code") for cell in ("B", "OT", "off topic")),
        *((cell, "not a number") for cell in ("three", "3+", "3/4", "infinity")),
        ("", "no score"),
    ],
)
def test_one_odd_cell_is_listed_and_leaves_the_scale(read, long, cell, reason):
    long.loc[10, "score"] = cell
    ratings = read(long)
    assert (scale(ratings), left_out(ratings)) == ("1-5", [(12, reason, cell)])


@pytest.mark.parametrize("cell", ["33", "2.6", "99"])
def test_a_slip_in_a_tiny_file(read, cell):
    scores = ["1", "2", "3", "4", "5", "3", "2", cell]
    ratings = read(pd.DataFrame({"examinee": list("aabbccdd"), "rater": list("xy") * 4, "score": scores}))
    assert (scale(ratings), len(ratings)) == ("1-5", 7)


def test_many_missing_codes_and_letters_are_counted(read, long):
    long.loc[:119, "score"] = ["9"] * 100 + ["B"] * 15 + ["T"] * 5
    found = receipt(read(long))
    assert (found.read, found.used) == (400, 280)
    assert found.left_out["values"].tolist() == ["'9' × 100", "'B' × 15, 'T' × 5"]


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        (range(1, 10), "1-9"),
        (range(-1, 2), "-1 to 1"),
        (range(-2, 3), "-2 to 2"),
        ([-1, 0, 1, 2, 3], "0-3"),
        ([1, 2, 4], "1-4"),
        ([0, 1], "0-1"),
        (range(0, 21), "0-20"),
        (range(1, 32), "1-31"),
        (range(0, 101, 10), "0-100 by 10"),
        ([1, 1.5, 2, 2.5, 3], "1-3 by 0.5"),
        (["1 - Low", "2 - Fair", "3 - High"], "1-3"),
    ],
)
def test_the_scale_that_scores_show(read, long, scores, expected):
    assert scale(read(long.assign(score=(list(scores) * 200)[:400]))) == expected


def test_zero_is_a_score_unless_it_is_listed_as_a_code(read, long):
    long.loc[:1, "score"] = "0"
    assert scale(read(long)) == "0-5"
    assert "condition code" in receipt(read(long)).doubts[0]
    coded = read(long, codes=["0"])
    assert (scale(coded), left_out(coded)) == ("1-5", [(2, "condition code", "0"), (3, "condition code", "0")])


def test_a_scale_wider_than_the_scores_seen(read, long, rows):
    ratings = read(long, scale=(0, 6))
    assert scale(ratings) == "0-6"
    assert rows(ratings, "score", "level") == {(score, score) for score in range(1, 6)}


def test_traits_keep_their_own_scales(read):
    ratings = read("id,rater,style,conv | 1,a,1,0 | 1,b,2,1 | 2,a,4,2 | 2,b,3,2", scales={"style": "1-6"})
    assert {item: scale_text(found) for item, found in ratings.scales.items()} == {"conv": "0-2", "style": "1-6"}


def test_half_points_are_kept_and_a_lone_one_is_asked_about(read, long, rows):
    long.loc[0, "score"] = "2.5"
    with pytest.raises(Ambiguity, match="1 half point"):
        read(long)
    assert left_out(read(long, half_points="drop")) == [(2, "not on the scale", "2.5")]
    assert (2.5, 3) in rows(read(long, half_points="keep"), "score", "level")
    long.loc[:20, "score"] = "2,5"
    for stated in ({}, {"scale": (1, 5)}, {"scales": {"*": "1-5"}}, {"scales": {"overall": "1-5"}}):
        assert scale(read(long, **stated)) == "1-5 by 0.5"
    assert len(read(long, scales={"*": "1-5 by 1"}).excluded) == 21


def test_marks_out_of_100_are_kept_as_given_and_banded_for_the_model(read, long):
    marks = [9, 99, 100, 0, 999, *(20 + at % 61 for at in range(395))]
    ratings = read(long.assign(score=marks))
    found, table = ratings.scales["overall"], ratings.table.sort_values("row")
    assert (scale_text(found.marks), found.labels[0], found.labels[-1], found.points[0]) == (
        "0-100",
        "0-9",
        "90-100",
        4.5,
    )
    assert (table["score"].tolist()[:4], table["level"].tolist()[:4]) == ([9, 99, 100, 0], [0, 9, 9, 0])
    assert left_out(ratings) == [(6, "missing code", "999")]
    assert (ratings.unbanded.table["level"] == ratings.table["score"]).all()
    assert "10 bands: 0-9, 10-19" in " ".join(receipt(ratings).notes)
    assert read(long.assign(score=marks), bands=4).scales["overall"].labels == ("0-24", "25-49", "50-74", "75-100")


@pytest.mark.parametrize(("cells", "doubt"), [(["6"] * 3, "3 of 400 scores are 6"), (["0"] * 60, "a condition code")])
def test_an_end_that_may_be_a_slip_or_a_code_is_pointed_out(read, long, cells, doubt):
    long["score"] = [*cells, *(["1", "2", "2", "3", "3", "3", "3", "4", "4", "4", "5"] * 40)[: 400 - len(cells)]]
    assert doubt in receipt(read(long)).doubts[0]


def test_a_correction_holds_wherever_its_cell_moves_and_is_in_the_receipt(read, long):
    long.loc[10, "score"] = "3o"
    fix = {"examinee": "E5", "item": "overall", "rater": "R5", "value": "3o", "score": "3"}
    ratings = read(long.iloc[4:], corrections=[fix])
    assert (len(ratings), ratings.table.query("row == 8")["score"].tolist()) == (396, [3])
    assert "Corrected in row 8: the overall score of E5 by R5, from '3o' to '3'." in receipt(ratings).notes
    long.loc[10, "score"] = "2"
    assert read(long, corrections=[fix]).table.query("row == 12")["score"].tolist() == [2]


@pytest.mark.parametrize("told", ["setting", "column", "not at all"])
def test_an_engine_takes_the_nearest_point_and_ties_go_up(read, long, told):
    scores = [0.7, 1.5, 2.5, 2.49, 3.51, 4.2, 5.4, 3.1]
    engine = pd.DataFrame({"examinee": [f"E{at}" for at in range(8)], "rater": "bot", "score": scores})
    frame = pd.concat([long, engine.assign(rater_type="Engine") if told == "column" else engine])
    ratings = read(frame, engines=["bot"] if told == "setting" else [])
    own = ratings.table[ratings.table["engine"]]
    assert (scale(ratings), own["score"].tolist()) == ("1-5", scores)
    assert (own["level"] + 1).tolist() == [1, 2, 3, 2, 4, 4, 5, 3]


def test_words_are_ordered_by_the_user_never_by_the_alphabet(read, long, rows):
    long["score"] = ["high", "Low", "medium", "low"] * 100
    with pytest.raises(Ambiguity, match="What is their order") as caught:
        read(long)
    assert caught.value.choices[0].changes["scales"]["*"].lower() == "low < medium < high"
    ratings = read(long, scales={"*": "high < medium < low"})
    assert rows(ratings, "row", "level") >= {(2, 0), (3, 2), (4, 1), (5, 2)}


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        (["3"], "one score only"),
        (["good work"], "good work"),
        ([f"remark {at}" for at in range(50)], "words, not numbers"),
        ([0.13, 0.57, 0.91, 0.33], "not whole or half points"),
        ([""], "no score"),
    ],
)
def test_scores_that_cannot_be_used_name_the_cause(read, long, scores, message):
    with pytest.raises(InputError, match=message):
        read(long.assign(score=(list(scores) * 400)[:400]))


@pytest.mark.parametrize("text", ["0-3", "-2 to 2", "1-5 by 0.5", "1 < 2 < 5", "low < medium < high"])
def test_a_scale_is_written_as_it_is_read(text):
    assert scale_text(parse_scale(text)) == text


@pytest.mark.parametrize("text", ["", "5-1", "3-3", "1-5 by 0", "1-5 by 3", "low", "a < A", "3 < 1", "0-999999999"])
def test_what_is_no_scale_is_refused(text):
    with pytest.raises(InputError):
        parse_scale(text)


def test_a_multiple_choice_item_needs_no_rater(read, long, rows):
    keyed = pd.DataFrame({"examinee": ["E1", "E2"], "item": "q1", "score": "1"})
    ratings = read(pd.concat([long.assign(item="essay"), keyed]), multiple_choice=["q1"])
    assert rows(ratings) >= {("E1", "q1", "key", 1), ("E2", "q1", "key", 1)}
    assert scale_text(ratings.scales["q1"]) == "0-1"
