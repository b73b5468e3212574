"""Who handed in what: folders, or a download from Canvas or Moodle. No file is read here."""

import contextlib
import re
import unicodedata
import zipfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from grader.errors import InputError
from grader.render.safe import printable

MAX_STUDENTS = 20_000
HANDIN_SUFFIXES = (".py", ".ipynb", ".zip")

_CANVAS = re.compile(r"(?P<name>[^\W]*?)(?P<late>_LATE)?_(?P<id>\d+)_(?P<order>\d+)_(?P<file>.+)")
_CANVAS_ANONYMOUS = re.compile(
    r"(?P<late>LATE_)?(?P<name>anon)_(?P<id>[A-Za-z0-9]+)_(?P<order>\d+)_(?P<file>.+)"
)
_MOODLE = re.compile(r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
_LOOSE_WORK = (".py", ".ipynb", "answers.csv", "answers.xlsx")
_LITTER = ("__MACOSX", "__pycache__", "node_modules", "site-packages", "Thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Member:
    """A file or folder of the download, and the name that the student gave it."""

    stored_as: str
    name: str


@dataclass
class Handin:
    student: str
    lms_id: str = ""
    late: bool = False
    members: list[Member] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    """Files that a resubmission took the place of."""
    page: str = ""
    """A file name for this student's page that no other student has."""


@dataclass(frozen=True)
class Roster:
    handins: list[Handin]
    unassigned: list[str]
    """What belongs to no student."""


def is_litter(name: str) -> bool:
    return name in _LITTER or (name.startswith(".") and name != "..")


def member_name(info: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 names without saying so, and old Windows tools write backslashes."""
    name = info.filename
    with contextlib.suppress(UnicodeError):
        name = name if info.flag_bits & 0x800 else name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name).replace("\\", "/")


def read_roster(download: Path, skip: Path) -> Roster:
    """`skip` is the output folder, which may lie inside the download."""
    try:
        entries = _folder_entries(download, skip) if download.is_dir() else _zip_entries(download)
    except zipfile.BadZipFile:
        raise InputError(f"{download} is neither a folder nor a whole zip file.") from None
    except OSError as error:
        raise InputError(f"{download} cannot be read: {error.strerror}.") from error
    handins: dict[tuple[str, str], Handin] = {}
    orders: dict[str, int] = {}
    unassigned = []
    for stored_as, top, below in entries:
        is_file = below is None
        canvas = is_file and _canvas_match(top)
        if match := _MOODLE.fullmatch(top) or canvas:
            key, student = (match["id"], match["name"]), Handin(match["name"], match["id"])
            name = (match["file"] or "") if is_file else below
        elif top not in ("", "..") and (not is_file or top.lower().endswith(HANDIN_SUFFIXES)):
            label = PurePosixPath(top).stem if is_file else top
            key, student, name = ("", label), Handin(label), top if is_file else below
        else:
            unassigned.append(printable(stored_as))
            continue
        handin = handins.setdefault(key, student)
        handin.members.append(Member(stored_as, name or ""))
        if canvas and match is canvas:
            handin.late |= bool(canvas["late"])
            orders[stored_as] = int(canvas["order"])
    if not 0 < len(handins) <= MAX_STUDENTS:
        amount = f"over {MAX_STUDENTS:,}" if handins else "no"
        raise InputError(f"{download} holds {amount} submissions.")
    for handin in handins.values():
        if all(member.stored_as in orders for member in handin.members):
            _keep_latest(handin, orders)
    return Roster(_named_apart(list(handins.values())), unassigned)


Entry = tuple[str, str, str | None]  # as stored; its top-level name; the path below, or None


def _folder_entries(download: Path, skip: Path) -> list[Entry]:
    return [
        (path.name, unicodedata.normalize("NFC", path.name), "" if path.is_dir() else None)
        for path in sorted(download.iterdir())
        if not is_litter(path.name) and path.resolve() != skip.resolve()
    ]


def _zip_entries(download: Path) -> list[Entry]:
    with zipfile.ZipFile(download) as archive:
        names = {info.filename: member_name(info) for info in archive.infolist()}
    paths = {
        stored: name.removeprefix("./").split("/")
        for stored, name in names.items()
        if not is_litter(name.removeprefix("./").split("/")[0]) and name != "./"
    }
    if _has_a_wrapper(list(paths.values())):
        paths = {stored: parts[1:] for stored, parts in paths.items() if parts[1]}
    return [
        (stored, parts[0], "/".join(parts[1:]) if len(parts) > 1 else None)
        for stored, parts in paths.items()
        if not is_litter(parts[0])
    ]


def _canvas_match(name: str) -> re.Match[str] | None:
    return _CANVAS_ANONYMOUS.fullmatch(name) or _CANVAS.fullmatch(name)


def _has_a_wrapper(paths: list[list[str]]) -> bool:
    """Whether someone zipped the folder of submissions, rather than its contents."""
    tops = {parts[0] for parts in paths}
    if len(tops) != 1 or _MOODLE.fullmatch(min(tops)) or any(len(parts) < 2 for parts in paths):
        return False
    loose = [parts[1] for parts in paths if len(parts) == 2 and parts[1].endswith(_LOOSE_WORK)]
    return all(_canvas_match(name) or _MOODLE.fullmatch(name) for name in loose)


def _keep_latest(handin: Handin, orders: dict[str, int]) -> None:
    """Canvas renames a resubmitted kde.py to kde-1.py. Undo that, so that imports still work."""
    latest: dict[str, Member] = {}
    for member in sorted(handin.members, key=lambda member: orders[member.stored_as]):
        name = re.sub(r"^([^.]+?)(?:-\d+)+(?=\.)", r"\1", member.name)
        if name in latest:
            handin.replaced.append(latest[name].name)
        latest[name] = member
    handin.members = [Member(member.stored_as, name) for name, member in latest.items()]


def _named_apart(handins: list[Handin]) -> list[Handin]:
    counts = Counter(handin.student for handin in handins)
    for handin in handins:
        is_unclear = counts[handin.student] > 1 or handin.student in ("anon", "Participant", "")
        if is_unclear and handin.lms_id:
            handin.student = f"{handin.student} {handin.lms_id}"
        handin.student = printable(handin.student).strip()
    handins.sort(key=lambda handin: (handin.student.casefold(), handin.student))
    taken = set[str]()
    for handin in handins:
        stem = page = re.sub(r"[^\w-]+", "-", handin.student).strip("-")[:50] or "student"
        number = 1
        while page.casefold() in taken:  # some file systems ignore case
            page = f"{stem}-{(number := number + 1)}"
        taken.add(page.casefold())
        handin.page = f"{page}.html"
    return handins
