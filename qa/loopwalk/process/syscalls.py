"""The system calls that change a file or reach an address, and where each has its arguments."""

import os
from typing import Literal, NamedTuple

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
WAITS_FOR_LOCK = (7, 38)  # F_SETLKW and F_OFD_SETLKW


class Condition(NamedTuple):
    """On one argument. A call that does not meet it is not stopped."""

    place: int
    any_bit: int = 0
    one_of: tuple[int, ...] = ()


class PathArgument(NamedTuple):
    folder: int | None  # the place of the descriptor that it starts from; None for the working folder
    path: int | None  # None if the descriptor is the file
    follows: bool = False  # a link at its end


class Syscall(NamedTuple):
    x86_64: int
    aarch64: int | None
    # `set` is for mode, owner or time.
    does: Literal[
        "open", "make", "change", "rename", "set", "connect", "write", "sync", "lock", "map", "sleep"
    ]
    paths: tuple[PathArgument, ...] = ()
    flags: int | None = None  # the place of the flags
    address: int | None = None  # the place of a socket address, which its length follows
    only_if: tuple[Condition, ...] = ()

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """An open that only reads goes on, and so does a send that names no address."""
        if self.does == "open" and self.flags is not None:
            return (Condition(self.flags, WRITING),)
        return self.only_if if self.address is None else (Condition(self.address + 1, 0xFFFFFFFF),)


_FIRST, _SECOND = PathArgument(None, 0), PathArgument(None, 1)
_FIRST_AT, _SECOND_AT = PathArgument(0, 1), PathArgument(2, 3)
_FILE, _FILE_AT, _DESCRIPTOR = (
    PathArgument(None, 0, True),
    PathArgument(0, 1, True),
    PathArgument(0, None, True),
)
_THIRD, _FIFTH = PathArgument(2, None, True), PathArgument(4, None, True)
_NO_DESCRIPTORS = (Condition(0, one_of=(0,)),)

# What containment must see.
BY_NAME = {
    "open": Syscall(2, None, "open", (_FILE,), flags=1),
    "openat": Syscall(257, 56, "open", (_FILE_AT,), flags=2),
    "openat2": Syscall(437, 437, "open", (_FILE_AT,)),  # its flags are in a structure
    "creat": Syscall(85, None, "open", (_FILE,)),
    "truncate": Syscall(76, 45, "set", (_FILE,)),
    "mkdir": Syscall(83, None, "make", (_FIRST,)),
    "mkdirat": Syscall(258, 34, "make", (_FIRST_AT,)),
    "mknod": Syscall(133, None, "make", (_FIRST,)),
    "mknodat": Syscall(259, 33, "make", (_FIRST_AT,)),
    "symlink": Syscall(88, None, "make", (_SECOND,)),
    "symlinkat": Syscall(266, 36, "make", (PathArgument(1, 2),)),
    "link": Syscall(86, None, "make", (_SECOND,)),
    "linkat": Syscall(265, 37, "make", (_SECOND_AT,)),
    "unlink": Syscall(87, None, "change", (_FIRST,)),
    "unlinkat": Syscall(263, 35, "change", (_FIRST_AT,)),
    "rmdir": Syscall(84, None, "change", (_FIRST,)),
    "rename": Syscall(82, None, "rename", (_FIRST, _SECOND)),
    "renameat": Syscall(264, 38, "rename", (_FIRST_AT, _SECOND_AT)),
    "renameat2": Syscall(316, 276, "rename", (_FIRST_AT, _SECOND_AT)),
    "chmod": Syscall(90, None, "set", (_FILE,)),
    "fchmod": Syscall(91, 52, "set", (_DESCRIPTOR,)),
    "fchmodat": Syscall(268, 53, "set", (_FILE_AT,)),
    "fchmodat2": Syscall(452, 452, "set", (_FILE_AT,), flags=3),
    "chown": Syscall(92, None, "set", (_FILE,)),
    "lchown": Syscall(94, None, "set", (_FIRST,)),
    "fchown": Syscall(93, 55, "set", (_DESCRIPTOR,)),
    "fchownat": Syscall(260, 54, "set", (_FILE_AT,), flags=4),
    "utime": Syscall(132, None, "set", (_FILE,)),
    "utimes": Syscall(235, None, "set", (_FILE,)),
    "futimesat": Syscall(261, None, "set", (_FILE_AT,)),
    "utimensat": Syscall(280, 88, "set", (_FILE_AT,), flags=3),
    "setxattr": Syscall(188, 5, "set", (_FILE,)),
    "lsetxattr": Syscall(189, 6, "set", (_FIRST,)),
    "fsetxattr": Syscall(190, 7, "set", (_DESCRIPTOR,)),
    "removexattr": Syscall(197, 14, "set", (_FILE,)),
    "lremovexattr": Syscall(198, 15, "set", (_FIRST,)),
    "fremovexattr": Syscall(199, 16, "set", (_DESCRIPTOR,)),
    "bind": Syscall(49, 200, "make", address=1),  # a socket file
    "connect": Syscall(42, 203, "connect", address=1),
    "sendto": Syscall(44, 206, "connect", address=4),
}

# With what a call does to files that it has opened, and its waiting.
SYSCALLS = BY_NAME | {
    "write": Syscall(1, 64, "write", (_DESCRIPTOR,)),
    "pwrite64": Syscall(18, 68, "write", (_DESCRIPTOR,)),
    "writev": Syscall(20, 66, "write", (_DESCRIPTOR,)),
    "pwritev": Syscall(296, 70, "write", (_DESCRIPTOR,)),
    "pwritev2": Syscall(328, 287, "write", (_DESCRIPTOR,)),
    "sendfile": Syscall(40, 71, "write", (_DESCRIPTOR,)),
    "splice": Syscall(275, 76, "write", (_THIRD,)),
    "copy_file_range": Syscall(326, 285, "write", (_THIRD,)),
    "fallocate": Syscall(285, 47, "write", (_DESCRIPTOR,)),
    "ftruncate": Syscall(77, 46, "write", (_DESCRIPTOR,)),
    "fsync": Syscall(74, 82, "sync", (_DESCRIPTOR,)),
    "fdatasync": Syscall(75, 83, "sync", (_DESCRIPTOR,)),
    "flock": Syscall(73, 32, "lock", (_DESCRIPTOR,)),
    "fcntl": Syscall(
        72, 25, "lock", (_DESCRIPTOR,), only_if=(Condition(1, one_of=(6, 37, *WAITS_FOR_LOCK)),)
    ),
    "mmap": Syscall(9, 222, "map", (_FIFTH,), only_if=(Condition(2, 2), Condition(3, 1))),  # writable, shared
    "nanosleep": Syscall(35, 101, "sleep"),
    "clock_nanosleep": Syscall(230, 115, "sleep"),
    "select": Syscall(23, None, "sleep", only_if=_NO_DESCRIPTORS),
    "pselect6": Syscall(270, 72, "sleep", only_if=_NO_DESCRIPTORS),
}
