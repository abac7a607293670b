"""What one call of the engine gave, as typed values."""

from enum import StrEnum
from typing import Any, Literal

import attrs

from loopwalk.documents.convert import optional
from loopwalk.model.comparisons import show
from loopwalk.model.invocation import AtPoint, Fault, Invocation

# Records name these in place of real folders, so that they read the same on every machine.
WORKSPACE = "/@workspace"
PROJECT = f"{WORKSPACE}/project"
ENGINE = "/@engine"


class Kind(StrEnum):
    JSON = "json"
    PROSE = "prose"
    EMPTY = "empty"
    NEGATIVE = "negative"
    SOFT_ERROR = "soft-error"
    STRUCTURED_ERROR = "structured-error"
    UNSTRUCTURED_ERROR = "unstructured-error"
    CRASH = "crash"
    UNEXPECTED_EXIT = "unexpected-exit"
    TIMEOUT = "timeout"


_OK = (Kind.JSON, Kind.PROSE, Kind.EMPTY)
_REFUSED = (Kind.SOFT_ERROR, Kind.STRUCTURED_ERROR, Kind.UNSTRUCTURED_ERROR)
_BROKE_DOWN = (Kind.CRASH, Kind.TIMEOUT, Kind.UNEXPECTED_EXIT)


@attrs.frozen
class FileFacts:
    kind: Literal["file", "folder", "link", "special"]
    size: int
    mode: int
    mtime_ns: int
    digest: str


@attrs.frozen
class Loss:
    """Content that a write had no business with, and that is in no changed file afterwards."""

    text: str
    how: Literal["dropped", "rewritten", "remnant", "moved"]
    became: str = optional("")
    canary: str = optional("")  # the mutation that planted it; empty for the user's own line
    promised: bool = optional(True)  # the target says that such content is kept, or the write kept its like
    is_key: bool = optional(False)  # a value in front matter, which shared code tends to write whole


@attrs.frozen
class FileChange:
    path: str  # from the project; `~/` is the private HOME and `$TMPDIR/` the private TMPDIR
    how: Literal["added", "removed", "changed", "touched"]
    file_kind: str  # the target's name for such files, or else a pattern free of ids and names
    before: FileFacts | None
    after: FileFacts | None
    in_state: bool = optional(True)  # inside a declared state root
    effective: bool = optional(True)  # more than masks and declared bookkeeping
    diff: str = optional("")  # for people; cut when long
    losses: tuple[Loss, ...] = optional(())
    junk: tuple[str, ...] = optional(())  # tokens such as NaN that the write stored
    broke: str = optional("")  # the parser's complaint, if the file parsed before and does not now
    edits: tuple[str, ...] = optional(())  # the content that came and went, as `+line` and `-line`, masked
    unknown: str = optional("")  # why it cannot be told whether the change is effective
    unread: str = optional("")  # why it cannot be told what the file lost, or whether it still parses


@attrs.frozen
class Junk:
    where: str  # a JSONPath into the value
    token: str


@attrs.frozen
class RunResult:
    """One call. Oracles read the typed fields; `stdout` and `stderr` are kept for people."""

    argv: tuple[str, ...]
    kind: Kind
    exit_code: int  # negative for death by a signal
    command: str = optional("")  # the name of the declared command, or else the leading words
    declared: bool = optional(False)  # argv fits the declaration, so all that it says applies
    args: dict[str, str] = attrs.field(factory=dict, metadata={"sparse": True})
    effect: Literal["read", "write", "tidy", "dry-run", "unknown"] = optional("unknown")
    output: str = optional("auto")  # the format that was declared
    value: Any = optional(None)  # the parsed answer, or its text where no format applies
    error: Any = optional(None)  # the error envelope, or what marked a soft error
    claims_change: bool = optional(False)  # the answer says that something was updated
    minted: str = optional("")  # the new id that it announced
    envelope_promised: bool = optional(False)
    malformed: str = optional("")  # how the output broke its declared format
    crash: str = optional("")  # the runtime error that was recognised
    warnings: tuple[str, ...] = optional(())  # stderr lines beside an answer
    junk: tuple[Junk, ...] = optional(())
    changes: tuple[FileChange, ...] = optional(())
    left_running: int = optional(0)
    stdout: str = optional("")
    stderr: str = optional("")
    seconds: float = attrs.field(default=0.0, eq=False)
    crash_site: str = optional("")  # the function and the code that a stack trace blames
    env: dict[str, str] = attrs.field(factory=dict, metadata={"sparse": True})  # added to the target's
    stdin: str | None = optional(None)
    cwd: str | None = optional(None)
    fault: Fault | None = optional(None)  # injected on purpose
    blocked: tuple[str, ...] = optional(())  # what containment kept it from, and the target calls harmless

    @property
    def invocation(self) -> Invocation:
        return Invocation(self.argv, self.env, self.stdin, self.cwd, self.fault)

    @property
    def is_sabotaged(self) -> bool:
        """It was killed or made to fail, so how it ended says nothing. A pause leaves it to itself."""
        is_harmless = isinstance(self.fault, AtPoint) and self.fault.action in ("watch", "pause")
        return self.fault is not None and not is_harmless

    @property
    def ok(self) -> bool:
        """It did what was asked."""
        return self.kind in _OK

    @property
    def answered(self) -> bool:
        return self.ok or self.kind is Kind.NEGATIVE

    @property
    def refused(self) -> bool:
        return self.kind in _REFUSED

    @property
    def broke_down(self) -> bool:
        return self.kind in _BROKE_DOWN

    @property
    def acknowledged(self) -> bool:
        """It may write, and said that it succeeded."""
        return self.ok and self.effect not in ("read", "dry-run")

    @property
    def outcome(self) -> str:
        """How it ended and what it said, in one line for people."""
        said = self.crash or self.error or self.stderr.strip() or self.value
        return f"{self.kind.value}, exit {self.exit_code}" + (f": {show(said)}" if said else "")

    @property
    def state_changes(self) -> tuple[FileChange, ...]:
        return tuple(change for change in self.changes if change.in_state)

    @property
    def effects(self) -> tuple[FileChange, ...]:
        return tuple(change for change in self.changes if change.in_state and change.effective)
