"""The package that [engine] names, whichever registry it is in."""

import re
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from loopwalk.model.target import EngineSource
from loopwalk.target.install import conda_forge, npm, npm_files, pypi
from loopwalk.target.install.installer import Refused
from loopwalk.target.install.runtimes import find_runtime, version_of
from loopwalk.target.install.store import BESIDE, Say, install_once
from loopwalk.target.releases import is_exact, specifier


def exact_release(
    source: EngineSource, wanted: str, runtime_bin: Path | None, say: Say, project: Path | None = None
) -> str:
    """The registry is asked what a range or a tag stands for today. An exact release needs no asking."""
    if is_exact(source, wanted):
        return wanted
    try:
        with TemporaryDirectory(prefix="loopwalk-") as name:
            scratch = Path(name)
            if source.npm:
                client = npm.Npm.of(scratch, project and npm.project_settings(project), runtime_bin, say)
                release = client.release_for(f"{source.npm}@{wanted}")
            elif source.pypi:
                scripts = bool(source.install_scripts)
                release = pypi.release_for(source.pypi + specifier(wanted), scratch, scripts=scripts)
            else:
                release = conda_forge.release_for(f"{source.conda} {specifier(wanted)}".strip(), scratch)
    except Refused as error:
        raise error.as_error(f"cannot tell which release {source.package}@{wanted} is") from None
    say(f"{source.package}@{wanted} is release {release}")
    return release


def install_engine(
    source: EngineSource, release: str, runtime_bin: Path | None, say: Say, project: Path | None = None
) -> tuple[Path, Path]:
    """The engine's root, and the folder that holds all of its files. `project` may have settings for npm."""
    more, alone, scripts = sorted(set(source.with_)), not source.dependencies, bool(source.install_scripts)

    def label(package: str, *notes: str) -> str:
        beside = ", ".join(filter(None, [*more, *["install scripts"] * scripts, *notes]))
        return package + " alone" * alone + (beside and BESIDE + beside)

    if source.npm:
        settings, node = project and npm.project_settings(project), ""
        if scripts:  # what they compile fits one major version of the runtime
            runtime_bin = runtime_bin or find_runtime(npm.NODE, say)[0].parent
            program = runtime_bin / (source.runtime or npm.NODE).program
            node = f"{program.name} {version_of(program).partition('.')[0]}"
        folder = install_once(
            npm.REGISTRY,
            label(f"{source.npm}@{release}", node, npm.registries_of(settings)),
            say,
            lambda into: npm.Npm.of(into, settings, runtime_bin, say).install(source, release),
            lambda folder: "" if (folder / "node_modules" / str(source.npm)).is_dir() else "it is gone",
            movable=not scripts,
        )
        root, links = folder / "node_modules" / source.npm, folder / "node_modules" / ".bin"
        if not links.exists():  # an older loopwalk made none for a package alone
            with suppress(OSError):
                npm_files.link_entry_points(root, links)
        return root, folder
    if source.pypi:
        package = f"{source.pypi}=={release}"
        folder = install_once(
            pypi.REGISTRY,
            label(f"{package} for Python {sys.version_info[0]}.{sys.version_info[1]}"),
            say,
            lambda into: pypi.pip_install([package, *more], into, say, alone=alone, scripts=scripts),
            pypi.why_broken,
        )
    else:
        package = f"{source.conda} =={release}"
        folder = install_once(
            conda_forge.REGISTRY,
            label(package),
            say,
            lambda into: conda_forge.install([package, *more], into, alone=alone, scripts=scripts),
        )
    return folder, folder


def skipped_scripts(source: EngineSource, folder: Path) -> tuple[str, ...]:
    """The packages whose install scripts were left out, unless the target has said what to do with them."""
    if source.install_scripts is not None or source.pypi:  # a wheel has none
        return ()
    return tuple((npm_files if source.npm else conda_forge).with_scripts(folder))


def why_not_installable(source: EngineSource, requirement: str) -> str:
    """What is wrong with an entry of `with`, if anything."""
    from packaging.requirements import InvalidRequirement, Requirement

    if not source.package:
        return "there is no package to install it beside. Name one from npm, pypi or conda."
    if source.npm and f"{requirement}@".startswith(f"{source.npm}@"):
        return f"{requirement!r} would replace the package. Choose its release with `release`."
    example = "name@1.2.0" if source.npm else "name==1.2.0 or name<2"
    wrong = f"{requirement!r} is not a requirement. Write it as {example}."
    if source.pypi:
        try:
            Requirement(requirement)
        except InvalidRequirement:
            return wrong
    return "" if re.match(r"[@\w]", requirement) and requirement.isprintable() else wrong
