"""Files as people and programs save them, and files that are too large."""

import io
import zipfile
from unittest.mock import Mock

import pandas as pd
import pytest
import xlsxwriter

from hrm_engine.errors import InputError
from hrm_engine.projects import Project
from hrm_engine.ratings import Ambiguity, Upload, read_ratings, read_tidy
from hrm_engine.ratings.reader import limits
from hrm_engine.settings import Settings

HEADER, BODY = "examinee,rater,score", "1,Zoë,2 | 1,b,3 | 2,Zoë,1"
EXPECTED = {("1", "Zoë", 2), ("1", "b", 3), ("2", "Zoë", 1)}
# By name: the text, and the rows that hold the ratings.
TEXTS = {
    "titles": (f"Spring scoring, grade 8 |  | Exported:,2026-03-02 | {HEADER} | {BODY}", [5, 6, 7]),
    "padded title": (f"Report,, | ,, | {HEADER} | {BODY} | ,,", [4, 5, 6]),
    "empty rows": (f"{HEADER} |  | 1,Zoë,2 |    | 1,b,3 | ,, | 2,Zoë,1 |  | ", [3, 5, 7]),
    "units": (f"{HEADER} | id,name,points | {BODY}", [3, 4, 5]),
    "header again": (f"{HEADER} | 1,Zoë,2 | {HEADER} | 1,b,3 | 2,Zoë,1", [2, 4, 5]),
    "total": (f"{HEADER} | {BODY} | Mean,,2", [2, 3, 4]),
    "case and spaces": (' EXAMINEE , Rater ID,"Score" | 1, Zoe\u0308, 2 | 1,b\u00a0,3 | 2,Zoë,１', [2, 3, 4]),
    "separator line": (f"sep=; | {HEADER} | {BODY}".replace(",", ";"), [3, 4, 5]),
    "bars": (f"{HEADER} | {BODY}".replace(",", "|"), [2, 3, 4]),
    "uneven": (f"{HEADER},note | 1,Zoë,2 | 1,b,3,seen,, | 2,Zoë,1", [2, 3, 4]),
    "essay text": (f'{HEADER},note | 1,Zoë,2,"a; b,\n""c""" | 1,b,3,5" nail | 2,Zoë,1,x', [2, 3, 4]),
}


@pytest.mark.parametrize("name", TEXTS)
def test_untidy_text(read, rows, name):
    text, expected_rows = TEXTS[name]
    ratings = read(text)
    assert rows(ratings, "examinee", "rater", "score") == EXPECTED
    assert (sorted(ratings.table["row"]), len(ratings.excluded)) == (expected_rows, 0)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_encodings(read, rows, encoding):
    content = f"{HEADER} | {BODY}".replace(" | ", "\r\n").encode(encoding)
    assert rows(read(content), "examinee", "rater", "score") == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "names"),
    [("cp1252", "Chloé Anaïs"), ("cp1251", "Пётр Анна"), ("cp1250", "Jiří Tomáš"), ("shift_jis", "田中 さとう")],
)
def test_names_in_a_windows_code_page(read, long, encoding, names):
    content = long.assign(rater=names.split() * 200).to_csv(index=False).encode(encoding)
    assert set(read(content).labels("rater")) == set(names.split())
    assert set(read(content, encoding="koi8-r").labels("rater")) != set(names.split())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" | ,, | ", "is empty"),
        (HEADER, "is empty but for its first row"),
        (f"{HEADER} | {BODY} | 3,a,2,5", "more cells than the 3 column names, first row 5"),
        (f'{HEADER} | 1,a,1 | 3,a,"2 | {BODY}', "Row 3 .* quotation mark"),
        (f'{HEADER} | 1,a,1 | 3,"a,2 | {BODY}', "Row 3 .* quotation mark"),
        (f'{HEADER} | 1,"a,1 | {BODY} | 3,"a,2 | 4,a,1', "Row 2 .* quotation mark"),
        (bytes(range(256)) * 9, "is not text"),
        (b"PK\x03\x04broken", "cannot be read as a workbook"),
        (b"PAR1broken", "cannot be read as Parquet"),
        ('{"examinee": 1} | {"exam', "not JSON Lines"),
    ],
)
def test_a_broken_file_names_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_path_that_is_no_file(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(InputError, match="cannot be opened"):
            read_ratings(path)


def workbook(fill):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        fill(book)
    return buffer.getvalue()


def sheets(**frames):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer, engine="xlsxwriter") as book:
        for name, frame in frames.items():
            frame.to_excel(book, sheet_name=name, index=False)
    return buffer.getvalue()


