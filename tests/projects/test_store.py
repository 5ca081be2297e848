import sqlite3
import stat
from contextlib import closing

import pandas as pd
import pytest

from dashboard.commands.main import main
from hrm_engine import InputError, Settings, read_ratings
from hrm_engine.drift.simulate import Window, simulate_window
from hrm_engine.projects import Note, Project, named_project, saved_projects
from hrm_engine.projects.database import FORMAT
from hrm_engine.projects.merge import corrections
from hrm_engine.ratings import Upload, read_tidy

HEADER = "examinee,rater,score,time\n"
MONDAY = "e1,Ann,3,2026-03-02\ne1,Bob,2,2026-03-02\ne2,Ann,4,2026-03-02\ne2,Bob,1,2026-03-02\n"
TUESDAY = "e3,Ann,2,2026-03-03\ne3,Bob,2,2026-03-03\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("RATERSCOPE_PROJECTS", str(tmp_path / "projects"))
    return tmp_path / "projects"


@pytest.fixture
def project():
    project = named_project("Spring")
    project.add(export(MONDAY))
    return project


def export(rows):
    return read_tidy(Upload("export.csv", (HEADER + rows).encode()))


def scores(project):
    table = project.ratings().table
    return {(row.examinee, row.rater): row.score for row in table.itertuples()}


@pytest.mark.slow
@pytest.mark.parametrize("cumulative", [False, True])
def test_daily_imports_give_the_ratings_of_one_export(cumulative):
    whole = simulate_window(Window(days=5, raters=5, ratings=16, validity_papers=1, team_size=3))
    whole["score"] = whole["score"].astype(str).mask(whole.index % 97 == 0, "B")
    project = named_project("Window")
    for day in range(1, 6):
        project.add(read_tidy(whole[whole["time"].between(1 if cumulative else day, day)]))
    daily, once = project.ratings(), read_ratings(whole)
    assert len(once.excluded) and daily.scales == once.scales
    for name in ("table", "excluded"):
        one, other = (getattr(side, name).drop(columns=["source", "row"]).astype(str) for side in (daily, once))
        pd.testing.assert_frame_equal(*(side.sort_values(list(side), ignore_index=True) for side in (one, other)))


def test_a_correction_is_listed_and_can_be_undone(project):
    before = project.state().revision
    second = project.add(export(MONDAY.replace("e1,Ann,3", "e1,Ann,2") + TUESDAY))
    ratings = project.ratings()
    assert corrections(ratings).to_numpy().tolist() == [
        ["e1", "overall", "Ann", "3", "1: export.csv", "2", "2: export.csv"]
    ]
    counts = project.imports(ratings)[["rows", "used", "repeated", "left_out", "corrected"]]
    assert counts.to_numpy().tolist() == [[4, 3, 0, 1, 0], [6, 3, 3, 0, 1]]
    assert project.state().revision != before
    project.undo(second)
    assert scores(project)["e1", "Ann"] == 3
    assert project.state().revision == before


def test_a_time_written_another_way_is_the_same_rating(project):
    project.add(export("e1,Ann,3,2026-03-02 00:00\ne2,Ann,2,2026-03-02 00:00\n"))
    assert len(project.ratings()) == 4
    assert len(corrections(project.ratings())) == 1


def test_the_last_export_again_adds_nothing(project):
    assert project.add(export(MONDAY)) is None
    assert len(project.imports()) == 1


def test_a_refused_import_changes_nothing(project):
    content = project.path.read_bytes()
    with pytest.raises(InputError, match="dates throughout"):
        project.add(export("e9,Ann,3,7\n"), Settings(prior="paper"))
    assert project.path.read_bytes() == content


def test_a_refused_first_import_leaves_no_file(folder):
    with pytest.raises(InputError):
        named_project("New").add(export("e1,Ann,B,1\n"))
    assert not folder.exists()


def test_only_its_owner_can_read_a_project(project):
    assert stat.S_IMODE(project.path.stat().st_mode) == 0o600
    assert stat.S_IMODE(project.path.parent.stat().st_mode) == 0o700


def test_what_is_removed_leaves_no_trace(project, folder):
    project.add_note(Note(rater="Ann", action="Coached", text="a private remark"))
    assert b"a private remark" in project.path.read_bytes()
    project.remove_note(1)
    assert b"a private remark" not in project.path.read_bytes()
    project.delete()
    assert not list(folder.iterdir())
    with pytest.raises(InputError, match="deleted"):
        project.add_note(Note(rater="Ann", action="Coached"))


def test_two_people_changing_different_settings_both_stand(project):
    seen = project.settings()
    project.change_settings(seen, seen.replace(prior="paper", classes=3))
    project.change_settings(seen, seen.replace(merge={"ann": "Ann"}))
    project.change_settings(seen.replace(classes=3), seen)
    assert project.settings() == Settings(prior="paper", merge={"ann": "Ann"})


