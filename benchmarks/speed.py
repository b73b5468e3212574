"""Times every command, on each exercise's solution, and finds the largest process. Linux only.

Y is the time of `python -c "import numpy, scipy.stats"`, measured in the same run.

    python -m benchmarks.speed
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.timing import ENVIRONMENT, GRADE, Command, timed, watch_seconds
from grader.course import Course

REPEATS = 3
HEAVY_IMPORTS = "\nimport scipy.stats, scipy.optimize, matplotlib.pyplot\n"


def seconds(folder: Path, *command: str | Path) -> float:
    runs = [timed(command, folder) for _ in range(REPEATS)]
    assert not any(word in runs[0][1] for word in ("Error", "at fault")), runs[0][1]
    return statistics.median(taken for taken, _ in runs)


def peak_megabytes(command: Command, folder: Path) -> float:
    """The largest high-water mark of any process, read every millisecond in a run of its own."""
    peak = 0
    with psutil.Popen(
        [*map(str, command)], cwd=folder, stdout=subprocess.DEVNULL, env=ENVIRONMENT
    ) as root:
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
    whole = {"init": seconds(folder, GRADE, "init", ".")}
    whole["init --notebooks"] = timed([GRADE, "init", "notebooks", "--notebooks"], folder)[0]
    whole |= {name: seconds(folder, GRADE, name) for name in ("--help", "list", "demo")}
    rows: dict[str, dict[str, float]] = {}
    for name, entry in Course().entries.items():
        file = Path(shutil.copy(entry.solution, folder))
        row = rows[name] = {
            "Y": seconds(folder, sys.executable, "-c", "import numpy, scipy.stats"),
            "grade": seconds(folder, GRADE, name),
            "--report": seconds(folder, GRADE, name, "--report"),
            "hint": seconds(folder, GRADE, "hint", name, "--task", next(iter(entry.parameters))),
            "solution": seconds(folder, GRADE, "solution", name),
            "submit": timed([GRADE, "submit", name], folder)[0],
            "MB": peak_megabytes([GRADE, name], folder),
        }
        file.write_text(file.read_text(encoding="utf-8") + HEAVY_IMPORTS, encoding="utf-8")
        row["watch"] = watch_seconds(name, file)
        row["reset"] = seconds(folder, GRADE, "reset", name)
        print(
            f"{name:23}",
            *(f"{key} {value:.3g}" for key, value in row.items()),
            sep="  ",
            flush=True,
        )
    whole["grade alone"] = seconds(folder, GRADE)
    print(*(f"{name} {value:.3g}" for name, value in whole.items()), sep="  ")
    columns = {key: [row[key] for row in rows.values()] for key in row}
    for summary in (statistics.median, max):
        print(
            f"{summary.__name__:23}",
            *(f"{k} {summary(v):.3g}" for k, v in columns.items()),
            sep="  ",
        )
    y = statistics.median(columns["Y"])
    targets = [
        ("median exercise, Y", statistics.median(columns["grade"]) / y, 1),
        ("slowest exercise, Y", max(columns["grade"]) / y, 5),
        ("median watch, Y", statistics.median(columns["watch"]) / y, 0.25),
        ("list and --help, Y", max(whole["list"], whole["--help"]) / y, 0.3),
        ("largest process, MB", max(columns["MB"]), 300),
    ]
    print()
    for label, value, limit in targets:
        print(f"{label:24} {value:6.2f}  {'within' if value <= limit else 'MISSES'} {limit}")
    return all(value <= limit for _, value, limit in targets)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch)))
