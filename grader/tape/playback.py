"""Answers a topic's calls of the reference from what was recorded."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgpack
import numpy as np

from grader.errors import NotStoredError
from grader.tape.signature import TOLERANCE, Signature
from grader.tape.values import StandIn, unpack

SHARED = "shared"
"""The file of what holds for every seed: names, constants, and calls made while the topic loads."""

Take = tuple[list[float], bytes, str | None]
"""A call's sums; its packed (exception, result); and the generator's state after it, if changed."""
Scene = dict[bytes, list[Take]]
"""The calls of one stage of one check, by their form."""


class Tape:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[str, dict[str, Any]] = {}
        self._rng: np.random.Generator | None = None
        self._names: dict[str, bytes] = self._file(SHARED).setdefault("names", {})
        self._play(SHARED, "loading")

    def module(self, name: str, real: Callable[[], Any]) -> StandIn:
        return StandIn(name, self._ask)

    def cue(self, seed: int, scene: str, rng: np.random.Generator) -> None:
        """Go to the start of one stage of a check, which will draw its data from `rng`."""
        self._rng = rng
        self._play(str(seed), scene)

    def _play(self, file: str, scene: str) -> None:
        self._scene: Scene = self._file(file).setdefault(scene, {})
        self._candidates: dict[bytes, tuple[Any, Any]] = {}

    def _file(self, name: str) -> dict[str, Any]:
        if name not in self._files:
            path = self._folder / f"{name}.msgpack"
            self._files[name] = msgpack.unpackb(path.read_bytes()) if path.exists() else {}
        return self._files[name]

    def _ask(
        self, name: str, attribute: str | None, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        if attribute and f"{name}.{attribute}" in self._names:
            return self._outcome(self._names[f"{name}.{attribute}"])
        _, packed, state = self._find(Signature(name, attribute, args, kwargs), name)
        if state and self._rng:
            self._rng.bit_generator.state = json.loads(state)  # as if the call had drawn from it
        return self._outcome(packed)

    def _find(self, call: Signature, name: str) -> Take:
        """The nearest call. Among equals, such as repeated draws, the first not yet used."""
        takes = self._scene.get(call.form)
        if takes:
            if call.form not in self._candidates:
                sums = np.array([take[0] for take in takes]).reshape(len(takes), len(call.sums))
                self._candidates[call.form] = sums, np.zeros(len(takes), bool)
            sums, is_used = self._candidates[call.form]
            distances = call.distances(sums)
            index = int(np.argmin(distances + 1e-12 * is_used))
            if distances[index] <= TOLERANCE:
                is_used[index] = True
                return takes[index]
        raise NotStoredError(f"No value is stored for this use of `{name}`.")

    def _outcome(self, packed: bytes) -> Any:
        error, result = unpack(packed, self._ask)
        if error:
            raise error(result)
        return result
