import io
import re

import driver
import pandas as pd
import pytest

pytestmark = pytest.mark.slow

KEY = "Key 1 2 3 4 5 3 2 4 3 5"
FIRST = [KEY, "Ann 1 2 3 4 5 3 2 4 3 5", "<b>Bo</b> 1 2 4 4 5 4 3 5 4 5", "Cyrus 1 2 4 4 5 3 2 4 3 4", "Dina 1 2 4"]
SECOND = [KEY, "<b>Bo</b> 1 2 3 4 5 4 2 4 4 5", "Dina 1 1 2 3 4 2 2 4 3 5"]


def click_cell(visitor, across=100):
    """A cell of the grid's first row, which is the key's."""
    visitor.main.get_by_test_id("data-grid-canvas").first.click(position={"x": across, "y": 50}, force=True)
    visitor.page.wait_for_timeout(300)


def paste(visitor, rows):
    visitor.context.grant_permissions(["clipboard-read", "clipboard-write"])
    visitor.page.evaluate("text => navigator.clipboard.writeText(text)", "\r\n".join(rows).replace(" ", "\t"))
    click_cell(visitor)
    visitor.page.keyboard.press("Control+V")
    visitor.main.get_by_text("Not saved yet").wait_for()
    return visitor.settle()


def step(visitor, name):
    visitor.main.locator("[class*=st-key-session_]").get_by_text(name).click()
    return visitor.settle()


def printed(visitor, html):
    """Each slip's text, and the number of pages that they print on."""
    page = visitor.context.new_page()
    page.set_content(html.decode())
    slips = [" ".join(text.split()) for text in page.locator("article").all_inner_texts()]
    return slips, len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="Letter")))


def test_from_no_file_to_printed_slips_with_a_second_attempt(new_visitor, tmp_path):
    with driver.serving(folder=tmp_path) as (url, _):
        trainer = paste(new_visitor(url).visit("calibration"), FIRST)
        trainer.main.get_by_role("button", name="Save the scores").dblclick()
        trainer.main.get_by_text("Show the key").wait_for()
        trainer.settle().click("Next paper").click("Next paper")
        assert "Paper A3" in trainer.text()
        assert "Key: 3" not in trainer.text()
        assert not any(b"Most gave" in frame for frame in trainer.received)
        assert "Most gave 4, not 3." in trainer.click("Show the key").text()
        assert "Key: 4" not in trainer.click("Next paper").text()
        assert "2 of 4 trainees may start scoring; 1 unfinished" in step(trainer, "Results").text()

        step(step(trainer, "Scores"), "New attempt")
        paste(trainer, SECOND).click("Save the scores")
        address = trainer.page.url.removeprefix(f"{url}/")

    with driver.serving(folder=tmp_path) as (url, _):
        trainer = step(new_visitor(url).visit(address), "Results")
        assert "3 of 4 trainees may start scoring" in trainer.text()
        people = pd.read_csv(io.BytesIO(trainer.download("Download who may start")))
        assert people.loc[people["may_start"]].set_index("rater")["tries"].to_dict() == {
            "<b>Bo</b>": 2,
            "Ann": 1,
            "Cyrus": 1,
        }
        slips, pages = printed(trainer, trainer.download("Result slips to print"))
        assert pages == 4
        for name, slip in zip(["<b>Bo</b>", "Ann", "Cyrus", "Dina"], slips, strict=True):
            assert [other for other in people["rater"] if other in slip] == [name]
        assert "Qualified at the second try. You may start scoring." in slips[0]
        assert "Paper B6 you 4, key 3 ▲ too high" in slips[0]
        assert "Practise the boundary between 3 and 4. Go over what a 4 requires." in slips[0]
        assert "Not yet qualified." in slips[3]

        trainer.click("Change the rule").page.get_by_label("Tries allowed").fill("1")
        trainer.page.get_by_role("button", name="Apply").click()
        trainer.settle().page.keyboard.press("Escape")
        trainer.toggle_names()
        assert "2 of 4 trainees may start scoring" in trainer.text()
        shown = trainer.text() + " ".join(printed(trainer, trainer.download("Result slips to print"))[0])
        assert not re.search(r"Ann|Cyrus|Dina|>Bo<|Paper [AB]\d", shown + step(trainer, "Projector").text())


def test_the_key_to_a_forms_export_is_typed_on_the_page(visitor, tmp_path):
    rows = [["2026-03-16 10:00", *row.split()] for row in FIRST[1:4]]
    form = pd.DataFrame(rows, columns=["Timestamp", "Your name", *(f"Paper {at}" for at in range(1, 11))])
    form.to_csv(tmp_path / "form.csv", index=False)
    visitor.upload(tmp_path / "form.csv").go("Session")
    paste(visitor, [KEY]).click("Save the scores")
    assert "2 of 3 trainees may start scoring" in step(visitor, "Results").text()
    assert "<b>Bo</b>" in visitor.main.locator(".ytick text").all_text_contents()
