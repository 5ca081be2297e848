import sqlite3
import stat
from contextlib import closing

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import settings as trials
from hypothesis import strategies as st

from dashboard.commands.main import main
from hrm_engine import InputError, Settings, read_ratings
from hrm_engine.drift.simulate import Change, Window, simulate_window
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


@pytest.mark.parametrize("cumulative", [False, True])
def test_fifteen_daily_imports_give_the_tables_of_one(tmp_path, cumulative):
    whole = simulate_window(Window(raters=5, ratings=16, changes={0: Change(8, shift=1.2)}, validity_papers=1))
    whole["score"] = whole["score"].astype(str).mask(whole.index % 97 == 0, "B")
    whole.to_csv(tmp_path / "whole.csv", index=False)
    for day in range(1, 16):
        whole[whole["time"].between(1 if cumulative else day, day)].to_csv(tmp_path / "day.csv", index=False)
        assert main(["add", "Window", str(tmp_path / "day.csv")]) == 0
    for name, source in (("daily", named_project("Window").path), ("once", tmp_path / "whole.csv")):
        assert main(["fit", str(source), "--out", str(tmp_path / name)]) == 0
    tables = sorted(path.name for path in (tmp_path / "once").glob("*.csv"))
    assert {"raters.csv", "flags.csv", "excluded.csv"} <= set(tables)
    for name in tables:
        daily, once = (pd.read_csv(tmp_path / side / name) for side in ("daily", "once"))
        where = ["source", "row"] if name == "excluded.csv" else []
        pd.testing.assert_frame_equal(daily.drop(columns=where), once.drop(columns=where), obj=name)
    assert "drift" in set(pd.read_csv(tmp_path / "daily" / "flags.csv")["effect"])


ROWS = st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("XY"), st.integers(1, 3)), min_size=1, max_size=6)


@trials(max_examples=15)
@given(st.lists(ROWS, min_size=1, max_size=4), st.data())
def test_the_last_export_to_mention_a_rating_decides_it_even_after_an_undo(tmp_path_factory, exports, data):
    project, settings = Project(tmp_path_factory.mktemp("p") / "p.raterscope"), Settings(scale=(1, 3))
    project.add(export("z,X,1,1\nz,Y,2,1\n"), settings)
    kept = {}
    for number, rows in enumerate(exports):
        lines = "".join(f"{essay},{rater},{score},1\n" for essay, rater, score in rows)
        kept[project.add(read_tidy(Upload(f"{number}.csv", (HEADER + lines).encode())))] = rows
    if data.draw(st.booleans()):
        project.undo(undone := data.draw(st.sampled_from(list(kept))))
        del kept[undone]
    said = {("z", "X"): {1}, ("z", "Y"): {2}}
    for rows in kept.values():
        said |= {row[:2]: {other[2] for other in rows if other[:2] == row[:2]} for row in rows}
    assert scores(project) == {key: min(values) for key, values in said.items() if len(values) == 1}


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


def test_the_command_keeps_its_options_for_the_next_night(tmp_path, capsys):
    for name, rows in (("monday", MONDAY), ("tuesday", TUESDAY)):
        (tmp_path / f"{name}.csv").write_text(HEADER + rows)
    assert main(["add", "Nightly", str(tmp_path / "monday.csv"), "--scale", "0-6"]) == 0
    assert main(["add", "Nightly", str(tmp_path / "tuesday.csv")]) == 0
    assert "Import 2: 2 ratings read, 2 used" in capsys.readouterr().out
    expected = read_ratings(Upload("all.csv", (HEADER + MONDAY + TUESDAY).encode()), scale=(0, 6))
    assert named_project("Nightly").ratings().scales == expected.scales
    assert main(["add", "Nightly", "--undo", "2"]) == 0
    assert main(["add", "Nightly", "--undo", "2"]) == 2
    assert len(named_project("Nightly").ratings()) == 4
