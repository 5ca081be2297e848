"""Two signed-in leaders and a nightly job in one project. The tests run in order, as one working day."""

import io
import tomllib
from types import SimpleNamespace

import pandas as pd
import pytest
from playwright.sync_api import expect
from shared_server import shared_server

from dashboard.commands.main import main
from hrm_engine.drift.simulate import Change, Window, simulate_window
from hrm_engine.projects import Project

pytestmark = pytest.mark.slow
NAME = "Essays 2025/26"


@pytest.fixture(scope="module")
def day(browser, tmp_path_factory):
    """The leader has uploaded Monday's export and saved it; the deputy has followed their link."""
    folder = tmp_path_factory.mktemp("day")
    ratings = simulate_window(Window(days=3, raters=6, ratings=40, read_twice=1, changes={4: Change(1, shift=1.2)}))
    ratings = ratings.assign(rater="Zed" + ratings["rater"].replace("R5", "Featherstonehaugh"), item="essay")
    exports = {number: rows.assign(time=f"2026-01-0{number}") for number, rows in ratings.groupby("time")}

    def file(name, table):
        table.to_csv(folder / name, index=False)
        return str(folder / name)

    with shared_server(browser, folder) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("RATERSCOPE_PROJECTS", str(folder / "projects"))
        lead = server.arrive("lead").upload(file("monday.csv", exports[1])).go("Projects")
        lead.main.get_by_label("Project name").fill(NAME)
        twice(lead, "Save project")
        assert "Import 1: 240 ratings read" in lead.text() and "Nothing was changed" not in lead.text()
        (path,) = (folder / "projects").glob("*.raterscope")
        query = lead.page.url.partition("?")[2]
        deputy = server.arrive("deputy", f"settings?{query}")
        yield SimpleNamespace(lead=lead, deputy=deputy, project=Project(path), exports=exports, file=file, query=query)


def twice(visitor, label, delay=60):
    visitor.page.get_by_role("button", name=label).dblclick(delay=delay)
    return visitor.settle()


def leave_out(visitor, rater):
    visitor.main.get_by_role("tab", name="Raters").click()
    visitor.main.get_by_role("combobox", name="Raters left out").click()
    visitor.page.get_by_role("option", name=rater, exact=True).click()
    visitor.page.keyboard.press("Escape")


def choose_export(visitor, path):
    visitor.main.locator("input[type=file]").set_input_files(path)
    return visitor.settle()


def test_two_leaders_changes_to_one_list_are_merged_and_announced(day):
    leave_out(day.lead.go("Settings"), "ZedFeatherstonehaugh")
    leave_out(day.deputy, "ZedR2")
    day.lead.click("Apply")
    twice(day.deputy, "Apply")
    assert day.project.settings().leave_out == ("ZedFeatherstonehaugh", "ZedR2")
    assert "Lead@example.org left out 'ZedFeatherstonehaugh'." in day.deputy.text()
    expect(day.lead.main).to_contain_text("example.org left out 'ZedR2'.")  # with no click
    for leader in (day.lead, day.deputy):
        assert "160 ratings" in leader.go("Today").text() and "4 raters" in leader.text()
        leader.click("Dismiss")


def test_a_note_is_stored_once_although_an_export_arrives_while_it_is_typed(day):
    lead = day.lead.go("Rater")
    lead.main.get_by_text("Record what was done").click()
    lead.main.get_by_label("Note", exact=True).fill("Went over the anchors")
    assert main(["add", NAME, day.file("tuesday.csv", day.exports[2])]) == 0
    page = twice(lead, "Add to the log", delay=120).text()
    (note,) = day.project.notes().itertuples()
    assert (note.text, note.author) == ("Went over the anchors", "Lead@example.org")
    assert "Went over the anchors" in page and "The command line added import 2." in page


def test_a_half_typed_note_outlasts_a_look_at_another_rater_but_is_not_projected(day):
    lead, draft = day.lead, "ZedR2 will sit with them"
    note = lead.main.get_by_label("Note", exact=True)
    lead.main.get_by_text("Record what was done").click()
    lead.settle().choose("What was done", "Retrained")
    note.fill(draft)
    lead.main.get_by_text("Hide names").scroll_into_view_if_needed()
    rater = lead.settle().main.get_by_role("combobox", name="Rater").input_value()
    lead.choose("Rater", "ZedR3")
    assert note.input_value() == ""
    lead.choose("Rater", rater)
    assert note.is_visible() and note.input_value() == draft
    assert "Retrained" in lead.main.get_by_role("combobox", name="What was done").input_value()
    assert len(day.project.notes()) == 1
    lead.received.clear()
    assert "Zed" not in lead.toggle_names().text() + str(lead.received)
    lead.toggle_names()