def test_the_sheet_with_ratings_is_found_and_two_are_asked_about(read, answers, long):
    notes = pd.DataFrame({"About": ["Spring scoring"]})
    assert len(read(sheets(Notes=notes, Data=long), "a.xlsx")) == 400
    two = sheets(Notes=notes, Monday=long.head(100), Tuesday=long.tail(300))
    with pytest.raises(Ambiguity, match="'Monday', 'Tuesday'"):
        read(two, "a.xlsx")
    for saved in ((), ("Friday",)):
        assert list(map(len, answers(Upload("a.xlsx", two), 1, Settings(sheets=saved)))) == [400, 100, 300]
    with pytest.raises(Ambiguity, match="no sheet 'Friday'"):
        read(two, "a.xlsx", sheets=["Monday", "Friday"])


def test_a_panic_of_the_workbook_library_is_a_refusal(read, monkeypatch):
    class Panic(BaseException):
        pass

    monkeypatch.setattr(
        "hrm_engine.ratings.reader.workbook.CalamineWorkbook", Mock(**{"from_filelike.side_effect": Panic})
    )
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        read(b"\xd0\xcf\x11\xe0 and no more", "a.xls")


def test_a_project_opens_with_its_own_settings(long, tmp_path):
    project = Project(tmp_path / "spring.raterscope")
    project.add(read_tidy(long), Settings(leave_out=("R1",)))
    assert "R1" not in read_ratings(project.path, scale=(0, 6)).labels("rater")
    with pytest.raises(InputError, match="must be the only"):
        read_ratings([project.path, long])


def test_an_id_merged_down_rows_belongs_to_each(read, rows):
    def fill(book):
        sheet = book.add_worksheet()
        for at, row in enumerate([HEADER.split(","), [None, "Zoë", 2], [None, "b", 3], [2, "Zoë", 1]]):
            sheet.write_row(at, 0, row)
        sheet.merge_range(1, 0, 2, 0, 1)

    assert rows(read(workbook(fill), "a.xlsx"), "examinee", "rater", "score") == EXPECTED


def test_a_data_frame_keeps_its_types_and_its_index(rows):
    frame = pd.DataFrame({"examinee": [1.0, 1.0, 2.0, None], "rater": ["Zoë", "b", "Zoë", "b"], "score": [2, 3, 1, 1]})
    ratings = read_ratings(frame.astype({"rater": "category", "score": "Int8"}).set_index("examinee"))
    assert rows(ratings, "examinee", "rater", "score") == EXPECTED


@pytest.mark.parametrize("limit", ["BYTES", "COLUMNS", "ROWS", "CELLS", "RATINGS", "RATERS", "ITEMS", "MARKS"])
def test_each_limit_is_enforced(read, long, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match=r"Too many .* the limit is 2\b"):
        read(long.assign(item=list("abcd") * 100))


def test_a_workbook_that_unpacks_too_far_is_not_opened(read, monkeypatch):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(200_000))
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 100_000)
    with pytest.raises(InputError, match="once unpacked"):
        read(buffer.getvalue(), "a.xlsx")


def test_a_stray_cell_in_the_far_corner_is_refused(read):
    def fill(book):
        sheet = book.add_worksheet()
        sheet.write(0, 0, "examinee")
        sheet.write(1_048_575, 16_383, "x")

    with pytest.raises(InputError, match="limit"):
        read(workbook(fill), "a.xlsx")
