"""`raterscope fit FILE --out DIR`: fit the model and write its tables."""

import argparse

import msgspec

from dashboard.commands import output, reviewing
from dashboard.reports.slips import WHO_MAY_START
from dashboard.reports.spreadsheet import csv_bytes
from dashboard.reports.tables import TABLES, output_table, summary
from hrm_engine.ratings import receipt

_OF_TRAINING = [f"{WHO_MAY_START}.csv", "qualification.csv"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    reviewing.add_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    output.check(arguments, [*(f"{name}.csv" for name in TABLES), *_OF_TRAINING, "summary.json"])
    ratings = reviewing.chosen_ratings(arguments)
    print(*receipt(ratings).lines, sep="\n", flush=True)
    with output.progress() as progress:
        exports = reviewing.exports(arguments, ratings, progress, hidden=False)
        files = {"summary.json": msgspec.json.format(msgspec.json.encode(summary(exports.review))) + b"\n"}
        for done, name in enumerate(TABLES):
            progress(done / len(TABLES), f"Writing {name}.csv")
            files[f"{name}.csv"] = csv_bytes(output_table(exports.review, name))
        if exports.training:
            files |= {f"{name}.csv": csv_bytes(rows) for name, (_, rows) in exports.training.tables().items()}
    output.write(arguments.out, files, dict.fromkeys(_OF_TRAINING, bool))
    print(*reviewing.outcome(exports), f"The tables are in {arguments.out}", sep="\n")
