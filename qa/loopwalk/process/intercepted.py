"""One program whose writes are stopped, and then let go, failed, paused or met with a kill."""

import os
import threading
from collections import Counter, deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from queue import SimpleQueue

from loopwalk.process import attempts, seccomp
from loopwalk.process.attempts import Attempt
from loopwalk.process.child import Child, readable
from loopwalk.process.containment import Blocked, Containment
from loopwalk.process.points import Injection, Interception, Observed, Point
from loopwalk.process.recorder import Recorder
from loopwalk.process.sandbox import refusal, restrict_thread
from loopwalk.process.seccomp import Stop
from loopwalk.process.syscalls import BY_NAME, SYSCALLS

_SLEEPS_OF_WAITING = 3  # with no point between them


class Intercepted:
    """Its stops are served only by `serve`. When it is not its turn, those at points are kept waiting."""

    def __init__(
        self, interception: Interception, injection: Injection, containment: Containment | None
    ) -> None:
        self._root, self._injection, self._containment = interception.root, injection, containment
        self._recorder = Recorder(self._root) if interception.keeps_files else None
        self._namer, self.points = attempts.Namer(), list[Point]()
        self._kept = deque[Stop]()
        self._mapped: set[str] = set()
        self._threads: set[int] = set()  # that have had a point
        self._refused = Counter[str]()  # by path, in this turn
        self._sleeps = 0
        self._pausing: tuple[Stop, Attempt] | None = None
        self._is_killed = self._struck = self._waited = False
        self.blocked: dict[Blocked, None] = {}
        self.claims: set[str] = set()  # what it has made or locked, and so may keep others from
        self.rival: Intercepted | None = None  # with none, it never waits
        self.has_turn = False

    def start(self, spawn: Callable[[], Child], stack: ExitStack) -> None:
        """From a thread of its own, since a filter cannot be taken off again."""
        results = SimpleQueue[int | Child | BaseException]()

        def run() -> None:
            try:
                results.put(restrict_thread(self._containment, everything=True))
                results.put(spawn())
            except BaseException as error:
                results.put(error)

        (thread := threading.Thread(target=run, daemon=True)).start()
        if not isinstance(listener := results.get(), int):
            raise listener if isinstance(listener, BaseException) else TypeError
        self.listener = listener
        stack.callback(os.close, listener)
        # A child that cannot start says so with a write, which is stopped too.
        while thread.is_alive():
            if readable(listener, 0):
                self.serve()
            thread.join(0.01)
        if not isinstance(child := results.get(), Child):
            raise child if isinstance(child, BaseException) else TypeError
        self.child = stack.enter_context(child)
        self.resume()

    def serve(self) -> None:
        if stop := seccomp.receive(self.listener):
            self._route(stop)

    def resume(self) -> None:
        self.has_turn, self._sleeps = True, 0
        self._refused.clear()
        if (pausing := self._pausing) and self._must_wait(*pausing):
            self.has_turn, self._waited = False, True
        elif pausing:
            self._pausing = None
            self._let_go(*pausing)
        while self._kept and self.has_turn:
            self._route(self._kept.popleft())

    def observed(self) -> Observed:
        changes = self._recorder.at_end() if self._recorder else ()
        return Observed(self.points, self._struck, self._waited, changes, sorted(self._mapped))

    def _route(self, stop: Stop) -> None:
        if self._is_killed:
            return
        containment = self._containment if stop.name in BY_NAME else None
        if containment and (error := refusal(stop, containment, self.blocked)):
            seccomp.answer(self.listener, stop, error)
            return
        does, attempt = SYSCALLS[stop.name].does, None
        with suppress(OSError):  # it will fail by itself, or its process has gone
            if does == "map":
                self._mapped.add(attempts.opened_file(stop, self._root))
            else:
                attempt = attempts.attempt_of(stop, self._root)
        if attempt and not self.has_turn:
            self._kept.append(stop)
        elif self._must_wait(stop, attempt) if attempt else does == "sleep" and self._polls(stop):
            self._kept.appendleft(stop)
            self.has_turn, self._waited = False, True
        elif attempt:
            self._at_point(stop, attempt)
        else:
            seccomp.answer(self.listener, stop)

    def _must_wait(self, stop: Stop, attempt: Attempt) -> bool:
        """A call that fails at once may be the tool's way to refuse, so only a second one is waiting."""
        if not (self.rival and attempt.path in self.rival.claims):
            return False
        if not (
            attempts.meets_a_lock(stop) if attempt.does == "lock" else attempt.exclusive and attempt.exists
        ):
            return False
        self._refused[attempt.path] += 1
        return attempts.waits_for_lock(stop) or self._refused[attempt.path] > 1

    def _polls(self, stop: Stop) -> bool:
        """A runtime's own threads sleep all the time, and do not count."""
        if not (self.has_turn and self.rival and self.rival.claims):
            return False
        with suppress(OSError):
            self._sleeps += stop.pid in self._threads or stop.pid == attempts.process_of(stop)
        return self._sleeps >= _SLEEPS_OF_WAITING

    def _at_point(self, stop: Stop, attempt: Attempt) -> None:
        self.points.append(point := self._namer.point(attempt))
        self._threads.add(stop.pid)
        self._sleeps = 0
        if self._recorder:
            self._recorder.at(stop.pid, point)
        name, does, error, onward = self._injection
        if point.name != name:
            self._let_go(stop, attempt, error if self._struck and attempt.does in onward else 0)
            return
        self._struck = True
        if does == "kill":
            self._is_killed = True
            self.child.kill()
        elif does == "pause":
            self._pausing, self.has_turn = (stop, attempt), False
        elif does == "fail":
            self._let_go(stop, attempt, error)
        else:
            self._struck = bool(written := attempts.write_half(stop))
            seccomp.answer(self.listener, stop, value=written)

    def _let_go(self, stop: Stop, attempt: Attempt, error: int = 0) -> None:
        if attempt.exclusive and attempt.exists:  # the kernel would tell it that first
            error = 0
        elif attempt.does == "lock" or not attempt.exists:
            self.claims.add(attempt.path)
        seccomp.answer(self.listener, stop, error)
