"""The one provenance probe: which code is at a location?"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal
from urllib.parse import unquote, urlsplit

import attrs

from loopwalk.documents.convert import SPARSE
from loopwalk.documents.read import read_document
from loopwalk.errors import HarnessError
from loopwalk.process import run_helper
from loopwalk.storage import OWN_FOLDER

_GIT_SECONDS = 10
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
    for probe in (_installed, _committed, _manifest, _installed_editable):
        # Whatever goes wrong in one source of evidence, the next may still answer.
        with suppress(Exception):
            real = location.resolve(strict=True)
            if found := probe(real if real.is_dir() else real.parent):
                return found
    return Stamp("unknown")


def harness_stamp() -> Stamp:
    """The stamp of loopwalk itself."""
    return stamp(Path(__file__))


def _installed(folder: Path) -> Stamp | None:
    """Asked before git, because a virtual environment may sit in someone else's repository."""
    from importlib.metadata import Distribution

    for root in folder.parents:
        inside = f"{folder.relative_to(root).as_posix()}/"
        for metadata in root.glob("*.dist-info"):
            package = Distribution.at(metadata)
            files = (package.read_text("RECORD") or "").splitlines()
            if any(line.lstrip('"').startswith(inside) for line in files):
                return _release(package.version)
    return None


def _committed(folder: Path) -> Stamp | None:
    # A commit that holds none of the folder's files says nothing about them.
    if _INSTALL_FOLDERS & set(folder.parts) or not _git(folder, "ls-files", "--", "."):
        return None
    sha = _git(folder, "rev-parse", "--verify", "HEAD")
    changes = _git(folder, "status", "--porcelain", "--untracked-files=normal", "--", ":/", *_OWN_OUTPUT)
    return Stamp("git", sha=sha, dirty=bool(changes))


def _manifest(folder: Path) -> Stamp | None:
    manifest = folder / "target.toml"
    return _release(read_document(manifest).data.get("suite_version")) if manifest.is_file() else None


def _installed_editable(folder: Path) -> Stamp | None:
    """An unpacked source release, installed in place."""
    return next((_release(version) for root, version in _editables() if folder.is_relative_to(root)), None)


def _editables() -> Iterator[tuple[Path, str]]:
    from importlib.metadata import distributions

    for package in distributions():
        origin = json.loads(package.read_text("direct_url.json") or "{}")
        if origin.get("dir_info", {}).get("editable"):
            yield Path(unquote(urlsplit(origin["url"]).path)).resolve(), package.version


def _release(version: object) -> Stamp | None:
    return Stamp("release", version=version) if isinstance(version, str) and version.strip() else None


def _git(folder: Path, *arguments: str) -> str:
    # Inside a git hook, GIT_DIR and its kin point at the caller's repository.
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(("GIT_CONFIG_", "GIT_EXEC_PATH"))
    }
    argv = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
    output = run_helper(argv, cwd=folder, env=env, timeout=_GIT_SECONDS)
    if output.code:
        raise HarnessError(output.complaint)
    return output.text
