"""Makes submissions of the light assignment, and grades them as `grade class` does.

python -m benchmarks.classes.light FOLDER JOBS
"""

import random
import shutil
import sys
from pathlib import Path

from grader.course import Course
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
    files = {"worked/light.py": SOLUTION, "stubs/light.py": make_stub(SOLUTION)}
    files |= {"topics/course.toml": "order = []"}
    files |= {
        f"in/s{number:04}/light.py": submission(number) + imports for number in range(students)
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    shutil.copy(Path(__file__).with_name("light_topic.py"), folder / "topics/light.py")


if __name__ == "__main__":
    from grader.classroom.command import Options, grade_class

    home = Path(sys.argv[1])
    course = Course(home / "topics", home / "stubs", home / "worked")
    grade_class(course, home / "in", home / "out", Options(jobs=int(sys.argv[2])))
