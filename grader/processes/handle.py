"""The grader's end of one worker process."""

import contextlib
import io
import os
import queue
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from typing import IO, Any, Self

import cloudpickle
import psutil

from grader.errors import GraderError
from grader.processes.meter import TICK_SECONDS, Limits, Meter
from grader.worker import family
from grader.worker.wire import MAX_REPLY_BYTES, Channel, unpack_reply

START_SECONDS = 120


class WorkerLostError(Exception):
    """The worker died or had to be killed. `log` says where it was at the time."""

    def __init__(self, cause: str, log: str = "") -> None:
        super().__init__(cause)
        self.cause, self.log = cause, log


class Worker:
    """Sends requests under limits, and treats every reply as untrusted."""

    def __init__(
        self,
        channel: Channel,
        log: IO[bytes],
        session: int,
        popen: subprocess.Popen[bytes] | None,
    ) -> None:
        self.limits = Limits()  # until a launcher hands it out
        self._channel, self._log, self._session, self._popen = channel, log, session, popen
        self._process: psutil.Process | None = None
        self._lock = threading.RLock()
        self.seconds_used = 0.0

    def request(self, name: str, *arguments: Any, seconds: float) -> dict[str, Any]:
        message = cloudpickle.dumps((name, *arguments))
        return self._exchange(lambda: self._channel.send(message), seconds)

    def fork(self) -> "Worker":
        """A copy of this worker, in the state that it has now."""
        ours, theirs = socket.socketpair()
        log = tempfile.TemporaryFile()  # noqa: SIM115 (the new Worker closes it)
        child = Worker(socket_channel(ours), log, self._session, popen=None)
        child.limits = self.limits

        def send() -> None:
            assert sys.platform != "win32"
            self._channel.send(cloudpickle.dumps(("fork",)))
            with socket.socket(fileno=os.dup(self._channel.writer.fileno())) as connection:
                socket.send_fds(connection, [b"."], [theirs.fileno(), log.fileno()])

        try:
            with theirs:
                self._exchange(send, START_SECONDS)
            child._greet()
        except BaseException:
            child.close()
            raise
        return child

    def _greet(self) -> psutil.Process:
        """Wait until the worker is up. Not done at once, so that the grader starts meanwhile."""
        if self._process is None:
            try:
                pid = int(self._wait_for_reply(lambda: None, lambda: None)["pid"])
                if self._popen is None and os.getsid(pid) != self._session:
                    raise ValueError(f"process {pid} is not ours")
                self._process = psutil.Process(pid)
            except (WorkerLostError, KeyError, OSError, ValueError, psutil.Error) as error:
                raise GraderError(f"A worker process did not start.\n{self._read_log()}") from error
        return self._process

    def _exchange(self, send: Callable[[], None], seconds: float) -> dict[str, Any]:
        with self._lock:
            meter = Meter(self._greet(), seconds, self.limits)
            try:
                reply = self._wait_for_reply(send, meter.tick)
                self.limits.check_deadline()
                if self.limits.is_disk_full():
                    raise WorkerLostError("disk")
                return reply
            except WorkerLostError as lost:
                if lost.cause != "died":
                    self._ask_where_it_is()
                log = self._read_log()
                self.close()
                raise WorkerLostError(lost.cause, log) from None
            finally:
                self.seconds_used = meter.cpu + meter.asleep

    def _wait_for_reply(
        self, send: Callable[[], None], tick: Callable[[], str | None]
    ) -> dict[str, Any]:
        # A thread, because Windows cannot wait on a pipe with a timeout.
        outcomes = queue.SimpleQueue[dict[str, Any] | str]()

        def converse() -> None:
            try:
                send()
                outcomes.put(unpack_reply(self._channel.receive(MAX_REPLY_BYTES)))
            except (EOFError, OSError):
                outcomes.put("died")
            except Exception:
                outcomes.put("garbled")

        threading.Thread(target=converse, daemon=True).start()
        outcome: dict[str, Any] | str | None = None
        while outcome is None:
            try:
                outcome = outcomes.get(timeout=TICK_SECONDS)
            except queue.Empty:
                outcome = tick()
        if isinstance(outcome, str):
            raise WorkerLostError(outcome)
        return outcome

    def _ask_where_it_is(self) -> None:
        """On SIGABRT the worker's faulthandler logs the current line, even from inside C code."""
        if sys.platform == "win32" or self._process is None:
            return
        with contextlib.suppress(psutil.Error):
            family.kill_descendants(self._process)
            sizes = [self._log_size()]
            self._process.send_signal(signal.SIGABRT)
            # A confined worker cannot signal itself, so it logs the line and then carries on.
            while family.is_alive(self._process) and len(sizes) < 200:
                time.sleep(0.01)
                sizes.append(self._log_size())
                if sizes[0] < sizes[-2] == sizes[-1]:
                    return

    def _log_size(self) -> int:
        return os.fstat(self._log.fileno()).st_size

    def _read_log(self) -> str:
        self._log.seek(0)
        return self._log.read(100_000).decode(errors="replace")

    def close(self, *, gently: bool = False) -> None:
        """End the worker and all that it started. `gently` leaves the cleaning up to the worker."""
        if self._log.closed:
            return
        if not gently:
            self._kill()
        self._channel.close()
        if self._popen:
            try:
                self._popen.wait(5)
            except subprocess.TimeoutExpired:
                self._kill()
        self._log.close()

    def _kill(self) -> None:
        if self._popen:
            with contextlib.suppress(psutil.Error):
                family.kill_descendants(psutil.Process(self._popen.pid))
            self._popen.kill()
        elif self._process:
            family.kill_group(self._process.pid)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def socket_channel(connection: socket.socket) -> Channel:
    stream = io.FileIO(connection.detach(), "r+")
    return Channel(stream, stream)
