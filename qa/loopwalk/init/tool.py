"""The tool that init is asked about: what starts it, and what its user calls it."""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs

from loopwalk.documents.convert import structure
from loopwalk.documents.read import Document
from loopwalk.documents.slots import literal
from loopwalk.errors import InputError
from loopwalk.init.script import ScriptLine
from loopwalk.model.target import EngineSource
from loopwalk.properties.registry import load_plugins
from loopwalk.runner.bench import Bench
from loopwalk.target.blocks import NETWORK
from loopwalk.target.install import Say, why_not_installable
from loopwalk.target.load import Target
from loopwalk.target.plugins import spec_class_with
from loopwalk.target.releases import why_not_a_release, without_v
from loopwalk.target.resolve import resolve_engine

_PACKAGE = re.compile(r"(npm|pypi|conda):(@?[^@=<>~!\s]+)\s*(?:@|==?|(?=[<>~!]))\s*(.+)")
_NODE = {"program": "node", "conda": "nodejs", "versions": ">=20"}


@attrs.frozen
class Tool:
    typed: tuple[str, ...]
    engine: dict[str, Any]  # the [engine] table
    pass_env: tuple[str, ...]
    timeout: float
    containment: dict[str, Any] = attrs.field(factory=dict)  # those keys of target.toml
    is_program: bool = False  # its first word names it, even if a file follows

    @classmethod
    def of(
        cls,
        words: Sequence[str],
        package: str | None,
        pass_env: Sequence[str],
        timeout: float,
        beside: Sequence[str] = (),
        install_scripts: bool | None = None,
    ) -> "Tool":
        """`beside` holds the requirements of --with."""
        if len(words) == 1 and not os.path.exists(words[0]):
            words = words[0].split() or words
        if bad := next((name for name in pass_env if "=" in name), None):
            name = bad.partition("=")[0]
            raise InputError(
                f"--pass-env takes a name alone. Export {name} first, and write --pass-env {name}."
            )
        if package is None:
            if beside:
                raise InputError(
                    f"--with {beside[0]}: there is no package to install it beside. Give --package."
                )
            if install_scripts is not None:
                raise InputError("--install-scripts is for a tool that init installs. Give --package.")
            _check_program(words[0])
            return cls(tuple(words), {}, tuple(pass_env), timeout)
        if not (found := _PACKAGE.fullmatch(package)):
            raise InputError(f"--package {package}: write npm:, pypi: or conda:, and then NAME@RELEASE.")
        engine: dict[str, Any] = {found[1]: found[2], "release": without_v(found[3])}
        if why := why_not_a_release(structure(engine, EngineSource), engine["release"]):
            raise InputError(f"--package {package}: {why}")
        for requirement in beside:
            if why := why_not_installable(structure(engine, EngineSource), requirement):
                raise InputError(f"--with: {why}")
        if beside:
            engine["with"] = list(beside)
        if install_scripts is not None:
            engine["install_scripts"] = install_scripts
        if found[1] == "npm":
            engine["runtime"] = _NODE
        return cls(tuple(words), engine, tuple(pass_env), timeout)

    def at(self, release: str | None) -> "Tool":
        """With the exact release in place of a range or a tag, since what is learnt is of that one."""
        return attrs.evolve(self, engine=self.engine | {"release": release}) if self.engine else self

    def as_named_in(self, lines: Sequence[ScriptLine]) -> "Tool":
        """A file among its words may be a script or settings. The user's commands tell which."""
        program = attrs.evolve(self, is_program=True)
        return program if not any(map(self.is_in, lines)) and any(map(program.is_in, lines)) else self

    @property
    def _entry(self) -> str:
        """The word that names it, which is not the first when an interpreter runs it."""
        if self.is_program:
            return self.typed[0]
        pairs = zip(self.typed, self.typed[1:], strict=False)
        return next((word for last, word in pairs if last == "-m" or os.path.isfile(word)), self.typed[0])

    @property
    def name(self) -> str:
        return Path(self._entry).stem

    def arguments(self, words: Sequence[str]) -> tuple[str, ...] | None:
        """What follows the tool's name, if the words start with it."""
        names = (self.name, Path(self._entry).name)
        for size in range(len(self.typed), 1, -1):
            if tuple(words[:size]) == self.typed[:size] and self._entry in self.typed[:size]:
                return tuple(words[size:])
        if words and Path(words[0]).name in names:
            return tuple(words[1:])
        # Many programs run `PROGRAM-NAME` for the subcommand NAME.
        return tuple(words[2:]) if "-".join(words[:2]) in names else None

    def is_in(self, line: ScriptLine) -> bool:
        return any(self.arguments(stage.command) is not None for stage in line.stages)

    def command(self, folder: Path | None = None) -> list[str]:
        """Files of the user's project are named from `folder`, so that the target works in any checkout."""

        def placed(index: int, word: str) -> str:
            if not os.path.isfile(word) or (index == 0 and "/" not in word):
                return literal(word)
            path = Path(os.path.abspath(word))
            if folder is None or not path.is_relative_to(Path.cwd()):
                return literal(str(path))
            return f"{{target}}/{literal(os.path.relpath(path, folder.resolve()))}"

        return [placed(index, word) for index, word in enumerate(self.typed)]

    def bench(self, declarations: dict[str, Any], say: Say = lambda _: None) -> Bench:
        """The tool under declarations that are on no disk yet."""
        own = {"engine": self.engine, "pass_env": self.pass_env, "timeout": self.timeout}
        # Whether it does without the network is told afterwards, from how each call ended.
        own |= {**self.containment, "may_block": [NETWORK]}
        spec = structure(
            {**declarations, **own, "name": self.name, "command": self.command()}, spec_class_with()
        )
        target = Target(Path.cwd(), (Document(Path("TOOL"), "", {}),), spec, None)
        engine = resolve_engine(target, None, say)
        return Bench(engine, load_plugins(target, engine.spec))


def _check_program(program: str) -> None:
    if found := shutil.which(program):
        with suppress(OSError), open(found, "rb") as file:
            if (first := file.readline(256)).startswith(b"#!") and first.endswith(b"\r\n"):
                raise InputError(
                    f"{program}:1: a #! line cannot end in CRLF. Save the file with LF line endings."
                )
        return
    if "/" in program and not os.path.isfile(program):
        raise InputError(f"{program}: there is no such file. Build it first, or correct the path.")
    if not os.path.isfile(program):
        raise InputError(
            f"{program} is not on PATH. Give its path, or a package, as in --package pypi:NAME@RELEASE."
        )
    if os.access(program, os.X_OK):
        raise InputError(f"{program} is not on PATH. For the file in this folder, write ./{program}.")
    raise InputError(f"{program} is not executable. Put its interpreter first, as in: python3 {program}")
