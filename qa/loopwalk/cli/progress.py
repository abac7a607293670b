"""Live progress on stderr: one moving line at a terminal, and plain lines anywhere else."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

import click

from loopwalk.runner.events import Busy, Event, Listener, Notice, RunStarted, ScenarioEnded, StepTaken
from loopwalk.text import counted, one_line

if TYPE_CHECKING:
    from rich.status import Status

_SILENT_SECONDS = 60  # some CI services end a job that prints nothing for a while


@contextmanager
def progress() -> Iterator[Listener]:
    if not sys.stderr.isatty():
        yield _Progress(None)
        return
    from rich.console import Console

    with Console(stderr=True).status("Starting") as status:
        yield _Progress(status)


class _Progress:
    def __init__(self, status: "Status | None") -> None:
        self._status = status
        self._steps = self._taken = 0
        self._last_said = monotonic()
        self._lock = threading.Lock()

    def __call__(self, event: Event) -> None:
        with self._lock:
            match event:
                case Notice():
                    self._say(event.text)
                case RunStarted():
                    self._steps, self._taken = event.steps, 0
                case StepTaken():
                    self._taken += 1
                    place = " ".join(filter(None, (event.scenario, event.record.at)))
                    self._show(
                        f"step {self._taken:,}/{self._steps:,} · {counted(event.calls, 'call')} · {place}"
                    )
                case Busy():
                    self._show(f"{counted(event.calls, 'call')} · {event.what}")
                case ScenarioEnded(trace) if trace.steps:
                    how = "reused" if trace.reused else "walked"
                    self._say(f"{how} {trace.name}: {counted(len(trace.steps), 'step')}")

    def _say(self, text: str) -> None:
        self._last_said = monotonic()
        if self._status:
            self._status.console.print(
                one_line(text, 400), markup=False, highlight=False, emoji=False, style="dim"
            )
        else:
            click.echo(one_line(text, 400), err=True)

    def _show(self, text: str) -> None:
        if self._status:
            from rich.text import Text

            self._status.update(Text(one_line(text, self._status.console.width - 3)))
        elif monotonic() - self._last_said >= _SILENT_SECONDS:
            self._say(text)
