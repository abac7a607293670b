"""The small process between loopwalk and an engine, an installer or a check. It serves one request at a time.

It adopts every orphan below it, so it finds daemons even if they change their session and environment.
When its socket closes, even because loopwalk was killed outright, it ends them all.
"""

import fcntl
import os
import pickle
import resource
import signal
import socket
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, NamedTuple

from loopwalk.errors import HarnessError
from loopwalk.process import strays
from loopwalk.process.child import Child, Ended, readable
from loopwalk.process.containment import Blocked, Containment
from loopwalk.process.points import Interception, Observed
from loopwalk.process.system import USES_LINUX
from loopwalk.process.timing import WriteBarrier, killing_on_change

if TYPE_CHECKING:
    from loopwalk.process.sandbox import Sandbox

MAX_WRITTEN_BYTES = 2**30  # in one file; the kernel stops a child there
_SAMPLE_BYTES = 4096
_POLL_SECONDS = 0.0002
_FEED_SECONDS = 0.02


class SpawnRequest(NamedTuple):
    argvs: Sequence[Sequence[str]]  # all are started at once
    cwd: Path
    env: dict[str, str]
    timeout: float
    max_output: int
    spool: Path  # a folder for the output, on systems that have no files in memory
    kill_on: Sequence[str] | None = None  # SIGKILL as soon as one of these paths changes
    held: Sequence[str] = ()  # opening one of these for writing waits until the other programs catch up
    stdins: Sequence[bytes | None] = ()  # one for each program; None, the default, is /dev/null
    log: Path | None = None  # both streams are appended to this file as they come, and are not returned
    trusted: bool = False  # keep the user's umask and limits, and send SIGTERM before SIGKILL when cancelled
    containment: Containment | None = None
    interception: Interception | None = None  # for `run_in_turns`

    @property
    def is_offline(self) -> bool:
        """A supervisor that has left the network cannot go back, so it serves only such requests."""
        return self.containment is not None and not self.containment.network


class CannotHold(HarnessError):
    """A program opens files without blocking, so `held` made it fail."""


class Finished(NamedTuple):
    ended: Ended
    stdout: bytes  # only the start, if it overflowed
    stderr: bytes
    peak_memory: int
    blocked: tuple[Blocked, ...] = ()  # what containment kept any program of the request from doing
    observed: Observed | None = None


Handler = Callable[[SpawnRequest], list[Finished]]  # sent by name, and called in the supervisor


def serve() -> None:
    """Each reply holds the results or an error, the children's CPU time, and the supervisor's own."""
    channel = socket.socket(fileno=0)

    def hang_up(*_: object) -> None:
        with suppress(OSError):
            channel.shutdown(socket.SHUT_RD)

    # A handler also keeps children from inheriting a signal that loopwalk's own parent had ignored.
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, hang_up)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    strays.adopt_orphans()
    with suppress(EOFError, ConnectionError, pickle.UnpicklingError), channel.makefile("rb") as requests:
        while True:
            (run, request), before = pickle.load(requests), _cpu()
            answer = _answer(run, request)
            spent = [now - then for now, then in zip(_cpu(), before, strict=True)]
            channel.sendall(pickle.dumps((answer, *spent)))


def restrict(stack: ExitStack) -> None:
    """Set the umask and the limits that children inherit, until `stack` closes."""
    stack.callback(os.umask, os.umask(0o022))
    for limit, most in ((resource.RLIMIT_FSIZE, MAX_WRITTEN_BYTES), (resource.RLIMIT_CORE, 0)):
        soft, hard = resource.getrlimit(limit)
        if soft == resource.RLIM_INFINITY or soft > most:
            resource.setrlimit(limit, (most, hard))
            stack.callback(resource.setrlimit, limit, (soft, hard))


def _cpu() -> tuple[float, float]:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return children.ru_utime + children.ru_stime, time.process_time()


def _answer(run: Handler, request: SpawnRequest) -> list[Finished] | HarnessError:
    try:
        return run(request)
    except HarnessError as error:
        return error
    except OSError as error:
        return HarnessError(f"cannot keep output in {request.log or request.spool}: {error.strerror}")


