"""Names as people type them."""

import difflib
import re
from collections.abc import Collection
from pathlib import Path, PurePath

_COPY_MARK = re.compile(r"(?: ?\(\d+\)|-\d+| \d+|[ -]+copy\d*)+$", re.IGNORECASE)


def exercise_name(spelling: str) -> str:
    return spelling.lower().replace("_", "-").replace(" ", "-")


def no_such(kind: str, name: str, known: Collection[str]) -> str:
    """Say that a name is unknown, and suggest the nearest one."""
    typed = Path(name).stem.lower()
    spelt = {other.lower(): other for other in known}
    starting = [other for other in spelt if typed and other.startswith(typed)]
    nearest = starting or difflib.get_close_matches(typed, spelt, n=1, cutoff=0.5)
    choices = ", ".join(known) if len(known) <= 30 else f"{len(known)} others"
    hint = f"Did you mean {spelt[nearest[0]]!r}?" if nearest else f"Choose from: {choices}."
    return f"There is no {kind} {name!r}. {hint}"


def words(name: str) -> tuple[str, ...]:
    """So that "Family, Given" matches "given_family"."""
    return tuple(sorted(re.findall(r"[^\W_]+", name.casefold())))


def named_for(path: PurePath) -> str:
    """The exercise that a name such as `KDE (1).py` stands for."""
    return exercise_name(_COPY_MARK.sub("", path.name.partition(".")[0]))


def is_same_name(first: str, second: str) -> bool:
    """In any order, or as Canvas writes a name in its download: "familygiven"."""

    def spellings(name: str) -> set[str]:
        parts = re.findall(r"[^\W_]+", name.casefold())
        return {"".join(parts[turn:] + parts[:turn]) for turn in range(len(parts))}

    return words(first) == words(second) or bool(spellings(first) & spellings(second))
