"""`raterscope fit FILE --out DIR`: fit the model and write its tables."""

import argparse
from collections.abc import Iterator

import msgspec

from dashboard.commands import output, reviewing
from dashboard.reports.spreadsheet import csv_blocks
from dashboard.reports.tables import OF_RATINGS, TABLES, output_table, summary
from hrm_engine import Ratings
from hrm_engine.model.stages import Progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    reviewing.add_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    output.check(arguments, [*(f"{name}.csv" for name in TABLES), *reviewing.TRAINING_TABLES, "summary.json"])
    early: dict[str, output.Content] = {}

    def meanwhile(ratings: Ratings) -> None:
        early.update({name: list(csv_blocks(build(ratings))) for name, build in OF_RATINGS.items()})

    found = reviewing.reviewed(arguments, meanwhile, with_receipt=True)
    with output.progress() as progress:
        output.write(arguments.out, _files(found, early, progress), reviewing.TRAINING_TABLES)
    print(*found.outcome(), f"The tables are in {arguments.out}", sep="\n")


def _files(
    found: reviewing.Reviewed, early: dict[str, output.Content], progress: Progress
) -> Iterator[tuple[str, output.Content]]:
    for done, name in enumerate(TABLES):
        progress(done / len(TABLES), "Writing the tables")
        yield f"{name}.csv", early.get(name) or csv_blocks(output_table(found.review, name))
    yield "summary.json", msgspec.json.format(msgspec.json.encode(summary(found.review))) + b"\n"
    if found.training:
        yield from ((f"{name}.csv", csv_blocks(rows)) for name, (_, rows) in found.training.tables().items())
