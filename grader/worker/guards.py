"""Keeps honest work honest: no answers from the package, no forbidden calls, no windows.

These guards stop accidents and shortcuts. They are not a sandbox against hostile code.
"""

import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from grader.worker.refusal import Refusal

ANSWER_PACKAGES = ("grader", "reference", "solutions")


def hide_answers() -> None:
    """Refuse to import the grader, the reference or a solution, by name or by path."""
    for name in list(sys.modules):
        if name.partition(".")[0] in ANSWER_PACKAGES:
            del sys.modules[name]
    sys.meta_path.insert(0, _AnswerBlocker())
    sys.addaudithook(_refuse_answer_files)


class _AnswerBlocker:
    def find_spec(self, name: str, path: Any, target: Any = None) -> None:
        if name in ANSWER_PACKAGES:
            raise Refusal("answers", name)


def _refuse_answer_files(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or isinstance(arguments[0], int):
        return
    path = os.fsdecode(arguments[0])
    if not path.endswith((".py", ".pyc")):
        return
    for folder in Path(os.path.abspath(path)).parents:  # noqa: PTH100 (resolve() is slow)
        # Any copy of the project counts: a checkout often sits beside the installed package.
        if folder.name in ANSWER_PACKAGES and (folder.parent / "grader" / "worker").is_dir():
            raise Refusal("answers", folder.name)


def keep_windows_closed() -> None:
    """Make matplotlib draw in memory and never wait for a person."""

    def disable(module: ModuleType, *names: str) -> None:
        for name in names:
            setattr(module, name, lambda *args, **kwargs: None)

    _when_imported("matplotlib", lambda module: disable(module, "use"))
    _when_imported(
        "matplotlib.pyplot", lambda module: disable(module, "show", "pause", "waitforbuttonpress")
    )


def forbid(dotted_name: str, namespace: dict[str, Any], is_students: Callable[[str], bool]) -> None:
    """Refuse a library call, under whatever name the student imports it."""
    module_name, _, name = dotted_name.rpartition(".")

    def guarded(original: Callable[..., Any]) -> Callable[..., Any]:
        def guard(*args: Any, **kwargs: Any) -> Any:
            # A library may use the call for its own ends.
            if is_students(sys._getframe(1).f_code.co_filename):
                raise Refusal("forbidden", dotted_name)
            return original(*args, **kwargs)

        return guard

    def patch(module: ModuleType) -> None:
        original = getattr(module, name, None)
        if isinstance(original, type):
            original.__init__ = guarded(original.__init__)  # type: ignore[misc]
        elif original is not None:
            helpers = [
                vars(helper)
                for helper in list(sys.modules.values())
                if is_students(str(getattr(helper, "__dict__", {}).get("__file__")))
            ]
            for names in (vars(module), namespace, *helpers):
                names.update({key: guarded(original) for key in names if names[key] is original})

    _when_imported(module_name, patch)


def _when_imported(name: str, patch: Callable[[ModuleType], None]) -> None:
    """Patch a module now or when it loads, so that no one pays for a library they do not use."""
    if name in sys.modules:
        patch(sys.modules[name])
    else:
        _PATCHER.pending.setdefault(name, []).append(patch)
        if _PATCHER not in sys.meta_path:
            sys.meta_path.insert(0, _PATCHER)


class _Patcher:
    def __init__(self) -> None:
        self.pending: dict[str, list[Callable[[ModuleType], None]]] = {}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in self.pending else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_patch(module: ModuleType) -> None:
                execute(module)
                for patch in self.pending[name]:
                    patch(module)

            spec.loader.exec_module = execute_and_patch  # type: ignore[method-assign]
        return spec


_PATCHER = _Patcher()
