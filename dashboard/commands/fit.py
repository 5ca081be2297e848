"""`raterscope fit FILE --out DIR`: fit the model and write its tables."""

import argparse
from concurrent.futures import ThreadPoolExecutor

import msgspec

from dashboard.commands import output, reviewing
from dashboard.reports.spreadsheet import csv_bytes
from dashboard.reports.tables import TABLES, output_table, summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    reviewing.add_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    output.check(arguments, [*(f"{name}.csv" for name in TABLES), *reviewing.TRAINING_TABLES, "summary.json"])
    found = reviewing.reviewed(arguments, with_receipt=True)
    files = {}
    # The Patz fit, the other tables and Arrow's writing all let go of the interpreter for much of their time.
    with output.progress() as progress, ThreadPoolExecutor(3) as workers:
        made = workers.map(lambda name: csv_bytes(output_table(found.review, name)), TABLES)
        for name, content in zip(TABLES, made, strict=True):
            files[f"{name}.csv"] = content
            progress(len(files) / len(TABLES), "Writing the tables")
    files["summary.json"] = msgspec.json.format(msgspec.json.encode(summary(found.review))) + b"\n"
    if found.training:
        files |= {f"{name}.csv": csv_bytes(rows) for name, (_, rows) in found.training.tables().items()}
    output.write(arguments.out, files, reviewing.TRAINING_TABLES)
    print(*found.outcome(), f"The tables are in {arguments.out}", sep="\n")
