"""The technical report as a file in a browser: its figures save as SVG, and its tables copy as tables."""

from pathlib import Path

import pytest

from dashboard.reports.technical import technical_html

PASTE = """async () => (await (await navigator.clipboard.read())[0].getType("text/html")).text()"""


@pytest.mark.slow
def test_a_figure_saves_as_svg_and_a_table_copies_whole(browser, room, tmp_path):
    file = tmp_path / "report.html"
    file.write_text(technical_html(room, "A room"), encoding="utf-8")
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"], offline=True) as context:
        page = context.new_page()
        page.goto(file.as_uri())
        with page.expect_download() as started:
            page.locator("[data-name=figure6]").get_by_role("button", name="Save as SVG").click()
        assert started.value.suggested_filename == "figure6.svg"
        assert ">R12<" in Path(started.value.path()).read_text(encoding="utf-8")

        page.locator("[data-name=facets_raters]").get_by_role("button", name="Copy").click()
        copied = page.evaluate(PASTE)
    assert copied.count("<table") == 1
    assert copied.count("<tr") == 1 + 12
    assert "Infit" in copied and "px" not in copied
