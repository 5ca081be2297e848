"""A shared server against a mock OpenID Connect provider. Everything listens on loopback."""

import json
from types import SimpleNamespace

import driver
import pytest
from mock_provider import providing
from playwright.sync_api import expect

from dashboard.navigation import GROUPS
from hrm_engine.drift.simulate import Window, simulate_window
from hrm_engine.projects import Note, Project
from hrm_engine.ratings import read_tidy

PAGES = [entry.name for entries in GROUPS.values() for entry in entries]
SECRET = "Zebedee"  # in every rater's name, the project's name and the note
PEOPLE = {
    "lead": {"email": "Lead@example.org", "email_verified": True},
    "deputy": {"email": "deputy@example.org", "email_verified": True},
    "stranger": {"email": "stranger@example.org", "email_verified": True},
    "unverified": {"email": "lead@example.org", "email_verified": False},
}


def window(prefix):
    ratings = simulate_window(Window(days=3, raters=4, ratings=20))
    return ratings.assign(rater=prefix + ratings["rater"])


@pytest.fixture(scope="module")
def team(browser, tmp_path_factory):
    """A server with sign-in that was started on a saved project, so that every admitted visitor sees data at once."""
    folder, port = tmp_path_factory.mktemp("team"), driver.free_port()
    project = Project(folder / "projects" / f"{SECRET}.raterscope")
    project.add(read_tidy(window(SECRET)))
    project.add_note(Note(rater=f"{SECRET}R1", action="Coached", done="1", text=SECRET))
    with providing(PEOPLE) as provider:

        def allow(*people):
            settings = {
                "url": f"http://127.0.0.1:{port}",
                "allowed": [f"{name}@example.org" for name in people],
                "server_metadata_url": f"{provider}/.well-known/openid-configuration",
                "client_id": "raterscope",
                "client_secret": "mock",
                "cookie_secret": "mock" * 8,
            }
            (folder / "sign-in.toml").write_text(
                "".join(f"{key} = {json.dumps(one)}\n" for key, one in settings.items())
            )

        allow("lead", "deputy")
        arguments = (project.path, "--sign-in", folder / "sign-in.toml")
        env = {"RATERSCOPE_PROJECTS": str(folder / "projects")}
        with driver.serving(*arguments, folder=folder, port=port, env=env) as (url, _):
            yield SimpleNamespace(url=url, allow=allow)


def sign_in(visitor, name):
    visitor.visit().main.get_by_role("button", name="Sign in").click()
    visitor.page.get_by_role("link", name=name, exact=True).click()
    visitor.page.wait_for_url(lambda url: url.startswith(visitor.url))
    return visitor.settle()


@pytest.fixture
def arrive(team, new_visitor):
    return lambda name: sign_in(new_visitor(team.url), name) if name else new_visitor(team.url)


def was_sent(visitor, text):
    return any(text.encode() in frame for frame in visitor.received)


@pytest.fixture(scope="module")
def lead(team, browser):
    lead = sign_in(driver.Visitor(browser, team.url), "lead").go("Drift")
    assert was_sent(lead, SECRET)
    yield lead
    lead.context.close()


@pytest.mark.parametrize("name", [None, "stranger", "unverified"])
def test_no_address_shows_data_to_a_visitor_who_is_not_admitted(arrive, lead, name):
    """The addresses are those that a leader might pass on: of a download, and of any page of the project."""
    visitor, query = arrive(name), lead.page.url.partition("?")[2]
    assert "project=" in query
    with lead.page.expect_download() as started:
        lead.main.get_by_role("button", name="Download table").first.click()
    assert visitor.context.request.get(started.value.url).status == 403
    assert SECRET in lead.context.request.get(started.value.url).text()
    for page in ["project", "", "nowhere"] if name == "unverified" else [*PAGES, "", "nowhere"]:
        visitor.page.goto(f"{visitor.url}/{page}?{query}")
        expect(visitor.main.get_by_role("button", name="Sign out" if name else "Sign in")).to_be_visible()
        visitor.page.wait_for_function(driver.IDLE)
        assert not visitor.page.get_by_test_id("stSidebarNavLink").count()
    assert visitor.received and not was_sent(visitor, SECRET)


def test_a_saved_project_is_shared_and_an_upload_is_not(arrive, team, lead, tmp_path):
    deputy = arrive("deputy")
    window("Unsaved").to_csv(tmp_path / "mine.csv", index=False)
    deputy.go("Open ratings").upload(tmp_path / "mine.csv").go("Drift")
    assert was_sent(deputy, "UnsavedR1")
    lead.visit(deputy.page.url.removeprefix(f"{team.url}/")).go("Projects")
    assert not was_sent(lead, "Unsaved") and not was_sent(lead, "mine.csv")

    deputy.go("Projects").click(SECRET)
    assert f"{SECRET} ·" in deputy.text()
    team.allow("lead")
    deputy.received.clear()
    deputy.menu("Drift").click()
    expect(deputy.main).to_contain_text("not on the list")
    assert not was_sent(deputy, SECRET)


def test_signing_out_closes_the_door(arrive):
    visitor = arrive("lead")
    visitor.page.get_by_role("button", name="Sign out").click()
    expect(visitor.main.get_by_role("button", name="Sign in")).to_be_visible()
    visitor.received.clear()
    assert "Sign in" in visitor.visit("drift").text()
    assert not was_sent(visitor, SECRET)
