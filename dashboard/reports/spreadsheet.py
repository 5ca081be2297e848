"""Tables as CSV files and as one Excel workbook. Text stays text, and numbers stay numbers."""

import codecs
import io
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rustpy_xlsxwriter import Format, write_worksheets

_TEXT = pa.large_string()
_FORMULA = r"\s*[=+\-@]|[\t\r]"
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"


def csv_bytes(table: pd.DataFrame, *, for_excel: bool = False) -> bytes:
    """The table as UTF-8 CSV. Excel needs a byte order mark to read accents; scripts are better off without one.

    Arrow writes numbers four times as fast as pandas, but its own CSV writer quotes every text, needed or not.
    """
    header = ",".join(_cells(pd.Series(table.columns, dtype=str)).to_pylist())
    rows = pc.binary_join_element_wise(*(_cells(column) for _, column in table.items()), _text(","))
    lines = pa.concat_arrays([pa.array([header], _TEXT), rows, pa.array([""], _TEXT)])
    text = pc.binary_join(pa.LargeListArray.from_arrays([0, len(lines)], lines), _text("\r\n"))[0]
    return (codecs.BOM_UTF8 if for_excel else b"") + text.as_buffer().to_pybytes()


def _cells(column: pd.Series) -> pa.Array:
    """Text that a spreadsheet would run as a formula gets an apostrophe. Each distinct text is handled once."""
    if column.dtype.kind in "iuf":
        return pa.array(column).cast(_TEXT).fill_null("")
    codes, distinct = pd.factorize(column)
    text = pd.Series(distinct).astype(str)
    text = text.mask(text.str.match(_FORMULA) & ~text.str.fullmatch(_NUMBER), "'" + text)
    text = text.mask(text.str.contains('[",\r\n]'), '"' + text.str.replace('"', '""') + '"')
    return pa.array(text.to_numpy(object), _TEXT).take(pa.array(codes, mask=codes < 0)).fill_null("")


def _text(value: str) -> pa.Scalar:
    return pa.scalar(value, _TEXT)


SHEET_ROWS = 1_048_575  # Excel's limit, less the header

Tables = Mapping[str, tuple[str, pd.DataFrame]]  # by sheet name: what it holds, and the table


def workbook_bytes(tables: Tables, sheet_rows: int = SHEET_ROWS) -> bytes:
    parts = list(_split(tables, sheet_rows))
    contents = pd.DataFrame([(name, about, len(rows)) for name, about, rows in parts], None, ["sheet", "holds", "rows"])
    sheets = {"contents": contents} | {name: _writable(rows) for name, _, rows in parts}
    file = io.BytesIO()
    write_worksheets(
        list(sheets.items()),
        file,
        freeze_panes={"general": {"row": 1}},
        bold_headers=True,
        autofilter=dict.fromkeys(sheets, True),
        column_widths={name: _widths(rows) for name, rows in sheets.items()},
        column_formats={name: _formats(rows) for name, rows in sheets.items()},
        inf_value="inf",
    )
    return file.getvalue()


def _split(tables: Tables, sheet_rows: int) -> Iterator[tuple[str, str, pd.DataFrame]]:
    for name, (about, rows) in tables.items():
        yield name, about, rows.iloc[:sheet_rows]
        for part, first in enumerate(range(sheet_rows, len(rows), sheet_rows), 2):
            yield f"{name} {part}", f"{about} (continued)", rows.iloc[first : first + sheet_rows]


def _writable(rows: pd.DataFrame) -> pd.DataFrame:
    """The writer silently drops the rows of a table with a category column, and would add a column for an index."""
    return rows.astype(dict.fromkeys(rows.select_dtypes("category").columns, str)).reset_index(drop=True)


def _widths(rows: pd.DataFrame) -> dict[str, float]:
    longest = {
        name: max(map(len, map(str, rows[name].head(200))), default=0) for name in rows.select_dtypes(None, "number")
    }
    return {name: min(max(len(name) + 4, longest.get(name, 0) + 2, 9), 70) for name in rows}


def _formats(rows: pd.DataFrame) -> dict[str, Any]:
    """Three decimals are shown where there are any to show. The cells keep them all."""
    decimals = Format().set_num_format("0.000")
    return {name: decimals for name in rows.select_dtypes("float") if (rows[name] % 0.5 > 0).any()}
