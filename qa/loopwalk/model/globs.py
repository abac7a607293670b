"""Globs over workspace paths: `*` stays in one folder, `**` crosses them, a folder covers its contents."""

from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import PathSpec

HOME, SCRATCH, BESIDE = "~", "$TMPDIR", ".."


def in_project(path: str) -> bool:
    return path.partition("/")[0] not in (HOME, SCRATCH, BESIDE)


def matches(globs: str | Iterable[str], path: str) -> bool:
    """A glob reaches outside the project only if it starts there."""
    return any(_matches(glob, path) for glob in ([globs] if isinstance(globs, str) else globs))


@lru_cache(maxsize=65536)
def _matches(glob: str, path: str) -> bool:
    return in_project(glob) == in_project(path) and _compiled(glob).match_file(path)


@lru_cache(maxsize=1024)
def _compiled(glob: str) -> "PathSpec":  # type: ignore[type-arg]
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(["/" + glob.removeprefix("./").strip("/")])
