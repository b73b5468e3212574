"""The `grade` command. Each subcommand imports what it needs, so that `--help` is instant."""

import atexit
import gc
import os
import traceback
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem

from grader.cli import common, console, exercise, learning, teaching
from grader.errors import GraderError, InputError
from grader.names import exercise_name, no_such
from grader.render.safe import printable

YOUNG_OBJECTS = 50_000
_SECTIONS = {"For students": learning.commands, "For instructors": teaching.commands}


class GradeGroup(click.Group):
    """Takes an exercise's name as a command, and turns errors into exit statuses."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        console.spell_out_what_it_lacks()
        # Scanning the libraries' objects for cycles would take a fifth of a short run.
        gc.set_threshold(YOUNG_OBJECTS)
        atexit.register(gc.freeze)
        return super().main(*args, **kwargs)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if command := super().get_command(ctx, name):
            return command
        if ctx.resilient_parsing:
            return exercise.command
        if name.startswith("-"):
            return None
        if exercise_name(name) in (exercises := common.course(ctx).entries):
            return exercise.command
        raise InputError(no_such("exercise or command called", name, [*exercises, *self.commands]))

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        exercises = common.complete_exercise(ctx, None, incomplete)
        return [*exercises, *super().shell_complete(ctx, incomplete)]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, group in _SECTIONS.items():
            with formatter.section(title):
                rows = [
                    (name, each.get_short_help_str(64)) for name, each in group.commands.items()
                ]
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        if os.environ.get("NO_COLOR"):
            ctx.color = False
        # Threads only slow down the small arrays of a check.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except KeyboardInterrupt:
            status, message = common.EXIT_INTERRUPTED, "\nInterrupted."
        except InputError as error:
            status, message = common.EXIT_WRONG_CALL, f"Error: {error}"
        except Exception as error:
            detail = str(error) if isinstance(error, GraderError) else traceback.format_exc()
            heading = "The grader is at fault, or the exercise. This is no verdict on any answer."
            status, message = common.EXIT_GRADER_FAULT, f"{heading}\n{detail}"
        click.echo(printable(message), err=True)
        raise click.exceptions.Exit(status)


@click.group(
    cls=GradeGroup,
    commands={name: each for group in _SECTIONS.values() for name, each in group.commands.items()},
    invoke_without_command=True,
    subcommand_metavar="[EXERCISE [FILE] | COMMAND [ARGS]...]",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option(
    "--course",
    metavar="DIR",
    envvar="STATGRADE_COURSE",
    type=click.Path(path_type=Path, file_okay=False, exists=True),
    help="A course folder, if you are not inside it.",
)
@click.version_option(package_name="statgrade")
@click.pass_context
def main(ctx: click.Context, course: Path | None) -> None:
    """Exercises in statistical methods for physics, and their grader.

    \b
      grade init course   make a folder of exercises
      grade               see how far you are, and what is next
      grade kde           grade your kde.py
      grade kde --help    the options for grading
    """
    if ctx.invoked_subcommand:
        return
    from grader import workspace
    from grader.learning import overview
    from grader.learning.progress import Progress

    progress = Progress.of(workspace.find_folder())
    if workspace.is_workspace(progress.folder):
        click.echo(overview.describe(common.course(ctx), progress))
    else:
        click.echo(
            f"{ctx.get_help()}\n\nThere is no workspace here. Start with `grade init course`."
        )
