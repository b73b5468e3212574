"""Times a command from a cold start, and `grade watch` from a save to its verdict."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

BIN = Path(sys.executable).parent
GRADE = BIN / "grade"
# An installed package has its bytecode cached.
ENVIRONMENT = {name: text for name, text in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
ENVIRONMENT |= {"OPENBLAS_NUM_THREADS": "1", "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}

Command = Sequence[str | Path]


def timed(command: Command, folder: Path, **variables: str) -> tuple[float, str]:
    """Seconds, and the output."""
    start = time.perf_counter()
    run = subprocess.run(
        command,
        cwd=folder,
        env=ENVIRONMENT | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    return time.perf_counter() - start, run.stdout + run.stderr


def watch_seconds(exercise: str, file: Path, saves: int = 7) -> float:
    """The median time from a save until the whole verdict, which must be a pass, is printed."""
    text, times = file.read_text(encoding="utf-8"), []
    command: Command = [GRADE, "watch", exercise, file]
    with subprocess.Popen(
        command, cwd=file.parent, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True
    ) as watcher:
        assert watcher.stdout
        try:
            for save in range(saves + 1):
                start = time.perf_counter()
                if save:
                    file.write_text(f"{text}\nSAVE = {save}\n", encoding="utf-8")
                score = next(line for line in watcher.stdout if line.startswith("Score"))
                times.append(time.perf_counter() - start)
                assert "All passed" in score, score
                time.sleep(0.2)
        finally:
            watcher.terminate()
    file.write_text(text, encoding="utf-8")
    return statistics.median(times[1:])
