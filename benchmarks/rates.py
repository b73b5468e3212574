"""Counts verdicts over many seeds: false fails, missed mistakes and wrong names.

Right answers get a tenth of their time limit, which shows that every limit has that much room.

    python benchmarks/rates.py SEEDS [EXERCISE[:TASK] ...]
"""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

from grader.answers import Answer, answers
from grader.course import Course
from grader.processes.launcher import SCIENTIFIC_STACK, Launcher
from grader.results import TaskResult
from grader.verify import grade_answer

# Not the seeds that `grade verify` uses, on which the checks were written.
FIRST_SEED = 1000
PARTS = 2


def outcome(answer: Answer, task: TaskResult) -> str:
    if answer.kind != "mistake":
        return {"passed": "right, passed", "timeout": "right, SLOW"}.get(
            task.status, "right, FAILED"
        )
    if task.status == "passed":
        return "mistake, MISSED"
    if task.mistake != answer.named:
        return "mistake, MISNAMED" if task.mistake else "mistake, NAME MISSING"
    return "mistake, named" if task.mistake else "mistake, caught"


def count(name: str, seeds: range) -> list[tuple[str, str, int]]:
    name, _, only = name.partition(":")
    entry = Course().entry(name)
    exercise, hurried = entry.load(), entry.load()
    for task in hurried.tasks:
        task.seconds /= 10
    chosen = [answer for answer in answers(entry) if answer.kind != "stub"]
    if only:
        chosen = [replace(answer, task=only) for answer in chosen if answer.task in (None, only)]
    with Launcher(SCIENTIFIC_STACK) as launcher:
        return [
            (outcome(answer, task), f"{answer.label} ({task.name})", seed)
            for answer in chosen
            for seed in seeds
            for task in grade_answer(
                entry, exercise if answer.kind == "mistake" else hurried, answer, launcher, seed
            ).tasks
        ]


def main(n_seeds: int, names: list[str]) -> None:
    seeds = range(FIRST_SEED, FIRST_SEED + n_seeds)
    with ProcessPoolExecutor(PARTS) as pool:
        for name in names or Course().entries:
            parts = pool.map(count, [name] * PARTS, [seeds[k::PARTS] for k in range(PARTS)])
            verdicts = [verdict for part in parts for verdict in part]
            totals = Counter(kind for kind, _, _ in verdicts)
            print(f"{name}: " + "; ".join(f"{kind}: {n}" for kind, n in sorted(totals.items())))
            surprises: dict[tuple[str, str], list[int]] = {}
            for kind, label, seed in verdicts:
                if not kind.islower():
                    surprises.setdefault((kind, label), []).append(seed)
            for (kind, label), where in surprises.items():
                print(f"    {kind}: {label}, on {len(where)} seeds such as {where[0]}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
