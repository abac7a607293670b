"""Small Node and Python tools, and their calls made warm and real."""

import json
import sys
from contextlib import contextmanager
from pathlib import Path

from loopwalk.execute.backend import Batch
from loopwalk.model.invocation import Invocation
from loopwalk.runner.bench import Bench

RUNTIMES = {".py": [sys.executable], ".cjs": ["node"], ".mjs": ["node"]}


def tool(files, declarations="", command=None):
    """The first file is the entry point."""
    for name, text in files.items():
        Path("tool", name).parent.mkdir(parents=True, exist_ok=True)
        Path("tool", name).write_text(text)
    entry = next(iter(files))
    command = command or [*RUNTIMES[Path(entry).suffix], f"{{target}}/../tool/{entry}"]
    Path("qa").mkdir(exist_ok=True)
    Path("qa/target.toml").write_text(f"command = {json.dumps(command)}\ncontain = true\n{declarations}")


@contextmanager
def warmed():
    with Bench.open("qa").calling(warm=True) as executor:
        yield executor


def unchecked(executor, backend, *argv, **more):
    """What one backend gives on empty files, with no check and no second try."""
    with executor.pool.holding(executor.start) as workspace:
        try:
            [printed] = backend.run(workspace.root, Batch([Invocation(argv, **more)]))
        finally:
            after = workspace.snapshot(executor.start)
    files = {name: (after.entries[name].content, after.entries[name].mode) for name in after.files}
    return printed.ended.code, printed.stdout.decode(), printed.stderr.decode(), files


def assert_warm_is_real(executor, *argv, **more):
    """Twice, since the second call shows what the first left behind."""
    real = unchecked(executor, executor.backend, *argv, **more)
    assert [unchecked(executor, executor.warm, *argv, **more) for _ in range(2)] == [real, real]
    return real
