"""Packages from npm."""

import hashlib
import os
import re
import shutil
from pathlib import Path

import attrs

from loopwalk.model.target import EngineSource, Runtime
from loopwalk.target.install.conda_forge import install_conda
from loopwalk.target.install.installer import Refused, lines_of, try_installer
from loopwalk.target.install.npm_files import link_entry_points, manifest_of, unpack
from loopwalk.target.install.runtimes import find_runtime
from loopwalk.target.install.store import Say

REGISTRY = "npm"
NODE = Runtime(program="node", conda="nodejs", versions=">=18")
_SETTINGS = ".npmrc"
_FLAGS = (
    *("--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error", "--color=false"),
    *("--fetch-retries=1", "--fetch-retry-mintimeout=1000"),
)
_BAD_REQUEST = re.compile(r"npm \S+ code (ETARGET|ENOVERSIONS|E404|ERESOLVE|EINVALID\w+|EBADPLATFORM)$")


def project_settings(folder: Path) -> Path | None:
    """The .npmrc in that folder, or at the top of a package or checkout around it."""
    for place in (folder, *folder.parents):
        is_top = os.path.exists(place / ".git")
        is_project = is_top or place == folder or os.path.exists(place / "package.json")
        if is_project and os.path.isfile(place / _SETTINGS):
            return place / _SETTINGS
        if is_top:
            break
    return None


def registries_of(settings: Path | None) -> str:
    """For a label, since two projects' registries may have different packages of one name."""
    lines = re.findall(rb"(?m)^\s*((?:@\S+:)?registry\s*=.*\S)", settings.read_bytes()) if settings else []
    return f"the project's registry {hashlib.sha256(b' '.join(lines)).hexdigest()[:8]}" if lines else ""


@attrs.frozen
class Npm:
    folder: Path  # what it installs into
    settings: Path | None
    env: dict[str, str]

    @classmethod
    def of(cls, folder: Path, settings: Path | None, runtime_bin: Path | None, say: Say) -> "Npm":
        first = runtime_bin or find_runtime(NODE, say)[0].parent
        path = os.pathsep.join([str(first), os.environ.get("PATH", "")])
        if not shutil.which("npm", path=path):
            path = os.pathsep.join([str(first), str(install_conda(NODE.conda, say) / "bin"), path])
        return cls(folder, settings, {**os.environ, "PATH": path})

    def install(self, source: EngineSource, release: str) -> None:
        package, root = f"{source.npm}@{release}", self.folder / "node_modules" / str(source.npm)
        if packages := [*([package] if source.dependencies else []), *source.with_]:
            self._run("install", "--ignore-scripts", "--no-package-lock", *packages)
        if not source.dependencies:
            shutil.rmtree(root, ignore_errors=True)  # another release, which a package beside it asked for
            unpack(self._packed(package), root)
        if source.install_scripts:
            # From release 12, npm needs this as well. An earlier one would warn of it as a flag.
            allowed = {"npm_config_dangerously_allow_all_scripts": "true"}
            attrs.evolve(self, env=self.env | allowed)._run("rebuild", "--ignore-scripts=false")
        link_entry_points(root, self.folder / "node_modules" / ".bin")

    def release_for(self, package: str) -> str:
        """`npm view` would list all that match, and leave the choice among them to us."""
        unpack(self._packed(package, "--prefer-online"), self.folder, only="package.json")
        return str(manifest_of(self.folder).get("version"))

    def _packed(self, package: str, *flags: str) -> Path:
        self._run("pack", "--ignore-scripts", "--pack-destination", str(self.folder), *flags, package)
        [tarball] = self.folder.glob("*.tgz")
        return tarball

    def _run(self, command: str, *words: str) -> None:
        # npm reads a project's settings from the prefix. A link leaves no token of theirs in the cache.
        link = self.folder / _SETTINGS
        if self.settings:
            link.symlink_to(self.settings)
        argv = ["npm", command, "--prefix", str(self.folder), *_FLAGS, *words]
        output = try_installer(argv, self.settings.parent if self.settings else self.folder, self.env)
        link.unlink(missing_ok=True)
        if output.code:
            said = lines_of(output.stderr) or output.complaint.splitlines()
            raise Refused(said, bad_input=any(map(_BAD_REQUEST.match, said)))
