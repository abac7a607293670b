"""Running commands under the supervisor, each with a log file of its own."""

import os
import re
import shutil
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

import attrs

from loopwalk.process import StartError
from loopwalk.process.git import plain_environment
from loopwalk.process.supervisor import SpawnRequest
from loopwalk.process.supervisor_client import run_supervised
from loopwalk.validate.repo import Repo

INSIDE = "LOOPWALK_VALIDATING"
MAX_LOG_BYTES = 256 * 2**20


@attrs.frozen
class CommandRun:
    log: Path
    timeout: float
    code: int = 0
    seconds: float = 0
    timed_out: bool = False
    overflowed: bool = False
    left_running: int = 0
    unstarted: str = ""
    missing: bool = False

    @property
    def finished(self) -> bool:
        """It ran and chose its own exit status."""
        return not (self.unstarted or self.timed_out or self.overflowed) and self.code >= 0

    @property
    def passed(self) -> bool:
        return self.finished and self.code == 0

    @property
    def ending(self) -> str:
        if self.timed_out:
            return f"timed out after {self.timeout:g} s"
        if self.overflowed:
            return f"printed more than {MAX_LOG_BYTES // 2**20} MiB"
        return self.unstarted or (f"exit status {self.code}" if self.code >= 0 else f"signal {-self.code}")


class Launcher:
    """Safe to use from many threads."""

    def __init__(self, repo: Repo, fresh_logs: bool) -> None:
        self._logs = repo.state / "logs"
        self._env = {**plain_environment(), INSIDE: str(repo.git_dir)}
        self._taken: set[str] = set()
        self._lock = threading.Lock()
        self._cancelled = threading.Event()
        if fresh_logs:
            shutil.rmtree(self._logs, ignore_errors=True)
        self._logs.mkdir(parents=True, exist_ok=True)

    def cancel(self) -> None:
        """End the running commands, and start no more."""
        self._cancelled.set()

    def run(
        self, label: str, argv: Sequence[str], cwd: Path, env: Mapping[str, str], timeout: float
    ) -> CommandRun:
        if self._cancelled.is_set():
            raise KeyboardInterrupt
        log = self._new_log(label)
        if not cwd.is_dir():
            return CommandRun(log, timeout, unstarted=f"the folder {cwd} does not exist; correct `cwd`")
        if not _exists(argv[0], cwd, env.get("PATH")):
            advice = "; give each argument as a string of its own in `run`" if " " in argv[0] else ""
            return CommandRun(
                log, timeout, unstarted=f"the program {argv[0]!r} is missing{advice}", missing=True
            )
        # make and others trust PWD, and an inherited one would lead them out of `cwd`.
        variables = {**self._env, "PWD": str(cwd), **env}
        request = SpawnRequest(
            [argv], cwd, variables, timeout, MAX_LOG_BYTES, self._logs, log=log, trusted=True
        )
        try:
            [finished] = run_supervised(request, self._cancelled.is_set)
        except StartError as error:
            return CommandRun(log, timeout, unstarted=str(error))
        return CommandRun(log, timeout, **finished.ended._asdict())

    def _new_log(self, label: str) -> Path:
        stem = name = re.sub(r"[^\w.-]+", "-", label, flags=re.ASCII).strip(".-")[:80].lower() or "check"
        with self._lock:
            number = 1
            while name in self._taken:
                number += 1
                name = f"{stem}-{number}"
            self._taken.add(name)
        (self._logs / f"{name}.log").touch()
        return self._logs / f"{name}.log"


def _exists(program: str, cwd: Path, search: str | None) -> bool:
    folders = [""] if "/" in program else (search or os.environ.get("PATH", os.defpath)).split(os.pathsep)
    return any(os.path.isfile(os.path.join(cwd, folder, program)) for folder in folders)
