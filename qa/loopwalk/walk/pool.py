"""The workspaces of one run. Holding one is the permission to start the engine."""

import resource
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from loopwalk.errors import HarnessError
from loopwalk.target.engine import Engine
from loopwalk.walk.workspace import Workspace, remove_tree
from loopwalk.walk.world import World

DEFAULT_MEMORY = 4 * 2**30
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Pool:
    def __init__(self, engine: Engine, jobs: int, memory: int = DEFAULT_MEMORY) -> None:
        self._engine, self._jobs, self._memory = engine, jobs, memory
        self._folder = private_folder(engine, "loopwalk-")
        self._free: list[Workspace] = []
        self._busy = self._made = 0
        self._measured = False
        self._changed = threading.Condition()

    @contextmanager
    def holding(self, world: World) -> Iterator[Workspace]:
        with self._changed:
            while self._busy >= self._allowed() or not (workspace := self._take(world)):
                self._changed.wait()
            self._busy += 1
        try:
            workspace.restore(world)
            yield workspace
        finally:
            with self._changed:
                self._free.append(workspace)
                self._busy -= 1
                self._measured = True
                self._changed.notify_all()

    def _allowed(self) -> int:
        """Fewer at once when the largest child so far would not fit the budget. The first runs alone."""
        if not self._measured:
            return 1
        own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RSS_UNIT
        child = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * _RSS_UNIT
        return max(1, min(self._jobs, (self._memory - own) // max(child, 1)))

    def _take(self, world: World) -> Workspace | None:
        if fitting := [one for one in self._free if world.pinned in (None, one.root)]:
            chosen = next((one for one in fitting if one.holds is world.entries), fitting[-1])
            self._free.remove(chosen)
            return chosen
        if world.pinned:
            return None
        self._made += 1
        root = self._folder / f"w{self._made:03}"
        return Workspace(root, self._engine.stand_ins(root), relocatable=self._engine.spec.state.relocatable)

    def close(self) -> None:
        remove_tree(self._folder)


def private_folder(engine: Engine, prefix: str) -> Path:
    """A new temporary folder with no project above it."""
    base = Path(tempfile.gettempdir()).resolve()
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
