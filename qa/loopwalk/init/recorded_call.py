"""One recorded step, usually a call of the tool, with its answer and the files before and after it."""

import json
from functools import cached_property
from typing import Any

import attrs

from loopwalk.errors import HarnessError
from loopwalk.execute.executor import Executor
from loopwalk.execute.outputs import PARSERS
from loopwalk.model.result import Kind, RunResult
from loopwalk.model.step import Step
from loopwalk.state.world import Difference, Entry, World
from loopwalk.walk.driver import Transition, WalkState, advance

_FAILURES = ("error", "fatal")


def plain_text(entry: Entry | None) -> str | None:
    return entry.text if entry and not entry.is_binary else None


@attrs.frozen(eq=False, slots=False)
class RecordedCall:
    transition: Transition

    @classmethod
    def of(cls, executor: Executor, world: World, step: Step) -> "RecordedCall":
        transition = advance(executor, WalkState(world), step)
        if transition.record.fault:
            raise transition.blocked or HarnessError(transition.record.fault)
        return cls(transition)

    @property
    def step(self) -> Step:
        return self.transition.record.step

    @property
    def before(self) -> World:
        return self.transition.before.world

    @property
    def after(self) -> World:
        return self.transition.after.world

    @property
    def argv(self) -> tuple[str, ...]:
        return self.step.run or ()

    @property
    def runs_tool(self) -> bool:
        return self.step.run is not None

    @property
    def result(self) -> RunResult:
        return self.transition.outcomes[0].result

    @property
    def stdout(self) -> str:
        return str(self.transition.outcomes[0].roots["stdout"])

    @property
    def stderr(self) -> str:
        return str(self.transition.outcomes[0].roots["stderr"])

    @cached_property
    def data(self) -> Any:
        """An answer in JSON or JSON lines; otherwise None."""
        if self.result.kind is Kind.JSON and isinstance(self.result.value, dict | list):
            return self.result.value
        try:
            lines = PARSERS["jsonl"](self.stdout)
        except ValueError:
            return None
        if len(lines) == 1 and isinstance(lines[0], dict | list):
            return lines[0]
        return lines if lines and all(isinstance(line, dict) for line in lines) else None

    @cached_property
    def soft_error(self) -> str:
        """A selector that tells this failure from a success, if it exits 0 and yet reports one."""
        if not self.result.ok:
            return ""
        if isinstance(self.data, dict):
            flags = (f"$.{key} | is 'false'" for key in ("ok", "success") if self.data.get(key) is False)
            return "$.error" if self.data.get("error") else next(flags, "")
        for stream in ("stderr", "stdout"):
            word, colon, _ = getattr(self, stream).partition(":")
            if colon and word.lower() in _FAILURES and not self.changes:
                return f"{stream} | match '\\A{word}:.*'"
        return ""

    @property
    def ok(self) -> bool:
        return self.runs_tool and self.result.ok and not self.soft_error

    @cached_property
    def changes(self) -> list[Difference]:
        return list(self.before.differences(self.after))

    @cached_property
    def said(self) -> str:
        """The answer, with no JSON escapes outside ASCII."""
        return self.stdout if self.data is None else json.dumps(self.data, ensure_ascii=False)

    def roots(self, output: str = "auto") -> dict[str, Any]:
        """The roots of selectors, as they would be if the command declared this `output`."""
        roots = dict(self.transition.outcomes[0].roots)
        try:
            return roots if output == "auto" else roots | {"$": PARSERS[output](self.stdout)}
        except ValueError:
            return roots
