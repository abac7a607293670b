"""Expected failures, each with the exit status that it maps to."""

import os
from collections.abc import Iterable
from enum import IntEnum


class Exit(IntEnum):
    PASSED = 0
    FAILED = 1
    BAD_INPUT = 2
    INCONCLUSIVE = 3
    INTERRUPTED = 130

    def once_delivered(self, delivered: bool) -> "Exit":
        """A pass whose report could not be written or posted is inconclusive."""
        return Exit.INCONCLUSIVE if self is Exit.PASSED and not delivered else self


class LoopwalkError(Exception):
    """A failure that is shown as its message alone, with no traceback."""

    status = Exit.INCONCLUSIVE


class InputError(LoopwalkError):
    """Something the user wrote is wrong. Each error names the file, the place and the fix."""

    status = Exit.BAD_INPUT

    def __init__(self, *errors: str) -> None:
        super().__init__(*errors)
        self.errors = errors

    @property
    def faults(self) -> tuple[str, ...]:
        """Another name for `errors`."""
        return self.errors

    def __str__(self) -> str:
        return "\n".join(self.errors)


class HarnessError(LoopwalkError):
    """loopwalk could not do its work. It says nothing about the engine."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """The end of an "unknown name" message: the nearest valid name, or else the choices."""
    from difflib import get_close_matches

    choices = sorted(set(valid))
    if nearest := get_close_matches(name, choices, n=1, cutoff=0.6):
        return f"did you mean {nearest[0]!r}?"
    if not choices:
        return "none is declared"
    return "choose from " + ", ".join(choices[:24]) + (", ..." if len(choices) > 24 else "")


def plugin_error(error: BaseException) -> str:
    """With the innermost file and line that is not a library's. LOOPWALK_DEBUG prints the whole traceback."""
    import traceback

    if os.environ.get("LOOPWALK_DEBUG"):
        traceback.print_exception(error)
    libraries = (os.path.dirname(__file__) + os.sep, os.path.dirname(os.__file__) + os.sep, "<")
    frames = traceback.extract_tb(error.__traceback__)
    # An installed plugin lies among the libraries, and is then the first code that is not the core's.
    own = [
        frame
        for frame in frames
        if not frame.filename.startswith(libraries) and "site-packages" not in frame.filename
    ]
    called = [frame for frame in frames if not frame.filename.startswith(libraries[0])]
    frame = own[-1] if own else next(iter(called), None)
    return f"{error!r} at {frame.filename}:{frame.lineno}" if frame else repr(error)
