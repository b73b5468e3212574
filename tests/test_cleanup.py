"""No process outlives `grade`, however it ends."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from conftest import METHODS

from grader.worker.family import is_alive

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses fork and signals")

# Leaves a child, and an orphan in a session of its own, and then says who they all are.
LITTER = """
import os, subprocess, time

def gaussian_kde(x, data, bandwidth):
    child = subprocess.Popen(["sleep", "60"])
    orphan = subprocess.run("setsid sleep 60 >/dev/null & echo $!", shell=True, stdout=-1).stdout
    while os.getsid(int(orphan)) == os.getsid(0):
        time.sleep(0.01)
    with open("pids.tmp", "w") as file:
        print(os.getpid(), child.pid, int(orphan), file=file)
    os.rename("pids.tmp", "pids")
    {then}
"""


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def still_running(pids):
    return [pid for pid in pids if psutil.pid_exists(pid) and is_alive(psutil.Process(pid))]


def start(tmp_path, method, then):
    (tmp_path / "kde.py").write_text(LITTER.format(then=then))
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "grader", "kde"],
        cwd=tmp_path,
        env=os.environ | {"STATGRADE_START_METHOD": method},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell that starts the tests in the background tells them to ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def litter(tmp_path):
    wait_until((tmp_path / "pids").exists)
    return [int(pid) for pid in (tmp_path / "pids").read_text().split()]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("then", ["return x", "os._exit(0)"])
def test_after_a_normal_end(tmp_path, method, then):
    with start(tmp_path, method, then) as grader:
        assert grader.wait() == 1
    assert not still_running(litter(tmp_path))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_after_a_signal(tmp_path, method, ending):
    with start(tmp_path, method, "sum(range(10**13))") as grader:
        pids = litter(tmp_path)
        pids += [child.pid for child in psutil.Process(grader.pid).children(recursive=True)]
        assert len(still_running(pids)) >= 3
        os.killpg(grader.pid, ending)
        _, errors = grader.communicate()
    if ending == signal.SIGINT:
        assert (grader.returncode, errors.strip()) == (130, "Interrupted.")
        assert not still_running(pids)
    wait_until(lambda: not still_running(pids))
