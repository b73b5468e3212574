"""The light assignment as a course folder, and submissions of it."""

import json
import random
import shutil
from pathlib import Path
from typing import Any

from grader.stubs import make_stub

SOLUTION = '''\
"""A light assignment."""
import math
import numpy as np


def gaussian_kde(x, data, bandwidth):
    ### BEGIN SOLUTION
    u = (x[:, None] - data) / bandwidth
    return np.exp(-0.5 * u**2).mean(axis=1) / (bandwidth * math.sqrt(2 * math.pi))
    ### END SOLUTION


def metropolis(log_prob, start, step_size, n_steps, rng):
    ### BEGIN SOLUTION
    chain, x = [], start
    for _ in range(n_steps):
        y = rng.normal(x, step_size)
        if math.log(rng.random()) < log_prob(y) - log_prob(x):
            x = y
        chain.append(x)
    return np.array(chain)
    ### END SOLUTION
'''
CHECKS = Path(__file__).with_name("peer_checks.py").read_text()
EDITS = [
    (0.2, ".mean(axis=1)", ".sum(axis=1)"),
    (0.2, "(x, step_size)", "(x, step_size**2)"),
    (0.3, "rng.normal(", "np.random.normal("),
    (0.3, "np.array(chain)", "chain"),
]


def submission(number: int) -> str:
    """No two are the same, so that no tool can reuse a verdict."""
    text, rng = SOLUTION, random.Random(number)
    for share, old, new in EDITS:
        text = text.replace(old, new) if rng.random() < share else text
    return f"{text}\n\nSTUDENT = {number}\n"


def write_class(folder: Path, students: int, imports: str = "") -> None:
    files = {"solutions/light.py": SOLUTION, "exercises/light.py": make_stub(SOLUTION)}
    files |= {"statgrade.toml": ""}
    files |= {
        f"in/s{number:04}/light.py": submission(number) + imports for number in range(students)
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (folder / "topics").mkdir(exist_ok=True)
    shutil.copy(Path(__file__).with_name("light_topic.py"), folder / "topics/light.py")


def notebook(answer: str) -> str:
    """With the peers' checks in it, as nbgrader wants them."""

    def cell(name: str, source: str, *, is_test: bool) -> dict[str, Any]:
        tags = {"grade": is_test, "solution": not is_test, "locked": is_test, "task": False}
        metadata = {
            "grade_id": name,
            "schema_version": 3,
            **tags,
            **({"points": 1} if is_test else {}),
        }
        return {
            "cell_type": "code",
            "metadata": {"nbgrader": metadata},
            "source": source,
            "outputs": [],
            "execution_count": None,
        }

    cells = [
        cell("answer", answer, is_test=False),
        cell("density", CHECKS + "check_density(gaussian_kde)", is_test=True),
        cell("chains", "check_chains(metropolis)", is_test=True),
    ]
    kernel = {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python"}}
    return json.dumps({"cells": cells, "metadata": kernel, "nbformat": 4, "nbformat_minor": 4})
