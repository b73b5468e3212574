"""Measures what a worker uses while it works on one request."""

import contextlib
from typing import Literal

import psutil

from grader.worker.family import is_alive

TICK_SECONDS = 0.05
MAX_MEMORY_BYTES = 2**30

# The backstop: a worker that gets a twentieth of a core still finishes.
WALL_CLOCK_FACTOR = 20

Breach = Literal["time", "waiting", "memory", "died"]


class Meter:
    """Charges CPU time and time asleep, but not time spent queueing for a busy machine."""

    def __init__(self, process: psutil.Process, seconds: float) -> None:
        self._process, self._seconds = process, seconds
        self._cpu_by_pid: dict[int, float] = {}
        with contextlib.suppress(psutil.Error):
            self._cpu_by_pid[process.pid] = sum(process.cpu_times()[:2])
        self.cpu = self.asleep = self._wall = 0.0

    def tick(self) -> Breach | None:
        """Call once a tick. Counting ticks, not the clock, forgives a laptop that slept."""
        if not is_alive(self._process):
            return "died"
        cpu_before, memory, sleeping = self.cpu, 0, True
        with contextlib.suppress(psutil.Error):
            for process in (self._process, *self._process.children(recursive=True)):
                cpu = sum(process.cpu_times()[:2])
                self.cpu += cpu - self._cpu_by_pid.get(process.pid, 0.0)
                self._cpu_by_pid[process.pid] = cpu
                memory = max(memory, process.memory_info().rss)
                sleeping &= process.status() in (psutil.STATUS_SLEEPING, psutil.STATUS_STOPPED)
        self._wall += TICK_SECONDS
        if sleeping and self.cpu == cpu_before:
            self.asleep += TICK_SECONDS
        if memory > MAX_MEMORY_BYTES:
            return "memory"
        if self.cpu + self.asleep > self._seconds:
            return "time" if self.cpu > self.asleep else "waiting"
        return "waiting" if self._wall > WALL_CLOCK_FACTOR * self._seconds else None
