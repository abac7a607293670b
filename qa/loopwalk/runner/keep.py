"""Leaving a world on disk for a person to look at."""

import shlex
from pathlib import Path

from loopwalk.execute.executor import Executor
from loopwalk.state.world import World
from loopwalk.storage import write_atomic
from loopwalk.target.engine import FOLDERS


def keep(executor: Executor, world: World) -> Path:
    """The workspace's folder. Its `engine` script calls the engine as the walk did.

    The walk must have started from `pool.reserve()`.
    """
    engine, root = executor.engine, executor.pool.release(world)
    own = (f"{name}={value}" for name, value in engine.environment(root).items() if name not in engine.passed)
    passed = "".join(f' {name}="${name}"' for name in engine.passed)  # by name, so that no secret is stored
    command = f'env -i{passed} {shlex.join([*own, *engine.launch(root)])} "$@"'
    script = f"#!/bin/sh\ncd {shlex.quote(str(root / FOLDERS['project']))} && exec {command}\n"
    write_atomic(root / "engine", script, mode=0o755)
    return root
