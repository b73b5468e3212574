"""Loads a student's file, leaving out what cannot run, and gives each task its own process."""

import marshal
from collections.abc import Sequence
from typing import Self

from grader.mishaps import Mishap, syntax_failure
from grader.processes.handle import START_SECONDS, Worker, WorkerLostError
from grader.processes.launcher import Launcher
from grader.results import Note
from grader.source import Source, Statement

# Imports, definitions and what the tasks use get this long each.
NEEDED_SECONDS = 20.0
# Other statements, such as a student's own experiments, share this, and then get a moment each.
EXPERIMENT_SECONDS = 2.0
MOMENT_SECONDS = 0.2
# Each loss of a worker costs a fresh start. After this many, only what is needed runs.
MAX_LOSSES = 5


class Submission:
    def __init__(
        self,
        source: Source,
        tasks: Sequence[str],
        launcher: Launcher,
        seed: int,
        libraries: list[str] | None = None,
    ) -> None:
        self.source, self._libraries = source, libraries
        self._tasks, self._launcher, self._seed = tasks, launcher, seed
        self._notes: dict[int, Note] = {}
        self._undefined: dict[str, Note] = {}
        self._left_out: set[Statement] = set()
        self._finished: set[Statement] = set()
        self._needed_names: set[str] = set()
        self._experiment_seconds = EXPERIMENT_SECONDS
        for block in source.broken:
            failure = syntax_failure(source, block)
            note = Note(block.line, source.place(block.line), failure, is_syntax_error=True)
            self._notes[block.line] = note
            self._undefined |= dict.fromkeys(block.defines, note)
        self._loaded: Worker | None = self._load()

    @property
    def notes(self) -> tuple[Note, ...]:
        return tuple(note for _, note in sorted(self._notes.items()))

    @property
    def is_confined(self) -> bool:
        return self._launcher.is_confined

    def why_undefined(self, name: str | None) -> Note | None:
        """The statement that would have defined `name`, had it run."""
        return self._undefined.get(name) if name else None

    def fresh_worker(self) -> Worker:
        """A process with the file loaded, in which no task has run."""
        loaded, self._loaded = self._loaded, None
        if not self._launcher.can_fork or self.is_confined:  # a confined worker may not fork
            return loaded or self._load()
        self._loaded = loaded or self._load()
        try:
            return self._loaded.fork()
        except WorkerLostError:  # student code killed the process that holds the loaded file
            self._loaded = None
            return self._load()

    def _load(self) -> Worker:
        while True:
            worker = self._launcher.start()
            try:
                beginning = (str(self.source.path), self.source.text, self._seed, self._libraries)
                worker.request("begin", *beginning, seconds=START_SECONDS)
                if all(self._run(worker, statement) for statement in self.source.statements):
                    return worker
            except BaseException:
                worker.close()
                raise

    def _run(self, worker: Worker, statement: Statement) -> bool:
        """Run one statement. False means that the worker was lost, and loading starts over."""
        if statement in self._left_out:
            return True
        # Working out what the tasks need takes time, so it waits until something overruns.
        if statement.is_definition or statement in self._finished or self._is_needed(statement):
            seconds = NEEDED_SECONDS
        elif len(self._left_out) < MAX_LOSSES:
            seconds = max(self._experiment_seconds, MOMENT_SECONDS)
        else:
            return True
        try:
            # marshal, because cloudpickle would drop the file's name from the code.
            reply = worker.request("run", marshal.dumps(statement.code), seconds=seconds)
        except WorkerLostError as lost:
            self._needed_names = self._needed_names or self.source.names_needed_by(self._tasks)
            if seconds == NEEDED_SECONDS or not self._is_needed(statement):  # else it gets its time
                self._left_out.add(statement)
                self._note(statement, Mishap.from_loss(lost, self.source, seconds))
            return False
        finally:
            if seconds != NEEDED_SECONDS:
                self._experiment_seconds -= worker.seconds_used
        self._finished.add(statement)
        if reply:
            self._note(statement, Mishap.from_reply(reply))
        return True

    def _is_needed(self, statement: Statement) -> bool:
        return bool(self._needed_names and statement.defines & self._needed_names)

    def _note(self, statement: Statement, mishap: Mishap) -> None:
        # A NameError that follows from an earlier failure is no news.
        note = self.why_undefined(mishap.missing_name)
        if note is None:
            failure = mishap.top_level_failure(self.source, statement.line)
            note = Note(statement.line, self.source.place(statement.line), failure)
            self._notes.setdefault(statement.line, note)
        self._undefined |= dict.fromkeys(statement.defines, note)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._loaded:
            self._loaded.close()
