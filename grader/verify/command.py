"""The two forms of `grade verify`."""

import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.course import Entry
from grader.errors import InputError
from grader.processes.launcher import WHOLE_STACK, Launcher
from grader.processes.pool import usual_jobs
from grader.source import Source
from grader.verify import proof, rates, tables
from grader.verify.exams import PAPERS_A_SEED, verify_exam
from grader.verify.trials import Part

EXAM_PAPERS = 200


@dataclass(frozen=True)
class Finding:
    name: str
    summary: str
    problems: Sequence[str]
    remarks: Sequence[str] = ()


def proved(entries: Sequence[Entry], seeds: int) -> Iterator[Finding]:
    with Launcher(WHOLE_STACK) as launcher:
        for entry in entries:
            if entry.is_exam:
                yield Finding(entry.name, *verify_exam(entry, PAPERS_A_SEED * seeds))
                continue
            found = proof.verify(entry.whole, launcher, range(seeds))
            yield Finding(entry.name, found.summary, found.problems, _libraries_needed(entry))


def _libraries_needed(entry: Entry) -> list[str]:
    """Those that the solution imports, but the course forbids. A misspelt task raises here too."""
    if not proof.is_fresh(entry) or not entry.parameters or entry.choices.libraries is None:
        return []
    allowed = {*entry.choices.libraries, *sys.stdlib_module_names}
    others = sorted(Source.read(entry.solution).imported_packages() - allowed)
    return [f"The solution imports {name}, which students may not." for name in others]


def measured(
    entries: Sequence[Entry],
    folder: Path,
    parts: Sequence[Part],
    share: float | None,
    jobs: int | None,
) -> Iterator[Finding]:
    for entry in (entry for entry in entries if entry.is_exam):
        yield Finding(entry.name, *verify_exam(entry, math.ceil(EXAM_PAPERS * (share or 1))))
    entries = [entry.whole for entry in entries if not entry.is_exam]
    for entry in entries:
        proof.require_fresh(entry)
    try:
        (folder / "trials").mkdir(parents=True, exist_ok=True)
        found = rates.measure(
            entries, folder / "trials", parts or list(rates.SEEDS), share or 1, jobs or usual_jobs()
        )
        (folder / "rates.md").write_text(tables.render(found), encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {error.filename or folder}: {error.strerror}.") from error
    for each in found:
        yield Finding(each.name, tables.summary(each), each.problems, each.remarks)
