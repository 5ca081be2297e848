"""Work on a thread of its own, which outlives reruns of the page, reports progress and can be cancelled."""

import threading
import time
from collections.abc import Callable
from typing import Any

from hrm_engine.model.stages import Progress


class Cancelled(Exception):
    """Raised inside the work, at its next report of progress."""


class Job:
    def __init__(self, work: Callable[[Progress], Any], text: str) -> None:
        self.share = 0.0
        self.text = text
        self.cancelled = False
        self._started = time.monotonic()
        self._value: Any = None
        self._error: Exception | None = None
        self._finished = threading.Event()
        threading.Thread(target=self._run, args=(work,), name="raterscope-job", daemon=True).start()

    def _run(self, work: Callable[[Progress], Any]) -> None:
        try:
            self._value = work(self._report)
        except Cancelled:
            pass
        except Exception as error:  # raised again by `result`, on the thread of the page
            self._error = error
        finally:
            self._finished.set()

    def _report(self, share: float, text: str) -> None:
        if self.cancelled:
            raise Cancelled
        self.share, self.text = min(max(share, 0.0), 1.0), text

    def cancel(self) -> None:
        """Stop the work. A job that has finished keeps its result."""
        if not self._finished.is_set():
            self.cancelled = True

    def wait(self, seconds: float = 0) -> bool:
        """Whether there is a result, after waiting for it at most so long."""
        return not self.cancelled and self._finished.wait(seconds)

    @property
    def age(self) -> float:
        """Seconds since it started."""
        return time.monotonic() - self._started

    @property
    def failed(self) -> bool:
        return self._error is not None

    def result(self) -> Any:
        if self._error is not None:
            raise self._error
        return self._value
