"""Keeps honest work honest: no answers from the package, no forbidden calls or libraries.

These guards stop accidents and shortcuts. They are not a sandbox against hostile code.
"""

import builtins
import importlib
import os
import sys
from collections.abc import Callable, Collection
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from grader.worker.patching import when_imported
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
        if (package := name.partition(".")[0]) in ANSWER_PACKAGES:
            raise Refusal("answers", package)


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


def allow_only(
    libraries: Collection[str], folder: Path, is_students: Callable[[str], bool]
) -> None:
    """Refuse any other import by student code, but for the standard library and their own files."""
    allowed = {*libraries, *sys.stdlib_module_names, *ANSWER_PACKAGES, ""}

    def guarded(original: Callable[..., Any]) -> Callable[..., Any]:
        def guard(name: str, *args: Any, **kwargs: Any) -> Any:
            package, caller = name.partition(".")[0], sys._getframe(1).f_code.co_filename
            # A library's C code imports with a list, where an import statement has a tuple or None.
            is_from_c = len(args) > 2 and isinstance(args[2], list)
            if package not in allowed and not is_from_c and is_students(caller):
                places = (folder, Path(caller).parent)
                if not any(PathFinder.find_spec(package, [str(each)]) for each in places):
                    raise Refusal("library", package)
            return original(name, *args, **kwargs)

        return guard

    builtins.__import__ = guarded(builtins.__import__)
    importlib.import_module = guarded(importlib.import_module)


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

    when_imported(module_name, patch)
