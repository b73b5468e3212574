"""Grades 100 submissions with each tool, then 1,000, then a class on the whole course. Linux only.

pip install -e ".[benchmark]"
python -m benchmarks.classes
"""

import csv
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.classes import light
from benchmarks.timing import BIN, ENVIRONMENT
from grader.course import Course

STUDENTS = 100


def run(*command: str | Path, cwd: Path | None = None, cores: int = 2) -> tuple[float, float]:
    """Seconds, and the peak MB of all its processes together, counting shared pages once."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen(
        ["taskset", "-c", f"0-{cores - 1}", *map(str, command)],
        cwd=cwd,
        env=ENVIRONMENT,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as root:
        while True:
            try:
                root.wait(2)
                return time.perf_counter() - start, peak / 2**20
            except psutil.TimeoutExpired:
                peak = max(peak, sum(map(_memory, (root, *root.children(recursive=True)))))


def _memory(process: psutil.Process) -> int:
    try:
        return int(process.memory_full_info().pss)
    except psutil.Error:
        return 0


def ours(folder: Path, cores: int) -> tuple[float, float, list[float]]:
    shutil.rmtree(folder / "out", ignore_errors=True)
    seconds, memory = run(BIN / "grade", "class", "in", "--out", "out", cwd=folder, cores=cores)
    with (folder / "out/grades.csv").open() as file:
        return seconds, memory, [float(row["total"]) for row in csv.DictReader(file)]


def with_pytest(folder: Path) -> tuple[float, list[float]]:
    """One process for each submission, one after another, with no plugins to load."""
    tests = "import light\ndef test_a(): check_density(light.gaussian_kde)\n"
    tests += "def test_b(): check_chains(light.metropolis)\n"
    (folder / "test_light.py").write_text(light.CHECKS + tests)
    start, scores = time.perf_counter(), []
    for student in sorted((folder / "in").iterdir()):
        log = subprocess.run(
            [sys.executable, "-m", "pytest", "-q", "--tb=line", folder / "test_light.py"],
            cwd=student,
            env=ENVIRONMENT | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
            capture_output=True,
            text=True,
            check=False,
        )
        scores.append(float(log.stdout.splitlines()[0].count(".")))
    return time.perf_counter() - start, scores


def with_nbgrader(folder: Path) -> tuple[float, list[float]]:
    texts = {f"submitted/s{number:04}": light.submission(number) for number in range(STUDENTS)}
    for place, text in {"source": light.SOLUTION, **texts}.items():
        (folder / place / "light").mkdir(parents=True)
        (folder / place / "light/light.ipynb").write_text(light.notebook(text))
    run(BIN / "nbgrader", "generate_assignment", "light", cwd=folder)
    seconds, _ = run(BIN / "nbgrader", "autograde", "light", cwd=folder)
    query = """SELECT SUM(grade.auto_score) FROM grade
        JOIN submitted_notebook AS n ON n.id = grade.notebook_id
        JOIN submitted_assignment AS a ON a.id = n.assignment_id
        GROUP BY a.student_id ORDER BY a.student_id"""
    return seconds, [row[0] for row in sqlite3.connect(folder / "gradebook.db").execute(query)]


def main(folder: Path) -> None:
    light.write_class(folder / "small", STUDENTS)
    ours(folder / "small", 2)  # fills the caches of bytecode and fonts
    one, _, scores = ours(folder / "small", 1)
    two, _, _ = ours(folder / "small", 2)
    print(f"grade class: {one:.1f} s on one core, {two:.1f} s on two", flush=True)
    light.write_class(folder / "heavy", STUDENTS, "import scipy.stats, matplotlib.pyplot\n")
    heavy = [ours(folder / "heavy", cores)[0] for cores in (1, 2)]
    print("if each imports scipy.stats and pyplot: {:.1f} s and {:.1f} s".format(*heavy))
    seconds, theirs = with_pytest(folder / "small")
    ratios = (
        f"{seconds / one:.1f}× on one core and {seconds / two / 2:.1f}× a core on two (target 10×)"
    )
    print(f"pytest: {seconds:.1f} s; {ratios}; same scores: {theirs == scores}", flush=True)
    seconds, theirs = with_nbgrader(folder / "nbgrader")
    print(
        f"nbgrader: {seconds:.1f} s; {seconds / two:.1f}× (target 20×); "
        f"same scores: {theirs == scores}"
    )

    light.write_class(folder / "large", 10 * STUDENTS)
    seconds, memory, _ = ours(folder / "large", 2)
    page = (folder / "large/out/index.html").stat().st_size / 1000
    print(
        f"1,000 students: {seconds:.1f} s, {seconds / two:.1f}× (at most 11×), "
        f"{memory:.0f} MB, a class page of {page:.0f} kB",
        flush=True,
    )

    every = [part for name in Course().entries for part in ("--exercise", name)]
    seconds, memory = run(BIN / "grade", "class", "--sample", "20", *every, "--out", folder / "all")
    print(f"20 students on all {len(every) // 2} exercises: {seconds:.0f} s, {memory:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
