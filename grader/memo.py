"""Computes each of the reference's values once, however many students are graded on a seed."""

import hashlib
import io
import operator
import pickle
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

MAX_BYTES = 100 * 2**20
_ANSWERS = ("reference.", "_solution_")


def remember_reference(topic: ModuleType) -> None:
    """Put a memo in front of every reference module or function that a topic has imported."""
    memo = _Memo()
    for name, value in list(vars(topic).items()):
        if (isinstance(value, ModuleType) and value.__name__.startswith(_ANSWERS)) or (
            isinstance(value, FunctionType) and value.__module__.startswith(_ANSWERS)
        ):
            setattr(topic, name, _Remembered(value, memo))


class _Memo:
    def __init__(self) -> None:
        self._results: dict[bytes, bytes] = {}
        self._room = MAX_BYTES

    def call(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        call = _Fingerprint()
        try:
            key = call.of((function, args, kwargs))
        except (pickle.PicklingError, AttributeError, TypeError):  # such as a lambda
            return function(*args, **kwargs)
        if key in self._results:
            # These pickles are our own. Nothing in them came from a worker but numbers.
            result, states = pickle.loads(self._results[key])
            for generator, state in zip(call.generators, states, strict=True):
                generator.state = state  # as if the call had drawn its numbers
            return result
        result = function(*args, **kwargs)
        if self._room > 0:
            try:
                stored = pickle.dumps((result, [generator.state for generator in call.generators]))
            except (pickle.PicklingError, AttributeError, TypeError):
                return result
            self._results[key] = stored
            self._room -= len(stored) + 200
        return result


class _Fingerprint(pickle.Pickler):
    """Hashes a call, and finds the random generators that it may advance."""

    def __init__(self) -> None:
        self._buffer = io.BytesIO()
        self.generators: list[np.random.BitGenerator] = []
        super().__init__(self._buffer)

    def of(self, call: object) -> bytes:
        self.dump(call)
        return hashlib.sha256(self._buffer.getbuffer()).digest()

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, np.random.BitGenerator):
            self.generators.append(value)
        return NotImplemented


class _Remembered:
    """Stands in for a module or a function of the reference."""

    def __init__(self, original: Any, memo: _Memo) -> None:
        self._original, self._memo = original, memo
        self.__doc__ = original.__doc__

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._memo.call(self._original, *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._original, name)
        return _Remembered(value, self._memo) if isinstance(value, FunctionType) else value

    def __reduce__(self) -> tuple[Any, ...]:
        """Travel to a worker as the original, without the memo and its expected values."""
        return operator.getitem, ([self._original], 0)
