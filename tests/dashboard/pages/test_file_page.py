"""The page that shows and corrects how a file is read, and the same choices on the command line."""

import json
import shlex

import pandas as pd
import pytest

from dashboard.commands.main import main
from dashboard.commands.reading_options import for_shell
from dashboard.paths import SAMPLES
from hrm_engine import Settings

pytestmark = pytest.mark.slow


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


def test_three_pickers_give_any_column_any_role_and_the_counts_follow(open_page, room):
    app = open_page("today", room.set_axis(["Kind", "Wer", "score"], axis=1))
    raters, examinees = room["rater"].nunique(), room["examinee"].nunique()
    widget(app.selectbox, "Who scored").select(("Kind",)).run()
    assert "Choose one thing" in app.warning[0].value
    widget(app.selectbox, "What was scored").select(("Wer",)).run()
    assert any(f"{examinees} raters" in text.value and f"{raters} examinees" in text.value for text in app.markdown)
    assert app.dataframe[1].value.iloc[0].tolist() == [
        *room.loc[0, ["examinee", "rater"]],
        "overall",
        room.loc[0, "score"],
    ]
    assert not app.session_state["workspace"].settings.columns
    widget(app.button, "Read it this way").click().run()
    assert int(widget(open_page("file", app).metric, "Raters").value) == examinees


def test_the_reading_that_is_shown_settles_every_doubt_at_once(open_page, room):
    app = open_page("file", room.set_axis(["Entry", "Email", "score"], axis=1).assign(device=list("abcde") * 48))
    widget(app.button, "Read it this way").click().run()
    assert counts(app) == [240, 240, 0]


def test_the_pickers_turn_a_wide_table_round(open_page, room):
    app = open_page("file", room.pivot(index="examinee", columns="rater", values="score").reset_index())
    widget(app.selectbox, "Who scored").select(("examinee",))
    widget(app.selectbox, "What was scored").select(("",)).run()
    widget(app.button, "Read it this way").click().run()
    assert int(widget(app.metric, "Raters").value) == room["examinee"].nunique()
    widget(app.selectbox, "R1").select("ignore").run()
    assert int(widget(app.metric, "Examinees").value) == room["rater"].nunique() - 1


def test_a_cell_is_corrected_in_place_and_undone(open_page, room):
    room.loc[3, "score"] = "3o"
    app = open_page("file", room)
    assert counts(app) == [240, 239, 1]
    app.text_input[0].set_value("3").run()
    assert counts(app) == [240, 240, 0]
    assert "Corrected in row 5" in " ".join(text.value for text in app.caption)
    app.text_input[0].set_value("").run()
    assert counts(app) == [240, 239, 1]


def test_a_typed_range_keeps_half_points_as_the_command_line_does(open_page, room):
    room.loc[:30, "score"] = "2.5"
    app = open_page("file", room)
    widget(app.text_input, "overall").set_value("1-5").run()
    assert counts(app) == [240, 240, 0]


def test_the_user_puts_words_in_order(open_page, room):
    app = open_page("file", room.assign(score=["gold", "tin", "silver"] * 80))
    app.text_input[0].set_value("tin < silver < gold")
    widget(app.button, "Use this order").click().run()
    assert counts(app) == [240, 240, 0]
    assert app.session_state["workspace"].settings.scales == {"*": "tin < silver < gold"}


def test_spellings_are_merged_by_a_tick_and_any_two_by_name(open_page, room):
    room.loc[0, "rater"] = room.loc[0, "rater"].lower()
    app = open_page("file", room)
    raters = int(widget(app.metric, "Raters").value)
    app.checkbox[0].check().run()
    assert int(widget(app.metric, "Raters").value) == raters - 1
    app.checkbox[0].uncheck().run()
    assert int(widget(app.metric, "Raters").value) == raters
    widget(app.selectbox, "Merge this rater").select("R2")
    widget(app.selectbox, "into this one").select("R3").run()
    widget(app.button, "Merge").click().run()
    assert app.session_state["workspace"].settings.merge == {"R2": "R3"}
    assert int(widget(app.metric, "Raters").value) == raters - 1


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


@pytest.mark.parametrize(("platform", "nail"), [("linux", """'5" nail'"""), ("win32", '"5"" nail"')])
def test_options_are_quoted_for_the_shell(monkeypatch, platform, nail):
    monkeypatch.setattr("sys.platform", platform)
    assert for_shell(["--column", "Who's this?=rater", "a$b=item"]) == """--column "Who's this?=rater" 'a$b=item'"""
    assert for_shell(['5" nail']) == nail
