"""The write points of an intercepted call, and the world that a kill at each would leave."""

import errno
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import attrs

from loopwalk.errors import HarnessError
from loopwalk.model.invocation import AtPoint, Invocation
from loopwalk.process.points import Files, Found, Injection, Interception, Observed, Point
from loopwalk.state.edits import with_files
from loopwalk.state.world import ROOTS, Entry, World, name_of, path_of

WritePoint = Point  # here with paths as records give them

_NEED_ROOM = ("write", "create", "mkdir", "link")
_NEED_PERMISSION = ("open", "create", "truncate", "rename", "link", "mkdir", "remove")
# For each failure: its error, and the operations that have it for as long as it lasts.
_FAILURES = {
    "full-disk": (errno.ENOSPC, _NEED_ROOM),
    "short-write": (errno.ENOSPC, _NEED_ROOM),
    "io-error": (errno.EIO, (*_NEED_PERMISSION, "write", "sync")),
    "no-permission": (errno.EACCES, _NEED_PERMISSION),
}


def interception_for(workspace: Path, calls: Sequence[Invocation]) -> Interception | None:
    faults = [call.fault for call in calls if isinstance(call.fault, AtPoint)]
    if not faults:
        return None
    return Interception(str(workspace), [*map(_injection, faults)], faults[0].action == "watch")


def _injection(fault: AtPoint) -> Injection:
    operation, _, rest = fault.point.partition(" ")
    path, _, turn = rest.rpartition(" ")
    point = fault.point and f"{operation} {path_of(path)} {turn}"
    if fault.action in ("watch", "kill", "pause"):
        return Injection(point, "pause" if fault.action == "pause" else "kill")
    error, lasting = _FAILURES[fault.action]
    return Injection(
        point, "shorten" if fault.action == "short-write" else "fail", error, lasting * fault.onward
    )


def portable(observed: Observed, placeholders: Mapping[str, str]) -> Observed:
    """With the names that records give to paths, and with stand-ins for real folders in the files."""

    def point(seen: Point) -> Point:
        path, _, turn = seen.name.partition(" ")[2].rpartition(" ")
        name = f"{seen.does} {name_of(path)} {turn}"
        return seen._replace(name=name, path=name_of(seen.path), to=seen.to and name_of(seen.to))

    def file(found: Found) -> Found:
        for real, placeholder in placeholders.items():
            found = found._replace(content=found.content.replace(os.fsencode(real), placeholder.encode()))
        return found

    return observed._replace(
        points=[*map(point, observed.points)],
        changes=[
            {name_of(path): found and file(found) for path, found in each.items()}
            for each in observed.changes
        ],
        mapped=[name_of(path) for path in observed.mapped if path],
    )


@attrs.frozen(slots=False)
class Course:
    """How an intercepted call went."""

    points: Sequence[WritePoint] = ()
    struck: bool = False  # the point of its fault was reached
    waited: bool = False  # in a race, for the other call
    _changes: Sequence[Files] = ()
    _mapped: Sequence[str] = ()
    _start: World | None = None
    _end: World | None = None

    @classmethod
    def of(cls, observed: Observed, start: World, end: World) -> "Course":
        return cls(
            observed.points, observed.struck, observed.waited, observed.changes, observed.mapped, start, end
        )

    @property
    def size(self) -> int:
        """The bytes that it keeps."""
        return sum(len(found.content) for files in self._changes for found in files.values() if found)

    @cached_property
    def _all_worlds(self) -> list[World]:
        """One for each point, and one for the end. There are none if the files were not kept."""
        if not (self._start and self._end):
            return []
        world, worlds = self._start, []
        try:
            for files in self._changes:
                if changed := dict(filter(lambda pair: _is_news(world, *pair), _entries(files).items())):
                    world = attrs.evolve(with_files(world, changed), pinned=self._end.pinned)
                worlds.append(world)
        except HarnessError:  # a step between two of them was missed
            return []
        return worlds

    @cached_property
    def worlds(self) -> dict[str, World]:
        """By the name of the point. Points with no change between them share one."""
        return {point.name: world for point, world in zip(self.points, self._all_worlds, strict=False)}

    @cached_property
    def unexplained(self) -> list[str]:
        """Of a watched call, the files that it changed in a way that no point shows."""
        if not (self._start and self._end):
            return []
        last = self._all_worlds[-1] if self._all_worlds else self._start
        missed = (
            name for name, was, now in last.differences(self._end) if not (was and was.same_content(now))
        )
        start, end = self._start.entries, self._end.entries
        mapped = (
            name for name in self._mapped if (now := end.get(name)) and not now.same_content(start.get(name))
        )
        return sorted({*missed, *mapped})


def _entries(files: Files) -> dict[str, Entry | None]:
    return {name: found and Entry(*found) for name, found in files.items() if name not in ROOTS}


def _is_news(world: World, name: str, entry: Entry | None) -> bool:
    known = world.entries.get(name)
    return not known.untouched(entry) if known else entry is not None
