"""Each guard, against files, listeners and processes that these tests set up themselves."""

import contextlib
import os
import socket
import subprocess
import sys
from pathlib import PurePosixPath

import pytest
from conftest import Toy, toy_answer

import reference.kde
from grader.classroom.runner import start_runner
from grader.course import Course
from grader.errors import InputError
from grader.processes.sandbox import Sandbox

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")

MAIN = PurePosixPath("toy.py")


@pytest.fixture(scope="module")
def runners():
    with start_runner(Sandbox(), 400 * 2**20) as confined, start_runner(None) as free:
        yield confined, free


@pytest.fixture(scope="module")
def entry(tmp_path_factory):
    return Toy(tmp_path_factory.mktemp("course"), None).entry


def attempt(runner, entry, code, **files):
    """The verdict on a task that passes only if `code` succeeds. The other tasks must pass."""
    text = toy_answer("import os, socket, subprocess", double=f"{code}\nreturn 2 * x")
    inputs = {MAIN: text.encode(), **{PurePosixPath(name): data for name, data in files.items()}}
    with runner.grading(entry, MAIN, inputs, 0) as (grading, _):
        double, *others = grading.result().tasks
    assert [task.status for task in others] == ["passed", "passed"]
    return double


@pytest.fixture
def assert_guarded(runners, entry):
    """The code is refused when confined, and works when not: so the test could fail."""

    def check(code, untouched=lambda: True):
        confined, free = runners
        verdict = attempt(confined, entry, code)
        assert verdict.score == 0
        assert "not permitted" in verdict.message or "Permission denied" in verdict.message
        assert untouched()
        assert attempt(free, entry, code).status == "passed"

    return check


def raw_read(path):
    """Goes past the worker's own Python-level guards, straight to the system."""
    return (
        "import ctypes; c = ctypes.CDLL(None, use_errno=True)\n"
        f"if c.open({os.fsencode(path)!r}, 0) < 0: raise OSError(os.strerror(ctypes.get_errno()))"
    )


def test_the_answers_cannot_be_read(assert_guarded):
    kde = Course().entry("kde")
    for path in (kde.solution, kde.topic, reference.kde.__file__):
        assert_guarded(raw_read(path))


def test_other_files_cannot_be_read_or_listed(assert_guarded, tmp_path):
    (tmp_path / "class.json").write_text("seed")
    assert_guarded(raw_read(tmp_path / "class.json"))
    assert_guarded(f"os.listdir({str(tmp_path)!r})")


@pytest.mark.parametrize("name", ["environ", "cmdline"])
def test_the_graders_variables_and_arguments_cannot_be_read(assert_guarded, name):
    assert_guarded(raw_read(f"/proc/{os.getpid()}/{name}"))


def test_a_secret_among_the_libraries_is_left_out(tmp_path, monkeypatch):
    site = tmp_path / "site-packages"
    for folder in ("library", "grader/worker", "reference", "course/results", "course/free"):
        (site / folder).mkdir(parents=True)
    monkeypatch.syspath_prepend(site)
    readable, _ = Sandbox(secrets=(site / "course/results",)).grants()
    assert [path for path in readable if path.startswith(str(site))] == [
        str(site / "course/free"),
        str(site / "library"),
    ]


@pytest.mark.parametrize(
    "code",
    [
        "open({folder!r} + '/new', 'w')",
        "os.mkdir({folder!r} + '/new' + str(len(x)))",
        "os.chmod({file!r}, 0o600)",
        "os.utime({file!r}, (1, 1))",
        "os.link({file!r}, 'link' + str(len(x)))",
        "import ctypes; c = ctypes.CDLL(None, use_errno=True)\n"
        "if c.truncate({file!r}.encode(), 0): raise OSError(os.strerror(ctypes.get_errno()))",
    ],
)
def test_nothing_outside_can_be_changed(assert_guarded, tmp_path, code):
    file = tmp_path / "grades.csv"
    file.write_text("0")
    before = file.stat()

    def untouched():
        return file.stat() == before and list(tmp_path.iterdir()) == [file]

    assert_guarded(code.format(folder=str(tmp_path), file=str(file)), untouched)


