"""Globs over workspace paths: `*` stays in one folder, `**` crosses them, a folder covers its contents."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import PathSpec

HOME, SCRATCH, BESIDE = "~", "$TMPDIR", ".."
_UNLIKE = "\0" * 256  # a name that only `*` matches


def in_project(path: str) -> bool:
    return path.partition("/")[0] not in (HOME, SCRATCH, BESIDE)


def is_in_view(path: str) -> bool:
    """Whether a plain listing of the project shows it, or the folder that holds it."""
    return in_project(path) and not path.startswith(".")


def matches(globs: str | Iterable[str], path: str) -> bool:
    """A glob reaches outside the project only if it starts there."""
    for glob in [globs] if isinstance(globs, str) else globs:
        start, needed = _literals(glob)
        if path.startswith(start) and needed in path and _matches(glob, path):
            return True
    return False


def may_match_below(globs: Iterable[str], folder: str) -> bool:
    """False only if nothing in the folder can match."""
    starts, inside = (_literals(glob)[0] for glob in globs), f"{folder}/"
    return folder == "." or any(start.startswith(inside) or inside.startswith(start) for start in starts)


def covers(globs: Iterable[str], folder: str) -> bool:
    """Whether all that could be in the folder matches."""
    return folder != "." and any(
        matches(glob, f"{folder}/{_UNLIKE}") and matches(glob, f"{folder}/{_UNLIKE}/{_UNLIKE}")
        for glob in globs
    )


def fixed_folder(glob: str) -> str:
    """The deepest folder that the glob names with no wildcard, and that all its matches are inside."""
    return re.split(r"[*?\[\\]", glob.removeprefix("./"))[0].rpartition("/")[0] or "."


@lru_cache(maxsize=1024)
def _literals(glob: str) -> tuple[str, str]:
    """What a matching path must start with, and some more text that it must hold."""
    plain = re.split(r"[\[\\\s]|//", glob.removeprefix("./").strip("/"))[0]
    start, *rest = (part.strip("/") for part in re.split(r"[*?]", plain))
    return start, max(rest, key=len, default="")


@lru_cache(maxsize=8192)
def _matches(glob: str, path: str) -> bool:
    return in_project(glob) == in_project(path) and _compiled(glob).match_file(path)


@lru_cache(maxsize=1024)
def _compiled(glob: str) -> "PathSpec":  # type: ignore[type-arg]
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(["/" + glob.removeprefix("./").strip("/")])
