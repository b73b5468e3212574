"""Lessons as Markdown, and plots of whatever a student returned."""

import re
from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

from grader.checks import Plot
from grader.checks.pictures import bars, dots, horizontal, line
from grader.lessons import as_markdown
from grader.render import as_svg

columns = st.lists(st.floats(), min_size=3, max_size=3)


def test_formulas_are_typeset_and_code_is_not():
    text = "Take σ / √N, a * b and `σ / √N`.\n\n    σ /  √N\n\n    x = 1\n\n>>> f()\n1"
    assert as_markdown(text, {"σ / √N": "S"}).split("\n\n") == [
        r"Take $S$, a \* b and `σ / √N`.",
        "$$\nS\n$$",
        "```\nx = 1\n```",
        "```python\n>>> f()\n1\n```",
    ]


@given(columns, columns, st.booleans(), st.booleans())
def test_any_numbers_and_any_label_give_a_sound_picture(x, y, is_log, is_equal):
    def plot(x, y):
        marks = [line(x, y, "<b>{0}"), dots(x, y), bars([*x, 1], y), horizontal(y[0])]
        return Plot('"><i>', "{y}", marks, log_y=is_log, equal_scales=is_equal)

    yours, right = plot(x, y), plot([1, 2, 3], [1, 10, 100])
    for picture in (as_svg.render(yours, right, yours), as_svg.render(yours)):
        tree = ElementTree.fromstring(f"<p>{picture}</p>")
        assert tree.find(".//b") is None
        assert not any(re.search("nan|inf", path.get("d")) for path in tree.iter("path"))
