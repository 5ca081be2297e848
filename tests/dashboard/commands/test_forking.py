import multiprocessing
import os
import signal
import sys
import time
from unittest.mock import Mock

import pytest

from dashboard.commands import forking
from dashboard.commands.main import main
from dashboard.paths import SAMPLES
from hrm_engine.model.processes import cores, free_cores

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux" or cores() < 2, reason="needs Linux and two cores"),
    pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning"),
]


@pytest.mark.parametrize(("ratings", "elsewhere"), [(forking.FORK_FROM, True), (forking.FORK_FROM - 1, False)])
def test_only_large_work_is_done_in_another_process(ratings, elsewhere):
    with forking.forked(os.getpid, ratings) as worker:
        assert (worker() != os.getpid()) == elsewhere


@pytest.mark.parametrize("mishap", [lambda: 1 / 0, lambda: os.kill(os.getpid(), signal.SIGKILL)])
def test_work_that_fails_there_is_done_here_in_silence(mishap, capfd):
    parent = os.getpid()
    with forking.forked(lambda said="": said if os.getpid() == parent else mishap(), forking.FORK_FROM) as work:
        assert work("done here") == "done here"
    assert capfd.readouterr().err == ""


def test_work_is_done_here_if_no_process_can_be_had(monkeypatch):
    monkeypatch.setattr(os, "fork", Mock(side_effect=BlockingIOError))
    with forking.forked(os.getpid, forking.FORK_FROM) as worker:
        assert worker() == os.getpid()


def test_an_interrupted_command_leaves_no_process():
    earlier = set(multiprocessing.active_children())
    with pytest.raises(KeyboardInterrupt), forking.forked(lambda: time.sleep(600), forking.FORK_FROM):
        (copy,) = set(multiprocessing.active_children()) - earlier
        assert free_cores() == cores() - 1
        raise KeyboardInterrupt
    assert copy.exitcode == -signal.SIGKILL and free_cores() == cores()


@pytest.mark.slow
@pytest.mark.parametrize("command", [["fit"], ["report", "--hide-names"]])
def test_the_files_are_the_same_either_way(command, tmp_path, monkeypatch):
    written = []
    for least in (0, sys.maxsize):
        monkeypatch.setattr(forking, "FORK_FROM", least)
        out = tmp_path / str(least)
        assert main([*command, str(SAMPLES / "training_room.csv"), "--out", str(out)]) == 0
        files = [path for path in out.rglob("*.*") if path.suffix != ".xlsx"]  # a workbook holds the time
        written.append({path.relative_to(out): path.read_bytes() for path in files})
    assert len(written[0]) > 10 and written[0] == written[1]
