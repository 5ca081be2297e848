import io
import re
import zipfile

import pandas as pd
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

import hrm_engine
from dashboard.reports.bundle import Exports
from hrm_engine.simulate import Design, even_item, simulate

pytestmark = pytest.mark.slow
AWKWARD = {"R2": "=1+1", "R5": "<b>x</b>", "R7": "![a](b)", "R9": "../x"}


def printed(visitor, document, paper="A4"):
    """The text of each page that a document prints on."""
    page = visitor.context.new_page()
    page.set_content(document)
    return [" ".join(one.extract_text().split()) for one in PdfReader(io.BytesIO(page.pdf(format=paper))).pages]


def row_of(visitor, place):
    return visitor.page.locator(f".st-key-person_{place}")


def test_from_upload_to_a_printed_sheet_in_three_clicks(visitor, samples):
    first = hrm_engine.monitor(hrm_engine.fit(samples / "paper_design.csv")).people["rater"][0]

    visitor.upload(samples / "paper_design.csv")  # click 1
    expect(row_of(visitor, 0)).to_contain_text(f"Rater {first}")
    row_of(visitor, 0).get_by_role("button", name="Print sheet").click()  # click 2
    sheet = visitor.page.get_by_role("dialog").locator("iframe").content_frame
    sheet.locator("body").evaluate("() => addEventListener('beforeprint', () => document.body.dataset.printed = 1)")
    sheet.get_by_role("button", name="Print").click()  # click 3
    expect(sheet.locator("body")).to_have_attribute("data-printed", "1")

    (page,) = printed(visitor, sheet.locator("html").evaluate("root => root.outerHTML"))
    assert re.findall(r"Rater \d+", page) == [f"Rater {first}"]
    assert "Try this:" in page and "responses that others put at" in page and "Print" not in page


def test_a_training_session_with_names_hidden(visitor, samples, tmp_path):
    room = pd.read_csv(samples / "training_room.csv", dtype=str)
    room[["examinee", "rater", "team"]] = "Private" + room[["examinee", "rater", "team"]]
    room.to_csv(tmp_path / "PrivateRoom.csv", index=False)
    visitor.upload(tmp_path / "PrivateRoom.csv")
    assert "PrivateR" in visitor.text()

    visitor.toggle_names()
    visitor.received.clear()
    alias = row_of(visitor, 0).get_by_role("button").first.inner_text().strip()
    visitor.click(alias)
    expect(visitor.main.get_by_role("heading", name=alias)).to_be_visible()
    assert f"rater={alias}" in visitor.page.url and "hide_names=true" in visitor.page.url
    visitor.click("Try changes in the lab")
    expect(visitor.main.get_by_role("combobox", name="Rater")).to_have_value(alias)
    visitor.main.get_by_text("Central tendency", exact=True).first.click()
    assert "Avoids both ends of the scale" in visitor.settle().text()
    visitor.main.get_by_text("Typical", exact=True).click()
    assert "No flag" in visitor.settle().text()
    bars = visitor.page.locator(".st-key-lab_scores").text_content()
    visitor.main.get_by_role("slider", name="Boundary 4").press("End")
    assert "Avoids one end of the scale" in visitor.settle().text()
    assert visitor.page.locator(".st-key-lab_scores").text_content() != bars

    visitor.go("Rescoring").go("Exports")
    files = [visitor.download("Download the report"), visitor.download("to print")]
    for button in ("a file each", "Download the workbook"):
        with zipfile.ZipFile(io.BytesIO(visitor.download(button))) as archive:
            files += [name.encode() + archive.read(name) for name in archive.namelist()]
    assert alias.encode() in files[0] and alias in visitor.go("Today").text()
    frames = [frame if isinstance(frame, bytes) else frame.encode() for frame in visitor.received]
    assert any(alias.encode() in frame for frame in frames)
    assert not [content for content in files + frames if re.search(rb"Private[RT0-9]", content)]


def test_awkward_names_appear_as_typed_in_pages_and_in_the_report(visitor, samples, tmp_path):
    pd.read_csv(samples / "training_room.csv").replace({"rater": AWKWARD}).to_csv(tmp_path / "odd.csv", index=False)
    visitor.upload(tmp_path / "odd.csv")
    for fold in visitor.main.get_by_text(re.compile("^To watch: ")).all():
        fold.click()
    assert not [name for name in AWKWARD.values() if name not in visitor.settle().text()]
    visitor.go("Rater")
    for name in AWKWARD.values():
        assert visitor.choose("Rater", name).main.locator("h1").inner_text().replace("\u2060", "") == name

    (tmp_path / "report.html").write_bytes(visitor.go("Exports").download("Download the report"))
    report, asked, errors = visitor.context.new_page(), [], []
    report.on("request", lambda request: asked.append(request.url))
    report.on("pageerror", lambda error: errors.append(error))
    report.goto((tmp_path / "report.html").as_uri())
    expect(report.locator("#figures .xtick").filter(has_text="../x")).to_have_count(1)
    assert set(AWKWARD.values()) <= set(report.locator("#figures .xtick").all_text_contents())
    assert set(AWKWARD.values()) <= set(report.locator("#raters .who b, #raters td:first-child").all_text_contents())
    report.locator(".js-plotly-plot").first.hover()
    with report.expect_download() as picture:
        report.locator(".modebar-btn").first.click()
    assert picture.value.suggested_filename.endswith(".png")
    assert not errors and not [url for url in asked if url.startswith("http")]


def test_the_fullest_sheets_print_on_one_page_each(new_visitor):
    items = tuple(even_item(f"Trait {number}: organisation and development of ideas", 9) for number in range(12))
    ratings = simulate(Design(70, items, raters=5, reads=5, traits=True, planted_share=0.4, planted_size=2)).ratings
    ratings["rater"] += " Featherstonehaugh-Cholmondeley of the northern scoring centre"
    review = hrm_engine.monitor(hrm_engine.fit(hrm_engine.read_ratings(ratings)))
    pages = printed(new_visitor(""), Exports(review, "", hidden=False).flagged_sheets().decode(), "Letter")
    assert len(pages) == (review.people["priority"] == "act").sum() > 1
    assert all("Agreed next step" in page for page in pages)
