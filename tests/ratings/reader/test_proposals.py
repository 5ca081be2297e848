"""Kinds of export that a guess would misread: each loads rightly, or is asked about with the right reading offered."""

import numpy as np
import pandas as pd
import pytest

from hrm_engine.errors import InputError
from hrm_engine.ratings import Ambiguity, receipt
from hrm_engine.settings import Settings

RNG = np.random.default_rng(3)
WORK, JUDGE = np.repeat(np.arange(24), 4), np.tile(np.arange(4), 24)
QUALITY = RNG.normal(3, 1, 24)
SCORES = np.clip(np.round(QUALITY[WORK] + RNG.normal(0, 0.6, (8, 96))), 1, 5).astype(int)
MATRIX = SCORES[0].reshape(24, 4)
WHAT, WHO = [f"w{at}" for at in WORK], [f"j{at}" for at in JUDGE]
STAMPS = [f"2026-05-04 10:{at // 60:02}:{at % 60:02}" for at in range(96)]


def table(**columns):
    return pd.DataFrame(columns)


def wide(names, **columns):
    return table(**columns).join(pd.DataFrame(MATRIX, columns=names), how="right")


def shape(ratings):
    """Raters, of whom engines, examinees, items and ratings."""
    engines = ratings.table["rater"][ratings.table["engine"]].nunique()
    return len(ratings.labels("rater")), engines, len(ratings.labels("examinee")), len(ratings.scales), len(ratings)


LOADS = {
    "stations": (table(candidate=WHAT, station=JUDGE, examiner=WHO, score=SCORES[0]), (4, 0, 24, 4, 96)),
    "a prompt each": (table(examinee=WHAT, prompt=WORK % 2, trait="x", rater=WHO, score=SCORES[0]), (4, 0, 24, 2, 96)),
    "an item's number and name": (
        table(examinee=WHAT, item=WORK % 2, question=np.where(WORK % 2, "Why", "How"), rater=WHO, score=SCORES[0]),
        (4, 0, 24, 2, 96),
    ),
    "language models": (wide(["Ann", "GPT-4.1", "claude-sonnet-4", "Qwen2.5-72B"], id=WHAT[::4]), (4, 3, 24, 1, 96)),
    "people named like keywords": (
        wide(["Max Roth", "Tim E", "Ai Sato", "Claude Final"], id=WHAT[::4]),
        (4, 0, 24, 1, 96),
    ),
    "first names like keywords": (wide(["Max", "Min", "Ai", "Mark"], student=WHAT[::4]), (4, 0, 24, 1, 96)),
    "a matrix of raters": (wide(["Judge 1", "Judge 2", "Judge 3", "Judge 4"]), (4, 0, 24, 1, 96)),
    "reads with no rater": (table(essay=WHAT, mark=SCORES[0]), (4, 0, 24, 1, 96)),
    "a row per trainee": (table(trainee=WHO[:4]).join(pd.DataFrame(MATRIX.T).add_prefix("Essay ")), (4, 0, 24, 1, 96)),
    "a cell that says TRUE": (table(essay=WHAT, x=WORK == 3, coder=WHO, y=SCORES[0]), (4, 0, 24, 1, 96)),
    "sliders": (table(clip=WHAT, rater=WHO, rating=SCORES[0] * 19 + WORK % 5), (4, 0, 24, 1, 96)),
    "numbers with words": (
        table(paper=WHAT, judge=WHO, a=[f"{x} star" for x in SCORES[0]], b=[f"Level ({x})" for x in SCORES[1]]),
        (4, 0, 24, 2, 192),
    ),
}
ASKS = {
    "a form": (table(Timestamp=STAMPS, Email=WHO, Entry=WHAT, Wit=SCORES[0], Pace=SCORES[1]), (4, 0, 24, 2, 192)),
    "a survey": (table(id=range(4)).join(pd.DataFrame(MATRIX.T).add_prefix("Film ")), (4, 0, 24, 1, 96)),
    "a participant who scores": (table(participant=JUDGE, image=WHAT, rating=SCORES[0]), (4, 0, 24, 1, 96)),
    "a task that is the examinee": (table(task=WHAT, worker=WHO, label=SCORES[0]), (4, 0, 24, 1, 96)),
    "an id that numbers the rows": (table(id=range(96), unit=WHAT, rater=WHO, score=SCORES[0]), (4, 0, 24, 1, 96)),
    "rooms": (
        table(candidate=WHAT, room=JUDGE, examiner=JUDGE * 2 + WORK % 2, score=SCORES[0]),
        (8, 0, 24, 4, 96),
    ),
    "a topic each": (
        table(student=WHAT, topic=np.where(WORK % 2, "a", "b"), rater=WHO, score=SCORES[0]),
        (4, 0, 24, 2, 96),
    ),
    "a teacher beside raters": (wide(list("ABCD"), pupil=WHAT[::4], teacher=WHO[:24]), (4, 0, 24, 1, 96)),
    "an examiner beside raters": (
        wide([f"Rater {x}" for x in "1234"], id=WHAT[::4], examiner=WHO[:24]),
        (4, 0, 24, 1, 96),
    ),
    "a name that is not the examinee's": (
        table(unit=WHAT, Name=[*WHO[1:], "j0"], rater=WHO, x=SCORES[0]),
        (4, 0, 24, 1, 96),
    ),
    "a subject who scores items": (table(subject=JUDGE, item=WHAT, rating=SCORES[0]), (4, 0, 24, 1, 96)),
    "a matrix of names": (wide(["Ann", "Bob", "Cy", "Di"]), (4, 0, 24, 1, 96)),
    "an engine in the first column": (wide(list("ABCD"), machine=QUALITY.clip(1, 5)), (5, 1, 24, 1, 120)),
    "a count beside sliders": (
        table(examinee=WHAT, rater=WHO, plays=1 + WORK * JUDGE % 3, a=SCORES[0] * 19 + WORK % 5, b=SCORES[1] * 19),
        (4, 0, 24, 2, 192),
    ),
    "a trait called task": (table(student=WHAT, rater=WHO, task=SCORES[0], lexis=SCORES[1]), (4, 0, 24, 2, 192)),
    "a name that a model has": (wide(["Ann", "Bob", "Claude", "Gemini"], id=WHAT[::4]), (4, 2, 24, 1, 96)),
    "papers and traits in a form": (
        table(Name=WHO[:4]).join(
            pd.DataFrame(MATRIX.T, columns=[f"Paper {at // 2} [{('Ideas', 'Voice')[at % 2]}]" for at in range(24)])
        ),
        (4, 0, 12, 2, 96),
    ),
}


