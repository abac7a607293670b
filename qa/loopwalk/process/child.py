"""One child: its own process group, output in files, a time limit, and nothing left behind."""

import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from loopwalk.errors import HarnessError
from loopwalk.process import strays
from loopwalk.process.system import USES_LINUX

RSS_UNIT = 1 if sys.platform == "darwin" else 1024
_WATCH_SECONDS = 0.02
_running: set["Child"] = set()


class StartError(HarnessError):
    """The program is missing or cannot be executed."""


class Ended(NamedTuple):
    code: int  # negative for death by a signal
    seconds: float
    timed_out: bool
    overflowed: bool
    left_running: int  # descendants that outlived the child, and were then killed


class Child:
    """A started program. Use it in a `with` block, so that it is stopped after an exception too."""

    def __init__(
        self,
        argv: Sequence[str],
        *,
        cwd: Path,
        env: Mapping[str, str],
        stdout: IO[bytes],
        stderr: IO[bytes],
        stdin: IO[bytes] | None = None,
        grace: float = 0.5,
        pass_fds: Sequence[int] = (),
        before_exec: Callable[[], object] | None = None,
    ) -> None:
        """`grace` is how many seconds it gets between SIGTERM and SIGKILL."""
        self.peak_memory = 0  # bytes, of its largest process, once it has ended
        self._mark = os.urandom(8).hex()
        self._older = strays.running_now()
        self._outputs = (stdout, stderr)
        self._grace = grace
        self._started = time.monotonic()
        self._left_running: int | None = None
        self._reaping = threading.Lock()
        try:
            with strays.starting() as leaders:
                self._process = subprocess.Popen(
                    argv,
                    cwd=cwd,
                    env={**env, strays.MARK: strays.marks(env, self._mark)},
                    stdin=stdin or subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=stderr,
                    start_new_session=True,
                    pass_fds=pass_fds,
                    preexec_fn=before_exec,
                )
                leaders.add(self.pid)
                _running.add(self)
        except (OSError, ValueError) as error:
            raise StartError(f"cannot start {argv[0]}: {getattr(error, 'strerror', error)}") from None

    def __enter__(self) -> "Child":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def pid(self) -> int:
        return self._process.pid

    def running(self) -> bool:
        with self._reaping:
            if self._process.returncode is None:
                try:
                    ended, status, usage = os.wait4(self.pid, os.WNOHANG)
                except ChildProcessError:  # SIGCHLD is ignored here
                    return self._process.poll() is None
                if ended:
                    self._process.returncode = os.waitstatus_to_exitcode(status)
                    self.peak_memory = usage.ru_maxrss * RSS_UNIT
        return self._process.returncode is None

    def wait(
        self, timeout: float, max_output: int | None = None, watch: Callable[[], None] = lambda: None
    ) -> Ended:
        """Until `timeout` seconds after the start, or until a stream passes `max_output` bytes.

        `watch` is called many times a second meanwhile.
        """
        timed_out = False
        while not timed_out and not self._exits_within(_WATCH_SECONDS):
            watch()
            strays.reap()
            if self.printed_over(max_output):
                self.kill()
            timed_out = time.monotonic() - self._started > timeout
        seconds = time.monotonic() - self._started
        left_running = self.stop()
        return Ended(
            self._process.returncode, seconds, timed_out, self.printed_over(max_output), left_running
        )

    def kill(self) -> None:
        """SIGKILL the group with no warning, as a power cut would."""
        self._signal(signal.SIGKILL)

    def stop(self) -> int:
        """End the child and all that it started. Returns how many descendants outlived it."""
        if self._left_running is None:
            was_running = self.running()
            if was_running:
                self._signal(signal.SIGTERM)
                while not self._exits_within(self._grace):
                    self.kill()
            swept = strays.sweep(self.pid, self._mark, self._older)
            self._left_running = 0 if was_running else swept
            _running.discard(self)
        return self._left_running

    def printed_over(self, limit: int | None) -> bool:
        return limit is not None and any(os.fstat(out.fileno()).st_size > limit for out in self._outputs)

    def _signal(self, number: int) -> None:
        if self._left_running is None:  # after the sweep, another process may have this id
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, number)

    def _exits_within(self, seconds: float) -> bool:
        if not self.running():
            return True
        if (handle := _handle_on(self.pid)) is None:
            deadline = time.monotonic() + seconds
            while self.running() and time.monotonic() < deadline:
                time.sleep(0.001)
        else:
            try:
                readable(handle, seconds)
            finally:
                os.close(handle)
        return not self.running()


def _handle_on(pid: int) -> int | None:
    """A descriptor that becomes readable when the process ends."""
    with suppress(AttributeError, OSError):  # a Python built without it, or a sandbox that refuses it
        return os.pidfd_open(pid) if USES_LINUX else None
    return None


def readable(descriptor: int, seconds: float) -> bool:
    watcher = select.poll()
    watcher.register(descriptor, select.POLLIN)
    return bool(watcher.poll(seconds * 1000))


def stop_all() -> None:
    for child in _running.copy():
        child.stop()


os.register_at_fork(after_in_child=_running.clear)
