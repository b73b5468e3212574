"""What the class page says of the class as a whole."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from grader.classroom.standings import Standing

BINS = 10


@dataclass
class CommonMistake:
    exercise: str
    task: str
    name: str
    advice: str
    students: list[str] = field(default_factory=list)


def common_mistakes(standings: Sequence[Standing]) -> list[CommonMistake]:
    """Commonest first. A general mistake, such as a sign, means something else in each task."""
    found: dict[tuple[str, str, str], CommonMistake] = {}
    for standing in standings:
        for exercise, grade in standing.grades.items():
            for task, mark in grade.outcome.tasks.items():
                if mark.mistake:
                    key = (exercise, task, mark.mistake)
                    mistake = found.setdefault(key, CommonMistake(*key, mark.advice))
                    mistake.students.append(standing.name)
    return sorted(found.values(), key=lambda mistake: -len(mistake.students))


def task_counts(standings: Sequence[Standing], exercise: str) -> dict[str, Counter[str]]:
    """For each task, how many passed, tried without passing, and left it to do."""
    counts: dict[str, Counter[str]] = {}
    for standing in standings:
        for task, mark in standing.grades[exercise].outcome.tasks.items():
            kind = mark.status if mark.status in ("passed", "todo") else "failed"
            if task not in standing.grades[exercise].outcome.unmarked:
                counts.setdefault(task, Counter())[kind] += 1
    return counts


def distribution(standings: Sequence[Standing], most: float) -> list[int]:
    """The number of totals in each tenth of the range. Full marks count in the last."""
    totals = (total for standing in standings if (total := standing.total()) is not None)
    counts = Counter(min(int(BINS * total / most), BINS - 1) for total in totals if most)
    return [counts[index] for index in range(BINS)]


def unmarked(standings: Sequence[Standing]) -> dict[tuple[str, str, str], list[str]]:
    """The students who wait for a score, by exercise, task and reason."""
    waiting: dict[tuple[str, str, str], list[str]] = {}
    for standing in standings:
        for exercise, grade in standing.grades.items():
            for task, reason in grade.unmarked.items():
                waiting.setdefault((exercise, task, reason), []).append(standing.name)
    return waiting


def undecided(standing: Standing) -> dict[str, list[str]]:
    """Each reason why this student lacks a score, with the exercises that it concerns."""
    reasons: dict[str, list[str]] = {}
    for exercise, grade in standing.grades.items():
        if grade.score is None and grade.outcome.problem:
            reasons.setdefault(grade.outcome.problem, []).append(exercise)
    return reasons
