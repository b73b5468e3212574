"""The commands for instructors."""

import os
import textwrap
from pathlib import Path
from typing import Any

import click

from grader.cli import common
from grader.cli.common import say
from grader.errors import InputError
from grader.names import exercise_name, no_such
from grader.render.safe import printable
from grader.settings import SECRET

commands = click.Group()


@commands.command("class")
@click.argument("submissions", required=False, type=click.Path(path_type=Path, exists=True))
@click.option("--out", required=True, metavar="DIR", type=common.FOLDER, help="For the results.")
@click.option(
    "--exercise",
    "exercises",
    multiple=True,
    metavar="NAME",
    shell_complete=common.complete_exercise,
    help="Grade only this one. May be repeated.",
)
@click.option(
    "--gradebook", type=common.FILE, help="A Canvas gradebook or Moodle worksheet to fill in."
)
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="TITLE[=A+B]",
    help="Its column for the total, or for these exercises.",
)
@click.option("--seed", type=int, help="Use this seed, not the class's secret one.")
@common.jobs_option
@click.option(
    "--sample",
    type=click.IntRange(1, 20_000),
    is_flag=False,
    flag_value=30,
    metavar="[N]",
    help="Make up a class of N (30) and grade that.",
)
@click.option(
    "--appeal",
    "appeals",
    multiple=True,
    metavar="STUDENT",
    help="Export this student's failing calls, for `grade replay`.",
)
@click.option("--unconfined", is_flag=True, help="Let student code run with all your rights.")
@click.pass_context
def grade_class(
    ctx: click.Context, /, submissions: Path | None, out: Path, sample: int | None, **options: Any
) -> None:
    """Grade a class: folders, or a Canvas or Moodle zip."""
    course = common.full_course()
    from grader.classroom import command

    if (submissions is None) == (sample is None):
        raise click.UsageError("Give either SUBMISSIONS or --sample.")
    if submissions is None:
        from grader.classroom.sample import write_sample

        submissions = out / "sample"
        names = options["exercises"] or course.settings.demo.get("class", [*course.entries][:3])
        write_sample(submissions, common.chosen(names), sample or 0)
    outcome = command.grade_class(course.with_exams(), submissions, out, command.Options(**options))
    say(outcome.describe(out))
    if outcome.has_fault:
        ctx.exit(common.EXIT_GRADER_FAULT)
    ctx.exit(0 if outcome.is_complete else common.EXIT_NOT_PASSED)


@commands.command()
@common.exercises_argument
@click.option("--out", default="autograder.zip", show_default=True, type=common.FILE)
def gradescope(exercises: list[str], out: Path) -> None:
    """Build a Gradescope autograder for these exercises."""
    course = common.full_course()
    from grader.gradescope.bundle import write_bundle

    points = write_bundle(out, course, common.chosen(exercises))
    say(f"Wrote {out}. Upload it, and set the autograder's points to {points:g}.")


@commands.command()
@common.exercises_argument
@click.option("--out", required=True, metavar="DIR", type=common.FOLDER, help="For the wheel.")
@click.option(
    "--seeds",
    type=click.IntRange(1, 1000),
    default=20,
    show_default=True,
    help="How many practice seeds it holds.",
)
def handout(exercises: list[str], out: Path, seeds: int) -> None:
    """Build the student edition: a wheel with no answers in it."""
    course = common.full_course()
    from grader.handout.wheel import write_wheel

    wheel = write_wheel(course, common.chosen(exercises), out, seeds)
    say(f"Wrote {wheel} ({wheel.stat().st_size / 1e6:.1f} MB).")
    say("Students install it with pip, under that name, and then run `grade init course`.")


@commands.command()
@click.argument("name")
@click.option(
    "--students", required=True, type=common.FILE, help="A table with the columns id and name."
)
@click.option("--out", required=True, metavar="DIR", type=common.FOLDER, help="For the papers.")
def exam(name: str, students: Path, out: Path) -> None:
    """Write each student's paper for an exam, with their own data."""
    exams = common.full_course().exams
    from grader.exam.issuing import issue
    from grader.exam.register import read_students

    if exercise_name(name) not in exams:
        advice = "There is no exam here. `grade new NAME --exam` starts one."
        raise InputError(no_such("exam called", name, exams) if exams else advice)
    names = read_students(students)
    issue(exams[exercise_name(name)], names, out)
    say(f"Wrote {len(names)} paper{'s' * (len(names) > 1)} to {out}. Send each student their own.")
    say(f"Keep {SECRET} and the folder exams safe and private: the grading needs both.")


@commands.command()
@click.argument("name")
@click.option("--exam", "is_exam", is_flag=True, help="Start from the sample exam instead.")
@click.pass_context
def new(ctx: click.Context, name: str, is_exam: bool) -> None:
    """Start an exercise of your own, in a course folder."""
    course, group = common.full_course(), ctx.find_root().command
    from grader.authoring.scaffold import scaffold

    assert isinstance(group, click.Group)
    for path in scaffold(course, name, group.commands, is_exam):
        say(f"wrote  {os.path.relpath(path)}")
    option = "" if is_exam else " --write-stubs"
    click.echo(f"\nAfter each edit, run `grade verify {exercise_name(name)}{option}`.")


@commands.command()
@common.exercises_argument
@click.option("--seeds", type=click.IntRange(min=1), default=1, help="Use seeds 0 to N − 1.")
@click.option("--write-stubs", is_flag=True, help="First make the stubs anew from the solutions.")
@click.option(
    "--rates",
    metavar="DIR",
    type=common.FOLDER,
    help="Measure the false-fail and catch rates instead. The run resumes from DIR.",
)
@click.option(
    "--part",
    "parts",
    multiple=True,
    type=click.Choice(["solution", "alternatives", "calibration", "mistakes", "mutants"]),
    help="Measure only this. May be repeated.",
)
@click.option(
    "--share", type=click.FloatRange(0, 100, min_open=True), help="Scale the numbers of seeds."
)
@common.jobs_option
@click.pass_context
def verify(
    ctx: click.Context,
    /,
    exercises: list[str],
    seeds: int,
    write_stubs: bool,
    rates: Path | None,
    **options: Any,
) -> None:
    """Prove that right answers pass and known mistakes fail."""
    common.full_course()
    from grader.render.as_text import mark
    from grader.verify import command, proof

    if rates is None and any(options.values()):
        raise click.UsageError("--part, --share and --jobs need --rates.")
    entries = common.chosen(exercises, with_exams=True)
    for entry in (entry for entry in entries if write_stubs and not entry.is_exam):
        proof.write_stub(entry)
    width, is_sound = max(len(entry.name) for entry in entries), True
    for each in (
        command.measured(entries, rates, **options) if rates else command.proved(entries, seeds)
    ):
        is_sound &= not each.problems
        status = "failed" if each.problems else "passed"
        click.echo(f"{mark(status)} {each.name:{width}}  {each.summary}")
        for line in (*each.problems, *(f"(no fault) {remark}" for remark in each.remarks)):
            click.echo("  - " + textwrap.indent(printable(line), "      ").lstrip())
    if rates:
        say(f"The tables are in {rates / 'rates.md'}")
    ctx.exit(0 if is_sound else common.EXIT_NOT_PASSED)
