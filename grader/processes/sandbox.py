"""What confined student code may read: Python and its libraries, less anything secret."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

SYSTEM_PATHS = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"),
    *("/usr/share/fonts", "/usr/share/zoneinfo", "/etc/localtime", "/dev/urandom"),
)


@dataclass(frozen=True)
class Sandbox:
    secrets: tuple[Path, ...] = ()
    """Paths to keep closed even if they lie among the libraries."""
    may_fall_back: bool = False
    """Without Landlock or seccomp, run as the user `nobody`. Only for root in a container."""

    def grants(self) -> tuple[list[str], list[str]]:
        """The paths that may be read, and the folders that may only be listed.

        Landlock can only grant, so a folder with a secret in it is granted entry by entry.
        """
        roots = _existing(_library_folders())
        secrets = _existing([*self.secrets, *_our_packages(roots)])
        readable, listable, pending = [], [], list(roots)
        while pending:
            path = pending.pop()
            if any(path.is_relative_to(secret) for secret in secrets):
                continue
            if any(secret.is_relative_to(path) for secret in secrets):
                listable.append(str(path))
                # A link needs no grant of its own: what counts is where it leads.
                pending += (child for child in path.iterdir() if not child.is_symlink())
            else:
                readable.append(str(path))
        return sorted(set(readable)), sorted(set(listable))


def _library_folders() -> list[Path]:
    prefixes = [Path(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix)]
    packages = [Path(entry) for entry in sys.path if entry.endswith("-packages")]
    return [*map(Path, SYSTEM_PATHS), *prefixes, *packages]


def _our_packages(roots: Iterable[Path]) -> list[Path]:
    """This installation of statgrade, and any other that lies among the libraries."""
    specs = [find_spec(name) for name in ("grader", "reference")]
    ours = [Path(spec.origin).parent for spec in specs if spec and spec.origin]
    patterns = ("grader/worker", "python3*/*-packages/grader/worker")
    sites = [hit.parents[1] for root in roots for pattern in patterns for hit in root.glob(pattern)]
    return [*ours, *(site / name for site in sites for name in ("grader", "reference"))]


def _existing(paths: Iterable[Path]) -> set[Path]:
    return {path.resolve() for path in paths if path.exists()}
