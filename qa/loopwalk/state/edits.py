"""The stub agent's edits. They are made on a world in memory, so none can reach outside it."""

import base64
import posixpath
import time
from collections.abc import Iterable, Iterator, Mapping

import attrs

from loopwalk.errors import HarnessError
from loopwalk.model.result import WORKSPACE
from loopwalk.model.step import Step
from loopwalk.model.trace import Written
from loopwalk.state.world import ROOTS, Entry, World, name_of, path_of

_MAX_LINKS = 40
_MAX_NAME_BYTES = 255
_TICK_NS = 2_000_000  # engines compare times in milliseconds, and one edit must come after another
_CLOCK_LAG_NS = 4_000_000  # the kernel stamps files by a coarser clock than ours


def edited(world: World, step: Step) -> World:
    """Raises HarnessError for an edit that cannot be made."""
    path = getattr(step, step.action)
    name = resolved(world, path, follow=step.delete is None and step.link is None)
    old, now = world.entries.get(name), _now(world)
    if step.delete is not None:
        if old is None:
            raise HarnessError(f"cannot delete {path}: there is no such file")
        return with_files(world, {name: None})
    if old and old.kind == "folder":
        if step.mkdir is not None:
            return world
        raise HarnessError(f"cannot write {path}: it is a folder")
    if step.mkdir is not None:
        if old:
            raise HarnessError(f"cannot make the folder {path}: a file has that name")
        return with_files(world, {name: Entry("folder", 0o755, now)})
    if step.link is not None:
        return with_files(world, {name: Entry("link", 0o777, now, step.link.encode())})
    mode = 0o755 if step.executable else old.mode if old else 0o644
    return with_files(world, {name: Entry("file", mode, now, _content(step, old))})


def _content(step: Step, old: Entry | None) -> bytes:
    before = old.content if old else b""
    if step.edit is None:
        given = base64.b64decode(step.base64) if step.base64 else (step.text or "").encode("utf-8", "replace")
        return before + given if step.append is not None else given
    if (wanted := (step.old or "").encode()) not in before:
        why = f"{step.old!r} is not in it" if old else "there is no such file"
        raise HarnessError(f"cannot edit {step.edit}: {why}")
    return before.replace(wanted, (step.new or "").encode(), 1)


def _now(world: World) -> int:
    """Later than every recent file, and already past, so that the engine's next write is later still."""
    now = time.time_ns()
    recent = (entry.mtime_ns for _, entry in world.entries.newest_first() if entry.mtime_ns < now + 10**9)
    moment = max(now - 10**8, next(recent, 0) + _TICK_NS)
    if (early := moment + _CLOCK_LAG_NS - now) > 0:
        time.sleep(early / 1e9)
    return moment


def with_files(world: World, files: Mapping[str, Entry | None]) -> World:
    entries = world.entries
    for name, entry in files.items():
        old, changes = entries.get(name), {name: entry}
        if old and old.kind == "folder" and not (entry and entry.kind == "folder"):
            if name in ROOTS:
                raise HarnessError(f"cannot remove {name}: the walk needs that folder")
            changes |= dict.fromkeys(entries.below(name))
        parent = path_of(name)
        while entry and (parent := posixpath.dirname(parent)):
            if (folder := entries.get(name_of(parent))) is None:
                changes[name_of(parent)] = Entry("folder", 0o755, entry.mtime_ns)
            elif folder.kind != "folder":
                raise HarnessError(f"cannot write {name}: {name_of(parent)} is not a folder")
        entries = entries.updated(changes)
    return world.with_entries(entries)


def resolved(world: World, path: str, *, follow: bool = True) -> str:
    """The name that a path leads to, through links. Raises HarnessError if that is outside the workspace."""
    pending = (path if path.startswith("/") else f"{WORKSPACE}/{path_of(path)}").split("/")
    done: list[str] = []
    links = 0
    while pending:
        part = pending.pop(0)
        if part == "..":
            done = done[:-1]
        elif part not in ("", "."):
            done.append(part)
        inside = len(done) > 1 and f"/{done[0]}" == WORKSPACE
        entry = world.entries.get(name_of("/".join(done[1:]))) if inside else None
        if entry and entry.kind == "link" and (follow or pending):
            if (links := links + 1) > _MAX_LINKS:
                raise HarnessError(f"{path} goes round a loop of links")
            target = entry.content.decode("utf-8", "surrogateescape")
            pending[:0], done = target.split("/"), [] if target.startswith("/") else done[:-1]
    if len(done) < 2 or f"/{done[0]}" != WORKSPACE or done[1] not in ROOTS.values():
        raise HarnessError(f"{path} leads outside the workspace")
    if any("\0" in part or len(part.encode("utf-8", "replace")) > _MAX_NAME_BYTES for part in done):
        raise HarnessError(f"{path}: no file can have this name")
    return name_of("/".join(done[1:]))


def written_between(before: World, after: World) -> Iterator[Written]:
    for name, old, new in before.differences(after):
        yield attrs.evolve(as_written(name, new), existed=old is not None)


def as_written(name: str, entry: Entry | None) -> Written:
    if entry is None:
        return Written(name)
    if entry.kind == "folder":
        return Written(name, folder=True)
    if entry.kind == "link":
        return Written(name, link=entry.content.decode("utf-8", "replace"))
    executable = bool(entry.mode & 0o100)
    if entry.text is not None and entry.text.encode() == entry.content:
        return Written(name, text=entry.text, executable=executable)
    return Written(name, base64=base64.b64encode(entry.content).decode(), executable=executable)


def writing(world: World, names: Iterable[str]) -> list[Step]:
    """Steps that make these files and folders again, in the order of their age."""
    steps = []
    for name in sorted(names, key=lambda name: world.entries[name].mtime_ns):
        file = as_written(name, world.entries[name])
        if not file.folder:
            steps.append(
                Step(
                    write=name, text=file.text, base64=file.base64, link=file.link, executable=file.executable
                )
            )
        elif not world.entries.below(name):
            steps.append(Step(mkdir=name))
    return steps
