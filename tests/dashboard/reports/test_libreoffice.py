"""Workbooks on their way out of a real spreadsheet program, and into it."""

import os
import shutil
import subprocess

import openpyxl
import pandas as pd
import pytest

from dashboard.commands.main import main
from hrm_engine import read_ratings

pytestmark = pytest.mark.slow
NAMES = ["=1+1", "007", "1-2", "+Ann", "@Bob", "Michał", "1E5", "FALSE"]
RATINGS = pd.DataFrame(
    [
        (f"{essay:04}", name, 1 + (essay + (essay * number) % 7 // 5) % 4, pd.Timestamp(2026, 3, 1 + essay % 3, 9, 30))
        for essay in range(20)
        for number, name in enumerate(NAMES)
    ],
    columns=["examinee", "rater", "score", "time"],
)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A folder with a user's workbook of ratings and with our own, both opened and saved by LibreOffice."""
    if not (shutil.which("soffice") and shutil.which("localc")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs LibreOffice Calc")
    folder = tmp_path_factory.mktemp("office")
    book = openpyxl.Workbook()
    book.active.append(list(RATINGS))
    for row, (examinee, rater, score, time) in enumerate(RATINGS.itertuples(index=False), 2):
        book.active.append([examinee, rater, f"={score - 1}+1", time])  # only LibreOffice works the score out
        book.active.cell(row, 2).data_type = "s"
    book.save(folder / "ratings.xlsx")
    RATINGS.to_csv(folder / "ratings.csv", index=False)
    assert main(["report", str(folder / "ratings.csv"), "--out", str(folder)]) == 0
    office = ["soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless", "--outdir", "saved"]
    for kind, files in (("xlsx", ["ratings.xlsx", "tables.xlsx"]), ("xls", ["ratings.xlsx"])):
        command = [*office[:3], "--convert-to", kind, *office[3:], *files]
        subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=300)
    return folder / "saved"


@pytest.mark.parametrize("name", ["ratings.xlsx", "ratings.xls"])
def test_a_workbook_that_libreoffice_saved_reads_rightly(saved, name):
    read = read_ratings(saved / name).table[list(RATINGS)]
    assert sorted(read.to_numpy().tolist()) == sorted(RATINGS.to_numpy().tolist())


def test_our_workbook_opens_in_libreoffice_with_its_names_as_text(saved):
    ours, theirs = (openpyxl.load_workbook(folder / "tables.xlsx") for folder in (saved.parent, saved))
    assert theirs.sheetnames == ours.sheetnames
    named = [cell for sheet in theirs for head, *cells in sheet.columns if head.value == "rater" for cell in cells]
    assert {(cell.value, cell.data_type) for cell in named if cell.value is not None} == {(name, "s") for name in NAMES}
    formulas = {cell.value for sheet in theirs for row in sheet for cell in row if cell.data_type in ("f", "e")}
    assert formulas <= {"=TRUE()", "=FALSE()"}  # which is how it saves a yes or no
    assert [sheet.max_row for sheet in theirs] == [sheet.max_row for sheet in ours]
