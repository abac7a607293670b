"""The small process that stands between loopwalk and an engine, and fills one order at a time.

It adopts every orphan below it, and so knows whose they are, whatever they did to their session
and environment. When its socket closes, even because loopwalk was killed outright, it ends them all.
"""

import fcntl
import os
import pickle
import resource
import signal
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from loopwalk.errors import HarnessError
from loopwalk.process import strays
from loopwalk.process.child import Child, Ended, readable
from loopwalk.process.timing import WriteBarrier, killing_on_change

MAX_WRITTEN_BYTES = 2**30  # in one file; the kernel stops a child there
_SAMPLE_BYTES = 4096
_POLL_SECONDS = 0.0002


class SpawnRequest(NamedTuple):
    argvs: Sequence[Sequence[str]]  # all are started at once
    cwd: Path
    env: dict[str, str]
    timeout: float
    max_output: int
    spool: Path  # a folder for their output, where it cannot stay in memory
    kill_on: Sequence[str] | None = None  # SIGKILL as soon as one of these paths changes
    held: Sequence[str] = ()  # files that none may open for writing until the others had time to get as far
    stdins: Sequence[bytes | None] = ()  # one for each program; by default none has any


class CannotHold(HarnessError):
    """A program opens files without blocking, so `held` made it fail."""


class Finished(NamedTuple):
    ended: Ended
    stdout: bytes  # only the start, if it overflowed
    stderr: bytes
    peak_memory: int


def serve() -> None:
    """Each reply is what finished or why nothing could, then the CPU time of the children and of this."""
    channel = socket.socket(fileno=0)

    def hang_up(*_: object) -> None:
        with suppress(OSError):
            channel.shutdown(socket.SHUT_RD)

    # A handler also keeps children from inheriting a signal that loopwalk's own parent had ignored.
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, hang_up)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.umask(0o022)
    _lower(resource.RLIMIT_FSIZE, MAX_WRITTEN_BYTES)
    _lower(resource.RLIMIT_CORE, 0)
    strays.adopt_orphans()
    with suppress(EOFError, ConnectionError, pickle.UnpicklingError), channel.makefile("rb") as requests:
        while True:
            request, before = pickle.load(requests), _cpu()
            answer = _answer(request)
            spent = [now - then for now, then in zip(_cpu(), before, strict=True)]
            channel.sendall(pickle.dumps((answer, *spent)))


def _lower(limit: int, to: int) -> None:
    soft, hard = resource.getrlimit(limit)
    if soft == resource.RLIM_INFINITY or soft > to:
        resource.setrlimit(limit, (to, hard))


def _cpu() -> tuple[float, float]:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return children.ru_utime + children.ru_stime, time.process_time()


def _answer(request: SpawnRequest) -> list[Finished] | HarnessError:
    try:
        return _fill(request)
    except HarnessError as error:
        return error
    except OSError as error:
        return HarnessError(f"cannot keep output in {request.spool}: {error.strerror}")


def _fill(request: SpawnRequest) -> list[Finished]:
    # Our own mark goes along, so that loopwalk can still find them if one kills this process.
    env = {**request.env, strays.MARK: os.environ[strays.MARK].rpartition(",")[2]}
    untouched = _signatures(request.kill_on or ())
    with ExitStack() as stack:
        spools = [[stack.enter_context(_spool(request.spool)) for _ in range(2)] for _ in request.argvs]
        feeds = [_feed(stdin, request, stack) for stdin in request.stdins or [None] * len(request.argvs)]
        aim = None if request.kill_on is None else stack.enter_context(killing_on_change(request.kill_on))
        barrier = WriteBarrier(request.held, stack)
        children = [
            stack.enter_context(Child(argv, cwd=request.cwd, env=env, stdout=out, stderr=err, stdin=feed))
            for argv, (out, err), feed in zip(request.argvs, spools, feeds, strict=True)
        ]

        def watch() -> None:
            abandoned = readable(0, 0)  # nothing is sent during an order, so this is the end of the stream
            for child in children:
                if abandoned or child.printed_over(request.max_output):
                    child.kill()
            if abandoned:
                raise EOFError

        def goes_on() -> bool:
            watch()
            return time.monotonic() < deadline and any(child.running() for child in children)

        deadline = time.monotonic() + request.timeout
        if aim:
            aim(children[0].pid)
            # The kernel cannot watch a path that does not exist yet.
            while goes_on() and _signatures(request.kill_on or ()) == untouched:
                time.sleep(_POLL_SECONDS)
            children[0].kill()
        if not barrier.hold(goes_on):
            raise CannotHold
        endings = [child.wait(request.timeout, request.max_output, watch) for child in children]
        return [
            Finished(ended, _read(out, request.max_output), _read(err, request.max_output), child.peak_memory)
            for ended, (out, err), child in zip(endings, spools, children, strict=True)
        ]


@contextmanager
def _spool(folder: Path) -> Iterator[IO[bytes]]:
    """A file in memory where there is such a thing, so that a complaint about a full disk gets through."""
    in_memory = getattr(os, "memfd_create", None)
    with open(in_memory("output"), "r+b", 0) if in_memory else TemporaryFile(dir=folder) as stream:
        # A script may also write by way of /dev/stderr, with an offset of its own.
        fcntl.fcntl(stream, fcntl.F_SETFL, os.O_APPEND)
        yield stream


def _feed(stdin: bytes | None, request: SpawnRequest, stack: ExitStack) -> IO[bytes] | None:
    """A file and not a pipe, so that nothing waits for a program that does not read it."""
    if stdin is None:
        return None
    stream = stack.enter_context(_spool(request.spool))
    stream.write(stdin)
    stream.seek(0)
    return stream


def _read(stream: IO[bytes], limit: int) -> bytes:
    size = os.fstat(stream.fileno()).st_size
    return os.pread(stream.fileno(), size if size <= limit else min(limit, _SAMPLE_BYTES), 0)


def _signatures(paths: Sequence[str]) -> dict[str, tuple[int, int, int]]:
    found = {}
    for path in paths:
        with suppress(OSError):
            facts = os.lstat(path)
            found[path] = (facts.st_ino, facts.st_size, facts.st_mtime_ns)
    return found
