"""Throwaway copies of git's index, so that the real one and the object store stay as they are."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from loopwalk.process.git import git
from loopwalk.validate.repo import Repo
from loopwalk.validate.scope import FileClass, Scope


@contextmanager
def index_copy(repo: Repo) -> Iterator[dict[str, str]]:
    """The variables under which git uses a copy of the index, and writes new objects beside it."""
    with TemporaryDirectory(prefix="loopwalk-index-") as name:
        folder = Path(name)
        (folder / "objects" / "info").mkdir(parents=True)
        borrow_objects(repo, folder)
        # copy2 keeps the mtime, by which git tells which entries it must read again.
        with suppress(FileNotFoundError):
            shutil.copy2(repo.git_dir / "index", folder / "index")
        yield {"GIT_INDEX_FILE": str(folder / "index"), "GIT_OBJECT_DIRECTORY": str(folder / "objects")}


@contextmanager
def everything_staged(repo: Repo, scope: Scope) -> Iterator[dict[str, str]]:
    """An index that holds what `git add --all` and a commit would, apart from untracked secrets."""
    with index_copy(repo) as env:
        new = [
            path for path in repo.untracked(scope) if scope.kind(path) != FileClass.SECRET and path[-1] != "/"
        ]
        git(repo.root, "add", "--update", env=env)
        names = b"".join(os.fsencode(path) + b"\0" for path in new)
        git(repo.root, "update-index", "--add", "--replace", "-z", "--stdin", env=env, stdin=names)
        yield env


def borrow_objects(repo: Repo, git_dir: Path) -> None:
    path = os.fsencode(repo.common_dir / "objects")
    quoted = path.replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
    (git_dir / "objects" / "info" / "alternates").write_bytes(b'"' + quoted + b'"\n')
