"""The result as JSON, for programs."""

import json
from dataclasses import asdict

from grader.results import SCHEMA, Result


def render(result: Result) -> str:
    record = {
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
                "repeat": task.repeat,
                "checks": [asdict(check) for check in task.checks],
            }
            for task in result.tasks
        ],
        "notes": [{"line": note.line, "message": note.failure.message} for note in result.notes],
    }
    return json.dumps(record, indent=2)
