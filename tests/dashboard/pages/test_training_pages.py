import re

import pandas as pd
import pytest

from dashboard.paths import SAMPLES

pytestmark = pytest.mark.slow


def words(app):
    kinds = ("header", "subheader", "markdown", "caption", "info", "warning", "error")
    parts = [element.value for kind in kinds for element in getattr(app, kind)]
    parts += [table.value.to_csv() for table in app.dataframe] + [one.proto.spec for one in app.get("plotly_chart")]
    return " ".join(parts).replace("\\", "")


def press(app, label):
    return next(button for button in app.button if button.label == label).click().run()


def test_no_step_of_a_session_shows_a_hidden_name(open_page):
    table = pd.read_csv(SAMPLES / "calibration_round.csv", dtype=str)
    app = table.assign(**{name: "Secret" + table[name] for name in ("rater", "team", "examinee")})
    expected = {
        ("results", "1"): "14 of 16 trainees may start scoring",
        ("projector", "9"): "Paper 9",
        ("projector", "11"): "Paper 9: :gray[Most gave 3, not 4.",
        ("scores", "1"): "Turn off **Hide names**",
    }
    for (step, paper), text in expected.items():
        app = open_page("calibration", app, hidden=True, query={"step": step, "attempt": "1", "paper": paper})
        assert text in words(app)
        assert "Secret" not in words(app)


def test_live_ratings_with_no_set_offer_the_grid_and_say_what_is_missing(open_page):
    app = open_page("calibration", "paper_design")
    assert app.button(key="grid_save")
    assert "no training papers yet" in words(open_page("calibration", app, query={"step": "results"}))


def test_chosen_papers_become_the_next_attempts_grid(open_page):
    app = open_page("papers", "training_room")
    chosen = app.dataframe[0].value
    grid = press(app, "Use as the next attempt's set").dataframe[0].value
    assert grid.loc[0, chosen["paper"]].tolist() == chosen["true_score"].tolist()


def test_the_lab_resets_its_sliders_and_keeps_its_rater_when_names_are_hidden(open_page):
    app = open_page("lab", "training_room")
    app.segmented_control(key="lab_source").set_value("A real rater").run()
    app.selectbox(key="rater").select("R7").run()
    own = [slider.value for slider in app.slider]
    app.slider[0].set_value(0.5).run()
    assert [slider.value for slider in press(app, "As they score").slider] == own
    app.toggle(key="hide_names").set_value(True).run()
    assert re.fullmatch(r"[A-Z]\d[A-Z]\w*", app.selectbox(key="rater").value)
    assert [slider.value for slider in app.slider] == own


def save(app, *rows):
    """AppTest cannot type into an editor, so the rows go into the draft behind it."""
    (draft,) = (one for one in app.session_state["workspace"].drafts.values() if one.editor in app.session_state)
    for at, row in enumerate(rows):
        draft.table.iloc[at, : len(row.split())] = row.split()
    draft.touched = True
    draft.restart()
    app = press(app.run(), "Save the scores")
    assert not app.exception
    return app


def test_typed_attempts_join_live_ratings_and_can_be_corrected(open_page):
    app = save(open_page("calibration", "engines"), "Key 1 2 3 4 5 1 2 3 4 5", "R1 1 2 3 4 5 1 1 1 1 1", "Typo 1 2")
    assert "0 of 2 trainees" in words(open_page("calibration", app, query={"step": "results"}))
    app = open_page("calibration", app, query={"step": "scores"})
    app = save(app, "Key 1 2 3 4 5 1 2 3 4 5", "R1 1 2 3 4 5 1 2", "New 1 2 3 4 5 1 2")
    people = open_page("calibration", app, query={"step": "results"}).dataframe[0].value
    assert people[["rater", "score"]].to_numpy().tolist() == [["New", "7 of 10"], ["R1", "7 of 10"]]


def test_a_refused_grid_keeps_what_was_typed_and_the_next_has_the_traits_in_the_same_order(open_page):
    app = open_page("calibration", None)
    next(box for box in app.text_input if box.label == "Traits").set_value("Style, Ideas").run()
    app = save(app, "Key 1 2 3 4", "Ann 1 2 3 44")
    assert "'Ann' has '44' for paper 'A2' on 'Ideas'" in words(app)
    app = open_page("calibration", save(app, "Key", "Ann 1 2 3 4"), query={"step": "scores", "attempt": "2"})
    assert list(app.dataframe[0].value.columns[1:3]) == ["B1 Style", "B1 Ideas"]
