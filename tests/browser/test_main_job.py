import io
import re
from urllib.parse import parse_qs, urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow
AWKWARD = {"R2": "=1+1", "R5": "<b>x</b>", "R7": "![a](b)", "R9": "../x"}
AWKWARD_ITEM = "*a* :red[b] :smile: www.example.com a@example.com $x$ -> :material/home:"


def address(visitor):
    return {name: values[0] for name, values in parse_qs(urlsplit(visitor.page.url).query).items()}


def figure(visitor, number):
    return visitor.page.locator(f".st-key-figure{number}")


def click_at(visitor, mark, x=None, y=None):
    """Charts and tables take their clicks on a layer above what they draw."""
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    spot = box["x"] + (x or box["width"] / 2), box["y"] + (y or box["height"] / 2)
    visitor.page.mouse.move(*spot, steps=4)
    visitor.page.wait_for_timeout(200)
    visitor.page.mouse.click(*spot, delay=50)
    expect(visitor.page).to_have_url(re.compile(r"/rater\?.*rater="))
    visitor.settle()


def sent(visitor):
    return b"".join(frame if isinstance(frame, bytes) else frame.encode() for frame in visitor.received)


def test_from_upload_to_the_five_figures_and_the_flags(visitor, samples):
    elsewhere = []
    visitor.page.on(
        "request",
        lambda request: request.url.startswith((visitor.url, "data:", "blob:")) or elsewhere.append(request.url),
    )
    visitor.upload(samples / "paper_design.csv")
    expect(visitor.page).to_have_title("Today")
    assert "9,400 ratings" in visitor.text() and "Fit converged" in visitor.text()

    visitor.go("Flags")
    for table, raters in {
        "central_tendency": {11, 23},
        "leniency_and_severity": {4, 9},
        "range_restriction": {45, 53},
    }.items():
        content = visitor.download(visitor.page.locator(f".st-key-flags_{table}_download button"))
        assert set(pd.read_csv(io.BytesIO(content))["rater"]) >= raters
    assert "essay2: The raters as a whole" in visitor.text()

    visitor.go("Precision")
    expect(figure(visitor, 4).locator(".barlayer .trace")).to_have_count(2)
    expect(figure(visitor, 5).locator(".scatterlayer .point")).to_have_count(67)
    visitor.go("Across items")
    expect(figure(visitor, 7).locator(".scatterlayer .point")).to_have_count(26)
    expect(figure(visitor, 8).locator(".xtick, .x2tick")).to_have_count(26)
    visitor.go("Criteria").choose("Item", "essay2")
    expect(figure(visitor, 6).locator(".xtick")).to_have_count(33)
    figure(visitor, 6).hover()
    assert visitor.download(figure(visitor, 6).locator(".modebar-btn").first).startswith(b"\x89PNG")
    assert not elsewhere

    points = figure(visitor, 6).locator(".scatterlayer .point")
    click_at(visitor, points.nth(points.evaluate_all("all => all.findIndex(one => one.__data__.data?.[0] === '5')")))
    assert address(visitor)["item"] == "essay2"
    expect(visitor.go("Flags").go("Rater").main.locator("h1")).to_have_text("Rater 5")


def test_awkward_names_stay_text_and_a_click_opens_their_page(visitor, samples, tmp_path):
    pd.read_csv(samples / "training_room.csv").replace(AWKWARD | {"essay": AWKWARD_ITEM}).to_csv(
        tmp_path / "r.csv", index=False
    )
    visitor.upload(tmp_path / "r.csv").go("Flags")
    assert all(name in visitor.text() for name in [*AWKWARD.values(), AWKWARD_ITEM])
    assert b"'=1+1" in visitor.download(visitor.page.locator(".st-key-flags_leniency_and_severity_download button"))
    click_at(visitor, visitor.page.locator(".st-key-flags_central_tendency_table canvas").first, 25, 70)
    expect(visitor.main.locator("h1")).to_have_text("<b>x</b>")

    visitor.go("Criteria")
    assert set(figure(visitor, 6).locator(".xtick").all_text_contents()) >= set(AWKWARD.values())
    points = figure(visitor, 6).locator(".scatterlayer .point")
    place = points.evaluate_all("points => points.findIndex(point => point.__data__.data[0].startsWith('&lt;b'))")
    click_at(visitor, points.nth(place))
    expect(visitor.main.locator("h1")).to_have_text("<b>x</b>")


def test_no_name_reaches_the_browser_on_any_page_while_names_are_hidden(new_visitor, serve, samples, tmp_path):
    table = pd.read_csv(samples / "training_room.csv", dtype=str)
    table["time"] = [f"2026-03-0{1 + int(one) % 4}" for one in table["examinee"]]
    table[["examinee", "rater", "team"]] = "secret" + table[["examinee", "rater", "team"]]
    table.loc[0, "score"] = "B"
    table.to_csv(tmp_path / "secret.csv", index=False)
    visitor = new_visitor(serve(tmp_path / "secret.csv")).visit("rater?rater=secretR2")
    assert b"secretR2" in sent(visitor)

    visitor.received.clear()
    alias = address(visitor.toggle_names())["rater"]
    assert alias in visitor.text()
    visitor.page.reload()
    assert alias in visitor.settle().text()
    for title in visitor.tour():
        assert "secret" not in visitor.page.url + visitor.page.content(), title
        assert b"secret" not in sent(visitor), title


def test_the_back_button_does_not_bring_the_names_back(visitor, samples):
    visitor.upload(samples / "training_room.csv").go("Flags").toggle_names()
    visitor.page.go_back()
    expect(visitor.page).to_have_title("Today")
    assert "Names hidden" in visitor.settle().text() and "Team A" not in visitor.text()
    assert address(visitor)["hide_names"] == "true"
    assert "Team A" in visitor.toggle_names().text()


def test_one_visitor_never_sees_another_s_upload(visitor, new_visitor, samples):
    visitor.upload(samples / "training_room.csv").go("Flags")
    other = new_visitor(visitor.url).visit("flags")
    assert "This page needs ratings" in other.text()
    assert b"720 ratings" in sent(visitor) and b"720 ratings" not in sent(other)


def test_a_bad_file_gets_its_cause_and_the_next_one_works(visitor, samples, tmp_path):
    (tmp_path / "nothing.csv").write_text("\n")
    assert "empty" in visitor.upload(tmp_path / "nothing.csv").text()
    assert "720 ratings" in visitor.go("Open ratings").upload(samples / "training_room.csv").text()
