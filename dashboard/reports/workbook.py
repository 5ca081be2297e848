"""Tables as one Excel workbook. Text stays text, and numbers stay numbers.

XlsxWriter makes the book: its sheets, headings, widths and filters. It would take minutes over the cells of a million
ratings, one at a time, so the rows under each heading are made a column at a time and put into its sheets.
"""

import io
import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import partial
from itertools import chain
from typing import Any
from xml.sax.saxutils import escape
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from isal import isal_zlib
from stream_zip import ZIP_32, stream_zip
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.utility import xl_range
from xlsxwriter.worksheet import Worksheet

from dashboard.reports.spreadsheet import Pieces, as_text, has_decimals, written_rows

SHEET_ROWS = 1_048_575  # Excel's limit, less the header
CELL_LENGTH = 32_767  # Excel's limit
DAY_ZERO = pd.Timestamp("1899-12-30")
_STYLES = {
    "heading": {"bold": True},
    "time": {"num_format": "yyyy-mm-dd hh:mm:ss"},
    "decimals": {"num_format": "0.000"},
}
_UNWRITABLE = "[\x00-\x08\x0b-\x1f\ufffe\uffff]"  # XML cannot hold these, so Excel spells them _xHHHH_

Tables = Mapping[str, tuple[str, pd.DataFrame]]  # by sheet name: what it holds, and the table


def workbook_bytes(tables: Tables, sheet_rows: int = SHEET_ROWS) -> bytes:
    return b"".join(workbook_blocks(tables, sheet_rows))


def workbook_blocks(tables: Tables, sheet_rows: int = SHEET_ROWS) -> Iterable[bytes]:
    """`workbook_bytes` in parts, which a file can take as they come."""
    parts = list(_split(tables, sheet_rows))
    contents = pd.DataFrame([(name, about, len(rows)) for name, about, rows in parts], None, ["sheet", "holds", "rows"])
    sheets = {"contents": contents} | {name: rows for name, _, rows in parts}
    headings = io.BytesIO()
    styles = {name: [_style(column) for _, column in rows.items()] for name, rows in sheets.items()}
    with Workbook(headings, {"in_memory": True}) as book:
        formats = {style: book.add_format(properties) for style, properties in _STYLES.items()}
        for name, rows in sheets.items():
            _add_headings(
                book.add_worksheet(name), rows, [formats.get(one) for one in styles[name]], formats["heading"]
            )
    numbers = {style: one.xf_index for style, one in formats.items()}  # known once the book is closed
    bodies = {
        f"xl/worksheets/sheet{place}.xml": (rows, [numbers.get(style, 0) for style in styles[name]])
        for place, (name, rows) in enumerate(sheets.items(), 1)
    }
    with ZipFile(headings) as made:
        members = {name: made.read(name) for name in made.namelist()}
    return _zipped({name: _filled(xml, *bodies[name]) if name in bodies else [xml] for name, xml in members.items()})


def _zipped(members: Mapping[str, Iterable[bytes]]) -> Iterable[bytes]:
    """ISA-L compresses three times as fast as zlib, but `zipfile` cannot be given another compressor."""
    files = ((name, datetime(1980, 1, 1), stat.S_IFREG | 0o600, ZIP_32, parts) for name, parts in members.items())
    deflate: Any = partial(isal_zlib.compressobj, 1, wbits=-isal_zlib.MAX_WBITS)
    return stream_zip(files, 2**22, deflate, extended_timestamps=False)


def _split(tables: Tables, sheet_rows: int) -> Iterator[tuple[str, str, pd.DataFrame]]:
    for name, (about, rows) in tables.items():
        yield name, about, rows.iloc[:sheet_rows]
        for part, first in enumerate(range(sheet_rows, len(rows), sheet_rows), 2):
            yield f"{name} {part}", f"{about} (continued)", rows.iloc[first : first + sheet_rows]


def _add_headings(sheet: Worksheet, rows: pd.DataFrame, formats: list[Format | None], bold: Format) -> None:
    for number, (heading, column) in enumerate(rows.items()):
        longest = 0 if column.dtype.kind in "iuf" else max(map(len, map(str, column.head(200))), default=0)
        sheet.set_column(number, number, min(max(len(heading) + 4, longest + 2, 9), 70), formats[number])
        sheet.write_string(0, number, heading, bold)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(rows), len(formats) - 1)


def _style(column: pd.Series) -> str:
    """Three decimals are shown where there are any to show. The cells keep them all."""
    if column.dtype.kind == "M":
        return "time"
    return "decimals" if has_decimals(column) else ""


def _filled(sheet: bytes, rows: pd.DataFrame, styles: list[int]) -> Iterator[bytes]:
    size = f'<dimension ref="{xl_range(0, 0, len(rows), len(styles) - 1)}"/>'
    top, end, rest = re.sub(rb"<dimension [^>]*>", size.encode(), sheet).partition(b"</sheetData>")
    yield top
    yield from written_rows(rows, partial(_rows, styles))
    yield end + rest


def _rows(styles: list[int], rows: pd.DataFrame) -> Pieces:
    cells = (_cells(column, style) for (_, column), style in zip(rows.items(), styles, strict=True))
    return ["<row>", *chain.from_iterable(cells), "</row>"]


def _cells(column: pd.Series, style: int) -> Pieces:
    number = f'<c s="{style}"><v>' if style else "<c><v>"
    match column.dtype.kind:
        case "b":
            return _between('<c t="b"><v>', column.astype("Int8"), "</v></c>")
        case "M":
            return _between(number, (column - DAY_ZERO) / pd.Timedelta(days=1), "</v></c>")
        case "i" | "u" | "f":
            cells, endless = _between(number, column, "</v></c>"), np.isinf(column.to_numpy(float, na_value=np.nan))
            return [pc.if_else(endless, _whole(_texts(column)), _whole(cells))] if endless.any() else cells
    if len(column) > 1 and pd.api.types.infer_dtype(column) not in ("string", "categorical", "empty"):
        return [pa.concat_arrays([_whole(_cells(pd.Series([value]), style)) for value in column])]
    return _texts(column)


def _texts(column: pd.Series) -> Pieces:
    text = column.astype(str).str.slice(stop=CELL_LENGTH)
    return _between('<c t="inlineStr"><is><t xml:space="preserve">', text.mask(text == ""), "</t></is></c>")


def _between(start: str, column: pd.Series, end: str) -> Pieces:
    text = as_text(column, f"[&<>]|_x|{_UNWRITABLE}", _escaped)
    return [_whole([start, text, end])] if text.null_count else [start, text, end]


def _whole(pieces: Pieces) -> pa.Array:
    return pc.binary_join_element_wise(*pieces, "").fill_null("<c/>")


def _escaped(text: str) -> str:
    return re.sub(f"{_UNWRITABLE}|_(?=x[0-9a-fA-F]{{4}}_)", lambda found: f"_x{ord(found[0]):04X}_", escape(text))
