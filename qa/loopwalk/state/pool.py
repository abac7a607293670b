"""The workspaces of one run. Holding one is the permission to start the engine."""

import fcntl
import os
import re
import resource
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import attrs

from loopwalk.errors import HarnessError
from loopwalk.process import uninterrupted
from loopwalk.process.child import RSS_UNIT
from loopwalk.process.supervisor_client import SUPERVISOR_MEMORY
from loopwalk.state.tree import Tree
from loopwalk.state.workspace import MAX_WORLD_BYTES, Workspace, remove_tree
from loopwalk.state.world import World
from loopwalk.target.engine import Engine

DEFAULT_MEMORY = 4 * 2**30
_PREFIX = "loopwalk-run-"
_CLAIMED = "claimed"  # a file that is made once the folder is locked
_LOW_DISK_BYTES = 2**20
_FAR = 1000  # entries that differ; to write as many costs more than to wait for another workspace
# A large world gets another copy once calls have queued for several times as long as a copy takes.
_QUEUED_SECONDS_PER_ENTRY = 0.0005


class Pool:
    def __init__(self, engine: Engine, jobs: int, memory: int = DEFAULT_MEMORY) -> None:
        self._engine, self._jobs, self._memory = engine, jobs, memory
        self._folder = private_folder(engine, _PREFIX)
        self._claim: int | None = _claim(self._folder)
        self.spool = self._folder.parent
        self._free: list[Workspace] = []
        self._lent: dict[Workspace, Tree] = {}  # with what each was lent for
        self._queued = 0.0  # seconds for which calls have waited for a large world since its last copy
        self._queued_since: float | None = None
        self._reserved: set[Path] = set()
        self._made = self._processes = self._largest = 0
        self._changed = threading.Condition()
        _remove_abandoned(self.spool)

    @contextmanager
    def holding(self, world: World, processes: int = 1) -> Iterator[Workspace]:
        """`processes` is how many will run in it at once."""
        with self._changed:
            while not (self._has_room(processes) and (workspace := self._take(world))):
                self._changed.wait()
            self._lent[workspace] = world.entries
            self._processes += processes
        try:
            workspace.restore(world)
            yield workspace
        finally:
            with self._changed:
                self._free.append(workspace)
                del self._lent[workspace]
                self._processes -= processes
                if self._queued_since is not None:
                    self._queued += time.monotonic() - self._queued_since
                    self._queued_since = None
                self._changed.notify_all()

    def reserve(self) -> World:
        """An empty world whose walk stays in one folder, which `release` leaves on disk.

        A copy made afterwards would not do: binary state may hold the folder's path.
        """
        root = private_folder(self._engine, "loopwalk-kept-")
        with self._changed:
            self._reserved.add(root)
            self._free.append(Workspace(root, self._engine.placeholders(root)))
        return attrs.evolve(World.empty(), pinned=root)

    def release(self, world: World) -> Path:
        with self.holding(world) as workspace:
            pass
        with self._changed:
            self._reserved.remove(workspace.root)
            self._free.remove(workspace)
        workspace.close()
        return workspace.root

    def measured(self, peak_memory: int) -> None:
        with self._changed:
            self._largest = max(self._largest, peak_memory + SUPERVISOR_MEMORY)

    def _has_room(self, processes: int) -> bool:
        """Each call is taken to be as large as the largest so far. The first runs alone."""
        if not self._lent:
            return True
        own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RSS_UNIT
        needed = own + (self._processes + processes) * self._largest
        return self._largest > 0 and len(self._lent) < self._jobs and needed <= self._memory

    def _take(self, world: World) -> Workspace | None:
        # A world that was pinned by an earlier pool has lost its place, and any will do.
        is_ours = world.pinned and (world.pinned.parent == self._folder or world.pinned in self._reserved)
        pinned = world.pinned if is_ours else None
        usable = (workspace for workspace in self._free if pinned or workspace.root not in self._reserved)
        fitting = [workspace for workspace in usable if pinned in (None, workspace.root)]
        wanted = world.entries
        same = (workspace for workspace in fitting if workspace.holds is wanted)
        near = (workspace for workspace in reversed(fitting) if pinned or _is_near(workspace.holds, wanted))
        if not (chosen := next(same, None) or next(near, None)):
            if pinned or self._should_queue(wanted):
                return None
            # One more than there are jobs, so that a small world need not displace a large one.
            small = (workspace for workspace in fitting if len(workspace.holds) < _FAR)
            crowded = len(self._free) + len(self._lent) - len(self._reserved) > self._jobs
            chosen = next(small, fitting[0] if fitting and crowded else None)
        if chosen:
            self._free.remove(chosen)
            return chosen
        self._made += 1
        root = self._folder / f"w{self._made:03}"
        return Workspace(
            root, self._engine.placeholders(root), relocatable=self._engine.spec.state.relocatable
        )

    def _should_queue(self, wanted: Tree) -> bool:
        """Whether to wait for a workspace that holds most of a large world."""
        if len(wanted) < _FAR or not any(_is_near(lent, wanted) for lent in self._lent.values()):
            return False
        if self._queued > len(wanted) * _QUEUED_SECONDS_PER_ENTRY:
            self._queued = 0
            return False
        self._queued_since = self._queued_since or time.monotonic()
        return True

    def check_disk(self, complaint: bytes) -> None:
        """What an engine does on a full disk is not its fault. `complaint` is what it printed."""
        blames_disk = b"No space left on device" in complaint or b"ENOSPC" in complaint
        if shutil.disk_usage(self.spool).free < (MAX_WORLD_BYTES if blames_disk else _LOW_DISK_BYTES):
            raise HarnessError(
                f"the disk that holds {self.spool} is full. Make room, or set TMPDIR elsewhere."
            )

    def close(self) -> None:
        with uninterrupted():
            for workspace in (*self._free, *self._lent):
                workspace.close()
            for root in self._reserved:
                remove_tree(root)
            _remove_claimed(self._folder)
            if self._claim is not None:
                os.close(self._claim)
                self._claim = None


