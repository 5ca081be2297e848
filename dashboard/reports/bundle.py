"""The exports as files, for `raterscope report` and for the dashboard's downloads."""

import io
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from dashboard.reports.contents import review_tables
from dashboard.reports.report import report_html
from dashboard.reports.sheets import file_names, sheet_pages, sheets_html
from dashboard.reports.slips import WHO_MAY_START, Session
from dashboard.reports.spreadsheet import csv_bytes
from dashboard.reports.technical import technical_html
from dashboard.reports.workbook import Tables, workbook_blocks, workbook_bytes
from hrm_engine import Review
from hrm_engine.model.stages import Progress, no_progress
from hrm_engine.monitoring.profile import standings
from hrm_engine.training.room import is_session

REPORT, WORKBOOK, TO_PRINT, SHEETS = "report.html", "tables.xlsx", "flagged_sheets.html", "sheets"


@dataclass(frozen=True, eq=False)
class Exports:
    review: Review
    title: str  # names the ratings
    hidden: bool  # the review has aliases for names
    training: Session | None = None

    @cached_property
    def standings(self) -> pd.DataFrame:
        return standings(self.review)

    @cached_property
    def _pages(self) -> dict[str, str]:
        return self.pages()

    def pages(self, rater: str | None = None) -> dict[str, str]:
        """One rater's sheet, or everyone's. Where the ratings are only a training session, that is the result slip."""
        if self.training is None:
            return sheet_pages(self.review, self.standings, rater)
        if is_session(self.review.fit.ratings):
            return self.training.slips(rater)
        results = self.training.standings.set_index("rater")["status"].to_dict()
        return sheet_pages(self.review, self.standings, rater, results)

    def report(self) -> bytes:
        return report_html(
            self.review, self.standings, "Names hidden" if self.hidden else self.title, self.training
        ).encode()

    def technical(self, progress: Progress = no_progress) -> bytes:
        return technical_html(self.review, self.title, self.hidden, progress).encode()

    def _tables(self, progress: Progress) -> Tables:
        self.review.fit.patz_estimates(lambda share, _: progress(share / 2, "Fitting the Patz model"))
        progress(1 / 2, "Writing the workbook")
        training = self.training.tables() if self.training else {}
        return {**training, **review_tables(self.review, self.standings, self.hidden)}

    def workbook(self, progress: Progress = no_progress) -> bytes:
        return workbook_bytes(self._tables(progress))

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

    def documents(self) -> dict[str, bytes]:
        return {REPORT: self.report(), TO_PRINT: self.flagged_sheets(), **self.sheets()}

    def files(
        self, progress: Progress = no_progress, documents: Callable[[], dict[str, bytes]] | None = None
    ) -> Iterator[tuple[str, bytes | Iterable[bytes]]]:
        """`documents` stands in for that method, if they are made elsewhere while the workbook is written."""
        yield WORKBOOK, workbook_blocks(self._tables(progress))
        yield from (documents or self.documents)().items()
        if self.training:
            yield from self.training.files().items()
            yield f"{WHO_MAY_START}.csv", csv_bytes(self.training.standings, for_excel=True)
