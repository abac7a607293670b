"""Where a tool keeps its state, and globs for files whose names vary."""

import posixpath
import re
from collections.abc import Collection, Sequence

import attrs

from loopwalk.init.command_patterns import CommandPattern
from loopwalk.init.ignored_files import CACHE, escape_glob
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.study import Study
from loopwalk.init.values import edited_file
from loopwalk.model.globs import HOME, in_project, matches
from loopwalk.model.tracers import TRACER

_XDG = ("~/.local/share/", "~/.local/state/", "~/.config/", CACHE)
_SHORTEST_VALUE = 3


def calls_of(study: Study, commands: Sequence[CommandPattern]) -> list[RecordedCall]:
    return list(dict.fromkeys([*study.calls, *(call for command in commands for call in command.seen)]))


@attrs.frozen
class Globber:
    """Puts `*` for each part of a path that holds a value, an id, a date or a running number."""

    study: Study
    names: Collection[str]
    named_after: Collection[tuple[str, str]]  # each path that a call made, with each value of that call

    @classmethod
    def of(cls, study: Study, commands: Sequence[CommandPattern]) -> "Globber":
        names = {name for call in calls_of(study, commands) for name, _, _ in call.changes}
        named_after = {
            (name, stem)
            for command in commands
            for slot in command.slots
            for value in slot.values
            if value.role in ("text", "path")
            if len(stem := _slug(posixpath.splitext(posixpath.basename(value.text))[0])) >= _SHORTEST_VALUE
            for name, old, _ in value.call.changes
            if old is None
        }
        return cls(study, names, named_after)

    def __call__(self, name: str) -> str:
        parts = name.split("/")
        return "/".join(self._part(parts, at) for at in range(len(parts)))

    def _part(self, parts: Sequence[str], at: int) -> str:
        part, folder = parts[at], "/".join(parts[:at])
        stem, suffix = posixpath.splitext(part) if at == len(parts) - 1 else (part, "")
        siblings = {
            name.split("/")[at]
            for name in self.names
            if name.count("/") >= at and "/".join(name.split("/")[:at]) == folder
        } - {part}
        path = "/".join(parts[: at + 1])
        is_value = any(name == path and value in _slug(part) for name, value in self.named_after)
        is_numbered = any(_undigited(other) == _undigited(part) for other in siblings) or bool(
            re.fullmatch("[0-9a-f]{2}|[0-9a-f]{30,}", stem) and folder
        )
        if TRACER.search(stem) or is_value or is_numbered or self.study.layout.masker.text(stem) != stem:
            return f"*{escape_glob(suffix)}" if suffix or folder not in ("", HOME) else escape_glob(part)
        return escape_glob(part)


def _undigited(part: str) -> str:
    return re.sub(r"\d+", "0", part)


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", text.lower()))


def declare_state(study: Study, commands: Sequence[CommandPattern], globber: Globber) -> None:
    draft, calls = study.draft, calls_of(study, commands)
    ignore = list(draft.get(("state",), "ignore", ()))
    changed = {
        name
        for call in calls
        for name, old, new in call.changes
        if (entry := new or old) and entry.kind != "folder"
    }
    kept = sorted(name for name in changed if study.layout.watched(name))
    folders = {
        f"{name}/"
        for call in calls
        for name, old, new in call.changes
        if new and not old and new.kind == "folder"
    }
    outside = [
        name
        for name in (*kept, *folders)
        if name.startswith(f"{HOME}/") and not matches(ignore, name.rstrip("/"))
    ]
    outside += [
        name
        for walk in study.walks
        for call in walk.calls
        if (name := edited_file(call)).startswith(f"{HOME}/")
    ]
    roots = {
        _root(globber(name) if name in kept else name)
        for name in outside
        if not any(base.startswith(name) for base in _XDG)
    }
    roots = {root for root in roots if not TRACER.search(root)}
    if roots:
        draft.seen(("state",), "roots", sorted(roots), "It wrote here, outside the project.")
    in_git = any(name.startswith(".git/") for name in kept)
    if not in_git and any(
        call.step.exec and ".git" in call.after.entries for walk in study.walks for call in walk.calls
    ):
        draft.seen(
            ("state",),
            "ignore",
            sorted({*ignore, ".git/"}),
            "No call of the tool needs these or keeps state in them.",
        )
        if any(map(in_project, kept)):
            draft.guess(
                ("state",), "committed", True, "it keeps files in a git checkout, so a clone should work."
            )
    if not kept and not any(map(study.writes, calls)):
        draft.remarks.append(
            "No command changed a file in the project or in HOME, so there is no state to test."
        )


def _root(name: str) -> str:
    base = next((base for base in _XDG if name.startswith(base)), f"{HOME}/")
    top, nested, _ = name.removeprefix(base).partition("/")
    return base + top + nested
