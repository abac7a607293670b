"""That a command runs the package that was installed for it, and no other program of the same name."""

import os
import re
import shutil
from pathlib import Path

from loopwalk.errors import InputError
from loopwalk.target.engine import Engine
from loopwalk.target.set_up import scripts_advice
from loopwalk.text import some

_LAUNCHERS = ("sh", "bash", "env", "node")
_OF_THE_ENVIRONMENT = re.compile(r"(?i)\.|activate|python|pip[\d.]*$|𝜋thon")


def check_entry_point(engine: Engine, folder: Path) -> None:
    """`folder` holds the install."""
    program, source = engine.command[0], engine.spec.engine
    found = shutil.which(program, path=engine.search_path)
    is_a_path = "/" in engine.launch("")[0]
    if is_a_path or (found and Path(found).is_relative_to(folder)):
        return
    paths = [*folder.glob("node_modules/.bin/*"), *folder.glob("bin/*")]
    names = sorted(path.name for path in paths if not _OF_THE_ENVIRONMENT.match(path.name))
    if _starts_the_package(engine, names):
        return
    fix = f"Name one that it installs: {some(names)}." if names else "Name its file, as {engine}/PATH."
    parts = [f"{source.package} {engine.release} has no program {program}. {fix}"]
    if found:
        parts.append(f"If {found} is meant to start the package, list it in `needs` under [engine].")
    if engine.skipped_scripts:
        parts.append(scripts_advice(engine.skipped_scripts))
    raise InputError(engine.target.error(("command",), " ".join(parts)))


def _starts_the_package(engine: Engine, own: list[str]) -> bool:
    """Whether the first word is an interpreter or another helper, which may well come from PATH."""
    (program, *arguments), source = engine.command, engine.spec.engine
    if program in source.needs or (source.runtime and program == source.runtime.program):
        return True
    if program == os.path.basename(source.package or "").partition("[")[0]:
        return False
    has_script = bool(arguments) and arguments[0].startswith(("{target}/", "/"))
    # Many programs run `PROGRAM-NAME` for the subcommand NAME.
    names_it = any("{engine}" in word or word in own or f"{program}-{word}" in own for word in arguments)
    return program in _LAUNCHERS or has_script or names_it
