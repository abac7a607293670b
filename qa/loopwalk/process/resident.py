"""What a supervisor does for a warm engine: it keeps one server running, and passes it each call."""

import atexit
import json
import os
import socket
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from loopwalk.errors import HarnessError
from loopwalk.process import strays
from loopwalk.process.child import Child, Ended, readable
from loopwalk.process.supervisor import (
    Finished,
    SpawnRequest,
    marked,
    output_file,
    printed_to,
    restrict,
    sandbox_of,
)

_WATCH_SECONDS = 0.02
_MOST_GROWTH = 512 * 2**20  # of a server's memory, since its first call
_HARMLESS = ("pipe:", "anon_inode:[", "/dev/", "/memfd:")  # runtimes open these for themselves, once
_PAGE = os.sysconf("SC_PAGE_SIZE")
_OWN_FILES = os.fsencode(Path(__file__).with_name("servers"))
_residents: list["_Resident"] = []  # at most one


class NotWarm(HarnessError):
    """Only a real process can tell what this call does. The text says why."""


class ServerLost(NotWarm):
    """And the server must be started again."""


def call(server: Sequence[str], request: SpawnRequest) -> list[Finished]:
    """The request has the arguments of one call. With none, the server is stopped."""
    if _residents and not (request.argvs and _residents[0].sandbox is sandbox_of(request)):
        _residents.pop().close()  # a workspace that was made anew has another sandbox
    if not request.argvs:
        return []
    resident = _residents.pop() if _residents else _Resident(server, request)
    try:
        reply = resident.ask(request)
    except BaseException:
        resident.close()
        raise
    _residents.append(resident)
    if isinstance(reply, str):
        raise NotWarm(reply)
    return [reply]


@atexit.register
def _stop() -> None:
    while _residents:
        _residents.pop().close()


class _Resident:
    def __init__(self, server: Sequence[str], request: SpawnRequest) -> None:
        self.sandbox = sandbox_of(request)
        with ExitStack() as stack:
            restrict(stack)
            self._outputs = out, err = [stack.enter_context(output_file(request)) for _ in range(2)]
            self._channel, theirs = map(stack.enter_context, socket.socketpair())
            nothing, env = stack.enter_context(open(os.devnull, "rb")), marked(request.env)
            argv, kept = [*server, str(theirs.fileno())], [theirs.fileno()]

            def spawn() -> Child:
                return Child(
                    argv, cwd=request.cwd, env=env, stdin=nothing, stdout=out, stderr=err, pass_fds=kept
                )

            self._child = stack.enter_context(self.sandbox.start(spawn) if self.sandbox else spawn())
            stack.callback(self._child.kill)
            theirs.close()
            self._stack = stack.pop_all()
        self._descriptors = {str(kept[0])}
        self._first_memory = 0

    def ask(self, request: SpawnRequest) -> Finished | str:
        """The result, or why the server declined. Raises ServerLost."""
        [args], [stdin], started = request.argvs, request.stdins, time.monotonic()
        for output in self._outputs:
            output.truncate(0)
        text = None if stdin is None else stdin.decode("latin-1")
        with suppress(ConnectionError):
            line = json.dumps({"args": args, "cwd": str(request.cwd), "stdin": text})
            self._channel.sendall(f"{line}\n".encode())
        reply = self._receive(request, started + request.timeout)
        if "lost" in reply:
            raise ServerLost(reply["lost"])
        memory = self._check_for_leaks()
        blocked = self.sandbox.take_blocked() if self.sandbox else ()
        stdout, stderr = (printed_to(output, request) for output in self._outputs)
        if "declined" in reply:
            return str(reply["declined"])
        if _OWN_FILES in stdout or _OWN_FILES in stderr:
            return "it printed a stack trace"
        ended = Ended(reply["code"], time.monotonic() - started, False, False, 0)
        return Finished(ended, stdout, stderr, memory, blocked)

    def _receive(self, request: SpawnRequest, deadline: float) -> dict[str, Any]:
        while True:
            has_replied = readable(self._channel.fileno(), _WATCH_SECONDS)
            if self._child.printed_over(request.max_output):
                raise ServerLost("it printed too much")
            if has_replied or not self._child.running():
                with suppress(OSError, ValueError):
                    return dict(json.loads(self._channel.recv(4096, socket.MSG_DONTWAIT)))
                raise ServerLost("it ended its own process")
            if readable(0, 0):  # loopwalk has hung up
                raise EOFError
            if time.monotonic() > deadline:
                raise ServerLost("it took too long")
            strays.reap()

    def _check_for_leaks(self) -> int:
        """The end of a real process would have released all this. Gives the server's memory in bytes."""
        process = f"/proc/{self._child.pid}"
        strays.reap()
        try:
            if _children("/proc/self") != {self._child.pid} or _children(process):
                raise ServerLost("it left a process running")
            new = set(os.listdir(f"{process}/fd")) - self._descriptors
            if not all(os.readlink(f"{process}/fd/{name}").startswith(_HARMLESS) for name in new):
                raise ServerLost("it left a file or a socket open")
            memory = int(Path(process, "statm").read_bytes().split()[1]) * _PAGE
        except OSError as error:
            raise ServerLost(f"{error.filename} cannot be read") from None
        self._descriptors |= new
        self._first_memory = self._first_memory or memory
        if memory > self._first_memory + _MOST_GROWTH:
            raise ServerLost("it took too much memory")
        return memory

    def close(self) -> None:
        self._stack.close()


def _children(process: str) -> set[int]:
    found: set[int] = set()
    for thread in os.listdir(f"{process}/task"):
        with suppress(FileNotFoundError), open(f"{process}/task/{thread}/children", "rb") as stream:
            found.update(map(int, stream.read().split()))
    return found
