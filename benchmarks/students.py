"""Grades one right answer to the light assignment with `grade` and with five other tools.

The tools' requirements conflict, so they get two environments, which are made once in FOLDER.

    python -m benchmarks.students FOLDER
"""

import json
import statistics
import subprocess
import sys
import tempfile
import venv
from importlib import metadata
from pathlib import Path

from benchmarks.classes import light
from benchmarks.timing import GRADE, Command, timed, watch_seconds

REPEATS = 5
ENVIRONMENTS = {"okpy": ["okpy"], "others": ["pytest", "nbgrader", "otter-grader", "check50"]}
CALLS = {"density": "check_density(gaussian_kde)", "chains": "check_chains(metropolis)"}
IMPORTS = "from light import gaussian_kde, metropolis; from peer_checks import *"


def install(folder: Path) -> None:
    same = [f"{name}=={metadata.version(name)}" for name in ("numpy", "scipy")]
    for name, packages in ENVIRONMENTS.items():
        if not (folder / name).exists():
            venv.create(folder / name, with_pip=True)
            subprocess.run(
                [folder / name / "bin/pip", "install", "-q", *same, *packages], check=True
            )


def write_assignment(folder: Path, answer: str) -> None:
    light.write_class(folder, 0)
    protocols = ["grading"]
    files = {
        "light.py": answer,
        "light.ipynb": light.notebook(answer),
        "peer_checks.py": light.CHECKS,
        "light.ok": json.dumps(
            {"name": "light", "src": ["light.py"], "tests": {"ok/*.py": "ok_test"}}
            | {"protocols": protocols, "default_tests": list(CALLS)}
        ),
        "test_light.py": IMPORTS
        + "".join(f"\ndef test_{n}(): {call}" for n, call in CALLS.items()),
        "check50/.cs50.yaml": "check50:\n  files:\n    - !exclude '*'\n    - !include 'light.py'\n",
        "check50/__init__.py": f"import check50, check50.py\n{light.CHECKS}"
        + "".join(
            f"\n@check50.check()\ndef {name}():\n '''{name}'''"
            "\n light = check50.py.import_('light.py')"
            f"\n {call.replace('(', '(light.')}"
            for name, call in CALLS.items()
        ),
    }
    for name, call in CALLS.items():
        for place, start in (("ok", IMPORTS), ("otter", "from peer_checks import *")):
            suite = {"type": "doctest", "cases": [{"code": f">>> {start}\n>>> {call}\n"}]}
            test = {"name": name, "points": 1, "suites": [suite]}
            files[f"{place}/{name}.py"] = f"OK_FORMAT = True\ntest = {test!r}\n"
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def tools(peers: Path) -> dict[str, tuple[Command, str]]:
    """Each command, and what it prints when both checks pass."""
    others = peers / "others/bin"
    return {
        "grade": ([GRADE, "light", "light.py"], "Score: 2 of 2"),
        "okpy": ([peers / "okpy/bin/ok", "--local", "--timeout", "60"], "2 test cases passed"),
        "check50": ([others / "check50", "--dev", "check50"], ":) chains"),
        "pytest": ([others / "pytest", "-q", "test_light.py"], "2 passed"),
        "nbgrader validate": ([others / "nbgrader", "validate", "light.ipynb"], "passes all"),
        "otter check": ([others / "otter", "check", "light.py", "-t", "otter"], "All tests passed"),
    }


def race(peers: Path, folder: Path) -> dict[str, float]:
    variables = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "NO_COLOR": "1", "HOME": str(folder)}
    variables["PATH"] = f"{peers / 'others/bin'}:/usr/bin:/bin"  # for the notebook's kernel
    times: dict[str, list[float]] = {name: [] for name in tools(peers)}
    for _ in range(REPEATS + 1):  # in turns, and the first round only fills the caches
        for name, (command, success) in tools(peers).items():
            seconds, output = timed(command, folder, **variables)
            assert success in output and ":(" not in output, f"{name}:\n{output}"  # noqa: PT018
            times[name].append(seconds)
    medians = {name: statistics.median(each[1:]) for name, each in times.items()}
    return medians | {"grade watch": watch_seconds("light", folder / "light.py")}


def main(peers: Path) -> None:
    install(peers)
    for imports, target in (("numpy", 2), ("scipy.stats", 1)):
        with tempfile.TemporaryDirectory() as scratch:
            write_assignment(Path(scratch), f"{light.SOLUTION}\nimport {imports}\n")
            times = race(peers, Path(scratch))
        fastest = min(seconds for name, seconds in times.items() if not name.startswith("grade"))
        print(f"A submission that imports {imports}:")
        for name, seconds in times.items():
            print(f"  {name:18} {seconds:6.3f} s")
        print(f"  grade is {fastest / times['grade']:.2f}× the fastest peer (target {target}×),")
        print(f"  and grade watch {fastest / times['grade watch']:.1f}× (target 5×)", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
