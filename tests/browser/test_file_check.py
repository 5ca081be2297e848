"""A question is answered in the browser, and the answer serves for tomorrow's export too."""

import io

import pandas as pd
import pytest

pytestmark = pytest.mark.slow


def used(visitor):
    return visitor.main.get_by_test_id("stMetricValue").nth(1).inner_text()


def test_the_three_pickers_and_a_correction(visitor, samples, tmp_path):
    room = pd.read_csv(samples / "training_room.csv", dtype=str)[["examinee", "rater", "score"]].head(240)
    room.loc[5, "score"] = "3o"
    room.set_axis(["Entry", "Email", "Wit"], axis=1).to_csv(tmp_path / "form.csv", index=False)
    visitor.upload(tmp_path / "form.csv").choose("Who scored", "The file does not say")
    assert "Raters who are not named scored 20 examinees" in visitor.text()
    visitor.choose("Who scored", "Email").click("Read it this way").go("Check the file")
    assert used(visitor) == "239"
    visitor.main.get_by_role("textbox", name="Row 7").fill("3")
    visitor.page.keyboard.press("Enter")
    assert used(visitor.settle()) == "240"


def test_one_answer_the_rows_left_out_and_tomorrow(visitor, samples, tmp_path):
    room = pd.read_csv(samples / "training_room.csv", dtype=str)[["examinee", "rater", "score"]].head(240)
    export = pd.concat([room.assign(form=form) for form in "AB"], ignore_index=True)
    export.loc[5, "score"] = "33"
    export.to_excel(tmp_path / "monday.xlsx", index=False)
    visitor.upload(tmp_path / "monday.xlsx").click("is a different task").go("Check the file")
    assert used(visitor) == "479"
    left_out = pd.read_csv(io.BytesIO(visitor.download("Download the rows left out")))
    assert left_out[["row", "reason", "value"]].to_numpy().tolist() == [[7, "not on the scale", 33]]

    (tmp_path / "settings.toml").write_bytes(visitor.go("Settings").download("Save settings"))
    export.iloc[10:].to_csv(tmp_path / "tuesday.csv", index=False)
    visitor.visit().upload(tmp_path / "tuesday.csv", tmp_path / "settings.toml").go("Check the file")
    assert used(visitor) == "470"
