"""`raterscope report FILE --out DIR`: the HTML report, a sheet per rater, the Excel workbook, and result slips."""

import argparse
from itertools import chain

from dashboard.commands import output, reviewing
from dashboard.commands.forking import forked
from dashboard.reports import slips
from dashboard.reports.bundle import REPORT, SHEETS, TO_PRINT, WORKBOOK, Exports
from dashboard.reports.contents import prepare
from dashboard.reports.sheets import is_sheet
from dashboard.reports.technical import TECHNICAL

# Files that only some runs write. One left from an earlier run would pass for today's, or show a name among aliases.
_OCCASIONAL: output.Earlier = {
    TECHNICAL: lambda content: b"<title>Technical report: " in content and b" with Raterscope " in content,
    slips.TO_PRINT: is_sheet,
    "who_may_start.csv": reviewing.TRAINING_TABLES["who_may_start.csv"],
}
_EARLIER = {f"{SHEETS}/*.html": is_sheet, f"{slips.SLIPS}/*.html": is_sheet, **_OCCASIONAL}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--hide-names", action="store_true", help="use aliases for raters, teams and examinees")
    parser.add_argument("--technical", action="store_true", help=f"also write {TECHNICAL}, for a reviewer")
    reviewing.add_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    output.check(arguments, [REPORT, WORKBOOK, TO_PRINT, *_OCCASIONAL])
    found = reviewing.reviewed(arguments, prepare, arguments.hide_names)
    exports = Exports(found.review, found.title, arguments.hide_names, found.training)
    with forked(exports.documents, len(found.review.fit.ratings)) as documents, output.progress() as progress:
        technical = [(TECHNICAL, exports.technical(progress))] if arguments.technical else []
        output.write(arguments.out, chain(technical, exports.files(progress, documents)), _EARLIER)
    print(*found.outcome(), f"The report, the workbook and the sheets are in {arguments.out}", sep="\n")
