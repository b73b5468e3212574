"""Measures how often right answers fail, and how often wrong ones are caught and named."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from grader.answers import answers
from grader.course import Entry
from grader.processes.pool import pool
from grader.render.progress_bar import with_progress
from grader.verify.mutants import harmless
from grader.verify.trials import HURRY, RAISED_BUDGET, Part, Tally, Trial

# Not the seeds of the quick proof, on which the checks are written.
FIRST_SEED = 1000
SEEDS: dict[Part, int] = {
    "solution": 1000,
    "alternatives": 100,
    "calibration": 200,
    "mistakes": 200,
    "mutants": 1,
}
SEEDS_IF_NOT_RANDOM = 20
SEEDS_A_TRIAL = 100

MIN_CAUGHT, MIN_NAMED, MAX_MISNAMED, MIN_MUTANTS_CAUGHT = 0.99, 0.8, 0.01, 0.98
# How often chance alone may fail one of the measurement's own tests.
ALARM = 1e-5


@dataclass
class Rates:
    """Of one exercise."""

    name: str
    counts: Counter[str] = field(default_factory=Counter)
    checks: dict[str, dict[str, Any]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def measure(
    entries: Sequence[Entry], folder: Path, parts: Sequence[Part], share: float, jobs: int
) -> list[Rates]:
    """`share` scales the numbers of seeds. Trials that `folder` holds are not made again."""
    trials = [trial for part in parts for entry in entries for trial in _trials(entry, part, share)]
    found: dict[str, dict[Part, Tally]] = {entry.name: defaultdict(Tally) for entry in entries}
    with pool(jobs) as spread:
        tallies = with_progress(spread(Trial.tally, trials, repeat(folder)), len(trials), "Trials")
        for trial, tally in zip(trials, tallies, strict=True):
            _merge(found[trial.entry.name][trial.part], tally)
    return [_judged(entry, found[entry.name]) for entry in entries]


def _trials(entry: Entry, part: Part, share: float) -> Iterator[Trial]:
    for task in entry.load().tasks:
        is_random = any(check.size for check in task.checks)
        count = SEEDS[part]
        if not is_random:
            count = {"calibration": 0, "mistakes": SEEDS_IF_NOT_RANDOM}.get(part, count)
        seeds = range(FIRST_SEED, FIRST_SEED + math.ceil(count * share))
        for start in range(0, len(seeds), SEEDS_A_TRIAL):
            yield Trial(entry, part, task.name, seeds[start : start + SEEDS_A_TRIAL])


def _merge(total: Tally, tally: Tally) -> None:
    total.verdicts += tally.verdicts
    total.slow += tally.slow
    for name, record in tally.checks.items():
        merged = total.checks.setdefault(name, record | {"p": []})
        merged["p"] += record["p"]
        for measure, size in record["detects"].items():
            merged["detects"][measure] = max(size, merged["detects"].get(measure, 0))


def _judged(entry: Entry, tallies: dict[Part, Tally]) -> Rates:
    rates = Rates(entry.name, checks=tallies["solution"].checks)
    for part in ("solution", "alternatives"):
        _judge_right_answers(rates, part, tallies[part])
    _judge_calibration(rates, tallies["calibration"])
    _judge_mistakes(rates, entry, tallies["mistakes"])
    _judge_mutants(rates, entry, tallies["mutants"])
    return rates


def _judge_right_answers(rates: Rates, part: str, tally: Tally) -> None:
    failures = defaultdict(list)
    for label, task, seed, status, _ in tally.verdicts:
        rates.counts.update([part, *["right, failed"] * (status != "passed")])
        if status != "passed":
            failures[f"{label} fails {task}"].append(seed)
    rates.problems += (f"{what} {_on(seeds)}." for what, seeds in failures.items())
    for label in dict.fromkeys(tally.slow):
        rates.remarks.append(f"{label} needs over 1/{HURRY} of its time limit.")


def _judge_calibration(rates: Rates, tally: Tally) -> None:
    runs = len({seed for _, _, seed, _, _ in tally.verdicts})
    failed = len({seed for _, _, seed, status, _ in tally.verdicts if status != "passed"})
    rates.counts.update({"calibration": runs, "calibration, failed": failed})
    if failed and _at_least(failed, runs, RAISED_BUDGET) < ALARM:
        rates.problems.append(f"With a budget of {RAISED_BUDGET}, {failed} of {runs} seeds fail.")
    for name, record in rates.checks.items():
        # The k-th smallest of valid p-values is no smaller than that of uniform ones.
        p = np.sort(record["p"])
        surprise = _at_least(np.arange(1, len(p) + 1), len(p), p).min() * len(p)
        if surprise < ALARM:
            rates.problems.append(f"The p-values of {name} are too small for a right answer.")


def _judge_mistakes(rates: Rates, entry: Entry, tally: Tally) -> None:
    due = {answer.label: answer.named for answer in answers(entry)}
    runs, surprises = Counter[str](), defaultdict(list)
    for label, _, seed, status, name in tally.verdicts:
        runs[label] += 1
        rates.counts["mistakes"] += 1
        if status == "passed":
            surprises[label, "passes"].append(seed)
            continue
        rates.counts.update(["caught", *["named"] * bool(name)])
        if name != due[label]:
            rates.counts["misnamed"] += bool(name)
            surprises[label, f"is named {name!r}" if name else "is not named"].append(seed)
    for (label, what), seeds in surprises.items():
        is_problem = what == "passes" and runs[label] - len(seeds) < MIN_CAUGHT * runs[label]
        (rates.problems if is_problem else rates.remarks).append(f"{label} {what} {_on(seeds)}.")
    named, misnamed = rates.counts["named"], rates.counts["misnamed"]
    if named - misnamed < MIN_NAMED * rates.counts["caught"]:
        rates.remarks.append(f"Under {MIN_NAMED:.0%} of the mistakes are explained by name.")
    if misnamed and misnamed >= MAX_MISNAMED * named:
        rates.problems.append(f"{misnamed} of {named} explanations name the wrong cause.")


def _judge_mutants(rates: Rates, entry: Entry, tally: Tally) -> None:
    listed = {(task, label) for task, labels in harmless(entry).items() for label in labels}
    survivors = []
    for label, task, _, status, _ in tally.verdicts:
        is_harmless = (task, label) in listed
        if is_harmless and status != "passed":
            rates.problems.append(f"A mutant of {task} is listed as harmless, but fails: {label}")
        rates.counts["mutants, harmless" if is_harmless else "mutants"] += 1
        if not is_harmless:
            rates.counts[f"mutants, {status}"] += 1
            survivors += [f"A mutant of {task} passes: {label}"] * (status == "passed")
    is_problem = len(survivors) > (1 - MIN_MUTANTS_CAUGHT) * rates.counts["mutants"]
    (rates.problems if is_problem else rates.remarks).extend(survivors)
    if tally.verdicts:
        stale = listed - {(task, label) for label, task, *_ in tally.verdicts}
        rates.problems += (f"{task} has no such mutant: {label}" for task, label in sorted(stale))


def _at_least(count: Any, trials: int, rate: Any) -> Any:
    return scipy.special.bdtrc(count - 1, trials, rate)


def _on(seeds: list[int]) -> str:
    return f"on seed {seeds[0]}" + f" and {len(seeds) - 1} more" * (len(seeds) > 1)
