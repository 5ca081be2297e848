"""`raterscope report FILE --out DIR`: the HTML report, a sheet per rater and the Excel workbook."""

import argparse
from dataclasses import replace
from pathlib import Path

import hrm_engine
from dashboard.commands import options, output
from dashboard.reports import briefing
from dashboard.reports.bundle import REPORT, SHEETS, TO_PRINT, WORKBOOK, Exports
from dashboard.reports.privacy import hide_names
from dashboard.reports.sheets import is_sheet
from hrm_engine.monitoring.today import today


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
    fit = hrm_engine.fit(ratings, **{name: value for name, value in given.items() if value})
    if arguments.hide_names:
        fit = replace(fit, ratings=hide_names(fit.ratings))
    review = hrm_engine.monitor(fit)
    files = Exports(review, ", ".join(path.name for path in arguments.paths), arguments.hide_names).files()
    earlier = set((arguments.out / SHEETS).glob("*.html"))
    output.write(arguments.out, files)
    _remove_stale(arguments.out, earlier, set(files))
    print(briefing.summary(today(review)))
    if not fit.converged:
        print("The fit did not converge: treat the results with care.")
    print(f"The report, the workbook and the raters' sheets are in {arguments.out}")


def _remove_stale(folder: Path, earlier: set[Path], written: set[str]) -> None:
    """An earlier run's sheet would pass for today's, or show a name among aliases. Other files are left alone."""
    fresh = {(folder / name).stat().st_ino for name in written}
    for path in earlier:
        if path.is_file() and path.stat().st_ino not in fresh and is_sheet(path.read_bytes()):
            path.unlink()
