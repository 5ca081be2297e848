import multiprocessing
import os
import sys
import time

import pandas as pd
import pytest

import hrm_engine
from hrm_engine.model import processes
from hrm_engine.simulate import Design, realistic, simulate

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.process_cpu_count() < 2, reason="needs two cores")]


def test_jobs_are_shared_and_come_back_in_order(monkeypatch):
    monkeypatch.setattr(processes, "WORTH_A_PROCESS", 0)

    def work(job):
        time.sleep(0.02)
        return job, os.getpid()

    jobs, workers = zip(*processes.side_by_side(work, work, range(8)), strict=True)
    assert jobs == tuple(range(8)) and workers[0] == os.getpid() != workers[-1]


def test_a_fit_is_the_same_in_several_processes_as_in_one(monkeypatch):
    ratings, reviews = simulate(realistic(150, 6, 6, 4), seed=3).ratings, []
    for seconds in (float("inf"), 0):
        monkeypatch.setattr(processes, "WORTH_A_PROCESS", seconds)
        reviews.append(hrm_engine.monitor(hrm_engine.fit(ratings)))
    one, several = reviews
    pd.testing.assert_frame_equal(several.raters, one.raters, rtol=1e-9)
    assert several.fit.estimates.modes.keys() == one.fit.estimates.modes.keys()
    assert several.fit.estimates.gradient == pytest.approx(one.fit.estimates.gradient)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_users_own_forked_pool_can_fit_after_its_parent_has():
    ratings = hrm_engine.read_ratings(simulate(Design(12_000, raters=40), seed=1).ratings)  # several chunks
    here = hrm_engine.fit(ratings).log_likelihood
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(hrm_engine.fit, [ratings]).get(timeout=60).log_likelihood == here


def test_a_comparison_is_the_same_in_several_processes_as_in_one(monkeypatch, room):
    tables = []
    for seconds in (float("inf"), 0):
        monkeypatch.setattr(processes, "WORTH_A_PROCESS", seconds)
        tables.append(hrm_engine.compare(room.fit).models)
    pd.testing.assert_frame_equal(*tables, rtol=1e-9)
