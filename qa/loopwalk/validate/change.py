"""The change: every file that differs between the base and the index or the disk."""

import os
import re
import stat
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

import attrs

from loopwalk.process.git import git, try_git
from loopwalk.validate.base import Base
from loopwalk.validate.index import index_copy
from loopwalk.validate.repo import Repo, fields, unignored
from loopwalk.validate.scope import FileClass, Scope
from loopwalk.validate.tree import behind_link

MAX_TEXT_BYTES = 8 * 2**20
_SUBMODULE = "160000"


@attrs.frozen(slots=False)
class Change:
    repo: Repo
    base: Base
    scope: Scope
    files: dict[str, FileClass]
    _old_texts: dict[str, str] = attrs.field(init=False, factory=dict)

    def of_kind(self, *kinds: FileClass) -> list[str]:
        return [path for path, kind in self.files.items() if kind in kinds]

    @cached_property
    def at_base(self) -> dict[str, str]:
        """The blob of each regular file in the base."""
        if not self.base.commit:
            return {}
        listing = fields(git(self.repo.root, "ls-tree", "-r", "-z", self.base.commit))
        entries = (line.split("\t", 1) for line in listing)
        return {path: about.split()[2] for about, path in entries if about.startswith("100")}

    @cached_property
    def on_disk(self) -> frozenset[str]:
        """Every tracked or unignored name that exists now, changed or not."""
        return frozenset(
            path
            for path in unignored(self.repo.root, self.scope)
            if (self.exists(path) if path in self.files else self.scope.kind(path) != FileClass.SECRET)
        )

    def exists(self, path: str) -> bool:
        root = self.repo.root
        return not behind_link(root, os.path.dirname(path)) and os.path.lexists(root / path)

    def new_text(self, path: str) -> str:
        """Empty for what is absent, a link, binary or huge."""
        if not self.exists(path):
            return ""
        info = (self.repo.root / path).lstat()
        if not stat.S_ISREG(info.st_mode) or info.st_size > MAX_TEXT_BYTES:
            return ""
        return _as_text((self.repo.root / path).read_bytes())

    def old_texts(self, paths: Iterable[str]) -> dict[str, str]:
        """The base's text of each path, fetched in one call."""
        wanted = list(paths)
        missing = [path for path in wanted if path in self.at_base and path not in self._old_texts]
        if missing:
            request = "".join(f"{self.at_base[path]}\n" for path in missing).encode()
            batch, start = git(self.repo.root, "cat-file", "--batch", stdin=request), 0
            for path in missing:
                body = batch.index(b"\n", start) + 1
                size = int(batch[start:body].split()[2])
                self._old_texts[path] = _as_text(batch[body : body + size]) if size <= MAX_TEXT_BYTES else ""
                start = body + size + 1
        return {path: self._old_texts.get(path, "") for path in wanted}

    def added_lines(self, paths: Iterable[str]) -> list[tuple[str, int, str]]:
        """Lines that these files did not hold before. One that only moved among them is not added."""
        old = {path: Counter(text.split("\n")) for path, text in self.old_texts(paths).items()}
        new = [
            (path, number, line)
            for path in old
            for number, line in enumerate(self.new_text(path).split("\n"), 1)
            if not use_up(old[path], line)
        ]
        gone: Counter[str] = Counter()
        for lines in old.values():
            gone.update(lines)
        return [(path, number, line) for path, number, line in new if not use_up(gone, line)]


def read_change(repo: Repo, base: Base, scope: Scope) -> Change:
    against = base.commit or git(repo.root, "hash-object", "-t", "tree", "--stdin").decode().strip()
    with index_copy(repo) as copy:
        env = {**copy, **repo.without_filters()}
        # Without a refresh, a file that was only touched would count as changed.
        try_git(repo.root, "update-index", "-q", "--unmerged", "--really-refresh", env=env)
        diff = ("diff-index", "--raw", "-z", "--no-renames", "--ignore-submodules=none")
        rows = fields(git(repo.root, *diff, against, "--", env=env))
        rows += fields(git(repo.root, *diff, "--cached", against, "--", env=env))
    paths = [
        f"{path}/" if about.split()[1] == _SUBMODULE else path
        for about, path in zip(rows[::2], rows[1::2], strict=True)
    ]
    names = {name for path in {*paths, *repo.untracked(scope)} for name in _spread(repo, path, scope)}
    kinds = {path: scope.kind(path) for path in sorted(names)}
    return Change(repo, base, scope, {path: kind for path, kind in kinds.items() if kind != FileClass.SECRET})


def use_up(counts: Counter[str], key: str) -> bool:
    """Use up one of `key`, if any is left."""
    if counts[key] <= 0:
        return False
    counts[key] -= 1
    return True


def _spread(repo: Repo, path: str, scope: Scope) -> list[str]:
    """A changed submodule or nested repository stands for all its files, so that globs can choose."""
    if not path.endswith("/") or not (repo.root / path / ".git").exists():
        return [path.rstrip("/")]
    return [path + name.rstrip("/") for name in unignored(repo.root / path, scope)]


def _as_text(raw: bytes) -> str:
    if raw.startswith((b"\xff\xfe", b"\xfe\xff")):
        raw = raw.decode("utf-16", "replace").encode()
    return "" if b"\0" in raw[:8000] else re.sub("\r\n?", "\n", raw.decode("utf-8-sig", "replace"))
