"""Makes a stub from a solution, by cutting between nbgrader's markers."""

import re

from grader.course import PLACEHOLDER
from grader.errors import GraderError

_SOLUTION = re.compile(
    r"^( *)### BEGIN SOLUTION\n.*?^ *### END SOLUTION\n", re.DOTALL | re.MULTILINE
)


def make_stub(solution: str) -> str:
    stub = _SOLUTION.sub(rf"\1{PLACEHOLDER}\n\1raise NotImplementedError\n", solution)
    markers = [solution.count(f"### {end} SOLUTION") for end in ("BEGIN", "END")]
    if markers != [stub.count(PLACEHOLDER)] * 2:
        raise GraderError("A solution's BEGIN SOLUTION and END SOLUTION markers do not pair up.")
    return stub
