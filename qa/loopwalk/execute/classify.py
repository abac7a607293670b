"""The one place where an engine's bytes become a RunResult."""

import signal
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from loopwalk.compare.leaked_tokens import leaked_tokens
from loopwalk.documents.strict_json import strict_json
from loopwalk.execute.crash_patterns import RuntimeFailure, runtime_errors
from loopwalk.execute.outputs import PARSERS, without_escapes
from loopwalk.model.commands import Envelope
from loopwalk.model.comparisons import general_path, leaves
from loopwalk.model.filters import ABSENT, as_text
from loopwalk.model.invocation import Invocation
from loopwalk.model.result import Junk, Kind, RunResult
from loopwalk.model.selectors import regex, select
from loopwalk.model.target import TargetSpec
from loopwalk.process import Ended
from loopwalk.process.containment import Blocked
from loopwalk.process.points import Observed
from loopwalk.target.grammar import Match

MAX_OUTPUT_BYTES = 16 * 2**20
_SHOWN_CHARS = 4000
_FAULT_SIGNALS = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGTRAP)

Roots = dict[str, Any]  # what selectors start from
ReadFile = Callable[[str], bytes | None]


class Printed(NamedTuple):
    call: Invocation
    ended: Ended
    stdout: bytes
    stderr: bytes
    blocked: tuple[Blocked, ...] = ()
    observed: Observed | None = None


def classify(
    spec: TargetSpec, match: Match, printed: Printed, read_file: ReadFile = lambda _: None
) -> tuple[RunResult, Roots]:
    """`read_file` gives the file that a pointer names."""
    answer = _Answer(spec, match, printed, read_file)
    kind = answer.kind()
    roots = answer.roots | {"kind": kind.value}
    command, succeeded = match.command, kind in (Kind.JSON, Kind.PROSE, Kind.EMPTY)
    answered, applies = succeeded or kind is Kind.NEGATIVE, succeeded and not match.reshaped
    minted = select(command.mints, roots, match.args) if applies and command.mints else None
    if isinstance(command.changed, bool):
        claims_change = succeeded and command.changed
    else:
        claims_change = applies and answer.holds(command.changed)
    result = RunResult(
        printed.call.argv,
        kind,
        printed.ended.code,
        command=match.name,
        declared=match.declared,
        args=match.args,
        effect=match.effect,
        output="fields" if command.fields and not match.reshaped else match.output,
        value=answer.value,
        error=answer.error,
        claims_change=claims_change,
        minted="" if minted is ABSENT or minted is None else as_text(minted),
        envelope_promised=kind is Kind.UNSTRUCTURED_ERROR and answer.envelope_promised(),
        malformed=answer.malformed if succeeded or printed.ended.overflowed else "",
        crash=answer.crash,
        crash_site=answer.crash_site,
        warnings=answer.warnings() if answered else (),
        junk=answer.junk() if answered else (),
        left_running=printed.ended.left_running,
        stdout="" if answer.is_json or answer.value == answer.stdout else _cut(answer.stdout),
        stderr=_cut(answer.stderr),
        seconds=round(printed.ended.seconds, 4),
        env=dict(printed.call.env),
        stdin=printed.call.stdin,
        cwd=printed.call.cwd,
        fault=printed.call.fault,
    )
    return result, roots


