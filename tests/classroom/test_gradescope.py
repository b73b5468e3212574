"""The autograder zip, run from Gradescope's folder layout. `.ci/run` also runs its setup.sh."""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
import zipfile
from pathlib import Path

import pytest
from conftest import TOPIC, toy_answer, write_tree

from grader.course import Course
from grader.errors import InputError
from grader.gradescope.bundle import write_bundle

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")

KDE = Course().entry("kde")
SOLUTION = KDE.solution.read_text(encoding="utf-8")

# Passes its task only if it can neither read the checks nor write among the results.
INTRUDER = """
import ctypes
def gaussian_kde(x, data, bandwidth):
    open_file = ctypes.CDLL(None).open
    assert open_file(b"{root}/source/lib/grader/topics/kde.py", 0) < 0
    assert open_file(b"{root}/results/results.json", 0o101, 0o666) < 0
    return np.exp(-0.5 * ((x[:, None] - data) / bandwidth) ** 2).mean(1) / bandwidth / 2.5066283
"""


@pytest.fixture
def root():
    """The layout after setup.sh, with this environment's libraries in place of a download."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        root.chmod(0o755)
        assert write_bundle(root / "a.zip", Course(), [KDE]) == 18
        with zipfile.ZipFile(root / "a.zip") as archive:
            assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
            assert not any(b"kernels.mean(" in archive.read(name) for name in archive.namelist())
            archive.extractall(root / "source")
        venv.create(root / "venv", symlinks=True)
        site = next(root.glob("venv/lib/python3*/site-packages"))
        (site / "a.pth").write_text(f"{root}/source/lib\n{sysconfig.get_path('purelib')}\n")
        (root / "results").mkdir()
        yield root


def run(root, files, *command):
    write_tree(root / "submission", files)
    log = subprocess.run(
        command or ["bash", root / "source/run_autograder"],
        env=os.environ | {"AUTOGRADER": str(root)},
        cwd=root,
        capture_output=True,
        text=True,
        check=False,
    )
    assert log.returncode == 0, log.stderr
    return json.loads((root / "results/results.json").read_text()), log.stdout.split()[-1]


def test_scores_with_a_fresh_hidden_seed_and_guarded_results(root):
    results, seed = run(root, {"Week 1/answers.py": SOLUTION + INTRUDER.format(root=root)})
    assert [(test["score"], test["status"]) for test in results["tests"]] == [
        (task.max_score, "passed") for task in KDE.load().tasks
    ]
    assert results["stdout_visibility"] == "hidden"
    wrong = SOLUTION.replace("kernels.mean(", "kernels.sum(", 1)
    results, other_seed = run(root, {"Week 1/answers.py": wrong})
    assert "is 1/N missing?" in results["tests"][0]["output"]
    assert seed != other_seed not in json.dumps(results)


def run_main(root, files, seconds):
    script = f"from grader.gradescope.__main__ import *; main(Path({str(root)!r}), {seconds})"
    return run(root, files, root / "venv/bin/python", "-c", script)[0]["tests"]


def test_it_stops_in_time_and_keeps_what_was_earned(root):
    stuck = "".join(f"\ndef {name}(*_): time.sleep(99)" for name in list(KDE.parameters)[1:])
    first, *_, last = run_main(root, {"kde.py": f"{SOLUTION}\nimport time{stuck}"}, 12)
    assert first["score"] == 3
    assert "time ran out" in last["output"]


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() != 0, reason="needs root")
def test_without_landlock_student_code_runs_as_nobody(root):
    confinement = root / "source/lib/grader/worker/confinement.py"
    call = "self._ruleset = _file_rules(scratch, readable, listable)"
    assert call in confinement.read_text()
    confinement.write_text(confinement.read_text().replace(call, "self._ruleset = None"))
    code = "import os, numpy as np\nassert os.getuid() == 65534" + INTRUDER.format(root=root)
    assert run_main(root, {"kde.py": code}, 500)[0]["score"] == 3


def test_it_never_replaces_another_file(tmp_path):
    write_tree(tmp_path, {"thesis.zip": "mine"})
    with pytest.raises(InputError, match="not an autograder"):
        write_bundle(tmp_path / "thesis.zip", Course(), [KDE])


def test_an_own_course_with_a_private_check(root, toy):
    check = '@double.check(points=4, private=True)\ndef signs(student, rng):\n "Negatives."\n'
    check += " yield close(student(-1.0), right.double(-1.0))"
    toy.entry.topic.write_text(f"{TOPIC}\nfrom solutions import toy as right\n{check}")
    assert write_bundle(root / "b.zip", toy.course, [toy.entry]) == 9
    zipfile.ZipFile(root / "b.zip").extractall(root / "source")
    results, _ = run(root, {"toy.py": toy_answer(double="return 2 * abs(x)")})
    shown = [(test["name"], test["score"], test["visibility"]) for test in results["tests"][:2]]
    assert shown == [("toy: double", 3, "visible"), ("toy: double (private)", 0, "after_published")]
    assert "Negatives" not in results["tests"][0]["output"]
