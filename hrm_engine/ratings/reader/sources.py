"""What ratings can be read from, and which reader each format goes to."""

import io
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from hrm_engine.errors import InputError
from hrm_engine.ratings.reader import limits
from hrm_engine.ratings.reader.delimited import decode, text_grid
from hrm_engine.ratings.reader.header import find_table
from hrm_engine.ratings.reader.sheet import Sheet, frame_sheet
from hrm_engine.ratings.reader.specification import NOTE, data_files, is_specification, specification_table
from hrm_engine.ratings.reader.workbook import SIGNATURES, workbook_sheets
from hrm_engine.settings import Settings
from hrm_engine.wording import quoted


class Upload(NamedTuple):
    name: str
    content: bytes


type File = str | PathLike[str] | Upload | pd.DataFrame
type Source = File | Sequence[File]


def listed(source: Source) -> list[Any]:
    single = not isinstance(source, list | tuple) or (len(source) == 2 and isinstance(source[1], bytes))
    return [source] if single else list(source)  # type: ignore[arg-type]


def open_files(source: Source, settings: Settings) -> list[list[Sheet]]:
    """The tables of each file: one, or for a workbook one per worksheet."""
    files = [file if isinstance(file, tuple | pd.DataFrame) else _load(Path(file)) for file in listed(source)]
    if not files:
        raise InputError("No ratings file was given.")
    uploads = {file[0].lower(): file[1] for file in files if isinstance(file, tuple)}
    texts = {name: content[:2_000_000].decode("latin-1") for name, content in uploads.items() if len(files) > 1}
    data = {name.lower() for text in texts.values() if is_specification(text) for name in data_files(text)}
    opened, names = list[list[Sheet]](), set[str]()
    for file in [file for file in files if isinstance(file, pd.DataFrame) or file[0].lower() not in data]:
        tables = _open(Upload(*file), uploads, settings) if isinstance(file, tuple) else [frame_sheet("table", file, 2)]
        # A repeated name would make two files one source.
        opened.append([replace(t, name=f"{t.name} ({len(opened) + 1})") if t.name in names else t for t in tables])
        names |= {table.name for table in opened[-1]}
    return opened


def _open(file: Upload, uploads: dict[str, bytes], settings: Settings) -> list[Sheet]:
    name, content = file
    _check_bytes(name, len(content))
    if content.startswith(SIGNATURES):
        return workbook_sheets(name, content, settings)
    if content.startswith(b"PAR1"):
        return [frame_sheet(name, _parquet(name, content), 1)]
    text, encoding = decode(name, content, settings.encoding)
    if is_specification(text):
        if absent := [other for other in data_files(text) if other.lower() not in uploads]:
            raise InputError(f"{quoted([name])} is a Facets specification. Give its data, {quoted(absent)}, with it.")
        data = [decode(other, uploads[other.lower()], settings.encoding)[0] for other in data_files(text)]
        table = specification_table(name, text, "\n".join(data) if data else None)
        sheet = replace(frame_sheet(name, table, 1), rows=table.index.to_numpy(int), notes=(NOTE,))
    elif name.lower().endswith((".json", ".jsonl", ".ndjson")) or text[:100].lstrip().startswith(('{"', '[{"')):
        sheet = frame_sheet(name, _json(name, text), 1)
    else:
        sheet = find_table(text_grid(name, text), settings.header_row)
    if not encoding.lower().startswith(("utf", "ascii")):
        sheet = replace(
            sheet, notes=(*sheet.notes, f"The text is read as {encoding}. If names look wrong, state another encoding.")
        )
    return [sheet]


def _check_bytes(name: str, size: int) -> None:
    limits.check(size, limits.BYTES, f"bytes in {quoted([name])}", "Export it without the essays, or split it.")


@contextmanager
def opening(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"The file '{path}' cannot be opened: {error.strerror}.") from error


def _load(path: Path) -> Upload:
    with opening(path), path.open("rb") as file:
        _check_bytes(path.name, path.stat().st_size)
        content = file.read() if path.is_file() else file.read(limits.BYTES + 1)  # a pipe has no size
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
