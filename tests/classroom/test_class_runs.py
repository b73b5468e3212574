"""Whole runs of `grade class`: scores, resuming, overrides and pages."""

import csv
import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest
from conftest import SOLUTION, Toy, notebook, toy_answer, write_tree

from grader.classroom import reports
from grader.classroom.command import Options, grade_class
from grader.classroom.store import Store
from grader.errors import InputError
from grader.stubs import make_stub
from grader.worker.family import is_alive

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")

MARKUP = "<img src=x onerror=alert(1)>"
TRIPLES = toy_answer(double="return 3 * x")
SUBMISSIONS = {
    "right/toy.py": toy_answer("from helper import TWO", double="return TWO * x  # only-mine"),
    "right/helper.py": "TWO = 2",
    "triples/Untitled.ipynb": notebook("%matplotlib inline", TRIPLES),
    "noisy/toy.py": toy_answer(draw="return rng.random(n) ** 1.5"),
    "stub/toy.py": make_stub(SOLUTION),
    "two files/toy.py": toy_answer(),
    "two files/toy (1).py": TRIPLES,
    "only a report/report.pdf": "",
    f"=1+1 {MARKUP}/toy.py": toy_answer(
        double=f"print('</pre>{MARKUP}'); raise OSError({MARKUP!r})"
    ),
    "readme.txt": "",
}


def grades(out):
    with (out / "grades.csv").open(encoding="utf-8") as file:
        return {row["student"]: row["total"] for row in csv.DictReader(file)}


def new_files(summary):
    return [each.name for each in summary.standings if each.grades["toy"].outcome.is_new]


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    course = Toy(folder, None).course
    write_tree(folder / "in", SUBMISSIONS)
    return folder, course, grade_class(course, folder / "in", folder / "out", Options(jobs=2))


@pytest.fixture
def again(first_run, tmp_path):
    """Runs the command again, on a copy of the first run's folders."""
    folder, course, _ = first_run
    for name in ("in", "out"):
        shutil.copytree(folder / name, tmp_path / name)
    return lambda course=course, **options: grade_class(
        course, tmp_path / "in", tmp_path / "out", Options(jobs=1, **options)
    )


def test_everyone_is_accounted_for_and_doubt_is_never_zero(first_run):
    folder, _, summary = first_run
    assert grades(folder / "out") == {
        f"'=1+1 {MARKUP}": "2",
        "noisy": "4",
        "only a report": "",
        "right": "5",
        "stub": "0",
        "triples": "2",
        "two files": "",
    }
    assert not summary.is_complete
    told = summary.describe(folder)
    assert "toy (1).py (2), toy.py (5)" in told
    assert "readme.txt" in told
    record = json.loads((folder / "out/results.json").read_text())
    right = next(each for each in record["students"] if each["student"] == "right")
    assert right["files"] == {"helper.py": "helper module", "toy.py": "graded as toy"}


def test_a_students_page_shows_only_their_own(first_run):
    out = first_run[0] / "out"
    seed = json.loads((out / "store/class.json").read_text())["seed"]
    assert int(seed) > 2**90
    pages = {path.stem: path.read_text() for path in (out / "students").iterdir()}
    assert [name for name, page in pages.items() if "only-mine" in page] == ["right"]
    assert not any(
        seed in page or "two files" in page for n, page in pages.items() if n != "two-files"
    )
    assert "That is three times x." in pages["triples"]
    assert "<svg" in pages["noisy"]
    assert "return 2 * x" not in pages["triples"] + pages["stub"]


def test_the_same_seed_gives_the_same_results_with_other_jobs(first_run, again, tmp_path):
    for path in (tmp_path / "out/store").glob("?" * 32 + ".json"):
        path.unlink()
    assert len(new_files(again())) == 5
    for name in ("results.json", "index.html", "students/noisy.html"):
        assert (tmp_path / "out" / name).read_text() == (first_run[0] / "out" / name).read_text()


def test_only_what_changed_is_graded_again(again, tmp_path):
    write_tree(tmp_path / "in", {"right/helper.py": "TWO = 3", "noisy/plot.png": ""})
    shutil.rmtree(tmp_path / "in/stub")
    assert new_files(again()) == ["right"]
    assert grades(tmp_path / "out")["right"] == "2"
    assert not (tmp_path / "out/students/stub.html").exists()


def test_changed_checks_regrade_and_overrides_survive(again, tmp_path):
    toy = Toy(tmp_path, None)
    toy.entry.topic.write_text(toy.entry.topic.read_text().replace("points=2", "points=4"))
    overrides = (
        "Student;Exercise;Task;Score;File;Comment;My notes\r\n"
        "two files;toy;;;toy.py;\r\n"
        "Only a Report;toy;;1,5;;Handed in on paper\r\n"
        "triples;toy;double;4;;Très bien\r\n"
    ).encode("cp1252")
    (tmp_path / "out/overrides.csv").write_bytes(overrides)
    summary = again(course=toy.course)
    assert summary.is_complete
    assert len(new_files(summary)) == 6
    totals = grades(tmp_path / "out")
    assert [totals[name] for name in ("two files", "only a report", "triples")] == ["7", "1.5", "6"]
    assert "Très bien" in (tmp_path / "out/students/triples.html").read_text()
    assert (tmp_path / "out/overrides.csv").read_bytes() == overrides


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("rigth,toy,,1", "Did you mean 'right'"),
        ("right,toy,dubble,1", "Did you mean 'double'"),
        ("right,toy,,50", "from 0 to 5"),
        ("right,,,1", "needs an exercise"),
        ("right,toy,,1\nright,toy,,2", "line 3: An earlier line"),
    ],
)
def test_a_wrong_override_is_refused_with_its_line(again, tmp_path, row, words):
    (tmp_path / "out/overrides.csv").write_text(f"student,exercise,task,score\n{row}\n")
    with pytest.raises(InputError, match=words):
        again()


