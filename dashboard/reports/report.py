"""One HTML report that opens offline: the leader's review, then Figures 4 and 6 and the methods."""

from typing import Any

import pandas as pd
from plotly.offline import get_plotlyjs

from dashboard.charts import theme
from dashboard.reports import figures, scores
from dashboard.reports.briefing import split_findings
from dashboard.reports.methods import REFERENCE, methods
from dashboard.reports.rendering import render
from dashboard.reports.sheets import rows_by_rater
from dashboard.reports.slips import Session
from hrm_engine import Review, item_agreement
from hrm_engine.monitoring.standing import undecided
from hrm_engine.monitoring.today import said_once, today

MOST_ROWS = 200  # of a list; the report says where it stops, and the workbook has the rest
MOST_ITEMS = 20  # that are drawn


def report_html(review: Review, standings: pd.DataFrame, title: str, training: Session | None = None) -> str:
    """`standings` is `profile.standings`, and `title` names the ratings."""
    listed, found = today(review), review.rescoring
    act, watch = (listed.people[listed.people["priority"] == priority] for priority in ("act", "watch"))
    first, *others = split_findings(listed.findings)
    return render(
        "report.html",
        title=title,
        review=review,
        listed=listed,
        act=act,
        watch=watch,
        first=first,
        concerns=rows_by_rater(listed.concerns),
        findings=said_once(pd.concat(others)),
        undecided=undecided(standings, listed),
        found=found,
        scores=scores,
        training=training,
        agreement=item_agreement(review.fit.ratings),
        figures=[_embedded(figure, number) for number, figure in enumerate(_paper_figures(review))],
        methods=methods(review),
        reference=REFERENCE,
        plotly=get_plotlyjs(),
        most_items=MOST_ITEMS,
        most_rows=MOST_ROWS,
    )


def _paper_figures(review: Review) -> list[figures.PaperFigure]:
    rows = figures.rater_rows(review, None)
    items = list(rows["item"].unique())[:MOST_ITEMS]
    return [figures.figure4(review, rows, items), *(figures.figure6(review, rows, item) for item in items)]


def _embedded(paper: figures.PaperFigure, number: int) -> dict[str, Any]:
    options = {"full_html": False, "include_plotlyjs": False, "config": theme.CONFIG, "div_id": f"figure{number}"}
    chart = paper.figure.to_html(**options) if paper.figure else ""
    return {"number": paper.number, "title": paper.title, "text": paper.text, "chart": chart}
