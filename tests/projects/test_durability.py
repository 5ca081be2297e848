"""Killed and simultaneous writers, as real processes."""

import os
import signal
import sqlite3
import time

import numpy as np
import pandas as pd
import pytest

from hrm_engine import Settings
from hrm_engine.projects import Note, Project, database
from hrm_engine.ratings import read_tidy

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]
SIZE = 300


def export(day):
    essays = [f"{day}-{number}" for number in range(SIZE)]
    return read_tidy(pd.DataFrame({"examinee": essays, "rater": "Ann", "score": np.arange(SIZE) % 4, "time": day}))


def in_child(work):
    if pid := os.fork():
        return pid
    try:
        work()
        os._exit(0)
    finally:
        os._exit(1)


def killed_import(project, tidy, settings, delay):
    """SIGKILL `delay` seconds after the import takes its write lock; before that it only reads."""
    reading, writing = os.pipe()

    class Slow(sqlite3.Connection):
        def execute(self, sql, *parameters):
            cursor = super().execute(sql, *parameters)
            if sql == "BEGIN IMMEDIATE":
                super().execute("PRAGMA cache_size = 1")  # half-written pages reach the file, as in a large import
                os.write(writing, b".")
            if sql.startswith(("INSERT", "COMMIT")) and self.total_changes:
                time.sleep(0.01)
            return cursor

    def work():
        connect = sqlite3.connect
        database.sqlite3.connect = lambda *arguments, **options: connect(*arguments, **options, factory=Slow)
        project.add(tidy, settings)

    pid = in_child(work)
    os.close(writing)
    assert os.read(reading, 1) == b"."
    time.sleep(delay)
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
    os.close(reading)


def test_killed_imports_lose_and_double_nothing(tmp_path):
    rng, outcomes = np.random.default_rng(7), set()
    for name in range(3):
        project = Project(tmp_path / f"{name}.raterscope")
        for day in range(1, 5):
            tidy, settings = export(day), Settings(drift_size=day)
            killed_import(project, tidy, settings, rng.uniform(0, 0.08))
            done = len(project.imports()) if project.exists() else 0
            assert done in (day - 1, day)
            outcomes.add(done == day)
            if done:
                assert (len(project.ratings()), project.settings().drift_size) == (done * SIZE, done)
            project.add(tidy, settings)  # the job is run again
            ratings = project.ratings()
            assert (len(ratings), len(ratings.excluded), len(project.imports())) == (day * SIZE, 0, day)
    assert False in outcomes, "no import was cut short"
    assert not list(tmp_path.glob("*-journal"))


def test_two_people_and_a_nightly_job_writing_at_once_lose_nothing(tmp_path):
    project, exports = Project(tmp_path / "team.raterscope"), [export(day) for day in range(4)]
    project.add(exports[0])

    def notes_by(author):
        return lambda: [
            project.add_note(Note(rater="Ann", action="Coached", text=str(n), author=author)) for n in range(30)
        ]

    children = [in_child(work) for work in (notes_by("a"), notes_by("b"), lambda: list(map(project.add, exports[1:])))]
    assert [os.waitpid(pid, 0)[1] for pid in children] == [0, 0, 0]
    written = project.notes().groupby("author")["text"].agg(list).to_dict()
    assert written == {author: [str(n) for n in range(30)] for author in "ab"}
    assert len(project.ratings()) == 4 * SIZE
