"""Finding the commit where this branch left the main line."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

from loopwalk.errors import InputError
from loopwalk.process.git import git
from loopwalk.validate.repo import Repo, fields

_DEEPEN = "Run `git fetch --unshallow`, or pass --base."
_NAME_IT = "Fetch the main branch, set `main` under [validate], or pass --base."


class Base(NamedTuple):
    commit: str | None  # None when there is nothing to compare with, so that every file is new
    label: str
    doubt: str = ""  # why the change may be larger than it seems; every check then runs


def hashing_of(commit: str | None) -> str:
    """The repository's object format."""
    return "sha256" if len(commit or "") == 64 else "sha1"


def find_base(repo: Repo, main: str = "", chosen: str | None = None) -> Base:
    if chosen is not None:
        commit = repo.ask("rev-parse", "--quiet", "--verify", "--end-of-options", f"{chosen}^{{commit}}")
        if not commit:
            raise InputError(f"--base: {chosen!r} is not a commit here. Name a branch, tag or commit.")
        return _fork_point(repo, {chosen: commit})
    head = repo.ask("rev-parse", "--quiet", "--verify", "HEAD^{commit}")
    if not head:
        return _no_base()
    base = _from_main_line(repo, head, main)
    # This is how CI checks out a push, and the commits that were pushed are the ones to check.
    if base.commit == head and _is_shallow(repo):
        return _no_base(f"this shallow clone does not show which commits are new. {_DEEPEN}")
    return base


def _from_main_line(repo: Repo, head: str, main: str) -> Base:
    listing = "%(refname)%00%(HEAD)%00%(upstream)%00%(upstream:remoteref)%00%(symref)"
    lines = repo.ask("for-each-ref", f"--format={listing}", "refs/heads", "refs/remotes") or ""
    refs = {name: rest for name, *rest in (line.split("\0") for line in lines.split("\n") if line)}
    names = [main] if main else _main_names(refs)
    branch = next((name for name, (mark, *_) in refs.items() if mark == "*"), None)
    upstream, followed = refs[branch][1:3] if branch else ("", "")
    if upstream in refs and (followed or upstream).removeprefix("refs/heads/") in names:
        return _fork_point(repo, _labelled([upstream]))
    if branch and branch.removeprefix("refs/heads/") in names:
        return Base(head, "HEAD")
    remotes = sorted({ref.split("/")[2] for ref in refs if ref.startswith("refs/remotes/")} - {"origin"})
    places = ["heads", "remotes/origin", *(f"remotes/{remote}" for remote in remotes), "remotes"]
    if main_lines := [ref for name in names for at in places if (ref := f"refs/{at}/{name}") in refs]:
        return _past_stale_branch(repo, _fork_point(repo, _labelled(main_lines)), refs)
    if main:
        raise InputError(
            f"validate.main: there is no branch {main!r} here. Fetch it, or correct the setting."
        )
    doubt = f"there is no main branch here to compare with. {_NAME_IT}"
    if not branch or _is_shallow(repo):
        return _no_base(doubt)
    if list(refs) == [branch] and not repo.ask("remote"):  # the only branch there is must be the main one
        return Base(head, "HEAD")
    base = _fork_point(repo, _labelled([upstream])) if upstream in refs else Base(head, "HEAD")
    return base._replace(doubt=base.doubt or doubt)


def _past_stale_branch(repo: Repo, base: Base, refs: dict[str, list[str]]) -> Base:
    """A local main branch that is behind origin's would make other people's commits part of the change."""
    if base.commit and (remote := f"refs/remotes/origin/{base.label}") in refs:
        later = repo.ask("merge-base", "HEAD", remote)
        if later and later != base.commit and repo.ask("merge-base", base.commit, later) == base.commit:
            return Base(later, f"origin/{base.label}")
    return base


def _no_base(doubt: str = "") -> Base:
    return Base(None, "the empty repository", doubt)


def same_as_base(repo: Repo, base: Base, paths: list[str]) -> list[str]:
    """Those that are on disk as in the base, or absent from both. Far cheaper than the whole change."""
    blobs = {}
    if base.commit:
        listing = git(repo.root, "--literal-pathspecs", "ls-tree", "-z", base.commit, "--", *paths)
        for about, path in (line.split("\t", 1) for line in fields(listing)):
            blobs[path] = about.split()[2]
    return [path for path in paths if blobs.get(path) == _blob_id(repo.root / path, hashing_of(base.commit))]


def _blob_id(path: Path, hashing: str) -> str | None:
    if not (path.is_symlink() or path.is_file()):
        return None
    content = os.fsencode(os.readlink(path)) if path.is_symlink() else path.read_bytes()
    return hashlib.new(hashing, b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()


def _main_names(refs: dict[str, list[str]]) -> list[str]:
    default = refs.get("refs/remotes/origin/HEAD", [""])[-1].removeprefix("refs/remotes/origin/")
    return [name for name in dict.fromkeys((default, "main", "master")) if name]


def _labelled(refs: list[str]) -> dict[str, str]:
    return {ref.split("/", 2)[2]: ref for ref in refs}


def _fork_point(repo: Repo, candidates: dict[str, str]) -> Base:
    for label, ref in candidates.items():
        if commit := repo.ask("merge-base", "HEAD", ref):
            return Base(commit, label)
    why = f"HEAD shares no history with {next(iter(candidates))}."
    return _no_base(f"{why} {_DEEPEN}" if _is_shallow(repo) else why)


def _is_shallow(repo: Repo) -> bool:
    return (repo.common_dir / "shallow").exists()
