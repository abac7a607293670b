"""Finding the engine that a target names: an install, a local build, or a program on PATH."""

import os
import re
import shutil
from pathlib import Path

import attrs

from loopwalk.errors import InputError
from loopwalk.process.supervisor_client import why_not_contained
from loopwalk.target.blocks import NOT_AVAILABLE
from loopwalk.target.engine import Engine, runtime_for
from loopwalk.target.entry_point import check_entry_point
from loopwalk.target.git_build import GitBuild, build_commit
from loopwalk.target.install import Say, install_engine, why_not_installable
from loopwalk.target.install.packages import exact_release, skipped_scripts
from loopwalk.target.load import FROM_GIT, Target
from loopwalk.target.releases import VERSION, is_exact, why_not_a_release, without_v
from loopwalk.target.set_up import scripts_advice

_NEEDS_ROOT = "{engine} needs a package in [engine], or --engine PATH"


def resolve_engine(
    target: Target, local: Path | None = None, say: Say = lambda _: None, *, contain: bool = True
) -> Engine:
    """Install what is missing, which needs a network only once. `contain=False` overrides the target."""

    if target.asked_ref and local:
        raise InputError(
            f"--engine {local}: the target already names the commit {target.asked_ref}. Drop one."
        )
    build = build_commit(target, target.asked_ref, say) if target.asked_ref else None
    local = build.path if build else local

    def found(release: str | None) -> Engine:
        engine = _found(target, release, local, say, build)
        return _contained(engine) if contain else engine

    engine = found(_release(target, local, say))
    if engine.skipped_scripts:
        say(scripts_advice(engine.skipped_scripts))
    if engine.cannot_contain:
        say(NOT_AVAILABLE.format(engine.cannot_contain))
    source = engine.spec.engine
    if source.package and not local:
        return engine
    release = _own_release(engine)
    spec = target.spec_for(release)
    if (spec.command, spec.engine) != (engine.spec.command, source):
        return found(release)
    engine = attrs.evolve(engine, release=release, spec=spec)
    return _contained(engine) if contain else engine


def _release(target: Target, local: Path | None, say: Say) -> str | None:
    """Exact, if it is to be installed, since the declarations that apply depend on it."""
    asked = target.asked_release
    if local and asked and not VERSION.fullmatch(asked):
        raise InputError(f"--engine {local}: a build cannot be {asked!r}. Name its exact release, or none.")
    wanted = asked or target.everything.engine.release
    if local or wanted is None or not (spec := target.spec_for(wanted)).engine.package:
        return wanted
    if why := why_not_a_release(spec.engine, wanted := without_v(wanted)):
        raise InputError(target.error(("engine", "release"), why))
    needs_npm = spec.engine.npm and not is_exact(spec.engine, wanted)
    runtime = runtime_for(target, spec, say) if needs_npm else None
    try:
        return exact_release(spec.engine, wanted, runtime[0].parent if runtime else None, say, target.folder)
    except InputError as error:
        if asked and asked[0].isalpha():  # it may be meant as a branch
            raise InputError(f"{error}\nTo build a commit, write TARGET{FROM_GIT}{asked}.") from None
        raise


def _contained(engine: Engine) -> Engine:
    if not engine.spec.contain:
        return engine
    if why := why_not_contained(network=engine.spec.network):
        return attrs.evolve(engine, cannot_contain=why)
    # Writes to a path with no rule would fail untold, and the engine would get the blame.
    for index, word in enumerate(engine.spec.writable):
        if engine.root is None and "{engine}" in word:
            raise InputError(engine.target.error(("writable", index), _NEEDS_ROOT))
        if not os.path.exists(path := engine.launch("", [word])[0]):
            missing = f"{path} is missing. Make that folder, or check the path."
            raise InputError(engine.target.error(("writable", index), missing))
    return attrs.evolve(engine, contained=True)


def _found(
    target: Target, release: str | None, local: Path | None, say: Say, build: GitBuild | None
) -> Engine:
    spec = target.spec_for(release)
    source, command = spec.engine, spec.command
    installable = source.package
    root: Path | None = None
    files: list[Path] = []
    bins: list[Path] = []
    entry_points: list[Path] = []
    if local:
        local = local.resolve() if os.path.isdir(local) else Path(os.path.abspath(local))
        root, command = _local_build(local, command)
        # A virtualenv's editable packages lie outside it.
        files = [root] if root and not (root / "pyvenv.cfg").exists() else []
        if build:
            files, entry_points = [build.folder], [build.folder / "node_modules" / ".bin"]
    elif installable and release is None:
        raise InputError(
            target.error(("engine",), f"say which release, with `release` or as {target.name}@VERSION")
        )
    for index, requirement in enumerate(source.with_):
        if why := why_not_installable(source, requirement):
            raise InputError(target.error(("engine", "with", index), why))
    runtime = folder = None
    if interpreter := runtime_for(target, spec, say):
        program, version = interpreter
        bins, runtime = [program.parent], f"{program.name} {version}"
    if installable and release and not local:
        root, folder = install_engine(source, release, bins[0] if bins else None, say, target.folder)
        files, entry_points = [folder], [folder / "node_modules" / ".bin"]
    # A package's other files, or its runtime, may have a program with the name of its entry point.
    bins = [*entry_points, *([root / "bin", root] if root else []), *bins]
    # An entry such as "." would let a file in the project stand in for a program.
    outer = [entry for entry in os.environ.get("PATH", os.defpath).split(os.pathsep) if os.path.isabs(entry)]
    search_path = os.pathsep.join([*(str(path) for path in bins if path.is_dir()), *outer])
    engine = Engine(target, spec, release, command, root, search_path, (), runtime, local)
    if folder:
        engine = attrs.evolve(engine, skipped_scripts=skipped_scripts(source, folder))
        check_entry_point(engine, folder)
    engine = _with_programs_found(engine)
    if not build and (files or not local):
        files += _declared_files(engine)
    return attrs.evolve(engine, files=tuple(files), commit=build.commit if build else None)


