"""Makes a tape, by passing each call on to the real reference."""

import json
from collections.abc import Callable
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import msgpack

from grader.errors import NotStoredError
from grader.tape.playback import Tape
from grader.tape.signature import Signature
from grader.tape.values import Record, StandIn, pack


class Recorder(Tape):
    """The topic gets what a playback would give it, so what cannot be played fails here."""

    def __init__(self, folder: Path) -> None:
        self._real: dict[str, Any] = {}
        self._scene_name, self._objects = "", 0
        self._is_inside = False
        super().__init__(folder)

    @property
    def has_calls(self) -> bool:
        """Whether the current stage has called the reference."""
        return bool(self._scene)

    def module(self, name: str, real: Callable[[], Any]) -> StandIn:
        self._real[name] = real()
        return super().module(name, real)

    def save(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        for name, scenes in self._files.items():
            used = {scene: calls for scene, calls in scenes.items() if calls}
            (self._folder / f"{name}.msgpack").write_bytes(msgpack.packb(used))

    def _play(self, file: str, scene: str) -> None:
        super()._play(file, scene)
        if "loading" not in self._scene_name:
            self._real = {key: real for key, real in self._real.items() if "#" not in key}
        self._scene_name, self._objects = scene, 0

    def _ask(
        self, name: str, attribute: str | None, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        if name not in self._real:
            raise NotStoredError("An object of the reference is kept from one check to the next.")
        target = self._real[name]

        def compute() -> Any:
            if attribute:
                return getattr(target, attribute)
            return target(*self._unwrapped(args), **self._unwrapped(kwargs))

        if self._is_inside:  # the reference has called back into the topic
            return compute()
        if attribute and isinstance(target, ModuleType | type):
            path = f"{name}.{attribute}"
            if path not in self._names:
                self._names[path] = self._packed(compute, path)
            return self._outcome(self._names[path])
        call, before = Signature(name, attribute, args, kwargs), self._state()
        packed, after = self._packed(compute, None), self._state()
        take = (call.sums, packed, after if after != before else None)
        self._scene.setdefault(call.form, []).append(take)
        return self._outcome(packed)

    def _packed(self, compute: Callable[[], Any], path: str | None) -> bytes:
        self._is_inside = True
        try:
            outcome = [None, compute()]
        except Exception as error:
            outcome = [type(error), str(error)]
        finally:
            self._is_inside = False

        def name_of(real: Any) -> str:
            if isinstance(real, StandIn | Record):
                return real.tape_name
            self._objects += 1
            if path:
                name = path if real is outcome[1] else f"{path}.{len(self._real)}"
            else:
                kind = real.__name__ if isinstance(real, FunctionType) else type(real).__name__
                name = f"{kind}{'@' if self._scene_name == 'loading' else '#'}{self._objects}"
            self._real[name] = real
            return name

        return pack(outcome, name_of)

    def _state(self) -> str | None:
        return json.dumps(self._rng.bit_generator.state) if self._rng else None

    def _unwrapped(self, value: Any) -> Any:
        if isinstance(value, StandIn | Record):
            return self._real[value.tape_name]
        if type(value) in (list, tuple):
            return type(value)(map(self._unwrapped, value))
        if type(value) is dict:
            return {key: self._unwrapped(item) for key, item in value.items()}
        return value
