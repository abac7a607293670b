"""One call as a value. It is the key under which calls are shared, and what every renderer prints."""

import re
import shlex
from collections.abc import Iterable, Mapping
from typing import Literal

import attrs

from loopwalk.documents.convert import optional
from loopwalk.text import some

Argv = tuple[str, ...]
_ESCAPES = {"\\": "\\\\", "%": "%%", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_NEEDS_ESCAPE = re.compile(r"[\\%\x00-\x1f\x7f]|\A-")
_ROOT = re.compile(r"(?:~|\$TMPDIR)(?:/|\Z)")


@attrs.frozen
class KillOnChange:
    """An injected fault: the call gets SIGKILL as soon as one of these files or folders changes."""

    paths: tuple[str, ...]

    @property
    def description(self) -> str:
        return f"killed at the first change of {some(self.paths)}"


Failure = Literal["full-disk", "io-error", "no-permission", "short-write"]
_FAILURES = {
    "full-disk": "a full disk",
    "io-error": "an I/O error",
    "no-permission": "a refusal of permission",
    "short-write": "a short write",
}


@attrs.frozen
class AtPoint:
    """The call's writes are intercepted, and this is done just before the write point with that name."""

    action: Literal["watch", "kill", "pause", Failure]
    point: str = optional("")
    onward: bool = optional(False)  # a failure lasts to the end of the call

    @property
    def description(self) -> str:
        if not self.point:
            return "intercepted"
        if self.action in ("kill", "pause"):
            return f"{'killed' if self.action == 'kill' else 'paused'} before `{self.point}`"
        if self.action == "short-write" and self.onward:
            return f"with a short write at `{self.point}`, and a full disk from there on"
        return f"with {_FAILURES[self.action]} at `{self.point}`" + " and from there on" * self.onward


Fault = KillOnChange | AtPoint


def _pairs(env: Mapping[str, str] | Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    return tuple(sorted(dict(env).items())) if env else ()


def _argv(words: Iterable[str]) -> Argv:
    return tuple(words)


@attrs.frozen
class Invocation:
    argv: Argv = attrs.field(converter=_argv)
    env: tuple[tuple[str, str], ...] = attrs.field(default=(), converter=_pairs)  # added to the target's
    stdin: str | None = None
    cwd: str | None = None  # from the project; None for the project itself
    fault: Fault | None = None

    def with_argv(self, argv: Iterable[str]) -> "Invocation":
        return attrs.evolve(self, argv=argv)

    def with_env(self, more: Mapping[str, str]) -> "Invocation":
        return attrs.evolve(self, env={**dict(self.env), **more})

    def with_fault(self, fault: Fault | None) -> "Invocation":
        return attrs.evolve(self, fault=fault)

    @property
    def is_intercepted(self) -> bool:
        return isinstance(self.fault, AtPoint)

    @property
    def inputs(self) -> tuple[str, ...]:
        """Its arguments, and then its standard input if it has any."""
        return self.argv if self.stdin is None else (*self.argv, self.stdin)

    def shell(self, program: str = "") -> str:
        """A command line that makes this call from the project's folder, without its fault."""
        settings = [f"{name}={shlex.quote(value)}" for name, value in self.env if name.isidentifier()]
        if odd := [f"{name}={value}" for name, value in self.env if not name.isidentifier()]:
            settings.append(shlex.join(["env", *odd]))
        line = " ".join(filter(None, [*settings, shlex.join([*filter(None, [program]), *self.argv])]))
        if self.stdin is not None:
            line = f"printf {shlex.quote(_NEEDS_ESCAPE.sub(_escape, self.stdin))} | {line}"
        return line if self.cwd is None else f"(cd {_folder(self.cwd)} && {line})"


def _escape(found: re.Match[str]) -> str:
    return _ESCAPES.get(found[0], f"\\{ord(found[0]):03o}")


def _folder(cwd: str) -> str:
    """The shell must expand the name of the home or the scratch folder, and nothing else."""
    if root := _ROOT.match(cwd):
        return root[0].replace("$TMPDIR", '"$TMPDIR"') + (
            shlex.quote(rest) if (rest := cwd[root.end() :]) else ""
        )
    return shlex.quote(f"./{cwd}" if cwd.startswith("-") else cwd)
