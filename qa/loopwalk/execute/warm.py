"""Calls on a tool that stays loaded. They serve to search, and nothing is reported on their word alone."""

import re
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path

from loopwalk.errors import HarnessError
from loopwalk.execute.backend import Batch, Supervised
from loopwalk.execute.classify import Printed
from loopwalk.model.invocation import Invocation
from loopwalk.process import resident
from loopwalk.process.resident import NotWarm, ServerLost
from loopwalk.process.servers import Server, server_for
from loopwalk.process.supervisor_client import Supervisor
from loopwalk.process.system import USES_LINUX

_CHECKED_COMMANDS = 8  # the first call of each of these is checked
_SAMPLE = 128  # so are calls 1, 2, 4 and so on, and then one in this many
_FAIR_TRIAL = 12  # calls, before it is judged by how many it declines
_SHARE_OF_TIMEOUT = 1 / 4  # a call that hangs is made again, and should not cost twice
_MOST_BYTES = 16_000  # of input: it fits in a pipe, and is far from the limit on arguments
_UNSENDABLE = re.compile("[\0\ud800-\udfff]")


class WarmEngine:
    """A `Backend` with one server for each workspace. `run` raises NotWarm where a real call is needed."""

    def __init__(self, real: Supervised) -> None:
        self.off = ""  # why, if the tool's language has a server
        self.was_used = False
        self._real, self._lock = real, threading.Lock()
        self._supervisors: dict[Path, Supervisor] = {}
        self._checked: set[str] = set()
        self._answered = self._declined = self._lost = 0
        self._server: Server | None = None
        try:
            self._server = self._server_in("") if USES_LINUX else None
        except ValueError as error:
            self.off = str(error)

    @property
    def is_on(self) -> bool:
        return self._server is not None and not self.off

    @property
    def forks(self) -> bool:
        return bool(self._server and self._server.forks)

    @property
    def notice(self) -> str:
        return f"The warm engine is off: {self.off}"

    def takes(self, call: Invocation) -> bool:
        """A runtime reads some variables only as it starts, so a call with its own gets a real process."""
        if not self._server or self.off or call.fault or call.env:
            return False
        text = "".join(call.inputs)
        fits = call.stdin is None or self.forks
        return fits and not _UNSENDABLE.search(text) and len(text.encode()) < _MOST_BYTES

    def turn_off(self, why: str) -> None:
        self.off = self.off or why

    def is_due(self, command: str) -> bool:
        """Whether the call that was just answered is to be checked against a real process."""
        with self._lock:
            self._answered += 1
            is_first = command not in self._checked and len(self._checked) < _CHECKED_COMMANDS
            self._checked.add(command)
            return is_first or self._answered % _SAMPLE == 0 or _SAMPLE % self._answered == 0

    def run(self, workspace: Path, batch: Batch) -> list[Printed]:
        server, counter = self._server_in(workspace), self._real.counter
        counter.count_warm()
        self.was_used = True
        if server is None:
            raise NotWarm("its program has changed")
        request = self._real.request(workspace, batch, server.args)
        request = request._replace(timeout=request.timeout * _SHARE_OF_TIMEOUT)
        supervisor = self._supervisors.pop(workspace, None) or Supervisor(request)
        handler = partial(resident.call, (*server.argv, str(workspace)))
        try:
            answer = supervisor.ask(request, lambda: counter.interrupted, handler)
        except BaseException as error:
            supervisor.close()
            if not isinstance(error, HarnessError):
                raise
            answer = error
        else:
            self._supervisors[workspace] = supervisor
        if isinstance(answer, HarnessError):
            self._count_declined(answer)
            raise NotWarm(str(answer))
        return self._real.printed(workspace, batch, answer)

    def _count_declined(self, error: HarnessError) -> None:
        """Each costs a real call, and a lost server costs about as much again."""
        with self._lock:
            self._declined += 1
            self._lost += isinstance(error, ServerLost) or not isinstance(error, NotWarm)
            calls = max(self._answered + self._declined, _FAIR_TRIAL)
            if self._declined + self._lost > calls / 2:
                self.turn_off(f"too many calls needed a real process, the last because {error}")

    def _server_in(self, workspace: Path | str) -> Server | None:
        return server_for(self._real.engine.launch(workspace), self._real.engine.search_path)

    def close(self) -> None:
        """Only now is the servers' CPU time counted. A later call starts them again."""
        while self._supervisors:
            _, supervisor = self._supervisors.popitem()
            with suppress(HarnessError):
                supervisor.ask(supervisor.last._replace(argvs=[]), lambda: False, partial(resident.call, ()))
            supervisor.close()
