"""One release of a target's engine, ready to be started."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import attrs

from loopwalk.documents.convert import Place, ShapeError, structure
from loopwalk.documents.slots import fill
from loopwalk.documents.strict_json import strict_json
from loopwalk.errors import HarnessError, InputError
from loopwalk.model.filters import ABSENT
from loopwalk.model.result import ENGINE, WORKSPACE
from loopwalk.model.run import EngineStamp
from loopwalk.model.selectors import select
from loopwalk.model.target import Fact, LoopStep, TargetSpec
from loopwalk.process import Output
from loopwalk.process.containment import Blocked, Containment
from loopwalk.process.supervisor_client import run_contained
from loopwalk.storage import cache_dir
from loopwalk.target.blocks import BlockedError, FailedAfterBlock, advice, is_listed, noticeable
from loopwalk.target.digest import digest_of
from loopwalk.target.install import Say, find_runtime
from loopwalk.target.load import Target
from loopwalk.target.set_up import (
    NotSetUp,
    may_come_from,
    scripts_advice,
    scripts_to_blame,
    shim_advice,
    shims_of,
)

FOLDERS = {"project": "project", "home": "home", "scratch": "tmp"}
_MAX_FACT_BYTES = 16 * 2**20
_SECRET_NAME = re.compile("TOKEN|SECRET|KEY|PASS|CREDENTIAL|AUTH", re.IGNORECASE)
_SHORTEST_SECRET = 8  # a shorter value would be found in ordinary text
_PINNED_TIME = "2026-01-01T00:00:00Z"
_BASE_ENV = {
    "HOME": "{home}",
    "TMPDIR": "{scratch}",
    "XDG_CONFIG_HOME": "{home}/.config",
    "XDG_DATA_HOME": "{home}/.local/share",
    "XDG_STATE_HOME": "{home}/.local/state",
    "XDG_CACHE_HOME": "{home}/.cache",
    "TZ": "UTC",
    "LANG": "C.UTF-8",
    "LC_ALL": "C.UTF-8",
    "TERM": "dumb",
    "NO_COLOR": "1",
    "DO_NOT_TRACK": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "EDITOR": "false",
    "PAGER": "cat",
    "SOURCE_DATE_EPOCH": "1767225600",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_CEILING_DIRECTORIES": "{workspace}",
    **{f"GIT_{role}_NAME": "loopwalk" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "loopwalk@example.invalid" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_DATE": _PINNED_TIME for role in ("AUTHOR", "COMMITTER")},
}


def scratch_folder() -> Path:
    """`{cache}`: for what makes an engine faster and changes no answer, such as compiled code."""
    return cache_dir() / "scratch"


@attrs.frozen(slots=False)
class Engine:
    target: Target
    spec: TargetSpec
    release: str | None
    command: tuple[str, ...]  # still with its placeholders
    root: Path | None
    search_path: str
    files: tuple[Path, ...]  # all that it is made of; empty when that is not known
    runtime: str | None = None
    local: Path | None = None
    contained: bool = False
    cannot_contain: str = ""  # why not, if the target asks for it and the user did not waive it
    commit: str | None = None  # if it was built from git
    skipped_scripts: tuple[str, ...] = ()  # packages that may lack what their install scripts would make

    @property
    def label(self) -> str:
        return " ".join(
            filter(None, [self.target.name, self.release, self.commit and f"at {self.commit[:7]}"])
        )

    def places(self, workspace: Path | str) -> dict[str, str]:
        return {
            **{name: f"{workspace}/{folder}" for name, folder in FOLDERS.items()},
            "workspace": str(workspace),
            "engine": str(self.root or ""),
            "target": str(self.target.folder),
            "cache": self._scratch,
        }

    @cached_property
    def _scratch(self) -> str:
        with suppress(OSError):
            scratch_folder().mkdir(parents=True, exist_ok=True)
        return str(scratch_folder())

    def environment(self, workspace: Path | str) -> dict[str, str]:
        """Built from nothing: of the caller's variables, only PATH and `pass_env` get through."""
        places = self.places(workspace) | {"PATH": self.search_path}
        declared = {name: fill(value, places) for name, value in (_BASE_ENV | self.spec.env).items()}
        return {"PATH": self.search_path, **declared, **self.passed}

    @cached_property
    def passed(self) -> dict[str, str]:
        return {name: os.environ[name] for name in self.spec.pass_env if name in os.environ}

    def launch(self, workspace: Path | str, words: Sequence[str] | None = None) -> list[str]:
        places = self.places(workspace)
        return [fill(word, places) for word in (self.command if words is None else words)]

    def placeholders(self, workspace: Path) -> Mapping[str, str]:
        """Real folders and secrets, with the names that records give them."""
        secrets = {
            value: f"<@{name}>"
            for name, value in self.passed.items()
            if _SECRET_NAME.search(name) and len(value) >= _SHORTEST_SECRET
        }
        return secrets | {str(workspace): WORKSPACE} | ({str(self.root): ENGINE} if self.root else {})

    def containment(self, workspace: Path | str) -> Containment | None:
        return Containment((str(workspace), *self._writable), self.spec.network) if self.contained else None

    @cached_property
    def _writable(self) -> tuple[str, ...]:
        return tuple(map(os.path.realpath, (self._scratch, *self.launch("", self.spec.writable))))

    def excused(
        self, command: str, blocked: Iterable[Blocked], arguments: Sequence[str] = (), *, failed: bool = False
    ) -> tuple[str, ...]:
        """Where it was blocked, if `may_block` lists it all and it coped. Otherwise raises BlockedError."""
        if not (attempts := noticeable(blocked)):
            return ()
        listed = [
            os.path.realpath(glob) if glob.startswith("/") else glob
            for glob in self.launch("", self.spec.may_block)
        ]
        for attempt in attempts:
            if not is_listed(attempt, listed):
                raise BlockedError(command, attempt, advice(attempt, arguments))
        if failed:
            raise FailedAfterBlock(command, attempts[0].where)
        return tuple(attempt.where for attempt in attempts)

    def check_scripts(self, command: str, said: str) -> None:
        """For a call that failed when it must not. Raises NotSetUp if an install script may be the cause."""
        if packages := scripts_to_blame(self.skipped_scripts, self.spec.engine.package, said):
            raise NotSetUp(command, f"It failed, perhaps for want of a script. {scripts_advice(packages)}")

    def check_shims(self, command: str, code: int, stderr: str) -> None:
        """For a call that gave no answer. Raises NotSetUp if a shim did not reach the real program."""
        for shim in self._shims:
            if may_come_from(shim, code, stderr):
                with _empty_workspace() as workspace:
                    tried = self._run([str(shim), "--version"], workspace)
                if tried.code and may_come_from(shim, tried.code, tried.complaint):
                    raise NotSetUp(command, shim_advice(shim, tried.complaint))

    @cached_property
    def _shims(self) -> list[Path]:
        return list(shims_of(self.command[0], self.spec.engine.needs, self.search_path))

    def check_may_generate(self, what: str) -> None:
        """Raises HarnessError where commands that nobody gave would run with no containment."""
        if self.cannot_contain:
            raise HarnessError(
                f"{what} runs commands that nobody wrote down, and this machine cannot contain them: "
                f"{self.cannot_contain}. To run them with your own rights, give --no-contain, "
                "or for pytest set `contain = false` under [run]."
            )

    @cached_property
    def digest(self) -> str | None:
        return digest_of(self.files) if self.files else None

    @property
    def stamp(self) -> EngineStamp:
        target, local = self.target, str(self.local) if self.local else None
        program = None if self.digest else digest_of(map(Path, self._named_files))
        names = target.name, target.location, self.release, self.digest, self.runtime
        return EngineStamp(*names, local, self.commit, program, self.typed_command, self._needed_on_path)

    @property
    def typed_command(self) -> tuple[str, ...]:
        """As a user would type it, with the folders that it needs on PATH."""
        (program, *arguments), declared = self.launch(WORKSPACE), self.spec.command[0]
        is_found = shutil.which(declared, path=self.search_path) == program and "/" not in declared
        return declared if is_found else program, *arguments

    @property
    def _needed_on_path(self) -> tuple[str, ...]:
        """An npm package's own folders matter only if they have the program."""
        program = self.typed_command[0]
        return tuple(
            folder
            for folder in self.added_to_path
            if "node_modules" not in folder or ("/" not in program and shutil.which(program, path=folder))
        )

    @property
    def added_to_path(self) -> tuple[str, ...]:
        outer = os.environ.get("PATH", "").split(os.pathsep)
        return tuple(folder for folder in self.search_path.split(os.pathsep) if folder not in outer)

    @property
    def _named_files(self) -> list[str]:
        return [word for word in self.launch("") if os.path.isabs(word) and os.path.isfile(word)]

    @cached_property
    def facts(self) -> dict[str, Any]:
        return {name: self.read_fact(("facts", name), fact) for name, fact in self.spec.facts.items()}

    @cached_property
    def loop(self) -> tuple[LoopStep, ...]:
        if not isinstance(self.spec.loop, str):
            return self.spec.loop
        listed = self.facts.get(self.spec.loop, [])
        try:
            steps = [{"step": step["step"], "points": step["points"]} for step in listed]
            return structure(steps, tuple[LoopStep, ...])
        except (ShapeError, LookupError, TypeError):
            message = "that fact must be a list of objects, each with `step` and `points`"
            raise InputError(self.target.error(("loop",), message)) from None

    def read_fact(self, place: Place, fact: Fact) -> Any:
        with _empty_workspace() as workspace:
            try:
                text = self._fact_text(fact, workspace)
            except (OSError, HarnessError) as error:
                raise HarnessError(
                    self.target.error(place, f"cannot read this from the engine: {error}")
                ) from None
        try:
            data = strict_json(text)
        except ValueError:
            data = text
        if (value := select(fact.select, {"$": data, "stdout": text, "text": text})) is ABSENT:
            raise InputError(self.target.error((*place, "select"), f"it finds nothing in {text[:200]!r}"))
        return value

    def _fact_text(self, fact: Fact, workspace: str) -> str:
        if fact.file:
            return Path(fill(fact.file, self.places(workspace))).read_text(errors="replace")
        argv = self.launch(workspace, fact.exec or (*self.command, *(fact.run or ())))
        if (output := self._run(argv, workspace)).code:
            self.check_shims(Path(argv[0]).name, output.code, output.complaint)
            raise HarnessError("\n".join([output.complaint, *map(advice, noticeable(output.blocked))]))
        return output.text or output.stderr.decode(errors="replace").strip()

    def _run(self, argv: Sequence[str], workspace: str) -> Output:
        cwd, env = Path(workspace, FOLDERS["project"]), self.environment(workspace)
        containment = self.containment(os.path.realpath(workspace))
        return run_contained(argv, cwd, env, self.spec.timeout, _MAX_FACT_BYTES, containment)


@contextmanager
def _empty_workspace() -> Iterator[str]:
    with TemporaryDirectory(prefix="loopwalk-") as workspace:
        yield _with_folders(workspace)


def runtime_for(target: Target, spec: TargetSpec, say: Say) -> tuple[Path, str] | None:
    """The declared runtime and its version, tried in the environment that calls will have."""
    bare = Engine(target, spec, None, spec.command, None, os.environ.get("PATH", os.defpath), ())
    runtime = spec.engine.runtime
    return (
        find_runtime(runtime, say, lambda empty: bare.environment(_with_folders(empty))) if runtime else None
    )


def _with_folders(workspace: str) -> str:
    for folder in FOLDERS.values():
        Path(workspace, folder).mkdir()
    return workspace