def test_a_quick_tap_adds_a_note_and_shows_it(day):
    lead = day.lead
    lead.main.get_by_text("Record what was done").click()
    lead.settle().main.get_by_label("Note", exact=True).fill("Seen again")
    assert lead.click("Add to the log").main.get_by_test_id("stText").filter(has_text="Seen again").count() == 1


def test_back_shows_no_name_once_names_are_hidden(day):
    lead, addresses = day.lead, [day.lead.page.url]
    lead.page.on("framenavigated", lambda frame: addresses.append(frame.url))
    lead.main.get_by_text("Hide names").scroll_into_view_if_needed()
    lead.settle().choose("Rater", "ZedR3").toggle_names().page.go_back()
    assert "Zed" not in lead.settle().text() + " ".join(addresses) and "rater=" in addresses[0]


def test_an_export_is_asked_about_and_added_once(day):
    deputy = day.deputy.go("Projects")
    wednesday = day.exports[3].assign(time="03/01/2026").drop(columns="item")
    twice(choose_export(deputy, day.file("wednesday.csv", wednesday)), "Add to project")
    deputy.click("The day").click("essay")
    assert "Import 3: 240 ratings read" in deputy.text() and day.project.settings().dates == "day-first"

    stored = day.project.ratings().table
    slip = day.exports[1].query("rater == 'ZedR1'")[:1].assign(score=55)
    twice(choose_export(deputy, day.file("slip.csv", slip)), "Add to project", delay=150)
    assert "1 left out (not on the scale)" in deputy.text() and "Nothing was changed" not in deputy.text()
    assert (len(day.project.imports()), len(day.project.ratings())) == (4, len(stored))

    deputy.click("Undo an import")
    twice(deputy, "Take it out", delay=150)
    assert day.project.imports()["id"].tolist() == [1, 2, 3]


def test_what_is_typed_is_what_is_saved_and_a_refused_value_is_not(day):
    deputy = day.deputy.go("Settings")
    field = deputy.main.get_by_role("spinbutton", name="Probability needed")
    field.fill("0.95")
    assert tomllib.loads(deputy.download("Save settings").decode())["flag_probability"] == 0.95
    deputy.settle().click("Restore the defaults")
    usual = field.input_value()
    field.fill("1.5")
    assert "cannot be 1.5" in deputy.click("Apply").text()
    deputy.click("Restore the defaults")
    expect(field).to_have_value(usual)

    deputy.go("Rescoring").main.get_by_role("spinbutton", name="Rereads you can afford").fill("7")
    save = deputy.click("Download the list").page.get_by_role("dialog").get_by_role("button", name="as CSV")
    assert len(pd.read_csv(io.BytesIO(deputy.download(save)))) == 7
    deputy.page.get_by_role("dialog").get_by_role("button", name="Close").click()
    deputy.settle().main.get_by_role("tab", name="cut score").click()
    deputy.main.get_by_label("Cut scores").fill("99")
    expect(deputy.click("Apply").main.get_by_test_id("stAlertContentError")).to_be_visible()
    assert day.project.settings().cut_scores == ()


def test_a_narrow_screen_keeps_names_whole_and_the_top_strip_small(day):
    day.deputy.page.set_viewport_size({"width": 1024, "height": 768})
    name = day.deputy.go("Today").main.get_by_role("button", name="ZedFeatherstonehaugh").locator("strong")
    assert name.evaluate("name => name.getClientRects().length") == 1
    day.deputy.page.set_viewport_size({"width": 375, "height": 700})
    assert day.deputy.visit(f"today?{day.query}").main.locator(".st-key-topbar").bounding_box()["height"] < 180


def test_a_damaged_project_can_be_deleted_and_its_bookmark_explains(day):
    day.project.path.write_bytes(day.project.path.read_bytes()[:5000])
    assert "cannot be used as a project" in day.lead.visit(f"project?{day.query}").text()
    day.lead.click(NAME).click("Delete this project")
    twice(day.lead, "Delete for good")
    assert not day.project.path.exists()
    assert "has been deleted" in day.lead.visit(f"today?{day.query}").text()
