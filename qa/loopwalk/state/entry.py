"""One file, folder or link of a world, and the temporary file that holds contents too many for memory."""

import hashlib
import io
import os
import weakref
from pathlib import Path
from tempfile import TemporaryFile
from typing import Literal, NamedTuple

import attrs

from loopwalk.model.result import FileFacts

_BUFFER_BYTES = 2**20


class ContentFile:
    """It only grows and has no name, so no engine can change it. It goes with the last entry that uses it."""

    def __init__(self, folder: Path) -> None:
        file = TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        self._stream = io.BufferedWriter(file, _BUFFER_BYTES)
        self.size = 0
        weakref.finalize(self, file.close)

    def add(self, content: bytes) -> "Stored":
        """It can be read after `flush`."""
        start = self.size
        self.size += self._stream.write(content)
        return Stored(self, start, len(content))

    def flush(self) -> None:
        self._stream.flush()

    def read(self, start: int, size: int) -> bytes:
        return os.pread(self._stream.fileno(), size, start)


class Stored(NamedTuple):
    file: ContentFile
    start: int
    size: int


def _bytes_of(content: bytes | Stored) -> bytes:
    return content if isinstance(content, bytes) else content.file.read(content.start, content.size)


@attrs.frozen(eq=False, weakref_slot=False)
class Entry:
    kind: Literal["file", "folder", "link", "special"]
    mode: int
    mtime_ns: int
    _content: bytes | Stored = b""

    @property
    def content(self) -> bytes:
        """Or a link's target. Real folders in it are replaced by their stand-ins."""
        return _bytes_of(self._content)

    @property
    def size(self) -> int:
        return len(self._content) if isinstance(self._content, bytes) else self._content.size

    @property
    def facts(self) -> FileFacts:
        digest = hashlib.sha256(self.content).hexdigest()[:16]
        return FileFacts(self.kind, self.size, self.mode, self.mtime_ns, digest)

    @property
    def text(self) -> str | None:
        """None for anything but a text file."""
        if self.kind != "file" or b"\0" in (content := self.content):
            return None
        return content.decode("utf-8", "replace")

    @property
    def is_binary(self) -> bool:
        """Also true of compressed data that happens to hold no NUL."""
        return self.kind == "file" and ((text := self.text) is None or "\ufffd" in text)

    def same_content(self, other: "Entry | None") -> bool:
        return (
            other is not None
            and (self.kind, self.mode, self.size) == (other.kind, other.mode, other.size)
            and (self._content is other._content or self.content == other.content)
        )

    def untouched(self, other: "Entry | None") -> bool:
        """A folder's time moves whenever a lock comes and goes in it, so it is not compared."""
        return self.same_content(other) if self.kind == "folder" else self == other

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Entry) and self.mtime_ns == other.mtime_ns and self.same_content(other)

    def __hash__(self) -> int:
        return hash((self.kind, self.mode, self.mtime_ns, self.size))
