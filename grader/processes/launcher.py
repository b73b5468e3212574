"""Starts workers: forked from one warm process where that is safe, else each on its own."""

import io
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from typing import Any, Self, cast

from grader.errors import GraderError, InputError
from grader.processes.handle import START_SECONDS, Worker, WorkerLostError, socket_channel
from grader.processes.meter import Limits
from grader.processes.sandbox import Sandbox
from grader.worker.wire import Channel

WHOLE_STACK = (
    "scipy.stats",
    "scipy.optimize",
    "scipy.interpolate",
    "iminuit.cost",
    "matplotlib.pyplot",
)

# What Python and its libraries need to start. Student code sees no other variable.
INHERITED_VARIABLES = (
    *("PATH", "HOME", "LANG", "LC_ALL", "TMPDIR", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"),
    *("SYSTEMROOT", "WINDIR", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP"),
    *("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "PYTHONDONTWRITEBYTECODE"),
    *("PYTHONPYCACHEPREFIX", "MPLCONFIGDIR", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"),
)
FIXED_VARIABLES = {
    # One thread: extra threads spend the CPU limit on spinning, and do not survive a fork.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "MPLBACKEND": "Agg",
    "PYTHONBREAKPOINT": "0",
    "PYTHONHASHSEED": "0",
}


class Launcher:
    """Hands out fresh workers. Leaving its `with` block ends any that remain."""

    def __init__(
        self,
        preload: Sequence[str] = (),
        *,
        method: str | None = None,
        limits: Limits | None = None,
    ) -> None:
        """If the `limits` name a scratch folder, each worker finds it restored."""
        self.limits = limits or Limits()
        self.is_confined = False
        # macOS has fork, but its system libraries are not safe to use after one.
        methods = ["fork", "spawn"] if sys.platform == "linux" else ["spawn"]
        method = method or os.environ.get("STATGRADE_START_METHOD") or methods[0]
        if method not in methods:
            raise InputError(f"STATGRADE_START_METHOD must be {' or '.join(methods)} here.")
        self._warm = _start_warm(preload) if method == "fork" else None

    @property
    def can_fork(self) -> bool:
        return self._warm is not None

    def confine(self, sandbox: Sandbox) -> list[str]:
        """Confine every later worker. If that cannot be done, return what this system lacks."""
        if self._warm is None or self.limits.scratch is None:
            return ["Linux with fork"]
        arguments = (str(self.limits.scratch.path), *sandbox.grants(), self.limits.memory)
        missing: list[str] = _trusted(self._warm, "arm", *arguments)["missing"]
        self.is_confined = not missing or (sandbox.may_fall_back and os.geteuid() == 0)
        self.limits.can_have_children = bool(missing)
        return [] if self.is_confined else missing

    def start(self) -> Worker:
        if self.limits.scratch:
            self.limits.scratch.restore()
        if self._warm is None:
            worker = _start_alone()
        else:
            try:
                worker = self._warm.fork()
            except WorkerLostError as lost:
                raise GraderError(f"The process that starts workers ended.\n{lost.log}") from lost
        worker.limits = self.limits
        if self.is_confined:
            _trusted(worker, "confine")
        return worker

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._warm:
            self._warm.close(gently=True)


def _trusted(worker: Worker, *request: Any) -> dict[str, Any]:
    """A request to a worker that has run no student code, so that a failure is our fault."""
    try:
        return worker.request(*request, seconds=START_SECONDS)
    except WorkerLostError as lost:
        raise GraderError(f"A worker could not be confined.\n{lost.log}") from lost


def _start_warm(preload: Sequence[str]) -> Worker:
    ours, theirs = socket.socketpair()  # a socket, because forks get their channels through it
    with theirs:
        return _start(["grader.worker", *preload], theirs.fileno(), socket_channel(ours))


def _start_alone() -> Worker:
    return _start(["grader.worker.keeper", str(os.getpid())], subprocess.PIPE, None)


def _start(arguments: list[str], stream: int, channel: Channel | None) -> Worker:
    inherited = {name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ}
    log = tempfile.TemporaryFile()  # noqa: SIM115 (the Worker closes it)
    popen = subprocess.Popen(
        [sys.executable, "-P", "-m", *arguments],
        stdin=stream,
        stdout=stream,
        stderr=log,
        bufsize=0,
        env=inherited | FIXED_VARIABLES,
        # Ctrl-C goes to the grader alone, which then cleans up.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    channel = channel or Channel(cast(io.FileIO, popen.stdout), cast(io.FileIO, popen.stdin))
    return Worker(channel, log, popen.pid, popen)
