"""Keys in each form, and attempts."""

import pytest

from hrm_engine.ratings import Ambiguity, Upload, read_ratings, read_tidy

ROOM = "Trainee,Paper,Score | a,P1,1 | a,P2,3 | b,P1,2 | b,P2,3"
EXPECTED = {("a", "P1", 1, 1), ("a", "P2", 3, 4), ("b", "P1", 2, 1), ("b", "P2", 3, 4)}
COLUMNS = ("rater", "examinee", "score", "true_score")


def file(name, text):
    return Upload(name, text.replace(" | ", "\n").encode())


@pytest.mark.parametrize(
    "texts",
    [
        ["Trainee,Paper,Score,True score | a,P1,1,1 | a,P2,3,4 | b,P1,2,1 | b,P2,3,4"],
        ["Paper,Key,a,b | P1,1,1,2 | P2,4,3,3"],
        [f"{ROOM} | Answer key,P1,1 | Answer key,P2,4"],
        [ROOM, "paper,item,true_score,purpose,chance | P1,style,1,anchor,0.9 | P2,style,4,boundary,0.5"],
        ["Paper,True score | p1,1 | p2,4", ROOM],
    ],
)
def test_a_key_in_any_form_sets_the_scale(rows, texts):
    ratings = read_ratings([file(f"{at}.csv", text) for at, text in enumerate(texts)])
    assert (rows(ratings, *COLUMNS), len(ratings.excluded)) == (EXPECTED, 0)
    assert ratings.scales["overall"].points == (1, 2, 3, 4)


def test_a_key_as_a_row_of_a_form(read, rows):
    text = "Your name,Paper 1,Paper 2 | KEY,1,4 | a,1,3 | b,2,3"
    assert rows(read(text), *COLUMNS) == {(who, f"Paper {paper[1]}", *scores) for who, paper, *scores in EXPECTED}
    assert read_tidy(file("a.csv", text)).count == 4


def test_a_typed_key_overrules_the_file_and_keeps_the_papers_that_nobody_reached(read, rows):
    ratings = read("Paper,Key,a,b | P1,2,1,2 | P2,4,3,3", key={"*": {"P1": 1, "P3": "5"}})
    assert rows(ratings, *COLUMNS) == EXPECTED
    assert ratings.unscored[["examinee", "true_score"]].to_numpy().tolist() == [["P3", "5"]]
    assert len(ratings.scales["overall"]) == 5


@pytest.mark.parametrize("key", ["Paper,True Ideas,Voice key", "Paper,Ideas,Voice"])
def test_a_key_for_each_trait(read, rows, key):
    expected = {("Ideas", 1, 2), ("Voice", 2, 3), ("Ideas", 3, 3), ("Voice", 1, 1)}
    together = read("Trainee,Paper,Ideas,Voice,Voice key,True Ideas | a,P1,1,2,3,2 | a,P2,3,1,1,3")
    room = file("room.csv", "Trainee,Paper,Ideas,Voice | a,P1,1,2 | a,P2,3,1")
    apart = read_ratings([room, file("answer key.csv", f"{key} | P1,2,3 | P2,3,1")])
    assert rows(together, "item", "score", "true_score") == rows(apart, "item", "score", "true_score") == expected


def test_a_second_file_that_may_be_the_key_is_asked_about(rows, answers):
    files = [file("room.csv", ROOM), file("experts.csv", "Paper,Score | P1,1 | P2,4")]
    with pytest.raises(Ambiguity, match=r"'experts\.csv' has no column for the rater"):
        read_ratings(files)
    assert rows(next(answers(files, most=1)), *COLUMNS) == EXPECTED


def test_a_key_leaves_the_live_reads_of_its_papers_alone(long):
    live = Upload("live.csv", long.to_csv(index=False).encode())
    room = file("room.csv", "trainee,paper,score | a,E1,2 | a,E2,3")
    ratings = read_ratings([live, room], key={"*": {"E1": 2, "E2": 3}}, files="parts")
    assert set(ratings.table["rater"][ratings.table["true_level"] >= 0]) == {"a"}


def test_attempts_are_no_repeats_and_the_latest_enters_the_fit(read, rows):
    ratings = read("Round,Trainee,Paper,Score,Key | second,a,P1,2,2 | first,a,P1,1,2 | first,a,P2,3,3")
    assert rows(ratings, "attempt", "examinee", "latest") == {("1", "P1", False), ("2", "P1", True), ("1", "P2", True)}


def test_each_attempt_may_number_its_own_papers(read, rows):
    ratings = read("attempt,trainee,paper,score,key | 1,a,P1,1,1 | 2,a,P1,3,2")
    assert rows(ratings, "examinee", "true_score") == {("P1 (attempt 1)", 1), ("P1 (attempt 2)", 2)}


def test_with_no_key_an_attempt_may_be_the_examinee_s(read):
    with pytest.raises(Ambiguity, match="'attempt'"):
        read("student,attempt,rater,score | 1,1,a,1 | 1,2,a,3 | 2,1,a,2 | 2,1,b,2")
