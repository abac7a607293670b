"""Installing engines and runtimes into the user's cache: once, under a lock, whole or not at all."""

import hashlib
import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from loopwalk.errors import HarnessError, InputError
from loopwalk.model.target import EngineSource, Runtime
from loopwalk.process import Output, StartError, run_helper
from loopwalk.process.supervisor import SpawnRequest
from loopwalk.process.supervisor_client import run_supervised
from loopwalk.storage import cache_dir, locked, write_atomic
from loopwalk.target.releases import within

Say = Callable[[str], None]

_MARKER = ".loopwalk-installed"
BESIDE = " with "
_INSTALL_SECONDS = 900
_NPM = Runtime(program="node", conda="nodejs", versions=">=18")
_MAX_LOG_BYTES = 64 * 2**20
# The installers exit with 1 whatever went wrong. Only their words tell bad input from a broken network.
_NO_SUCH_RELEASE = re.compile("ETARGET|E404|No candidates|from versions: ")
_CONFLICT = re.compile("ERESOLVE|ResolutionImpossible|Cannot solve the request")
_UNREACHED = re.compile("Retrying|Could not fetch")  # after these, pip too says that it found no version
_DISK_FULL = re.compile("ENOSPC|No space left on device")
_OFFLINE_HINT = "The first use needs the network. Check it and try again, or give a build with --engine."


def install_engine(
    source: EngineSource, release: str, runtime_bin: Path | None, say: Say
) -> tuple[Path, Path]:
    """The engine's root, and the folder that holds all of its files."""
    more = sorted(set(source.with_))
    beside = BESIDE + ", ".join(more) if more else ""
    if source.npm:
        package = f"{source.npm}@{release}"
        label = (package if source.dependencies else f"{package} alone") + beside
        folder = install_once("npm", label, say, lambda into: _npm(source, package, into, runtime_bin, say))
        return folder / "node_modules" / source.npm, folder
    if source.pypi:
        package = f"{source.pypi}=={release}"
        label = f"{package} for Python {sys.version_info[0]}.{sys.version_info[1]}{beside}"
        folder = install_once("PyPI", label, say, lambda into: pip_install([package, *more], into, say))
    else:
        package = f"{source.conda} =={release}"
        folder = install_once(
            "conda-forge", package + beside, say, lambda into: _conda([package, *more], into)
        )
    return folder, folder


def why_not_installable(source: EngineSource, requirement: str) -> str:
    """What is wrong with an entry of `with`, if anything."""
    from packaging.requirements import InvalidRequirement, Requirement

    if not source.package:
        return "there is no package to install it beside. Name one from npm, pypi or conda."
    example = "name@1.2.0" if source.npm else "name==1.2.0 or name<2"
    wrong = f"{requirement!r} is not a requirement. Write it as {example}."
    if source.pypi:
        try:
            Requirement(requirement)
        except InvalidRequirement:
            return wrong
    return "" if re.match(r"[@\w]", requirement) and requirement.isprintable() else wrong


def install_conda(requirement: str, say: Say) -> Path:
    return install_once("conda-forge", requirement, say, lambda into: _conda([requirement], into))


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


def install_once(registry: str, label: str, say: Say, fill: Callable[[Path], None]) -> Path:
    """Environments hold their own path, so they are built in place and a marker says when one is whole."""
    main, _, more = label.partition(BESIDE)
    safe = re.sub(r"[^\w.]+", "-", main.replace(">", "from").replace("<", "below")).strip("-.")
    if more:  # spelt out, `a==1` and `a!=1` would share a folder
        safe += f"-with-{hashlib.sha256(more.encode()).hexdigest()[:12]}"
    folder = engines_folder() / registry.lower() / safe
    if _label_of(folder) == label:
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with locked(Path(f"{folder}.lock"), lambda: say(f"Waiting for another loopwalk to install {label}")):
            if _label_of(folder) != label:
                say(f"Installing {label} from {registry} (first use only)")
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


def _fill_whole(folder: Path, label: str, fill: Callable[[Path], None]) -> None:
    try:
        _remove(folder)
        folder.mkdir()
        fill(folder)
        write_atomic(folder / _MARKER, label)
    except BaseException:
        _remove(folder)
        raise


def _remove(folder: Path) -> None:
    (folder / _MARKER).unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)


class Refused(Exception):
    """An installer failed."""

    def __init__(self, output: Output) -> None:
        super().__init__(output.complaint)
        self.log = (output.stdout + output.stderr).decode(errors="replace")


