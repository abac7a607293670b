"""Finding which commit or release the code at a location is."""

import json
import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal
from urllib.parse import unquote, urlsplit

import attrs

from loopwalk.documents.convert import SPARSE
from loopwalk.documents.names import MANIFEST
from loopwalk.documents.read import read_document
from loopwalk.errors import HarnessError, InputError
from loopwalk.process.git import git
from loopwalk.storage import OWN_FOLDER

_GIT_SECONDS = 10
# The caller's values could hide the suite's repository, or its changes.
_GIT_DEFAULTS = {"GIT_CEILING_DIRECTORIES": "", "GIT_LITERAL_PATHSPECS": "0"}
_DAMAGED_PACKAGE = (OSError, ValueError, KeyError)  # its metadata is unreadable, garbled or has no version
_INSTALL_FOLDERS = {"site-packages", "dist-packages"}
# Running a suite writes these, and that must not make the next run look changed.
_OWN_OUTPUT = [f":(top,exclude,glob)**/{folder}/**" for folder in (OWN_FOLDER, "__pycache__")]


@attrs.frozen
class Stamp:
    source: Literal["git", "release", "unknown"]
    sha: str | None = attrs.field(default=None, metadata=SPARSE)
    dirty: bool | None = attrs.field(default=None, metadata=SPARSE)
    version: str | None = attrs.field(default=None, metadata=SPARSE)


def stamp(location: Path) -> Stamp:
    """Where the suite at `location` came from. Never raises, and never looks at the working directory."""
    real = Path(os.path.realpath(location))
    if not os.path.exists(real):
        return Stamp("unknown")
    folder = real if real.is_dir() else real.parent
    return (
        _installed(folder) or _committed(folder) or _manifest(folder) or _editable(folder) or Stamp("unknown")
    )


def harness_stamp() -> Stamp:
    """The stamp of loopwalk itself."""
    return stamp(Path(__file__))


def _installed(folder: Path) -> Stamp | None:
    """Asked before git, because a virtual environment may sit in someone else's repository."""
    from importlib.metadata import Distribution

    for root in folder.parents:
        inside = f"{folder.relative_to(root).as_posix()}/"
        for package in map(Distribution.at, root.glob("*.dist-info")):
            with suppress(*_DAMAGED_PACKAGE):
                files = (package.read_text("RECORD") or "").splitlines()
                if any(line.lstrip('"').startswith(inside) for line in files):
                    return _release(package.version)
    return None


def _committed(folder: Path) -> Stamp | None:
    ask = partial(git, folder, env=_GIT_DEFAULTS, timeout=_GIT_SECONDS)
    try:
        # A commit that holds none of the folder's files says nothing about them.
        if _INSTALL_FOLDERS & set(folder.parts) or not ask("ls-files", "--", "."):
            return None
        sha = ask("rev-parse", "--verify", "HEAD").decode().strip()
        changes = ask("status", "--porcelain", "--untracked-files=normal", "--", ":/", *_OWN_OUTPUT)
    except HarnessError:  # there is no git, no repository or no commit
        return None
    return Stamp("git", sha=sha, dirty=bool(changes))


def _manifest(folder: Path) -> Stamp | None:
    if os.path.isfile(folder / MANIFEST):
        with suppress(InputError):
            return _release(read_document(folder / MANIFEST).data.get("suite_version"))
    return None


def _editable(folder: Path) -> Stamp | None:
    """An unpacked source release, installed in place."""
    from importlib.metadata import distributions

    for package in distributions():
        with suppress(*_DAMAGED_PACKAGE):
            match json.loads(package.read_text("direct_url.json") or "{}"):
                case {"dir_info": {"editable": True}, "url": str(url)}:
                    if folder.is_relative_to(os.path.realpath(unquote(urlsplit(url).path))):
                        return _release(package.version)
    return None


def _release(version: object) -> Stamp | None:
    return Stamp("release", version=version) if isinstance(version, str) and version.strip() else None
