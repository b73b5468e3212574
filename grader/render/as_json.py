"""The result as JSON, for programs."""

import json
from dataclasses import asdict
from typing import Any

from grader.results import SCHEMA, Result


def render(result: Result) -> str:
    return json.dumps(record(result), indent=2)


def record(result: Result) -> dict[str, Any]:
    return {
        "schema": SCHEMA,
        "exercise": result.exercise,
        "file": result.file,
        "seed": result.seed,
        "score": result.score,
        "max_score": result.max_score,
        "tasks": [
            {
                "name": task.name,
                "status": task.status,
                "score": task.score,
                "max_score": task.max_score,
                "message": task.message,
                "mistake": task.mistake,
                "blocked_by": task.blocked_by,
                "private_points": task.private_points,
                "repeat": task.repeat,
                "checks": [asdict(check) for check in task.checks],
            }
            for task in result.tasks
        ],
        "notes": [{"line": note.line, "message": note.failure.message} for note in result.notes],
    }
