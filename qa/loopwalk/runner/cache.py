"""Results kept between runs. A key covers all that could change them; any damage reads as a miss."""

import hashlib
import json
import os
import sys
import zlib
from contextlib import suppress
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from loopwalk.errors import HarnessError
from loopwalk.judge.plugins import ENTRY_POINTS
from loopwalk.model.convert import unstructure
from loopwalk.storage import cache_dir, write_atomic
from loopwalk.target.digest import digest_of
from loopwalk.target.engine import Engine

MAX_CACHE_BYTES = 256 * 2**20


def results_folder() -> Path:
    return cache_dir() / "results"


class ResultCache:
    def __init__(self, engine: Engine | None) -> None:
        """With no engine, or one whose files cannot all be known, nothing is kept."""
        self._context = _context(engine) if engine and engine.digest else None

    def get(self, *key: object) -> Any:
        if self._context is None:
            return None
        with suppress(OSError, ValueError, zlib.error):
            path = self._path(key)
            data = json.loads(zlib.decompress(path.read_bytes()))
            os.utime(path)
            return data["value"] if isinstance(data, dict) and data.get("key") == path.name else None
        return None

    def put(self, value: Any, *key: object) -> None:
        if self._context is not None:
            path = self._path(key)
            with suppress(HarnessError):  # a full disk costs only time
                write_atomic(path, zlib.compress(json.dumps({"key": path.name, "value": value}).encode(), 1))

    def trim(self) -> None:
        """Drop what was used longest ago."""
        with suppress(OSError):
            files = sorted(
                ((path.stat(), path) for path in results_folder().iterdir()), key=lambda one: -one[0].st_mtime
            )
            size = 0
            for facts, path in files:
                if (size := size + facts.st_size) > MAX_CACHE_BYTES:
                    path.unlink()

    def _path(self, key: object) -> Path:
        return results_folder() / hashlib.sha256(repr((self._context, key)).encode()).hexdigest()


def _context(engine: Engine) -> str | None:
    target, spec = engine.target, engine.spec
    named = [word for word in (*spec.command, *spec.env.values()) if "{target}" in word]
    own = digest_of(
        [target.folder] if named else [target.folder / name for name in spec.plugins], skip=(".loopwalk",)
    )
    harness = _harness()
    if own is None or harness is None:
        return None
    environment = sorted(engine.environment("").items())
    parts = (
        engine.digest,
        engine.release,
        engine.runtime,
        engine.command,
        _programs(engine),
        environment,
        own,
        harness,
    )
    return hashlib.sha256(
        repr((parts, unstructure(spec), engine.facts, sys.version, os.getuid())).encode()
    ).hexdigest()


def _programs(engine: Engine) -> list[tuple[str, int]]:
    """An engine or a step may start anything on PATH, and installing a program changes its folder's time."""
    found = []
    for path in (engine.command[0], *engine.search_path.split(os.pathsep)):
        with suppress(OSError):
            found.append((path, os.stat(path).st_mtime_ns))
    return found


@cache
def _harness() -> str | None:
    modules = [sys.modules.get(entry.module) for entry in entry_points(group=ENTRY_POINTS)]
    files = sorted(Path(module.__file__) for module in modules if module and module.__file__)
    plugins = [file.parent if file.name == "__init__.py" else file for file in files]
    return digest_of([Path(__file__).parents[1], *plugins], skip=("bundled",))
