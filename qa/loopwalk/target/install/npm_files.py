"""The files of npm packages: tarballs, manifests and links to programs."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

_INSTALL_SCRIPTS = {"preinstall", "install", "postinstall"}


def manifest_of(root: Path) -> dict[str, Any]:
    """Empty if it cannot be read."""
    with suppress(OSError, ValueError):
        if isinstance(manifest := json.loads((root / "package.json").read_bytes()), dict):
            return manifest
    return {}


def link_entry_points(root: Path, links: Path) -> None:
    """As `npm install` would, but in place of any link of the same name that a dependency has."""
    for name, path in _entry_points(root).items():
        file, link = Path(os.path.normpath(root / path)), links / Path(name).name
        if file.is_relative_to(root) and file.is_file():
            file.chmod(0o755)
            links.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(os.path.relpath(file, links))


def _entry_points(root: Path) -> dict[str, str]:
    match manifest := manifest_of(root):
        case {"bin": str(path)}:
            return {manifest.get("name") or root.name: path}
        case {"bin": dict(paths)}:
            return {name: path for name, path in paths.items() if isinstance(path, str)}
        case {"bin": list(paths)}:
            return {path: path for path in paths if isinstance(path, str)}
        case {"directories": {"bin": str(folder)}}:
            return {path.name: str(path) for path in (root / folder).glob("[!.]*")}
    return {}


def with_scripts(folder: Path) -> list[str]:
    """The installed packages that have an install script."""
    return sorted({name for name, root in _packages(folder) if _has_script(root)})


def _packages(folder: Path) -> Iterator[tuple[str, Path]]:
    modules = folder / "node_modules"
    if modules.is_dir():
        for root in (*modules.glob("[!.@]*"), *modules.glob("@*/*")):
            yield str(root.relative_to(modules)), root
            if not root.is_symlink():
                yield from _packages(root)


def _has_script(root: Path) -> bool:
    manifest = manifest_of(root)
    if isinstance(scripts := manifest.get("scripts"), dict) and _INSTALL_SCRIPTS & scripts.keys():
        return True
    # npm compiles such a package without being told to.
    return manifest.get("gypfile") is not False and os.path.exists(root / "binding.gyp")


def unpack(tarball: Path, into: Path, only: str | None = None) -> None:
    import tarfile

    with tarfile.open(tarball) as archive:
        for member in archive:
            parts = Path(member.name).parts[1:]
            if member.isfile() and ".." not in parts and (only is None or parts == (only,)):
                file = into.joinpath(*parts)
                file.parent.mkdir(parents=True, exist_ok=True)
                if content := archive.extractfile(member):
                    file.write_bytes(content.read())
                    file.chmod(0o755 if member.mode & 0o100 else 0o644)
    tarball.unlink()
