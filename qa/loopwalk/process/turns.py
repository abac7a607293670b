"""Running one intercepted program, or two that take turns.

The first runs until its pause, and then the second until its own. From there each runs until it ends or waits
for the other.
"""

import os
import select
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import cycle

from loopwalk.process import strays
from loopwalk.process.child import Child
from loopwalk.process.intercepted import Intercepted
from loopwalk.process.sandbox import leave_network
from loopwalk.process.supervisor import (
    Finished,
    SpawnRequest,
    feed_of,
    marked,
    nothing_to_read,
    output_file,
    printed_to,
    restrict,
)

_WATCH_MS = 20
_MOST_TURNS = 32  # after these, they wait for each other, and their own time limits must settle it
_MOST_IDLE = 0.1  # as a share of the time limit


def run_in_turns(request: SpawnRequest) -> list[Finished]:
    assert request.interception
    if request.is_offline:
        leave_network()
    programs = [
        Intercepted(request.interception, injection, request.containment)
        for injection in request.interception.injections
    ]
    with ExitStack() as stack:
        restrict(stack)
        spools = [[stack.enter_context(output_file(request)) for _ in range(2)] for _ in programs]
        stdins, turns = request.stdins or [None] * len(programs), _Turns(request, stack)
        for program, argv, (out, err), stdin in zip(programs, request.argvs, spools, stdins, strict=True):
            feed = feed_of(stdin, stack) or nothing_to_read()
            env = marked(request.env)
            turns.add(
                program, partial(Child, argv, cwd=request.cwd, env=env, stdout=out, stderr=err, stdin=feed)
            )
        turns.finish()
        endings = [program.child.wait(request.timeout, request.max_output) for program in programs]
        blocked = tuple(blocked for program in programs for blocked in program.blocked)
        return [
            Finished(
                ended,
                printed_to(out, request),
                printed_to(err, request),
                program.child.peak_memory,
                blocked,
                program.observed(),
            )
            for ended, (out, err), program in zip(endings, spools, programs, strict=True)
        ]


class _Turns:
    def __init__(self, request: SpawnRequest, stack: ExitStack) -> None:
        self._request, self._stack = request, stack
        self._deadline = time.monotonic() + request.timeout
        self._started: list[Intercepted] = []
        self._running: dict[int, Intercepted] = {}  # by the descriptor that tells of its end
        self._events = select.poll()
        self._events.register(0, select.POLLIN)

    def add(self, program: Intercepted, spawn: Callable[[], Child]) -> None:
        for rival in self._running.values():
            program.rival, rival.rival = rival, program
        program.start(spawn, self._stack)
        self._started.append(program)
        self._events.register(program.listener, select.POLLIN)
        if program.child.running():
            self._stack.callback(os.close, end := os.pidfd_open(program.child.pid))
            self._events.register(end, select.POLLIN)
            self._running[end] = program
        self._serve([program])

    def finish(self) -> None:
        for _, program in zip(range(_MOST_TURNS), cycle(self._started)):
            if program in self._running.values():
                program.resume()
                self._serve([program])
        for program in self._started:
            program.rival = None
            program.resume()
        self._serve(self._started)

    def _serve(self, programs: Sequence[Intercepted]) -> None:
        """Until each has ended or given up its turn."""
        listeners, now = {program.listener: program for program in self._started}, time.monotonic()
        watched = progressed = now
        first, points = programs[0], len(programs[0].points)
        while now < self._deadline and any(p.has_turn and p in programs for p in self._running.values()):
            for descriptor, event in self._events.poll(_WATCH_MS):
                if descriptor == 0:  # nothing is sent during a request, so this is the end of the stream
                    raise EOFError
                if descriptor in listeners and event & select.POLLIN:
                    listeners[descriptor].serve()
                else:
                    self._ended(descriptor)
            now = time.monotonic()
            if (now - watched) * 1000 > _WATCH_MS:
                watched = now
                self._watch()
            if points < (points := len(first.points)):
                progressed = now
            # It may wait in a way that no stopped call shows, such as by a timer and a look at a file.
            if first.rival and first.rival.claims and now - progressed > self._request.timeout * _MOST_IDLE:
                return

    def _ended(self, descriptor: int) -> None:
        self._events.unregister(descriptor)
        if (program := self._running.pop(descriptor, None)) and program.rival:
            program.rival.rival = None

    def _watch(self) -> None:
        strays.reap()
        for program in self._running.values():
            if program.child.printed_over(self._request.max_output):
                program.child.kill()
