"""Remembering the reference's values changes no verdict."""

from types import ModuleType

import numpy as np
import pytest

from grader.answers import answers
from grader.course import Course
from grader.memo import remember_reference
from grader.verify.proof import grade_answer
from reference import quadratic, sampling

ENTRIES = Course().entries


def test_a_value_is_computed_once_and_the_generator_moves_on(monkeypatch):
    topic, calls, real = ModuleType("topic"), [], sampling.accept_reject
    monkeypatch.setattr(sampling, "accept_reject", lambda *a, **k: calls.append(1) or real(*a, **k))
    topic.quadratic = quadratic
    remember_reference(topic)
    runs = []
    for _ in range(3):
        rng = np.random.default_rng(0)
        events = topic.quadratic.sample(5, 0.5, 0.5, -1, 1, rng=rng)
        runs.append([*events, rng.random()])
        events[:] = 0
    assert len(calls) == 1
    assert runs[0] == runs[1] == runs[2]


@pytest.mark.parametrize("entry", ENTRIES.values(), ids=ENTRIES)
def test_every_exercise_gives_the_same_verdicts_from_the_memo(entry, launcher):
    known = list(answers(entry))
    remembering = entry.load(remember=True)
    for _ in range(2):
        assert grade_answer(entry, remembering, known[1], launcher, 0).passed
    remembered = grade_answer(entry, remembering, known[-1], launcher, 0)
    assert remembered == grade_answer(entry, entry.load(), known[-1], launcher, 0)
