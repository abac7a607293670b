"""One child: its own process group, output in files, a time limit, and nothing left behind."""

import os
import select
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from loopwalk.errors import HarnessError
from loopwalk.process import strays

_GRACE_SECONDS = 0.5
_WATCH_SECONDS = 0.05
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
    """A started program. Use it in a `with` block, so that an exception still sweeps it."""

    def __init__(
        self,
        argv: Sequence[str],
        *,
        cwd: Path,
        env: Mapping[str, str],
        stdout: IO[bytes],
        stderr: IO[bytes],
        stdin: IO[bytes] | None = None,
    ) -> None:
        self._mark = os.urandom(8).hex()
        self._outputs = (stdout, stderr)
        self._started = time.monotonic()
        self._left_running: int | None = None
        try:
            self._process = subprocess.Popen(
                argv,
                cwd=cwd,
                env={**env, strays.MARK: strays.marks(env, self._mark)},
                stdin=stdin or subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise StartError(f"cannot start {argv[0]}: {getattr(error, 'strerror', error)}") from None
        _running.add(self)

    def __enter__(self) -> "Child":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def pid(self) -> int:
        return self._process.pid

    def running(self) -> bool:
        return self._process.poll() is None

    def wait(self, timeout: float, max_output: int | None = None) -> Ended:
        """Wait until `timeout` seconds after the start, or until a stream passes `max_output` bytes."""
        timed_out = overflowed = False
        while not self._exits_within(_WATCH_SECONDS) and not (timed_out or overflowed):
            timed_out = time.monotonic() - self._started > timeout
            overflowed = self._printed_over(max_output)
        seconds = time.monotonic() - self._started
        left_running = self.stop()
        overflowed = self._printed_over(max_output)
        return Ended(self._process.returncode, seconds, timed_out, overflowed, left_running)

    def kill(self) -> None:
        """SIGKILL the group with no warning, as a power cut would."""
        self._signal(signal.SIGKILL)

    def stop(self) -> int:
        """End the child and all that it started. Returns how many descendants outlived it."""
        if self._left_running is None:
            was_running = self.running()
            if was_running:
                self._signal(signal.SIGTERM)
                if not self._exits_within(_GRACE_SECONDS):
                    self.kill()
                    self._process.wait()
            others = {child.pid for child in _running.copy() if child is not self}
            swept = strays.sweep(self.pid, self._mark, spare=others)
            self._left_running = 0 if was_running else swept
            _running.discard(self)
        return self._left_running

    def _printed_over(self, limit: int | None) -> bool:
        return limit is not None and any(os.fstat(out.fileno()).st_size > limit for out in self._outputs)

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, number)

    def _exits_within(self, seconds: float) -> bool:
        if not self.running():
            return True
        # Popen.wait polls with growing sleeps; a pidfd wakes at once.
        try:
            handle = os.pidfd_open(self.pid)
        except (AttributeError, OSError):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(seconds)
        else:
            try:
                watcher = select.poll()
                watcher.register(handle, select.POLLIN)
                watcher.poll(seconds * 1000)
            finally:
                os.close(handle)
        return not self.running()


def stop_all() -> None:
    for child in _running.copy():
        child.stop()


os.register_at_fork(after_in_child=_running.clear)
