"""The menu, and the item and rater that follow the user through it."""

import pytest

from dashboard import navigation
from dashboard.paths import PACKAGE, SAMPLES
from hrm_engine import read_ratings

ENTRIES = [entry for entries in navigation.MENU.values() for entry in entries]


def test_at_most_twelve_entries_hold_every_page():
    views = sorted(view.name for entry in ENTRIES for view in entry.views)
    assert len(ENTRIES) <= 12
    assert views == sorted(path.stem for path in (PACKAGE / "pages").glob("[!_]*.py"))


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        ("training_room", set()),
        ("paper_design", {"both_items"}),
        ("scoring_window", {"drift"}),
        ("engines", {"drift", "engines", "fairness"}),
    ],
)
def test_a_view_that_the_ratings_cannot_support_is_not_offered(sample, expected):
    offered = navigation.offered(read_ratings(SAMPLES / f"{sample}.csv"), opened=True)
    assert offered & {"both_items", "drift", "engines", "fairness"} == expected


def test_with_no_ratings_only_the_views_that_need_none_are_offered():
    assert navigation.offered(None, opened=False) == {"start", "project", "settings", "calibration", "lab"}


@pytest.mark.slow
def test_the_item_and_the_rater_follow_the_user(open_page):
    app = open_page("flags", "paper_design")
    app.selectbox(key="item").select("essay2").run()
    assert open_page("agreement", app).selectbox(key="item").value == "essay2"
    open_page("rater", app, query={"rater": "5"})
    assert app.session_state["rater_item"] == "essay2"
    app.query_params.clear()
    open_page("flags", app)
    app.query_params.clear()
    assert open_page("rater", app).title[0].value == "Rater 5"
