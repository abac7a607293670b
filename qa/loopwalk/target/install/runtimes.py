"""The interpreter that an engine needs: the user's own if it will do, or else one from conda-forge."""

import re
import shutil
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from loopwalk.errors import HarnessError
from loopwalk.model.target import Runtime
from loopwalk.process import run_helper
from loopwalk.target.install.conda_forge import install_conda
from loopwalk.target.install.store import Say
from loopwalk.target.releases import within
from loopwalk.text import one_line

Environment = Callable[[str], Mapping[str, str]]  # for a call in the given empty folder


def find_runtime(runtime: Runtime, say: Say, environment: Environment | None = None) -> tuple[Path, str]:
    """The program and its version.

    It is tried in `environment`, since a version manager's shim may work only in the user's own.
    """
    tried = cache(partial(version_of, environment=environment))
    if found := shutil.which(runtime.program):
        try:
            if within(version := tried(program := Path(found).absolute()), runtime.versions):
                return program, version
        except HarnessError as error:
            say(f"Using {runtime.program} from conda-forge, because {error}")

    def why_broken(folder: Path) -> str:
        try:
            tried(folder / "bin" / runtime.program)
        except HarnessError as error:
            return str(error)
        return ""

    wanted = f"{runtime.install}.*" if runtime.install else runtime.versions.replace(" ", "")
    program = install_conda(f"{runtime.conda} {wanted}", say, why_broken) / "bin" / runtime.program
    return program, tried(program)


def version_of(program: Path, environment: Environment | None = None) -> str:
    with TemporaryDirectory(prefix="loopwalk-") as empty:
        env = environment(empty) if environment else None
        output = run_helper([str(program), "--version"], cwd=Path(empty), env=env)
    if not output.code and (found := re.search(r"\d+(\.\d+)+", output.text)):
        return found[0]
    where = " with a private HOME" if environment else ""
    raise HarnessError(f"`{program} --version` gives no version{where}: {one_line(output.complaint)}")
