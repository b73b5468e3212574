"""The commands for students."""

import getpass
import json
import re
import sys
import time
from pathlib import Path

import click
from click.shell_completion import get_completion_class

from grader import workspace
from grader.cli import common
from grader.cli.common import course, say
from grader.course import Entry
from grader.errors import InputError
from grader.learning.progress import Progress, file_hash, record_file
from grader.names import exercise_name, named_for
from grader.results import Result
from grader.seeds import DEFAULT_SEED
from grader.settings import is_address

commands = click.Group()


@commands.command()
@click.argument("folder", metavar="DIR", type=common.FOLDER)
@click.option("--notebooks", is_flag=True, help="Make Jupyter notebooks, not .py files.")
@click.option("--install", metavar="URL", help="Where a notebook on Colab gets the course from.")
def init(folder: Path, notebooks: bool, install: str | None) -> None:
    """Make a workspace of stubs in DIR. No file is overwritten."""
    if install and not (notebooks and is_address(install)):
        raise click.UsageError("--install needs --notebooks, and a URL with no spaces or quotes.")

    def contents(entry: Entry) -> str:
        if not notebooks:
            return entry.stub_text
        from grader.learning.notebooks import notebook_text

        return notebook_text(entry, install or course().settings.install)

    common.chosen(())
    files = workspace.create(course(), folder, ".ipynb" if notebooks else ".py", contents)
    for path, is_new in files.items():
        say(f"{'wrote' if is_new else 'kept '}  {path}")
    then = "the cell below it" if notebooks else f"`grade {next(iter(course().entries))}`"
    say(f"\nOpen {next(iter(files))}, fill in its first function, and run {then}.")


@commands.command("list")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")
def list_exercises(form: str) -> None:
    """List the exercises, in the order of the course."""
    entries = common.chosen((), with_exams=True)
    if form == "json":
        records = [{"name": e.name, "title": e.title, "tasks": [*e.parameters]} for e in entries]
        click.echo(json.dumps(records, indent=2))
        return
    width = max(len(entry.name) for entry in entries)
    for entry in entries:
        name, count = click.style(entry.name.ljust(width), bold=True), len(entry.parameters)
        click.echo(f"{name}  {count} task{'s' if count > 1 else ' '}  {entry.title}")


@commands.command()
@common.exercise_argument
@click.argument("file", required=False, type=common.FILE)
@common.task_option
@common.seed_option
def watch(exercise: str | None, file: Path | None, task: str | None, seed: int) -> None:
    """Grade again whenever you save. Ctrl-C ends it."""
    from grader.learning.watching import Target, saves
    from grader.render import as_text
    from grader.run import Grader, with_repeat_commands
    from grader.source import Source

    first = _meant(exercise, task)
    watched, only = file or workspace.find_file(first), [first.task_named(task)] if task else []
    if not watched.is_file():
        raise InputError(f"There is no {watched}.")

    def target_of(path: Path) -> Target | None:
        entry = course().entries.get(named_for(path))
        return (entry, path) if entry and not (file or task) else None

    with Grader(course(), warm=True) as grader:
        for entry, path in saves(watched.parent, (first, watched), target_of):
            try:
                graded, source = file_hash(path), Source.read(path)
                result = with_repeat_commands(grader.grade(entry, source, seed, only), path)
                record_file(entry, path, result, graded)
                text = as_text.render(result)
            except InputError as error:
                text = "\n".join(as_text.wrap(f"Error: {error}", ""))
            if sys.stdout.isatty():
                click.clear()
            footer = f"Graded at {time.strftime('%X')}. Waiting for a save. Ctrl-C ends this."
            click.echo(f"{text}\n{click.style(footer, dim=True)}\n")


@commands.command()
@common.exercise_argument
@common.task_option
def hint(exercise: str | None, task: str | None) -> None:
    """Give one more hint for the task that you are on."""
    from grader.learning.helping import next_hints
    from grader.render.as_text import wrap

    entry, progress = _meant(exercise, task), Progress.of(workspace.find_folder())
    if not task and (path := progress.ungraded_file(entry)):
        graded = file_hash(path)
        progress.record(_graded_once(entry, path, []), graded)
    name = entry.task_named(task) if task else next(iter(progress.open_tasks(entry)), None)
    if name is None:
        click.echo(f"Every task of {entry.name} passes. Name one with --task to see its hints.")
        return
    hints = entry.load().task_called(name).hints
    if not progress.is_kept:  # the next call would not know where this one ended
        progress.state(entry.name, name).hints = len(hints)
    shown = next_hints(entry, name, hints, progress)
    click.echo(click.style(f"{entry.name}: {name}", bold=True))
    click.echo("\n".join(line for text in shown for line in wrap(text, "  ")))
    if len(shown) < len(hints):
        click.echo("Run this again for the next hint.")
    elif not course().is_edition:
        click.echo(f"If that is not enough: `grade solution {entry.name} --task {name} --anyway`.")


