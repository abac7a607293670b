"""Limiting where a thread and its children can write, with Linux's Landlock."""

import errno
import os
import stat
import struct
from collections.abc import Iterable
from contextlib import ExitStack, suppress

from loopwalk.process.linux import syscall

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION, _PATH_BENEATH = 1, 1
# From <linux/landlock.h>. The folder rights are to remove, make and move each kind of file.
_WRITE_FILE, _FOLDER_RIGHTS, _TRUNCATE = 1 << 1, 0b11_1111_1111 << 4, 1 << 14


def restrict_writes(writable: Iterable[str]) -> None:
    """Raises OSError. A path that does not exist allows nothing."""
    version = syscall(_CREATE_RULESET, None, 0, _ASK_VERSION)
    if version < 2:  # the first cannot move a file between folders
        raise OSError(errno.ENOSYS, "it is older than Linux 5.19")
    file_rights = _WRITE_FILE | (_TRUNCATE if version > 2 else 0)
    with ExitStack() as stack:
        rules = syscall(_CREATE_RULESET, struct.pack("Q", file_rights | _FOLDER_RIGHTS), 8, 0)
        stack.callback(os.close, rules)
        for path in writable:
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                stack.callback(os.close, place := os.open(path, os.O_PATH))
                rights = file_rights | (_FOLDER_RIGHTS if stat.S_ISDIR(os.fstat(place).st_mode) else 0)
                syscall(_ADD_RULE, rules, _PATH_BENEATH, struct.pack("=Qi", rights, place), 0)
        syscall(_RESTRICT_SELF, rules, 0)
