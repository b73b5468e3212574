"""`grade submit`: packs the saved files, and grades the packed zip as a class run would."""

import ast
import contextlib
import re
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from importlib import metadata
from pathlib import Path, PurePosixPath

from grader import packing, workspace
from grader.classroom.matching import CODE_SUFFIXES, Matching, named_for
from grader.classroom.roster import read_roster
from grader.classroom.runner import Runner, start_runner
from grader.classroom.unpacking import MAX_BYTES, RefusedError, unpack
from grader.course import Course, Entry
from grader.errors import InputError
from grader.exam.sheet import sheets_among
from grader.learning.progress import LIVE, Progress
from grader.processes.sandbox import Sandbox
from grader.results import TaskResult
from grader.saving import replacing_bytes
from grader.source import Source

_OURS = b"statgrade submission"


def gather(course: Course, wanted: Sequence[str]) -> tuple[dict[Entry, Path], dict[str, Path]]:
    """Each exercise's file, and all that goes into the zip, by its name there."""
    extras = [Path(each) for each in wanted if Path(each).is_file()]
    names = (each for each in wanted if Path(each) not in extras)
    mains = {entry: workspace.find_file(entry) for entry in map(course.entry, names)}
    for path in extras:
        entry = course.entries.get(named_for(PurePosixPath(path.name)))
        if entry and path.name.lower().endswith(CODE_SUFFIXES):
            mains[entry] = path
    sheets = set() if mains else _answer_files(Path())
    for entry in course.entries.values() if not mains and not sheets else ():
        own = workspace.files_of(entry, workspace.find_folder())
        if any(workspace.is_begun(entry, path) for path in own):
            mains[entry] = workspace.find_file(entry)
    if not mains and not sheets:
        raise InputError("No exercise is begun, and there is no answers.csv here.")
    files = {path.name: path for path in (*sorted(sheets), *extras)}
    for main in mains.values():
        needed = sorted(_needed_by(main))
        files |= {path.relative_to(main.parent).as_posix(): path for path in needed}
    return mains, files


def _needed_by(main: Path) -> set[Path]:
    """The file, the modules beside it that it imports, and the files that their code names."""
    folder, needed, pending = main.parent, {main}, [main]
    while pending:
        source = Source.read(pending.pop())
        found = {folder / text for text in _texts(source) if _is_data(folder, text)}
        for package in source.imported_packages():
            found |= {*folder.glob(f"{package}.py"), *folder.glob(f"{package}/**/*.py")}
        pending += (path for path in found - needed if path.suffix == ".py")
        needed |= found
    return needed


def _texts(source: Source) -> Iterator[str]:
    for statement in source.statements:
        for node in ast.walk(statement.node) if "__main__" not in statement.code.co_consts else ():
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value


def _is_data(folder: Path, text: str) -> bool:
    is_plain = re.fullmatch(r"(\./)?\w[\w /-]{0,150}(\.\w+)+", text)
    return bool(is_plain) and (folder / text).is_file()


def _answer_files(folder: Path) -> set[Path]:
    """An exam's answer sheets in this folder, and the files that they name."""
    candidates = [path for path in folder.glob("*.*") if path.is_file()]
    small = [path for path in candidates if "answer" in path.name.lower()]
    found = set()
    for sheet in sheets_among({PurePosixPath(path.name): path.read_bytes() for path in small}):
        named = {text.lower() for texts in sheet.cells.values() for text in texts}
        found.add(folder / sheet.path)
        found |= {p for p in candidates if p.name.lower() in named or p.stem.lower() in sheet.cells}
    return found


def _gaps_in_sheets(files: Mapping[PurePosixPath, bytes]) -> Iterator[str]:
    present = {path.name.lower() for path in files} | {path.stem.lower() for path in files}
    for sheet in sheets_among(files):
        for name, texts in sheet.cells.items():
            if not any(texts) and name not in present:
                yield f"{sheet.path}: {name} has no answer."
            for text in texts:
                if (
                    re.fullmatch(r".*\.(csv|txt|tsv|npy|dat|xlsx)", text)
                    and text.lower() not in present
                ):
                    yield f"{sheet.path}: {name} names {text}, which is not beside it."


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
        raise InputError(f"Cannot pack {error.filename or out}: {error.strerror}.") from error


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
    remark = " It passed in the running notebook: restart the kernel, run all cells, and save."
    return text.strip() + remark * was_live


def _everywhere() -> set[str]:
    """The imports that work wherever statgrade is installed."""
    required = {re.split(r"[^\w-]", line)[0].lower() for line in packing.requirements()}
    installed = metadata.packages_distributions().items()
    ours = {name for name, owners in installed if required & {each.lower() for each in owners}}
    return {*ours, *sys.stdlib_module_names, "grader", "IPython", ""}
