"""`raterscope compare FILE --out DIR`: the model against its variants and the facets model, with its checks."""

import argparse

import hrm_engine
from dashboard.commands import options, output
from dashboard.reports import model_text
from dashboard.reports.spreadsheet import csv_bytes

NAMES = (
    "models",
    "tests",
    "table1",
    "item_curves",
    "rater_checks",
    "item_checks",
    "theta_errors",
    "facets_raters",
    "facets_items",
    "facets_examinees",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    output.add_argument(parser)
    options.add_span_argument(parser)
    options.add_input_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    files = [f"{name}.csv" for name in NAMES]
    output.check(arguments, files)
    ratings = options.chosen_ratings(arguments)
    with output.progress() as progress:
        fit = hrm_engine.fit(ratings, progress=progress)
        facets = hrm_engine.fit_facets(ratings, progress=progress)
        comparison, checks = hrm_engine.compare(fit, progress=progress), hrm_engine.check(fit)
        tables = (
            comparison.models,
            comparison.tests,
            hrm_engine.table1(fit, progress=progress),
            hrm_engine.item_curves(fit),
            checks.raters,
            checks.items,
            hrm_engine.theta_errors(fit, facets),
            facets.raters,
            facets.items,
            facets.examinees,
        )
    output.write(arguments.out, zip(files, map(csv_bytes, tables), strict=True))
    summary = [comparison.recommendation.text, *model_text.restrictions(comparison), checks.text]
    print(*summary, f"The tables are in {arguments.out}", sep="\n")
