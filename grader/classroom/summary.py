"""What a class run tells the instructor at the terminal."""

from dataclasses import dataclass
from pathlib import Path

from grader.classroom.overview import undecided, unmarked
from grader.classroom.standings import Standing

SHOWN = 10


@dataclass(frozen=True)
class Summary:
    standings: list[Standing]
    unassigned: list[str]
    remarks: list[str]

    @property
    def is_complete(self) -> bool:
        return all(standing.total() is not None for standing in self.standings)

    @property
    def has_fault(self) -> bool:
        grades = (grade for each in self.standings for grade in each.grades.values())
        return any(grade.outcome.is_fault and grade.score is None for grade in grades)

    def describe(self, out: Path) -> str:
        graded = [
            g.outcome for each in self.standings for g in each.grades.values() if g.outcome.key
        ]
        new = sum(outcome.is_new for outcome in graded)
        students, exercises = len(self.standings), ", ".join(self.standings[0].max_scores)
        lines = [
            f"{students} student{'s' * (students != 1)} in {exercises}.",
            f"Files graded: {new} now, and {len(graded) - new} unchanged from before.",
            *self.remarks,
        ]
        open_cases = [
            f"{each.name} ({', '.join(names)}): {reason}"
            for each in self.standings
            for reason, names in undecided(each).items()
        ]
        waiting = [
            f"{exercise}, {task} ({f'{len(names)} students' if names[1:] else names[0]}): {why}"
            for (exercise, task, why), names in unmarked(self.standings).items()
        ]
        for heading, items in (
            (f"Still unmarked, until you give a score in {out / 'overrides.csv'}:", waiting),
            (f"No score until you decide, in {out / 'overrides.csv'}:", open_cases),
            ("These belong to no student:", self.unassigned),
        ):
            if items:
                rest = [f"and {len(items) - SHOWN} more"] * (len(items) > SHOWN)
                lines += [
                    "",
                    heading,
                    *(f"  {' '.join(item.split())}" for item in items[:SHOWN] + rest),
                ]
        return "\n".join([*lines, "", f"Open {out / 'index.html'}"])
