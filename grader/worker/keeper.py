"""Runs one spawned worker, and ends it with all that it started if the grader is killed.

The worker cannot do this itself: student code may keep it busy inside C, or crash it.
"""

import os
import subprocess
import sys
import time

import psutil

from grader.worker import family


def main(grader_pid: int) -> None:
    grader = psutil.Process(grader_pid)
    family.adopt_orphans()
    subprocess.Popen([sys.executable, "-P", "-m", "grader.worker"], stdin=0, stdout=1, stderr=2)
    family.silence_standard_streams()  # so that the channel closes when the worker dies
    while family.is_alive(grader):
        time.sleep(0.1)
    family.kill_descendants(psutil.Process())
    os._exit(0)


if __name__ == "__main__":
    main(int(sys.argv[1]))
