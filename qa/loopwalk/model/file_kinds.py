"""The kind of a file: by the name that a target gives it, and by a description that holds no such name."""

import posixpath
import re
from fnmatch import fnmatchcase

from loopwalk.model.globs import matches
from loopwalk.model.target import TargetSpec


def declared_kind(spec: TargetSpec, path: str) -> str | None:
    return next((name for name, kind in spec.files.items() if matches(kind.glob, path)), None)


def kind_of(spec: TargetSpec, path: str) -> str:
    """The name that reports use."""
    name = declared_kind(spec, path)
    return (spec.files[name].like or name) if name else pattern_of(path)


def pattern_of(path: str) -> str:
    """The top folder and the extension. The rest of a path may hold ids and names that a user chose."""
    top, nested, _ = path.partition("/")
    return f"{top + '/**/' if nested else ''}*{posixpath.splitext(path)[1]}"


def sort_of(path: str) -> str:
    """For a file of no declared kind: the capitals in its name, as in `01-PLAN.md`, and its extension."""
    stem, extension = posixpath.splitext(posixpath.basename(path))
    return "".join(re.findall("[A-Z]{3,}", stem)[-1:]) + extension


def unnamed_kind(spec: TargetSpec, path: str) -> str:
    """What ids are made from. It is the pattern, unless the target joins or divides such files."""
    pattern, kind = pattern_of(path), kind_of(spec, path)
    if kind not in spec.files:
        return pattern
    others = (name for name in spec.files if name != kind)
    if any(spec.files[name].like == kind or _reaches(spec, name, pattern) for name in others):
        return min(globs_of(spec, kind), default=pattern)
    return pattern


def _reaches(spec: TargetSpec, name: str, pattern: str) -> bool:
    return any(
        fnmatchcase(pattern, pattern_of(glob)) and ("/" in glob) == ("/" in pattern)
        for glob in globs_of(spec, name)
    )


def globs_of(spec: TargetSpec, name: str) -> tuple[str, ...]:
    glob = spec.files[name].glob
    return (glob,) if isinstance(glob, str) else glob
