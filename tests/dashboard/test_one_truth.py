"""The same ratings through the pages, the command line, the report, the sheets and the workbook."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest

from dashboard.commands.main import main
from dashboard.paths import SAMPLES

BUDGET = 40


def text_of(page):
    return " ".join(html.unescape(re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", " ", page)).split())


def words(app):
    shown = " ".join(element.value for kind in ("markdown", "caption", "warning") for element in app.get(kind))
    return shown.replace("\\", "").replace("\u2060", "")


@pytest.fixture
def ratings():
    """Teams and days from the sample, an engine that scores a point high, and many responses with the same reads."""
    window = pd.read_csv(SAMPLES / "scoring_window.csv", dtype=str).assign(rater_type="human")
    first = window[window["true_score"].isna()].drop_duplicates(["examinee", "item"]).iloc[::4]
    score = np.minimum(first["score"].astype(int) + 1, 5).astype(str)
    return pd.concat([window, first.assign(rater="Robot", rater_type="engine", team=None, read=None, score=score)])


@pytest.mark.slow
def test_every_interface_gives_the_same_counts_lists_and_advice(ratings, open_page, tmp_path, capsys):
    file, out = tmp_path / "ratings.csv", tmp_path / "out"
    ratings.to_csv(file, index=False)
    printed = []
    for command in ("fit", "report"):
        assert main([command, str(file), "--out", str(out), "--rereads", str(BUDGET)]) == 0
        printed.append(capsys.readouterr().out)
    people = pd.read_csv(out / "people.csv", dtype=str, keep_default_na=False)
    rereads = pd.read_csv(out / "rereads.csv", dtype={"examinee": str})
    book = pd.read_excel(out / "tables.xlsx", None, engine="calamine", dtype=str, keep_default_na=False)
    page = (out / "report.html").read_text(encoding="utf-8")
    report, act = text_of(page), people[people["priority"] == "act"]
    assert len(act) > 1 and "True" in set(people["engine"]) and people["team"].nunique() > 2
    assert rereads["chance"].head(BUDGET).round(9).duplicated().any()

    counts = json.loads((out / "summary.json").read_text())["counts"]
    assert people["priority"].value_counts().to_dict() == {name: counts[name] for name in people["priority"]}
    summary = re.search(rf"{len(act)} of {len(people)} raters to see.*?\.", report)[0]
    app = open_page("today", file, reread_budget=BUDGET)
    today, tiles = words(app), {metric.label: int(metric.value) for metric in app.metric}
    assert list(tiles.values()) == [counts[name] for name in ("act", "watch", "too_few", "ok", "findings")]
    assert f"{len(people)} raters" in app.main.caption[0].value and f"{len(act)} to see" in app.main.caption[0].value
    listed = [button.label.strip("*") for button in app.button if (button.key or "").startswith("open_")]
    assert all(summary in text for text in (*printed, today, words(open_page("flags", app))))

    to_print = text_of((out / "flagged_sheets.html").read_text(encoding="utf-8"))
    assert listed == list(act["rater"]) == re.findall(r'<td class="who"><b>(.*?)</b>', page)
    assert listed == re.findall(r"(\S+) Scoring feedback ·", to_print) == list(book["today"]["rater"][: len(act)])
    columns = ["rater", "priority", "team", "effect", "seen", "action", "caveat"]
    pd.testing.assert_frame_equal(book["people"][columns], people[columns])
    daily = book["daily"].drop_duplicates("rater").set_index("rater")["team"]
    assert all(daily[person.rater] == person.team for person in people.itertuples() if person.team)

    for person in act.itertuples():
        own = words(open_page("rater", app, query={"rater": person.rater}))
        sheet = text_of((out / "sheets" / f"{person.rater}.html").read_text(encoding="utf-8"))
        for text in (today, own, report):
            assert person.seen in text and f"To do: {person.action}" in text.replace("*", "")
        size = re.search(rf"Changes about [\d,]+ of {int(person.n):,} scores \(.*?\)", own)[0]
        assert person.seen[1:] in sheet and size in sheet and size in report

    first = list(rereads["examinee"].head(BUDGET))
    in_report = re.findall(r"<tr><td>(.*?)</td>", page.split('id="rescoring"')[1].split("</section>")[0])
    assert list(open_page("rescoring", app).dataframe[0].value["examinee"]) == first
    assert in_report == list(book["rescoring"]["examinee"]) == list(book["rereads"]["examinee"][:BUDGET]) == first
