"""The values on a tape: plain data, and stand-ins for everything else."""

import builtins
import io
from collections.abc import Callable
from functools import cache
from typing import Any, NoReturn

import msgpack
import numpy as np

from grader.errors import NotStoredError

Ask = Callable[[str, str | None, tuple[Any, ...], dict[str, Any]], Any]
"""Given a stand-in's name, gets this attribute of it or, for None, calls it."""

_ARRAY, _SCALAR, _TUPLE, _RECORD, _STAND_IN, _ERROR = range(6)


class _Asking:
    tape_name: str
    _ask: Ask

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):
            raise AttributeError(attribute)
        return self._ask(self.tape_name, attribute, (), {})


class StandIn(_Asking):
    """A module, function, class or object of the reference."""

    def __init__(self, name: str, ask: Ask) -> None:
        self.tape_name, self._ask = name, ask

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._ask(self.tape_name, None, args, kwargs)

    def __or__(self, other: Any) -> Any:
        """A class may appear in an annotation such as `Spline | None`."""
        return Any

    __ror__ = __or__

    def __reduce__(self) -> NoReturn:
        raise NotStoredError(f"The check hands `{self.tape_name}` to the student's function.")


class Record(_Asking, tuple[Any, ...]):
    """A named tuple of the reference."""

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (tuple(self),)


def pack(value: Any, name_of: Callable[[Any], str]) -> bytes:
    """`name_of` names an object that is not plain data."""

    def extension(item: Any) -> Any:
        if isinstance(item, np.ndarray | np.generic) and item.dtype.kind in "biufc":
            buffer = io.BytesIO()
            np.save(buffer, item, allow_pickle=False)
            code = _ARRAY if isinstance(item, np.ndarray) else _SCALAR
            return msgpack.ExtType(code, buffer.getvalue())
        if type(item) is tuple:
            return msgpack.ExtType(_TUPLE, pack(list(item), name_of))
        if isinstance(item, tuple):
            return msgpack.ExtType(_RECORD, pack([name_of(item), *item], name_of))
        if isinstance(item, type) and issubclass(item, Exception):
            base = next(each for each in item.__mro__ if each.__module__ == "builtins")
            return msgpack.ExtType(_ERROR, pack([item.__name__, base.__name__], name_of))
        return msgpack.ExtType(_STAND_IN, name_of(item).encode())

    return bytes(msgpack.packb(value, default=extension, strict_types=True))


def unpack(packed: bytes, ask: Ask) -> Any:
    def extension(code: int, data: bytes) -> Any:
        if code in (_ARRAY, _SCALAR):
            array = np.load(io.BytesIO(data), allow_pickle=False)
            return array if code == _ARRAY else array[()]
        if code == _STAND_IN:
            return StandIn(data.decode(), ask)
        items = unpack(data, ask)
        if code == _RECORD:
            record = Record(items[1:])
            record.tape_name, record._ask = items[0], ask
            return record
        return _error_class(*items) if code == _ERROR else tuple(items)

    return msgpack.unpackb(packed, ext_hook=extension, strict_map_key=False)


@cache
def _error_class(name: str, builtin: str) -> type[Exception]:
    base = getattr(builtins, builtin)
    if not (isinstance(base, type) and issubclass(base, Exception)):
        raise NotStoredError(f"{builtin} is not an exception.")
    return base if name == builtin else type(name, (base,), {})
