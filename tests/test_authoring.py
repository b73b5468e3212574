"""An instructor's own course: the scaffold, the guide, the settings, and plain assertions."""

import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
from conftest import code_blocks, write_tree

from grader.checks import alike, close, expect, follows, stationary
from grader.course import Course
from grader.errors import InputError

GUIDE = (Path(__file__).parents[1] / "docs" / "authoring.md").read_text(encoding="utf-8")
BOOTSTRAP = dict(re.findall(r"^`(\S+)`\n\n```\w+\n(.*?)```", GUIDE, re.MULTILINE | re.DOTALL))
KDE = Course().entry("kde").solution.read_text(encoding="utf-8")


def test_the_scaffold_passes_as_made_and_overwrites_nothing(grade, tmp_path):
    assert grade("new", "My_Topic").returncode == 0
    settings = tmp_path / "statgrade.toml"
    settings.write_text("# mine\n" + settings.read_text())
    assert grade("new", "second").returncode == 0
    assert settings.read_text().startswith("# mine")
    run = grade("verify")
    assert (run.returncode, run.stdout.count("✓")) == (0, 2), run.stdout + run.stderr
    for name in ("second", "kde", "hint", "1st", "../out", "libraries"):
        assert grade("new", name).returncode == 2


def test_the_guides_bootstrap_works_with_every_command(grade, tmp_path):
    assert len(BOOTSTRAP) == 4
    assert sum(text.count("\n") for text in BOOTSTRAP.values()) < 60
    course = tmp_path / "my course"
    course.mkdir()
    grade("new", "bootstrap", cwd=course)
    write_tree(course, BOOTSTRAP)
    figure = next(block for block in code_blocks(GUIDE) if "@task.figure" in block)
    imports = "from grader.checks import Plot\nfrom grader.checks.pictures import bars, beside\n"
    with (course / "topics/bootstrap.py").open("a") as topic:
        topic.write(f"import numpy as np\n{imports}{figure}")
    run = grade("verify", "--write-stubs", cwd=course)
    assert run.returncode == 0, run.stdout + run.stderr

    assert grade("--course", course, "init", "work").returncode == 0
    assert "0 of 1 tasks pass" in grade().stdout
    assert "Print two" in grade("hint").stdout
    write_tree(
        tmp_path,
        dict.fromkeys(["work/bootstrap.py", "in/ada/b.py"], BOOTSTRAP["solutions/bootstrap.py"]),
    )
    assert grade("bootstrap", "--report").returncode == 0
    assert (tmp_path / "work/bootstrap-report.html").read_text("utf-8").count('class="plot"') == 2
    assert grade("class", "in", "--out", "out", STATGRADE_COURSE=str(course)).returncode == 0
    assert (tmp_path / "out/grades.csv").read_text().split() == [
        "student,bootstrap,total",
        "ada,3,3",
    ]
    assert grade("gradescope", cwd=course).returncode == 0
    assert (
        "lib/grader/_solutions/bootstrap.py"
        in zipfile.ZipFile(course / "autograder.zip").namelist()
    )


def test_settings_choose_tasks_their_order_points_and_libraries(grade, tmp_path):
    settings = """
        exercises = ["kde", "monte-carlo"]
        [kde]
        tasks = ["loo_bandwidth", "gaussian_kde"]
        points = { gaussian_kde = 10 }
        libraries = ["numpy"]
    """
    write_tree(
        tmp_path, {"statgrade.toml": b"\xef\xbb\xbf" + settings.replace("\n", "\r\n").encode()}
    )
    listed = json.loads(grade("list", "--format", "json").stdout)
    assert [each["name"] for each in listed] == ["kde", "monte-carlo"]
    assert listed[0]["tasks"] == ["loo_bandwidth", "gaussian_kde"]
    grade("init", "work")
    stub = (tmp_path / "work/kde.py").read_text("utf-8")
    assert stub.count("# Optional") == 5
    assert "allows the standard library and: numpy" in stub

    def gaussian_kde(top):
        right = "def gaussian_kde(x, data, h):\n {}\n return f(x[:, None], data, h).mean(axis=1)"
        helper = (
            "import numpy as np\nf = lambda x, m, h: np.exp(-((x - m) / h)**2 / 2) / h / 2.5066283"
        )
        write_tree(tmp_path, {"work/kde.py": right.format(top), "work/mine.py": helper})
        return json.loads(grade("kde", "--format", "json").stdout)["tasks"][1]

    assert gaussian_kde("import math; from mine import f")["score"] == 10
    for top in (
        "from scipy.stats import norm",
        "import importlib; importlib.import_module('scipy')",
    ):
        assert "`scipy`, which this course does not allow" in gaussian_kde(top)["message"]


def test_settings_set_limits(toy):
    (toy.course.folder / "statgrade.toml").write_text("[toy]\nseconds = { draw = 0.2 }")
    slow = "import time; time.sleep(1); return rng.random(n)"
    assert toy.grade(draw=slow, only=["draw"]).tasks[0].status == "timeout"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("exercise = []", "Did you mean 'exercises'?"),
        ('exercises = ["kdee"]', "Did you mean 'kde'?"),
        ('exercises = "kde"', "should be a list"),
        ("[kde]\nexercises = []", "Move it above"),
        ("[mcm]", "Did you mean 'mcmc'?"),
        ("[kde]\npoints = { gaussian_kde = -1 }", "a positive number"),
        ("[kde]\npoints = { gausian_kde = 1 }", "Did you mean 'gaussian_kde'?"),
        ('libraries = ["scipy.stats"]', "top-level"),
        ('install = "a; rm x"', "no spaces"),
        ("exercises = [", "statgrade.toml"),
    ],
)
def test_a_wrong_setting_is_explained(tmp_path, text, words):
    (tmp_path / "statgrade.toml").write_text(text)
    with pytest.raises(InputError, match=re.escape(words)):
        Course(tmp_path).entry("kde").load()


def test_the_guides_test_passes():
    namespace = {}
    exec(code_blocks(GUIDE)[-1], namespace)
    assert namespace["test_waiting_times"]() is None


def test_comparisons_are_false_when_they_fail():
    rng = np.random.default_rng(0)
    first, second = rng.random((2, 5000))
    assert alike(first, second)
    assert not alike(first * 0.8, second)
    assert not follows(list(first**1.3), lambda x: x)
    assert not close(1.001, 1.0)
    assert not stationary(np.c_[first, first], first, lambda x: x, move_rate=0.5)
    assert "observed: 1.001" in repr(close(1.001, 1.0))
    with pytest.raises(AssertionError, match=r"(?s)observed: 3.*\[triples\]"):
        expect(alike(first, second), close(3.0, 1.0, mistakes={"triples": 3.0}))
    with pytest.raises(AssertionError, match="NaN"):
        follows([np.nan] * 10, lambda x: x)
