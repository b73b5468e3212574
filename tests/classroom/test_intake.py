"""From a download to each student's file for each exercise."""

import stat
import sys
import zipfile

import pytest
from conftest import notebook, write_tree, zipped

from grader.classroom import unpacking
from grader.classroom.matching import Matching
from grader.classroom.roster import read_roster
from grader.classroom.unpacking import RefusedError, unpack
from grader.course import Course
from grader.errors import InputError

COURSE = Course()
KDE = "def gaussian_kde(x, data, h):\n    return x\n"
MCMC = "def metropolis(*arguments):\n    return 1\n"
STUB = COURSE.entry("kde").stub.read_text(encoding="utf-8")


@pytest.fixture(params=["folder", "zip", "zipped folder"])
def download(request, tmp_path):
    def make(files):
        if request.param == "folder":
            return write_tree(tmp_path / "in", files)
        wrapper = "week 3/" * (request.param == "zipped folder")
        files = {wrapper + name: contents for name, contents in files.items()}
        return write_tree(tmp_path, {"in.zip": zipped(files | {"__MACOSX/._a": ""})}) / "in.zip"

    return make


def read(path):
    """Each student, with the names of their files."""
    handins = read_roster(path, path / "out").handins
    return {each.student: sorted(map(str, unpack(path, each).contents)) for each in handins}


def test_a_folder_for_each_student(download):
    path = download(
        {
            "学生 一/week 1/kde.py": KDE,
            "学生 一/.git/config": "",
            "学生 一/.ipynb_checkpoints/kde-checkpoint.py": KDE,
            "ö/work.zip": zipped({"inner.zip": zipped({"kde.py": KDE}), "__MACOSX/._kde.py": ""}),
            "c.zip": zipped({"kde.py": KDE}),
            "notes.txt": "",
        }
    )
    assert read(path) == {
        "c": ["c.zip/kde.py"],
        "ö": ["work.zip/inner.zip/kde.py"],
        "学生 一": ["week 1/kde.py"],
    }
    assert [name.split("/")[-1] for name in read_roster(path, path / "out").unassigned] == [
        "notes.txt"
    ]


def test_canvas(download):
    path = download(
        {
            "ætwo_LATE_12_905_utils-1.py": "new",
            "ætwo_12_99_utils.py": "old",
            "ætwo_12_100_kde_2_3_x.py": KDE,
            "same_13_1_kde.py": KDE,
            "same_14_2_kde.py": KDE,
            "LATE_anon_aB3x_7_kde.py": KDE,
        }
    )
    anonymous, first, second, late = read_roster(path, path / "out").handins
    assert (anonymous.student, anonymous.late) == ("anon aB3x", True)
    assert (first.student, second.student, first.late) == ("same 13", "same 14", False)
    assert (late.lms_id, late.late, late.replaced) == ("12", True, ["utils.py"])
    files = {str(name): text for name, text in unpack(path, late).contents.items()}
    assert files == {"utils.py": b"new", "kde_2_3_x.py": KDE.encode()}


def test_dates_that_look_like_canvas_ids_merge_no_students(download):
    assert list(read(download({"a_2027_01_kde.py": KDE, "b_2027_01_kde.py": KDE}))) == ["a", "b"]


def test_moodle(download):
    assert read(
        download(
            {
                "Первый Студент_5_assignsubmission_file/kde.py": KDE,
                "Second One_6_assignsubmission_file_/a/kde.py": KDE,
                "Third_7_assignsubmission_file_KDE (1).py": KDE,
                "Third_7_assignsubmission_file_utils.py": "",
                "Participant_8_assignsubmission_onlinetext/onlinetext.html": "",
            }
        )
    ) == {
        "Participant 8": [],
        "Second One": ["a/kde.py"],
        "Third": ["KDE (1).py", "utils.py"],
        "Первый Студент": ["kde.py"],
    }


def test_names_that_macos_wrote_without_marking_them(tmp_path):
    raw = zipped({"xx/kde.py": KDE, "b/kde.py": KDE}).replace(b"xx/", "ø/".encode())
    assert list(read(write_tree(tmp_path, {"in.zip": raw}) / "in.zip")) == ["b", "ø"]


def test_pages_never_share_a_name(tmp_path):
    path = write_tree(
        tmp_path, {"in.zip": zipped({f"{n}/a.py": "" for n in ("a b", "A-b", "<>", "?")})}
    )
    pages = [each.page.casefold() for each in read_roster(path / "in.zip", path).handins]
    assert sorted(pages) == ["a-b-2.html", "a-b.html", "student-2.html", "student.html"]


