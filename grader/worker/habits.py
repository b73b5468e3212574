"""Makes harmless what suits a student's own machine: windows, LaTeX, progress bars and paths."""

import contextlib
import io
import os
import sys
from types import ModuleType
from typing import Any

from grader.worker.patching import when_imported


def tolerate() -> None:
    when_imported("matplotlib", lambda module: _disable(module, "use"))
    when_imported(
        "matplotlib.pyplot", lambda module: _disable(module, "show", "pause", "waitforbuttonpress")
    )
    # No pixel is graded, so a label needs neither LaTeX nor a parser that knows its commands.
    when_imported(
        "matplotlib.text", lambda module: _disable(module.Text, "get_usetex", "get_parse_math")
    )
    when_imported("tqdm.std", _hide_progress_bars)
    when_imported("tqdm.notebook", _use_plain_bars)
    when_imported("pdb", lambda module: _disable(module.Pdb, "set_trace"))
    tolerate_paths_and_cells()


def tolerate_paths_and_cells() -> None:
    _stay_if_the_folder_is_missing()
    _ignore_grading_cells()


def _disable(owner: Any, *names: str) -> None:
    for name in names:
        setattr(owner, name, lambda *args, **kwargs: None)


def _hide_progress_bars(module: ModuleType) -> None:
    """A bar still counts, since code may read its `n`. A random check makes thousands of bars."""
    start = module.tqdm.__init__

    def start_unseen(self: Any, *args: Any, **options: Any) -> None:
        start(self, *args, **options | {"file": io.StringIO(), "delay": 1e9, "ncols": 80})

    module.tqdm.__init__ = start_unseen
    module.tqdm.monitor_interval = 0
    _disable(module.tqdm, "display")


def _use_plain_bars(module: ModuleType) -> None:
    plain = sys.modules["tqdm.std"]
    vars(module).update(tqdm=plain.tqdm, tqdm_notebook=plain.tqdm, trange=plain.trange)


def _stay_if_the_folder_is_missing() -> None:
    """The folder on the student's machine is usually the one that the file is in."""
    change = os.chdir

    def chdir(path: Any) -> None:
        with contextlib.suppress(OSError):
            change(path)

    os.chdir = chdir


def _ignore_grading_cells() -> None:
    """A saved notebook still holds its calls of `grade` and `hint`."""
    inline = sys.modules["grader.inline"] = ModuleType("grader.inline")
    _disable(inline, "grade", "hint")
