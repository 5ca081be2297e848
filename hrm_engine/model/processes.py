"""Many small fits side by side. Threads would not do: a small fit spends most of its time in the interpreter."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from multiprocessing import current_process

from hrm_engine.model.constants import WORTH_A_PROCESS

MOST_CORES = "LOKY_MAX_CPU_COUNT"  # the environment variable
_ONE_CORE = dict.fromkeys([MOST_CORES, "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"], "1")
BESIDE: list[Callable[[], bool]] = []  # for each process that a command has started: whether its work is done


def cores() -> int:
    """How many a fit uses."""
    return max(min(os.process_cpu_count() or 1, int(os.environ.get(MOST_CORES, 8)), 8), 1)


def free_cores() -> int:
    return cores() - sum(not done() for done in BESIDE)


def side_by_side[Job, Result](
    here: Callable[[Job], Result], there: Callable[[Job], Result], jobs: Sequence[Job]
) -> Iterator[Result]:
    """The jobs' results, in order. `here` and `there` do the same work, the latter in another process.

    This process works from the front. Once the rest looks long enough to repay their start, others work from the back.
    """
    began = time.perf_counter()
    for done, job in enumerate(jobs, 1):
        yield here(job)
        if len(jobs) - done > 2 and (time.perf_counter() - began) / done * (len(jobs) - done) > WORTH_A_PROCESS:
            yield from _shared(here, there, jobs[done:])
            return


def _shared[Job, Result](
    here: Callable[[Job], Result], there: Callable[[Job], Result], jobs: Sequence[Job]
) -> Iterator[Result]:
    import loky  # unlike multiprocessing, it does not run the user's script again in each process

    others = min(loky.cpu_count(), 8) - 1
    if not others or current_process().daemon:  # a worker of the user's own pool may start none
        yield from map(here, jobs)
        return
    with ExitStack() as stack:
        pool = loky.ProcessPoolExecutor(others, env=_ONE_CORE)
        stack.callback(pool.shutdown, wait=False)
        # The pool would claim several jobs ahead, which suits only many short ones. So threads hand them over.
        handing = ThreadPoolExecutor(others if len(jobs) < 20 * others else 3 * others)
        stack.callback(handing.shutdown, wait=False, cancel_futures=True)  # if the fit is cancelled
        futures = [handing.submit(lambda job: pool.submit(there, job).result(), job) for job in reversed(jobs)][::-1]
        for job, future in zip(jobs, futures, strict=True):
            yield here(job) if future.cancel() else future.result()
