"""A course's settings file: which exercises and tasks, their points and limits, and libraries."""

import math
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import webencodings

from grader.errors import InputError
from grader.names import exercise_name, no_such

FILE_NAME = "statgrade.toml"
SECRET = "secret.txt"
"""Beside it: the number from which every exam paper is drawn."""


@dataclass(frozen=True)
class Choices:
    """What a course changes about one exercise. None leaves it as it is."""

    tasks: list[str] | None = None
    points: Mapping[str, float] = field(default_factory=dict)
    seconds: Mapping[str, float] = field(default_factory=dict)
    libraries: list[str] | None = None


@dataclass(frozen=True)
class Settings:
    exercises: list[str] | None = None
    libraries: list[str] | None = None
    memory_mb: int | None = None
    install: str | None = None
    practice_seeds: int | None = None
    """Set in a student edition only."""
    demo: Mapping[str, Any] = field(default_factory=dict)
    choices: Mapping[str, Choices] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> "Settings":
        try:
            table = tomllib.loads(webencodings.decode(path.read_bytes(), "utf-8")[0])
            own = {key: table.pop(key) for key in list(table) if not _is_exercise(key, table[key])}
            _check(own, _COURSE_KEYS, "")
            for name, choices in table.items():
                _check(choices, _EXERCISE_KEYS, f" under [{name}]")
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from error
        except (tomllib.TOMLDecodeError, InputError) as error:
            raise InputError(f"{path}: {error}") from None
        inherited = {"libraries": own.get("libraries")}
        chosen = {exercise_name(name): Choices(**inherited | each) for name, each in table.items()}
        return cls(**own, choices=chosen)

    def choices_for(self, exercise: str) -> Choices:
        return self.choices.get(exercise, Choices(libraries=self.libraries))


def is_address(value: Any) -> bool:
    """It goes into a shell command, so it may hold nothing that a shell would act on in quotes."""
    return isinstance(value, str) and bool(re.fullmatch(r"\w[\w@%+=:,./~#?&-]*|/[\w./+-]+", value))


def _is_exercise(key: str, value: Any) -> bool:
    return isinstance(value, dict) and key not in _COURSE_KEYS


def _is_names(value: Any) -> bool:
    is_texts = isinstance(value, list) and all(isinstance(each, str) for each in value)
    return is_texts and 0 < len(set(value)) == len(value)


def _is_packages(value: Any) -> bool:
    return _is_names(value) and all(re.fullmatch(r"\w+", each) for each in value)


def _is_amounts(value: Any) -> bool:
    return isinstance(value, dict) and all(
        type(each) in (int, float) and 0 < each < math.inf for each in value.values()
    )


Rule = tuple[Callable[[Any], bool], str]

_NAMES: Rule = (_is_names, 'a list of different names, such as ["a", "b"]')
_PACKAGES: Rule = (_is_packages, 'a list of top-level import names, such as ["numpy", "scipy"]')
_AMOUNTS: Rule = (_is_amounts, "a positive number for each task, such as { my_task = 5 }")
_COURSE_KEYS: dict[str, Rule] = {
    "exercises": (lambda value: value == [] or _is_names(value), _NAMES[1]),
    "libraries": _PACKAGES,
    "memory_mb": (lambda value: type(value) is int and value >= 300, "a whole number from 300 up"),
    "install": (is_address, "a URL for pip, with no spaces or quotes"),
    "practice_seeds": (lambda value: type(value) is int, "a whole number"),
    "demo": (lambda value: isinstance(value, dict), "a table"),
}
RESERVED_NAMES = [exercise_name(key) for key in _COURSE_KEYS]
_EXERCISE_KEYS = {"tasks": _NAMES, "points": _AMOUNTS, "seconds": _AMOUNTS, "libraries": _PACKAGES}


def _check(table: Mapping[str, Any], rules: Mapping[str, Rule], where: str) -> None:
    for key, value in table.items():
        if key in _COURSE_KEYS.keys() - rules.keys():
            raise InputError(f"`{key}` stands{where}. Move it above the first [table].")
        if key not in rules:
            raise InputError(no_such(f"setting{where} called", key, rules))
        is_valid, expected = rules[key]
        if not is_valid(value):
            raise InputError(f"`{key}`{where} should be {expected}.")
