"""What the names of subcommands and parameters suggest. They order the search, and decide no result."""

import re
from functools import cache

from loopwalk.init.discover.surface import Subcommand

_MAKES = {"add", "create", "new", "init", "set", "put", "insert", "make", "start", "enable", "import", "save"}
_UNDOES = {
    *("rm", "remove", "del", "delete", "drop", "unset", "clear", "purge", "reset", "uninstall", "untrack"),
    *("disable", "forget", "destroy", "rename", "mv", "move", "prune", "cancel", "revert", "undo", "archive"),
}
_READS = {"list", "ls", "show", "get", "cat", "status", "info", "search", "find", "count", "view", "print"}
_CHANGES = {"update", "edit", "modify", "done", "mark", "apply", "populate", "rebuild", "stop", "restore"}
_FILLER = {"the", "a", "an", "of", "to", "for", "in", "and", "or", "with", "thi", "is", "from", "all", "on"}


@cache
def stems(text: str) -> tuple[str, ...]:
    words = (
        re.sub(r"(?<=\w\w)(?:(?<=x)es|(?<!s)s)$", "", word) for word in re.findall("[a-z]+", text.lower())
    )
    return tuple(dict.fromkeys(word for word in words if word not in _FILLER))


def _verb(subcommand: Subcommand) -> str:
    """The first that is known, in its last word or at the start of its summary."""
    opening = re.findall(r"^\w+\b(?! or )", subcommand.summary.lower())
    words = re.findall("[a-z]+", " ".join([*subcommand.words[-1:], *opening]))
    return next((word for word in words if word in _MAKES | _UNDOES | _READS | _CHANGES), "")


def makes(subcommand: Subcommand) -> bool:
    return _verb(subcommand) in _MAKES


def says_make(word: str) -> bool:
    return word in _MAKES


def undoes(subcommand: Subcommand) -> bool:
    return _verb(subcommand) in _UNDOES


def renames(subcommand: Subcommand) -> bool:
    return _verb(subcommand) in ("rename", "mv", "move")


def reads(subcommand: Subcommand) -> bool:
    return _verb(subcommand) in _READS


def writes(subcommand: Subcommand) -> bool:
    return bool(_verb(subcommand)) and not reads(subcommand)


def nouns(subcommand: Subcommand) -> set[str]:
    return set(stems(subcommand.label)) - _MAKES - _UNDOES - _CHANGES - (_READS - {"view", "count"})


@cache
def distance(wanted: str, known: str) -> float | None:
    """How far apart two names of parameters are, or None if they have nothing in common."""
    ours, theirs = stems(wanted), stems(known)
    if ours == theirs:
        return 0.0 if ours != ("arg",) or wanted == known else 1.0
    shared = [a for a in ours for b in theirs if min(len(a), len(b)) > 2 and (a in b or b in a)]
    if ours[-1:] == theirs[-1:] == ("id",):
        return 1.0
    return None if not shared else 1.5 if set(shared) == {"name"} else 0.6
