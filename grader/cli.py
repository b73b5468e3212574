"""The `grade` command. Each subcommand imports what it needs, so that `--help` is instant."""

import io
import json
import os
import sys
import textwrap
import traceback
from pathlib import Path
from typing import Any

import click

from grader.course import Course, exercise_name, no_such
from grader.errors import GraderError, InputError
from grader.render.safe import printable
from grader.seeds import DEFAULT_SEED

EXIT_NOT_PASSED, EXIT_WRONG_CALL, EXIT_GRADER_FAULT, EXIT_INTERRUPTED = 1, 2, 3, 130


class GradeGroup(click.Group):
    """Takes an exercise's name as a command, and turns errors into exit statuses."""

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if command := super().get_command(ctx, name):
            return command
        exercises = Course.built_in().entries
        if exercise_name(name) in exercises:
            return grade_exercise
        if ctx.resilient_parsing or name.startswith("-"):
            return None
        raise InputError(no_such("exercise or command called", name, [*exercises, *self.commands]))

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")  # an old console has no α or ✓
        if os.environ.get("NO_COLOR"):
            ctx.color = False
        # Threads only slow down the small arrays of a check.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except KeyboardInterrupt:
            status, message = EXIT_INTERRUPTED, "\nInterrupted."
        except InputError as error:
            status, message = EXIT_WRONG_CALL, f"Error: {error}"
        except Exception as error:
            detail = str(error) if isinstance(error, GraderError) else traceback.format_exc()
            status, message = EXIT_GRADER_FAULT, f"The grader is at fault, not you.\n{detail}"
        click.echo(printable(message), err=True)
        raise click.exceptions.Exit(status)


@click.group(
    cls=GradeGroup,
    subcommand_metavar="EXERCISE [FILE] | COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="statgrade")
def main() -> None:
    """Exercises in statistical methods for physics, and their grader.

    \b
      grade init course   make a folder of exercises
      grade kde           grade your kde.py
      grade kde --help    the options for grading
    """


@click.command()
@click.argument("file", required=False, type=click.Path(path_type=Path, readable=False))
@click.option("--seed", default=DEFAULT_SEED, show_default=True, help="Grade on other data.")
@click.option("--task", "tasks", multiple=True, metavar="NAME", help="Grade only this function.")
@click.option("--hints", is_flag=True, help="Show every hint for the tasks that do not pass.")
@click.option("--format", "form", type=click.Choice(["text", "json", "junit"]), default="text")
@click.pass_context
def grade_exercise(
    ctx: click.Context, file: Path | None, seed: int, tasks: list[str], hints: bool, form: str
) -> None:
    """Grade FILE, by default the exercise's file in this folder or in your workspace."""
    from grader import run, workspace

    entry = Course.built_in().entry(ctx.info_name or "")
    only = [entry.task_named(name) for name in tasks]
    result = run.grade_file(entry, file or workspace.find_file(entry), seed, only)
    if form == "json":
        from grader.render import as_json

        click.echo(as_json.render(result))
    elif form == "junit":
        from grader.render import as_junit

        click.echo(as_junit.render(result))
    else:
        from grader.render import as_text

        click.echo(as_text.render(result, all_hints=hints))
    ctx.exit(0 if result.passed else EXIT_NOT_PASSED)


@main.command("list")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")
def list_exercises(form: str) -> None:
    """List the exercises, in the order of the course."""
    entries = Course.built_in().entries.values()
    if form == "json":
        records = [{"name": e.name, "title": e.title, "tasks": [*e.parameters]} for e in entries]
        click.echo(json.dumps(records, indent=2))
        return
    width = max(len(entry.name) for entry in entries)
    for entry in entries:
        name = click.style(entry.name.ljust(width), bold=True)
        click.echo(f"{name}  {len(entry.parameters)} tasks  {entry.title}")


@main.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path, file_okay=False))
def init(folder: Path) -> None:
    """Make a workspace of stubs in DIR. No file is overwritten."""
    from grader import workspace

    course = Course.built_in()
    files = workspace.create(course, folder)
    for path, is_new in files.items():
        click.echo(f"{'wrote' if is_new else 'kept '}  {printable(str(path))}")
    first_file, first_exercise = printable(str(next(iter(files)))), next(iter(course.entries))
    click.echo(
        f"\nOpen {first_file}, fill in its first function, and run `grade {first_exercise}`."
    )