def test_a_newer_format_is_refused_by_name(project):
    with closing(sqlite3.connect(project.path)) as connection:
        connection.execute(f"PRAGMA user_version = {FORMAT + 1}")
    for use in (project.ratings, project.delete, lambda: project.add(export(TUESDAY))):
        with pytest.raises(InputError, match=f"'Spring.raterscope' has project format {FORMAT + 1}"):
            use()


@pytest.mark.parametrize("name", ["../x", "a/b", "..", "50%25", "C:\\x", "=1+1", "<b>x</b>", "Été 2026", "a?mode=ro"])
def test_any_name_stays_in_the_folder_and_comes_back(name, folder):
    named_project(name).add(export(MONDAY))
    assert [(one.name, one.path.parent) for one in saved_projects()] == [(name, folder)]


def test_swapped_arguments_harm_nothing(project, tmp_path, capsys):
    ratings = tmp_path / "ratings.csv"
    ratings.write_text(HEADER + TUESDAY)
    assert main(["add", str(ratings), str(project.path)]) == 2
    assert main(["add", str(ratings), str(ratings)]) == 2
    assert "ratings.csv" in capsys.readouterr().err
    assert ratings.read_text() == HEADER + TUESDAY


def add(tmp_path, rows, *options, project="Nightly"):
    (tmp_path / "export.csv").write_text(HEADER + rows)
    return main(["add", project, str(tmp_path / "export.csv"), *options])


def test_the_command_keeps_its_options_until_the_last_import_that_gave_them_is_undone(tmp_path, capsys):
    project = named_project("Nightly")
    assert add(tmp_path, MONDAY + "e9,Ann,5,2026-03-02\n") == add(tmp_path, TUESDAY, "--scale", "1-4") == 0
    assert "Import 2: 2 ratings read, 2 used" in capsys.readouterr().out and len(project.ratings()) == 6
    assert add(tmp_path, "e4,Ann,2,2026-03-04\n", "--scale", "1-4") == main(["add", "Nightly", "--undo", "2"]) == 0
    assert project.settings().scale == (1, 4)
    assert [main(["add", "Nightly", "--undo", "3"]) for _ in range(2)] == [0, 2]
    assert (project.settings(), len(project.ratings())) == (Settings(), 5)


def test_a_nightly_job_resets_nothing_that_a_leader_chose(project, tmp_path):
    project.change_settings(Settings(), Settings(leave_out=("Cy",), prior="paper", link="probit"))
    (tmp_path / "job.toml").write_text('codes = ["9"]')
    options = ("--settings", str(tmp_path / "job.toml"), "--leave-out", "Di", "--link", "logit")
    assert add(tmp_path, TUESDAY, *options, project="Spring") == 0
    assert project.settings() == Settings(leave_out=("Cy", "Di"), prior="paper", codes=("9",))


def test_a_slash_in_a_name_makes_no_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kept").mkdir()
    assert add(tmp_path, MONDAY, project="Essays 2025/26") == add(tmp_path, MONDAY, project="kept/spring") == 0
    assert [one.name for one in saved_projects()] == ["Essays 2025/26"]
    assert (tmp_path / "kept/spring").is_file() and not (tmp_path / "Essays 2025").exists()


@pytest.mark.parametrize("slip", ["55", "three?", "NA", ""])
def test_a_correction_that_is_no_score_leaves_the_old_one(project, slip):
    project.add(export(f"e1,Ann,{slip},2026-03-02\n" + TUESDAY))
    assert scores(project)["e1", "Ann"] == 3 and corrections(project.ratings()).empty
    assert project.imports(project.ratings())["left_out"].tolist() == [0, 1]


@pytest.mark.parametrize("kept", [0, 10, 5000])
def test_a_damaged_project_can_be_deleted_but_no_other_file(project, tmp_path, kept):
    project.path.write_bytes(project.path.read_bytes()[:kept] + b"?" * 200)
    other = tmp_path / "notes.txt"
    other.write_bytes(project.path.read_bytes())
    with pytest.raises(InputError, match="cannot be used as a project"):
        Project(other).delete()
    project.delete()
    assert other.exists() and not project.path.exists()


def test_typed_scores_are_revised_in_place(project):
    def typing(*given):
        def change(before):
            seen.append(None if before is None else before["score"].tolist())
            rows = {"examinee": "P1", "rater": ["Ann", "Bob"], "score": given, "attempt": 1}
            return read_tidy(pd.DataFrame(rows)) if given else None

        project.revise("Attempt 1", change)
        return project.imports()["id"].tolist(), len(project.ratings()), len(project.state().events)

    seen = []
    assert [typing(1, 2), typing(1, 3), typing(1, 3), typing()] == [([1, 2], 6, 2), *[([1, 2], 6, 3)] * 2, ([1], 4, 2)]
    assert seen == [None, ["1", "2"], ["1", "3"], ["1", "3"]] and project.export("Attempt 1") is None


def test_a_folder_is_no_project(tmp_path):
    (path := tmp_path / "essays.raterscope").mkdir()
    with pytest.raises(InputError, match="There is no project at"):
        Project(path).ratings()