def run_programs(request: SpawnRequest) -> list[Finished]:
    env = marked(request.env)
    untouched, sandbox = _signatures(request.kill_on or ()), sandbox_of(request)
    with ExitStack() as stack:
        if not request.trusted:
            restrict(stack)
        spools = [[stack.enter_context(output_file(request)) for _ in range(2)] for _ in request.argvs]
        feeds = [feed_of(stdin, stack) for stdin in request.stdins or [None] * len(request.argvs)]
        aim = None if request.kill_on is None else stack.enter_context(killing_on_change(request.kill_on))
        barrier = WriteBarrier(request.held, stack)
        nothing = nothing_to_read()

        def spawn() -> list[Child]:
            start = partial(Child, cwd=request.cwd, env=env, before_exec=aim)
            return [
                stack.enter_context(start(argv, stdout=out, stderr=err, stdin=feed or nothing))
                for argv, (out, err), feed in zip(request.argvs, spools, feeds, strict=True)
            ]

        children = sandbox.start(spawn) if sandbox else spawn()

        def watch() -> None:
            abandoned = readable(0, 0)  # nothing is sent during a request, so this is the end of the stream
            for child in children:
                if (abandoned and not request.trusted) or child.printed_over(request.max_output):
                    child.kill()
            if abandoned:
                raise EOFError

        def goes_on() -> bool:
            watch()
            return time.monotonic() < deadline and any(child.running() for child in children)

        deadline = time.monotonic() + request.timeout
        if request.kill_on is not None:
            # The kernel cannot watch a path that does not exist yet.
            while goes_on() and _signatures(request.kill_on) == untouched:
                time.sleep(_POLL_SECONDS)
            children[0].kill()
        if not barrier.hold(goes_on):
            raise CannotHold
        endings = [child.wait(request.timeout, request.max_output, watch) for child in children]
        blocked = sandbox.take_blocked() if sandbox else ()
        return [
            Finished(ended, printed_to(out, request), printed_to(err, request), child.peak_memory, blocked)
            for ended, (out, err), child in zip(endings, spools, children, strict=True)
        ]


def marked(env: dict[str, str]) -> dict[str, str]:
    """With the supervisor's mark, so that loopwalk still finds the children if one kills the supervisor."""
    return {**env, strays.MARK: strays.marks(env, os.environ[strays.MARK].rpartition(",")[2])}


def sandbox_of(request: SpawnRequest) -> "Sandbox | None":
    if request.containment is None:
        return None
    from loopwalk.process.sandbox import leave_network, sandbox_for

    if request.is_offline:
        leave_network()
    sandbox = sandbox_for(request.containment)
    sandbox.take_blocked()  # of a request that ended in an error
    return sandbox


def output_file(request: SpawnRequest) -> IO[bytes]:
    if request.log:
        return open(request.log, "ab", 0)
    # In memory, so that a complaint about a full disk gets through. Only Linux has such files.
    in_memory = getattr(os, "memfd_create", None) if USES_LINUX else None
    stream = open(in_memory("output"), "r+b", 0) if in_memory else TemporaryFile(dir=request.spool)  # noqa: SIM115
    # A script may also write by way of /dev/stderr, with an offset of its own.
    fcntl.fcntl(stream, fcntl.F_SETFL, os.O_APPEND)
    return stream


@cache
def nothing_to_read() -> IO[bytes]:
    return open(os.devnull, "rb")


def feed_of(data: bytes | None, stack: ExitStack) -> IO[bytes] | None:
    """A pipe, as in `echo text | program`: some programs ignore a standard input that is not one."""
    if data is None:
        return None
    reading, writing = os.pipe()

    def write() -> None:
        with suppress(BrokenPipeError), open(writing, "wb") as stream:  # the program need not read it all
            stream.write(data)

    writer = threading.Thread(target=write, daemon=True)
    writer.start()
    writer.join(_FEED_SECONDS)  # what fits in the pipe is there before the program looks
    return stack.enter_context(os.fdopen(reading, "rb"))


def printed_to(stream: IO[bytes], request: SpawnRequest) -> bytes:
    if request.log:
        return b""
    size, limit = os.fstat(stream.fileno()).st_size, request.max_output
    return os.pread(stream.fileno(), size if size <= limit else min(limit, _SAMPLE_BYTES), 0)


def _signatures(paths: Sequence[str]) -> dict[str, tuple[int, int, int]]:
    found = {}
    for path in paths:
        with suppress(OSError):
            facts = os.lstat(path)
            found[path] = (facts.st_ino, facts.st_size, facts.st_mtime_ns)
    return found
