"""Times each command from a cold start, in units of Y, and finds the largest process.

Y is the time of `python -c "import numpy, scipy.stats"`, measured in the same run. Linux only.

    python benchmarks/speed.py
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from grader.course import Course

REPEATS = 7
GRADE = str(Path(sys.executable).with_name("grade"))
# An installed package has its bytecode cached.
ENVIRONMENT = {name: text for name, text in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=ENVIRONMENT)
    return time.perf_counter() - start


def peak_megabytes(command: list[str]) -> float:
    """The largest high-water mark of any process, read every millisecond in a run of its own."""
    peak = 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, env=ENVIRONMENT) as root:
        while root.poll() is None:
            try:
                for process in (root, *root.children(recursive=True)):
                    status = Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")
                    peak = max(peak, int(status[1].split()[0]) if len(status) > 1 else 0)
            except (psutil.Error, OSError):
                continue
            time.sleep(0.001)
    return peak / 1024


def main(folder: Path) -> bool:
    exercises = Course().entries
    commands = {
        "Y": [sys.executable, "-c", "import numpy, scipy.stats"],
        "--help": [GRADE, "--help"],
        "list": [GRADE, "list"],
        "init": [GRADE, "init", str(folder)],
        "demo": [GRADE, "demo"],
        **{name: [GRADE, name, str(entry.solution)] for name, entry in exercises.items()},
    }
    # Taking turns spreads any drift of the machine evenly over the commands.
    rounds = [{name: seconds(call) for name, call in commands.items()} for _ in range(REPEATS)]
    times = {name: statistics.median(each[name] for each in rounds) for name in commands}
    in_y = {name: value / times["Y"] for name, value in times.items()}
    memory = {name: peak_megabytes(command) for name, command in commands.items()}
    for name in commands:
        print(f"{name:24} {times[name]:5.2f} s  {in_y[name]:5.2f} Y  {memory[name]:4.0f} MB")
    targets = [
        ("median exercise, Y", statistics.median(in_y[name] for name in exercises), 1),
        ("slowest exercise, Y", max(in_y[name] for name in exercises), 5),
        ("list and --help, Y", max(in_y["list"], in_y["--help"]), 0.3),
        ("largest process, MB", max(memory[name] for name in commands if name != "Y"), 300),
    ]
    print()
    for label, value, limit in targets:
        print(f"{label:24} {value:6.2f}  {'within' if value <= limit else 'MISSES'} {limit}")
    return all(value <= limit for _, value, limit in targets)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch)))
