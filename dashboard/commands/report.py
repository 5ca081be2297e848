"""`raterscope report FILE --out DIR`: the HTML report, a sheet per rater and the Excel workbook."""

import argparse
from dataclasses import replace

import hrm_engine
from dashboard.commands import options, output
from dashboard.reports import briefing
from dashboard.reports.bundle import REPORT, SHEETS, TO_PRINT, WORKBOOK, Exports
from dashboard.reports.privacy import hide_names
from dashboard.reports.sheets import is_sheet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    output.add_argument(parser)
    parser.add_argument("--hide-names", action="store_true", help="use aliases for raters, teams and examinees")
    totals = parser.add_argument_group("decisions on a total")
    totals.add_argument("--cut", metavar="SCORE", type=float, action="append", help="a cut score; may be repeated")
    totals.add_argument("--total", metavar="ITEM", action="append", help="an item of the total (default: all)")
    options.add_span_argument(parser)
    options.add_input_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    output.check(arguments, [REPORT, WORKBOOK, TO_PRINT])
    ratings = options.chosen_ratings(arguments)
    given = {"cut_scores": arguments.cut, "total_items": arguments.total}
    with output.progress() as progress:
        fit = hrm_engine.fit(ratings, progress=progress, **{name: value for name, value in given.items() if value})
        if arguments.hide_names:
            fit = replace(fit, ratings=hide_names(fit.ratings))
        review = hrm_engine.monitor(fit)
        files = Exports(review, ", ".join(path.name for path in arguments.paths), arguments.hide_names).files(progress)
    output.write(arguments.out, files, earlier={f"{SHEETS}/*.html": is_sheet})
    print(*briefing.outcome(review), sep="\n")
    print(f"The report, the workbook and the raters' sheets are in {arguments.out}")
