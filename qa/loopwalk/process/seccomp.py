"""Stopping the system calls of a thread and its children until a listener lets them go on."""

import ctypes
import errno
import fcntl
import os
import select
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from loopwalk.process.linux import syscall
from loopwalk.process.syscalls import BY_NAME, SYSCALLS, Syscall

# For each machine: its AUDIT_ARCH, and the number of `seccomp`.
_MACHINES = {"x86_64": (0xC000003E, 317), "aarch64": (0xC00000B7, 277)}
_SET_FILTER, _NEW_LISTENER, _WAIT_KILLABLE = 1, 1 << 3, 1 << 5
_RECEIVE, _SEND, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40082104
_CONTINUE = _WAKE_ON_THIS_CORE = 1
_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_ALLOW, _NOTIFY, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16  # offsets in `struct seccomp_data`
_IO_URING_SETUP = 425
_NOTICE = struct.Struct("=QIIiIQ6Q")
_LONGEST_PATH = 4096

Instruction = tuple[int, int, int, int]


class Stop(NamedTuple):
    """A system call that waits."""

    pid: int  # of its thread
    name: str
    arguments: tuple[int, ...]
    key: int

    def memory(self, address: int, size: int) -> bytes:
        """Raises OSError."""
        memory = os.open(f"/proc/{self.pid}/mem", os.O_RDONLY)
        try:
            return os.pread(memory, size, address)
        except OverflowError:
            raise OSError(errno.EFAULT, "bad address") from None
        finally:
            os.close(memory)

    def text(self, address: int) -> str:
        return os.fsdecode(self.memory(address, _LONGEST_PATH).partition(b"\0")[0])


def intercept(*, everything: bool = False) -> int:
    """Filter this thread, and give the listener's descriptor. Raises OSError.

    Without `everything`, only the calls that name a file or an address are stopped.
    """
    if (machine := os.uname().machine) not in _MACHINES:
        raise OSError(errno.ENOSYS, f"the system calls of {machine} are not known")
    code = filter_for(machine, everything)
    held = ctypes.create_string_buffer(code, len(code))
    program = struct.pack("HP", len(code) // 8, ctypes.addressof(held))
    listener = syscall(_MACHINES[machine][1], _SET_FILTER, _NEW_LISTENER | _WAIT_KILLABLE, program)
    with suppress(OSError):  # only faster, and only from Linux 6.6
        fcntl.ioctl(listener, _SET_FLAGS, _WAKE_ON_THIS_CORE)
    return listener


def receive(listener: int) -> Stop | None:
    """None if the caller was killed meanwhile."""
    try:
        fcntl.ioctl(listener, _RECEIVE, notice := bytearray(_NOTICE.size))
    except FileNotFoundError:
        return None
    key, pid, _, number, _, _, *arguments = _NOTICE.unpack(notice)
    return Stop(pid, _names()[number], tuple(arguments), key)


def answer(listener: int, stop: Stop, error: int = 0, value: int = 0) -> None:
    """Make it give an error or a value. With neither, it goes on."""
    reply = struct.pack("=QqiI", stop.key, value, -error, 0 if error or value else _CONTINUE)
    with suppress(FileNotFoundError):
        fcntl.ioctl(listener, _SEND, reply)


def listen(listener: int, decide: Callable[[Stop], int]) -> None:
    """Until nothing has the filter any more. `decide` gives an error number, or 0 to go on."""
    waiting = select.poll()
    waiting.register(listener, select.POLLIN)
    try:
        while waiting.poll()[0][1] & select.POLLIN:
            if stop := receive(listener):
                answer(listener, stop, decide(stop))
    finally:
        os.close(listener)


@cache
def _names() -> dict[int, str]:
    return {getattr(call, os.uname().machine): name for name, call in SYSCALLS.items()}


@cache
def filter_for(machine: str, everything: bool) -> bytes:
    calls = (SYSCALLS if everything else BY_NAME).values()
    return b"".join(struct.pack("=HBBI", *instruction) for instruction in _program(machine, calls))


def _program(machine: str, calls: Iterable[Syscall]) -> Iterator[Instruction]:
    yield from ((_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, _MACHINES[machine][0]))
    yield _RETURN, 0, 0, _ALLOW
    yield _LOAD, 0, 0, _NUMBER
    # What goes through an io_uring is never stopped. Programs that use one also work without.
    yield from ((_IF_EQUAL, 0, 1, _IO_URING_SETUP), (_RETURN, 0, 0, _FAIL | errno.ENOSYS))
    for call in calls:
        if (number := getattr(call, machine)) is not None:
            steps = list(_verdict(call))
            yield from ((_IF_EQUAL, 0, len(steps), number), *steps)
    yield _RETURN, 0, 0, _ALLOW


def _verdict(call: Syscall) -> Iterator[Instruction]:
    for place, any_bit, one_of in call.conditions:
        tests = [(_IF_EQUAL, value) for value in one_of] or [(_IF_ANY_BIT, any_bit)]
        yield _LOAD, 0, 0, _ARGUMENTS + 8 * place
        yield from ((test, len(tests) - at, 0, value) for at, (test, value) in enumerate(tests))
        yield _RETURN, 0, 0, _ALLOW
    yield _RETURN, 0, 0, _NOTIFY
