"""Files that editors, merges and file managers leave beside a real one."""

import posixpath
from collections.abc import Callable

from loopwalk.mutations.base import Edit, Link, Mutation, Subject
from loopwalk.mutations.decoys import Forger, flipped
from loopwalk.mutations.text_file import TAG, TextFile, text_of

_MAX_NAME_BYTES = 255


def is_free(subject: Subject, name: str) -> bool:
    """Whether a sibling can have this name, also where the file system ignores case."""
    taken = {sibling.casefold() for sibling in (*subject.siblings, posixpath.basename(subject.path))}
    return name.casefold() not in taken and len(name.encode(errors="replace")) <= _MAX_NAME_BYTES


def _leftovers(name: str) -> list[str]:
    return [f"{name}.bak", f"{name}~", f"{name}.orig", f"{name}.rej", f".{name}.swp", f"#{name}#"]


def _copies(name: str) -> list[str]:
    stem, suffix = posixpath.splitext(name)
    return [f"copy of {name}", f"{stem} (conflicted copy){suffix}"]


def _beside(names: Callable[[str], list[str]]) -> Callable[[Subject], Edit | None]:
    def apply(subject: Subject) -> Edit | None:
        raw = text_of(subject.content)
        if not raw:
            return None
        folder, name = posixpath.split(subject.path)
        content = _other_version(TextFile(subject, raw))
        files: dict[str, bytes | Link | None] = {
            posixpath.join(folder, stray): content for stray in names(name) if is_free(subject, stray)
        }
        return Edit(files) if files else None

    return apply


def _other_version(file: TextFile) -> bytes:
    """The file with other numbers and ticks, so that reading it shows in an answer."""
    text = TAG.sub("gone", file.text)  # a copy of a canary would hide the loss of the real one
    lines = Forger(file).renumber(text).split("\n")
    return file.encode("\n".join(map(flipped, lines)))


stray_file = Mutation(
    "stray-file", "Leaves editor and merge leftovers beside the file", _beside(_leftovers), True, "addition"
)
stray_lookalike_file = Mutation(
    "stray-lookalike-file", "Leaves copies with the same extension", _beside(_copies), True, "addition"
)
