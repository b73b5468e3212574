"""What several commands share: the course, exit statuses, options and their completion."""

from collections.abc import Sequence
from pathlib import Path

import click
from click.shell_completion import CompletionItem

from grader import workspace
from grader.course import Course, Entry
from grader.errors import InputError
from grader.names import exercise_name
from grader.render.safe import printable
from grader.seeds import DEFAULT_SEED

EXIT_NOT_PASSED, EXIT_WRONG_CALL, EXIT_GRADER_FAULT, EXIT_INTERRUPTED = 1, 2, 3, 130

FOLDER = click.Path(path_type=Path, file_okay=False)
FILE = click.Path(path_type=Path, dir_okay=False)


def course(ctx: click.Context | None = None) -> Course:
    root = (ctx or click.get_current_context()).find_root()
    if root.obj is None:
        root.obj = workspace.find_course(root.params.get("course"))
    found: Course = root.obj
    return found


def full_course() -> Course:
    if course().is_edition:
        raise InputError("This needs the answers, which the student edition does not hold.")
    return course()


def chosen(names: Sequence[str], *, with_exams: bool = False) -> list[Entry]:
    """These exercises, or all."""
    among = course().with_exams() if with_exams else course()
    if not among.entries:
        raise InputError("This course has exams, but no exercises.")
    return list(dict.fromkeys(map(among.entry, names or among.entries)))


def say(text: str) -> None:
    """For text that holds a user's own, such as a path."""
    click.echo(printable(text))


def complete_exercise(ctx: click.Context, _: object, start: str) -> list[CompletionItem]:
    try:
        return [CompletionItem(name) for name in course(ctx).entries if name.startswith(start)]
    except InputError:
        return []


def complete_task(ctx: click.Context, _: object, start: str) -> list[CompletionItem]:
    try:
        # With an option unfinished, click leaves the arguments before it unread.
        name = ctx.params.get("exercise") or next(iter(ctx.args), ctx.info_name or "")
        entries = course(ctx).entries
    except InputError:
        return []
    meant = [entries[exercise_name(name)]] if exercise_name(name) in entries else entries.values()
    tasks = dict.fromkeys(task for entry in meant for task in entry.parameters)
    return [CompletionItem(task) for task in tasks if task.startswith(start)]


exercise_argument = click.argument("exercise", required=False, shell_complete=complete_exercise)
exercises_argument = click.argument(
    "exercises", nargs=-1, metavar="[EXERCISE]...", shell_complete=complete_exercise
)
task_option = click.option(
    "--task", metavar="NAME", shell_complete=complete_task, help="Only this function."
)
seed_option = click.option(
    "--seed", default=DEFAULT_SEED, show_default=True, help="Grade on other data."
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(1, 256), metavar="N", help="Processes to use at once."
)
debug_option = click.option(
    "--debug", is_flag=True, help="Repeat the first failing call here, in Python's debugger."
)
