"""The exports as files, for `raterscope report` and for the dashboard's downloads."""

import io
import zipfile
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from dashboard.reports.contents import review_tables
from dashboard.reports.report import report_html
from dashboard.reports.sheets import file_names, sheet_pages, sheets_html
from dashboard.reports.spreadsheet import workbook_bytes
from hrm_engine import Review
from hrm_engine.model.fitting import no_progress
from hrm_engine.model.stages import Progress
from hrm_engine.monitoring.profile import standings

REPORT, WORKBOOK, TO_PRINT, SHEETS = "report.html", "tables.xlsx", "flagged_sheets.html", "sheets"


@dataclass(frozen=True, eq=False)
class Exports:
    review: Review
    title: str  # names the ratings
    hidden: bool  # the review has aliases for names

    @cached_property
    def _standings(self) -> pd.DataFrame:
        return standings(self.review)

    @cached_property
    def _pages(self) -> dict[str, str]:
        return sheet_pages(self.review, self._standings)

    def report(self) -> bytes:
        return report_html(self.review, self._standings, "Names hidden" if self.hidden else self.title).encode()

    def workbook(self, progress: Progress = no_progress) -> bytes:
        self.review.fit.patz_estimates(lambda share, _: progress(share / 3, "Fitting the Patz model"))
        progress(1 / 3, "Gathering the tables")
        tables = review_tables(self.review, self._standings, self.hidden)
        progress(1 / 2, "Writing the workbook")
        return workbook_bytes(tables)

    def flagged_sheets(self) -> bytes:
        """The sheets of those to see, as one document to print, in the order of today's list."""
        flagged = set(self.review.people.query("priority == 'act'")["rater"])
        return sheets_html([page for rater, page in self._pages.items() if rater in flagged], "raters to see").encode()

    def sheets(self) -> dict[str, bytes]:
        names = file_names(self._pages)
        return {f"{SHEETS}/{name}": sheets_html([self._pages[rater]], rater).encode() for rater, name in names.items()}

    def zipped_sheets(self) -> bytes:
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in self.sheets().items():
                archive.writestr(name, content)
        return file.getvalue()

    def files(self, progress: Progress = no_progress) -> dict[str, bytes]:
        workbook = self.workbook(progress)
        progress(0.9, "Writing the report and the sheets")
        return {REPORT: self.report(), WORKBOOK: workbook, TO_PRINT: self.flagged_sheets()} | self.sheets()
