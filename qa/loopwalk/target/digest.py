"""Digests of files on disk, for stamping runs and for knowing when a result may be reused."""

import hashlib
import os
from collections.abc import Collection, Iterable
from pathlib import Path

MAX_FILES = 100_000
MAX_BYTES = 2 * 2**30
_NEVER = ("__pycache__", ".git")


def digest_of(roots: Iterable[Path], skip: Collection[str] = ()) -> str | None:
    """Of names, contents and executable bits, through links. None when they cannot all be read."""
    digest = hashlib.sha256()
    pending = [(root, str(index)) for index, root in enumerate(roots)]
    visited: dict[str, str] = {}
    files = size = 0
    try:
        while pending and files <= MAX_FILES and size <= MAX_BYTES:
            path, name = pending.pop()
            digest.update(os.fsencode(name) + b"\0")
            if path.is_dir():
                first = visited.setdefault(os.path.realpath(path), name)
                digest.update(os.fsencode(first) + b"/")
                if first == name:
                    inner = sorted(set(os.listdir(path)) - {*_NEVER, *skip})
                    pending += [(path / entry, f"{name}/{entry}") for entry in inner]
            elif path.is_file():
                with open(path, "rb") as stream:
                    facts = os.fstat(stream.fileno())
                    digest.update(hashlib.file_digest(stream, "sha256").digest())
                digest.update(b"x" if facts.st_mode & 0o100 else b"-")
                files, size = files + 1, size + facts.st_size
    except OSError:
        return None
    return None if pending else digest.hexdigest()
