"""Messages between the grader and a worker.

Requests are pickles, since a worker trusts the grader. Replies are MessagePack, which cannot
execute code, since the grader trusts no worker.
"""

import functools
import io
import struct
from typing import Any

import msgpack

MAX_REPLY_BYTES = 64 * 2**20
MAX_REPLY_ITEMS = 10_000_000
ARRAY_TYPES = ("<f8", "<i8", "|b1")

# Stands for the random generator among a call's arguments.
RNG: Any = ...

# Written to the crash log, so that it can be read even if the worker is killed.
FLOOD_MARK = "flood of output"

_LENGTH = struct.Struct("<Q")


class Channel:
    """Length-prefixed messages over unbuffered streams."""

    def __init__(self, reader: io.FileIO, writer: io.FileIO) -> None:
        self.reader, self.writer = reader, writer

    def send(self, message: bytes) -> None:
        rest = memoryview(_LENGTH.pack(len(message)) + message)
        while rest:
            rest = rest[self.writer.write(rest) :]

    def receive(self, limit: float = float("inf")) -> bytearray:
        (length,) = _LENGTH.unpack(self._read(_LENGTH.size))
        if length > limit:
            raise ValueError(f"a message of {length} bytes is too long")
        return self._read(length)

    def _read(self, length: int) -> bytearray:
        message = bytearray(length)
        rest = memoryview(message)
        while rest:
            count = self.reader.readinto(rest)
            if not count:
                raise EOFError
            rest = rest[count:]
        return message

    def close(self) -> None:
        self.reader.close()
        self.writer.close()


def pack_array(array: Any) -> Any:
    """A copy of an array of one of `ARRAY_TYPES`, ready to go into a reply."""
    type_index, header = _array_header(array.dtype, array.shape)
    return msgpack.ExtType._make((type_index, header + array.tobytes()))


@functools.lru_cache(64)
def _array_header(dtype: Any, shape: tuple[int, ...]) -> tuple[int, bytes]:
    return ARRAY_TYPES.index(dtype.str), struct.pack(f"<B{len(shape)}Q", len(shape), *shape)


def _unpack_array(type_index: int, data: bytes) -> Any:
    import numpy as np  # not at the top: the grader starts its worker before it loads numpy

    shape = struct.unpack_from(f"<{data[0]}Q", data, 1)
    return np.ndarray(shape, ARRAY_TYPES[type_index], data, offset=1 + 8 * len(shape))


def pack_reply(reply: dict[str, Any]) -> bytes:
    return bytes(msgpack.packb(reply, unicode_errors="replace"))


def unpack_reply(message: bytearray) -> dict[str, Any]:
    room = MAX_REPLY_ITEMS

    def counted(container: Any) -> Any:
        """One byte of a reply can unpack to a list of some sixty."""
        nonlocal room
        room -= len(container) + 1
        if room < 0:
            raise ValueError("the reply has too many items")
        return container

    reply = msgpack.unpackb(
        message,
        max_array_len=MAX_REPLY_ITEMS,
        ext_hook=_unpack_array,
        list_hook=counted,
        object_hook=counted,
    )
    return dict(reply)
