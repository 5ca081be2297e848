"""Which column holds what, and when the reader asks."""

import numpy as np
import pandas as pd
import pytest

from hrm_engine.errors import InputError
from hrm_engine.ratings import Ambiguity


@pytest.fixture
def traits():
    rng = np.random.default_rng(5)
    examinee = np.repeat(np.arange(150), 2)
    scores = np.clip(np.round(rng.normal(2, 1, 150)[examinee, None] + rng.normal(0, 0.6, (300, 3))), 0, 4).astype(int)
    frame = pd.DataFrame(scores, columns=["AA", "BB", "CC"])
    return frame.assign(StudentID=examinee, Marker=[f"M{at % 7}" for at in range(300)])


NOT_SCORES = {
    "of the examinee": lambda f: f["StudentID"] % 2 + 1,
    "of the rater": lambda f: f["Marker"].str[1].astype(int) % 3,
    "sum": lambda f: f["AA"] + f["BB"] + f["CC"],
    "mean": lambda f: ((f["AA"] + f["BB"] + f["CC"]) / 3).round(1),
    "trust": lambda f: np.linspace(0.8, 1, len(f)),
    "row number": lambda f: np.arange(len(f)),
    "year": lambda f: 2026,
    "constant": lambda f: 1,
}


@pytest.mark.parametrize("kind", NOT_SCORES)
def test_a_number_that_is_no_score_is_not_fitted_and_the_receipt_says_why(read, traits, kind):
    ratings = read(traits.assign(xyz=NOT_SCORES[kind](traits)))
    assert list(ratings.scales) == ["AA", "BB", "CC"]
    assert any(note.startswith("Column 'xyz' is") for note in ratings.notes)


def test_with_single_reads_an_unrelated_number_is_asked_about(answers, traits):
    frame = traits.assign(xyz=traits["StudentID"] % 2 + 1).iloc[::2]
    assert [len(ratings.scales) for ratings in answers(frame, most=1)] == [3, 4, 1]


def test_other_traits_beside_a_column_called_score_are_asked_about(read, traits):
    with pytest.raises(Ambiguity, match="Beside 'score'"):
        read(traits.rename(columns={"AA": "score"}))


