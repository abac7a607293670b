"""Failures that may come from how the engine was set up, and so say nothing about the engine."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from loopwalk.target.blocks import NotJudged
from loopwalk.text import one_line, some

_CANNOT_START = (126, 127)


class NotSetUp(NotJudged):
    """It may as well be a defect, so the run cannot pass."""

    blocking = True


def scripts_advice(packages: Sequence[str]) -> str:
    return (
        f"The install scripts of {some(packages)} were not run. Under [engine], set `install_scripts` to "
        "true to run them with your own rights, or to false if the engine does without them. "
        "For init, give --install-scripts or --no-install-scripts."
    )


def scripts_to_blame(skipped: Sequence[str], own: str | None, said: str) -> list[str]:
    """The engine's own package may cause any failure. A dependency is suspected only if it is named."""
    return [
        name for name in skipped if name == own or re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", said)
    ]


def shims_of(program: str, needs: Sequence[str], search_path: str) -> Iterator[Path]:
    """Those of a version manager among the program, the interpreter in its #! line, and its helpers."""
    names = [program, *needs]
    with suppress(OSError), open(program, "rb") as file:
        if first := re.match(rb"#!\s*(?:\S*/env\s+(?:-S\s*)?)?(\S+)", file.readline(256)):
            names.append(first[1].decode(errors="replace"))
    for name in names:
        if (found := shutil.which(name, path=search_path)) and _manager_of(Path(found)):
            yield Path(found)


def may_come_from(shim: Path, code: int, stderr: str) -> bool:
    words = rf"shim\b(?!/)|(?<![\w./]){re.escape(_manager_of(shim))}\b"
    return code in _CANNOT_START or bool(re.search(words, stderr, re.IGNORECASE))


def shim_advice(shim: Path, said: str) -> str:
    return (
        f"{shim} is a version manager's shim, and it fails with the private HOME that calls have: "
        f"{one_line(said)}. Put the folder of the real {shim.name} first on PATH, give the manager its "
        "variables with `pass_env`, or for an interpreter declare `runtime` under [engine]."
    )


def _manager_of(program: Path) -> str:
    """As in ~/.asdf/shims/node or ~/.volta/bin/node."""
    owner = program.parent.parent.name.lstrip(".")
    return owner if program.parent.name == "shims" or owner == "volta" else ""
