import numpy as np
import pandas as pd
import pytest

from dashboard.reports.spreadsheet import csv_bytes
from hrm_engine import read_ratings
from hrm_engine.ratings import Upload
from hrm_engine.training.choosing import KEY, Candidates, weakest_in_scoring, weakest_in_training, with_other_traits
from hrm_engine.training.qualifying import qualification
from hrm_engine.training.room import training_room


@pytest.fixture(scope="module")
def work():
    """Two reads of 600 essays on two traits, and each essay's quality. R0 and R1 are a point too generous."""
    rng = np.random.default_rng(0)
    quality = pd.Series(rng.uniform(0.7, 5.3, 600), [str(number) for number in range(600)])
    rows = [
        (essay, trait, f"R{rater}", np.clip(round(worth + (rater < 2) - 0.1 + rng.normal(0, 0.3)), 1, 5))
        for essay, worth in quality.items()
        for rater in rng.choice(20, 2, replace=False)
        for trait in "xy"
    ]
    return pd.DataFrame(rows, columns=["examinee", "item", "rater", "score"]), quality


@pytest.fixture(scope="module")
def found(work):
    return Candidates.of(read_ratings(work[0]), "x")


def test_the_surest_papers_deserve_their_key_and_boundary_papers_lie_on_their_line(found, work):
    key = found.surest(6)
    assert key["true_score"].value_counts().to_dict() == dict.fromkeys("12345", 6)
    # Four whole scores cannot place an essay more closely than a quarter of a point on average.
    assert (key["paper"].map(work[1]) - key["true_score"].astype(int)).abs().mean() < 0.25
    lines = found.on_boundaries(6)
    means = lines["paper"].map(work[1]).groupby(lines["purpose"]).mean()
    assert list(means.index) == ["boundary 1 | 2", "boundary 2 | 3", "boundary 3 | 4", "boundary 4 | 5"]
    assert list(means) == pytest.approx([1.5, 2.5, 3.5, 4.5], abs=0.25)


def test_two_generous_readers_who_agree_do_not_make_an_anchor(work):
    extra = pd.DataFrame({"examinee": "new", "item": list("xxyy"), "rater": ["R0", "R1"] * 2, "score": 4})
    key = Candidates.of(read_ratings(pd.concat([work[0], extra])), "x").surest(600).set_index("paper")
    assert key.at["new", "true_score"] == "3"


def test_a_paper_that_a_leader_scored_otherwise_is_not_offered(found, work):
    best = found.surest(1).set_index("true_score").at["3", "paper"]
    backread = pd.DataFrame({"examinee": [best], "item": "x", "rater": "Leader", "score": 4, "read": "backread"})
    assert best not in set(Candidates.of(read_ratings(pd.concat([work[0], backread])), "x").surest(600)["paper"])


def test_a_practice_set_straddles_its_boundary_with_papers_new_to_the_rater(found, work):
    rater = work[0].loc[work[0]["examinee"] == found.practice(2)["paper"][0], "rater"].iloc[0]
    key = found.practice(2, 10, rater)
    assert key["true_score"].value_counts().to_dict() == {"3": 5, "4": 5}
    assert key["chance"].between(0.85, 0.95).all()
    assert not set(key["paper"]) & set(work[0].loc[work[0]["rater"] == rater, "examinee"])


def test_the_downloaded_key_marks_a_room(found):
    key = with_other_traits(found.surest(2), found.responses.ratings)
    scores = key[["paper", "item"]].assign(score=key["true_score"])
    room = pd.concat([scores.assign(trainee="A"), scores.assign(trainee="B", score=3)])
    files = [
        Upload(name, csv_bytes(table, for_excel=True)) for name, table in [("key.csv", key[KEY]), ("room.csv", room)]
    ]
    results = qualification(read_ratings(files)).set_index(["rater", "item"])
    assert results.loc["A", ["papers", "matched"]].to_numpy().tolist() == [[10, 10], [len(key) - 10] * 2]
    assert set(results.loc["B", "outcome"]) == {"not_yet"}


def test_single_reads_offer_nothing(work):
    found = Candidates.of(read_ratings(work[0].drop_duplicates(["examinee", "item"])), "x")
    assert (len(found.surest()), len(found.on_boundaries()), len(found.practice(0)), found.most_split()) == (
        0,
        0,
        0,
        None,
    )


@pytest.mark.slow
def test_weak_boundaries_are_found_in_scoring_and_in_training(work, review_of):
    table = work[0].query("item == 'x' and rater not in ('R0', 'R1')")
    table = table.assign(score=table["score"].mask(table["rater"].isin(["R5", "R6"]) & (table["score"] == 2), 3))
    review = review_of(table)
    assert weakest_in_scoring(review, "x", "R5") == Candidates.of(review.fit.ratings, "x").most_split() == 1
    rows = {"rater": list("AAABBBCCC"), "examinee": list("pqr") * 3, "score": list("244245345"), "item": "x"}
    room = training_room(read_ratings(pd.DataFrame(rows).assign(true_score=list("235") * 3)))
    assert [weakest_in_training(room, "x", rater) for rater in (None, "B", "nobody")] == [1, 1, None]