def _explained(error: Refused | OSError, label: str, registry: str) -> HarnessError | InputError:
    if isinstance(error, OSError) or _DISK_FULL.search(error.log):
        why = error.strerror if isinstance(error, OSError) else "No space left on device"
        fix = "Put that right, or set LOOPWALK_CACHE_DIR to another folder."
        return HarnessError(f"cannot install {label} in {engines_folder()}: {why}. {fix}")
    if _NO_SUCH_RELEASE.search(error.log) and not _UNREACHED.search(error.log):
        return InputError(f"{registry} does not have {label}. Check the name and the release.\n{error}")
    if _CONFLICT.search(error.log) and not _UNREACHED.search(error.log):
        return InputError(f"cannot install {label}: the requirements conflict. Loosen one.\n{error}")
    return HarnessError(f"cannot install {label} from {registry}. {_OFFLINE_HINT}\n{error}")


def run_installer(argv: list[str], cwd: Path, env: dict[str, str] | None = None) -> str:
    """Gives its warnings. Supervised, so that no installer goes on writing once loopwalk is killed."""
    request = SpawnRequest([argv], cwd, env or dict(os.environ), _INSTALL_SECONDS, _MAX_LOG_BYTES, cwd)
    try:
        [done] = run_supervised(request)
    except StartError as error:
        raise HarnessError(f"{error}. Install it, or give a local build with --engine.") from None
    if done.ended.timed_out:
        raise Refused(Output(1, b"", f"{argv[0]} did not finish within {_INSTALL_SECONDS} s".encode()))
    if done.ended.code:
        raise Refused(Output(done.ended.code, done.stdout, done.stderr))
    return done.stderr.decode(errors="replace")


def _npm(source: EngineSource, package: str, into: Path, runtime_bin: Path | None, say: Say) -> None:
    path = os.pathsep.join(
        [str(runtime_bin or find_runtime(_NPM, say)[0].parent), os.environ.get("PATH", "")]
    )
    if not shutil.which("npm", path=path):
        path = os.pathsep.join([str(install_conda(_NPM.conda, say) / "bin"), path])
    env = {**os.environ, "PATH": path}
    quiet = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"]
    quiet += ["--fetch-retries=1", "--fetch-retry-mintimeout=1000"]
    if packages := [*([package] if source.dependencies else []), *source.with_]:
        run_installer(
            ["npm", "install", "--prefix", str(into), "--no-package-lock", *quiet, *packages], into, env
        )
    if source.dependencies:
        return
    run_installer(["npm", "pack", "--pack-destination", str(into), *quiet, package], into, env)
    [tarball] = into.glob("*.tgz")
    _unpack(tarball, root := into / "node_modules" / str(source.npm))
    link_entry_points(root, into / "node_modules" / ".bin")


def link_entry_points(root: Path, links: Path) -> None:
    """As `npm install` would."""
    manifest = json.loads((root / "package.json").read_bytes())
    declared, own = manifest.get("bin") or {}, manifest.get("name") or root.name
    for name, path in ({own: declared} if isinstance(declared, str) else declared).items():
        file, link = Path(os.path.normpath(root / path)), links / Path(name).name
        if file.is_relative_to(root) and file.is_file():
            file.chmod(0o755)
            links.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(os.path.relpath(file, links))


def _unpack(tarball: Path, into: Path) -> None:
    import tarfile

    with tarfile.open(tarball) as archive:
        members = [member for member in archive if member.isfile() and ".." not in Path(member.name).parts]
        for member in members:
            file = into.joinpath(*Path(member.name).parts[1:])
            file.parent.mkdir(parents=True, exist_ok=True)
            if content := archive.extractfile(member):
                file.write_bytes(content.read())
                file.chmod(0o755 if member.mode & 0o100 else 0o644)
    tarball.unlink()


def pip_install(requirements: Sequence[str], into: Path, say: Say) -> None:
    from importlib.util import find_spec

    # Giving the new environment a pip of its own takes longer than most installs.
    python, borrowed = str(into / "bin" / "python"), find_spec("pip") is not None
    run_installer([sys.executable, "-m", "venv", *(["--without-pip"] if borrowed else []), str(into)], into)
    pip = [sys.executable, "-m", "pip", "--python", python] if borrowed else [python, "-m", "pip"]
    # Wheels only: building from source would run the package's own code.
    flags = ["--quiet", "--only-binary=:all:", "--disable-pip-version-check", "--retries=1"]
    warnings = run_installer([*pip, "install", *flags, *requirements], into)
    # Not an error, since one target serves the releases from before an extra too.
    for missing in re.findall(r"WARNING: (.* does not provide the extra .*)", warnings):
        say(f"{missing}, so it is installed without. Check the spelling.")


def _conda(requirements: Sequence[str], into: Path) -> None:
    # In a child, because the solver's threads can neither be interrupted nor relied on to end.
    downloads = engines_folder() / "downloads"
    package, *pins = requirements
    run_installer(
        [sys.executable, "-m", "loopwalk.target.conda", package, str(into), str(downloads), *pins], into
    )
