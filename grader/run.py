"""Grades one file from a cold start, overlapping everything that can overlap."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from grader.course import Entry
from grader.processes.launcher import Launcher
from grader.results import Result
from grader.source import Source
from grader.submission import Submission


def grade_file(entry: Entry, path: Path, seed: int, only: Sequence[str] = ()) -> Result:
    # The worker imports numpy and the student's libraries while this process imports the topic.
    with Launcher() as launcher, ThreadPoolExecutor(1) as background:
        source = Source.read(path)
        tasks = list(entry.parameters)
        loading = background.submit(entry.load)
        with Submission(source, tasks, launcher, seed) as submission:
            exercise = loading.result()
            from grader.grading import Grading  # needs numpy, which has loaded by now

            result = Grading(entry, exercise, submission, seed).result(only)
    quote = subprocess.list2cmdline if os.name == "nt" else shlex.join
    file = str(path) if not str(path).startswith("-") else str(path.absolute())
    command = ["grade", entry.name, file, "--seed", str(seed), "--task"]
    verdicts = (replace(task, repeat=quote([*command, task.name])) for task in result.tasks)
    return replace(result, tasks=tuple(verdicts))
