"""Measures what a worker uses while it works on one request."""

import contextlib
import math
import time
from dataclasses import dataclass
from typing import Literal

import psutil

from grader.processes.scratch import Scratch
from grader.worker.family import is_alive

TICK_SECONDS = 0.05
MAX_THREADS = 256

# The backstop: a worker that gets a twentieth of a core still finishes.
WALL_CLOCK_FACTOR = 20

Breach = Literal["time", "waiting", "memory", "threads", "disk", "died"]


class OutOfTimeError(Exception):
    """The deadline for a whole submission has passed."""


@dataclass
class Limits:
    """What the workers of one launcher share, beyond each request's own time limit."""

    memory: int = 2**30
    scratch: Scratch | None = None
    deadline: float = math.inf
    can_have_children: bool = True
    _next_look_at_disk: float = 0.0

    def check_deadline(self) -> None:
        if time.monotonic() > self.deadline:
            raise OutOfTimeError

    def is_disk_full(self) -> bool:
        """Looks at most once a tick, so that it can be asked after every request."""
        if self.scratch is None or time.monotonic() < self._next_look_at_disk:
            return False
        self._next_look_at_disk = time.monotonic() + TICK_SECONDS
        return self.scratch.is_overfull()


class Meter:
    """Charges CPU time and time asleep, but not time spent queueing for a busy machine."""

    def __init__(self, process: psutil.Process, seconds: float, limits: Limits) -> None:
        self._process, self._seconds, self._limits = process, seconds, limits
        self._cpu_by_pid: dict[int, float] = {}
        with contextlib.suppress(psutil.Error):
            self._cpu_by_pid[process.pid] = sum(process.cpu_times()[:2])
        self.cpu = self.asleep = self._wall = 0.0

    def tick(self) -> Breach | None:
        """Call once a tick. Counting ticks, not the clock, forgives a laptop that slept."""
        self._limits.check_deadline()
        if not is_alive(self._process):
            return "died"
        cpu_before, memory, threads, sleeping = self.cpu, 0, 0, True
        with contextlib.suppress(psutil.Error):
            # Looking for children means reading about every process on the machine.
            children = (
                self._process.children(recursive=True) if self._limits.can_have_children else []
            )
            for process in (self._process, *children):
                cpu = sum(process.cpu_times()[:2])
                self.cpu += cpu - self._cpu_by_pid.get(process.pid, 0.0)
                self._cpu_by_pid[process.pid] = cpu
                memory = max(memory, process.memory_info().rss)
                threads += process.num_threads()
                sleeping &= process.status() in (psutil.STATUS_SLEEPING, psutil.STATUS_STOPPED)
        self._wall += TICK_SECONDS
        if sleeping and self.cpu == cpu_before:
            self.asleep += TICK_SECONDS
        if memory > self._limits.memory:
            return "memory"
        if threads > MAX_THREADS:
            return "threads"
        if self._limits.is_disk_full():
            return "disk"
        if self.cpu + self.asleep > self._seconds:
            return "time" if self.cpu > self.asleep else "waiting"
        return "waiting" if self._wall > WALL_CLOCK_FACTOR * self._seconds else None
