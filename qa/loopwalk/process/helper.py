"""Running a program that the harness itself needs, such as git or npm."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from loopwalk.errors import HarnessError
from loopwalk.process.child import Child, Ended
from loopwalk.process.containment import Blocked


class Output(NamedTuple):
    code: int
    stdout: bytes
    stderr: bytes
    blocked: tuple[Blocked, ...] = ()

    @property
    def text(self) -> str:
        return self.stdout.decode("utf-8", "replace").strip()

    @property
    def complaint(self) -> str:
        """The last lines that the program printed about a failure."""
        lines = (self.stderr or self.stdout).decode("utf-8", "replace").strip().splitlines()
        return "\n".join(lines[-8:]) or f"exit status {self.code}"


def run_helper(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    timeout: float = 60,
    max_output: int | None = None,
) -> Output:
    """Run to the end, in the caller's environment unless `env` is given."""
    with TemporaryFile() as feed, TemporaryFile() as out, TemporaryFile() as err:
        feed.write(stdin)
        feed.seek(0)
        environment = os.environ if env is None else env
        with Child(argv, cwd=cwd, env=environment, stdin=feed, stdout=out, stderr=err) as child:
            ended = child.wait(timeout, max_output)
        check_ending(argv[0], ended, timeout, max_output)
        out.seek(0)
        err.seek(0)
        return Output(ended.code, out.read(), err.read())


def check_ending(program: str, ended: Ended, timeout: float, max_output: int | None) -> None:
    if ended.timed_out:
        raise HarnessError(f"{program} did not finish within {timeout:g} s")
    if ended.overflowed:
        raise HarnessError(f"{program} printed more than {max_output:,} bytes")
