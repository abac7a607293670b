"""Packages from PyPI, each in a virtual environment of its own."""

import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile

from loopwalk.process import Output
from loopwalk.target.install.installer import Refused, lines_of, run_installer, try_installer
from loopwalk.target.install.store import Say

REGISTRY = "PyPI"
_FLAGS = ("--quiet", "--no-input", "--no-color", "--disable-pip-version-check", "--retries=1")
_ONLY_WHEELS = (
    "Only wheels are installed, because a build runs the package's own code. "
    "To allow builds, set `install_scripts = true` under [engine], or give init --install-scripts."
)
# pip exits with 1 whatever went wrong, and tells only its log why it passed over an index or a file.
_UNSATISFIED = re.compile(r"ERROR: (No matching distribution|ResolutionImpossible|.* a different Python)")
_UNFETCHED = re.compile(r"Could not fetch URL .*")
_NO_WHEEL = re.compile(r"Skipping link: No sources permitted for [^:]+")
_OTHER_PYTHON = re.compile(r"Link requires a different Python \(.*?\)(?=: )")
_CONFLICT = re.compile(r"The conflict is caused by:(?:\n\S+ {3,}\S.*)+")


def pip_install(
    requirements: Sequence[str], into: Path, say: Say, *, alone: bool = False, scripts: bool = False
) -> None:
    """`alone` is for the first of the requirements."""
    pip, (package, *beside) = _new_environment(into), requirements
    for words in filter(None, [beside, ["--no-deps", package]] if alone else [list(requirements)]):
        warnings = _install(pip, words, into, scripts).stderr.decode(errors="replace")
        # Not an error, since one target serves the releases from before an extra too.
        for missing in re.findall(r"WARNING: (.* does not provide the extra .*)", warnings):
            say(f"{missing}, so it is installed without. Check the spelling.")


def release_for(requirement: str, scratch: Path, *, scripts: bool) -> str:
    report = scratch / "report.json"
    words = ["--dry-run", "--no-deps", "--ignore-installed", "--report", str(report), requirement]
    _install(_new_environment(scratch), words, scratch, scripts)
    return str(json.loads(report.read_bytes())["install"][0]["metadata"]["version"])


def why_broken(environment: Path) -> str:
    """An environment links to the Python that made it, and its programs name it by its whole path."""
    if not os.path.exists(environment / "bin" / "python"):
        return "the Python that it was made with is gone"
    settings = environment / "pyvenv.cfg"
    if not settings.is_file():
        return f"its {settings.name} is gone"
    return "" if os.fsencode(environment) in settings.read_bytes() else "the cache has moved"


def _new_environment(folder: Path) -> list[str]:
    """Gives the command that starts pip for it."""
    from importlib.util import find_spec

    # Giving the new environment a pip of its own takes longer than most installs.
    python, borrowed = str(folder / "bin" / "python"), find_spec("pip") is not None
    run_installer([sys.executable, "-m", "venv", *["--without-pip"] * borrowed, str(folder)], folder)
    return [sys.executable, "-m", "pip", "--python", python] if borrowed else [python, "-m", "pip"]


def _install(pip: list[str], words: Sequence[str], cwd: Path, scripts: bool) -> Output:
    kinds = "--prefer-binary" if scripts else "--only-binary=:all:"
    with NamedTemporaryFile(prefix="loopwalk-") as log:
        output = try_installer([*pip, "install", *_FLAGS, kinds, "--log", log.name, *words], cwd)
        if output.code:
            raise _refusal(output, log.read().decode(errors="replace"))
    return output


def _refusal(output: Output, log: str) -> Refused:
    printed = lines_of(output.stderr) or output.complaint.splitlines()
    if not any(map(_UNSATISFIED.match, printed)):
        return Refused(printed)
    unfetched = _UNFETCHED.findall(log)
    errors = [line for line in printed if line.startswith("ERROR")]
    reasons = [line.partition(" ")[2] for found in _CONFLICT.findall(log) for line in found.splitlines()[1:]]
    passed_over = list(dict.fromkeys(_passed_over(log, errors)))
    # An index that lacks a name has answered. A folder that lacks one is no failure either.
    failures = [line for line in unfetched if " 404 Client Error" not in line and " URL file:" not in line]
    return Refused(
        [*(failures or unfetched), *passed_over, *errors, *reasons],
        bad_input=not failures,
        advice=_ONLY_WHEELS if any(map(_NO_WHEEL.match, passed_over)) else "",
    )


def _passed_over(log: str, errors: Sequence[str]) -> list[str]:
    """What pip says of the files that would have met the requirement that it gave up on."""
    from packaging.requirements import InvalidRequirement, Requirement
    from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename

    try:
        wanted = Requirement("".join(re.findall(r"No matching distribution found for (.*)", errors[-1])))
    except InvalidRequirement:
        return []
    said = []
    for line in log.splitlines():
        why = _NO_WHEEL.search(line) or _OTHER_PYTHON.search(line)
        if why and (file := re.search(r"([^/\s]+\.(whl|tar\.gz|zip))\b", line)):
            try:
                parse = parse_wheel_filename if file[2] == "whl" else parse_sdist_filename
                name, version = parse(file[1])[:2]
            except ValueError:
                continue
            if name == canonicalize_name(wanted.name) and wanted.specifier.contains(version, True):
                said.append(why[0])
    return said
