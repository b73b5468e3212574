"""`--report`: the page that a class run hands back, for one exercise."""

from pathlib import Path

from grader.course import Entry
from grader.errors import InputError
from grader.lessons import Lesson
from grader.render import as_html
from grader.render.pages import Page, Section
from grader.results import Result
from grader.source import Source

_OURS = b'<meta name="generator" content="statgrade">'


def write_report(entry: Entry, source: Source, result: Result) -> Path:
    """Beside the graded file. An earlier report is replaced, but no other page is."""
    section = Section(
        title=entry.title,
        lesson=Lesson.of(entry),
        score=result.score,
        max_score=result.max_score,
        result=result,
        file=source.path.name,
        code=source.cells,
    )
    page = Page(name=entry.name, sections=[section], total=result.score, max_total=result.max_score)
    path = source.path.with_name(f"{source.path.stem}-report.html")
    try:
        if path.exists() and _OURS not in path.read_bytes()[:1000]:
            raise InputError(f"{path} exists, and is not a report of ours. Rename it.")
        path.write_text(as_html.render("student", page=page), "utf-8", "backslashreplace")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    return path
