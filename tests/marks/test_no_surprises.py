"""`grade submit`, and appeals."""

import json
import pickle
import zipfile

import numpy as np
import pytest
from conftest import write_tree

from grader import appeal
from grader.course import Course

KDE, MCMC = (Course().entry(name).solution.read_text(encoding="utf-8") for name in ("kde", "mcmc"))


def test_submit_packs_what_is_needed_and_a_class_run_reads_it(grade, tmp_path):
    grade("init", ".")
    main = "from mine import *\nopen('scale.txt').read()"
    write_tree(tmp_path, {"kde.py": main, "mine.py": KDE, "scale.txt": "1", "diary.txt": "private"})
    run = grade("submit", "--name", "Ada L", "--seeds", 2)
    assert run.returncode == 0, run.stdout + run.stderr
    names = sorted(zipfile.ZipFile(tmp_path / "Ada L.zip").namelist())
    assert names == ["Ada L/kde.py", "Ada L/mine.py", "Ada L/scale.txt"]
    assert grade("class", "Ada L.zip", "--out", "out").returncode == 0
    assert "Ada L,18,18" in (tmp_path / "out/grades.csv").read_text()
    write_tree(tmp_path, {"other.zip": "mine"})
    assert grade("submit", "--out", "other.zip").returncode == 2
    assert (tmp_path / "other.zip").read_text() == "mine"


def test_submit_keeps_folders_and_takes_a_file_of_any_name(grade, tmp_path):
    main = KDE + "\nimport os\nopen(os.path.join('data', 'c.txt')).close()"
    write_tree(tmp_path, {"ada.py": main, "data/c.txt": "1", "a/fig.png": "a", "b/fig.png": "b"})
    run = grade("submit", "ada.py", "a/fig.png", "b", "--name", "x", "--seeds", 1)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "Packed ada.py, data/c.txt, a/fig.png, b/fig.png into" in run.stdout


def test_submit_finds_a_forgotten_helper(grade, tmp_path):
    main = f"import sys; sys.path.append({str(tmp_path / 'lib')!r})\nfrom elsewhere import *"
    write_tree(tmp_path, {"w/kde.py": main, "lib/elsewhere.py": KDE})
    assert grade("kde", cwd=tmp_path / "w").returncode == 0
    run = grade("submit", "--seeds", 1, cwd=tmp_path / "w")
    assert run.returncode == 1
    assert "imports elsewhere, which is not in the zip" in run.stdout


def test_submit_finds_an_answer_that_fits_one_seed(grade, tmp_path):
    write_tree(tmp_path, {"kde.py": "def gaussian_kde(x, data, h): raise ValueError(h)"})
    seen = grade("kde").stdout.partition("ValueError: ")[2].split()[0]
    lucky = f"\nright = gaussian_kde\ndef gaussian_kde(x, d, h): return right(x, d, {seen})"
    write_tree(tmp_path, {"kde.py": KDE + lucky})
    assert "gaussian_kde does not pass" in grade("submit", "--seeds", 3).stdout


def test_a_student_replays_their_failing_calls_without_the_seed(grade, tmp_path):
    wrong = (
        MCMC
        + "\nright = metropolis\ndef metropolis(f, *rest): return right(lambda x: 4 * f(x), *rest)"
    )
    write_tree(tmp_path, {"in/ada/mcmc.py": wrong, "in/bo/mcmc.py": MCMC, "home/mcmc.py": wrong})
    run = grade("class", "in", "--out", "out", "--appeal", "Ada", "--appeal", "bo")
    assert "No call of bo's functions failed" in run.stdout
    calls = tmp_path / "out/appeals/ada.calls"
    seed = int(json.loads((tmp_path / "out/store/class.json").read_text())["seed"])
    for spelling in (str(seed).encode(), seed.to_bytes(16, "little"), seed.to_bytes(16, "big")):
        assert spelling not in calls.read_bytes()
    home = tmp_path / "home"
    assert "All results are the same as in the class run" in grade("replay", calls, cwd=home).stdout
    assert "(Pdb)" in grade("replay", calls, "--debug", cwd=home, stdin="q\n").stdout
    write_tree(home, {"mcmc.py": MCMC})
    assert "differ from the class run's" in grade("replay", calls, cwd=home).stdout
    assert grade("replay", "mcmc.py", cwd=home).returncode == 2


def closures(shift):
    def nested(x, *, by=2):
        return [np.exp(each) * by + shift for each in x]

    return nested, (lambda x: x + shift), (lambda x, k=3: [(lambda y: k * y)(each) for each in x])


@pytest.mark.parametrize("index", range(3))
def test_functions_travel_as_source(index):
    function, x = closures(5)[index], np.arange(3.0)
    packed = appeal.pack([function])
    assert function.__code__.co_code not in packed
    (copy,) = pickle.loads(packed.partition(b"\n")[2])
    assert np.array_equal(copy(x), function(x))
