"""The programs that keep a tool loaded, each in the tool's own runtime, and how to start them.

A server reads one line of JSON for each call, with `args`, `cwd` and `stdin`. It answers with a line that
has the exit `code`, or why it `declined` the call, or why it is `lost` and exits.
"""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

_HERE = Path(__file__).parent
_NODE_FLAGS = (
    "--experimental-vm-modules",
    "--experimental-import-meta-resolve",
    "--no-force-async-hooks-checks",  # `process.exit` leaves callbacks unfinished
)
_NODE, _PYTHON = re.compile(r"node(js)?"), re.compile(r"python[\d.]*")
_NODE_FLAG, _PYTHON_FLAG = re.compile(r"--(no|max)-.*"), re.compile(r"-[BEIOPSbqsu]+|-[WX].+")
# The second form is what pip writes where the interpreter's path is long or has a space.
_SHEBANG = re.compile(r"#!/bin/sh\n'''exec' (.+) \"\$0\" \"\$@\"\n|#!(.+)")


class Server(NamedTuple):
    argv: tuple[str, ...]  # it takes the workspace and the number of its socket after these
    args: tuple[str, ...]  # what comes before the arguments of each call
    forks: bool  # its calls can then have a standard input, but they all have one hash seed


def server_for(command: Sequence[str], search_path: str) -> Server | None:
    """None for a tool in another language. Raises ValueError if its command line does not fit."""
    program, *rest = command if _runtime(command[0]) else (*_interpreter(command[0]), *command)
    if not (runtime := _runtime(program)):
        return None
    program = shutil.which(program, path=search_path) or program
    flags = []
    while rest and (_NODE_FLAG if runtime is _NODE else _PYTHON_FLAG).fullmatch(rest[0]):
        flags.append(rest.pop(0))
    if runtime is _PYTHON and len(rest) > 1 and rest[0] == "-m":
        return Server((program, *flags, str(_HERE / "fork.py"), *rest[:2]), tuple(rest[2:]), True)
    if not rest or not (os.path.isabs(rest[0]) and os.path.isfile(rest[0])):
        raise ValueError(f"its command has {rest[0] if rest else 'nothing'} where a script should be")
    own = (str(_HERE / "fork.py"),) if runtime is _PYTHON else (*_NODE_FLAGS, str(_HERE / "node.mjs"))
    return Server((program, *flags, *own, rest[0]), tuple(rest[1:]), runtime is _PYTHON)


def _runtime(program: str) -> re.Pattern[str] | None:
    return next((name for name in (_NODE, _PYTHON) if name.fullmatch(os.path.basename(program))), None)


def _interpreter(script: str) -> list[str]:
    try:
        with open(script, "rb") as stream:
            found = _SHEBANG.match(os.fsdecode(stream.read(2048)))
    except OSError:
        return []
    words = [] if not found else shlex.split(found[1]) if found[1] else found[2].split()
    if words and os.path.basename(words[0]) == "env":
        return [word for word in words[1:] if word != "-S"]
    return words
