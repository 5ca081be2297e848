"""Excel workbooks: bytes to a grid of cells per worksheet."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, PasswordError, SheetVisibleEnum

from hrm_engine.errors import InputError
from hrm_engine.ratings.reader import limits
from hrm_engine.ratings.reader.header import Grid
from hrm_engine.ratings.reader.sheet import cell_text
from hrm_engine.wording import quoted

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DAMAGED = (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, ValueError, EOFError, OSError)


def workbook_grids(name: str, content: bytes, wanted: tuple[str, ...]) -> Iterator[Grid]:
    """The `wanted` worksheets, or else all that are visible and not empty."""
    try:
        _check_unpacked(name, content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if absent := [title for title in wanted if title not in book.sheet_names]:
            raise InputError(f"{quoted([name])} has no sheet {quoted(absent)}. It has {quoted(book.sheet_names)}.")
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        titles = list(dict.fromkeys(wanted or visible))
        limits.check(len(titles), limits.SHEETS, f"sheets in {quoted([name])}", "Name those that hold ratings.")
        for title in titles:
            sheet = book.get_sheet_by_name(title, load_merged_cells=name.lower().endswith((".xlsx", ".xlsm", ".xls")))
            if sheet.end:
                only = len(book.sheet_names) == 1
                label = name if only else f"{name} [{title}]"
                yield Grid(label, PurePath(name).stem if only else title, _columns(label, sheet, *sheet.end))
    except InputError:
        raise
    except PasswordError as error:
        raise InputError(f"{quoted([name])} has a password. Save a copy without one.") from error
    except _DAMAGED as error:
        raise InputError(
            f"{quoted([name])} cannot be read as a workbook ({error}). Copy the table to a new one, or save it as CSV."
        ) from error


def _check_unpacked(name: str, content: bytes) -> None:
    if content.startswith(SIGNATURES[0]):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            limits.check_unpacked(sum(member.file_size for member in archive.infolist()), name)
            if damaged := archive.testzip():  # which also shows that the stated sizes are true
                raise zipfile.BadZipFile(f"{damaged} is damaged")


def _columns(name: str, sheet: CalamineSheet, last_row: int, last_column: int) -> list[pa.ChunkedArray]:
    height, width = last_row + 1, last_column + 1
    limits.check_size(height, width, name)
    fix = "Delete stray cells far from the table, or save it as CSV."
    limits.check(height * width, limits.SHEET_CELLS, f"cells in {quoted([name])}", fix)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right and left < width:  # an id merged down the rows belongs to each of them
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return [pa.chunked_array([_texts(column)], pa.string()) for column in zip(*rows, strict=True)]


def _texts(values: tuple[object, ...]) -> list[str]:
    values = tuple(value.value if type(value) is CellError else value for value in values)
    text = {value: cell_text(value) for value in set(values)}
    return [text[value] for value in values]
