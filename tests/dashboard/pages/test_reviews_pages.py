import numpy as np
import pandas as pd
import pytest

from dashboard.paths import SAMPLES
from dashboard.reports.bundle import Exports
from dashboard.text import plain
from hrm_engine import fit, monitor, read_ratings
from hrm_engine.simulate import Design, even_item, simulate

ROOM = pd.read_csv(SAMPLES / "training_room.csv", dtype={"examinee": str})


def words(app):
    kinds = ("title", "subheader", "markdown", "caption", "info", "success", "error")
    return (
        " ".join(element.value for kind in kinds for element in app.get(kind)).replace("\\", "").replace("\u2060", "")
    )


def listed(app):
    return [button.label.strip("*") for button in app.button if (button.key or "").startswith("open_")]


@pytest.mark.slow
def test_today_lists_the_flagged_raters_and_filters_by_team(open_page):
    app = open_page("today")
    everyone = listed(app)
    assert {"R2", "R7"} <= set(everyone) and f"{len(everyone)} of 12 raters to see" in words(app)
    app.session_state["watch"] = True
    everyone = listed(app.run())
    assert set(everyone) == {"R2", "R5", "R7", "R9", "R11"}
    app.selectbox(key="team").select("Team B").run()
    app.session_state["watch"] = True
    app.run()
    assert listed(app) == [name for name in everyone if name in ("R5", "R7")]


@pytest.mark.slow
def test_today_filters_by_item_and_keeps_findings_apart(open_page):
    app = open_page("today", "paper_design")
    assert "The raters as a whole seem lenient" in words(app)
    app.selectbox(key="item").select("essay1").run()
    assert "Rater 9" in listed(app) and "Rater 45" not in listed(app)
    assert "The raters as a whole seem lenient" not in words(app)


@pytest.mark.slow
def test_the_raters_page_follows_the_address_and_writes_it(open_page):
    app = open_page("rater", query={"rater": "R2"})
    assert app.title[0].value == "R2"
    assert "Scores too high" in words(app) and "More generous" in words(app)
    app.selectbox(key="rater").select("R1").run()
    assert app.title[0].value == "R1" and open_page("rater", app).title[0].value == "R1"
    assert "No flag" in words(app)


@pytest.mark.slow
def test_an_unknown_rater_in_the_address_is_not_echoed(open_page):
    app = open_page("rater", hidden=True, query={"rater": "Elsewhere"})
    assert "Elsewhere" not in words(app) + str(app.query_params) + app.toast[0].value


@pytest.mark.slow
def test_a_rater_with_few_essays_shows_the_gap_and_what_would_settle_it(open_page):
    few = ROOM[(ROOM["rater"] != "R1") | (ROOM["examinee"].astype(int) <= 4)]
    text = open_page("rater", few, query={"rater": "R1"}).info[0].value.replace("\\", "")
    assert "on 4 responses read twice (95% interval" in text and "About 30 more shared responses" in text


@pytest.mark.slow
def test_cut_scores_are_checked_and_then_kept_in_the_settings(open_page):
    app = open_page("rescoring", "paper_design")
    app.number_input[0].set_value(50).run()
    assert len(app.dataframe[0].value) == 50
    for typed, expected in (("seven", "as numbers"), ("70", "runs from 2 to 10"), ("5; 7,5", "would differ for")):
        app.session_state["rescoring_tab"] = "Decisions at a cut score"
        app.run().text_input[0].set_value(typed)
        app.session_state["rescoring_tab"] = "Decisions at a cut score"
        next(button for button in app.button if button.label == "Apply").click().run()
        assert expected in words(app)
    assert app.session_state["workspace"].settings.cut_scores == (5, 7.5)


def test_the_lab_needs_no_ratings_and_its_sliders_move_the_statistics(open_page):
    app = open_page("lab", None)
    assert "No flag" in words(app)
    before = {metric.label: metric.value for metric in app.metric}
    app.slider[0].set_value(1.5).run()
    after = {metric.label: metric.value for metric in app.metric}
    assert float(after["QWK"]) < float(before["QWK"]) - 0.1
    assert "Low precision" in words(app)


@pytest.mark.slow
def test_the_lab_opens_on_the_rater_whose_page_it_was(open_page):
    app = open_page("rater", query={"rater": "R7"})
    next(button for button in app.button if "lab" in button.label).click().run()
    assert app.selectbox(key="rater").value == "R7"
    assert "the review says:** Scores too low" in words(app)


def awkward_designs():
    number, rater = ROOM["examinee"].astype(int), ROOM["rater"].str[1:].astype(int)
    slots = (
        ROOM[rater <= 2].pivot(index="examinee", columns="rater", values="score").set_axis(["score1", "score2"], axis=1)
    )
    engine = ROOM.assign(rater_type=np.where(rater == 7, "engine", "human"))
    return {
        "no second reads": (ROOM[number % 12 == rater - 1], {}),
        "two raters": (ROOM[rater <= 2], {}),
        "no rater ids": (slots.reset_index(), {}),
        "two groups": (ROOM[(number <= 30) == (rater <= 6)], {}),
        "an item that only an engine scored": (pd.concat([engine, engine[rater == 7].assign(item="extra")]), {}),
        "one score and one rating": (
            ROOM.assign(score=ROOM["score"].mask(rater == 1, 3))[(rater != 3) | (number == 1)],
            {},
        ),
        "nearly one level": (ROOM.assign(score=np.where((number * rater) % 23 == 1, 2, 3)), {}),
        "validity papers only": (
            ROOM.assign(true_score=ROOM.groupby("examinee")["score"].transform("median") // 1),
            {},
        ),
        "words": (
            ROOM.assign(score=ROOM["score"].map(dict(enumerate("abcde", 1))) + "x"),
            {"scales": {"*": "ax < bx < cx < dx < ex"}},
        ),
        "two points": (simulate(Design(80, (even_item("essay", 2),), raters=5, reads=3)).ratings, {}),
        "infinite criteria": (ROOM[(rater != 5) | ROOM["score"].isin([2, 4])], {"prior": "paper"}),
        "fewer classes than scores": (ROOM, {"classes": 3}),
    }


@pytest.mark.parametrize("design", awkward_designs())
@pytest.mark.slow
def test_awkward_designs_give_pages_and_exports_with_no_stray_nan(open_page, design):
    table, settings = awkward_designs()[design]
    review = monitor(fit(read_ratings(table, **settings)))
    app = open_page("today", table, **settings)
    shown = [words(app), words(open_page("rescoring", app))]
    for rater in review.raters.drop_duplicates(["status", "note", "engine"])["rater"].unique():
        shown.append(words(open_page("rater", app, query={"rater": rater})))
        assert plain(rater) in app.title[0].value
    app.session_state["lab_source"] = "A real rater"
    shown.append(words(open_page("lab", app)))
    files = dict(Exports(review, "ratings", hidden=False).files())
    shown += [
        content.decode().split("<main>")[1].split('id="figures"')[0]
        for name, content in files.items()
        if "html" in name
    ]
    assert not app.error
    assert not [
        text for text in shown if {"nan", "nan%", "inf"} & set(text.replace("<", " ").replace(">", " ").split())
    ]