class _Answer:
    def __init__(self, spec: TargetSpec, match: Match, printed: Printed, read_file: ReadFile) -> None:
        self._spec, self._match, self._printed = spec, match, printed
        self.malformed = self.crash = self.crash_site = ""
        self.is_json = False
        self.stderr = without_escapes(printed.stderr.decode("utf-8", "replace"))
        self.stdout = self._decoded(self._followed(printed.stdout, read_file))
        self.value = self._parsed()
        self.error = self._envelope(spec.errors.envelope) if spec.errors.envelope else None

    @property
    def roots(self) -> Roots:
        error = ABSENT if self.error is None else self.error
        return {
            "$": self.value if self.is_json or self.value is not None else error,
            "error": error,
            "stdout": self.stdout,
            "stderr": self.stderr,
            "text": self.stdout + self.stderr,
            "exit": self._printed.ended.code,
        }

    def holds(self, selector: str) -> bool:
        return bool(select(selector, self.roots, self._match.args))

    def _followed(self, stdout: bytes, read_file: ReadFile) -> bytes:
        pointer = (self._spec.pointer or "").encode()
        if not pointer or not stdout.startswith(pointer):
            return stdout
        content = read_file(stdout.removeprefix(pointer).decode("utf-8", "replace").strip())
        if content is None:
            self.malformed = "it points to a file that is not in the workspace"
        elif len(content) > MAX_OUTPUT_BYTES:
            self.malformed = f"it points to a file of more than {MAX_OUTPUT_BYTES >> 20} MiB"
        else:
            return content
        return stdout

    def _decoded(self, stdout: bytes) -> str:
        try:
            text = stdout.decode("utf-8")
        except UnicodeDecodeError:
            text = stdout.decode("utf-8", "replace")
            if self._match.output in ("json", "jsonl"):
                self.malformed = "it is not UTF-8"
        return without_escapes(text)

    def _parsed(self) -> Any:
        output, fields, text = self._match.output, self._match.command.fields, self.stdout
        if self._printed.ended.overflowed:
            self.malformed = f"it printed more than {MAX_OUTPUT_BYTES >> 20} MiB"
            return None
        try:
            value = PARSERS["json" if output == "auto" else output](text)
            self.is_json = output in ("auto", "json", "jsonl")
        except ValueError as error:
            value = text or None
            if output != "auto":
                self.malformed = self.malformed or (str(error) if text.strip() else "it printed nothing")
        if fields and not self._match.reshaped:
            roots = {"$": value, "stdout": text, "stderr": self.stderr, "text": text + self.stderr}
            found = {name: select(selector, roots, self._match.args) for name, selector in fields.items()}
            return {name: value for name, value in found.items() if value is not ABSENT}
        return value

    def _envelope(self, envelope: Envelope) -> Any:
        text = (self.stdout if envelope.stream == "stdout" else self.stderr).strip()
        # Warnings may come first, so it may start on the last line, or on the last that opens an object.
        for candidate in (text, text.rpartition("\n")[2], text[text.rfind("\n{") + 1 :]):
            with suppress(ValueError):
                found = select(envelope.select, {"$": strict_json(candidate)})
                if isinstance(found, dict) and all(key in found for key in envelope.required):
                    return found
        return None

    def kind(self) -> Kind:
        ended, exits = self._printed.ended, self._match.exits
        code, success = ended.code, exits.success or (0,)
        if ended.timed_out:
            return Kind.TIMEOUT
        if ended.overflowed:
            return Kind.UNEXPECTED_EXIT
        soft = self._soft_error() if code in (*success, *(exits.soft_error or ())) else None
        self.crash, self.crash_site = self._crash(failed=code not in success, soft=soft)
        if self.crash:
            return Kind.CRASH
        if soft is not None:
            self.error = soft
            return Kind.SOFT_ERROR
        markers = self._match.command.negative
        says_no = any(map(self.holds, markers))
        if code in success and not says_no:
            return Kind.JSON if self.is_json else Kind.PROSE if self.stdout.strip() else Kind.EMPTY
        if code in success or (
            code in (exits.negative or ()) and (says_no if markers else self.error is None)
        ):
            return Kind.NEGATIVE
        refusals = (*(exits.error or ()), *(exits.usage or ()), *(exits.busy or ()))
        if code < 0 or (exits.error is not None and code not in refusals):
            return Kind.UNEXPECTED_EXIT
        return Kind.UNSTRUCTURED_ERROR if self.error is None else Kind.STRUCTURED_ERROR

    def _soft_error(self) -> Any:
        found = (select(selector, self.roots, self._match.args) for selector in self._spec.errors.soft)
        return next(filter(None, found), None)

    def _crash(self, *, failed: bool, soft: Any) -> RuntimeFailure:
        if -self._printed.ended.code in _FAULT_SIGNALS:
            return RuntimeFailure(f"died of {signal.Signals(-self._printed.ended.code).name}", "")
        # An answer may quote a user's notes on a stack trace, so only what reports a failure is searched.
        reports = [value for _, value in leaves([self.error, soft]) if isinstance(value, str)]
        text = "\n".join([*reports, self.stderr, self.stdout if failed and not self.is_json else ""])
        errors = self._spec.errors
        for found in runtime_errors(text, errors.crash, errors.not_crash) if text.strip() else ():
            if not any(found.message in word for word in self._printed.call.inputs):
                return found
        return RuntimeFailure("", "")

    def envelope_promised(self) -> bool:
        envelope, code = self._spec.errors.envelope, self._printed.ended.code
        return (
            envelope is not None
            and (envelope.always or self._match.output in ("json", "jsonl"))
            and code not in (self._match.exits.usage or ())
            and not any(regex(pattern).search(self.stdout + self.stderr) for pattern in envelope.exempt)
        )

    def warnings(self) -> tuple[str, ...]:
        inside = [
            as_text(found) for marker in self._spec.errors.warnings if (found := select(marker, self.roots))
        ]
        return tuple(line[:300] for line in (*self.stderr.strip().splitlines()[:20], *inside))

    def junk(self) -> tuple[Junk, ...]:
        found = (
            Junk(general_path(path), token)
            for path, value in leaves(self.value)
            if isinstance(value, str)
            for token in leaked_tokens(value)
        )
        return tuple(dict.fromkeys(found))


def _cut(text: str) -> str:
    half = _SHOWN_CHARS // 2
    return text if len(text) <= _SHOWN_CHARS else f"{text[:half]}\n[...]\n{text[-half:]}"
