from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from dashboard.paths import SAMPLES
from hrm_engine import InputError, read_ratings
from hrm_engine.ratings import Upload
from hrm_engine.training.feedback import paper_table, score_counts, to_practise
from hrm_engine.training.luck import luck
from hrm_engine.training.qualifying import qualification, results, rule_sentence, standings
from hrm_engine.training.room import has_qualifying, is_session, training_room

KEY = "1234512345"


def sitting(scores, key=KEY, paper="P", **columns):
    """Rows from each trainee's scores as a string, in which a space is a paper left out."""
    rows = [
        {"examinee": f"{paper}{at + 1}", "rater": rater, "score": score, "true_score": key[at].strip() or None}
        for rater, own in scores.items()
        for at, score in enumerate(own)
        if score != " "
    ]
    return pd.DataFrame(rows).assign(**columns)


def read(*tables, **settings):
    return read_ratings(pd.concat(tables), **settings)


def outcomes(ratings):
    return qualification(ratings).groupby("rater")["outcome"].agg(" ".join).to_dict()


def statuses(ratings):
    room = training_room(ratings)
    return standings(room, results(room)).set_index("rater")["status"].to_dict()


@pytest.mark.slow
@given(st.integers(0, 2**32), st.integers(1, 100), st.sampled_from([None, 0, 1]), st.booleans(), st.integers(1, 3))
def test_any_room_agrees_with_a_plain_count(seed, percent, most_far, mean, tries):
    rng = np.random.default_rng(seed)
    top, traits, rows, expected = rng.integers(2, 8), "xyz"[: rng.integers(1, 4)], [], {}
    skill, taken = rng.uniform(0.2, 1, rng.integers(1, 7)), dict.fromkeys(range(7), 0)
    for attempt in range(1, rng.integers(2, 5)):
        length = int(rng.integers(2, 13))
        key = {trait: [1, top, *rng.integers(1, top + 1, length - 2)] for trait in traits}
        for person in (one for one in range(len(skill)) if one == 0 or rng.random() < 0.7):
            done = length if person == 0 or rng.random() < 0.7 else rng.integers(1, length + 1)
            taken[person] += 1
            matched, far = {}, {}
            for trait in traits:
                own = [k if rng.random() < skill[person] else rng.integers(1, top + 1) for k in key[trait][:done]]
                rows += [(attempt, f"T{person}", f"S{attempt}-{p}", trait, s, key[trait][p]) for p, s in enumerate(own)]
                gaps = [abs(score - true) for score, true in zip(own, key[trait], strict=False)]
                matched[trait], far[trait] = gaps.count(0), sum(gap > 1 for gap in gaps)

            def passes(together, matches=0, misses=0, matched=matched, far=far, length=length):
                share = Fraction(sum(matched[one] + matches for one in together), length * len(together))
                near = most_far is None or all(far[one] + misses <= most_far for one in together)
                return near and share >= Fraction(percent, 100)

            for trait in traits:
                together, left = traits if mean else trait, length - done
                outcome = "qualified" if passes(together, misses=left) else "unfinished"
                if taken[person] > tries or not passes(together, matches=left):
                    outcome = "not_yet"
                expected[f"T{person}", str(attempt), trait] = (length, matched[trait], outcome)
    table = pd.DataFrame(rows, columns=["attempt", "rater", "examinee", "item", "score", "true_score"])
    rule = {"target": percent / 100, "far_misses": most_far, "traits": "mean" if mean else "every", "attempts": tries}
    ratings = read_ratings(table.sample(frac=1, random_state=rng))
    found = qualification(ratings, **{f"qualifying_{name}": value for name, value in rule.items()})
    assert {row[:3]: row[3:6] for row in found.itertuples(index=False)} == expected


@pytest.mark.parametrize(
    ("case", "qualified", "unfinished"),
    [
        ("30", "123", 0),
        ("31", "123", 5),
        ("32", "12345678", 0),
        ("33", "12345678", 0),
        ("34", "12347", 0),
        ("35", "12347", 0),
        ("36", "12345", 0),
    ],
)
def test_the_cases_that_went_wrong(shared, case, qualified, unfinished):
    key = {"*": {f"Paper {at}": true for at, true in enumerate("1234532435", 1)}} if case == "36" else {}
    room = training_room(read_ratings(next((shared / "cases").glob(f"{case}_*")), key=key))
    found = results(room)
    people = standings(room, found)
    assert (len(people), set(found["papers"])) == (8, {10})
    assert list(people.loc[people["may_start"], "rater"]) == [f"T{number}" for number in qualified]
    assert (people["outcome"] == "unfinished").sum() == unfinished
    assert list(people.loc[people["tries"] == 2, "rater"]) == (["T5", "T6", "T8"] if case == "32" else [])


