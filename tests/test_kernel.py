"""The notebooks that `grade init --notebooks` makes, in a real kernel."""

import json

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

from grader.answers import Answer
from grader.course import Course
from grader.learning.helping import worked_answer
from grader.learning.notebooks import notebook_text
from grader.source import Source
from grader.verify.proof import grade_answer

ENTRIES = Course().entries
CLEVER = """
import functools, xml.dom.minidom
@functools.lru_cache
def norm(): return np.sqrt(2 * np.pi)
c, shared = -0.5, {}
def kernel(u, c=c): return np.exp(c * u**2) * kernel_factor.value
old, c = kernel, 7
def kernel(u): return 0
def kernel_factor(): ...
kernel_factor.value = 1
keep = lambda value: shared.update(value=value)
def gaussian_kde(x, data, h):
    keep(xml.dom.minidom and h)
    u = (x[:, None] - data) / shared["value"]
    return (old(u) + kernel(u)).mean(axis=1) / h / norm()
grade("kde", "gaussian_kde")
"""


def solved(entry):
    notebook = nbformat.reads(notebook_text(entry, None), 4)
    for task in entry.parameters:
        (cell,) = (each for each in notebook.cells if each.source.startswith(f"def {task}("))
        cell.source = worked_answer(entry, task)
    return notebook


def shown(cell):
    return "".join(each.get("text") or each["data"]["text/plain"] for each in cell.outputs)


@pytest.mark.parametrize("entry", ENTRIES.values(), ids=ENTRIES)
def test_a_filled_in_notebook_scores_as_the_script_does(entry, launcher, tmp_path):
    notebook = solved(entry)
    nbformat.validate(notebook)
    assert "$" in "".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    source = Source.decode(tmp_path / "a.ipynb", nbformat.writes(notebook).encode())
    result = grade_answer(
        entry, entry.load(), Answer("solution", "", source.path, source.text), launcher, 0
    )
    assert (result.passed, result.notes) == (True, ())


def test_the_install_cell_names_the_course(grade, tmp_path):
    grade("init", "w", "--notebooks", "--install", "https://example.org/a.whl?x=1&y=2")
    cells = nbformat.read(tmp_path / "w/kde.ipynb", 4).cells
    assert '%pip install -q "https://example.org/a.whl?x=1&y=2"' in cells[2].source
    assert "not graded yet" not in grade().stdout
    assert grade("init", "w", "--notebooks", "--install", '"; rm x').returncode == 2


def test_grading_and_hints_in_a_kernel(grade, tmp_path):
    grade("init", ".", "--notebooks")
    notebook = nbformat.read(tmp_path / "kde.ipynb", 4)
    saved = nbformat.reads(nbformat.writes(notebook), 4)
    steps = {
        "stub": 'grade("kde")',
        "hint": 'hint("kde")',
        "next hint": 'hint("kde")',
        "defines": "from scipy import stats\nSCALE = np.array([60.0])\n"
        "scaled = lambda y: y * SCALE\n"
        "def gaussian_kde(x, data, h, f=stats.norm.pdf):\n"
        "    return scaled(f(x[:, None], data, h).mean(axis=1))",
        "wrong": 'grade("kde", "gaussian_kde")',
        "right": 'SCALE[0] = 1\ngrade("kde", "gaussian_kde")',
        "raises": 'def loo_bandwidth(_):\n    return 1 / 0\ngrade("kde", "loo_bandwidth")',
        "clever": CLEVER,
        "forbidden": "from scipy.stats import gaussian_kde as theirs\n"
        "def adaptive_kde(x, data, *_): return theirs(data)(x)\ngrade('kde', adaptive_kde)",
        "typo": 'grade("kdee")',
    }
    cells = {name: new_code_cell(text) for name, text in steps.items()}
    notebook.cells = [*notebook.cells[:6], *cells.values()]
    NotebookClient(notebook, timeout=200, resources={"metadata": {"path": tmp_path}}).execute()
    assert "Score: 0 of 18" in shown(cells["stub"])
    assert ("Hint 2" in shown(cells["hint"]), "Hint 2" in shown(cells["next hint"])) == (
        False,
        True,
    )
    assert "✗" in cells["wrong"].outputs[0]["data"]["text/html"]
    assert "Score: 3 of 3" in shown(cells["right"])
    assert "line 2 of its cell: return 1 / 0" in shown(cells["raises"])
    assert "Score: 3 of 3" in shown(cells["clever"])
    assert "forbidden" in shown(cells["forbidden"])
    assert "Did you mean 'kde'?" in shown(cells["typo"])

    # The function passed in the kernel, but its cell was never saved whole.
    saved.cells.append(new_code_cell("def gaussian_kde(x, data, h):\n    return scaled(x)"))
    saved.cells[5].source = "pass"
    nbformat.write(saved, tmp_path / "kde.ipynb")
    run = grade("submit", "--name", "ada", "--seeds", 1)
    assert run.returncode == 1
    assert "passed in the running notebook" in " ".join(run.stdout.split())
    assert json.loads(grade("kde", "--format", "json").stdout)["file"].endswith("kde.ipynb")
