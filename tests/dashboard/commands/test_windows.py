"""What Windows, its network drives and a full disk do, by simulation."""

import argparse
import errno
import io
import os
import re
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest
from packaging.requirements import Requirement

from dashboard.commands import output
from dashboard.commands.main import main
from hrm_engine import InputError
from hrm_engine.projects.database import address

ROOT = Path(__file__).parents[3]
OLD = {"report.html": b"old", "tables.xlsx": b"old", "sheets/Ann.html": b"a sheet", "sheets/mine.html": b"my own"}
NEW = {"report.html": b"new", "tables.xlsx": b"new", "sheets/K7X.html": b"a sheet"}
SHEETS = {"sheets/*.html": lambda content: content == b"a sheet"}


@pytest.fixture
def results(tmp_path):
    output.write(tmp_path, OLD.items())
    return tmp_path


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.filterwarnings("ignore:pathlib.PurePath.as_uri")  # no WindowsPath can be made off Windows
def test_sqlite_takes_the_address_of_a_project_on_a_share(tmp_path):
    """Linux reads //tmp/folder as /tmp/folder, so the server here is the first folder of a local path."""
    path = tmp_path / "Essays #1 50%.raterscope"
    path.touch()
    share = PureWindowsPath(f"/{path}")
    with pytest.raises(sqlite3.OperationalError, match="authority"):
        sqlite3.connect(share.as_uri(), uri=True)
    with closing(sqlite3.connect(address(share), uri=True)) as connection:
        connection.execute("CREATE TABLE written (x)")
    assert path.stat().st_size
    assert address(PureWindowsPath(r"C:\My work\a.raterscope")) == "file:///C:/My%20work/a.raterscope?mode=rw"


def test_results_are_not_made_in_a_folder_for_their_owner_alone(tmp_path, monkeypatch):
    """On Windows, mode 700 gives a folder an access list that its files keep when they are moved."""
    modes, mkdir = [], os.mkdir
    monkeypatch.setattr(os, "mkdir", lambda path, mode=0o777: (modes.append(mode), mkdir(path, mode)))
    output.write(tmp_path / "out", NEW.items())
    assert set(modes) == {0o777} and contents(tmp_path / "out") == NEW


@pytest.mark.parametrize("name", ["report.html", "tables.xlsx", "Ann.html"])
def test_a_result_that_is_open_in_excel_leaves_all_the_old_ones(results, monkeypatch, name):
    def replace(source, target):
        if name in (source.name, Path(target).name):
            raise PermissionError(errno.EACCES, "it is being used by another process", str(source), None, str(target))
        return moved(source, target)

    moved = Path.replace
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(InputError, match=f"{name}' cannot be written.*Nothing was changed. Close it"):
        output.write(results, NEW.items(), SHEETS)
    assert contents(results) == OLD


def test_a_folder_in_a_results_place_is_not_removed(results):
    with pytest.raises(InputError, match="a folder has that name"):
        output.write(results, {"report.html": b"new", "sheets": b"new"}.items())
    assert contents(results) == OLD


def test_inode_numbers_of_zero_neither_refuse_a_second_run_nor_keep_old_sheets(results, monkeypatch, tmp_path_factory):
    ratings, stat = tmp_path_factory.mktemp("input") / "ratings.csv", os.stat
    ratings.touch()

    def unnumbered(*arguments, **options):
        mode, _, *rest = stat(*arguments, **options)
        return os.stat_result((mode, 0, *rest))

    monkeypatch.setattr(os, "stat", unnumbered)
    assert ratings.samefile(results / "report.html")
    output.check(argparse.Namespace(out=results, paths=[ratings], settings=None), NEW)
    with pytest.raises(InputError, match="replace the input"):
        output.check(argparse.Namespace(out=results, paths=[results / "sheets/../tables.xlsx"], settings=None), NEW)
    output.write(results, NEW.items(), SHEETS)
    assert contents(results) == NEW | {"sheets/mine.html": b"my own"}


def test_a_log_in_cp1252_takes_any_name(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("examinee,rater,score\n1,Ann,1\n1,Bob,2\n")
    log = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr("sys.stdout", log)
    assert main(["add", str(tmp_path / "Michał é.raterscope"), str(tmp_path / "a.csv")]) == 0
    assert "Micha\\u0142 é" in log.buffer.getvalue().decode("cp1252")


@pytest.mark.slow
@pytest.mark.parametrize(
    "place", ["pathlib.Path.open", "dashboard.reports.bundle.report_html", "dashboard.reports.workbook._rows"]
)
def test_a_full_disk_under_report_gives_one_message(results, monkeypatch, capsys, place):
    def full(target, *arguments, really_open=Path.open, **options):
        if isinstance(target, Path) and "wb" not in arguments:
            return really_open(target, *arguments, **options)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(place, full)
    assert main(["report", str(ROOT / "assets/template.csv"), "--out", str(results)]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert "No space left" in message and contents(results) == OLD


@pytest.mark.parametrize("command", ["fit", "report"])
@pytest.mark.parametrize("name", ["ratings.csv", "essays.raterscope"])
def test_a_folder_that_cannot_be_entered_gives_one_message(tmp_path, locked, capsys, command, name):
    assert main([command, str(locked / name), "--out", str(tmp_path)]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert name in message and "Permission denied" in message


def test_progress_shows_on_a_terminal_and_not_in_a_log(monkeypatch):
    ticks = iter(range(1000))
    monkeypatch.setattr("tqdm.std.time", lambda: next(ticks))
    for terminal in (True, False):
        monkeypatch.setattr("sys.stderr", stream := io.StringIO())
        stream.isatty = lambda: terminal  # noqa: B023
        with output.progress() as progress:
            progress(0.5, "Fitting")
        assert bool(re.search("50%.*Fitting", stream.getvalue())) == bool(stream.getvalue()) == terminal


def test_the_readme_has_commands_that_powershell_5_can_run():
    blocks = "".join(re.findall(r"```powershell\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL))
    assert r"Scripts\raterscope" in blocks and not re.search(r"&&|\|\||/bin/|python3|ctivate", blocks)


@pytest.mark.parametrize(("machine", "newest"), [("x86_64", False), ("arm64", True)])
def test_an_intel_mac_gets_a_cryptography_that_has_a_wheel(machine, newest):
    declared = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    mac = {"sys_platform": "darwin", "platform_machine": machine}
    limits = [one.specifier for one in declared if one.name == "cryptography" and one.marker.evaluate(mac)]
    assert all("49.0.0" in limit for limit in limits) == newest
