"""Files as students write them get the score of clean ones, and removed calls are explained."""

import pytest
from conftest import toy_answer, write_tree

from grader.removed import replacement_for

LATEX = r"""
import matplotlib.pyplot as plt
plt.rc("text", usetex=True)
plt.xlabel(r"$\SI{3}{GeV}$"); plt.tight_layout(); plt.savefig(__import__("io").BytesIO())
return 2 * x
"""
COUNTING_BAR = """
from tqdm.notebook import tqdm
bar = tqdm(total=3)
while bar.n < 3:
    bar.update()
return 2 * x
"""


@pytest.mark.parametrize(
    "answer",
    [
        {"top": "# %% [markdown]\n# text\n# %%\n"},
        {
            "top": "from tqdm.auto import trange",
            "double": "return [2 * x[i] for i in trange(len(x))]",
        },
        {"double": COUNTING_BAR},
        {"double": LATEX},
        {
            "top": r"import os; os.chdir(r'C:\Users\Søren\kursus'); from mine import TWO",
            "double": "return TWO * x",
        },
        {"double": "import os; os.chdir('D:/data'); return 2 * x"},
        {"double": "import pdb; pdb.set_trace(); return 2 * x"},
        {"top": "from grader.inline import grade, hint\ngrade('toy'); hint('toy')"},
    ],
    ids=lambda answer: list(answer.values())[-1].strip()[:30],
)
def test_a_habit_costs_nothing(toy_both_ways, answer):
    toy = toy_both_ways
    (toy.course.folder / "statgrade.toml").write_text("[toy]\nseconds = { double = 30 }")
    write_tree(toy.file.parent, {"mine.py": "TWO = 2"})
    text = toy_answer(**answer).replace("ø", "o") + "# café\n"
    result = toy.grade_bytes(text.replace("\n", "\r\n").encode("cp1252"), only=["double"])
    assert (result.passed, result.notes) == (True, ())


@pytest.mark.parametrize(
    ("top", "body", "advice"),
    [
        ("", "np.int(3)", "Use int."),
        ("", "np.NaN", "np.nan"),
        ("", "np.product(x)", "np.prod"),
        ("from scipy.integrate import simps", "simps(x)", "simpson"),
        ("from iminuit import Minuit", "Minuit(lambda a: a, a=1, error_a=1)", "minuit.errors"),
        ("from iminuit import Minuit", "Minuit(lambda a: a, a=1, pedantic=False)", "leave it out"),
        ("from iminuit import Minuit", "Minuit(lambda a: a, a=1).np_values()", "minuit.values"),
        ("", "np.histogram(x, normed=True)", "density=True"),
    ],
)
def test_a_removed_call_gets_its_replacement(toy, top, body, advice):
    (toy.course.folder / "statgrade.toml").write_text("[toy]\nseconds = { double = 30 }")
    assert advice in toy.grade(top, double=body, only=["double"]).tasks[0].message


def test_trapz_is_explained_but_a_students_own_slip_is_not():
    assert "np.trapezoid" in replacement_for(
        "AttributeError: module 'numpy' has no attribute 'trapz'"
    )
    assert not replacement_for("AttributeError: 'numpy.ndarray' object has no attribute 'int'")
