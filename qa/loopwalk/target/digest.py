"""Digests of files on disk, for stamping runs and for knowing when a result may be reused."""

import errno
import hashlib
import os
import stat
from collections.abc import Collection, Iterable
from pathlib import Path

MAX_FILES = 100_000
MAX_BYTES = 2 * 2**30
_NEVER = ("__pycache__", ".git")
_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
_BLOCK_BYTES = 2**20


def digest_of(roots: Iterable[Path], skip: Collection[str] = ()) -> str | None:
    """Of names, contents and executable bits, through links. None when they cannot all be read."""
    digest = hashlib.sha256()
    pending = [(str(root), str(index)) for index, root in enumerate(roots)]
    visited: dict[tuple[int, int], str] = {}
    files = size = 0
    try:
        while pending and files <= MAX_FILES and size <= MAX_BYTES:
            path, name = pending.pop()
            digest.update(os.fsencode(name) + b"\0")
            if (facts := _facts(path)) is None:
                continue
            if stat.S_ISDIR(facts.st_mode):
                first = visited.setdefault((facts.st_dev, facts.st_ino), name)
                digest.update(os.fsencode(first) + b"/")
                if first == name:
                    inner = sorted(set(os.listdir(path)) - {*_NEVER, *skip})
                    pending += [(f"{path}/{entry}", f"{name}/{entry}") for entry in inner]
            elif stat.S_ISREG(facts.st_mode):
                digest.update(_of_content(path, facts.st_size))
                digest.update(b"x" if facts.st_mode & 0o100 else b"-")
                files, size = files + 1, size + facts.st_size
    except OSError:
        return None
    return None if pending else digest.hexdigest()


def _facts(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except ValueError:  # no file has a NUL in its name
        return None
    except OSError as error:
        if error.errno in _ABSENT:
            return None
        raise


def _of_content(path: str, size: int) -> bytes:
    """`hashlib.file_digest` sets up a large buffer, which takes longer than to read most files."""
    digest, handle = hashlib.sha256(), os.open(path, os.O_RDONLY)
    try:
        while block := os.read(handle, min(size + 4096, _BLOCK_BYTES)):
            digest.update(block)
    finally:
        os.close(handle)
    return digest.digest()
