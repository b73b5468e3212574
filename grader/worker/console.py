"""What student code sees in place of a terminal."""

import builtins
import io
import os
import sys
from typing import Any, NoReturn

from grader.worker.refusal import Refusal
from grader.worker.wire import FLOOD_MARK

KEPT_CHARACTERS = 400
FLOOD_WRITES = 100_000

_real_print = print


class Console(io.TextIOWrapper):
    """Keeps the start of what is printed and drops the rest at almost no cost."""

    def __init__(self, log: int) -> None:
        super().__init__(io.FileIO(os.devnull, "w"), encoding="utf-8")
        self._log = log
        self.take()

    def install(self) -> None:
        sys.stdout = sys.stderr = self
        builtins.print = self._print
        builtins.input = _refuse_input

    def take(self) -> str:
        """What was printed since the last time."""
        kept = getattr(self, "_kept", "")
        self._kept, self._writes = "", 0
        return kept

    def write(self, text: str) -> int:
        self._kept += text[: KEPT_CHARACTERS - len(self._kept)]
        self._writes += 1
        if self._writes == FLOOD_WRITES:
            os.write(self._log, f"{FLOOD_MARK}\n".encode())
        return len(text)

    def _print(self, *values: object, file: Any = None, **options: Any) -> None:
        if (file or sys.stdout) is self and len(self._kept) >= KEPT_CHARACTERS:
            # Formatting an array on every step of a chain would use up the time limit.
            self.write("")
        else:
            _real_print(*values, file=file, **options)


def _refuse_input(prompt: object = "") -> NoReturn:
    raise Refusal("input")
