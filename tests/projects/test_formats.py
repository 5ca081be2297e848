"""Users keep their projects for years. Never rewrite a stored file to make this pass: migrate on opening instead."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from hrm_engine import InputError
from hrm_engine.projects import Note, Project
from hrm_engine.projects.database import FORMAT
from hrm_engine.projects.merge import corrections
from hrm_engine.ratings import read_tidy


@pytest.fixture(params=range(1, FORMAT + 1))
def project(request, tmp_path):
    return stored(request.param, tmp_path)


def test_a_stored_project_opens(project):
    ratings, settings = project.ratings(), project.settings()
    assert (settings.scale, settings.merge, settings.prior, settings.drift_size) == ((1, 5), {"r2": "R2"}, "paper", 0.3)
    assert ratings.table[["examinee", "rater", "level", "engine", "true_level"]].to_numpy().tolist() == [
        ["8", "M", 0, True, -1],
        ["8", "R2", 0, False, -1],
        ["007", "R1", 3, False, -1],
        ["007", "R2", 1, False, -1],
        ["V1", "R1", 3, False, 4],
    ]
    second = ratings.table.loc[3, ["read", "time", "team", "group", "source", "row"]].tolist()
    assert second == ["second", pd.Timestamp("2026-03-02 10:00"), "Süd", "a", "1: monday.csv", 3]
    assert sorted(ratings.excluded["value"]) == ["3", "B"]
    assert corrections(ratings)[["old", "new", "new_source"]].to_numpy().tolist() == [["3", "4", "3: tuesday.csv"]]
    assert project.notes()[["rater", "effect", "action", "done", "text", "author"]].to_numpy().tolist() == [
        ["R1", "lenient", "Coached", "2026-03-02", "Went over the 3 | 4 anchors.", "leader@example.org"]
    ]


def test_a_stored_project_can_be_added_to(project):
    export = pd.DataFrame({"examinee": ["9"], "item": "essay", "rater": "r2", "score": 5, "time": "2026-03-04"})
    assert project.add(read_tidy(export)) > 3
    project.add_note(Note(rater="R2", action="Backread"))
    assert (len(project.ratings()), len(project.notes())) == (6, 2)


def stored(number, tmp_path):
    return Project(Path(shutil.copy(Path(__file__).with_name(f"format_{number}.raterscope"), tmp_path)))


def format_of(project):
    with closing(sqlite3.connect(project.path)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def test_format_1_is_left_alone_by_reading_and_migrated_whole_by_the_first_write(tmp_path):
    project = stored(1, tmp_path)
    content = project.path.read_bytes()
    table, settings, notes = project.ratings().table, project.settings(), project.notes()
    with pytest.raises(InputError, match="no import 9"):
        project.undo(9)
    assert (project.path.read_bytes(), project.state().events) == (content, [])
    project.change_settings(settings, settings.replace(codes=["8"]))
    assert (format_of(project), project.settings()) == (FORMAT, settings.replace(codes=["8"]))
    pd.testing.assert_frame_equal(project.ratings().table, table)
    pd.testing.assert_frame_equal(project.notes(), notes)


def test_format_2_knows_which_import_brought_a_setting(tmp_path):
    project = stored(2, tmp_path)
    assert project.settings().codes == ("9", "8")
    project.undo(4)
    assert project.settings().codes == ("8",)


def test_times_that_format_1_stored_without_their_offsets_are_the_same_ratings(tmp_path):
    project, times = Project(tmp_path / "p.raterscope"), [f"2026-03-{day} 09:00:00" for day in ("02", "11", "12")]
    export = pd.DataFrame({"examinee": list("abc"), "rater": "Ann", "score": [1, 2, 3], "time": times})
    project.add(read_tidy(export))
    project.add(read_tidy(export.assign(score=[2, 2, 3], time=export["time"] + ["-05:00", "-04:00", "-04:00"])))
    assert project.ratings().table["score"].tolist() == [2, 2, 3] and len(corrections(project.ratings())) == 1
