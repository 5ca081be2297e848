"""Excel workbooks: bytes to a table per worksheet."""

import io
import os
import sys
import threading
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook, CellError, PasswordError, SheetVisibleEnum

from hrm_engine.errors import InputError
from hrm_engine.ratings.reader import limits
from hrm_engine.ratings.reader.header import Grid, find_table
from hrm_engine.ratings.reader.sheet import Sheet, cell_text
from hrm_engine.settings import Settings
from hrm_engine.wording import quoted

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def workbook_sheets(name: str, content: bytes, settings: Settings) -> list[Sheet]:
    """The worksheets that the settings name; if any of those is absent, also all that are visible and not empty."""
    with _refusing(name), _without_backtraces():
        _check_unpacked(name, content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        titles = [title for title in book.sheet_names if title in settings.sheets]
        if not titles or len(titles) < len(set(settings.sheets)):
            shown = {sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible}
            titles = [title for title in book.sheet_names if title in shown or title in titles]
        limits.check(len(titles), limits.SHEETS, f"sheets in {quoted([name])}", "Name those that hold ratings.")
        grids, several = {}, len(book.sheet_names) > 1
        for title in titles:
            sheet = book.get_sheet_by_name(title, load_merged_cells=name.lower().endswith((".xlsx", ".xlsm", ".xls")))
            if sheet.end:
                label = f"{name} [{title}]" if several else name
                grids[title] = Grid(label, _columns(label, sheet, *sheet.end))
    if not grids:
        raise InputError(f"{quoted([name])} is empty. Export the ratings again.")
    sheets = {title: find_table(grid, settings.header_row) for title, grid in grids.items()}
    return [replace(sheet, tab=tab, title=tab if several else sheet.title) for tab, sheet in sheets.items()]


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except InputError, KeyboardInterrupt, SystemExit, MemoryError:
        raise
    except PasswordError as error:
        raise InputError(f"{quoted([name])} has a password. Save a copy without one.") from error
    except BaseException as error:  # on a damaged file the library may panic, which is no Exception
        raise InputError(
            f"{quoted([name])} cannot be read as a workbook ({error}). Copy the table to a new one, or save it as CSV."
        ) from error


@contextmanager
def _without_backtraces() -> Iterator[None]:
    """A panic prints straight to standard error. A server's threads share that, and leave it to the log."""
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread() and sys.__stderr__:
            restore.callback(os.close, kept := os.dup(2))
            restore.callback(os.dup2, kept, 2)
            os.dup2(restore.enter_context(Path(os.devnull).open("w")).fileno(), 2)
        yield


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
