"""An export that lacks one of the project's columns, or has one that the project lacks."""

import shlex

import pandas as pd
import pytest

from dashboard.commands.main import main
from hrm_engine.projects import Matching, Project, Unmatched
from hrm_engine.projects.merge import corrections
from hrm_engine.ratings import read_tidy

WHOLE = pd.DataFrame(
    {"examinee": list("aabb"), "rater": ["Ann", "Bob"] * 2, "score": [1, 2, 3, 2], "item": "essay"}
    | {"time": "2026-03-02", "read": ["first", "second"] * 2, "attempt": 1, "team": "North"}
)
LIVE = WHOLE.drop(columns="attempt")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "p.raterscope")


@pytest.mark.parametrize("in_export", [True, False], ids=["export lacks it", "project lacks it"])
@pytest.mark.parametrize("column", ["item", "time", "read"])
@pytest.mark.slow
def test_it_is_asked_about_and_then_counted_once(project, column, in_export):
    first, second = (LIVE, LIVE.drop(columns=column))[:: 1 if in_export else -1]
    project.add(read_tidy(first))
    before, export = project.ratings().table, read_tidy(second.assign(score=[1, 2, 3, 3]))
    with pytest.raises(Unmatched) as question:
        project.add(export)
    same, apart = question.value.choices.values()
    added = project.add(export, matching=same)
    ratings = project.ratings()
    assert ratings.table["score"].tolist() == [1, 2, 3, 3] and len(corrections(ratings)) == 1
    assert list(ratings.scales) == ["essay"] and ratings.table[["time", "read"]].notna().all(axis=None)
    assert project.add(export) is None
    project.undo(added)
    pd.testing.assert_frame_equal(project.ratings().table, before)
    project.add(export, matching=apart)
    assert len(project.ratings()) == 8


def test_training_is_matched_with_training_and_never_with_live_scoring(project):
    project.add(read_tidy(WHOLE))
    with pytest.raises(Unmatched, match="no attempts"):
        project.add(read_tidy(LIVE))
    project.add(read_tidy(LIVE.assign(examinee=list("ccdd"))))
    project.add(read_tidy(LIVE))
    assert len(project.ratings()) == 12


def test_new_ratings_without_times_are_asked_about_too(project):
    project.add(read_tidy(LIVE))
    export = read_tidy(LIVE.assign(examinee=list("ccdd")).drop(columns="time"))
    with pytest.raises(Unmatched, match="no day's review"):
        project.add(export)
    assert project.add(export, matching=Matching(same=False)) == 2


def test_a_rating_keeps_the_team_and_true_score_that_a_later_export_leaves_out(project):
    papers = LIVE.drop(columns="read")
    project.add(read_tidy(papers.assign(true_score=[1, 1, 3, 3])))
    project.add(read_tidy(papers.drop(columns="team").assign(score=[1, 2, 3, 3])))
    table = project.ratings().table
    assert table[["score", "team", "true_score"]].to_numpy().tolist() == [
        [score, "North", true] for score, true in ((1, 1), (2, 1), (3, 3), (3, 3))
    ]


def test_the_command_prints_the_options_that_answer(project, tmp_path, capsys):
    project.add(read_tidy(LIVE.assign(item="long essay")))
    LIVE.drop(columns=["item", "time"]).to_csv(tmp_path / "bare.csv", index=False)
    command, answer = ["add", str(project.path), str(tmp_path / "bare.csv")], []
    for _ in range(2):
        assert main([*command, *answer]) == 2
        answer = shlex.split(capsys.readouterr().err.splitlines()[1])
    assert main([*command, *answer]) == 0 and "4 already there" in capsys.readouterr().out
