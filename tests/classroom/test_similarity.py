import ast
import re
from pathlib import Path

from grader.answers import answers
from grader.classroom.similarity import fingerprints, flags
from grader.course import Course
from grader.source import Source

ENTRY = Course().entry("mcmc")
KNOWN = {answer.label: answer.text for answer in answers(ENTRY)}


def flagged(**texts):
    prints = {name: fingerprints(Source(Path("a.py"), text), ENTRY) for name, text in texts.items()}
    return {(tuple(flag.students), flag.of_solution): flag.tasks for flag in flags(ENTRY, prints)}


def in_style(style):
    return KNOWN[f"metropolis__{style}"].replace(f"def metropolis__{style}(", "def metropolis(")


def disguised(text):
    """Other names, layout, comments and docstrings."""
    renamed = re.sub(r"\b(chain|proposal|x|log_p|rng)\b", r"my_\1", text)
    return re.sub(r'(?s)""".*?"""', '"""Mine."""', ast.unparse(ast.parse(renamed))) + "\n# mine"


def test_a_disguised_copy_of_the_solution():
    found = flagged(a=disguised(KNOWN["the solution"]), b=in_style("global"))
    assert list(found) == [(("a",), True)]
    assert "metropolis" in found[("a",), True]
    assert "autoregressive_chain" not in found[("a",), True]  # too short to tell


def test_copies_of_each_other_but_not_independent_answers():
    texts = {style: in_style(style) for style in ("global", "stdlib", "length_one")}
    assert flagged(**texts, copy=disguised(texts["global"])) == {
        (("global", "copy"), False): ["metropolis"]
    }


def test_stubs_are_no_copies():
    assert not flagged(a=KNOWN["the stub"], b=KNOWN["the stub"])
