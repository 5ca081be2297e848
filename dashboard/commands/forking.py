"""Long work beside a command's own. Two threads that both run Python only keep each other waiting."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from hrm_engine.model.processes import BESIDE, MOST_CORES, cores

FORK_FROM = 50_000  # ratings


@contextmanager
def forked[Result](work: Callable[..., Result], ratings: int) -> Iterator[Callable[..., Result]]:
    """Gives a stand-in for `work`, which a copy of this process starts on at once. No other thread may be busy then.

    Where the ratings are few, or forking is unsafe as it is off Linux, or the copy fails, the stand-in calls `work`.
    """
    if ratings < FORK_FROM or cores() < 2 or sys.platform != "linux" or multiprocessing.current_process().daemon:
        yield work
        return
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def send() -> None:
        receiver.close()  # or a copy whose parent was killed would wait for ever to be read
        os.environ[MOST_CORES] = str(cores() // 2)
        with suppress(BaseException):
            sender.send(work())

    def stand_in(*arguments: object) -> Result:
        with suppress(EOFError, OSError):
            return receiver.recv()
        return work(*arguments)

    copy = context.Process(target=send)
    with sender, suppress(OSError):
        copy.start()
    BESIDE.append(receiver.poll)
    try:
        yield stand_in
    except BaseException:
        if copy.pid:
            copy.kill()
            copy.join()
        raise
    finally:
        BESIDE.remove(receiver.poll)
        receiver.close()
