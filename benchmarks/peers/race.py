"""What every race shares. A race module defines `races()`, and may define `large_jobs()`."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

LargeJobs = dict[str, Callable[[], object]]
"""Jobs of ten times a race's size, by name, whose memory is measured."""


@dataclass(frozen=True)
class Race:
    job: str
    peer: str
    our_seconds: float
    peer_seconds: float
    target: float | None
    """The ratio to reach, or None for a size that is only reported."""
    accuracy: str
    """The measured evidence that both did the same job equally well."""
    is_accurate: bool


def timed(job: Callable[[], T], repeats: int = 3) -> tuple[float, T]:
    """The least CPU time of several runs, which a busy machine disturbs least, and the result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = job()
        times.append(time.process_time() - start)
    return min(times), result
