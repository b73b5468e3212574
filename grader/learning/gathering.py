"""Which of a student's files `grade submit` packs."""

import ast
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from grader import workspace
from grader.classroom.matching import CODE_SUFFIXES
from grader.classroom.roster import is_litter
from grader.course import Course, Entry
from grader.errors import InputError
from grader.exam.sheet import sheets_among
from grader.names import exercise_name, named_for, no_such
from grader.source import Source


def gather(course: Course, wanted: Sequence[str]) -> tuple[dict[Entry, Path], dict[str, Path]]:
    """Each exercise's file, and all that goes into the zip, by its name there."""
    entries = [course.entry(each) for each in wanted if exercise_name(each) in course.entries]
    extras = [Path(each) for each in wanted if exercise_name(each) not in course.entries]
    for path in (path for path in extras if not path.exists()):
        raise InputError(no_such("file or exercise called", str(path), course.entries))
    mains = {entry: path for path in extras if (entry := _answered_by(path, course))}
    sheets = set() if mains or entries else _answer_files(Path())
    if not (mains or entries or sheets):
        folder = workspace.find_folder()
        entries = [each for each in course.entries.values() if workspace.begun_files(each, folder)]
    for entry in (entry for entry in entries if entry not in mains):
        mains[entry] = workspace.find_file(entry)
        for rival in workspace.rivals(entry, mains[entry]):
            raise InputError(
                f"{mains[entry]} or {rival} could be your answer. Name the one to pack."
            )
    if not mains and not sheets:
        raise InputError("No exercise is begun, and there is no answers.csv here.")
    packed = [(path, main.parent) for main in mains.values() for path in sorted(_needed_by(main))]
    home = next(iter(mains.values()), Path()).parent
    packed += [(path, home) for extra in (*sorted(sheets), *extras) for path in _files_in(extra)]
    files: dict[str, Path] = {}
    for path, folder in packed:
        is_inside = path.resolve().is_relative_to(folder.resolve())
        name = path.resolve().relative_to(folder.resolve()).as_posix() if is_inside else path.name
        if not files.setdefault(name, path).samefile(path):
            raise InputError(f"{files[name]} and {path} would have the same name in the zip.")
    return mains, files


def _answered_by(path: Path, course: Course) -> Entry | None:
    """By its name or, failing that, by the tasks that it defines."""
    if not path.name.lower().endswith(CODE_SUFFIXES):
        return None
    defined = {name for each in Source.read(path).statements for name in each.defines}
    best = max(course.entries.values(), key=lambda e: len(defined & {*e.parameters}), default=None)
    return course.entries.get(
        named_for(path), best if best and defined & {*best.parameters} else None
    )


def _files_in(path: Path) -> list[Path]:
    inner = (
        each for each in path.rglob("*") if not any(map(is_litter, each.relative_to(path).parts))
    )
    return sorted(filter(Path.is_file, inner)) if path.is_dir() else [path]


def _needed_by(main: Path) -> set[Path]:
    """The file, the modules beside it that it imports, and the files that their code names."""
    folder, needed, pending = main.parent, {main}, [main]
    while pending:
        source = Source.read(pending.pop())
        names = {text for text in _texts(source) if re.fullmatch(r"(\./)?\w[\w ./-]{0,150}", text)}
        places = [folder, *(folder / name for name in names if (folder / name).is_dir())]
        found = {each / name for each in places for name in names if (each / name).is_file()}
        for package in source.imported_packages():
            found |= (
                {*folder.glob(f"{package}.py"), *folder.glob(f"{package}/**/*.py")}
                if package
                else set()
            )
        pending += (path for path in found - needed if path.suffix == ".py")
        needed |= found
    return needed


def _texts(source: Source) -> Iterator[str]:
    for statement in source.statements:
        for node in ast.walk(statement.node) if "__main__" not in statement.code.co_consts else ():
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value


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
