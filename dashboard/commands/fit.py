"""`raterscope fit FILE --out DIR`: fit the model and write its tables."""

import argparse

import msgspec

import hrm_engine
from dashboard.commands import options, output
from dashboard.reports import briefing
from dashboard.reports.spreadsheet import csv_bytes
from dashboard.reports.tables import TABLES, output_table, summary
from hrm_engine.ratings import receipt


def add_arguments(parser: argparse.ArgumentParser) -> None:
    output.add_argument(parser)
    options.add_span_argument(parser)
    options.add_input_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    names = [*(f"{name}.csv" for name in TABLES), "summary.json"]
    output.check(arguments, names)
    ratings = options.chosen_ratings(arguments)
    print(*receipt(ratings).lines, sep="\n", flush=True)
    with output.progress() as progress:
        review = hrm_engine.monitor(hrm_engine.fit(ratings, progress=progress))
        contents: list[bytes] = []
        for name in TABLES:
            progress(len(contents) / len(TABLES), f"Writing {name}.csv")
            contents.append(csv_bytes(output_table(review, name)))
    contents.append(msgspec.json.format(msgspec.json.encode(summary(review))) + b"\n")
    output.write(arguments.out, dict(zip(names, contents, strict=True)))
    print(*briefing.outcome(review), f"The tables are in {arguments.out}", sep="\n")
