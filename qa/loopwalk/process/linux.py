"""System calls that Python has no function for."""

import ctypes
import os

_LIBC = ctypes.CDLL(None, use_errno=True)
_LIBC.syscall.restype = ctypes.c_long
_NO_NEW_PRIVILEGES = 38


def syscall(number: int, *arguments: int | bytes | None) -> int:
    """Raises OSError."""
    given = (ctypes.c_long(value) if isinstance(value, int) else value for value in (number, *arguments))
    return _checked(_LIBC.syscall(*given))


def unshare(flags: int) -> None:
    _checked(_LIBC.unshare(flags))


def forgo_privileges() -> None:
    """For this thread and its children. A thread may restrict itself only after this."""
    _checked(_LIBC.prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0))))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(number := ctypes.get_errno(), os.strerror(number))
    return result
