"""Installing engines and runtimes into the user's cache: once, under a lock, whole or not at all."""

import os
import re
import shutil
import sys
import tarfile
from collections.abc import Callable
from pathlib import Path

from loopwalk.errors import HarnessError, InputError
from loopwalk.model.target import EngineSource, Runtime
from loopwalk.process import StartError, run_helper
from loopwalk.storage import cache_dir, write_atomic
from loopwalk.target.releases import within

Say = Callable[[str], None]

_MARKER = ".loopwalk-installed"
_INSTALL_SECONDS = 900
_NPM = Runtime(program="node", conda="nodejs", versions=">=18")
_NO_SUCH_RELEASE = re.compile("ETARGET|E404|No candidates|from versions: [0-9]")
_OFFLINE_HINT = "The first use needs the network. Check it and try again, or give a build with --engine."


def install_engine(
    source: EngineSource, release: str, runtime_bin: Path | None, say: Say
) -> tuple[Path, Path]:
    """The engine's root, and the folder that holds all of its files."""
    if source.npm:
        package = f"{source.npm}@{release}"
        label = package if source.dependencies else f"{package} alone"
        folder = _install("npm", label, say, lambda into: _npm(source, package, into, runtime_bin, say))
        return folder / "node_modules" / source.npm, folder
    if source.pypi:
        label = f"{source.pypi}=={release} for Python {sys.version_info[0]}.{sys.version_info[1]}"
        folder = _install("PyPI", label, say, lambda into: _pip(f"{source.pypi}=={release}", into))
    else:
        folder = install_conda(f"{source.conda} =={release}", say)
    return folder, folder


def install_conda(requirement: str, say: Say) -> Path:
    return _install("conda-forge", requirement, say, lambda into: _conda(requirement, into))


def find_runtime(runtime: Runtime, say: Say) -> tuple[Path, str]:
    """The program on PATH if its version is in range, or else our own copy. Also its version."""
    if (
        (found := shutil.which(runtime.program))
        and (version := _version(found))
        and within(version, runtime.versions)
    ):
        return Path(found).absolute(), version
    wanted = f"{runtime.install}.*" if runtime.install else runtime.versions.replace(" ", "")
    program = install_conda(f"{runtime.conda} {wanted}", say) / "bin" / runtime.program
    if not (version := _version(str(program))):
        raise HarnessError(
            f"{program} does not run. `loopwalk cache clear --engines` lets it be installed again."
        )
    return program, version


def _version(program: str) -> str | None:
    try:
        found = re.search(r"\d+(\.\d+)+", run_helper([program, "--version"], cwd=Path("/")).text)
    except HarnessError:
        return None
    return found[0] if found else None


def _install(registry: str, label: str, say: Say, fill: Callable[[Path], None]) -> Path:
    """Environments hold their own path, so they are built in place and a marker says when one is whole."""
    safe = re.sub(r"[^\w.]+", "-", label.replace(">", "from").replace("<", "below")).strip("-.")
    folder = cache_dir() / "engines" / registry.lower() / safe
    if (folder / _MARKER).exists():
        return folder
    from filelock import FileLock, Timeout

    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(f"{folder}.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        say(f"Waiting for another loopwalk to install {label}")
        lock.acquire()
    try:
        if not (folder / _MARKER).exists():
            say(f"Installing {label} from {registry} (first use only)")
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            _fill_or_explain(fill, folder, label, registry)
            write_atomic(folder / _MARKER, label)
    finally:
        if not (folder / _MARKER).exists():
            shutil.rmtree(folder, ignore_errors=True)
        lock.release()
    return folder


class _Refused(Exception):
    pass


def _fill_or_explain(fill: Callable[[Path], None], folder: Path, label: str, registry: str) -> None:
    try:
        fill(folder)
    except _Refused as error:
        if _NO_SUCH_RELEASE.search(str(error)):
            raise InputError(f"{registry} does not have {label}. Check the name and the release.") from None
        raise HarnessError(f"cannot install {label} from {registry}. {_OFFLINE_HINT}\n{error}") from None


def _run(argv: list[str], cwd: Path, env: dict[str, str] | None = None) -> None:
    try:
        output = run_helper(argv, cwd=cwd, env=env, timeout=_INSTALL_SECONDS)
    except StartError as error:
        raise HarnessError(f"{error}. Install it, or give a local build with --engine.") from None
    if output.code:
        raise _Refused(output.complaint)


def _npm(source: EngineSource, package: str, into: Path, runtime_bin: Path | None, say: Say) -> None:
    path = os.pathsep.join(
        [str(runtime_bin or find_runtime(_NPM, say)[0].parent), os.environ.get("PATH", "")]
    )
    if not shutil.which("npm", path=path):
        path = os.pathsep.join([str(install_conda(_NPM.conda, say) / "bin"), path])
    env = {**os.environ, "PATH": path}
    quiet = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"]
    quiet += ["--fetch-retries=1", "--fetch-retry-mintimeout=1000"]
    if source.dependencies:
        _run(["npm", "install", "--prefix", str(into), "--no-package-lock", *quiet, package], into, env)
        return
    _run(["npm", "pack", *quiet, package], into, env)
    [tarball] = into.glob("*.tgz")
    with tarfile.open(tarball) as archive:
        members = [member for member in archive if member.isfile() and ".." not in Path(member.name).parts]
        for member in members:
            file = into.joinpath("node_modules", source.npm or "", *Path(member.name).parts[1:])
            file.parent.mkdir(parents=True, exist_ok=True)
            if content := archive.extractfile(member):
                file.write_bytes(content.read())
                file.chmod(0o755 if member.mode & 0o100 else 0o644)
    tarball.unlink()


def _pip(requirement: str, into: Path) -> None:
    _run([sys.executable, "-m", "venv", str(into)], into)
    # Wheels only: building from source would run the package's own code.
    flags = ["--quiet", "--only-binary=:all:", "--disable-pip-version-check", "--retries=1"]
    _run([str(into / "bin" / "python"), "-m", "pip", "install", *flags, requirement], into)


def _conda(requirement: str, into: Path) -> None:
    # In a child, because the solver's threads can neither be interrupted nor relied on to end.
    downloads = cache_dir() / "engines" / "downloads"
    _run([sys.executable, "-m", "loopwalk.target.conda", requirement, str(into), str(downloads)], into)
