"""Atomic writes, locks, and the folders where loopwalk keeps its own files."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from loopwalk.errors import HarnessError

OWN_FOLDER = ".loopwalk"  # in a project: saved runs, repros, the corpus and the default ledger


def write_atomic(path: Path, content: str | bytes, *, mode: int | None = None) -> None:
    """Replace `path` whole or not at all. An existing file keeps its mode, and a link its target."""
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    real = Path(os.path.realpath(path))
    temporary = real.parent / f".{real.name[:50]}.{os.urandom(6).hex()}.tmp"
    try:
        if path.is_char_device() or path.is_fifo():  # /dev/stdout must be written, not replaced
            path.write_bytes(data)
            return
        real.parent.mkdir(parents=True, exist_ok=True)
        with open(temporary, "xb") as stream:
            if mode is not None or real.exists():
                temporary.chmod(real.stat().st_mode & 0o7777 if mode is None else mode)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(temporary, real)
    except OSError as error:
        raise HarnessError(f"{path}: cannot write: {error.strerror}. The file was left as it was.") from None
    finally:
        with suppress(OSError):
            temporary.unlink()


@contextmanager
def locked(path: Path, waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Hold the lock file `path`. If another process has it, call `waiting` and then wait for it."""
    from filelock import FileLock, Timeout

    lock = FileLock(path)
    try:
        held = lock.acquire(timeout=0)
    except Timeout:
        waiting()
        held = lock.acquire()
    with held:
        yield


def cache_dir() -> Path:
    """Engines, runtimes and reusable results. Deleting it loses only time."""
    if chosen := os.environ.get("LOOPWALK_CACHE_DIR"):
        return Path(chosen).expanduser().resolve()
    from platformdirs import user_cache_path

    return user_cache_path("loopwalk").resolve()  # engines report their real folder
