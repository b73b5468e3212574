"""Scores, messages and repeatability, on the toy course."""

import pytest
from conftest import METHODS, TOPIC, Toy

from grader.errors import GraderError
from grader.processes.launcher import Launcher


def test_partial_credit_by_check(toy):
    double = toy.grade(double="return 2 * x if len(x) > 3 else x").tasks[0]
    assert (double.status, double.score, double.max_score) == ("failed", 2, 3)


def test_failure_shows_call_values_band_reason_and_the_worst_place(toy):
    failure = toy.grade(double="y = 2 * x; y[1] += 0.5; y[0] += 0.1; return y").tasks[0].failure
    assert failure.call.startswith("double(x=[")
    assert failure.where.startswith("index [1], x = ")
    assert float(failure.observed) == pytest.approx(float(failure.expected) + 0.5, abs=1e-5)
    assert "±" in failure.allowed
    assert "rounding" in failure.reason
    assert (failure.mistake, failure.advice) == (None, "")


def test_failure_in_a_batch_shows_the_call_at_fault(toy):
    top = "calls = []"
    body = "calls.append(x); return function(x) + (len(calls) == 3) * {}"
    for wrong in ("1", "[1, 2]"):
        failure = toy.grade(top, apply=body.format(wrong) + " if len(calls) == 3 else x**2").tasks[
            2
        ]
        third = toy.grade(top, apply="calls.append(x); assert len(calls) != 3; return 1").tasks[2]
        assert failure.failure.call == third.failure.call
        assert "function=<a square>" in third.failure.call


def test_a_topics_explanation_beats_the_general_one(toy):
    double = toy.grade(double="return 3 * x").tasks[0]
    assert double.mistake == "triples"
    assert double.message.count("three times") == 1


def test_shape_alone_earns_nothing(toy):
    result = toy.grade(
        double="return np.zeros(len(x))", draw="return np.zeros(n)", apply="return 0"
    )
    assert result.score == 0


@pytest.mark.parametrize(
    "form",
    [
        "list(y)",
        "tuple(y)",
        "y[:, None]",
        "y[None, :]",
        "[np.array([value]) for value in y]",
        "[y[0], *y[1:, None]]",
        "y.astype(np.float32)",
        "y.astype('>f8')[::-1][::-1]",
        "y.astype(object)",
        "y + 1e-17j",
        "np.matrix(y)",
        "np.ma.array(y)",
        "[fractions.Fraction(value) for value in y]",
        "pandas.Series(y, index=range(9, 9 + len(y)))",
        "pandas.DataFrame({'y': y})",
    ],
)
def test_plain_meaning_counts(toy, form):
    top = "import fractions" + ", pandas" * ("pandas" in form)
    assert toy.grade(top, double=f"y = 2 * x; return {form}", only=["double"]).passed


@pytest.mark.parametrize("form", ["str(y)", "list(map(str, y))", "{'y': y}", "[y, y]", "[y, None]"])
def test_unclear_meaning_fails_with_a_message(toy, form):
    assert toy.grade(double=f"y = 2 * x; return {form}").tasks[0].status == "failed"


SOURCES = [
    "rng.random(n)",
    "np.random.rand(n)",
    "[random.random() for _ in range(n)]",
    "np.random.default_rng().random(n)",
    "OWN.random(n)",
]


@pytest.mark.parametrize("source", SOURCES)
def test_any_source_of_random_numbers_passes_and_repeats(toy, source):
    top = "import random\nOWN = np.random.default_rng()"
    assert toy.grade(top, draw=f"return {source}").passed
    first, again, other = (
        toy.grade(top, draw=f"return np.square({source})", seed=seed) for seed in (5, 5, 6)
    )
    assert first.tasks[1].status == "failed"
    assert first.tasks[1] == again.tasks[1] != other.tasks[1]


@pytest.mark.parametrize(
    "body",
    ["return np.random.default_rng(1).random(n)", "np.random.seed(1); return np.random.rand(n)"],
)
def test_the_same_random_numbers_on_every_call(toy, body):
    assert toy.grade(draw=body).tasks[1].mistake == "same-random-numbers"


def test_a_task_that_calls_a_failing_one_points_there(toy):
    top = "def helper(x): return double(x)"
    bodies = {"double": "raise NotImplementedError", "apply": "return function(helper(x) / 2)"}
    double, draw, apply = toy.grade(top, **bodies).tasks
    assert (double.status, draw.status, apply.status) == ("todo", "passed", "error")
    assert (apply.blocked_by, apply.mistake) == ("double", None)
    assert apply.message.startswith("This task calls `double`")
    assert toy.grade(top, only=["apply"], **bodies).tasks == (apply,)


def test_fork_and_spawn_give_the_same_record(tmp_path):
    bodies = {"double": "return x + np.random.rand()", "draw": "return rng.random(n) ** 1.2"}
    toy, results = Toy(tmp_path, None), []
    for method in METHODS:
        with Launcher(method=method) as toy.launcher:
            results.append(toy.grade("1 / 0", **bodies))
    assert results[0].score == 1
    assert results[0] == results[-1]


def test_adding_a_check_changes_no_other(toy):
    before = toy.grade(double="return x")
    extra = '''
@double.check(points=1)
def extra(student, rng):
    """Another."""
    yield close(student(np.zeros(2) * rng.random()), [0, 0])

'''
    toy.entry.topic.write_text(
        TOPIC.replace("@double.check(points=1)", extra + "@double.check(points=1)")
    )
    after = toy.grade(double="return x")
    assert len(after.tasks[0].checks) == 3
    assert after.tasks[0].failure == before.tasks[0].failure


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('yield close(student(x), 2 * x, at={"x": x})', "yield from ()", "compared nothing"),
        ('{"triples": 3 * x}', '{"unheard-of": 3 * x}', "does not explain"),
        ("random_check(points=1, size=2000)\ndef is_uniform(student, rng, n)",
         "check(points=1)\ndef is_uniform(student, rng, n=9)", "random_check"),
    ],
)  # fmt: skip
def test_a_faulty_check_is_never_scored_against_the_student(toy, old, new, words):
    toy.entry.topic.write_text(TOPIC.replace(old, new))
    with pytest.raises(GraderError, match=words):
        toy.grade(double="return 3 * x")
