"""Masking a build's own paths and the line numbers of its stack traces, since neither is behaviour."""

import os
import re
from typing import Any

import attrs

from loopwalk.model.result import ENGINE, Kind, RunResult
from loopwalk.model.run import Run

_IN_A_STACK = re.compile(r'File "[^"\n]*", line \d+|[^\s("]+\.\w+:\d+(?::\d+)?')
_A_STACK = re.compile(r"^(?:Traceback |goroutine |\s+at )| panicked at ", re.MULTILINE)
_ELSEWHERE = re.compile(r"""(?<![\w/.@])/(?!@workspace)[^\s'":]+/[^\s'":]*""")


class BuildPaths:
    def __init__(self, run: Run) -> None:
        stamp, spec = run.provenance.engine, run.declarations
        own = [
            word.replace("{target}", stamp.location) for word in spec.command if word.startswith("{target}/")
        ]
        files = [stamp.path] if stamp.path else own[:1]
        names = {path: ENGINE for file in files for path in (file, os.path.normpath(file))}
        names |= {os.path.dirname(file) + "/": f"{ENGINE}/" for file in list(names) if file.count("/") > 2}
        names |= {os.path.basename(file): ENGINE for file in files if os.path.splitext(file)[1]}
        self._names = names
        longest_first = sorted(names, key=len, reverse=True)
        self._pattern = re.compile(rf"(?<![\w/.-])(?:{'|'.join(map(re.escape, longest_first)) or '(?!)'})")

    def without(self, result: RunResult) -> RunResult:
        changes = tuple(
            attrs.evolve(change, edits=tuple(map(self._masked, change.edits))) for change in result.changes
        )
        if result.kind is Kind.CRASH:  # all else that it printed is the stack
            message = _ELSEWHERE.sub("…", _IN_A_STACK.sub("…", self._masked(result.crash)))
            return attrs.evolve(
                result, crash=message, stderr=message, value=None, error=None, changes=changes
            )
        stderr = _IN_A_STACK.sub("…", result.stderr) if _A_STACK.search(result.stderr) else result.stderr
        value, error = self._masked(result.value), self._masked(result.error)
        return attrs.evolve(result, stderr=self._masked(stderr), value=value, error=error, changes=changes)

    def _masked(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._masked(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(self._masked, value))
        return (
            self._pattern.sub(lambda found: self._names[found[0]], value) if isinstance(value, str) else value
        )