@commands.command()
@common.exercise_argument
@common.task_option
@click.option("--anyway", is_flag=True, help="Show it although your own does not pass.")
def solution(exercise: str | None, task: str | None, anyway: bool) -> None:
    """Show the worked answers to the tasks that you have passed."""
    from grader.learning.helping import worked_answer

    latest = Progress.of(workspace.find_folder()).latest if not exercise else None
    is_latest = latest in common.full_course().entries and not task
    entry = _meant(latest if is_latest else exercise, task)
    shown = tasks = [entry.task_named(task)] if task else list(entry.parameters)
    if not anyway:
        verdicts = _graded_once(entry, workspace.find_file(entry), tasks).tasks
        shown = [each.name for each in verdicts if not each.failure]
    for name in shown:
        click.echo(worked_answer(entry, name) + "\n\n")
    if held := [name for name in tasks if name not in shown]:
        click.echo(f"Not shown until yours passes: {', '.join(held)}.", err=True)
        click.echo(
            f"To look now: `grade solution {entry.name} --task {held[0]} --anyway`.", err=True
        )
    click.get_current_context().exit(0 if shown else common.EXIT_NOT_PASSED)


@commands.command()
@click.argument("exercise", shell_complete=common.complete_exercise)
@common.task_option
def reset(exercise: str, task: str | None) -> None:
    """Start an exercise afresh, and keep a backup of your file."""
    from grader.learning import resetting

    entry = course().entry(exercise)
    path = workspace.find_file(entry)
    backup = resetting.reset(course(), entry, path, task and entry.task_named(task))
    say(f"{f'{task} in ' if task else ''}{path} is a stub again. Your version is in {backup}")


@commands.command()
@click.argument("wanted", nargs=-1, metavar="[EXERCISE | FILE]...", type=click.Path())
@click.option("--name", help="Your name in quotes, or your ID. By default, your login.")
@click.option("--out", type=common.FILE, help="The zip to write. By default, NAME.zip.")
@click.option("--seeds", type=click.IntRange(1, 100), default=5, show_default=True)
def submit(wanted: list[str], name: str | None, out: Path | None, seeds: int) -> None:
    """Check your saved files on several seeds, and pack them.

    By default, that is every exercise that you have begun, or an exam's answer sheet. Name a FILE
    to add it, such as a report.
    """
    from grader.learning import gathering, submitting
    from grader.render.as_text import mark, wrap

    name = name or getpass.getuser()
    if not re.fullmatch(r"\w[\w .,'’@-]{0,80}", name):
        raise InputError("--name may hold only letters, digits, spaces and . , ' @ -")
    mains, files = gathering.gather(course(), wanted)
    out = out or Path(f"{name}.zip")
    submitting.write_zip(out, name, files)
    seeds, is_sound = min(seeds, course().settings.practice_seeds or seeds), True
    for line, problems in submitting.rehearse(course(), out, mains, range(seeds)):
        is_sound &= not problems
        click.echo(f"{mark('failed' if problems else 'passed')} {line}")
        for problem in problems:
            click.echo("  - " + "\n".join(wrap(problem, "    ")).lstrip())
    say(f"\nPacked {', '.join(files)} into {out}.")
    click.echo("Hand that in." if is_sound else "Hand that in, or fix the above and pack again.")
    click.get_current_context().exit(0 if is_sound else common.EXIT_NOT_PASSED)


@commands.command()
@click.argument("calls", type=common.FILE)
@click.argument("file", required=False, type=common.FILE)
@common.task_option
@common.debug_option
def replay(calls: Path, file: Path | None, task: str | None, debug: bool) -> None:
    """Repeat the calls that failed in your instructor's run.

    CALLS comes from your instructor. It holds code, so open none from anyone else.
    """
    from grader import appeal
    from grader.learning import debugging, replaying
    from grader.processes.launcher import Launcher
    from grader.source import Source

    cases = [each for each in appeal.read(calls) if task in (None, each.failure.calls.function)]
    if not cases:
        raise InputError(f"{calls} holds no call of {task}.")
    if file and len(exercises := {case.exercise for case in cases}) > 1:
        raise InputError(f"The calls are for {', '.join(sorted(exercises))}. Choose with --task.")
    with Launcher() as launcher:
        for case in cases[:1] if debug else cases:
            source = Source.read(file or workspace.find_file(course().entry(case.exercise)))
            text, notes = replaying.replay(case, source, launcher)
            click.echo(text)
    if debug:
        debugging.debug(source, notes, case.failure.calls, case.top_level_seed)


@commands.command()
def demo() -> None:
    """Grade a right and a subtly wrong sampler."""
    common.full_course()
    from grader.demo import demonstrate

    for text in demonstrate():
        click.echo(text)


@commands.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that makes Tab complete names in your shell.

    \b
    bash, zsh:  eval "$(grade completion bash)"
    fish:       grade completion fish | source
    """
    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(ctx.find_root().command, {}, "grade", "_GRADE_COMPLETE").source())


def _graded_once(entry: Entry, path: Path, tasks: list[str]) -> Result:
    from grader.run import Grader
    from grader.source import Source

    with Grader(course()) as grader:
        return grader.grade(entry, Source.read(path), DEFAULT_SEED, tasks)


def _meant(exercise: str | None, task: str | None) -> Entry:
    """The exercise named, or else the one that the student is on, or that has this task."""
    if (
        exercise
        and exercise_name(exercise) not in course().entries
        and any(exercise in each.parameters for each in course().entries.values())
    ):
        raise click.UsageError(f"To name one function, write --task {exercise}.")
    if exercise:
        return course().entry(exercise)
    common.chosen(())
    current = Progress.of(workspace.find_folder()).current(course())
    entries = (current, *course().entries.values()) if task else ()
    return next((entry for entry in entries if task in entry.parameters), current)