def test_a_team_has_one_value_per_rater_at_a_time(read, long):
    day = np.arange(400) // 100
    moved = long.assign(day=day, team=np.where((long["rater"] < "R3") ^ (day > 1), "A", "B"))
    assert list(read(moved).labels("team")) == ["A", "B"]
    of_examinee = read(long.assign(team=np.where(np.arange(400) // 2 % 7 < 3, "A", "B")))
    assert of_examinee.table["team"].isna().all()
    assert "not the rater's team" in " ".join(of_examinee.notes)


def test_prompt_and_trait_make_the_item(read, long):
    frame = pd.concat([long.assign(prompt=prompt, trait=trait) for prompt in "PQ" for trait in ("org", "conv")])
    assert list(read(frame).scales) == ["P_conv", "P_org", "Q_conv", "Q_org"]


def test_a_column_that_tells_repeats_apart_is_asked_about(read, long):
    with pytest.raises(Ambiguity, match="'xyz'"):
        read(pd.concat([long.assign(xyz="a"), long.assign(xyz="b")]))
    assert len(read(long.assign(xyz=np.where(long["rater"] < "R3", "a", "b")))) == 400


SLOTS = {("1", "a", 2, "first"), ("1", "b", 3, "second"), ("2", "b", 1, "first")}


@pytest.mark.parametrize(
    "header",
    [
        "id,rater1,score1,rater2,score2",
        "Essay ID,Rater 1 ID,Rater 1 Score,Rater 2 ID,Rater 2 Score",
        "student,First Reader,First Score,Second Reader,Second Score",
        "student,R1_id,R1_score,R2_id,R2_score",
        "student,rater,score,rater,score",
        "student,rater,score,rater2,score2",
        "student,rater,score,rater.1,score.1",
        "student,MarkerA,MarkA,MarkerB,MarkB",
    ],
)
def test_names_of_slots(read, rows, header):
    assert rows(read(f"{header} | 1,a,2,b,3 | 2,b,1,,"), "examinee", "rater", "score", "read") == SLOTS


def test_slots_with_teams_times_a_final_and_an_engine(read, rows):
    ratings = read(
        "id,rater1,team1,time1,score1,rater2,team2,time2,score2,final_score,engine_score | "
        "1,a,A,1,2,b,B,2,3,2.5,2.2 | 2,b,B,3,1,,,,,1,1.4"
    )
    assert rows(ratings, "rater", "team", "time", "score", "read", "engine") == {
        ("a", "A", 1, 2, "first", False),
        ("b", "B", 2, 3, "second", False),
        ("b", "B", 3, 1, "first", False),
        *(("final", None, None, score, "final", False) for score in (2.5, 1)),
        *(("engine_score", None, None, score, None, True) for score in (2.2, 1.4)),
    }


def test_each_trait_may_have_its_own_raters(read, rows):
    header = ",".join(
        f"{trait}_{part}{slot}" for trait in ("org", "conv") for slot in "12" for part in ("rater", "score")
    )
    assert rows(read(f"id,{header} | 1,a,1,b,2,c,3,d,4"), "item", "rater", "score") == {
        ("org", "a", 1),
        ("org", "b", 2),
        ("conv", "c", 3),
        ("conv", "d", 4),
    }


def test_two_columns_of_scores_may_be_people_or_slots(read):
    text = "id,rater1,rater2 | 1,1,2 | 2,3,3"
    with pytest.raises(Ambiguity, match="always one person"):
        read(text)
    assert [read(text, layout=layout).anonymous for layout in ("slots", "raters")] == [True, False]


@pytest.mark.parametrize("header", ["student,Ann,,Bob, | ,style,org,style,org", ",Ann,,Bob, | id,style,org,style,org"])
def test_a_header_of_two_rows(read, rows, header):
    assert rows(read(f"{header} | 1,1,2,3,4"), "rater", "item", "score") == {
        ("Ann", "style", 1),
        ("Ann", "org", 2),
        ("Bob", "style", 3),
        ("Bob", "org", 4),
    }


@pytest.mark.parametrize("missing", ["examinee", "rater", "score"])
def test_a_missing_column_is_named(read, long, missing):
    with pytest.raises(InputError, match=f"no column for the {missing}"):
        read(long.assign(item="essay").drop(columns=missing).iloc[:: 1 + (missing == "rater")])


def test_traits_without_a_rater_are_not_taken_for_raters(read):
    with pytest.raises(InputError, match="no column for the rater"):
        read("student,style,content | 1,2,3 | 2,1,2")


def test_a_column_of_condition_codes_overrules_the_score(read):
    ratings = read("id,rater,score,Condition Code | 1,a,0,B | 2,a,0,7 | 3,a,1, | 4,a,2,0 | 5,a,3,")
    assert ratings.excluded[["reason", "value"]].to_numpy().tolist() == [["condition code", v] for v in ("B", "code 7")]
    assert ratings.scales["overall"].points == (1, 2, 3)


def test_beside_slots_other_numbers_are_not_scores(read, traits):
    frame = pd.DataFrame({"id": traits.index, "teacher": "T", "rater1": "a", "rater2": "b", "xyz": traits["CC"]})
    frame = frame.assign(score1=traits["AA"], score2=traits["BB"], final_score=2 * traits["AA"])
    ratings = read(frame)
    assert (list(ratings.labels("rater")), len(ratings), len(ratings.excluded)) == (["a", "b"], 600, 0)


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_essays_in_the_file_are_neither_ids_nor_separators(read, long, separator):
    essay = 'Well, he said; "it is late,\nand\tdark", and left. ' * 30
    frame = long.rename(columns={"examinee": "id"}).assign(essay=[f"{at} {essay}" for at in range(400)])
    assert len(read(frame.to_csv(index=False, sep=separator)).labels("examinee")) == 200


def test_unknown_names_can_be_given_roles(read, long):
    columns = {"prüfling": "examinee", "WER": "rater", "Punkte": "score"}
    assert len(read(long.set_axis(["Prüfling", "Wer", "Punkte"], axis=1), columns=columns)) == 400
    with pytest.raises(InputError, match="Roles are"):
        read(long, columns={"rater": "judge"})
