"""Running programs that cannot be trusted to end, under supervisors that are started once and reused."""

import atexit
import os
import pickle
import socket
import sys
import threading
import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from loopwalk.errors import HarnessError
from loopwalk.process.child import Child, readable
from loopwalk.process.containment import Containment
from loopwalk.process.helper import Output, check_ending
from loopwalk.process.points import Injection, Interception
from loopwalk.process.supervisor import Finished, Handler, SpawnRequest, run_programs
from loopwalk.process.system import why_not_linux

SUPERVISOR_MEMORY = 16 * 2**20
_SLACK_SECONDS = 30
# With no `site` and our own path, it starts quickly and runs this very copy of loopwalk.
_SERVE = "import sys; sys.path[:] = sys.argv[1:]; from loopwalk.process.supervisor import serve; serve()"
_idle: list["Supervisor"] = []
_cpu = [0.0, 0.0]
_counting, _choosing = threading.Lock(), threading.Lock()


def run_supervised(request: SpawnRequest, cancelled: Callable[[], bool] = lambda: False) -> list[Finished]:
    """Nothing that the request started is still running when this returns or raises."""
    supervisor = _borrow(request)
    try:
        answer = supervisor.ask(request, cancelled, _handler_for(request))
    except BaseException:
        supervisor.close()
        raise
    with _choosing:
        _idle.append(supervisor)
    if isinstance(answer, HarnessError):
        raise answer
    return answer


def _handler_for(request: SpawnRequest) -> Handler:
    if request.interception is None:
        return run_programs
    from loopwalk.process.turns import run_in_turns  # it needs Linux

    return run_in_turns


def run_contained(
    argv: Sequence[str],
    cwd: Path,
    env: dict[str, str],
    timeout: float,
    max_output: int,
    containment: Containment | None,
) -> Output:
    """Like `run_helper`, for a program that calls the engine outside any walk."""
    [done] = run_supervised(SpawnRequest([argv], cwd, env, timeout, max_output, cwd, containment=containment))
    check_ending(argv[0], done.ended, timeout, max_output)
    return Output(done.ended.code, done.stdout, done.stderr, done.blocked)


def cpu_spent() -> tuple[float, float]:
    """CPU seconds of supervised programs, and of supervisors. RUSAGE_CHILDREN counts both only at exit."""
    return _cpu[0], _cpu[1]


class Supervisor:
    def __init__(self, request: SpawnRequest) -> None:
        self.last = request
        self._channel, theirs = socket.socketpair()
        self._replies = self._channel.makefile("rb")
        argv = [sys.executable, "-S", "-P", "-c", _SERVE, *map(os.path.abspath, sys.path)]
        with theirs, theirs.makefile("rb") as feed, open(os.devnull, "wb") as void:
            self.child = Child(
                argv, cwd=Path("/"), env=os.environ, stdin=feed, stdout=void, stderr=void, grace=10
            )

    def ask(
        self, request: SpawnRequest, cancelled: Callable[[], bool], run: Handler = run_programs
    ) -> list[Finished] | HarnessError:
        self.last = request
        deadline = time.monotonic() + request.timeout + _SLACK_SECONDS + len(request.argvs)
        try:
            self._channel.sendall(pickle.dumps((run, request)))
            while not readable(self._channel.fileno(), 0.1):
                if cancelled() or time.monotonic() > deadline:
                    raise EOFError
            reply: tuple[list[Finished] | HarnessError, float, float] = pickle.load(self._replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            program = next((argv[0] for argv in request.argvs), "a program")
            raise HarnessError(f"lost track of {program}: its supervisor was stopped") from None
        answer, children, own = reply
        with _counting:
            _cpu[:] = _cpu[0] + children, _cpu[1] + own
        return answer

    def disconnect(self) -> None:
        self._replies.close()
        self._channel.close()

    def close(self) -> None:
        self.disconnect()
        self.child.stop()


def _borrow(request: SpawnRequest) -> Supervisor:
    """Best is one that has just served the same workspace, since its sandbox is ready."""
    while True:
        with _choosing:
            fitting = [idle for idle in reversed(_idle) if idle.last.is_offline == request.is_offline]
            if not fitting:
                break
            supervisor = max(fitting, key=lambda idle: idle.last.containment == request.containment)
            _idle.remove(supervisor)
        if supervisor.child.running():
            return supervisor
        supervisor.close()
    return Supervisor(request)


@cache
def why_not_contained(*, network: bool = False) -> str:
    """Empty if this machine can contain a program."""
    if why := why_not_linux("containment"):
        return why
    try:
        run_supervised(
            SpawnRequest([], Path("/"), {}, 10, 0, Path("/"), containment=Containment((), network))
        )
    except HarnessError as error:
        return str(error)
    return ""


@cache
def why_not_intercepted() -> str:
    """Empty if this machine can stop a program at each of its writes."""
    if why := why_not_linux("it"):
        return why
    nowhere, program = Path("/"), [sys.executable, "-I", "-S", "-c", ""]
    interception = Interception(os.devnull, (Injection(),))
    try:
        run_supervised(SpawnRequest([program], nowhere, {}, 30, 0, nowhere, interception=interception))
    except HarnessError as error:
        return str(error)
    return ""


@atexit.register
def _dismiss() -> None:
    for supervisor in _idle:
        supervisor.disconnect()
    while _idle:
        _idle.pop().close()


def _forget() -> None:
    global _counting, _choosing
    _counting, _choosing = threading.Lock(), threading.Lock()
    while _idle:
        _idle.pop().disconnect()


os.register_at_fork(after_in_child=_forget)
