"""Words for student code that gave no answer: it raised, crashed, overran or broke a rule."""

import re
from dataclasses import dataclass, replace
from typing import Any

from grader.processes.handle import WorkerLostError
from grader.removed import replacement_for
from grader.results import Failure, Status
from grader.source import BrokenBlock, Source
from grader.worker.wire import FLOOD_MARK

SHOWN_FRAMES = 4

_MEMORY_ADVICE = "Is a list growing without end, or does broadcasting build a huge array?"

# cause: (status, symptom, advice)
_WORDING: dict[str, tuple[Status, str, str]] = {
    "exception": ("error", "Your code raised {}", ""),
    "NameError": ("error", "Your code raised {}", ""),
    "NotImplementedError": ("error", "Your code raised {}", ""),
    "SystemExit": ("error", "Your code called sys.exit() or exit().", "Use `return` instead."),
    "MemoryError": ("error", "Your code ran out of memory ({}).", _MEMORY_ADVICE),
    "RecursionError": (
        "error",
        "Your code went too deep in recursion (RecursionError).",
        "Does a function call itself without end? A loop has no such limit.",
    ),
    "input": (
        "error",
        "Your code called input(), but no one can type during grading.",
        "Take what you need from the arguments.",
    ),
    "answers": (
        "error",
        "Your code tried to import or read `{}`, which holds the answers.",
        "That earns nothing. Write the function yourself.",
    ),
    "forbidden": (
        "failed",
        "Your code called {}, which is forbidden in this task.",
        "The task is to write this algorithm yourself.",
    ),
    "library": (
        "error",
        "Your code imports `{}`, which this course does not allow here.",
        "The top of the stub lists the libraries that you may use.",
    ),
    "changed": (
        "failed",
        "Your function changed its argument `{}`.",
        "The caller still needs it. Work on a copy: `+=` and `.sort()` change an array in place.",
    ),
    "huge": ("error", "The return value is too large: over {} numbers.", "Check its shape."),
    "unsendable": (
        "error",
        "Your function returned {}, which cannot be graded.",
        "Return plain real numbers: a float, or a tuple, list or array of them.",
    ),
    "time": (
        "timeout",
        "Your code was stopped at its limit of {} s of CPU time.",
        "Is there an endless loop?",
    ),
    "flood": (
        "timeout",
        "Your code printed a flood of output until it reached its time limit of {} s.",
        "Is there an endless loop around a print?",
    ),
    "waiting": (
        "timeout",
        "Your code was stopped while waiting, at its time limit of {} s.",
        "Does it sleep, or wait for something that never comes?",
    ),
    "memory": (
        "error",
        "Your code was stopped for using too much memory.",
        _MEMORY_ADVICE,
    ),
    "threads": ("error", "Your code was stopped for starting too many threads.", ""),
    "disk": ("error", "Your code was stopped for writing too many or too large files.", ""),
    "crash": ("error", "Your code crashed Python ({}).", ""),
    "died": (
        "error",
        "Python ended in the middle of your code: it called os._exit(), or was killed.",
        "",
    ),
    "garbled": ("error", "Your code wrote into the channel that carries its results.", ""),
}
_NAMED_CAUSES = {"changed": "changed-arguments", "forbidden": "forbidden-call"}


@dataclass(frozen=True)
class Frame:
    file: str
    line: int
    function: str
    text: str

    def place(self, source: Source) -> str:
        is_own = self.file == source.path.name and 0 < self.line <= len(source.lines)
        return source.place(self.line) if is_own else f"line {self.line}"

    def shown(self, source: Source) -> str:
        return f"{self.file}, {self.place(source)}: {self.text}"


@dataclass(frozen=True)
class Mishap:
    cause: str
    detail: str = ""
    frames: tuple[Frame, ...] = ()

    @classmethod
    def from_reply(cls, reply: dict[str, Any]) -> "Mishap":
        try:
            frames = tuple(
                Frame(str(file)[:200], int(line), str(function), str(text)[:200])
                for file, line, function, text in reply["frames"][-SHOWN_FRAMES:]
            )
            if reply["cause"] in _WORDING:
                return cls(reply["cause"], str(reply["detail"])[:600], frames)
        except (KeyError, TypeError, ValueError, OverflowError, IndexError):
            pass
        return cls("garbled")

    @classmethod
    def from_loss(cls, lost: WorkerLostError, source: Source, seconds: float) -> "Mishap":
        """Read what Python's faulthandler logged: innermost frame first, and in ASCII."""
        logged_path = str(source.path).encode("ascii", "backslashreplace").decode()
        places = re.findall(rf'File "{re.escape(logged_path)}", line (\d+) in (\S+)', lost.log)
        frames = tuple(
            Frame(source.path.name, int(line), function, source.lines[int(line) - 1].strip()[:200])
            for line, function in reversed(dict.fromkeys(places))
            if len(line) < 9 and 0 < int(line) <= len(source.lines)
        )
        fatal = re.search(r"(?:Fatal Python error|Windows fatal exception): (.*)", lost.log)
        if lost.cause == "died" and fatal:
            return cls("crash", fatal[1].strip().lower()[:100], frames)
        cause = "flood" if lost.cause == "time" and FLOOD_MARK in lost.log else lost.cause
        return cls(cause, f"{seconds:.2g}" if seconds < 10 else f"{seconds:.0f}", frames)

    @property
    def missing_name(self) -> str | None:
        """The name that a NameError is about."""
        match = re.match(r"NameError: name '(\w+)'", self.detail)
        return match[1] if match and self.cause == "NameError" else None

    def failure(self, source: Source) -> Failure:
        status, symptom, advice = _WORDING[self.cause]
        return Failure(
            status=status,
            problem=symptom.format(self.detail),
            advice=advice or replacement_for(self.detail),
            mistake=_NAMED_CAUSES.get(self.cause),
            # A comprehension has a frame of its own, on the same line.
            lines=tuple(dict.fromkeys(each.shown(source) for each in self.frames[-SHOWN_FRAMES:])),
        )

    def top_level_failure(self, source: Source, line: int) -> Failure:
        failure = self.failure(source)
        if failure.status == "timeout":
            advice = 'Move long runs under `if __name__ == "__main__":`, which grading skips.'
            failure = replace(failure, advice=advice)
        place = f"{source.path.name}, {source.place(line)}: {source.lines[line - 1].strip()[:200]}"
        return replace(failure, lines=tuple(dict.fromkeys([place, *failure.lines])))


def syntax_failure(source: Source, block: BrokenBlock) -> Failure:
    text = source.lines[block.line - 1]
    place = f"{source.path.name}, {source.place(block.line)}: "
    indent = len(text) - len(text.lstrip())
    shown = text.strip()[:200]
    caret = " " * (len(place) + min(max(block.column - 1 - indent, 0), len(shown))) + "^"
    return Failure(
        status="error",
        problem=f"SyntaxError on {source.place(block.line)}: {block.reason}",
        advice="This line is not in UTF-8. Save the file as UTF-8." if "\ufffd" in text else "",
        lines=(place + shown, caret),
    )
