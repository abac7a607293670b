"""A ledger in a folder: one `<comment id>.md` for each comment."""

import codecs
import os
import re
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from loopwalk.errors import HarnessError, InputError
from loopwalk.ledger.comment import Comment
from loopwalk.storage import write_atomic

_NUMBERED = re.compile(r"[0-9]+\.md")
_TEMPORARY = re.compile(r"\.[0-9]+\.md\.[0-9a-f]+\.tmp")
# Above the largest record, so only a stray file is ever cut short.
_BYTES_READ = 8 * 2**20


class Folder:
    max_characters = 1_000_000
    excludes_writers = True

    def __init__(self, path: Path, max_wait: float, *, may_be_absent: bool) -> None:
        self._path = path
        self._max_wait = max_wait
        self._may_be_absent = may_be_absent

    def comments(self) -> list[Comment]:
        if not os.path.lexists(self._path):
            if self._may_be_absent:
                return []
            raise InputError(f"{self._path}: no such folder. Check the path; the first post creates it.")
        try:
            return [comment for name in self._settled_names() if (comment := self._comment(name))]
        except OSError as error:
            raise HarnessError(f"{error.filename or self._path}: cannot read: {error.strerror}.") from None

    def add(self, text: str) -> int:
        number = 1 + max(map(_number, os.listdir(self._path)), default=0)
        write_atomic(self._path / f"{number}.md", text)
        return number

    @contextmanager
    def writing(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        with ExitStack() as held:
            try:
                self._path.mkdir(parents=True, exist_ok=True)
                # The kernel drops this lock when its holder dies, so a killed writer blocks nobody.
                held.enter_context(FileLock(self._path / ".lock", timeout=self._max_wait))
                for name in filter(_TEMPORARY.fullmatch, os.listdir(self._path)):  # left by a killed writer
                    (self._path / name).unlink()
            except Timeout:
                raise HarnessError(
                    f"{self._path}: another writer has held the lock for {self._max_wait:g} s. "
                    "Nothing was posted. Post again when it has finished."
                ) from None
            except OSError as error:
                raise HarnessError(
                    f"{self._path}: cannot write: {error.strerror}. Nothing was posted."
                ) from None
            yield

    def _settled_names(self) -> list[str]:
        """Readers take no lock, and a listing made during a write can hold a file but miss the one before."""
        highest = max(map(_number, os.listdir(self._path)), default=0)
        names = [name for name in os.listdir(self._path) if name.endswith(".md") and not name.startswith(".")]
        settled = [name for name in names if _number(name) <= highest]
        return sorted(settled, key=lambda name: (_number(name), name))

    def _comment(self, name: str) -> Comment | None:
        path = self._path / name
        if not stat.S_ISREG(path.stat().st_mode):
            return None
        with open(path, "rb") as stream:
            raw = stream.read(min(_BYTES_READ, os.fstat(stream.fileno()).st_size))
        wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = raw.decode("utf-16", "replace") if wide else raw.decode("utf-8-sig", "surrogateescape")
        # File times are left out: every copy and checkout changes them.
        return Comment(_number(name) if name == f"{_number(name)}.md" else name.removesuffix(".md"), text)


def _number(name: str) -> int:
    return int(name.removesuffix(".md")) if _NUMBERED.fullmatch(name) else 0