@pytest.mark.parametrize("kind", ["tcp", "udp", "unix"])
def test_no_network(assert_guarded, tmp_path, kind):
    family = socket.AF_UNIX if kind == "unix" else socket.AF_INET
    mode = socket.SOCK_STREAM if kind == "tcp" else socket.SOCK_DGRAM
    with socket.socket(family, mode) as listener:
        listener.bind(f"\0{tmp_path.name}{os.getpid()}" if kind == "unix" else ("127.0.0.1", 0))
        listener.setblocking(False)
        if kind == "tcp":
            listener.listen()

        def heard_nothing():
            with contextlib.suppress(BlockingIOError):
                return not (listener.accept() if kind == "tcp" else listener.recv(9))
            return True

        address = listener.getsockname()
        code = f"s = socket.socket({family:d}, {mode:d}); s.connect({address!r}); s.send(b'x')"
        assert_guarded(code, heard_nothing)


@pytest.mark.parametrize(
    "code",
    [
        "os.kill({pid}, 18)",
        "os.pidfd_open({pid})",
        "os.setpriority(0, {pid}, 19)",
        "import resource; resource.prlimit({pid}, resource.RLIMIT_CORE, (0, 0))",
        "import fcntl; fcntl.fcntl(0, fcntl.F_SETOWN, {pid})",
    ],
)
def test_no_other_process_can_be_touched(assert_guarded, code):
    with subprocess.Popen(["sleep", "60"]) as bystander:
        try:
            assert_guarded(code.format(pid=bystander.pid))
        finally:
            bystander.kill()


@pytest.mark.parametrize(
    "code", ["os.fork() or os._exit(0)", "subprocess.run(['true'])", "os.memfd_create('x')"]
)
def test_no_process_can_be_started_and_no_memory_hidden(assert_guarded, code):
    assert_guarded(code)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("kept = [np.ones(10**6) for _ in range(200)]\nwhile True: pass", "memory"),
        ("open('big', 'wb').write(bytes(20 * 2**20))", "too large"),
        ("for n in range(40): open(str(n), 'wb').truncate(10**7)\nwhile True: pass", "files"),
        ("os.mkdir('a')\nfor n in range(1500): os.chdir('a'); os.mkdir('a')\nraise OSError", ""),
        ("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))", "not allowed"),
        (
            "import threading, time; threading.stack_size(2**16)\n"
            "for _ in range(300): threading.Thread(target=time.sleep, args=[9]).start()\n"
            "while True: pass",
            "thread",
        ),
        ("while True: abs(x)", "line 7: while True"),
    ],
)
def test_the_machine_cannot_be_exhausted(runners, entry, code, words):
    verdict = attempt(runners[0], entry, code)
    assert verdict.score == 0
    assert words in verdict.message


def test_one_student_leaves_nothing_for_the_next(runners, entry):
    assert attempt(runners[0], entry, "open('left', 'w'); os.makedirs('a', 0, True)").score
    assert attempt(runners[0], entry, "assert os.listdir() == ['toy.py']").score


def test_ordinary_work_is_not_hindered(runners, entry):
    code = """
import concurrent.futures, tempfile, helper, pandas, scipy.signal, matplotlib.pyplot as plt
assert set(os.environ) <= {'HOME', 'TMPDIR', 'MPLBACKEND'}
assert pandas.read_csv('data.csv').a[0] == helper.ONE
with concurrent.futures.ThreadPoolExecutor(2) as pool, tempfile.TemporaryFile() as file:
    np.save(file, list(pool.map(abs, x)))
if len(x) == 3:
    plt.plot(x); plt.title('$x^2$'); plt.savefig('plot.png'); plt.show()"""
    runners[0].exercise(entry).tasks[0].seconds = 20
    try:
        files = {"helper.py": b"ONE = 1", "data.csv": b"a\n1"}
        assert attempt(runners[0], entry, code.strip(), **files).message == ""
    finally:
        runners[0].exercise(entry).tasks[0].seconds = 1


def test_where_nothing_can_confine_it_refuses_and_names_the_ways(monkeypatch):
    monkeypatch.setenv("STATGRADE_START_METHOD", "spawn")
    with pytest.raises(InputError, match=r"(?s)WSL.*container.*CI.*--unconfined"):
        start_runner(Sandbox()).__enter__()
