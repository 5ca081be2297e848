"""`raterscope fit FILE --out DIR`: fit the model and write its tables."""

import argparse

import msgspec

from dashboard.commands import output, reviewing
from dashboard.reports.spreadsheet import csv_bytes
from dashboard.reports.tables import TABLES, output_table, summary

_OF_TRAINING = ["who_may_start.csv", "qualification.csv"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    reviewing.add_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    output.check(arguments, [*(f"{name}.csv" for name in TABLES), *_OF_TRAINING, "summary.json"])
    found = reviewing.reviewed(arguments, with_receipt=True)
    files = {"summary.json": msgspec.json.format(msgspec.json.encode(summary(found.review))) + b"\n"}
    with output.progress() as progress:
        for done, name in enumerate(TABLES):
            progress(done / len(TABLES), f"Writing {name}.csv")
            files[f"{name}.csv"] = csv_bytes(output_table(found.review, name))
    if found.training:
        files |= {f"{name}.csv": csv_bytes(rows) for name, (_, rows) in found.training.tables().items()}
    output.write(arguments.out, files, dict.fromkeys(_OF_TRAINING, bool))
    print(*found.outcome(), f"The tables are in {arguments.out}", sep="\n")