def test_a_misspelt_column_is_not_ignored(again, tmp_path):
    (tmp_path / "out/overrides.csv").write_text("student,exercise,scores\nright,toy,1\n")
    with pytest.raises(InputError, match="Did you mean 'score'"):
        again()


def test_a_faulty_check_gives_no_score(again, tmp_path):
    toy = Toy(tmp_path, None)
    toy.entry.topic.write_text(toy.entry.topic.read_text().replace("uniform(1, 2, 4)", "oops"))
    assert again(course=toy.course).has_fault
    assert set(grades(tmp_path / "out").values()) == {""}


def test_a_full_disk_loses_nothing(again, tmp_path, monkeypatch):
    def write_until_full(rows):
        yield rows[0]
        raise OSError(errno.ENOSPC, "No space left on device")

    before, write_table = grades(tmp_path / "out"), reports.sheets.write_table
    monkeypatch.setattr(
        reports.sheets,
        "write_table",
        lambda path, rows, **_: write_table(path, write_until_full(rows)),
    )
    with pytest.raises(InputError, match=r"No space left.*resume"):
        again()
    assert grades(tmp_path / "out") == before
    assert not list((tmp_path / "out").glob(".*"))


def test_store_formats(tmp_path):
    write_tree(
        tmp_path, {"old/store/class.json": '{"format": 1, "seed": "12345678901234567890123"}'}
    )
    assert Store.open(tmp_path / "old", None).seed == 12345678901234567890123
    write_tree(tmp_path, {"new/store/class.json": '{"format": 2}', "theirs/grades.csv": "mine"})
    for folder, words in (("new", "later statgrade"), ("theirs", "not ours")):
        with pytest.raises(InputError, match=words):
            Store.open(tmp_path / folder, None)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_after_a_kill_no_process_remains_and_the_run_resumes(grade, tmp_path, ending):
    # The last task: an interruption there must not be stored as the student's failure.
    answer = "import time\ndef smoothing_study(*_):\n    time.sleep({})\n    return 1"
    write_tree(tmp_path / "in", {"a/kde.py": answer.format(0), "b/kde.py": answer.format(99)})
    command = ["class", "in", "--out", "out", "--jobs", "1"]
    with psutil.Popen(
        [sys.executable, "-P", "-m", "grader", *command],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        while len(list(tmp_path.glob("out/store/*.json"))) < 2:
            assert run.poll() is None
            time.sleep(0.05)
        time.sleep(0.5)
        family = run.children(recursive=True)
        os.killpg(run.pid, ending)
    deadline = time.monotonic() + 30
    while any(map(is_alive, family)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert len(list(tmp_path.glob("out/store/*.json"))) == 2
    if ending == signal.SIGINT:  # SIGKILL leaves no process that could remove the scratch folder
        assert not list(tmp_path.glob("statgrade-*"))
    write_tree(tmp_path / "in", {"b/kde.py": answer.format(0.0)})
    resumed = grade(*command)
    assert resumed.returncode == 0
    assert "1 now, and 1 unchanged" in resumed.stdout


def test_where_nothing_can_confine_only_the_flag_lets_it_run(grade, tmp_path):
    write_tree(tmp_path / "in", {"a/kde.py": "def gaussian_kde(*_): return 1"})
    command, no_fork = ["class", "in", "--out", "out"], {"STATGRADE_START_METHOD": "spawn"}
    refused = grade(*command, **no_fork)
    assert (refused.returncode, "--unconfined" in refused.stderr) == (2, True)
    assert not (tmp_path / "out/grades.csv").exists()
    allowed = grade(*command, "--unconfined", **no_fork)
    assert (allowed.returncode, "ran unconfined" in allowed.stdout) == (0, True)


def test_the_sample_class(grade, tmp_path):
    run = grade("class", "--sample", 4, "--exercise", "kde", "--out", "out", "--seed", 1)
    assert run.returncode == 0, run.stderr
    record = json.loads((tmp_path / "out/results.json").read_text())
    tasks = [t for each in record["students"] for t in each["exercises"]["kde"]["result"]["tasks"]]
    assert (
        {"passed", "failed"} <= {task["status"] for task in tasks} <= {"passed", "failed", "todo"}
    )
    assert (tmp_path / "out/grades.csv").read_text().startswith("student,kde,total\n")


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if not program:
        pytest.skip("needs Chromium")
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=flags)


def test_pages_in_a_browser(first_run, browser):
    out, surprises = first_run[0] / "out", []
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.on("dialog", surprises.append)
    page.on("pageerror", surprises.append)
    page.on("request", lambda request: request.is_navigation_request() or surprises.append(request))
    page.goto((out / "index.html").as_uri())
    assert "triples" in page.locator(".mistake").first.inner_text()
    for _ in range(2):
        page.get_by_role("button", name="Total").click()
    assert page.locator("#scores td b").all_inner_texts() == ["5", "4", "2", "2", "0", "?", "?"]
    page.locator("#scores").get_by_text(MARKUP).click()
    assert page.inner_text("body").count(MARKUP) >= 3
    for path in (out / "index.html", *(out / "students").iterdir()):
        page.goto(path.as_uri())
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert not surprises
