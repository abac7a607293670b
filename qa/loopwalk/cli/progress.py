"""Live progress on stderr: one moving line at a terminal, and plain lines anywhere else."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

import click

from loopwalk.model.finding import Severity
from loopwalk.runner.events import Busy, Event, FindingMet, Notice, RunStarted, ScenarioEnded, StepTaken
from loopwalk.text import counted, one_line
from loopwalk.triage.entries import load_baseline

if TYPE_CHECKING:
    from rich.status import Status

    from loopwalk.target.engine import Engine

_SILENT_SECONDS = 60  # some CI services end a job that prints nothing for a while


@contextmanager
def progress() -> Iterator["_Progress"]:
    if not sys.stderr.isatty():
        yield _Progress(None)
        return
    from rich.console import Console

    with Console(stderr=True).status("Starting") as status:
        yield _Progress(status)


class _Progress:
    def __init__(self, status: "Status | None") -> None:
        self._status = status
        self._steps = self._taken = self._passed = 0
        self._last_said = monotonic()
        self._lock = threading.Lock()
        self._held: set[str] = set()
        self._told: set[tuple[str, str]] = set()

    def know_held(self, engine: "Engine") -> None:
        """Whether an entry covers a finding is settled at the end, but its group can be told at once."""
        entries = load_baseline(engine.target).in_force(engine.release)
        self._held.update(entry.group for entry in entries.values())

    def __call__(self, event: Event) -> None:
        with self._lock:
            match event:
                case Notice():
                    self._say(event.text)
                case RunStarted():
                    self._steps, self._taken, self._passed = event.steps, 0, 0
                case StepTaken():
                    self._taken, self._passed = self._taken + 1, self._passed + event.planned
                    done = min(self._passed / max(self._steps, 1), 1)
                    place = " ".join(filter(None, (event.scenario, event.record.at)))
                    self._show(
                        f"step {self._taken:,} · {done:.0%} · {counted(event.calls, 'call')} · {place}"
                    )
                case Busy():
                    self._show(f"{counted(event.calls, 'call')} · {event.what}")
                case FindingMet():
                    self._tell(event)
                case ScenarioEnded(trace) if trace.steps:
                    how = "reused" if trace.reused else "walked"
                    self._say(f"{how} {trace.name}: {counted(len(trace.steps), 'step')}")

    def _tell(self, met: FindingMet) -> None:
        """One line for each group."""
        finding = met.finding
        if finding.provoked or (met.build, finding.group) in self._told:
            return
        self._told.add((met.build, finding.group))
        if self._held.intersection(finding.ids):
            what, style = "like a held finding", "dim"
        elif finding.severity is Severity.SMELL:
            what, style = "smell", "dim"
        else:
            what, style = "possible violation", "yellow"
        build = f" in the {met.build} release" if met.build else ""
        details = "; ".join(filter(None, (finding.oracle, met.place)))
        self._say(f"{what}{build}: {one_line(finding.title)} ({details})", style)

    def _say(self, text: str, style: str = "dim") -> None:
        self._last_said = monotonic()
        if self._status:
            self._status.console.print(
                one_line(text, 400), markup=False, highlight=False, emoji=False, style=style
            )
        else:
            click.echo(one_line(text, 400), err=True)

    def _show(self, text: str) -> None:
        if self._status:
            from rich.text import Text

            self._status.update(Text(one_line(text, self._status.console.width - 3)))
        elif monotonic() - self._last_said >= _SILENT_SECONDS:
            self._say(text)
