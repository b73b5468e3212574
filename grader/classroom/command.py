"""`grade class`, from the download to the last report."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from grader.classroom import appeals, jobs, reports
from grader.classroom.gradebooks import Gradebook
from grader.classroom.marking import Marked, Outcome
from grader.classroom.overrides import Overrides, read_overrides, student_called
from grader.classroom.roster import read_roster
from grader.classroom.standings import Standing
from grader.classroom.store import OUTPUTS, Store
from grader.classroom.summary import Summary
from grader.course import Course
from grader.errors import InputError
from grader.lessons import Lesson
from grader.processes.pool import Map, pool, usual_jobs
from grader.processes.sandbox import Sandbox
from grader.render.progress_bar import with_progress

_UNCONFINED = "Student code ran unconfined, so it could have read the answers or changed results."


@dataclass(frozen=True, kw_only=True)
class Options:
    seed: int | None = None
    jobs: int | None = None
    exercises: Sequence[str] = ()
    gradebook: Path | None = None
    columns: Sequence[str] = ()
    unconfined: bool = False
    appeals: Sequence[str] = ()


def grade_class(course: Course, download: Path, out: Path, options: Options) -> Summary:
    asked = {course.entry(name).name for name in options.exercises}
    roster = read_roster(download, skip=out)
    appealing = {student_called(name, roster.handins) for name in options.appeals}
    gradebook = _read_gradebook(course, out, options)
    if download.resolve() == out.resolve():
        raise InputError("The results need a folder of their own, apart from the submissions.")
    try:
        store = Store.open(out, options.seed)
        overrides = read_overrides(out / "overrides.csv", roster.handins, course)
        if gradebook:
            rows = gradebook.match(roster.handins)
            for handin in roster.handins:
                handin.late |= handin.student in rows and gradebook.is_late(rows[handin.student])
        sandbox = None if options.unconfined else Sandbox((download, out, *course.secrets))
        count = min(options.jobs or usual_jobs(), len(roster.handins))
        wanted = [name for name in course.entries if name in asked or not asked]
        runs_code = any(name not in course.exams for name in wanted)
        setup = jobs.Setup(course, download.absolute(), store, sandbox, runs_code)
        with pool(count, setup.install) as spread:
            chosen = (
                {name: each.file for name, each in overrides.get(handin.student, {}).items()}
                for handin in roster.handins
            )
            marking = spread(jobs.mark, roster.handins, itertools.repeat(wanted), chosen)
            marked = _one_paper_each(list(with_progress(marking, len(roster.handins), "Grading")))
            standings = _standings(course, marked, overrides, asked)
            _write_student_pages(spread, course, store, out, standings, roster.unassigned)
        remarks = [_UNCONFINED] * options.unconfined
        remarks += gradebook.fill(standings, out) if gradebook else []
        reports.write_grades(out / "grades.csv", standings)
        reports.write_class_page(out / "index.html", course, standings, roster.unassigned, remarks)
        for each in (each for each in marked if each.handin.student in appealing):
            remarks.append(appeals.export(course, download, each, store.seed, sandbox, out))
    except OSError as error:
        raise InputError(
            f"Cannot write {error.filename or out}: {error.strerror}. "
            "What was graded is kept: run the same command again to resume."
        ) from error
    return Summary(standings, roster.unassigned, remarks)


def _read_gradebook(course: Course, out: Path, options: Options) -> Gradebook | None:
    if options.gradebook is None:
        if options.columns:
            raise InputError("--column needs --gradebook.")
        return None
    if options.gradebook.resolve() in [(out / name).resolve() for name in OUTPUTS]:
        raise InputError(f"{options.gradebook} would be overwritten. Move or rename it.")
    return Gradebook(options.gradebook, options.columns, course)


def _one_paper_each(marked: list[Marked]) -> list[Marked]:
    """If two students answer the same exam paper, one of them was graded on another's data."""
    papers = Counter((name, o.paper) for each in marked for name, o in each.outcomes.items())
    for each in marked:
        for name, outcome in each.outcomes.items():
            if outcome.paper and papers[name, outcome.paper] > 1:
                problem = f"Several students answer the paper with the ID {outcome.paper}."
                each.outcomes[name] = Outcome(problem=problem, is_attempt=True)
    return marked


def _standings(
    course: Course, marked: list[Marked], overrides: Overrides, asked: set[str]
) -> list[Standing]:
    attempted = {name for each in marked for name, o in each.outcomes.items() if o.is_attempt}
    attempted |= {name for each in overrides.values() for name, o in each.items() if o.scores}
    # If no one has begun anything, untouched stubs still show what was set.
    graded = asked or attempted or {name for each in marked for name in each.outcomes}
    if not graded:
        doubts = "".join(f"\n  {each.handin.student}: {each.doubt}" for each in marked[:10])
        raise InputError(f"No submission holds an answer to any exercise.{doubts}")
    max_scores = {
        name: entry.load().max_score for name, entry in course.entries.items() if name in graded
    }
    exams = list(course.exams)
    return [Standing(e, overrides.get(e.handin.student, {}), max_scores, exams) for e in marked]


def _write_student_pages(
    spread: Map,
    course: Course,
    store: Store,
    out: Path,
    standings: list[Standing],
    unassigned: list[str],
) -> None:
    (out / "students").mkdir(exist_ok=True)
    entries = map(course.entry, standings[0].max_scores)
    lessons = {entry.name: (entry.title, Lesson.of(entry)) for entry in entries}
    write = partial(reports.write_student_page, lessons, store, out)
    reports.write_json(out / "results.json", spread(write, standings, chunksize=8), unassigned)
    # A page that is left from an earlier run could be handed back by mistake.
    pages = {each.marked.handin.page for each in standings}
    for path in (out / "students").glob("*.html"):
        if path.name not in pages:
            path.unlink()
