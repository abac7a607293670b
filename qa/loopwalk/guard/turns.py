"""What the tree held when a session's turn began, and how often that turn was sent back."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from loopwalk.errors import HarnessError
from loopwalk.validate import stored
from loopwalk.validate.repo import Repo
from loopwalk.validate.tree import Tree

_KEPT_SECONDS = 7 * 24 * 3600


class Turn(NamedTuple):
    root: str
    code: str  # the fingerprint of the code at its start
    blocks: int
    open: bool  # it has had no allowed stop yet
    blocked_stop: str = ""  # the host's name for the stop that was blocked last, if it gives one


class Turns(NamedTuple):
    """One session's record. All worktrees share the folder, so that a move between them shows."""

    repo: Repo
    session: str

    @property
    def _folder(self) -> Path:
        return self.repo.common_dir / "loopwalk" / "turns"

    @property
    def _path(self) -> Path:
        name = hashlib.sha256(self.session.encode("utf-8", "backslashreplace")).hexdigest()[:32]
        return self._folder / f"session-{name}.json"

    def read(self) -> Turn | None:
        record = stored.load(self._path, root=str, code=str, blocks=int, open=bool)
        return Turn(**{key: record[key] for key in Turn._fields if key in record}) if record else None

    def write(self, turn: Turn) -> None:
        self._files_path(turn.code).touch()
        stored.save(self._path, turn._asdict())

    def begin(self, tree: Tree, *, blocks: int = 0, open: bool = True) -> None:
        # The long list of files is apart from the record, and read only when a turn changed something.
        path = self._files_path(tree.code)
        if not path.exists() or not path.stat().st_size:
            stored.save(path, {"files": tree.files})
        self.write(Turn(str(self.repo.root), tree.code, blocks, open))

    def files_at_start(self, turn: Turn) -> dict[str, str]:
        path = self._files_path(turn.code)
        if not (record := stored.load(path, files=dict)):
            path.unlink(missing_ok=True)
            raise HarnessError("the record of its start is damaged")
        files: dict[str, str] = record["files"]
        return files

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)

    def prune(self) -> None:
        """Drop week-old sessions, and lists of files that no session needs."""
        now = time.time()
        with suppress(OSError):
            needed = set()
            for path in self._folder.glob("session-*.json"):
                if now - path.stat().st_mtime > _KEPT_SECONDS:
                    path.unlink()
                elif record := stored.load(path, code=str):
                    needed.add(self._files_path(record["code"]))
            for path in set(self._folder.glob("files-*.json")) - needed:
                if now - path.stat().st_mtime > 60:  # another session may be about to name it
                    path.unlink()

    def _files_path(self, code: str) -> Path:
        return self._folder / f"files-{code[:32]}.json"
