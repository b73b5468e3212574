"""Recognises a call again, although another platform rounds its arguments differently."""

import hashlib
from collections.abc import Mapping
from functools import lru_cache, partial
from numbers import Real
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from grader.checks.values import Array
from grader.tape.values import Record, StandIn

# Far above what rounding changes, and far below what other data would.
TOLERANCE = 1e-6
_MAX_DEPTH = 6


class Signature:
    """The form of a call, which must match exactly, and a few sums of its numbers."""

    def __init__(self, *parts: Any) -> None:
        self._form: list[Any] = []
        self.sums: list[float] = []
        self._add(parts, 0)
        self.form = hashlib.blake2b(ascii(self._form).encode(), digest_size=8).digest()

    def distances(self, others: Array) -> Array:
        """From the sums of other calls of the same form, relative to each argument's size."""
        sums = np.array(self.sums)
        sizes = np.repeat(sums[::2], 2) + 1e-6
        return np.asarray(np.max(np.abs(others - sums) / sizes, axis=1, initial=0.0))

    def _add(self, value: Any, depth: int) -> None:
        if isinstance(value, StandIn | Record):
            self._form.append(value.tape_name)
        elif isinstance(value, Real | np.bool_ | np.ndarray):
            self._add_numbers(np.asarray(value))
        elif value is None or isinstance(value, str):
            self._form.append(value and str(value))
        elif depth < _MAX_DEPTH:
            members = _members(value)
            self._form.append(len(members))
            for member in members:
                self._add(member, depth + 1)

    def _add_numbers(self, array: Any) -> None:
        self._form.append(array.shape)
        if array.dtype.kind in "biuf":
            flat = array.astype(float).ravel()
            flat = np.where(np.isfinite(flat), flat, np.copysign(1234.5, flat == np.inf))
            self.sums += [float(np.abs(flat).sum()), float(flat @ _weights(flat.size))]


@lru_cache(16)
def _weights(size: int) -> Array:
    """Uneven, so that a sum notices values that have changed places."""
    return np.asarray(np.cos(np.arange(size)))


def _members(value: Any) -> list[Any]:
    """What tells one such value from another. A library's objects differ between its versions."""
    if isinstance(value, list | tuple | range):
        return list(value)
    if isinstance(value, Mapping):
        return [part for pair in value.items() for part in pair]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__self__, value.__func__]
    if not str(getattr(value, "__module__", "")).startswith("_topic_"):
        return []
    if isinstance(value, FunctionType):
        cells = [cell for cell in value.__closure__ or () if repr(cell)[-6:] != "empty>"]
        captured = [cell.cell_contents for cell in cells]
        return [f"line {value.__code__.co_firstlineno}", value.__defaults__, *captured]
    return [] if isinstance(value, type) else list(getattr(value, "__dict__", {}).values())
