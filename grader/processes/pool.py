"""Spreads work over several grading processes, which end with this one however it ends."""

import atexit
import contextlib
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection
from typing import Any

import psutil

from grader.errors import GraderError

Map = Callable[..., Iterator[Any]]

BYTES_A_JOB = 3 * 2**29  # a worker's limit, and the job's own needs

cleanup = contextlib.ExitStack()
"""In a process of the pool: what to close when it ends."""
_cleaning = threading.Lock()


def usual_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min(cores or 1, psutil.virtual_memory().total // BYTES_A_JOB))


@contextlib.contextmanager
def pool(jobs: int, prepare: Callable[[], None] | None = None) -> Iterator[Map]:
    """A `map` over processes, each of which calls `prepare` first."""
    context = multiprocessing.get_context("spawn")
    lifeline, ours = context.Pipe(duplex=False)
    executor = ProcessPoolExecutor(jobs, context, _start, (prepare, lifeline))
    try:
        yield executor.map
    except BrokenProcessPool:
        raise GraderError("A grading process was killed. Run the same command to resume.") from None
    except BaseException:
        ours.close()  # do not wait for the work that is under way
        raise
    finally:
        executor.shutdown(cancel_futures=True)
        ours.close()
        lifeline.close()


def _start(prepare: Callable[[], None] | None, lifeline: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    atexit.register(_clean_up)

    def end_with_the_run() -> None:
        with contextlib.suppress(EOFError, OSError):
            lifeline.recv_bytes()
        try:
            _clean_up()
        finally:
            os._exit(1)

    threading.Thread(target=end_with_the_run, daemon=True).start()
    if prepare:
        prepare()


def _clean_up() -> None:
    with _cleaning:  # so that one thread does not exit while the other is halfway
        cleanup.close()
