"""Grades /autograder/submission into /autograder/results/results.json.

If the grader itself fails, it writes no results. Gradescope then shows a failed autograder, not a
score of zero.
"""

import json
import secrets
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from grader.classroom.matching import Matching
from grader.classroom.roster import Handin, Member
from grader.classroom.runner import Runner, start_runner
from grader.classroom.unpacking import RefusedError, unpack
from grader.course import Course, Entry
from grader.errors import InputError
from grader.grading import Grading
from grader.processes.meter import OutOfTimeError
from grader.processes.sandbox import Sandbox
from grader.render.safe import printable
from grader.results import TaskResult

# Gradescope's defaults are 10 minutes and 768 MB, and running out of either loses every point.
SECONDS = 540
MEMORY_BYTES = 450 * 2**20

Test = dict[str, Any]


def main(root: Path, seconds: float = SECONDS) -> None:
    deadline, course = time.monotonic() + seconds, Course()
    seed = secrets.randbits(128)  # fresh, so that nothing learnt from one run helps in the next
    private = [path for path in root.iterdir() if path.name != "venv"]
    for path in private:  # for a kernel without Landlock, where student code runs as `nobody`
        path.chmod(0o700)
    memory = course.memory if course.settings.memory_mb else MEMORY_BYTES
    with start_runner(Sandbox(tuple(private), may_fall_back=True), memory) as runner:
        try:
            files = unpack(root, Handin("", members=[Member("submission", "")]))
        except RefusedError as refusal:
            results: Test = {"score": 0, "output": printable(f"Not graded. {refusal}")}
        else:
            matching, tests = Matching(files, course), list[Test]()
            for index, entry in enumerate(course.entries.values()):
                # One slow exercise must leave the later ones a share of the time.
                reserve = 0.3 * seconds * (1 - (index + 1) / len(course.entries))
                runner.limits.deadline = deadline - reserve
                tests += _tests(entry, matching, runner, seed)
            results = {"tests": tests}
    print(f"seed {seed}")  # for the instructor only, to repeat a verdict with `grade --seed`
    results |= {"stdout_visibility": "hidden", "output_format": "text"}
    (root / "results" / "results.json").write_text(json.dumps(results, indent=1))


def _tests(entry: Entry, matching: Matching, runner: Runner, seed: int) -> Iterator[Test]:
    """A task's private checks are a test of their own, which students see once grades are out."""
    paths, notes = matching.candidates[entry.name], ""
    verdicts: dict[tuple[str, bool], TaskResult] = {}
    excuse = "The autograder's time ran out before this task was finished."
    parts = {
        (task.name, private): sum(check.points for check in task.checks if check.private == private)
        for task in runner.exercise(entry).tasks
        for private in sorted({check.private for check in task.checks})
    }
    if len(paths) == 1:
        try:
            inputs = matching.inputs_of(paths[0])
            with runner.grading(entry, paths[0], inputs, seed, private="skip") as (public, _):
                notes = "\n\n".join(note.failure.message for note in public.work.notes)
                hidden = Grading(entry.name, public.exercise, public.work, seed, private="only")
                for name, private in parts:
                    (verdicts[name, private],) = (
                        (hidden if private else public).result([name]).tasks
                    )
        except InputError as error:
            excuse = str(error)
        except OutOfTimeError:
            pass
    elif paths:
        excuse = f"Several files could be the answer: {', '.join(map(str, paths))}. Hand in one."
    else:
        excuse = " ".join([f"No file answers {entry.name}.", *matching.doubts.values()])
    if notes:
        yield _test(f"{entry.name}: lines that could not run", 0, 0, notes, passed=False)
    for (name, private), points in parts.items():
        title = f"{entry.name}: {name}{' (private)' * private}"
        if verdict := verdicts.get((name, private)):
            checks = "\n".join(f"{check.status}: {check.label}" for check in verdict.checks)
            output = f"{checks}\n\n{verdict.message}".strip()
            test = _test(title, verdict.score, points, output, passed=not verdict.failure)
        else:
            test = _test(title, 0, points, excuse, passed=False)
        yield test | {"visibility": "after_published" if private else "visible"}


def _test(name: str, score: float, most: float, output: str, *, passed: bool) -> Test:
    return {
        "name": name,
        "score": score,
        "max_score": most,
        "status": "passed" if passed else "failed",
        "output": printable(output),
        "output_format": "text",
        "visibility": "visible",
    }


if __name__ == "__main__":
    main(Path(sys.argv[1]))
