import html
import io
import re
import zipfile
from datetime import date, datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from dashboard.commands.main import main
from dashboard.paths import SAMPLES
from dashboard.reports.bundle import Exports
from dashboard.reports.contents import review_tables
from dashboard.reports.methods import methods
from dashboard.reports.sheets import file_names
from dashboard.reports.spreadsheet import csv_bytes
from dashboard.reports.tables import TABLES
from dashboard.reports.workbook import workbook_bytes
from hrm_engine.monitoring.profile import standings

ROOM = pd.read_csv(SAMPLES / "training_room.csv")
AWKWARD = {"R2": "=1+1", "R5": "<b>x</b>", "R7": "![a](b)", "R9": "../x", "R11": "</script><i>"}
PRIVATE = ROOM.assign(
    rater="Secret" + ROOM["rater"] + "x", team="Secret" + ROOM["team"], examinee="Secret" + ROOM["examinee"].astype(str)
)


@pytest.fixture
def report(tmp_path, monkeypatch):
    """report(table, *options) runs the command, and returns its exit status."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))

    def run(table, *options):
        table.to_csv(tmp_path / "Secret.csv", index=False)
        return main(["report", str(tmp_path / "Secret.csv"), "--out", str(tmp_path / "out"), *options])

    return run


def shown(page):
    return html.unescape(re.sub(r"(?s)<script.*?</script>|<[^>]*>", " ", page))


@pytest.mark.slow
def test_awkward_names_stay_text_and_stay_inside_the_folder(report, tmp_path):
    assert report(ROOM.replace({"rater": AWKWARD})) == 0
    out = tmp_path / "out"
    assert {path.name for path in tmp_path.iterdir()} == {"Secret.csv", "out"}
    assert {path.name for path in out.iterdir()} == {"report.html", "tables.xlsx", "flagged_sheets.html", "sheets"}
    sheets = [shown(path.read_text()) for path in (out / "sheets").iterdir()]
    cells = [cell for sheet in openpyxl.load_workbook(out / "tables.xlsx") for row in sheet for cell in row]
    assert len(sheets) == 12 and not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    for name in AWKWARD.values():
        assert name in shown((out / "report.html").read_text())
        assert sum(name in sheet for sheet in sheets) == 1
        assert name in {cell.value for cell in cells}


def test_a_sheet_names_no_other_rater_and_no_team(review_of):
    review = review_of(PRIVATE, reference_raters=["SecretR1x", "SecretR3x"])
    with zipfile.ZipFile(io.BytesIO(Exports(review, "ratings", hidden=False).zipped_sheets())) as archive:
        found = {name: set(re.findall(r"Secret[RT]\w+", archive.read(name).decode())) for name in archive.namelist()}
    assert found == {f"sheets/{rater}.html": {rater} for rater in PRIVATE["rater"].unique()}


@pytest.mark.slow
def test_hidden_names_reach_no_file_and_an_earlier_runs_sheets_are_removed(report, tmp_path):
    left_out = PRIVATE.head(1).assign(rater="SecretCoder", score="B")
    table, out = pd.concat([PRIVATE, left_out]), tmp_path / "out"
    report(table)
    (out / "sheets" / "notes.html").write_text("mine")
    settings = tmp_path / "settings.toml"
    settings.write_text('reference_raters = ["SecretR1x"]')
    assert report(table, "--hide-names", "--cut", "3", "--settings", str(settings)) == 0
    with zipfile.ZipFile(out / "tables.xlsx") as book:
        contents = [book.read(name) for name in book.namelist()]
    contents += [path.name.encode() + path.read_bytes() for path in out.rglob("*.html")]
    assert not [content for content in contents if re.search(rb"Secret[A-Z0-9.]", content)]
    assert len(list((out / "sheets").iterdir())) == 13 and (out / "sheets" / "notes.html").read_text() == "mine"
    raters = pd.read_excel(out / "tables.xlsx", "raters", engine="calamine")["rater"]
    assert raters.is_monotonic_increasing


@pytest.mark.slow
def test_a_bad_cut_is_refused_and_writes_nothing(report, tmp_path, capsys):
    assert report(ROOM, "--cut", "50") == 2
    assert "runs from 1 to 5" in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_file_names_differ_on_any_file_system():
    raters = ["Ann", "ann", "ann (2)", "a/b", "a\\b", "a_b", "..", ".", "CON", "é", "e\u0301", "x" * 300, "x" * 301]
    names = list(file_names(raters).values())
    assert len({name.casefold().replace("e\u0301", "é") for name in names}) == len(raters)
    assert not [name for name in names if re.search(r"^\.|[/\\]|^CON\.", name) or len(name) > 120]


@pytest.mark.slow
def test_the_workbook_holds_every_table_whole(room):
    tables = review_tables(room, standings(room))
    book = pd.read_excel(io.BytesIO(workbook_bytes(tables)), None, engine="calamine")
    assert set(TABLES) < set(book) and book["contents"]["sheet"].tolist() == list(tables)
    for name, (_, rows) in tables.items():
        assert book[name].shape == rows.shape, name
        numbers = rows.select_dtypes("number").astype(float)
        np.testing.assert_array_equal(book[name][numbers.columns].astype(float), numbers, name)


def test_a_table_past_the_row_limit_goes_on_in_further_sheets():
    rows = pd.DataFrame(
        {"id": pd.Categorical(["007", "7", "=A1", "<r>x</r>", "e"]), "c": [1 / 3, np.inf, 2, -np.inf, 5]}
    )
    book = openpyxl.load_workbook(io.BytesIO(workbook_bytes({"long": ("", rows)}, sheet_rows=2)))
    assert book.sheetnames == ["contents", "long", "long 2", "long 3"]
    values = [row for sheet in book.worksheets[1:] for row in sheet.iter_rows(2, values_only=True)]
    assert values == [("007", 1 / 3), ("7", "inf"), ("=A1", 2), ("<r>x</r>", "-inf"), ("e", 5)]


def test_each_kind_of_cell_comes_back_from_the_workbook_as_it_was():
    rows = pd.DataFrame(
        {
            "text": [" a & b ", "bell\x07", "_x0041_", "two\r\nlines", None],
            "time": pd.to_datetime(["2026-03-01 09:30:15", None, "1999-12-31 00:00:00", None, None]),
            "whole": pd.array([1, None, -3, 10**12, 0], "Int64"),
            "true": [True, False, True, True, False],
            "any": pd.Series([1.5, "李", True, ("a",), None], dtype=object),
        }
    )
    content = workbook_bytes(
        {
            "none": ("", rows[:0]),
            "cells": ("", rows),
            "thirds": ("", pd.DataFrame([[1 / 3, 2 / 3, 2.5]], columns=list("abc"))),
        }
    )
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    assert list(zip(*book.get_sheet_by_name("cells").to_python()[1:], strict=True)) == [
        (" a & b ", "bell\x07", "_x0041_", "two\r\nlines", ""),
        (datetime(2026, 3, 1, 9, 30, 15), "", date(1999, 12, 31), "", ""),
        (1, "", -3, 10**12, 0),
        (True, False, True, True, False),
        (1.5, "李", True, "('a',)", ""),
    ]
    assert book.get_sheet_by_name("none").to_python() == [list(rows)]
    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True)
    assert book["cells"].calculate_dimension() == "A1:E6"
    assert [cell.number_format for cell in book["thirds"][2]] == ["0.000", "0.000", "General"]


def test_a_long_table_is_whole_in_both_forms():
    rows = pd.DataFrame({"id": np.arange(70_000).astype(str), "x": np.random.default_rng(0).normal(size=70_000)})
    rows.loc[40_000, ["id", "x"]] = 'a,"b"', np.nan
    written = pd.read_csv(io.BytesIO(csv_bytes(rows)), dtype=str).astype({"x": float})
    book = pd.read_excel(io.BytesIO(workbook_bytes({"a": ("", rows)})), "a", engine="calamine", dtype={"id": str})
    assert written.equals(rows) and book.equals(rows)


def test_the_methods_paragraph_follows_the_run(paper, review_of):
    assert "9,400 independent ratings of 2,350 examinees on 2 items by 54 human raters" in methods(paper)
    other = methods(review_of(ROOM, prior="paper", flag_probability=0.9))
    assert "Bayes constants" in other and "reached 0.9" in other and "partial credit" not in other
