"""What a student's page shows. `--report`, a notebook and a class run all fill in the same."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from grader.lessons import Lesson
from grader.results import Result


@dataclass(frozen=True, kw_only=True)
class Section:
    """One exercise. In `comments` and `set_by_hand`, the task "" stands for all of it."""

    title: str
    lesson: Lesson
    score: float | None
    max_score: float
    result: Result | None = None
    file: str = ""
    code: Sequence[str] = ()
    problem: str = ""
    is_missing: bool = False
    set_by_hand: Mapping[str, float] = field(default_factory=dict)
    comments: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Page:
    name: str
    sections: Sequence[Section]
    total: float | None
    max_total: float
    is_late: bool = False
    comment: str = ""
    files: Mapping[str, str] | None = None
    """What became of each file that was handed in."""