def test_an_attempt_is_unfinished_only_while_the_papers_left_could_decide_it():
    ratings = read(sitting({"all": KEY, "began": "12", "enough": KEY[:7], "lost": "5555"}))
    assert outcomes(ratings) == {"all": "qualified", "began": "unfinished", "enough": "qualified", "lost": "not_yet"}
    assert qualification(ratings, qualifying_far_misses=0).set_index("rater").at["enough", "outcome"] == "unfinished"


def test_the_key_sets_the_length_though_nobody_has_reached_its_last_papers():
    scores = sitting({"A": "123", "B": "123"}).drop(columns="true_score")
    key = pd.DataFrame({"paper": [f"P{at}" for at in range(1, 11)], "true_score": list(KEY)})
    files = [Upload(f"{at}.csv", table.to_csv(index=False).encode()) for at, table in enumerate([scores, key])]
    assert statuses(read_ratings(files)) == dict.fromkeys("AB", "Unfinished: 7 scores still to give.")


def test_a_retake_of_the_same_set_is_as_long_as_the_set_and_a_shorter_set_is_not():
    first = sitting({"A": "5" * 10, "B": KEY}, attempt=1)
    assert outcomes(read(first, sitting({"A": "123"}, attempt=2)))["A"] == "not_yet unfinished"
    assert outcomes(read(first, sitting({"A": "321"}, "321", attempt=2)))["A"] == "not_yet qualified"


def test_parallel_sets_need_their_length_stated():
    both = sitting({"A": KEY}), sitting({"B": KEY}, paper="Q")
    assert set(outcomes(read(*both)).values()) == {"unfinished"}
    assert set(outcomes(read(*both, qualifying_papers=10)).values()) == {"qualified"}


def test_with_no_attempt_named_scoring_the_set_again_is_the_next_attempt():
    tables = sitting({"A": KEY}, time="2026-03-02 11:00"), sitting({"A": "5" * 10, "B": KEY}, time="2026-03-02 10:00")
    assert statuses(read(*tables)) == {"A": "Qualified at the second try.", "B": "Qualified at the first try."}


@pytest.mark.parametrize("by", ["day", "file"])
@pytest.mark.slow
def test_with_no_attempt_named_a_later_set_that_only_the_weaker_took_is_a_retake(by):
    def room(again):
        tables = sitting({"A": "5" * 10, "B": KEY, "C": KEY}), sitting(dict.fromkeys(again, KEY), paper="Q")
        if by == "day":
            return read(*(table.assign(time=f"2026-03-2{day} 10:00") for day, table in enumerate(tables)))
        files = [Upload(f"{at}.csv", table.to_csv(index=False).encode()) for at, table in enumerate(tables)]
        return read_ratings(files)

    assert outcomes(room("A")) == {"A": "not_yet qualified", "B": "qualified", "C": "qualified"}
    assert outcomes(room("AB")) == {"A": "not_yet", "B": "qualified", "C": "unfinished"}
    assert [len(training_room(room(again)).doubts()) for again in ("A", "AB")] == [0, 1]


def test_tries_are_the_trainees_own_and_those_past_the_limit_do_not_count():
    first = sitting({"A": "5" * 10, "B": KEY, "C": KEY}, attempt="Main")
    second = sitting({"A": KEY, "late": KEY}, paper="Q", attempt="Catch-up")
    found = statuses(read(first, second, qualifying_attempts=1))
    assert (found["A"], found["late"]) == ("Not qualified: no tries left.", "Qualified at the first try.")
    assert statuses(read(first, qualifying_attempts=2))["A"] == "Not yet qualified: 1 try left."


def test_traits_must_be_passed_in_one_attempt_unless_only_the_failed_one_is_taken_again():
    bad = "5" * 10
    first = sitting({"A": KEY, "B": KEY}, item="x", attempt=1), sitting({"A": bad}, item="y", attempt=1)
    x, y = (sitting({"A": own}, paper="Q", item=item, attempt=2) for item, own in [("x", bad), ("y", KEY)])
    assert statuses(read(*first, x, y)) == {
        "A": "Not yet qualified on x.",
        "B": "Unfinished on y: 10 scores still to give.",
    }
    assert statuses(read(*first, y))["A"] == "Qualified at the second try."


