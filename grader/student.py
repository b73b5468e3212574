"""The student's function as a check sees it: a local callable that runs in a worker."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from grader.checks import Student, Task
from grader.checks.values import Batch, show
from grader.mishaps import Mishap
from grader.processes.handle import START_SECONDS, Worker, WorkerLostError
from grader.results import Failure, Note, NotPassed
from grader.seeds import derive
from grader.submission import Submission
from grader.worker.wire import RNG

# A right answer may give the same result twice by chance, but not this many times.
IDENTICAL_RESULTS = 30


@dataclass(frozen=True)
class Calls:
    """One batch of calls, kept so that a failure can show the one at fault."""

    function: str
    parameters: Sequence[str]
    arguments: Sequence[tuple[Any, ...]] = ()
    printed: str = ""
    seed: int = 0
    """Of the batch's random numbers. It is a hash, which does not give the run's seed away."""
    values: list[Any] | None = None
    index: int | None = None
    """The call at fault, if one can be singled out."""

    def shown_in(self, failure: Failure, index: int | None) -> Failure:
        if not self.arguments:
            return failure
        pairs = zip(self.parameters, self.arguments[index or 0], strict=False)
        shown = (name if value is RNG else f"{name}={show(value)}" for name, value in pairs)
        call = f"{self.function}({', '.join(shown)})"
        if index is None and len(self.arguments) > 1:
            call += f", and {len(self.arguments) - 1:,} more like it"
        calls = replace(self, index=index)
        return replace(failure, call=call, printed=self.printed.strip(), calls=calls)


class Examinee(Student, Protocol):
    """What grading needs of a student, beyond what a check does."""

    latest: Calls

    def begin_stage(self, seed: int, scale: int) -> None: ...

    def give_up(self, failure: Failure) -> None:
        """Fail every later call at once, rather than wait out the same endless loop."""


class Work(Protocol):
    """What is graded: a file of code, or an exam's answers."""

    @property
    def file(self) -> str: ...

    @property
    def notes(self) -> tuple[Note, ...]: ...

    def student(self, task: Task) -> AbstractContextManager[Examinee]: ...

    def names_used_by(self, task: str) -> set[str]: ...


@dataclass(frozen=True)
class Program:
    """A loaded file of code, as work to grade."""

    submission: Submission
    parameters: Mapping[str, Sequence[str]]

    @property
    def file(self) -> str:
        return str(self.submission.source.path)

    @property
    def notes(self) -> tuple[Note, ...]:
        return self.submission.notes

    def student(self, task: Task) -> AbstractContextManager[Examinee]:
        return closing(RemoteStudent(self.submission, task, self.parameters[task.name]))

    def names_used_by(self, task: str) -> set[str]:
        return self.submission.source.names_needed_by([task])


