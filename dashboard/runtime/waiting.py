"""What a page shows while a job runs: progress, Cancel, and a way to start again.

Streamlit keeps fragments' arguments and widgets' callbacks long after they have left the page. None of them may hold a
job, or every result that was ever waited for would stay in memory.
"""

import weakref
from collections.abc import Callable

import streamlit as st

from dashboard.runtime.jobs import Job
from dashboard.text import plain

PATIENCE = 0.3  # seconds; work that ends sooner shows no progress bar
_LONG = 4  # seconds, after which the bar is redrawn less often: that takes the processor from the work


def soon(job: Job) -> bool:
    """Whether the job has a result, after waiting for it only if it has just started."""
    return job.wait(max(PATIENCE - job.age, 0))


def ready(job: Job, restart: Callable[[], None]) -> bool:
    """Whether the job has a result. If not, draw its state; the page runs again when it has one."""
    if soon(job):
        return True
    if job.cancelled:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown("Cancelled. The ratings are still open.", width="stretch")
            if st.button("Start again", key=f"restart_{id(job)}", icon=":material/refresh:"):
                restart()
                st.rerun()
    else:
        long = job.age > _LONG
        st.fragment(_progress, run_every=0.7 if long else 0.2)(weakref.ref(job), long)
    return False


def _progress(reference: Callable[[], Job | None], long: bool) -> None:
    job = reference()
    if job is None:
        st.rerun()
    key = f"progress_{id(job)}"
    with st.container(border=True, horizontal=True, vertical_alignment="center", gap="medium", key=key):
        st.progress(job.share, plain(job.text))
        if st.button("Cancel", key=f"cancel_{id(job)}"):
            job.cancel()
    if job.cancelled or job.wait() or (job.age > _LONG and not long):
        st.rerun()
