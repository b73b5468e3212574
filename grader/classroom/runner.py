"""Runs handed-in files, one after another, confined to a scratch folder."""

import contextlib
import sys
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

from grader.checks import Exercise
from grader.course import Entry
from grader.errors import GraderError, InputError
from grader.grading import Grading, Private
from grader.processes.launcher import WHOLE_STACK, Launcher
from grader.processes.meter import Limits
from grader.processes.sandbox import Sandbox
from grader.processes.scratch import Scratch, remove
from grader.source import Source

# A warm process with only these starts sooner, and forks faster, than one with everything.
SMALL_STACK = ("numpy", "iminuit")

_UNCONFINED = """\
Student code cannot be confined here, since this system lacks {}.
It could read the answers and your files, and change grades.
Run the same command under WSL 2, in a Linux container or in a CI job (Linux 5.13 or later, with
libseccomp). Or, if you trust every submission, add --unconfined."""


@contextlib.contextmanager
def start_runner(
    sandbox: Sandbox | None, memory: int = Limits.memory, *, runs_code: bool = True
) -> Iterator["Runner"]:
    with contextlib.ExitStack() as cleanup:
        scratch = Scratch(Path(tempfile.mkdtemp(prefix="statgrade-")))
        cleanup.callback(remove, scratch.path)
        runner = Runner(sandbox, scratch, memory, cleanup)
        if runs_code:
            runner.start()
        try:
            yield runner
        finally:
            runner.is_ending = True


class Runner:
    def __init__(
        self,
        sandbox: Sandbox | None,
        scratch: Scratch,
        memory: int,
        cleanup: contextlib.ExitStack,
    ) -> None:
        self.limits, self.is_confined = Limits(memory, scratch), sandbox is not None
        self.is_ending = False
        self._sandbox, self._scratch, self._cleanup = sandbox, scratch, cleanup
        self._exercises: dict[str, Exercise] = {}
        self._launchers: dict[tuple[str, ...], Launcher] = {}

    def start(self) -> None:
        """Refuses a system that cannot confine."""
        self._launcher(SMALL_STACK)

    def exercise(self, entry: Entry) -> Exercise:
        if entry.name not in self._exercises:
            self._exercises[entry.name] = entry.load(remember=True)
        return self._exercises[entry.name]

    @contextlib.contextmanager
    def grading(
        self,
        entry: Entry,
        main: PurePosixPath,
        inputs: Mapping[PurePosixPath, bytes],
        seed: int,
        *,
        private: Private = "too",
        with_pictures: bool = False,
    ) -> Iterator[tuple[Grading, Source]]:
        self._scratch.files = inputs
        source = Source.decode(self._scratch.path / main, inputs[main])
        is_small = source.imported_packages() <= {*SMALL_STACK, *sys.stdlib_module_names}
        launcher = self._launcher(SMALL_STACK if is_small else WHOLE_STACK)
        with entry.started(source, launcher, seed) as program:
            grading = Grading(entry.name, self.exercise(entry), program, seed, private=private)
            yield replace(grading, with_pictures=with_pictures), source
        if self.is_ending:  # its workers were ended under it, so the verdict must not be kept
            raise GraderError("The run was interrupted.")

    def _launcher(self, stack: tuple[str, ...]) -> Launcher:
        if stack not in self._launchers:
            launcher = Launcher(stack, limits=self.limits)
            self._cleanup.enter_context(launcher)
            if self._sandbox and (missing := launcher.confine(self._sandbox)):
                raise InputError(_UNCONFINED.format(" and ".join(missing)))
            self._launchers[stack] = launcher
        return self._launchers[stack]
