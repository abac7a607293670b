"""The files of a checkout that belong to no commit and not to the change, but that a check may need."""

import os
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from loopwalk.process.git import git
from loopwalk.validate.change import Change
from loopwalk.validate.repo import fields, submodules_in

_CACHES = ("__pycache__", ".loopwalk", ".hypothesis", ".DS_Store")


class CannotCopy(Exception):
    """Says why, in words for the summary."""


def ignored_files(change: Change, share: Collection[str]) -> list[str]:
    """Ignored files and untracked secrets, without caches and the folders that are linked anyway."""
    root = change.repo.root
    submodules = submodules_in(change.repo, change.base.commit) if change.base.commit else {}
    folders = ["", *(f"{path}/" for path in submodules if (root / path / ".git").exists())]
    shared = {root / name for name in share}
    names = [
        folder + name.rstrip("/")
        for folder in folders
        for name in fields(git(root / folder, "ls-files", "-z", "--others", "--directory"))
    ]
    found = (str(path.relative_to(root)) for name in names for path in _files(root / name, shared))
    return [name for name in found if name not in change.files]


def copy_ignored(change: Change, names: list[str], into: Path) -> None:
    """Copies and not links, since the run on the base may write to them."""
    root, scope = change.repo.root, change.scope
    try:
        size = sum((root / name).lstat().st_size for name in names)
        if len(names) > scope.max_files or size > scope.max_total_mib * 2**20:
            raise CannotCopy(
                "the git-ignored files are past max_files or max_total_mib; list some in `share`"
            )
        for name in names:
            copy = into / name
            if not os.path.lexists(copy) and copy.parent.resolve().is_relative_to(into):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(root / name, copy, follow_symlinks=False)
    except OSError as error:
        raise CannotCopy(f"a git-ignored file cannot be copied to the base: {error}") from None


def _files(path: Path, shared: set[Path]) -> Iterator[Path]:
    if path in shared or path.name in (*_CACHES, ".git"):
        return
    if os.path.islink(path) or os.path.isfile(path):
        yield path
    elif os.path.isdir(path) and not _is_cache(path):
        for inner in path.glob("*"):
            yield from _files(inner, shared)


def _is_cache(folder: Path) -> bool:
    # Environments and Cargo's build folder carry the tag too, but checks run what is in them.
    return folder.name.endswith("_cache") and os.path.exists(folder / "CACHEDIR.TAG")