@main.command()
def demo() -> None:
    """Grade a right and a subtly wrong sampler."""
    from grader.demo import demonstrate

    for text in demonstrate(Course.built_in()):
        click.echo(text)


@main.command()
@click.argument("exercises", nargs=-1, metavar="[EXERCISE]...")
@click.option("--seeds", type=click.IntRange(min=1), default=1, help="Use seeds 0 to N − 1.")
@click.option("--write-stubs", is_flag=True, help="First make the stubs anew from the solutions.")
@click.pass_context
def verify(ctx: click.Context, exercises: list[str], seeds: int, write_stubs: bool) -> None:
    """Prove that right answers pass and known mistakes fail."""
    from grader import verify as proving
    from grader.processes.launcher import SCIENTIFIC_STACK, Launcher

    course, all_proved = Course.built_in(), True
    entries = [course.entry(name) for name in exercises or course.entries]
    width = max(len(entry.name) for entry in entries)
    with Launcher(SCIENTIFIC_STACK) as launcher:
        for entry in entries:
            if write_stubs:
                proving.write_stub(entry)
            proof = proving.verify(entry, launcher, range(seeds))
            all_proved &= not proof.problems
            mark = click.style("✗", fg="red") if proof.problems else click.style("✓", fg="green")
            click.echo(f"{mark} {entry.name:{width}}  {proof.summary}")
            for problem in proof.problems:
                click.echo("  - " + textwrap.indent(printable(problem), "      ").lstrip())
    ctx.exit(0 if all_proved else EXIT_NOT_PASSED)


@main.command("class")
@click.argument("submissions", required=False, type=click.Path(path_type=Path, exists=True))
@click.option(
    "--out",
    required=True,
    metavar="DIR",
    type=click.Path(path_type=Path, file_okay=False),
    help="Where the results go.",
)
@click.option(
    "--exercise",
    "exercises",
    multiple=True,
    metavar="NAME",
    help="Grade only this one. May be repeated.",
)
@click.option(
    "--gradebook",
    type=click.Path(path_type=Path, dir_okay=False),
    help="A Canvas gradebook or Moodle worksheet to fill in.",
)
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="TITLE[=A+B]",
    help="Its column for the total, or for these exercises.",
)
@click.option("--seed", type=int, help="Use this seed, not the class's secret one.")
@click.option("--jobs", type=click.IntRange(1, 256), metavar="N", help="Students to grade at once.")
@click.option(
    "--sample",
    type=click.IntRange(1, 20_000),
    is_flag=False,
    flag_value=30,
    metavar="[N]",
    help="Make up a class of N (30) and grade that.",
)
@click.option("--unconfined", is_flag=True, help="Let student code run with all your rights.")
@click.pass_context
def grade_class(
    ctx: click.Context, /, submissions: Path | None, out: Path, sample: int | None, **options: Any
) -> None:
    """Grade a class: folders, or a Canvas or Moodle zip."""
    from grader.classroom import command

    course = Course.built_in()
    if (submissions is None) == (sample is None):
        raise click.UsageError("Give either SUBMISSIONS or --sample.")
    if submissions is None:
        from grader.classroom.sample import write_sample

        submissions, names = (
            out / "sample",
            options["exercises"] or course.settings["demo"]["class"],
        )
        write_sample(submissions, [course.entry(name) for name in names], sample or 0)
    outcome = command.grade_class(course, submissions, out, command.Options(**options))
    click.echo(printable(outcome.describe(out)))
    if outcome.has_fault:
        ctx.exit(EXIT_GRADER_FAULT)
    ctx.exit(0 if outcome.is_complete else EXIT_NOT_PASSED)


@main.command()
@click.argument("exercises", nargs=-1, metavar="[EXERCISE]...")
@click.option(
    "--out",
    default="autograder.zip",
    show_default=True,
    type=click.Path(path_type=Path, dir_okay=False),
)
def gradescope(exercises: list[str], out: Path) -> None:
    """Build a Gradescope autograder for these exercises."""
    from grader.gradescope.bundle import write_bundle

    course = Course.built_in()
    entries = [course.entry(name) for name in exercises or course.entries]
    points = write_bundle(out, entries)
    click.echo(
        f"Wrote {printable(str(out))}. Upload it, and set the autograder's points to {points:g}."
    )
