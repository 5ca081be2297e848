"""A shared server behind the documented nginx with TLS, against a mock OpenID Connect provider."""

import os
import shutil

import pytest
from playwright.sync_api import expect
from shared_server import shared_server, sign_in

from hrm_engine.drift.simulate import Window, simulate_window
from hrm_engine.projects import Note, Project
from hrm_engine.ratings import read_tidy

pytestmark = pytest.mark.slow
SECRET = "Zebedee"  # in every rater's name, the project's name and the note


def window(prefix):
    ratings = simulate_window(Window(days=3, raters=4, ratings=20))
    return ratings.assign(rater=prefix + ratings["rater"])


@pytest.fixture(scope="module")
def team(browser, tmp_path_factory):
    """It is started on a project, so every admitted visitor sees data at once, and with a user's own base path."""
    nginx = shutil.which("nginx", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
    if not (nginx and shutil.which("openssl")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs nginx and openssl")
    folder = tmp_path_factory.mktemp("team")
    (folder / ".streamlit").mkdir()
    (folder / ".streamlit/config.toml").write_text('[server]\nbaseUrlPath = "mine"\ndisconnectedSessionTTL = 1\n')
    project = Project(folder / "projects" / f"{SECRET}.raterscope")
    project.add(read_tidy(window(SECRET)))
    project.add_note(Note(rater=f"{SECRET}R1", action="Coached", done="1", text=SECRET))
    with shared_server(browser, folder, project.path, nginx=nginx) as server:
        server.project = project
        yield server


def was_sent(visitor, text):
    return any(text.encode() in frame for frame in visitor.received)


def status(visitor, url):
    return visitor.page.evaluate("async url => (await fetch(url)).status", url)


@pytest.fixture(scope="module")
def lead(team):
    """They came by a link to a rater, and had to sign in first."""
    return team.arrive("lead", f"rater?rater={SECRET}R2")


def test_a_link_outlasts_the_sign_in_and_every_cookie_is_secure(lead):
    expect(lead.main.get_by_role("heading", level=1)).to_have_text(f"{SECRET}R2")
    assert was_sent(lead, SECRET) and all(cookie["secure"] for cookie in lead.context.cookies())


def test_nothing_is_shown_to_a_visitor_who_is_not_admitted_and_a_failed_sign_in_says_why(team, lead):
    lead.go("Agreement")
    with lead.page.expect_download() as started:
        lead.main.get_by_role("button", name="Download table").first.click()
    assert status(lead, download := started.value.url) == 200
    visitor = team.arrive().visit("project")

    def is_shut_out(words):
        expect(visitor.main).to_contain_text(words)
        assert status(visitor, download) == 403
        assert not visitor.titles() and visitor.received and not was_sent(visitor, SECRET)

    is_shut_out("for its scoring team only")
    team.provider.fault = "hangs"
    visitor.main.get_by_role("button", name="Sign in").click()
    is_shut_out("does not answer")
    team.provider.fault = "expired"
    answers = {"lead": "did not confirm", "refuse": "was cancelled", "reject": "prompt"}
    for answer, words in answers.items():
        sign_in(visitor, answer)
        is_shut_out(words)
    team.provider.fault = None
    sign_in(visitor, "unverified")
    is_shut_out("not on the list")
    visitor.page.close()


def test_an_upload_outlasts_a_reload_and_a_closed_lid_for_its_owner_alone(team, lead, tmp_path):
    deputy = team.arrive("deputy", "settings")
    window("Unsaved").to_csv(tmp_path / "mine.csv", index=False)
    (tmp_path / "mine.toml").write_text('leave_out = ["UnsavedR4"]')
    deputy.go("Open ratings").upload(tmp_path / "mine.csv", tmp_path / "mine.toml").go("Settings")
    address = deputy.page.url.removeprefix(f"{team.url}/")
    deputy.page.go_back()
    expect(deputy.page).to_have_title("Today")
    assert "mine.csv · 180 ratings" in deputy.visit(address).text()
    with team.offline():
        deputy.page.wait_for_timeout(2000)  # for Streamlit to forget the session
    expect(deputy.page.get_by_test_id("stApp")).to_have_attribute("data-test-connection-state", "CONNECTED")
    assert "mine.csv · 180 ratings" in deputy.settle().go("Check the file").text()

    own = deputy.context.cookies()
    for borrowed in ("raterscope_browser", "_streamlit_user"):  # as from another browser, and as another person
        deputy.context.add_cookies(own)
        deputy.context.add_cookies([cookie for cookie in lead.context.cookies() if cookie["name"] == borrowed])
        deputy.page.goto("about:blank")
        deputy.received.clear()
        assert "are not here" in deputy.visit(address).text() and not was_sent(deputy, "mine.csv")
    deputy.context.add_cookies(own)
    assert "mine.csv" in deputy.visit(address).text()
    team.allow("lead")
    expect(deputy.main).to_contain_text("not on the list")  # with no click
    deputy.page.close()


def test_sign_out_ends_other_tabs_and_the_cookie_even_after_a_restart(team, lead):
    lead.go("Rater").main.get_by_text("Record what was done").click()
    lead.main.get_by_label("Note", exact=True).fill("Written after signing out")
    cookies, other = lead.context.cookies(), lead.context.new_page()
    other.goto(f"{team.url}/settings")
    other.get_by_role("button", name="Sign out").click()
    expect(other.get_by_role("button", name="Sign in")).to_be_visible()
    other.close()
    lead.main.get_by_role("button", name="Add to the log").evaluate_all("found => found.forEach(one => one.click())")
    expect(lead.main.get_by_role("button", name="Sign in")).to_be_visible()
    assert SECRET not in lead.main.text_content() and len(team.project.notes()) == 1

    lead.page.goto("about:blank")
    team.restart()
    lead.context.add_cookies(cookies)
    lead.received.clear()
    assert "Sign in" in lead.visit("flags").text() and not was_sent(lead, SECRET)
