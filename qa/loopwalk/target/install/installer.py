"""Running an installer, and passing on its own words when it fails."""

import os
from collections.abc import Iterable
from pathlib import Path
from tempfile import gettempdir

from loopwalk.errors import HarnessError, InputError
from loopwalk.process import Output, StartError
from loopwalk.process.supervisor import SpawnRequest
from loopwalk.process.supervisor_client import run_supervised
from loopwalk.text import one_line

_SECONDS = 900
_MAX_LOG_BYTES = 64 * 2**20
_SHOWN_LINES, _SHOWN_CHARS = 24, 400
_WITHOUT_REGISTRY = "To do without the registry, name an exact release that is installed, or give --engine."


class Refused(Exception):
    """An installer failed. With `bad_input`, the registry answered and the request is what must change."""

    def __init__(self, said: Iterable[str], *, bad_input: bool = False, advice: str = "") -> None:
        lines = [one_line(line.rstrip(), _SHOWN_CHARS) for line in said if line.strip()]
        if len(lines) > _SHOWN_LINES:
            lines[_SHOWN_LINES // 2 : -_SHOWN_LINES // 2] = ["..."]
        super().__init__("\n".join(f"    {line}" for line in lines))
        self.bad_input, self.advice = bad_input, advice

    def as_error(self, failed: str) -> HarnessError | InputError:
        advice = self.advice or ("" if self.bad_input else _WITHOUT_REGISTRY)
        message = f"{failed}. The installer said:\n{self}\n{advice}".rstrip()
        return InputError(message) if self.bad_input else HarnessError(message)


def run_installer(argv: list[str], cwd: Path, env: dict[str, str] | None = None) -> Output:
    """Raises Refused, with its last words, if it fails."""
    if (output := try_installer(argv, cwd, env)).code:
        raise Refused(output.complaint.splitlines())
    return output


def try_installer(argv: list[str], cwd: Path, env: dict[str, str] | None = None) -> Output:
    """Supervised, so that no installer goes on writing once loopwalk is killed."""
    request = SpawnRequest([argv], cwd, env or dict(os.environ), _SECONDS, _MAX_LOG_BYTES, Path(gettempdir()))
    try:
        [done] = run_supervised(request)
    except StartError as error:
        raise HarnessError(f"{error}. Install it, or give a local build with --engine.") from None
    if done.ended.timed_out:
        raise HarnessError(f"{argv[0]} did not finish within {_SECONDS} s. {_WITHOUT_REGISTRY}")
    return Output(done.ended.code, done.stdout, done.stderr)


def lines_of(printed: bytes) -> list[str]:
    return printed.decode(errors="replace").splitlines()