def link(name):
    info = zipfile.ZipInfo(name)
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return info


@pytest.mark.parametrize(
    ("inner", "words"),
    [
        (zipped({"../../x.py": ""}), "escapes"),
        (zipped({"/x.py": ""}), "escapes"),
        (zipped({"..\\x.py": ""}), "escapes"),
        (zipped({link("kde.py"): "../../other/kde.py"}), "points outside"),
        (zipped({"big.txt": bytes(2**21)}), "over the limit of 1 MB"),
        (zipped({f"{n}.txt": "" for n in range(2001)}), "2,000 files"),
        (zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({})})})}), "inside more than"),
        (zipped({"a/" * 60 + "x.py": ""}), "too long"),
        (zipped({"a": "", "a/b": ""}), "both a file and a folder"),
        (zipped({"kde.py": KDE})[:40], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_is_refused_for_that_student_alone(download, monkeypatch, inner, words):
    monkeypatch.setattr(unpacking, "MAX_BYTES", 2**20)
    path = download({"bad/work.zip": inner, "good/kde.py": KDE})
    bad, good = read_roster(path, path / "out").handins
    with pytest.raises(RefusedError, match=words):
        unpack(path, bad)
    assert unpack(path, good).contents


@pytest.mark.skipif(sys.platform == "win32", reason="links need privileges")
def test_links_may_point_only_inside(tmp_path):
    path = write_tree(tmp_path / "in", {"a/real.py": KDE, "b/x.py": "", "a/venv/pyvenv.cfg": ""})
    (path / "a/kde.py").symlink_to("real.py")
    (path / "a/venv/python").symlink_to(sys.executable)
    (path / "b/kde.py").symlink_to("../a/real.py")
    a, b = read_roster(path, path / "out").handins
    assert len(unpack(path, a).contents) == 2
    with pytest.raises(RefusedError, match="points outside"):
        unpack(path, b)


@pytest.mark.parametrize("contents", [b"not a zip", zipped({})], ids=["other", "empty"])
def test_a_download_with_no_submissions(tmp_path, contents):
    with pytest.raises(InputError, match=r"in\.zip"):
        read_roster(write_tree(tmp_path, {"in.zip": contents}) / "in.zip", tmp_path)


def matching(tmp_path, files):
    path = write_tree(tmp_path / "in" / "student", files).parent
    return Matching(unpack(path, read_roster(path, tmp_path).handins[0]), COURSE)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"KDE (1).py": STUB}, {"kde": ["KDE (1).py"]}),
        (
            {"Untitled3.ipynb": notebook(KDE, MCMC)},
            dict.fromkeys(["kde", "mcmc"], ("Untitled3.ipynb",)),
        ),
        ({"hw.py.txt": KDE + "def broken(:"}, {"kde": ["hw.py.txt"]}),
        ({"kde.py": STUB, "final.py": KDE}, {"kde": ["final.py"]}),
        ({"mcmc.py": KDE}, {"kde": ["mcmc.py"], "mcmc": ["mcmc.py"]}),
        ({"kde.py": "from utils import *", "utils.py": KDE}, {"kde": ["kde.py"]}),
        ({"mcmc.py": MCMC + KDE}, {"mcmc": ["mcmc.py"]}),
        ({"kde.py": KDE, "old/kde.py": KDE}, {"kde": ["kde.py"]}),
        ({"kde.py": KDE, "kde (2).py": KDE + "#"}, {"kde": ["kde (2).py", "kde.py"]}),
    ],
)
def test_which_file_answers_which_exercise(tmp_path, files, expected):
    found = matching(tmp_path, files)
    assert {name: [*map(str, paths)] for name, paths in found.candidates.items() if paths} == {
        name: list(paths) for name, paths in expected.items()
    }
    assert not found.doubts


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"hw.py": "def my_kde(): return 1"}, "defines none"),
        ({"hw.rar": ""}, "not a zip"),
        ({"report.pdf": ""}, "no Python file"),
        ({"kde.ipynb": "<html>"}, "not a notebook"),
    ],
)
def test_what_might_be_an_answer_is_a_doubt(tmp_path, files, words):
    assert words in " ".join(matching(tmp_path, files).doubts.values())


def test_a_verdict_depends_on_imports_and_data_but_not_on_other_exercises(tmp_path):
    files = {"kde.py": "import a\n" + KDE, "a.py": "from lib import b", "lib/b.py": "", "d.txt": ""}
    found = matching(tmp_path, files | {"mcmc.py": MCMC, "plot.png": ""})
    assert set(map(str, found.inputs_of(found.candidates["kde"][0]))) == set(files)
