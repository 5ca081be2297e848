"""`raterscope fit FILE --out DIR`: fit the model and write its tables."""

import argparse
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import msgspec

from dashboard.commands import output, reviewing
from dashboard.reports.spreadsheet import csv_blocks
from dashboard.reports.tables import TABLES, output_table, summary
from hrm_engine.model.stages import Progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    reviewing.add_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    output.check(arguments, [*(f"{name}.csv" for name in TABLES), *reviewing.TRAINING_TABLES, "summary.json"])
    found = reviewing.reviewed(arguments, with_receipt=True)
    with output.progress() as progress:
        output.write(arguments.out, _files(found, progress), reviewing.TRAINING_TABLES)
    print(*found.outcome(), f"The tables are in {arguments.out}", sep="\n")


def _files(found: reviewing.Reviewed, progress: Progress) -> Iterator[tuple[str, output.Content]]:
    with ThreadPoolExecutor(1) as ahead:
        tables = ahead.map(partial(output_table, found.review), TABLES)
        for done, (name, table) in enumerate(zip(TABLES, tables, strict=True)):
            progress(done / len(TABLES), "Writing the tables")
            yield f"{name}.csv", csv_blocks(table)
    yield "summary.json", msgspec.json.format(msgspec.json.encode(summary(found.review))) + b"\n"
    if found.training:
        yield from ((f"{name}.csv", csv_blocks(rows)) for name, (_, rows) in found.training.tables().items())
