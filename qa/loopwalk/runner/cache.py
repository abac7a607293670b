"""Results kept between runs. A key covers all that could change them; any damage reads as a miss."""

import hashlib
import json
import os
import re
import stat
import sys
import zlib
from contextlib import suppress
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from loopwalk.documents.convert import unstructure
from loopwalk.errors import HarnessError
from loopwalk.model.result import WORKSPACE
from loopwalk.process.system import USES_LINUX
from loopwalk.runner.named_files import programs_in
from loopwalk.state.workspace import remove_tree
from loopwalk.storage import OWN_FOLDER, cache_dir, write_atomic
from loopwalk.target.digest import digest_of
from loopwalk.target.engine import Engine
from loopwalk.target.plugins import ENTRY_POINTS

MAX_CACHE_BYTES = 256 * 2**20
_BLOCK_BYTES = 4096
_OURS = re.compile(r"\.?[0-9a-f]{50}")


def results_folder() -> Path:
    return cache_dir() / "results"


def stored_results() -> list[tuple[Path, os.stat_result]]:
    """The latest used come first. Drafts that a killed run left are among them."""
    found = []
    with suppress(OSError):
        for path in results_folder().iterdir():
            with suppress(OSError):  # another run may be trimming too
                if _OURS.match(path.name):
                    found.append((path, path.lstat()))
    return sorted(found, key=lambda file: -file[1].st_mtime_ns)


def trim_results(limit: int) -> None:
    """Drop what was used longest ago."""
    size = 0
    for path, facts in stored_results():
        if (size := size + max(facts.st_size, _BLOCK_BYTES)) > limit:
            remove_tree(path)


class ResultCache:
    def __init__(self, engine: Engine | None) -> None:
        """With no engine, or one whose files cannot all be known, nothing is kept."""
        self._engine = engine
        self._context = _context(engine, engine.digest) if engine else None
        self._written: list[Path] = []

    def get(self, key: object, variant: object = None) -> Any:
        return None if self._context is None else _read(self._path(key, variant))

    def variants(self, key: object) -> list[Any]:
        return list(filter(None, map(_read, self._starting(_name(self._context, key)))))

    def put(self, value: Any, key: object, variant: object = None) -> None:
        if self._context is not None:
            path = self._path(key, variant)
            self._written.append(path)
            if not os.path.isfile(path):
                remove_tree(path)
            with suppress(HarnessError):  # a full disk costs only time
                write_atomic(path, zlib.compress(json.dumps({"key": path.name, "value": value}).encode(), 1))

    def clear(self) -> None:
        """Remove all results of this engine and target."""
        for path in self._starting(_name(self._context)):
            remove_tree(path)

    def trim(self) -> None:
        """Call it after a run. If the engine was rebuilt meanwhile, its results belong to neither build."""
        written, self._written = self._written, []
        if self._engine and written:
            if _context(self._engine, digest_of(self._engine.files)) != self._context:
                self._context = None
                for path in written:
                    remove_tree(path)
            trim_results(MAX_CACHE_BYTES)

    def _path(self, key: object, variant: object) -> Path:
        return results_folder() / _name(self._context, key, variant)

    def _starting(self, prefix: str) -> list[Path]:
        with suppress(OSError):
            return list(results_folder().glob(f"{prefix}*")) if self._context else []
        return []


def _name(*parts: object) -> str:
    """A digest for each part, so that related results have names that start alike."""
    return "".join(hashlib.sha256(repr(part).encode()).hexdigest()[:24] for part in parts)


def _read(path: Path) -> Any:
    with suppress(OSError, ValueError, zlib.error):
        data = json.loads(zlib.decompress(path.read_bytes())) if path.is_file() else None
        if isinstance(data, dict) and data.get("key") == path.name:
            with suppress(OSError):  # a cache that is mounted read-only still serves
                os.utime(path)
            return data.get("value")
    return None


def _context(engine: Engine, engine_digest: str | None) -> str | None:
    if engine_digest is None or None in (digests := (_target(engine), _named_files(engine), _harness())):
        return None
    parts = (
        (engine_digest, engine.release, engine.runtime, engine.command, engine.facts, engine.contained),
        (digests, [document.text for document in engine.target.documents], unstructure(engine.spec)),
        (sorted(engine.environment("").items()), _programs(engine)),
        (sys.version, _libraries(), os.uname().release, os.getuid(), USES_LINUX),
    )
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _target(engine: Engine) -> str | None:
    """Code in the target's folder may use any file beside it. Scenarios are in the keys, one by one."""
    target, spec = engine.target, engine.spec
    texts = (*spec.command, *spec.env.values())
    has_code = spec.plugins or any("{target}" in text for text in texts) or _is_relative(spec.command[0])
    code = [target.folder, *(target.folder / name for name in spec.plugins)] if has_code else []
    return digest_of([target.fixtures, *code], skip=(OWN_FOLDER,))


def _named_files(engine: Engine) -> str | None:
    """A script that `command` names need not be among the engine's files, or in the target's folder."""
    words = engine.launch(WORKSPACE)[1:]
    whole = (part for word in words for part in (word, word.partition("=")[2]) if os.path.isabs(part))
    inner = (path for word in words for path in programs_in(word))
    return digest_of(map(Path, dict.fromkeys([*filter(os.path.isfile, whole), *inner])))


def _is_relative(program: str) -> bool:
    return "/" in program and not program.startswith(("/", "{"))


def _programs(engine: Engine) -> list[tuple[str, int, int]]:
    """An engine or a step may start anything on PATH. No way of replacing a file keeps its ctime."""
    paths = [engine.command[0]]
    for folder in dict.fromkeys(engine.search_path.split(os.pathsep)):
        with suppress(OSError):
            paths += [f"{folder}/{name}" for name in sorted(os.listdir(folder))]
    found = []
    for path in paths:
        with suppress(OSError):
            if stat.S_ISREG((facts := os.stat(path)).st_mode) and facts.st_mode & 0o111:
                found.append((path, facts.st_size, facts.st_ctime_ns))
    return found


@cache
def _libraries() -> list[str]:
    """The names and versions of the packages beside loopwalk."""
    return sorted({path.name for folder in sys.path for path in Path(folder).glob("*.dist-info")})


@cache
def _harness() -> str | None:
    modules = [sys.modules.get(entry.module) for entry in entry_points(group=ENTRY_POINTS)]
    files = sorted(Path(module.__file__) for module in modules if module and module.__file__)
    plugins = [file.parent if file.name == "__init__.py" else file for file in files]
    return digest_of([Path(__file__).parents[1], *plugins], skip=("bundled",))
