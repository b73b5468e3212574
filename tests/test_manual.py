"""The examples in the reference library's manual run as written."""

import doctest
import pkgutil
import re
from pathlib import Path

import pytest

import reference

MANUAL = (Path(__file__).parents[1] / "docs" / "reference.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^### (.*?)\n(.*?)(?=^##|\Z)", MANUAL, re.MULTILINE | re.DOTALL))


@pytest.mark.parametrize("title", SECTIONS)
def test_example(title):
    code = "\n".join(re.findall(r"```pycon\n(.*?)```", SECTIONS[title], re.DOTALL))
    outcome = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(code, {}, title, None, 0)
    )
    assert outcome.attempted > 0
    assert outcome.failed == 0


def test_every_module_is_mentioned():
    modules = [module.name for module in pkgutil.iter_modules(reference.__path__)]
    assert [name for name in modules if f"`{name}" not in MANUAL] == []
