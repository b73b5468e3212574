"""`grade submit`: packs the files, and grades the packed zip as a class run would."""

import contextlib
import re
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib import metadata
from pathlib import Path, PurePosixPath

from grader import packing
from grader.classroom.matching import Matching
from grader.classroom.roster import read_roster
from grader.classroom.runner import Runner, start_runner
from grader.classroom.unpacking import MAX_BYTES, RefusedError, unpack
from grader.course import Course, Entry
from grader.errors import InputError
from grader.exam.questions import RESERVED
from grader.exam.sheet import sheets_among
from grader.exam.typed import typed_numbers
from grader.learning.progress import LIVE, Progress
from grader.processes.sandbox import Sandbox
from grader.results import TaskResult
from grader.saving import replacing_bytes

_OURS = b"statgrade submission"


def _gaps_in_sheets(files: Mapping[PurePosixPath, bytes]) -> Iterator[str]:
    present = {path.name.lower() for path in files} | {path.stem.lower() for path in files}
    for sheet in sheets_among(files):
        for name, texts in sheet.cells.items():
            if not any(texts) and name not in present:
                yield f"{sheet.path}: {name} has no answer."
            for text in texts if name not in RESERVED else ():
                if text and text.lower() not in present and not _is_readable(text):
                    yield f"{sheet.path}: {name} has {text!r}, which is no number or file here."


def _is_readable(text: str) -> bool:
    for count in (1, 2):
        with contextlib.suppress(InputError):
            return bool(typed_numbers(text, count, size=1))
    return False


def write_zip(out: Path, name: str, files: Mapping[str, Path]) -> None:
    """Inside one folder with the student's name, which is how `grade class` tells who it is."""
    try:
        if out.exists() and not out.read_bytes().endswith(_OURS):
            raise InputError(f"{out} exists, and `grade submit` did not write it. Use --out.")
        if sum(path.stat().st_size for path in files.values()) > MAX_BYTES:
            raise InputError(f"The files are over the limit of {MAX_BYTES // 2**20} MB.")
        with (
            replacing_bytes(out, like=next(iter(files.values()))) as file,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
        ):
            archive.comment = _OURS
            for inside, path in files.items():
                archive.write(path, f"{name}/{inside}")
    except OSError as error:
        raise InputError(f"Cannot pack {out}: {error.strerror}.") from error


def rehearse(
    course: Course, archive: Path, mains: Mapping[Entry, Path], seeds: Sequence[int]
) -> Iterator[tuple[str, list[str]]]:
    """For each exercise, a line with its score, and what would go wrong."""
    (handin,) = read_roster(archive, skip=archive).handins
    try:
        files = unpack(archive, handin)
    except RefusedError as refusal:
        raise InputError(f"A class run would refuse this. {refusal}") from None
    if any(sheets_among(files.contents)):
        yield "the answer sheet is filled in", list(_gaps_in_sheets(files.contents))
    matching = Matching(files, course)
    with contextlib.ExitStack() as stack:
        runner = None
        for entry, path in mains.items():
            runner = runner or _confined_if_possible(course, stack)
            yield _rehearse(entry, path, matching, runner, seeds)


def _confined_if_possible(course: Course, stack: contextlib.ExitStack) -> Runner:
    try:
        return stack.enter_context(start_runner(Sandbox(), course.memory))
    except InputError:  # it is the student's own code, on their own machine
        return stack.enter_context(start_runner(None, course.memory))


def _rehearse(
    entry: Entry, path: Path, matching: Matching, runner: Runner, seeds: Sequence[int]
) -> tuple[str, list[str]]:
    main, problems = PurePosixPath(path.name), dict[str, None]()
    if others := [str(each) for each in matching.candidates[entry.name] if each != main]:
        problems[f"{', '.join(others)} could be taken for the answer too. Leave that out."] = None
    inputs, failures, scores = matching.inputs_of(main), defaultdict(list), []
    for seed in seeds:
        with runner.grading(entry, main, inputs, seed, private="skip") as (grading, source):
            result = grading.result()
        scores.append(result.score)
        for note in result.notes:
            problems[f"{path.name}, {note.place} cannot run: {note.failure.problem}"] = None
        for task in (task for task in result.tasks if task.failure):
            failures[task.name].append((seed, task))
    own = {part for each in inputs for part in (each.stem, *each.parts)}
    for package in sorted(source.imported_packages() - own - _everywhere()):
        doubt = "which is not in the zip, and which the grader may not have"
        problems[f"{path.name} imports {package}, {doubt}."] = None
    progress = Progress.of(path.parent)
    for name, failed in failures.items():
        state = progress.state(entry.name, name)
        was_live = (state.status, state.graded) == ("passed", LIVE)
        problems[_describe(failed, len(seeds), was_live)] = None
    span = f"{min(scores):g}" + f" to {max(scores):g}" * (min(scores) < max(scores))
    return f"{entry.name}  {span} of {result.max_score:g}", list(problems)


def _describe(failed: list[tuple[int, TaskResult]], seeds: int, was_live: bool) -> str:
    seed, task = failed[0]
    assert task.failure
    how_often = "" if len(failed) == seeds else f" on {len(failed)} of {seeds} seeds, as on {seed}"
    text = f"{task.name} does not pass{how_often}. {task.failure.problem} {task.failure.advice}"
    remark = "\nIt passed in the running notebook: restart the kernel, run all cells, and save."
    return text.strip() + remark * was_live


@cache
def _everywhere() -> set[str]:
    """The imports that work wherever statgrade is installed."""
    required = {re.split(r"[^\w-]", line)[0].lower() for line in packing.requirements()}
    installed = metadata.packages_distributions().items()
    ours = {name for name, owners in installed if required & {each.lower() for each in owners}}
    return {*ours, *sys.stdlib_module_names, "grader", "IPython", ""}
