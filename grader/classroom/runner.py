"""Runs handed-in files, one after another, confined to a scratch folder."""

import contextlib
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from grader.checks import Exercise
from grader.course import Entry
from grader.errors import InputError
from grader.grading import Grading
from grader.processes.launcher import SCIENTIFIC_STACK, Launcher
from grader.processes.sandbox import Sandbox
from grader.processes.scratch import Scratch, remove
from grader.source import Source
from grader.submission import Submission

_UNCONFINED = """\
Student code cannot be confined here, since this system lacks {}.
It could read the answers and your files, and change grades.
Run the same command under WSL 2, in a Linux container or in a CI job (Linux 5.13 or later, with
libseccomp). Or, if you trust every submission, add --unconfined."""


@contextlib.contextmanager
def start_runner(sandbox: Sandbox | None, memory: int | None = None) -> Iterator["Runner"]:
    scratch = Scratch(Path(tempfile.mkdtemp(prefix="statgrade-")))
    try:
        with Launcher((*SCIENTIFIC_STACK, "matplotlib.pyplot"), scratch=scratch) as launcher:
            launcher.limits.memory = memory or launcher.limits.memory
            if sandbox and (missing := launcher.confine(sandbox)):
                raise InputError(_UNCONFINED.format(" and ".join(missing)))
            yield Runner(launcher, scratch)
    finally:
        remove(scratch.path)


@dataclass
class Runner:
    launcher: Launcher
    scratch: Scratch
    _exercises: dict[str, Exercise] = field(default_factory=dict)

    def exercise(self, entry: Entry) -> Exercise:
        if entry.name not in self._exercises:
            self._exercises[entry.name] = entry.load(remember=True)
        return self._exercises[entry.name]

    @contextlib.contextmanager
    def grading(
        self, entry: Entry, main: PurePosixPath, inputs: Mapping[PurePosixPath, bytes], seed: int
    ) -> Iterator[Grading]:
        self.scratch.files = inputs
        source = Source.decode(self.scratch.path / main, inputs[main])
        with Submission(source, list(entry.parameters), self.launcher, seed) as submission:
            yield Grading(entry, self.exercise(entry), submission, seed, with_sketches=True)