class RemoteStudent:
    """Runs one task's calls in a process of its own, and starts another if that one is lost."""

    rng = RNG

    def __init__(self, submission: Submission, task: Task, parameters: Sequence[str]) -> None:
        self._submission, self._task = submission, task
        self._worker: Worker | None = None
        self._seed, self._batches, self._seconds = 0, 0, task.seconds
        self._is_known_to_vary = False
        self._lasting_failure: Failure | None = None
        self.latest = Calls(task.name, parameters)

    def begin_stage(self, seed: int, scale: int) -> None:
        self._seed, self._batches, self._seconds = seed, 0, self._task.seconds * scale
        self.latest = replace(self.latest, arguments=(), printed="")

    def give_up(self, failure: Failure) -> None:
        self._lasting_failure = failure

    def __call__(self, *arguments: Any) -> Any:
        return self.many([arguments])[0]

    def many(self, calls: Iterable[Sequence[Any]]) -> Batch:
        if self._lasting_failure:
            raise NotPassed(self._lasting_failure)
        arguments = [tuple(call) for call in calls]
        values, used_rng = self._request(arguments)
        for index, value in enumerate(values):
            if value is None:
                raise NotPassed(_RETURNED_NONE, index)
        if not used_rng and not self._is_known_to_vary and any(a is RNG for a in arguments[0]):
            self._require_variety(arguments[0], values[0])
        return Batch(values)

    def repeat(self, calls: Calls) -> list[Any]:
        """Make an earlier batch again, with the random numbers that it had."""
        return self._request(list(calls.arguments), calls.seed)[0]

    def _require_variety(self, arguments: tuple[Any, ...], first: Any) -> None:
        """Catch a generator that is seeded anew inside the function."""
        latest = self.latest
        for repeats in (1, IDENTICAL_RESULTS):
            values, _ = self._request([arguments] * repeats)
            if not all(_equal(value, first) for value in values):
                self._is_known_to_vary, self.latest = True, latest
                return
        raise NotPassed(replace(_SAME_NUMBERS, observed=f"{show(first)} every time"), 0)

    def _request(
        self, arguments: list[tuple[Any, ...]], seed: int | None = None
    ) -> tuple[list[Any], bool]:
        self.latest = replace(self.latest, arguments=(), printed="", values=None)
        self._batches += 1
        reply = self._call(arguments, seed or derive(self._seed, self._batches), may_retry=True)
        self.latest = replace(self.latest, printed=str(reply.get("printed", ""))[:1000])
        values, index = reply.get("values"), reply.get("index")
        if isinstance(values, list) and len(values) == len(arguments):
            self.latest = replace(self.latest, values=values)
            return values, bool(reply.get("used_rng"))
        is_index = isinstance(index, int) and 0 <= index < len(arguments)
        raise NotPassed(self._explain(Mishap.from_reply(reply)), index if is_index else None)

    def _call(
        self, arguments: list[tuple[Any, ...]], seed: int, *, may_retry: bool
    ) -> dict[str, Any]:
        try:
            worker = self._worker or self._start_worker()
            self.latest = replace(self.latest, arguments=arguments, seed=seed)
            return worker.request("call", self._task.name, arguments, seed, seconds=self._seconds)
        except WorkerLostError as lost:
            self.close()
            mishap = Mishap.from_loss(lost, self._submission.source, self._seconds)
        # The system may have killed it, such as for another's memory. The student's exit repeats.
        if mishap.cause == "died" and may_retry:
            return self._call(arguments, seed, may_retry=False)
        raise NotPassed(mishap.failure(self._submission.source))

    def _start_worker(self) -> Worker:
        name = self._task.name
        self._worker = self._submission.fresh_worker()
        reply = self._worker.request("prepare", name, [*self._task.forbid], seconds=START_SECONDS)
        if reply.get("defined"):
            return self._worker
        self.close()
        if note := self._submission.why_undefined(name):
            raise NotPassed(note.failure)
        raise NotPassed(Failure(status="todo", problem=f"The file defines no function `{name}`."))

    def _explain(self, mishap: Mishap) -> Failure:
        frames, parameters, source = mishap.frames, self.latest.parameters, self._submission.source
        if mishap.cause == "NotImplementedError" and len(frames) == 1:
            problem = f"Not written yet: {frames[0].place(source)} raises NotImplementedError."
            return Failure(status="todo", problem=problem)
        if mishap.cause == "changed":
            by_position = {str(position): name for position, name in enumerate(parameters)}
            mishap = replace(mishap, detail=by_position.get(mishap.detail, "?"))
        if note := self._submission.why_undefined(mishap.missing_name):
            advice = (
                f"`{mishap.missing_name}` is missing because {note.place} could not run: "
                f"{note.failure.problem}"
            )
            return replace(mishap.failure(source), advice=f"{advice} {note.failure.advice}".strip())
        if mishap.missing_name and "pass  # %run" in source.text:
            return replace(mishap.failure(source), advice="Grading skips `%run`. Use `import`.")
        if self._submission.is_confined and mishap.detail.startswith("PermissionError"):
            return replace(mishap.failure(source), advice=_CONFINED)
        return mishap.failure(source)

    def close(self) -> None:
        if self._worker:
            self._worker.close()
        self._worker = None


def _equal(first: Any, second: Any) -> bool:
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(_equal, first, second))
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return np.array_equal(first, second)
    return isinstance(first, float | int) and isinstance(second, float | int) and first == second


_CONFINED = "Graded code may use only the files handed in, no network, and no other process."
_RETURNED_NONE = Failure(
    problem="Your function returned None.",
    mistake="none",
    advice="Is a `return` missing? Printing a result does not return it.",
)
_SAME_NUMBERS = Failure(
    problem=f"Your function gave the same result in over {IDENTICAL_RESULTS} calls in a row.",
    expected="a new random result from every call",
    mistake="same-random-numbers",
    advice="Nothing changes from call to call. Draw from `rng`, and set no seed in the function.",
)
