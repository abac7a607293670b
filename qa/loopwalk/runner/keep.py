"""Leaving a world on disk for a person to look at."""

import shlex
from collections.abc import Sequence
from pathlib import Path

import attrs

from loopwalk.execute.executor import Executor
from loopwalk.model.invocation import Invocation
from loopwalk.model.result import WORKSPACE
from loopwalk.state.world import PROJECT_ROOT, World, path_of
from loopwalk.storage import write_atomic
from loopwalk.target.engine import FOLDERS, Engine


def keep(executor: Executor, world: World) -> Path:
    """The workspace's folder. Its `engine` script calls the engine as the walk did.

    The walk must have started from `pool.reserve()`.
    """
    engine, root = executor.engine, executor.pool.release(world)
    project = shlex.quote(str(root / FOLDERS["project"]))
    write_atomic(root / "engine", f"#!/bin/sh\ncd {project} && {_launch(engine, root)}\n", mode=0o755)
    return root


def step_command(engine: Engine, root: Path, calls: Sequence[Invocation]) -> str:
    """A command line that makes one step's calls in a kept workspace, from any folder.

    `engine` drops its caller's variables and folder, so a step that sets either gets a script of its own.
    """
    calls, script = [_in_workspace(call, root) for call in calls], root / "engine"
    if calls[0].env or calls[0].cwd:
        script, folder = root / "step-engine", str(root / path_of(calls[0].cwd or PROJECT_ROOT))
        write_atomic(script, f"#!/bin/sh\n{_launch(engine, root, calls[0].env)}\n", mode=0o755)
        calls = [attrs.evolve(call, cwd=folder) for call in calls]
    return " & ".join(call.shell(str(script)) for call in calls)


def _launch(engine: Engine, root: Path, step_env: Sequence[tuple[str, str]] = ()) -> str:
    # These go by name, so that no secret is stored, and so that the step's values can be edited.
    passed = [*engine.passed, *(name for name, _ in step_env if name.isascii() and name.isidentifier())]
    env = engine.environment(root) | dict(step_env)
    own = (f"{name}={value}" for name, value in env.items() if name not in passed)
    by_name = "".join(f' {name}="${name}"' for name in passed)
    return f'exec /usr/bin/env -i{by_name} {shlex.join([*own, *engine.launch(root)])} "$@"'


def _in_workspace(call: Invocation, root: Path) -> Invocation:
    def real(text: str) -> str:
        return text.replace(WORKSPACE, str(root))

    env = {name: real(value) for name, value in call.env}
    return Invocation(map(real, call.argv), env, call.stdin and real(call.stdin), call.cwd)