def _declared_files(engine: Engine) -> list[Path]:
    """A misspelt name would digest as nothing, and stale results would then be reused."""
    paths = [engine.target.folder / word for word in engine.launch("", engine.spec.engine.files)]
    if not engine.local and (missing := [path for path in paths if not os.path.exists(path)]):
        place = ("engine", "files")
        raise InputError(
            *(engine.target.error(place, f"{path} is missing. Check the path.") for path in missing)
        )
    return paths


def _local_build(path: Path, command: tuple[str, ...]) -> tuple[Path | None, tuple[str, ...]]:
    """`--engine` may name the build's folder, or its entry point."""
    if not os.path.exists(path):
        raise InputError(f"--engine {path}: no such file or folder")
    if path.is_dir():
        return path, command
    real = os.path.realpath(path)
    for index, word in enumerate(command):
        if word.startswith("{engine}/") and real.endswith(tail := word.removeprefix("{engine}")):
            return Path(real.removesuffix(tail)), command
        if word.startswith(("{engine}", "{target}/")) or _is_a_copy(path, word):
            return None, (*command[:index], str(path), *command[index + 1 :])
    return None, (str(path), *command[1:])


def _is_a_copy(path: Path, word: str) -> bool:
    """As of a script that the command gives to its interpreter by an absolute path."""
    return os.path.isabs(word) and os.path.basename(word) == path.name


def _with_programs_found(engine: Engine) -> Engine:
    target, (program, *arguments) = engine.target, engine.launch("")
    if engine.root is None and any("{engine}" in word for word in engine.command):
        raise InputError(target.error(("command",), _NEEDS_ROOT))
    wanted = str(target.folder / program) if "/" in program else program
    if not (found := shutil.which(wanted, path=engine.search_path)):
        fix = "Install it, or give a build with --engine PATH."
        raise _not_there(engine, f"{wanted} {_why_not_found(wanted)}. {fix}")
    named = any("{engine}" in text for text in (*engine.command, *engine.spec.env.values()))
    if engine.local and engine.root and not named and not Path(found).is_relative_to(engine.root):
        fix = "Give the program's own file, or use {engine} in `command`."
        raise InputError(f"--engine {engine.local}: the target would run {found}, which is not in it. {fix}")
    for word, path in zip(engine.command[1:], arguments, strict=True):
        if word.startswith(("{engine}/", "{target}/")) and not os.path.exists(path):
            raise _not_there(engine, f"{path} is missing. Check the path, or --engine.")
    for needed in engine.spec.engine.needs:
        if not shutil.which(needed, path=engine.search_path):
            raise InputError(target.error(("engine", "needs"), f"{needed} is not on PATH. Install it."))
    return attrs.evolve(engine, command=(os.path.normpath(found), *engine.command[1:]))


def _not_there(engine: Engine, message: str) -> InputError:
    if engine.skipped_scripts:
        message += f" {scripts_advice(engine.skipped_scripts)}"
    return InputError(engine.target.error(("command",), message))


def _why_not_found(program: str) -> str:
    if "/" not in program:
        return "is not on PATH"
    return "is not executable" if os.path.exists(program) else "is missing"


def _own_release(engine: Engine) -> str | None:
    """A local build, or a program on PATH, is whatever release it says it is."""
    target, fact = engine.target, engine.spec.engine.version
    release = target.asked_release
    if fact and (engine.root or "{engine}" not in (fact.file or "")):
        said = str(engine.read_fact(("engine", "version"), fact))
        actual = found[0] if (found := re.search(r"\d+(\.\d+)+[\w+-]*", said)) else said
        if release and not engine.local and not f"{actual}.".startswith(f"{release}."):
            raise InputError(_cannot_install(target, f"the one on PATH is {actual}"))
        release = release if release and engine.local else actual
    elif release and not engine.local:
        raise InputError(_cannot_install(target, "it names no package"))
    return release


def _cannot_install(target: Target, why: str) -> str:
    fix = (
        'Add an [engine] table with `pypi = "NAME"` (or npm, or conda) '
        f'and `release = "{target.asked_release}"`. '
        "Or give that build with --engine PATH, which for the old side of `compare` is --old-engine PATH."
    )
    return target.error(("engine",), f"cannot run release {target.asked_release}: {why}. {fix}")