def test_trainees_on_different_prompts_owe_only_their_own():
    ratings = read(sitting({"A": KEY}, item="story"), sitting({"B": KEY}, item="letter"))
    assert outcomes(ratings) == {"A": "qualified", "B": "qualified"}


def test_a_code_is_an_answer_and_a_key_that_is_no_score_passes_nobody():
    found = qualification(read(sitting({"A": "1234B", "B": "1B342", "C": "12341"}, "1234B"))).set_index("rater")
    assert found[["papers", "scored", "matched"]].to_numpy().tolist() == [[5, 5, 5], [5, 5, 3], [5, 5, 4]]
    room = training_room(read(sitting({"A": "1234", "B": "1244"}, ["1", "2", "3", "4?"]), scale=(1, 4)))
    assert list(results(room)["outcome"]) == ["qualified", "unfinished"]
    assert room.doubts() == ["The key of 1 paper is not one score on the scale. Correct it."]


def test_one_stray_score_does_not_lower_the_pass_mark():
    room = training_room(read(sitting({"A": "123123", "B": "124124", "C": "123123"}, "123123")))
    assert rule_sentence(room) == "To qualify, match the key on 80% of a set's papers."


def test_validity_papers_in_live_scoring_are_no_qualifying_set():
    live = pd.read_csv(SAMPLES / "engines.csv", dtype=str)
    assert not has_qualifying(read(live))
    ratings = read(live, sitting({"R1": KEY, "R2": "5" * 10}, item="essay", attempt="1"))
    assert has_qualifying(ratings)
    assert not is_session(ratings)
    assert outcomes(ratings) == {"R1": "qualified", "R2": "not_yet"}


def test_no_key_and_a_setting_outside_the_rule_are_refused():
    with pytest.raises(InputError, match="no key"):
        qualification(read(sitting({"A": "12", "B": "13", "C": "14"}, "  ")))
    with pytest.raises(InputError, match="no part of the qualifying rule"):
        qualification(read(sitting({"A": KEY})), scale=(1, 9))


def test_papers_that_mislead_or_split_the_room_come_first_and_one_reader_is_never_most():
    room = training_room(read(sitting({"A": "12312", "B": "123 3", "C": "133", "D": "134"}, "12444")))
    papers = paper_table(room, "1")
    assert papers[["examinee", "advice"]].to_numpy().tolist() == [
        ["P3", "Most gave 3, not 4. Check the key, then teach this paper."],
        ["P2", "Split between 2 and 3. Discuss what makes it a 2."],
        ["P4", "One person read it and gave 1; the key is 4."],
        ["P5", "Two people read it and gave 2 and 3; the key is 4."],
        ["P1", ""],
    ]
    assert score_counts(room, papers[:2]).to_numpy().tolist() == [[0, 0, 3, 1], [0, 2, 2, 0]]


def test_without_a_key_the_room_is_still_shown():
    room = training_room(read(sitting({"A": "12", "B": "13", "C": "14"}, "  ")))
    assert not room.keyed
    assert list(paper_table(room, "1")["outcome"]) == ["split", "agreed"]


def test_the_boundary_to_practise_is_the_one_most_often_crossed():
    room = training_room(read(sitting({"high": "1244512445", "far": "1114511345", "both": "2134512345", "all": KEY})))
    assert to_practise(room).set_index("rater")[["between", "advice"]].T.to_dict("list") == {
        "high": ["3 and 4", "Go over what a 4 requires."],
        "far": ["1 and 2", "Go over what earns a 2."],
        "both": ["1 and 2", "Read a 1 and a 2 side by side."],
    }


def test_luck_is_the_binomial_of_the_sound_trainees_and_leaves_out_the_clearly_poor():
    room = training_room(read(sitting(dict.fromkeys("ABCD", "1244512245") | {"E": "5551155511"})))
    found = luck(room, results(room))
    # Leaning up, half of the misses that were low are mended, and a 5 cannot rise; leaning down, the same for a 1.
    poor = (0.8 + (0.2 + 0.1)) / 2
    assert found.sound_exact == pytest.approx(0.8)
    assert found.sound_fails == pytest.approx(binom.cdf(6, 10, 0.8), abs=0.01)  # four standard errors
    assert (found.poor_exact, found.poor_passes) == pytest.approx((poor, binom.sf(6, 10, poor)), abs=0.013)
    room = training_room(read(sitting({"A": KEY, "B": KEY})))
    assert luck(room, results(room)) is None
