"""What a class run keeps: its secret seed, and each verdict under a hash of what it depends on."""

import json
import os
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from grader import records
from grader.course import Entry
from grader.digests import checks_digest, digest
from grader.errors import InputError
from grader.results import Result
from grader.saving import replacing

FORMAT_VERSION = 1
# What `grade class` writes, and so must not find in a folder that is not its own.
OUTPUTS = ("index.html", "grades.csv", "results.json", "canvas.csv", "moodle.csv", "students")


@dataclass(frozen=True)
class Graded:
    result: Result
    code: list[str]
    """A notebook's code cells, or a script as one."""
    fingerprints: dict[str, str]


@dataclass(frozen=True)
class Store:
    folder: Path
    seed: int

    @classmethod
    def open(cls, out: Path, seed: int | None) -> "Store":
        """The class's store. The seed is drawn once, unless one is given."""
        folder, settings = out / "store", out / "store" / "class.json"
        stored = _read_seed(settings) if settings.exists() else None
        if stored is None and (foreign := [name for name in OUTPUTS if (out / name).exists()]):
            raise InputError(
                f"{out} already holds a {foreign[0]} that is not ours. Choose another."
            )
        out.mkdir(parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        chosen = next(each for each in (seed, stored, secrets.randbits(128)) if each is not None)
        if chosen != stored:
            with replacing(settings, durable=True) as file:
                # As text, since many JSON readers round a 128-bit number.
                json.dump({"format": FORMAT_VERSION, "seed": str(chosen)}, file)
        for leftover in (*out.glob(".*.part"), *out.glob("*/.*.part")):
            leftover.unlink()
        return cls(folder, chosen)

    def key(
        self,
        entry: Entry,
        main: PurePosixPath,
        inputs: Mapping[PurePosixPath, bytes],
        setting: str,
    ) -> str:
        named = (part for path in sorted(inputs) for part in (os.fsencode(path), inputs[path]))
        settings = f"{self.seed} {setting} {checks_digest(entry)} {main!a}".encode()
        return digest([settings, *named])

    def load(self, key: str) -> Graded | None:
        try:
            record = json.loads((self.folder / f"{key}.json").read_bytes())
        except (FileNotFoundError, ValueError):  # not graded yet, or cut short by a power failure
            return None
        return Graded(records.result(record["result"]), record["code"], record["fingerprints"])

    def save(self, key: str, graded: Graded) -> None:
        with replacing(self.folder / f"{key}.json") as file:
            file.write(json.dumps(graded, default=records.as_dict))


def _read_seed(settings: Path) -> int:
    try:
        record = json.loads(settings.read_bytes())
        if record["format"] > FORMAT_VERSION:
            raise InputError(f"{settings} was written by a later statgrade. Upgrade to open it.")
        return int(record["seed"])
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{settings} is damaged, and the class's seed with it.") from None
