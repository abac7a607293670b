"""Packages from conda-forge."""

import sys
from collections.abc import Sequence
from pathlib import Path

from loopwalk.errors import Exit
from loopwalk.target.install.installer import Refused, lines_of, try_installer
from loopwalk.target.install.store import Say, WhyBroken, engines_folder, install_once

REGISTRY = "conda-forge"


def install_conda(requirement: str, say: Say, why_broken: WhyBroken = lambda _: "") -> Path:
    """A helper program or a runtime, which is kept for as long as it runs."""
    return install_once(
        REGISTRY, requirement, say, lambda into: install([requirement], into), why_broken, movable=True
    )


def install(requirements: Sequence[str], into: Path, *, alone: bool = False, scripts: bool = False) -> None:
    _conda(requirements, into, *["--alone"] * alone, *["--scripts"] * scripts)


def release_for(requirement: str, scratch: Path) -> str:
    return _conda([requirement], scratch, "--print-release")


def with_scripts(folder: Path) -> list[str]:
    """The installed packages that have an install script."""
    suffix = "-post-link.sh"
    return sorted(script.name[1:].removesuffix(suffix) for script in folder.glob(f"bin/.*{suffix}"))


def _conda(requirements: Sequence[str], into: Path, *flags: str) -> str:
    # In a child, because the solver's threads can neither be interrupted nor relied on to end.
    package, *pins = requirements
    words = [*flags, "--", package, str(into), str(engines_folder() / "downloads"), *pins]
    output = try_installer([sys.executable, "-m", "loopwalk.target.conda", *words], into)
    if output.code:
        raise Refused(lines_of(output.stderr) or [output.complaint], bad_input=output.code == Exit.BAD_INPUT)
    return output.text
