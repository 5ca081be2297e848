"""What ratings can be read from, and which reader each format goes to."""

import io
import json
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path, PurePath
from typing import Any, NamedTuple, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from hrm_engine.errors import InputError
from hrm_engine.ratings.reader import limits
from hrm_engine.ratings.reader.delimited import decode, text_grid
from hrm_engine.ratings.reader.header import find_table
from hrm_engine.ratings.reader.sheet import Sheet, frame_sheet
from hrm_engine.ratings.reader.workbook import SIGNATURES, workbook_grids
from hrm_engine.wording import quoted


class Upload(NamedTuple):
    name: str
    content: bytes


File: TypeAlias = str | PathLike[str] | Upload | pd.DataFrame
Source: TypeAlias = File | Sequence[File]


def open_files(source: Source, sheets: tuple[str, ...] = (), header_row: int | None = None) -> list[list[Sheet]]:
    """The tables of each file: one, or for a workbook one per worksheet."""
    single = not isinstance(source, list | tuple) or (len(source) == 2 and isinstance(source[1], bytes))
    files: list[Any] = [source] if single else list(source)  # type: ignore[arg-type]
    if not files:
        raise InputError("No ratings file was given.")
    opened: list[list[Sheet]] = []
    names = set()
    for file in files:
        tables = _open(file, sheets, header_row)
        for at, table in enumerate(tables):
            if table.name in names:  # a repeated name would make two files one source
                tables[at] = replace(table, name=f"{table.name} ({len(opened) + 1})")
            names.add(tables[at].name)
        opened.append(tables)
    return opened


def _open(file: File, sheets: tuple[str, ...], header_row: int | None) -> list[Sheet]:
    if isinstance(file, pd.DataFrame):
        return [frame_sheet("table", "table", file, first_row=2)]
    name, content = file if isinstance(file, tuple) else _load(Path(file))
    _check_bytes(name, len(content))
    title = PurePath(name).stem
    if content.startswith(SIGNATURES):
        tables = [find_table(grid, header_row) for grid in workbook_grids(name, content, sheets)]
        if not tables:
            raise InputError(f"{quoted([name])} is empty. Export the ratings again.")
        return tables
    if content.startswith(b"PAR1"):
        return [frame_sheet(name, title, _parquet(name, content), first_row=1)]
    text = decode(name, content)
    if name.lower().endswith((".json", ".jsonl", ".ndjson")) or text[:100].lstrip().startswith(('{"', '[{"')):
        return [frame_sheet(name, title, _json(name, text), first_row=1)]
    return [find_table(text_grid(name, title, text), header_row)]


def _check_bytes(name: str, size: int) -> None:
    limits.check(size, limits.BYTES, f"bytes in {quoted([name])}", "Export it without the essays, or split it.")


def _load(path: Path) -> Upload:
    try:
        _check_bytes(path.name, path.stat().st_size)
        with path.open("rb") as file:
            content = file.read() if path.is_file() else file.read(limits.BYTES + 1)  # a pipe has no size
    except OSError as error:
        raise InputError(f"The file '{path}' cannot be opened: {error.strerror}.") from error
    return Upload(path.name.encode(errors="replace").decode(), content)


def _parquet(name: str, content: bytes) -> pd.DataFrame:
    try:
        about = pq.read_metadata(io.BytesIO(content))
        limits.check_size(about.num_rows, about.num_columns, name)
        limits.check_unpacked(sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups)), name)
        # Text stays a dictionary: one long value, repeated, would otherwise unpack far past the stated size.
        table = pq.ParquetFile(io.BytesIO(content), read_dictionary=range(about.num_columns)).read()
        return table.replace_schema_metadata().to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{quoted([name])} cannot be read as Parquet. Export it again.") from error


def _json(name: str, text: str) -> pd.DataFrame:
    """An object on each line, or one array of objects."""
    limits.check(text.count(":"), limits.SHEET_CELLS, f"values in {quoted([name])}", "Save it as CSV or Parquet.")
    records: list[Any] = []
    for number, line in enumerate([text] if text.lstrip().startswith("[") else io.StringIO(text, newline=None), 1):
        try:
            value = json.loads(line) if line.strip() else {}
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "It is too large or too deeply nested")
            raise InputError(f"{quoted([name])} is not JSON Lines. Line {number}: {reason}.") from error
        records += value if isinstance(value, list) else [value]
    if not all(isinstance(record, dict) for record in records):
        raise InputError(f"{quoted([name])} is not JSON Lines with an object, such as a rating, on each line.")
    limits.check_size(len(records), len({key for record in records for key in record}), name)
    return pd.DataFrame(records, dtype=object)
