"""Repeats a failing call in the student's own process, where breakpoint() and pdb work."""

import bdb
import contextlib
import io
import pdb
import sys
import traceback
from collections.abc import Iterator, Sequence
from typing import Any
from unittest import mock

import click

from grader.checks.values import show
from grader.render.safe import printable
from grader.results import Note, Result
from grader.seeds import top_level_seed
from grader.source import Source
from grader.student import Calls
from grader.worker import files, habits
from grader.worker.session import script_module, seed_everything
from grader.worker.wire import RNG


def debug_first_failure(source: Source, result: Result) -> None:
    failures = (task.failure for task in result.tasks if task.failure and not task.blocked_by)
    if calls := next((failure.calls for failure in failures if failure.calls), None):
        debug(source, result.notes, calls, top_level_seed(result.seed))
    else:
        click.echo("\nNo call of your functions has failed, so there is none to repeat.")


def debug(source: Source, notes: Sequence[Note], calls: Calls, first_seed: int) -> None:
    """Statements that `notes` are about are left out, as they were in the grading."""
    namespace = vars(script_module(source.path, source.text))
    habits.tolerate_paths_and_cells()
    files.redirect_writes()
    files.refuse_damage()
    seed_everything(first_seed)
    index = calls.index or 0
    with _unobserved():
        for statement in source.statements:
            if all(note.line != statement.line for note in notes):
                with contextlib.suppress(Exception, SystemExit):
                    exec(statement.code, namespace)
        function, rng = namespace[calls.function], seed_everything(calls.seed)
        batch = [[rng if each is RNG else each for each in call] for call in calls.arguments]
        for arguments in batch[:index]:  # so that the failing call gets the same random numbers
            function(*arguments)
    has_breakpoint = bool({"breakpoint", "pdb"} & source.names_needed_by([calls.function]))
    which = f"call {index + 1:,} of {len(batch):,}" if len(batch) > 1 else "the call"
    click.echo(f"\nRepeating {which} to {calls.function}.")
    click.echo("In pdb: n goes to the next line, p x prints x, c continues, and q quits.\n")
    debugger = pdb.Pdb()
    try:
        value = (
            function(*batch[index]) if has_breakpoint else debugger.runcall(function, *batch[index])
        )
    except bdb.BdbQuit:
        return
    except BaseException as error:
        click.echo(printable("".join(traceback.format_exception_only(error))))
        pdb.post_mortem(error.__traceback__)
        return
    finally:
        sys.settrace(None)
    if has_breakpoint or value is not None:
        click.echo(printable(f"It returned {show(value)}."))


@contextlib.contextmanager
def _unobserved() -> Iterator[None]:
    def carry_on(*args: Any, **kwargs: Any) -> None: ...

    with (
        mock.patch("sys.breakpointhook", carry_on),
        mock.patch("pdb.Pdb.set_trace", carry_on),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        yield
