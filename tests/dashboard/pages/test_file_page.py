"""The page that shows and corrects how a file is read, and the same choices on the command line."""

import json
import shlex

import pandas as pd
import pytest

from dashboard.commands.main import main
from dashboard.paths import SAMPLES
from hrm_engine import Settings


@pytest.fixture
def room():
    return pd.read_csv(SAMPLES / "training_room.csv", dtype=str)[["examinee", "rater", "score"]].head(240)


def counts(app):
    return [int(metric.value) for metric in app.metric[:3]]


def widget(widgets, label):
    return next(found for found in widgets if found.label.strip("*") == label)


def test_a_scale_and_a_code_change_the_receipt(open_page, room):
    app = open_page("file", room)
    assert counts(app) == [240, 240, 0]
    fives, ones = ((room["score"] == score).sum() for score in "51")
    widget(app.text_input, "overall").set_value("1-4").run()
    assert counts(app) == [240, 240 - fives, fives]
    widget(app.multiselect, "Condition codes").select("1").run()
    assert counts(app) == [240, 240 - fives - ones, fives + ones]
    widget(app.text_input, "overall").set_value("4-1").run()
    assert "cannot run from 4 to 1" in app.toast[0].value
    assert app.session_state["workspace"].settings.scales == {"overall": "1-4"}


def test_roles_are_corrected_one_at_a_time(open_page, room):
    app = open_page("file", room.set_axis(["Kind", "Wer", "score"], axis=1))
    assert not app.metric
    widget(app.selectbox, "Kind").select("examinee").run()
    widget(app.selectbox, "Wer").select("rater").run()
    assert counts(app) == [240, 240, 0]


def test_the_user_puts_words_in_order(open_page, room):
    app = open_page("file", room.assign(score=["gold", "tin", "silver"] * 80))
    app.text_input[0].set_value("tin < silver < gold")
    widget(app.button, "Use this order").click().run()
    assert counts(app) == [240, 240, 0]
    assert app.session_state["workspace"].settings.scales == {"*": "tin < silver < gold"}


def test_spellings_are_merged_by_a_tick(open_page, room):
    room.loc[0, "rater"] = room.loc[0, "rater"].lower()
    app = open_page("file", room)
    raters = int(widget(app.metric, "Raters").value)
    app.checkbox[0].check().run()
    assert int(widget(app.metric, "Raters").value) == raters - 1
    app.checkbox[0].uncheck().run()
    assert int(widget(app.metric, "Raters").value) == raters


def test_with_names_hidden_only_the_receipt_shows(open_page, room):
    room.loc[0, ["rater", "score"]] = ["Quentin", "ask Quentin"]
    app = open_page("file", room, hidden=True)
    assert counts(app) == [240, 239, 1]
    shown = [table.value.to_string() for table in app.dataframe] + [text.value for text in (*app.caption, *app.warning)]
    assert "Quentin" not in " ".join(shown)
    assert not app.selectbox


def test_the_option_that_a_message_names_settles_it_and_so_does_a_settings_file(room, tmp_path, capsys):
    path = tmp_path / "two prompts.csv"
    pd.concat([room.assign(**{"essay form": form}) for form in "AB"]).to_csv(path, index=False)
    command = ["fit", str(path), "--out", str(tmp_path / "out")]
    assert main(command) == 2
    option = next(line for line in capsys.readouterr().err.splitlines() if line.lstrip().startswith("--"))
    (tmp_path / "saved.toml").write_text(Settings().replace(columns={"essay form": "item"}).to_toml())
    for answer in (shlex.split(option), ["--settings", str(tmp_path / "saved.toml")]):
        assert not main([*command, *answer])
        assert json.loads((tmp_path / "out" / "summary.json").read_text())["ratings"] == 480
