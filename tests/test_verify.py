"""`grade verify` proves the built-in exercises, and can itself fail."""

import pytest
from conftest import SOLUTION, TOPIC, write_tree

from grader.course import Course
from grader.errors import GraderError
from grader.stubs import make_stub
from grader.verify.proof import verify, write_stub

ALTERNATIVES = """
def double__sum(x): return x + x
def double__list(x): return [2 * value for value in x]
def draw__uniform(n, rng): return rng.uniform(size=n)
def draw__mirrored(n, rng): return 1 - rng.random(n)
def apply__star(function, *x): return function(*x)
def apply__map(function, x): return list(map(function, [x]))
"""
MISTAKES = """
double.triples = {edits = [["2 *", "3 *"]], named = "triples"}
double.negates = {edits = [["2 *", "-2 *"]], named = "sign"}
double.cubes = {edits = [["2 * x", "x**3"]]}
draw.halves = {edits = [["(n)", "(n) / 2"]]}
draw.squares = {edits = [["(n)", "(n) ** 2"]]}
draw.forgets = {edits = [["return ", ""]], named = "none"}
apply.skips = {edits = [["function(x)", "x"]], named = "square-root"}
apply.shifts = {edits = [["(x)", "(x) + 1"]], named = "constant-offset"}
apply.scales = {edits = [["(x)", "(x) * 4"]], named = "constant-factor"}
"""


@pytest.fixture
def files(toy):
    worked = toy.entry.solution.parent
    paths = {
        "alternatives": worked / "alternatives" / "toy.py",
        "mistakes": worked / "mistakes" / "toy.toml",
    }
    for path, text in zip(paths.values(), (ALTERNATIVES, MISTAKES), strict=True):
        path.parent.mkdir()
        path.write_text(text)
    return paths | {"solution": toy.entry.solution, "topic": toy.entry.topic}


@pytest.mark.parametrize("name", Course().entries)
def test_built_in_exercise(launcher, name):
    assert verify(Course().entry(name), launcher, [0]).problems == []


def test_a_sound_exercise_has_no_problems(toy, files):
    assert verify(toy.entry, toy.launcher, range(2)).problems == []


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("solution", "A toy.", "A small toy.", "stale"),
        ("solution", "return function(x)", "return function(x) + 0.5", "the solution fails apply"),
        ("alternatives", "x + x", "x - x", "double__sum fails"),
        ("alternatives", "def draw__uniform", "def unused", "fewer than 2"),
        ("alternatives", "def draw__uniform", "def drew__uniform", "belongs to no task"),
        ("mistakes", '"x**3"', '"x + x"', "cubes passes"),
        ("mistakes", '"x**3"', '"y"', "does not run"),
        ("mistakes", '"sign"', '"triples"', "is named 'sign', not 'triples'"),
        ("mistakes", "draw.halves", "# ", "fewer than 3"),
        ("topic", '"triples": "That', '"idle": "", "triples": "That', "'idle' has no known"),
        ("topic", '"numpy.kron"', '"numpy.dot"', "the stub does not say so"),
        ("topic", 'hints=["Call it."]', "hints=[]", "no hints"),
    ],
)
def test_each_flaw_is_found(toy, files, file, old, new, words):
    assert old in files[file].read_text()
    files[file].write_text(files[file].read_text().replace(old, new))
    assert words in "\n".join(verify(toy.entry, toy.launcher, [0]).problems)


def test_a_stub_that_earns_points_is_found(toy, files):
    files["solution"].write_text(
        SOLUTION.replace("def double(x):", "def double(x):\n    return x + x")
    )
    write_stub(toy.entry)
    assert "the stub is not left to do" in verify(toy.entry, toy.launcher, [0]).problems[0]


def test_an_edit_that_no_longer_applies_is_a_fault(toy, files):
    files["mistakes"].write_text(MISTAKES.replace('"2 * x"', '"x * 2"'))
    with pytest.raises(GraderError, match="occurs 0 times"):
        verify(toy.entry, toy.launcher, [0])


def test_tasks_must_match_the_stub(toy):
    toy.entry.topic.write_text(TOPIC.replace('task("apply"', 'task("other"'))
    with pytest.raises(GraderError, match="are not those of"):
        toy.entry.load()


@pytest.mark.parametrize("marker", ["BEGIN", "END"])
def test_a_lost_marker_never_leaks_a_solution(marker):
    with pytest.raises(GraderError, match="pair up"):
        make_stub(SOLUTION.replace(f"### {marker} SOLUTION", "", 1))


def measured(grade, toy, *options):
    run = grade("--course", toy.course.folder, "verify", "--rates", "rates", *options)
    assert "at fault" not in run.stderr, run.stderr
    return run


def test_the_measurement_counts_and_resumes(grade, toy, files, tmp_path):
    run = measured(grade, toy, "--share", 0.05)
    assert (
        "0 of 180 right verdicts fail; 36 of 36 mistakes are caught; 2 of 2 mutants" in run.stdout
    )
    assert "| exact | 2,000 |" in (tmp_path / "rates/rates.md").read_text("utf-8")
    trials = {path: path.stat().st_mtime_ns for path in (tmp_path / "rates/trials").iterdir()}
    min(trials).write_text("{")
    assert measured(grade, toy, "--share", 0.05).stdout == run.stdout
    assert [path for path in trials if path.stat().st_mtime_ns != trials[path]] == [min(trials)]


@pytest.mark.parametrize(
    ("file", "old", "new", "part", "words"),
    [
        (
            "topic",
            "np.clip(x, 0, 1)",
            "np.clip(x, 0, 1) ** 1.06",
            "solution",
            "p-values of draw: is_uniform",
        ),
        (
            "topic",
            "np.clip(x, 0, 1)",
            "np.clip(x, 0, 1) ** 1.06",
            "calibration",
            "With a budget of 0.05",
        ),
        (
            "alternatives",
            "x + x",
            "x + x * (x[0] > 1.2)",
            "alternatives",
            "double__sum fails double",
        ),
        ("mistakes", '"x**3"', '"2 * x + (x[0] > 1.8)"', "mistakes", "cubes passes on seed"),
        (
            "solution",
            "return 2 * x",
            "return 2 * x * (x > -5)",
            "mutants",
            "passes: return 2 * x * (x > -6)",
        ),
    ],
)
def test_the_measurement_finds_each_flaw(grade, toy, files, file, old, new, part, words):
    files[file].write_text(files[file].read_text().replace(old, new))
    run = measured(grade, toy, "--part", part, "--share", 0.3)
    assert run.returncode == 1
    assert words in run.stdout


def test_a_harmless_mutant_is_not_counted_unless_it_fails(grade, toy, files):
    files["solution"].write_text(SOLUTION.replace("return 2 * x", "return 2 * x + 0"))
    listed = "[double]\n'return 2 * x - 0' = 'the same'\n'return 2 * x + 1' = 'untrue'"
    write_tree(files["solution"].parent, {"harmless/toy.toml": listed})
    lines = measured(grade, toy, "--part", "mutants").stdout.splitlines()
    assert lines[0].endswith("2 of 2 mutants fail")
    assert lines[1].endswith("is listed as harmless, but fails: return 2 * x + 1")
