"""A worker's life: answer requests until the grader closes the channel.

Where workers fork, the first one runs no student code. It imports the modules named on its command
line, forks the others, and ends them all when the grader is gone.
"""

import contextlib
import faulthandler
import gc
import importlib
import io
import os
import signal
import socket
import sys
import traceback

import cloudpickle
import psutil

from grader.worker import family, files
from grader.worker.wire import Channel, pack_reply


def main(*preload: str) -> None:
    # Move the channel and the crash log out of the way of anything that student code prints.
    requests, replies, log = os.dup(0), os.dup(1), os.dup(2)
    gc.set_threshold(50_000)  # importing scipy would otherwise set off hundreds of collections
    family.adopt_orphans()
    files.redirect_writes()
    for module in ("grader.worker.session", *preload):
        importlib.import_module(module)
    gc.freeze()  # or each fork would copy the libraries' pages just to scan them
    family.silence_standard_streams()
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    root = os.getpid()
    try:
        serve(Channel(io.FileIO(requests, "r"), io.FileIO(replies, "w")), log)
    except Exception:
        os.write(log, traceback.format_exc().encode())
    finally:
        if os.getpid() == root:
            family.kill_descendants(psutil.Process())
        os._exit(0)


def serve(channel: Channel, log: int) -> None:
    from grader.worker.session import Session  # loads numpy, so only after `redirect_writes`

    session, pid = Session(log), os.getpid()
    faulthandler.enable(log)
    channel.send(pack_reply({"pid": pid}))
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            name, *arguments = cloudpickle.loads(channel.receive())
            if name != "fork":
                reply = getattr(session, name)(*arguments)
                if os.getpid() != pid:  # student code forked, and this is the copy
                    return
            elif _fork(channel, log):
                reply = {}
            else:
                reply = {"pid": (pid := os.getpid())}
            channel.send(pack_reply(reply))


def _fork(channel: Channel, log: int) -> int:
    """Fork, and put the child on the channel and log that the grader sends along."""
    assert sys.platform != "win32"
    with socket.socket(fileno=os.dup(channel.reader.fileno())) as connection:
        _, (new_channel, new_log), _, _ = socket.recv_fds(connection, 1, 2)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # leave no zombies
    child = os.fork()
    if not child:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.setpgid(0, 0)
        os.dup2(new_channel, channel.reader.fileno(), inheritable=False)
        os.dup2(new_channel, channel.writer.fileno(), inheritable=False)
        os.dup2(new_log, log, inheritable=False)
    os.close(new_channel)
    os.close(new_log)
    return child


if __name__ == "__main__":
    main(*sys.argv[1:])
