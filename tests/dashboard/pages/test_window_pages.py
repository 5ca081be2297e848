"""The Drift and Projects pages, the choice of span and the review log."""

from datetime import date

import pytest

from dashboard.reports.privacy import aliases
from dashboard.runtime.sources import project_source
from hrm_engine.drift.simulate import Change, Window, simulate_window
from hrm_engine.projects import Note, named_project, saved_projects
from hrm_engine.ratings import read_tidy

CHANGES = {0: Change(1, 3, shift=-0.9), 1: Change(6, shift=1.2)}


@pytest.fixture(scope="module")
def ratings():
    table = simulate_window(Window(days=6, raters=8, ratings=60, read_twice=1, changes=CHANGES))
    return table.assign(rater="Zed" + table["rater"], time="2026-03-0" + table["time"].astype(str))


@pytest.fixture
def project(ratings):
    project = named_project("Spring")
    project.add(read_tidy(ratings))
    return project


@pytest.fixture
def in_project(open_page, project):
    def run(page, hidden=False, **query):
        app = open_page("start", None, hidden=hidden)
        source = project_source(project)
        app.session_state["workspace"].open(source, source.settings)
        return open_page(page, app, query=query)

    return run


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception, app.exception[0].stack_trace
    return app


def everything(app):
    tables = [table.value.to_csv() for table in app.dataframe]
    return " ".join([str(getattr(element, "proto", "")) for element in app.main] + tables)


@pytest.mark.slow
def test_nothing_is_saved_until_asked_and_a_name_is_never_overwritten(open_page, ratings):
    app = open_page("project", ratings[:500], prior="paper")
    assert not saved_projects()
    app.text_input[0].input("Spring")
    assert "500" in press(app, "Save project").success[0].value
    assert named_project("Spring").settings().prior == "paper"

    app = open_page("project", ratings[400:900])
    app.text_input[0].input("Spring")
    assert "already a project" in press(app, "Save project").error[0].value
    assert "100 already there" in press(app, "Add to this project").success[0].value


@pytest.mark.slow
def test_undoing_the_only_import_and_deleting(in_project, project):
    app = press(in_project("project"), "Take it out")
    assert "no ratings" in app.warning[0].value
    press(app, "Delete for good")
    assert not project.path.exists() and app.session_state["workspace"].source is None


@pytest.mark.slow
def test_a_nightly_import_and_a_deletion_reach_an_open_session(in_project, project, ratings):
    app = in_project("project")
    project.add(read_tidy(ratings[:16].assign(examinee="late")[:1]))
    assert app.run().dataframe[0].value["used"].sum() == len(ratings) + 1
    project.delete()
    assert "deleted" in app.run().warning[0].value


@pytest.mark.slow
def test_today_shows_the_chosen_days_and_who_is_new(in_project, project):
    app = in_project("today")
    assert "ZedR2" in everything(app) and "New on the list" in everything(app)
    app.selectbox(key="span").select(1).run()
    assert "ZedR1" not in everything(app) and "ZedR2" in everything(app)


@pytest.mark.slow
def test_a_note_is_kept_and_compared(in_project, project):
    app = in_project("rater", rater="ZedR1")
    app.date_input[0].set_value(date(2026, 3, 3))
    app.text_area[0].input("![a](b) went well")
    press(app, "Add to the log")
    assert project.notes()[["rater", "done", "text"]].to_numpy().tolist() == [
        ["ZedR1", "2026-03-03", "![a](b) went well"]
    ]
    assert app.text[-1].value == "![a](b) went well"
    assert app.dataframe[-1].value.set_index("measure").loc["Leniency", "verdict"] == "Better"


@pytest.mark.slow
def test_hidden_names_hide_notes_too_and_a_new_one_goes_to_the_real_rater(in_project, open_page, project):
    project.add_note(
        Note(rater="ZedR1", action="Coached", done="2026-03-03", text="Zed was tired", author="Zed's boss")
    )
    app = press(in_project("rater", hidden=True, rater=aliases(project.ratings(), "rater")["ZedR1"]), "Add to the log")
    assert project.notes()["rater"].tolist() == ["ZedR1", "ZedR1"]
    assert "Coached" in everything(app) and "Zed" not in everything(app)
    for page in ("drift", "project"):
        assert "Zed" not in everything(open_page(page, app))


@pytest.mark.parametrize("tab", ["Raters", "Teams", "Whole pool"])
@pytest.mark.slow
def test_drift_tabs(open_page, tab):
    app = open_page("drift", "scoring_window")
    app.session_state["drift_tab"] = tab
    assert app.run().get("plotly_chart") and not app.exception


@pytest.mark.slow
def test_drift_says_what_it_lacks(open_page, ratings):
    app = open_page("drift", "training_room")
    assert "time" in app.info[0].value and len(app.dataframe[0].value) == 3
    app = open_page("drift", ratings.drop_duplicates("examinee"))
    assert "8 raters cannot be followed" in app.info[0].value and not app.success
