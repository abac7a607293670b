"""The folders of installs in the user's cache. Each is made once, under a lock, whole or not at all."""

import errno
import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from loopwalk.errors import HarnessError, InputError
from loopwalk.storage import cache_dir, locked, write_atomic
from loopwalk.target.install.installer import Refused

Say = Callable[[str], None]
WhyBroken = Callable[[Path], str]

BESIDE = " with "
_MARKER = ".loopwalk-installed"
_PROGRAM_FOLDERS = ("bin", "env/bin", "node_modules/.bin")
_DISK_FULL = os.strerror(errno.ENOSPC)


def install_once(
    registry: str,
    label: str,
    say: Say,
    fill: Callable[[Path], None],
    why_broken: WhyBroken = lambda _: "",
    *,
    movable: bool = False,
) -> Path:
    """Environments hold their own path, so they are built in place and a marker says when one is whole."""
    main, _, more = label.partition(BESIDE)
    safe = re.sub(r"[^\w.]+", "-", main.replace(">", "from").replace("<", "below")).strip("-.")
    if more:  # spelt out, `a==1` and `a!=1` would share a folder
        safe += f"-with-{hashlib.sha256(more.encode()).hexdigest()[:12]}"
    folder = engines_folder() / registry.lower() / safe

    def why_needed() -> str:
        if _label_of(folder) != label:
            return "(first use only)"
        why = _why_changed(folder, movable) or why_broken(folder)
        return why and f"again, because {why}"

    if not why_needed():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with locked(Path(f"{folder}.lock"), lambda: say(f"Waiting for another loopwalk to install {label}")):
            if why := why_needed():
                say(f"Installing {label} from {registry} {why}")
                _fill_whole(folder, label, fill)
    except (Refused, OSError) as error:
        raise _explained(error, label, registry) from None
    return folder


def engines_folder() -> Path:
    return cache_dir() / "engines"


def installed() -> dict[Path, str]:
    """The folder of each engine and runtime, with what it is."""
    labels = {folder: _label_of(folder) for folder in sorted(engines_folder().glob("*/*"))}
    return {folder: label for folder, label in labels.items() if label}


def uninstall_all(say: Say) -> None:
    """An install that is under way is left to finish first."""
    for lock in sorted(engines_folder().glob("*/*.lock")):
        with locked(lock, lambda: say("Waiting for another loopwalk to finish an install")):
            _remove(lock.with_suffix(""))
    shutil.rmtree(engines_folder() / "downloads", ignore_errors=True)


def _label_of(folder: Path) -> str | None:
    with suppress(OSError, ValueError):
        return (folder / _MARKER).read_bytes().decode()
    return None


def _record_of(folder: Path) -> Path:
    """Beside the folder, so that the engine's digest does not depend on where the cache is."""
    return Path(f"{folder}.json")


def _why_changed(folder: Path, movable: bool) -> str:
    with suppress(OSError, ValueError, LookupError, TypeError):  # an older loopwalk kept no record
        record = json.loads(_record_of(folder).read_bytes())
        if not movable and record["folder"] != str(folder):
            return "the cache has moved"
        for name in record["programs"]:
            if not os.path.exists(folder / name):
                return f"its {name} is gone"
    return ""


def _fill_whole(folder: Path, label: str, fill: Callable[[Path], None]) -> None:
    try:
        _remove(folder)
        folder.mkdir()
        fill(folder)
        programs = [path for name in _PROGRAM_FOLDERS for path in folder.glob(f"{name}/*") if path.exists()]
        names = sorted(str(path.relative_to(folder)) for path in programs)
        write_atomic(_record_of(folder), json.dumps({"folder": str(folder), "programs": names}))
        write_atomic(folder / _MARKER, label)
    except BaseException:
        _remove(folder)
        raise


def _remove(folder: Path) -> None:
    (folder / _MARKER).unlink(missing_ok=True)
    _record_of(folder).unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)


def _explained(error: Refused | OSError, label: str, registry: str) -> HarnessError | InputError:
    fix = "Put that right, or set LOOPWALK_CACHE_DIR to another folder."
    if isinstance(error, OSError):
        return HarnessError(f"cannot install {label} in {engines_folder()}: {error.strerror}. {fix}")
    if _DISK_FULL.lower() in str(error).lower():
        error.advice = fix
    return error.as_error(f"cannot install {label} from {registry}")
