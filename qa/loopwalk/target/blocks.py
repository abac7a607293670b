"""What it means that containment blocked something, and what the user can do about it."""

import json
import os
import re
from collections.abc import Iterable

from loopwalk.errors import HarnessError
from loopwalk.model.globs import matches
from loopwalk.process.containment import DNS_PORT, Blocked

NETWORK = "network"
NOT_ASKED_FOR = "Calls run with your own rights. To contain them, set `contain = true` in target.toml."
NOT_AVAILABLE = "Calls run with your own rights: this machine cannot contain them, as {}."
# Runtimes and the C library try these by themselves, and do without them.
_HARMLESS = (
    "/**/__pycache__",
    "/tmp/hsperfdata_*",
    "/run/nscd",
    "/var/run/nscd",
    "/run/systemd",
    "/dev/log",
    "/proc/*/coredump_filter",
)


class NotJudged(HarnessError):
    """The call did not get to do its work, so it shows nothing about the engine."""

    blocking = False  # it makes the run inconclusive, even in a call that loopwalk made up

    def __init__(self, command: str, why: str) -> None:
        super().__init__(f"`{command}` was not judged. {why}")
        self.command = command


class BlockedError(NotJudged):
    def __init__(self, command: str, blocked: Blocked, why: str = "") -> None:
        super().__init__(command, why or advice(blocked))
        self.blocked = blocked


class FailedAfterBlock(BlockedError):
    """The target calls the block harmless, so this may as well be a defect."""

    blocking = True

    def __init__(self, command: str, where: str) -> None:
        blocked = Blocked("write" if where.startswith("/") else "connection", where)
        why = (
            f"It failed after containment blocked {attempt(blocked)}, which `may_block` lists. "
            "To tell whether that was the cause, turn the attempt off with `env` or `command`, "
            f"or allow it with {_setting(blocked)}."
        )
        super().__init__(command, blocked, why)


def noticeable(blocked: Iterable[Blocked]) -> list[Blocked]:
    return [attempt for attempt in blocked if not is_listed(attempt, _HARMLESS)]


def is_listed(blocked: Blocked, globs: Iterable[str]) -> bool:
    if blocked.what == "connection":
        return NETWORK in globs
    return matches([glob for glob in globs if glob != NETWORK], blocked.where.lstrip("/"))


def attempt(blocked: Blocked) -> str:
    if blocked.what != "connection":
        verb = "write to" if blocked.what == "write" else "connection to"
        return f"a {verb} {blocked.where}, outside the workspace"
    is_look_up = blocked.where.endswith(f":{DNS_PORT}")
    return f"a {'look-up of a host name at' if is_look_up else 'connection to'} {blocked.where}"


def advice(blocked: Blocked, arguments: Iterable[str] = ()) -> str:
    allow = f"allow it with {_setting(blocked)}"
    if blocked.what == "connection":
        fix = f'In target.toml, {allow}. If the engine does without it, set `may_block = ["{NETWORK}"]`'
    elif given := _naming(blocked.where, arguments):
        # A relative path leads to another temporary folder in each run, so no setting can allow it.
        fix = f"The call was given {given}. Use a path in the workspace, in its step or its type's `examples`"
        fix += f", or {allow}" if os.path.isabs(given) else ""
    else:
        fix = (
            "In target.toml, redirect it to {home} or {project} with `env` or `command`. "
            f"If it may change the real files there, {allow}. "
            "If the engine does without it, list it in `may_block`"
        )
    return f"Containment blocked {attempt(blocked)}. {fix}."


def allowing(blocked: Blocked) -> str:
    """To make, replace or remove a file, a program must write to its folder. Nobody should allow all of /."""
    folder = os.path.dirname(blocked.where)
    return blocked.where if blocked.what == "socket" or folder == "/" else folder


def _setting(blocked: Blocked) -> str:
    if blocked.what == "connection":
        return "`network = true`"
    return f"`writable = [{json.dumps(allowing(blocked), ensure_ascii=False)}]`"


def _naming(path: str, arguments: Iterable[str]) -> str | None:
    """The argument that leads out of the workspace to that path, or to a folder above it."""
    for given in (word.rpartition("=")[2] for word in arguments):
        tail = re.sub(r"^(\.\./)+", "/", os.path.normpath(given))
        if tail.startswith("/") and f"{tail}/" in f"{path}/":
            return given
    return None