@pytest.mark.parametrize("kind", LOADS)
def test_what_the_names_settle_loads_with_no_question(read, kind):
    frame, expected = LOADS[kind]
    assert shape(read(frame)) == expected


@pytest.mark.parametrize("kind", ASKS)
def test_a_guess_is_asked_about_once_and_the_right_reading_is_offered(read, answers, kind):
    frame, expected = ASKS[kind]
    with pytest.raises(Ambiguity):
        read(frame)
    assert expected in map(shape, answers(frame, most=1))


@pytest.mark.parametrize("name", ["Day", "Read", "Judge", "Table"])
def test_a_rater_whose_name_is_a_role_is_asked_about(read, answers, name):
    frame = wide(["Smith", "Jones", name, "Lee"], student=WHAT[::4])
    with pytest.raises(Ambiguity, match=f"'{name}' go with the scores"):
        read(frame)
    assert shape(next(answers(frame, most=1))) == (4, 0, 24, 1, 96)
    assert shape(read(frame.assign(**{name: np.arange(24) % 3 + 1})))[4] == 72


def test_the_question_gives_whole_readings_and_its_answer_holds_for_tomorrow(read):
    frame = ASKS["a form"][0]
    with pytest.raises(Ambiguity) as caught:
        read(frame.head(48))
    first = caught.value.choices[0]
    assert first.label == "4 raters ('Email') scored 12 examinees ('Entry') on 2 items ('Wit', 'Pace')"
    kept = Settings.from_toml(caught.value.settle(Settings(), first).to_toml().encode())
    assert shape(read(frame, settings=kept)) == (4, 0, 24, 2, 192)


def test_a_stated_layout_gives_way_to_an_export_that_names_every_role(read, long):
    assert len(read(long, layout="raters", columns={"Pupil": "examinee"})) == 400


def test_a_survey_tool_s_export_with_a_set_for_each_row(read, answers):
    shown = np.where((np.arange(8)[:, None] + np.arange(6)) % 2, SCORES[:, :6], np.nan)
    frame = table(ResponseId=WHAT[::12], coder=np.repeat(WHO[:4], 2), version_seen=[1, 2] * 4)
    frame = frame.join(pd.DataFrame(shown).add_prefix("text"))
    assert shape(next(answers(frame, most=1))) == (4, 0, 6, 1, 24)


def test_a_matrix_with_no_header_keeps_its_first_row(answers):
    text = pd.DataFrame(MATRIX[1:], columns=MATRIX[0])
    assert (4, 0, 24, 1, 96) in map(shape, answers(text, most=1))


def test_what_never_differs_for_an_examinee_is_no_score(answers):
    frame = table(rater=WHO, case=WORK, verdict=np.array(list("?xyzuv"))[SCORES[0]], tier=list("AAAABBBBCCCC") * 8)
    scales = {scale.labels for ratings in answers(frame) for scale in ratings.scales.values()}
    assert {frozenset(labels) for labels in scales} == {frozenset(frame["verdict"])}


def test_every_column_that_is_not_used_has_its_reason(read, long):
    frame = long.assign(status=["Approved", "Approved", "Approved", "Rejected"] * 100, time="soon", site="Leeds", x="")
    found = receipt(read(frame))
    assert "'status' marks 100 rows as 'Rejected'" in found.doubts[0]
    reasons = {"status": "name is not", "time": "neither numbers nor dates", "site": "never differs", "x": "empty"}
    for name, reason in reasons.items():
        assert any(note.startswith(f"Column '{name}' is not used") and reason in note for note in found.notes), name


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (table(id=WHAT, annotator=WHO, rating=[f'[{{"rating": {x}}}]' for x in SCORES[0]]), "nested JSON"),
        (table(id=WORK, annotations=[f'{{"by": {x}}}' for x in JUDGE], inner=JUDGE), "nested JSON"),
        (table(essay=WHAT, worker=WHO).join(pd.get_dummies(SCORES[0], prefix="Answer.q")), "one-hot"),
        (table(essay=[f"{9876543210123450 + 10 * (at // 9)}" for at in WORK], rater=WHO, score=SCORES[0]), "15 digits"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, frame, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read(frame)
    assert not isinstance(caught.value, Ambiguity)


def test_a_rater_who_is_said_to_be_a_person_is_no_engine(read):
    assert shape(read(LOADS["language models"][0], people=["GPT-4.1"]))[1] == 2
