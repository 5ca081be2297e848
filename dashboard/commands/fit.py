"""`raterscope fit FILE --out DIR`: fit the model and write its tables."""

import argparse

import msgspec

import hrm_engine
from dashboard.commands import options, output
from dashboard.reports.spreadsheet import csv_bytes
from dashboard.reports.tables import TABLES, output_table, summary
from dashboard.text import counted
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
    review = hrm_engine.monitor(hrm_engine.fit(ratings))
    contents = [csv_bytes(output_table(review, name)) for name in TABLES]
    contents.append(msgspec.json.format(msgspec.json.encode(summary(review))) + b"\n")
    output.write(arguments.out, dict(zip(names, contents, strict=True)))
    flagged, raters = review.flags["rater"].nunique(), review.raters["rater"].nunique()
    print("The fit converged." if review.fit.converged else "The fit did not converge: treat the results with care.")
    print(f"{flagged:,} of {counted(raters, 'rater')} flagged; {counted(len(review.findings), 'finding')}.")
    print(f"The tables are in {arguments.out}")