def _is_near(held: Tree, wanted: Tree) -> bool:
    return len(held) + len(wanted) < _FAR or not any(islice(held.unshared(wanted), _FAR, None))


def _remove_claimed(folder: Path) -> None:
    """The claim goes last, so that the next run finishes the work if this one is killed."""
    with suppress(OSError):
        for path in list(folder.iterdir()):
            if path.name != _CLAIMED:
                remove_tree(path)
    remove_tree(folder)


def _claim(folder: Path) -> int:
    """The lock lasts as long as this process, however it ends."""
    handle = os.open(folder, os.O_RDONLY)
    with suppress(OSError):
        fcntl.flock(handle, fcntl.LOCK_EX)
        (folder / _CLAIMED).touch()
    return handle


def _remove_abandoned(base: Path) -> None:
    """A run that was killed outright leaves its workspaces to the next."""
    for folder in base.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            (folder / _CLAIMED).stat()
            handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.fstat(handle).st_uid == os.getuid():
                    _remove_claimed(folder)
            finally:
                os.close(handle)


def private_folder(engine: Engine, prefix: str) -> Path:
    """A new temporary folder with no project above it."""
    base = _temporary_base()
    for marker in (folder / name for name in engine.spec.state.markers for folder in (base, *base.parents)):
        if marker.exists():
            raise HarnessError(
                f"the engine would take {marker} for its own. Remove it, or set TMPDIR elsewhere."
            )
    try:
        return Path(tempfile.mkdtemp(prefix=prefix, dir=base))
    except OSError as error:
        raise HarnessError(
            f"cannot make a workspace in {base}: {error.strerror}. Set TMPDIR elsewhere."
        ) from None


def _temporary_base() -> Path:
    """An engine may escape spaces and accents in a path, and then no stand-in could replace it."""
    choices = [Path(folder).resolve() for folder in (tempfile.gettempdir(), "/tmp", "/var/tmp")]
    plain = (folder for folder in choices if re.fullmatch(r"[\w./-]+", str(folder), re.ASCII))
    return next((folder for folder in plain if os.access(folder, os.W_OK | os.X_OK)), choices[0])
