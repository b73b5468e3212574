"""Spreads students over several grading processes, each with its own warm worker."""

import atexit
import contextlib
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

from grader.classroom.marking import Marked, Marker
from grader.classroom.roster import Handin
from grader.classroom.runner import start_runner
from grader.classroom.store import Store
from grader.course import Course
from grader.errors import GraderError
from grader.processes.sandbox import Sandbox

Map = Callable[..., Iterator[Any]]

BYTES_A_JOB = 3 * 2**29  # a worker's limit, and the job's own needs

_cleanup, _cleaning = contextlib.ExitStack(), threading.Lock()


@dataclass(frozen=True)
class Setup:
    course: Course
    download: Path
    store: Store
    sandbox: Sandbox | None


def usual_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min(cores or 1, psutil.virtual_memory().total // BYTES_A_JOB))


@contextlib.contextmanager
def pool(jobs: int, setup: Setup) -> Iterator[Map]:
    """A `map` over processes that end with this one, however it ends."""
    context = multiprocessing.get_context("spawn")
    lifeline, ours = context.Pipe(duplex=False)
    executor = ProcessPoolExecutor(jobs, context, _start, (setup, lifeline))
    try:
        yield executor.map
    except BrokenProcessPool:
        raise GraderError("A grading process was killed. Run the same command to resume.") from None
    except BaseException:
        ours.close()  # do not wait for the students who are being graded
        raise
    finally:
        executor.shutdown(cancel_futures=True)
        ours.close()
        lifeline.close()


def mark(handin: Handin, exercises: Sequence[str], chosen: Mapping[str, str]) -> Marked:
    return _marker().mark(handin, exercises, chosen)


_setup: Setup


def _start(setup: Setup, lifeline: Connection) -> None:
    global _setup
    _setup = setup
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


def _clean_up() -> None:
    with _cleaning:  # so that one thread does not exit while the other is halfway
        _cleanup.close()


@cache
def _marker() -> Marker:
    runner = _cleanup.enter_context(start_runner(_setup.sandbox))
    return Marker(_setup.course, _setup.download, _setup.store, runner)
