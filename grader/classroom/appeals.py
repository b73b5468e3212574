"""Exports one student's failing calls."""

from pathlib import Path, PurePosixPath

from grader import appeal
from grader.checks.staging import RETEST_SCALE
from grader.classroom.marking import Marked
from grader.classroom.matching import Matching
from grader.classroom.runner import start_runner
from grader.classroom.unpacking import Files, unpack
from grader.course import Course
from grader.processes.sandbox import Sandbox
from grader.saving import replacing_bytes
from grader.seeds import top_level_seed


def export(
    course: Course, download: Path, marked: Marked, seed: int, sandbox: Sandbox | None, out: Path
) -> str:
    """Grades the files again, since only verdicts are stored. Returns a line for the instructor."""
    failing = {
        name: PurePosixPath(outcome.file)
        for name, outcome in marked.outcomes.items()
        if not course.entry(name).is_exam
        and any(task.status not in ("passed", "todo") for task in outcome.tasks.values())
    }
    # A submission that was refused has no failing task, and cannot be unpacked.
    matching = Matching(unpack(download, marked.handin) if failing else Files(), course)
    cases = []
    with start_runner(sandbox, course.memory) as runner:
        for name, main in failing.items():
            entry = course.entry(name)
            with runner.grading(entry, main, matching.inputs_of(main), seed) as (grading, _):
                verdicts = grading.result().tasks
            for task, verdict in zip(grading.exercise.tasks, verdicts, strict=True):
                if verdict.failure and verdict.failure.calls:
                    rules = [*task.forbid], task.seconds * RETEST_SCALE, entry.choices.libraries
                    cases.append(appeal.Case(name, verdict.failure, top_level_seed(seed), *rules))
    if not cases:
        return f"No call of {marked.handin.student}'s functions failed, so there is none to export."
    path = out / "appeals" / Path(marked.handin.page).with_suffix(".calls")
    path.parent.mkdir(exist_ok=True)
    with replacing_bytes(path) as file:
        file.write(appeal.pack(cases))
    return f"Send {path} to {marked.handin.student}, who runs `grade replay {path.name}`."
