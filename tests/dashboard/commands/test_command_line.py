import json
import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import hrm_engine
from dashboard.commands.main import main
from dashboard.paths import ASSETS, SAMPLES

ROOM = SAMPLES / "training_room.csv"
COLUMNS = {
    "raters": "item rater n d d_low d_high leniency leniency_low leniency_high status",
    "criteria": "item rater boundary c relative relative_low relative_high line",
    "flags": "item rater effect probability points share advice",
    "findings": "item kind estimate low high text",
    "patz": "item rater tau tau_low tau_high phi phi_low phi_high",
    "items": "item parameter estimate se",
    "examinees": "examinee theta se",
    "responses": "examinee item fair_score p1 p5",
    "agreement": "item rater n smd kappa qwk r exact adjacent",
    "excluded": "row reason",
}


def fit(path, folder, *options):
    assert main(["fit", str(path), "--out", str(folder), *map(str, options)]) == 0
    return json.loads((folder / "summary.json").read_text())


def refusal(capsys, *arguments):
    assert main(list(map(str, arguments))) == 2
    message = capsys.readouterr().err
    assert message.startswith("raterscope: ") and "Traceback" not in message
    return message


@pytest.mark.slow
def test_fit_writes_every_table_with_the_numbers_that_python_gives(tmp_path):
    summary = fit(SAMPLES / "paper_design.csv", tmp_path / "new" / "out")
    tables = {name: pd.read_csv(tmp_path / "new" / "out" / f"{name}.csv", dtype={"rater": str}) for name in COLUMNS}
    for name, columns in COLUMNS.items():
        assert set(columns.split()) <= set(tables[name].columns), name
    review = hrm_engine.monitor(hrm_engine.fit(hrm_engine.read_ratings(SAMPLES / "paper_design.csv")))
    np.testing.assert_allclose(tables["raters"]["leniency"], review.raters["leniency"])
    assert tables["flags"]["rater"].tolist() == review.flags["rater"].tolist()
    assert (summary["ratings"], summary["excluded"], summary["converged"]) == (9400, 0, True)
    assert summary["log_likelihood"] == pytest.approx(review.fit.log_likelihood)
    assert (summary["settings"]["traits"], summary["traits"]) == ("auto", "joint")
    assert summary["version"] == hrm_engine.__version__


@pytest.mark.slow
def test_options_overrule_the_settings_file(tmp_path):
    (tmp_path / "s.toml").write_text('prior = "none"\nflag_probability = 0.95\n')
    settings = fit(ROOM, tmp_path, "--settings", tmp_path / "s.toml", "--prior", "paper", "--scale", "0-5")["settings"]
    assert (settings["prior"], settings["flag_probability"], settings["scale"]) == ("paper", 0.95, [0, 5])
    assert pd.read_csv(tmp_path / "criteria.csv")["boundary"].max() == 5


@pytest.mark.slow
def test_the_template_can_be_fitted(tmp_path):
    assert fit(ASSETS / "template.csv", tmp_path)["ratings"] == 8
    assert set(pd.read_csv(tmp_path / "raters.csv")["status"]) == {"too_few"}


@pytest.mark.slow
def test_a_project_serves_as_the_file(tmp_path):
    assert main(["add", str(tmp_path / "p.raterscope"), str(ROOM)]) == 0
    assert fit(tmp_path / "p.raterscope", tmp_path / "a") == fit(ROOM, tmp_path / "b")
    assert (tmp_path / "a" / "flags.csv").read_bytes() == (tmp_path / "b" / "flags.csv").read_bytes()


@pytest.mark.slow
def test_last_keeps_the_latest_days(tmp_path):
    table = pd.read_csv(ROOM)
    table.assign(time=[f"2026-03-{1 + one % 3:02}" for one in table["examinee"]]).to_csv(
        tmp_path / "r.csv", index=False
    )
    assert fit(tmp_path / "r.csv", tmp_path / "out", "--last", 2)["ratings"] == 480


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("examinee,rater\n1,A\n2,B\n", "score"),
        ("examinee,rater,score\n1,A,good\n1,B,fine\n2,A,fine\n2,B,poor\n", "fine"),
        ("examinee,rater,score\n1,A,3\n1,B,3\n2,A,3\n2,B,3\n", "3"),
    ],
)
def test_a_bad_file_gets_one_message_and_no_output(tmp_path, capsys, content, cause):
    (tmp_path / "r.csv").write_text(content)
    assert cause in refusal(capsys, "fit", tmp_path / "r.csv", "--out", tmp_path / "out").replace(str(tmp_path), "")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--prior", "flat"], "pooled"),
        (["--classes", "1"], "classes"),
        (["--settings", "no.toml"], "no.toml"),
        (["--last", "0"], "--last"),
    ],
)
def test_a_bad_option_is_named(tmp_path, capsys, options, cause):
    assert cause in refusal(capsys, "fit", ROOM, "--out", tmp_path, *options)


def test_a_missing_file_is_named_before_any_server_starts(tmp_path, capsys):
    assert "absent.csv" in refusal(capsys, tmp_path / "absent.csv", "--no-browser")
    assert "absent.csv" in refusal(capsys, "fit", tmp_path / "absent.csv", "--out", tmp_path)


def test_a_port_in_use_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port}" in refusal(capsys, "--port", port, "--no-browser")


def test_the_input_is_never_overwritten(tmp_path, capsys):
    (tmp_path / "responses.csv").write_bytes(ROOM.read_bytes())
    assert "replace the input" in refusal(capsys, "fit", tmp_path / "responses.csv", "--out", tmp_path)
    assert "not a folder" in refusal(capsys, "fit", ROOM, "--out", tmp_path / "responses.csv" / "out")
    assert (tmp_path / "responses.csv").read_bytes() == ROOM.read_bytes()


@pytest.mark.slow
def test_fit_loads_neither_streamlit_nor_plotly(tmp_path):
    script = (
        "import sys; from dashboard.commands.main import main; assert main(sys.argv[1:]) == 0; "
        "sys.exit(len({'streamlit', 'plotly', 'scipy.stats'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", script, "fit", ROOM, "--out", tmp_path]
    subprocess.run(command, cwd=SAMPLES.parent, check=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "names"),
    [
        (["fit"], ["who_may_start.csv", "qualification.csv"]),
        (["report", "--technical"], ["who_may_start.csv", "result_slips.html", "technical_report.html"]),
    ],
)
def test_an_earlier_runs_occasional_files_go_but_a_users_own_of_that_name_stay(tmp_path, command, names):
    assert main([*command, str(SAMPLES / "calibration_round.csv"), "--out", str(tmp_path)]) == 0
    assert all((tmp_path / name).exists() for name in names)
    again = [command[0], str(ROOM), "--out", str(tmp_path)]
    assert main(again) == 0 and not any((tmp_path / name).exists() for name in names)
    for name in names:
        (tmp_path / name).write_text("rater,score\nmine,1\n")
    assert main(again) == 0 and all("mine" in (tmp_path / name).read_text() for name in names)
