import gc
import threading
import weakref
from types import SimpleNamespace

import pandas as pd
import pytest

import hrm_engine
from dashboard import navigation
from dashboard.paths import PACKAGE, SAMPLES
from dashboard.runtime import waiting
from dashboard.runtime.jobs import Job
from dashboard.runtime.workspace import KEPT_RESULTS, Workspace

pytestmark = pytest.mark.slow
ROOM = pd.read_csv(SAMPLES / "training_room.csv")
PAGES = [path.stem for path in (PACKAGE / "pages").glob("[a-z]*.py")]


@pytest.fixture(autouse=True)
def no_collections(monkeypatch):
    """In a long test run each would take a good part of a second."""
    monkeypatch.setattr("dashboard.runtime.workspace.gc", SimpleNamespace(collect=lambda: None))


@pytest.fixture
def fits(monkeypatch):
    """A weak reference to each fit that is made."""
    made, real = [], hrm_engine.fit

    def counting(*arguments, **options):
        fit = real(*arguments, **options)
        made.append(weakref.ref(fit))
        return fit

    monkeypatch.setattr(hrm_engine, "fit", counting)
    return made


def flagged(app):
    return {rater for table in app.dataframe for rater in table.value["rater"]}


def labelled(widgets, label):
    (found,) = [widget for widget in widgets if widget.label == label]
    return found


def upload(open_page, app, table, *others, page="flags"):
    files = [("ratings.csv", table.to_csv(index=False).encode(), "text/csv"), *others]
    app = open_page("start", app)
    app.file_uploader(key="upload").set_value(files).run()
    return open_page(page, app)


def test_the_menu_lists_every_page():
    listed = {view.name for entries in navigation.MENU.values() for entry in entries for view in entry.views}
    assert listed >= set(PAGES)


def test_every_page_opens_without_ratings(open_page):
    app = open_page("start", None)
    for page in PAGES:
        assert open_page(page, app).title, page


def test_a_threshold_changes_the_flags_without_a_new_fit(open_page, fits):
    app = open_page("flags")
    assert "R9" in flagged(app)
    labelled(open_page("settings", app).number_input, "Low precision").set_value(0.05)
    labelled(app.button, "Apply").click().run()
    assert "R9" not in flagged(open_page("flags", app))
    assert len(fits) == 1


def test_a_model_option_or_a_rater_left_out_makes_a_new_fit(open_page, fits):
    app = open_page("flags")
    labelled(open_page("settings", app).selectbox, "Prior").set_value("paper")
    labelled(app.button, "Apply").click().run()
    assert "R2" in flagged(open_page("flags", app))
    assert fits[-1]().settings.prior == "paper"

    labelled(open_page("settings", app).multiselect, "Raters left out").set_value(["R2"])
    labelled(app.button, "Apply").click().run()
    assert "R2" not in flagged(open_page("flags", app))
    assert len(fits) == 3


def test_an_impossible_setting_is_refused_and_changes_nothing(open_page):
    app = open_page("settings")
    labelled(app.number_input, "Probability needed").set_value(1.5)
    labelled(app.button, "Apply").click().run()
    assert "Probability needed" in app.error[0].value
    assert app.session_state["workspace"].settings == hrm_engine.Settings()


def test_another_file_of_the_same_name_replaces_the_results_and_frees_them(open_page, fits):
    app = upload(open_page, None, ROOM)
    assert "R2" in flagged(app)
    now = flagged(upload(open_page, app, ROOM.replace({"R2": "S2"})))
    assert "S2" in now and "R2" not in now
    gc.collect()
    assert [fit() is None for fit in fits] == [True, False]


def test_settings_about_one_file_do_not_reach_the_next(open_page):
    app = upload(open_page, open_page("settings", leave_out=["R2"], flag_probability=0.85), ROOM[:120], page="settings")
    assert app.session_state["workspace"].settings == hrm_engine.Settings(flag_probability=0.85)


def test_a_settings_file_holds_for_the_next_upload_whether_it_came_with_ratings_or_alone(open_page):
    file = ("s.toml", b'leave_out = ["R2"]', "text/plain")
    before = open_page("settings", None)
    before.file_uploader[0].set_value(file).run()
    for app in (upload(open_page, None, ROOM[:120], file, page="settings"), before):
        upload(open_page, app, ROOM[:240], page="settings")
        assert app.session_state["workspace"].settings.leave_out == ("R2",)


def test_a_bad_upload_gets_a_message_in_place_of_the_old_results(open_page):
    app = upload(open_page, open_page("flags"), ROOM.drop(columns="score"))
    assert "score" in "".join(alert.value for alert in [*app.error, *app.warning])
    assert not app.dataframe


def test_the_flags_need_no_patz_fit(open_page, fits):
    app = open_page("flags")
    assert not fits[0]().on_demand
    open_page("criteria", app)
    assert "patz" in fits[0]().on_demand


def test_a_fit_can_be_cancelled_and_started_again(open_page, monkeypatch):
    app, real, stopped = open_page("settings"), hrm_engine.fit, threading.Event()
    open_page("daily", app)

    def endless(ratings, progress):
        try:
            while not stopped.wait(0.01):
                progress(0.5, "Fitting")
        finally:
            stopped.set()

    monkeypatch.setattr(hrm_engine, "fit", endless)
    monkeypatch.setattr(waiting, "PATIENCE", 0.05)
    labelled(open_page("flags", app).button, "Cancel").click().run()
    assert stopped.wait(10)
    assert not app.dataframe

    monkeypatch.setattr(hrm_engine, "fit", real)
    monkeypatch.setattr(waiting, "PATIENCE", 120)
    assert "R2" in flagged(labelled(app.button, "Start again").click().run())


def test_a_job_whose_progress_was_shown_is_freed_with_its_ratings(open_page, monkeypatch):
    app, release = open_page("daily"), threading.Event()
    monkeypatch.setattr(hrm_engine, "fit", lambda ratings, progress: release.wait(60))
    monkeypatch.setattr(waiting, "PATIENCE", 0)
    assert labelled(open_page("flags", app).button, "Cancel")
    space = app.session_state["workspace"]
    job = weakref.ref(space._jobs["fit", False])
    release.set()
    for thread in threading.enumerate():
        if thread.name == "raterscope-job":
            thread.join(60)
    space.open(None, space.settings)
    assert job() is None


def test_a_visitor_who_leaves_stops_their_work():
    space, release = Workspace(), threading.Event()
    job = space.job("fit", 1, lambda _: release.wait(10), "")
    del space
    release.set()
    assert job.cancelled


def test_a_bug_in_a_job_stays_loud():
    job = Job(lambda _: 1 / 0, "")
    assert job.wait(10)
    with pytest.raises(ZeroDivisionError):
        job.result()


def test_derived_results_are_kept_by_identity_and_bounded():
    space, table = Workspace(), pd.DataFrame({"x": [1]})
    first = space.derived(pd.DataFrame.copy, table)
    assert space.derived(pd.DataFrame.copy, table) is first
    assert space.derived(pd.DataFrame.copy, table.copy()) is not first
    for number in range(KEPT_RESULTS):
        space.derived(str, number)
    assert space.derived(pd.DataFrame.copy, table) is not first
