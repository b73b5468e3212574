"""Turns whatever a student's function returned into plain data."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from grader.worker import figures
from grader.worker.refusal import Refusal
from grader.worker.wire import pack_array

MAX_VALUES = 5_000_000
MAX_DEPTH = 50
MAX_TEXT = 200  # text is only ever shown

_FLOAT = np.dtype("<f8")


class Flattener:
    """Converts the results of one batch, which share one size limit."""

    def __init__(self) -> None:
        self._room = MAX_VALUES

    def plain(self, value: Any, depth: int = 0) -> Any:
        # A random check makes thousands of calls, so the usual results take a short cut.
        if type(value) is np.ndarray and value.dtype is _FLOAT and value.ndim:
            self._spend(1 + value.size)
            return pack_array(value)
        if type(value) is list and set(map(type, value)) <= {float, np.float64}:
            self._spend(1 + len(value))
            return [*map(float, value)]
        self._spend(1)
        if value is None or type(value) in (float, bool):
            return value
        if depth > MAX_DEPTH:
            raise Refusal("unsendable", f"a value nested more than {MAX_DEPTH} deep")
        if isinstance(value, str):
            return str(value)[:MAX_TEXT]
        if isinstance(value, int):
            return int(value) if abs(value) < 2**63 else float(value)
        if isinstance(value, Mapping):
            return {str(key): self.plain(item, depth + 1) for key, item in value.items()}
        if isinstance(value, Sequence) and not isinstance(value, bytes):
            if len(value) > self._room:
                self._spend(len(value))
            return [self.plain(item, depth + 1) for item in value]
        if figures.is_drawing(value):
            return self.plain(figures.contents(value), depth + 1)
        return self._array(value, depth)

    def _array(self, value: Any, depth: int) -> Any:
        """Covers numpy's scalars, pandas objects and iminuit's `values` too."""
        array = np.asarray(value)
        self._spend(array.size)
        if isinstance(value, np.ma.MaskedArray):
            array = np.where(value.mask, np.nan, array)
        if array.dtype.kind == "c":
            if np.any(np.abs(array.imag) > 1e-9 * np.abs(array).max(initial=0)):
                raise Refusal("unsendable", "complex numbers")
            array = array.real  # an FFT leaves rounding errors in the imaginary part
        if array.dtype.kind in "biuf":
            array = array.astype({"b": "|b1", "i": "<i8"}.get(array.dtype.kind, "<f8"), copy=False)
            return pack_array(array) if array.ndim else array.item()
        if array.dtype.kind in "OU" and array.ndim:
            return self.plain(array.tolist(), depth + 1)
        if hasattr(value, "__float__"):  # Fraction, Decimal, mpmath
            return float(value)
        raise Refusal("unsendable", f"an object of type {type(value).__name__}")

    def _spend(self, count: int) -> None:
        self._room -= count
        if self._room < 0:
            raise Refusal("huge", f"{MAX_VALUES:,}")
