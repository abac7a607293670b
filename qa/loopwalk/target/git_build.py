"""Building an engine from a commit of its own repository, once for each commit."""

import os
import re
import shutil
from functools import partial
from pathlib import Path
from typing import NamedTuple

from loopwalk.documents.slots import fill
from loopwalk.errors import InputError
from loopwalk.process.git import git, plain_environment, try_git
from loopwalk.target.engine import runtime_for
from loopwalk.target.install.installer import Refused, run_installer
from loopwalk.target.install.npm_files import link_entry_points
from loopwalk.target.install.pypi import pip_install, why_broken
from loopwalk.target.install.store import BESIDE, Say, install_once
from loopwalk.target.load import Target, bundled_root

_SOURCE, _ENV = "source", "env"
_NPM_BUILD = "npm install --no-audit --no-fund --no-update-notifier && npm run build --if-present"
_NO_BUILD = (
    "nothing says how to build it from a commit. Give `build`, a shell command to run in a checkout, "
    "and `built`, the program that it leaves there."
)


class GitBuild(NamedTuple):
    commit: str
    path: Path  # as for --engine
    folder: Path  # with all of its files


class BuildFailed(InputError):
    """Of one commit. Another may build."""


def repository_of(target: Target) -> Path:
    """By default the one that the target is in, or else the current folder's."""
    if declared := target.everything.engine.repository:
        folders = [target.folder / declared]
    else:
        folders = [*[target.folder] * (target.folder.parent != bundled_root()), Path.cwd()]
    for folder in filter(os.path.isdir, folders):
        if not (top := try_git(folder, "rev-parse", "--show-toplevel")).code:
            return Path(os.fsdecode(top.stdout.rstrip(b"\n")))
    problem = f"{folders[0]} is in no git checkout. Give the engine's own with `repository`."
    raise InputError(target.error(("engine", "repository"), problem))


def commit_of(repository: Path, ref: str) -> str:
    found = try_git(repository, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    if found.code:
        raise InputError(f"{ref}: {repository} has no such commit. Check the name, or fetch it first.")
    return found.text


def build_commit(target: Target, ref: str, say: Say) -> GitBuild:
    """In a clone, so the user's own checkout is never touched."""
    repository, source = repository_of(target), target.everything.engine
    commit, own = commit_of(repository, ref), _own_program(target, repository)
    script, entry = source.build or "", Path(_SOURCE, source.built or own or "")
    has = partial(_has, repository, commit)
    if not script and not source.built and not (own and has(own)):
        if not own and not source.npm and (has("pyproject.toml") or has("setup.py")):
            entry = Path(_ENV)
        elif has("package.json"):
            script = _NPM_BUILD
        else:
            raise InputError(target.error(("engine",), _NO_BUILD))

    def make(folder: Path) -> None:
        _check_out(repository, commit, folder / _SOURCE)
        try:
            _build(target, script, folder, entry == Path(_ENV), say)
        except Refused as error:
            raise BuildFailed(
                f"{target.name} does not build at {commit[:12]}:\n{error}\n{error.advice}".rstrip()
            ) from None

    recipe = ", ".join(filter(None, [script, "pip" * (entry == Path(_ENV)), *source.with_]))
    label = f"{target.name} at {commit[:12]}" + (BESIDE + recipe if recipe else "")
    folder = install_once(
        "git", label, say, make, lambda folder: why_broken(folder / _ENV) if entry == Path(_ENV) else ""
    )
    if not os.path.exists(folder / entry):
        missing = (
            f"the build of {commit[:12]} has no {entry.relative_to(_SOURCE)}. Check `build` and `built`."
        )
        raise BuildFailed(target.error(("engine",), missing))
    return GitBuild(commit, folder / entry, folder / entry.parts[0])


def _own_program(target: Target, repository: Path) -> str | None:
    """The file of the repository that the target's command names."""
    for index, word in enumerate(target.everything.command):
        path = fill(word, {"target": str(target.folder)}) if word.startswith(("{target}/", "/")) else ""
        found = path or (shutil.which(word) if index == 0 else None)
        if found and (real := Path(os.path.realpath(found))).is_relative_to(repository):
            relative = real.relative_to(repository)
            if not any((repository / folder / "pyvenv.cfg").exists() for folder in relative.parents):
                return str(relative)
    return None


def _has(repository: Path, commit: str, path: str) -> bool:
    return not try_git(repository, "cat-file", "-e", f"{commit}:{path}").code


def _check_out(repository: Path, commit: str, into: Path) -> None:
    git(into.parent, "clone", "--quiet", "--shared", "--no-checkout", "--", str(repository), str(into))
    if not _has(into, commit, ""):  # a clone of a shallow repository gets only its branches
        git(into, "fetch", "--quiet", "--update-shallow", "origin", commit)
    git(into, "checkout", "--quiet", "--detach", commit)


def _build(target: Target, script: str, folder: Path, with_pip: bool, say: Say) -> None:
    source, checkout, env = target.everything.engine, folder / _SOURCE, plain_environment()
    if with_pip:
        extras = "".join(re.findall(r"\[.*\]", source.pypi or ""))
        (folder / _ENV).mkdir()
        pip_install(
            [f"{checkout}{extras}", *source.with_], folder / _ENV, say, scripts=bool(source.install_scripts)
        )
    elif script:
        if runtime := runtime_for(target, target.everything, say):
            env["PATH"] = os.pathsep.join([str(runtime[0].parent), env["PATH"]])
        run_installer(["sh", "-c", script], checkout, env)
        if (checkout / "package.json").is_file():
            link_entry_points(checkout, checkout / "node_modules" / ".bin")
