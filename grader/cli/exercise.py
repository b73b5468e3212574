"""`grade EXERCISE`."""

import importlib
import os
from pathlib import Path

import click

from grader import workspace
from grader.cli import common
from grader.render.safe import printable


@click.command()
@click.argument("file", required=False, type=click.Path(path_type=Path, readable=False))
@common.seed_option
@click.option(
    "--task",
    "tasks",
    multiple=True,
    metavar="NAME",
    shell_complete=common.complete_task,
    help="Grade only this function.",
)
@click.option("--hints", is_flag=True, help="Show every hint for the tasks that do not pass.")
@click.option("--report", is_flag=True, help="Also write a page with the lesson and pictures.")
@common.debug_option
@click.option("--format", "form", type=click.Choice(["text", "json", "junit"]), default="text")
@click.pass_context
def command(
    ctx: click.Context,
    file: Path | None,
    seed: int,
    tasks: list[str],
    hints: bool,
    report: bool,
    debug: bool,
    form: str,
) -> None:
    """Grade FILE, by default the exercise's file in this folder or in your workspace."""
    from grader import run

    if debug and form != "text":
        raise click.UsageError("--debug needs the terminal, so it cannot go with --format.")
    entry = common.course().entry(ctx.info_name or "")
    if file and str(file) in entry.parameters and not file.exists():
        raise click.UsageError(f"To grade one function, write --task {file}.")
    only, path = [entry.task_named(name) for name in tasks], file or workspace.find_file(entry)
    with run.Grader(common.course()) as grader:
        from grader.learning import progress
        from grader.source import Source

        source, graded = Source.read(path), progress.file_hash(path)
        result = grader.grade(entry, source, seed, only, with_pictures=report)
    result = run.with_repeat_commands(result, path)
    progress.record_file(entry, path, result, graded)
    renderer = importlib.import_module(f"grader.render.as_{form}")
    click.echo(renderer.render(result, **{"all_hints": hints} if form == "text" else {}))
    for rival in () if file else workspace.rivals(entry, path):
        click.echo(printable(f"{rival} has work in it too. To grade that file, name it."), err=True)
    if report:
        from grader.learning.reporting import write_report

        page = os.path.relpath(write_report(entry, source, result), Path.cwd())
        click.echo(printable(f"Open {page}"), err=form != "text")
    if debug:
        from grader.learning.debugging import debug_first_failure

        debug_first_failure(source, result)
    ctx.exit(0 if result.passed else common.EXIT_NOT_PASSED)
