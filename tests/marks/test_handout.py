"""The student edition: what it holds, and that it grades as the full package does."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from conftest import SOLUTION, TOPIC, run_grade, toy_answer, write_tree
from hypothesis import given
from hypothesis import strategies as st

import reference
from grader.answers import answers
from grader.checks.steady import steady_rng
from grader.course import Course
from grader.errors import GraderError
from grader.handout.storing import differences, store
from grader.stubs import make_stub
from grader.tape.signature import TOLERANCE, Signature

ENTRIES = Course().entries
PRIVATE = '''
from solutions import toy as right

HIDDEN = {}  # a hidden remark
HIDDEN["size"] = 77
for hidden_key in "ab":
    HIDDEN.setdefault(hidden_key, 1)

def hidden_helper(rng):
    return -rng.uniform(1, 2, HIDDEN["size"])

@double.check(points=4, private=True)
def hidden_check(student, rng):
    """A hidden label."""
    x = hidden_helper(rng)
    yield close(student(x), 2 * x, mistakes={"hidden-mistake": -2 * x})

@double.check(points=1)
def as_the_solution(student, rng):
    """Agrees with the solution."""
    x = rng.uniform(1, 2, 5)
    yield close(student(x), right.double(x))
'''
WITH_PRIVATE = (
    TOPIC.replace('{"triples": "That', '{"hidden-mistake": "Hidden advice.", "triples": "That')
    + PRIVATE
)
ONLY_POSITIVE = toy_answer(double="return 2 * abs(x)")


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    """A course with one exercise of its own and a built-in one, and its wheel."""
    folder = tmp_path_factory.mktemp("term")
    files = {
        "topics/toy.py": WITH_PRIVATE,
        "solutions/toy.py": SOLUTION,
        "exercises/toy.py": make_stub(SOLUTION),
    }
    write_tree(
        folder,
        files | {"statgrade.toml": 'exercises = ["toy", "kde"]\n[toy]\npoints = { draw = 7 }'},
    )
    run = run_grade("handout", "--out", "out", "--seeds", 2, cwd=folder)
    assert run.returncode == 0, run.stderr
    return folder


def test_one_edition_serves_students_and_hides_the_answers(term, tmp_path):
    (wheel,) = (term / "out").iterdir()
    with zipfile.ZipFile(wheel) as archive:
        everything = b"".join(map(archive.read, archive.namelist()))
        topic = archive.read("grader/topics/toy.py")
        archive.extractall(tmp_path / "site")
    assert b"hidden" not in topic.lower()
    assert b"hidden_" not in everything
    secrets = [ENTRIES["kde"].solution, *Path(reference.__file__).parent.glob("*.py")]
    lines = {line.strip() for path in secrets for line in path.read_bytes().splitlines()}
    lines -= {line.strip() for line in ENTRIES["kde"].stub.read_bytes().splitlines()}
    assert [line for line in lines if len(line) > 60 and b"=" in line and line in everything] == []
    assert b"return rng.random(n)" not in everything

    # Without `site`, the editable install is out of sight, so the reference cannot be imported.
    libraries = [path for path in sys.path if path.endswith("-packages")]
    home = write_tree(tmp_path / "home", {"toy.py": ONLY_POSITIVE})
    wrong = ENTRIES["kde"].solution.read_text("utf-8").replace("kernels.mean(", "kernels.sum(", 1)
    write_tree(home, {"kde.py": wrong})

    def edition(*arguments):
        env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path / "site"), *libraries])}
        command = [sys.executable, "-S", "-P", "-m", "grader", *map(str, arguments)]
        return subprocess.run(
            command, cwd=home, env=env, capture_output=True, encoding="utf-8", check=False
        )

    for name in ("toy", "kde"):
        arguments = (name, "--seed", 1, "--format", "json")
        full = run_grade("--course", term, *arguments, cwd=home)
        assert json.loads(edition(*arguments).stdout) == json.loads(full.stdout)
    assert "Private checks decide 4 more" in edition("toy").stdout
    assert "Try one data point" in edition("hint", "kde").stdout
    assert edition("kde", "--report").returncode == 1
    assert edition("submit", "toy", "--name", "ada").returncode == 0
    for refused in (["kde", "--seed", 2], ["solution", "kde", "--anyway"], ["verify"], ["demo"]):
        assert edition(*refused).returncode == 2

    run = run_grade("class", home / "ada.zip", "--out", tmp_path / "marks", cwd=term)
    assert run.returncode == 0, run.stderr
    assert "ada,12,12" in (tmp_path / "marks/grades.csv").read_text()
    assert "Hidden advice." in (tmp_path / "marks/students/ada.html").read_text("utf-8")


@pytest.mark.parametrize("entry", ENTRIES.values(), ids=ENTRIES)
def test_known_answers_get_the_same_verdict_from_stored_values(entry, launcher, tmp_path):
    public = store(entry, tmp_path, 1, launcher)
    # One of each kind for each task. `grade handout` tries them all.
    known = {(answer.task, answer.kind): answer for answer in answers(entry)}.values()
    assert list(differences(entry, public, known, 0, launcher)) == []


@pytest.mark.parametrize(
    ("use", "words"),
    [
        ("close(right.double(student(x)), 4 * x)", "No value is stored"),
        ("close(student(right.double), x)", "hands"),
    ],
)
def test_a_check_that_needs_the_reference_itself_is_named(toy, tmp_path, use, words):
    check = '@double.check(points=1)\ndef odd(student, rng):\n "Odd."\n x = rng.random(3)\n'
    check += f" yield {use}"
    toy.entry.topic.write_text(f"{TOPIC}\nfrom solutions import toy as right\n{check}")
    near = "def double__near(x): return 2.00001 * x"
    write_tree(toy.entry.solution.parent, {"alternatives/toy.py": near})
    try:
        public = store(toy.entry, tmp_path, 1, toy.launcher)
        found = list(differences(toy.entry, public, answers(toy.entry), 0, toy.launcher))
    except GraderError as error:
        found = [str(error)]
    assert words in found[0]


@given(st.integers(0, 2**32), st.integers(2, 500))
def test_a_call_is_recognised_despite_rounding_but_not_with_other_data(seed, size):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=size)
    call = Signature("f", (x, 3))
    rounded = Signature("f", (x * (1 + 1e-12 * rng.normal(size=size)), np.int32(3)))
    assert rounded.form == call.form
    assert call.distances(np.array([rounded.sums])) < TOLERANCE
    assert call.distances(np.array([Signature("f", (x * 1.001, 3)).sums])) > TOLERANCE


def test_data_come_from_the_generator_that_numpy_has_frozen():
    ours, frozen = steady_rng(5), np.random.RandomState(np.random.PCG64(5))
    assert ours.normal(size=4).tolist() == frozen.normal(size=4).tolist()
    assert ours.poisson(30, 5).tolist() == frozen.poisson(30, 5).tolist()
    assert ours.integers(3, 9, 5, endpoint=True).tolist() == frozen.randint(3, 10, 5, "i8").tolist()
    table = np.arange(12).reshape(3, 4)
    assert np.array_equal(np.sort(ours.permuted(table, axis=1)), table)
    covariance = [[2, 1], [1, 1]]
    draws = ours.multivariate_normal([0, 0], covariance, 50_000)
    np.testing.assert_allclose(np.cov(draws.T), covariance, atol=0.07)  # 5σ
