"""Locks a forked worker in before it runs student code. Linux only, and needs no root.

Landlock decides which files it may open. seccomp allows only the system calls that computing
needs, which leaves out sockets, signals and new processes. Both are built once, in the warm
process, so that entering them after a fork takes a fraction of a millisecond.
"""

import contextlib
import ctypes
import errno
import io
import os
import resource
import tempfile
import termios
from fcntl import F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_GETFL, F_SETFD, F_SETFL
from pathlib import Path

import psutil
import py_landlock as landlock
from py_landlock import AccessFs
from py_landlock.abi import get_supported_fs
from py_landlock.prctl import set_no_new_privs

MAX_FILE_BYTES = 16 * 2**20
MAX_OPEN_FILES = 64
NOBODY = 65534

_READ = AccessFs.READ_FILE | AccessFs.READ_DIR
_WRITE = AccessFs.WRITE_FILE | AccessFs.TRUNCATE
_REARRANGE = (
    AccessFs.MAKE_REG
    | AccessFs.MAKE_DIR
    | AccessFs.REMOVE_FILE
    | AccessFs.REMOVE_DIR
    | AccessFs.REFER
)

_HARMLESS_CALLS = (
    "read write readv writev pread64 pwrite64 lseek close dup dup2 dup3 ftruncate fsync fdatasync "
    "stat fstat lstat newfstatat statx access faccessat faccessat2 readlink readlinkat "
    "getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat "
    "rename renameat renameat2 mmap munmap mremap mprotect madvise brk "
    "futex set_robust_list rseq sched_yield sched_getaffinity getcpu exit exit_group "
    "rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall alarm setitimer "
    "clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage "
    "poll ppoll select pselect6 getrandom uname sysinfo getrlimit "
    "getpid getppid gettid getuid geteuid getgid getegid"
)
_CLONE_THREAD = 0x10000
_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER = 22, 2


class Confinement:
    def __init__(self, scratch: str, readable: list[str], listable: list[str], memory: int) -> None:
        self._scratch, self._memory = scratch, memory
        self._ruleset = _file_rules(scratch, readable, listable)
        self._filter = _call_filter()

    @property
    def missing(self) -> list[str]:
        """The means that this system lacks."""
        means = {"Landlock": self._ruleset, "seccomp": self._filter}
        return [name for name, ready in means.items() if ready is None]

    def enter(self) -> None:
        os.environ.clear()
        os.environ |= {"HOME": self._scratch, "TMPDIR": self._scratch, "MPLBACKEND": "Agg"}
        tempfile.tempdir = self._scratch
        os.chdir(self._scratch)
        with contextlib.suppress(OSError), io.FileIO("/proc/self/oom_score_adj", "w") as priority:
            priority.write(b"1000")  # if memory runs out, the kernel should kill this first
        for limit, value in (
            # The grader watches the memory in use. This stops a burst between two looks.
            (resource.RLIMIT_AS, psutil.Process().memory_info().vms + 2 * self._memory),
            (resource.RLIMIT_FSIZE, MAX_FILE_BYTES),
            (resource.RLIMIT_NOFILE, MAX_OPEN_FILES),
        ):
            hard = resource.getrlimit(limit)[1]
            allowed = value if hard == resource.RLIM_INFINITY else min(value, hard)
            resource.setrlimit(limit, (allowed, allowed))
        if self.missing:
            self._become_nobody()
        set_no_new_privs()
        if self._ruleset is not None:
            landlock.restrict_self(self._ruleset, None)
            os.close(self._ruleset)
        if self._filter is not None:
            _load(self._filter)

    def _become_nobody(self) -> None:
        """The fallback for root in a throwaway container: file permissions do the guarding."""
        for path in (Path(self._scratch), *Path(self._scratch).rglob("*")):
            os.chown(path, NOBODY, NOBODY, follow_symlinks=False)
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
        resource.setrlimit(resource.RLIMIT_NPROC, (MAX_OPEN_FILES, MAX_OPEN_FILES))


def _file_rules(
    scratch: str, readable: list[str], listable: list[str]
) -> landlock.RulesetFd | None:
    try:
        handled = get_supported_fs(landlock.get_abi_version())
        ruleset = landlock.create_ruleset(landlock.RulesetAttr(handled_access_fs=handled))
    except landlock.LandlockError:
        return None
    rules = [(scratch, _READ | _WRITE | _REARRANGE), (os.devnull, AccessFs.READ_FILE | _WRITE)]
    rules += [(path, _READ if Path(path).is_dir() else AccessFs.READ_FILE) for path in readable]
    rules += [(path, AccessFs.READ_DIR) for path in listable]
    for path, access in rules:
        descriptor = os.open(path, os.O_PATH)
        landlock.add_rule(ruleset, landlock.PathBeneathAttr(access & handled, descriptor))
        os.close(descriptor)
    return ruleset


def _call_filter() -> bytes | None:
    """The filter as a BPF program, or None if it cannot be built or the kernel refuses it."""
    try:
        import pyseccomp as seccomp  # fails where libseccomp is not installed
    except (RuntimeError, OSError):
        return None

    def masked(position: int, mask: int, value: int) -> seccomp.Arg:
        return seccomp.Arg(position, seccomp.MASKED_EQ, mask, value)

    rules: list[tuple[str, list[seccomp.Arg]]] = [(name, []) for name in _HARMLESS_CALLS.split()]
    rules.append(("clone", [masked(0, _CLONE_THREAD, _CLONE_THREAD)]))
    rules.append(("prlimit64", [seccomp.Arg(2, seccomp.EQ, 0)]))  # to read a limit, not to set it
    for name, flags in (("open", 1), ("openat", 2)):
        # Before Linux 6.2, Landlock lets O_TRUNC empty a file that is opened only for reading.
        rules.append((name, [masked(flags, os.O_TRUNC, 0)]))
        rules += [(name, [masked(flags, os.O_ACCMODE, mode)]) for mode in (os.O_WRONLY, os.O_RDWR)]
    for name, commands in (
        ("fcntl", (F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL)),
        ("ioctl", (termios.FIOCLEX, termios.FIONCLEX)),
    ):
        rules += [(name, [masked(1, 0xFFFFFFFF, command)]) for command in commands]

    call_filter = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    for name, conditions in rules:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:  # Arm has no `open`
            call_filter.add_rule(seccomp.ALLOW, name, *conditions)
    # clone3 hides its flags from a filter. Told that it is missing, the C library uses clone.
    if seccomp.resolve_syscall(seccomp.Arch.NATIVE, "clone3") >= 0:
        call_filter.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    with tempfile.TemporaryFile() as file:
        call_filter.export_bpf(file)
        file.seek(0)
        program = file.read()
    return program if _kernel_accepts(program) else None


def _kernel_accepts(program: bytes) -> bool:
    reader, writer = os.pipe()
    if not os.fork():
        try:
            set_no_new_privs()
            _load(program)
            os.write(writer, b"yes")
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as answer:
        return answer.read() == b"yes"


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def _load(program: bytes) -> None:
    header = _Program(len(program) // 8, program)
    if _libc.prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.byref(header), 0, 0):
        raise OSError(ctypes.get_errno(), "seccomp refused the filter")


_libc = ctypes.CDLL(None, use_errno=True)
