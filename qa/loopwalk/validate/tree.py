"""A fingerprint of the files on disk: contents, executable bits and link targets.

Git only lists the names. The bytes are read here, so no filter runs and no link is followed.
"""

import functools
import hashlib
import json
import os
import stat
import time
from collections.abc import Mapping
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from loopwalk.errors import HarnessError
from loopwalk.text import one_line
from loopwalk.validate import stored
from loopwalk.validate.repo import Repo, unignored
from loopwalk.validate.scope import FileClass, Scope

_MIB = 2**20
_SECOND = 10**9
# Nobody can set ctime back, so an edit that keeps the size and mtime still shows.
_STAMP = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino", "st_mode")


class UnknownTree(HarnessError):
    """The tree is past a size limit or cannot be read, so nothing can be said about it."""


class Tree(NamedTuple):
    files: dict[str, str]  # path -> its FileClass, then f, x or l, then a digest
    fingerprint: str
    code: str  # the same, without docs


def read_tree(repo: Repo, scope: Scope) -> Tree:
    started = time.time_ns()
    found = _look(repo.root, "", scope)
    cache_file, key = repo.state / "digests.json", json.dumps(scope)
    cache = stored.load(cache_file, scope=str, paths=list, stamps=list, entries=list)
    if not cache or cache["scope"] != key:
        cache = {"paths": [], "stamps": [], "entries": []}
    paths = sorted(found)
    stamps = list(map(hash, map(_STAMP, map(found.__getitem__, paths))))
    entries, secret, docs = cache["entries"], FileClass.SECRET.value, FileClass.DOCS.value
    if paths != cache["paths"] or stamps != cache["stamps"] or len(entries) != len(paths):
        entries = _still_known(cache, paths, stamps, scope)
        _check_sizes({p: found[p] for p, e in zip(paths, entries, strict=True) if e != secret}, scope)
        for number in [number for number, entry in enumerate(entries) if len(entry) == 1 and entry != secret]:
            entries[number] += _digest(repo.root, paths[number], found[paths[number]])
            if _is_fresh(found[paths[number]], started):
                stamps[number] = 0
        with suppress(HarnessError):  # the cache only saves time
            stored.save(cache_file, {"scope": key, "paths": paths, "stamps": stamps, "entries": entries})
    files = {path: entry for path, entry in zip(paths, entries, strict=True) if entry != secret}
    code = {path: entry for path, entry in files.items() if entry[0] != docs}
    whole = _fingerprint(files)
    return Tree(files, whole, whole if len(code) == len(files) else _fingerprint(code))


def differences(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, FileClass]:
    """The paths that were added, edited or removed, each with its kind."""
    differing = sorted([*(path for path in new if new[path] != old.get(path)), *(old.keys() - new.keys())])
    return {
        path: FileClass((new.get(path) or old[path])[0])
        for path in differing
        if old.get(path, "")[1:] != new.get(path, "")[1:]
    }


def behind_link(root: Path, folder: str) -> bool:
    """Whether reaching `folder` from `root` would pass through a symbolic link."""
    while folder:
        if os.path.islink(f"{root}/{folder}"):
            return True
        folder = folder.rpartition("/")[0]
    return False


def _still_known(cache: dict[str, Any], paths: list[str], stamps: list[int], scope: Scope) -> list[str]:
    """Each path's entry where its stamp is the same, and otherwise only its kind."""
    old_stamps, old_entries = cache["stamps"], cache["entries"]
    places = dict(zip(cache["paths"], range(min(len(old_stamps), len(old_entries))), strict=False))
    entries: list[str] = []
    for path, stamp in zip(paths, stamps, strict=True):
        if (at := places.get(path)) is None:
            entries.append(scope.kind(path))
        else:
            entries.append(old_entries[at] if old_stamps[at] == stamp else old_entries[at][0])
    return entries


def _look(root: Path, prefix: str, scope: Scope) -> dict[str, os.stat_result]:
    """Tracked and unignored files, and those of submodules and nested repositories."""
    names = unignored(root, scope)
    _check_count(len(names), scope)
    if linked := _behind_links(root, {name.rpartition("/")[0] for name in names}):
        names = [name for name in names if name.rpartition("/")[0] not in linked]
    found = {}
    handle = os.open(root, os.O_RDONLY)
    try:
        for name in names:
            try:
                info = os.lstat(name, dir_fd=handle)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                raise _unreadable(prefix + name, error) from None
            if not stat.S_ISDIR(info.st_mode):
                found[prefix + name] = info
            elif (root / name / ".git").exists():
                found |= _look(root / name, f"{prefix}{name.rstrip('/')}/", scope)
    finally:
        os.close(handle)
    return found


def _behind_links(root: Path, folders: set[str]) -> set[str]:
    """`behind_link` for many folders, looking at each parent once."""

    @functools.cache
    def linked(folder: str) -> bool:
        return bool(folder) and (linked(folder.rpartition("/")[0]) or os.path.islink(f"{root}/{folder}"))

    return set(filter(linked, folders))


def _check_count(files: int, scope: Scope) -> None:
    if files > scope.max_files:
        raise UnknownTree(_past(f"{files:,} files are", f"max_files = {scope.max_files}"))


def _check_sizes(found: Mapping[str, os.stat_result], scope: Scope) -> None:
    _check_count(len(found), scope)
    sizes = [info.st_size for info in found.values()]
    if max(sizes, default=0) > scope.max_file_mib * _MIB:
        largest = max(found, key=lambda path: found[path].st_size)
        raise UnknownTree(_past(f"{one_line(largest)} is", f"max_file_mib = {scope.max_file_mib:g}"))
    if sum(sizes) > scope.max_total_mib * _MIB:
        raise UnknownTree(_past("the files together are", f"max_total_mib = {scope.max_total_mib:g}"))


def _past(subject: str, limit: str) -> str:
    return f"{subject} past the limit {limit}. Have git ignore what is not source, or raise it in [validate]."


def _unreadable(path: str, error: OSError) -> UnknownTree:
    return UnknownTree(
        f"{one_line(path)}: cannot read: {error.strerror}. Ignore it, or list it in `secrets`."
    )


def _digest(root: Path, path: str, info: os.stat_result) -> str:
    try:
        if stat.S_ISLNK(info.st_mode):
            return "l" + hashlib.sha256(os.fsencode(os.readlink(root / path))).hexdigest()[:32]
        if not stat.S_ISREG(info.st_mode):  # a pipe or device now stands where a tracked file was
            return "special"
        with open(os.open(root / path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", 0) as stream:
            digest = hashlib.sha256()
            while block := stream.read(min(info.st_size + 1, _MIB)):
                digest.update(block)
    except OSError as error:
        raise _unreadable(path, error) from None
    return ("x" if info.st_mode & stat.S_IXUSR else "f") + digest.hexdigest()[:32]


def _is_fresh(info: os.stat_result, now: int) -> bool:
    """A second edit within one tick of the file system's clock would leave the same stamp."""
    tick = _SECOND // 10 if info.st_ctime_ns % _SECOND else 2 * _SECOND
    return info.st_ctime_ns > now - tick


def _fingerprint(files: Mapping[str, str]) -> str:
    return hashlib.sha256(os.fsencode("\0".join([*files, *files.values()]))).hexdigest()
