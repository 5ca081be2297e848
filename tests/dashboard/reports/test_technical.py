import json
import re
from dataclasses import replace
from html import unescape

import pandas as pd
import pytest

import hrm_engine
from dashboard.paths import SAMPLES
from dashboard.reports.privacy import hide_names
from dashboard.reports.technical import technical_html

pytestmark = pytest.mark.slow
TAG = "</script><img src=x>"


def body(html):
    return html[html.index("<body>") :]


def tables(html):
    """Each table's rows of cells, by its caption."""
    found = re.findall(r"<b>Table \d+\.</b> (.*?) <button.*?<table>(.*?)</table>", body(html), re.S)
    cells = {
        unescape(title): [re.findall(r"<t[hd]\b[^>]*>(.*?)</t[hd]>", row) for row in table.split("<tr>")[1:]]
        for title, table in found
    }
    return {title: pd.DataFrame(rows[1:], columns=rows[0]) for title, rows in cells.items()}


@pytest.fixture(scope="module")
def review(review_of):
    table = pd.read_csv(SAMPLES / "engines.csv", dtype=str)
    table = table.assign(**{name: "Secret" + table[name] for name in ("rater", "team", "examinee")})
    return review_of(table.replace({"SecretR1": "Secret" + TAG, "English learners": TAG}))


@pytest.fixture(scope="module")
def html(review):
    return technical_html(review, TAG)


def test_the_report_has_every_section_and_the_engines_numbers(review, html):
    sections = re.findall(r"<h2>\d+\. (.*?)</h2>", body(html))
    assert sections == [
        *("Summary", "Design", "Agreement", "Reliability", "Fairness", "Engines", "Raters", "Facets"),
        *("Model checks", "Methods"),
    ]
    found, ratings = tables(html), review.fit.ratings
    qwk = hrm_engine.item_agreement(ratings).at[0, "qwk"]
    assert found["Agreement with the second reader, by item"].at[0, "QWK"] == f"{qwk:.2f}"
    infit = hrm_engine.fit_facets(ratings).raters.set_index("rater").at["SecretR2", "infit"]
    assert found["Severity and fit"].set_index("Rater").at["SecretR2", "Infit"] == f"{infit:.2f}"
    assert "SecretEngine B fails: SMD past 0.10 in subgroup" in html
    assert not re.search(r"\bnan\b|<NA>|&lt;NA", re.sub(r"<script.*?</script>", "", body(html), flags=re.S))


def test_it_opens_offline_and_users_text_stays_text(html):
    assert TAG not in html
    assert not re.search(r'(src|href)="(?!#)', body(html))
    charts = re.findall(r'<script type="application/json">(.*?)</script>', body(html))
    assert len(charts) >= 5
    assert all(json.loads(chart)["data"] for chart in charts)


def test_names_can_be_hidden_and_the_order_gives_none_away(review):
    hidden = hrm_engine.monitor(replace(review.fit, ratings=hide_names(review.fit.ratings)))
    html = technical_html(hidden, "Secret file", hidden=True)
    assert "Secret" not in html
    assert tables(html)["Agreement by rater"]["Rater"].is_monotonic_increasing


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"examinee": range(6), "rater": list("AABBCC"), "score": [1, 2, 3, 1, 2, 3]}),
        pd.DataFrame({"id": range(5), "score1": [1, 2, 3, 4, 5], "score2": [3, 3, 3, 4, 4]}),
    ],
    ids=["single reads", "no rater ids"],
)
def test_thin_ratings_get_reasons_and_no_table_of_raters(review_of, table):
    found = tables(technical_html(review_of(table), "thin"))
    assert "Share of each score" in found
    assert not {"Severity and fit", "Agreement by rater", "Each rater's estimates"} & set(found)
