"""A result as JSON's kinds of value, and back."""

from dataclasses import fields
from typing import Any

from grader.results import CheckResult, Failure, Figure, Mark, Note, Plot, Result, TaskResult

Record = dict[str, Any]


def as_dict(value: Any) -> Record:
    """For `json.dumps(…, default=as_dict)`."""
    stored = (field.name for field in fields(value) if field.metadata.get("stored", True))
    return {name: getattr(value, name) for name in stored}


def result(record: Record) -> Result:
    notes = (Note(**note | {"failure": Failure(**note["failure"])}) for note in record["notes"])
    parts: Record = {"tasks": tuple(map(_task, record["tasks"])), "notes": tuple(notes)}
    return Result(**record | parts)


def _task(record: Record) -> TaskResult:
    parts: Record = {
        "checks": tuple(CheckResult(**check) for check in record["checks"]),
        "failure": record["failure"] and Failure(**record["failure"]),
        "sketch": record["sketch"] and _plot(record["sketch"]),
        "figures": tuple(
            Figure(**each | {side: [*map(_plot, each[side])] for side in ("yours", "reference")})
            for each in record["figures"]
        ),
    }
    return TaskResult(**record | parts)


def _plot(record: Record) -> Plot:
    parts: Record = {"marks": [Mark(**mark) for mark in record["marks"]]}
    return Plot(**record | parts)
