"""Gathering the Runs of all items, from all workers, into one that is saved, shown and written."""

import json
from collections.abc import Generator
from pathlib import Path

import attrs
import pytest

from loopwalk.errors import Exit, InputError
from loopwalk.model.finding import Doubt
from loopwalk.model.run import Run
from loopwalk.process.supervisor_client import why_not_contained
from loopwalk.pytest_plugin.keys import CARRIED, LAST_FAILED
from loopwalk.report.deliver import Outputs, add_to_step_summary, renderers
from loopwalk.report.terminal import terminal_text
from loopwalk.store.merge import merged
from loopwalk.store.record import run_from
from loopwalk.store.saved import save_run
from loopwalk.target.blocks import NOT_ASKED_FOR, NOT_AVAILABLE
from loopwalk.target.load import load_target
from loopwalk.text import printable
from loopwalk.triage.baseline import held


class Reporter:
    def __init__(self, config: pytest.Config, path: Path, target: str, *, contain: bool) -> None:
        self._path, self._target, self._contain = path, target, contain
        self._baseline = not config.getoption("--loopwalk-no-baseline")
        self._outputs = _outputs(config)
        self._parts: dict[str, str] = {}  # by node id; if an item is run again, its last run counts
        self._failed: set[str] = set()
        self._others_failed = False
        self._notes: list[str] = []
        self._run: Run | None = None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        """Here and not where the engine is opened, since that may be a worker, which has no terminal."""
        config = session.config
        terminal = config.pluginmanager.get_plugin("terminalreporter")
        if terminal and not config.getoption("collectonly") and (notice := self._notice()):
            terminal.write_line(f"loopwalk: {notice}", yellow=True)
            terminal.flush()
        return (yield)

    def _notice(self) -> str:
        try:
            target = load_target(self._target)
            spec = target.spec_for(target.asked_release or target.everything.engine.release)
        except InputError:  # collecting it has said why
            return ""
        if spec.contain and self._contain and (why := why_not_contained(network=spec.network)):
            return NOT_AVAILABLE.format(why)
        return NOT_ASKED_FOR if spec.contain is None else ""

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if carried := vars(report).pop(CARRIED, None):
            self._parts[report.nodeid] = carried
        elif report.failed and Path(report.nodeid.partition("::")[0]).name == self._path.name:
            self._failed.add(report.nodeid)
        elif report.failed:
            self._others_failed = True

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not self._parts:
            if self._outputs.paths and not session.config.getoption("collectonly"):
                self._notes.append("no scenario was walked, so there is no report. `-m qa` selects the lane.")
            return
        try:
            self._run = run = save_run(self._whole(session), self._path.parent, self._notes.append)
            made = renderers(run)
            add_to_step_summary(made["markdown"], self._notes.append)
            status = run.status.once_delivered(self._outputs.write(made, self._notes.append))
        except InputError as error:
            self._notes += error.errors
            status = Exit.INCONCLUSIVE
        # The item of an exploration that tested nothing fails, but that is no violation.
        only_untested = (
            self._run and self._run.exploration and self._run.exploration.untested and len(self._failed) == 1
        )
        if session.exitstatus == pytest.ExitCode.TESTS_FAILED and only_untested and not self._others_failed:
            session.exitstatus = int(status)
        if session.exitstatus == pytest.ExitCode.OK and status is not Exit.PASSED:
            session.exitstatus = int(status)

    def pytest_unconfigure(self, config: pytest.Config) -> None:
        """A lane can be inconclusive while each of its items passes. --lf must then run them again."""
        cache = getattr(config, "cache", None)
        if cache and self._run and self._run.status is Exit.INCONCLUSIVE and not self._failed:
            cache.set(LAST_FAILED, cache.get(LAST_FAILED, {}) | dict.fromkeys(self._parts, True))

    def _whole(self, session: pytest.Session) -> Run:
        parts = {name: run_from(json.loads(text), Path(name)) for name, text in sorted(self._parts.items())}
        names = sorted(parts, key=lambda name: parts[name].mode == "explore")
        run = merged([parts[name] for name in names], names)
        # A worker may have died, and a report that left its scenario out in silence would read as a pass.
        lost = (
            Doubt("", 0, f"{name} failed before it gave a result", blocking=True)
            for name in sorted(self._failed - parts.keys())
        )
        stopped = session.exitstatus == pytest.ExitCode.INTERRUPTED or bool(session.shouldfail)
        run = attrs.evolve(run, doubts=(*run.doubts, *lost), interrupted=stopped and not run.failed)
        return held(run, load_target(self._target)) if self._baseline else run

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._run or self._notes:
            terminalreporter.section("loopwalk")
        if self._run:
            writer = terminalreporter.config.get_terminal_writer()
            terminalreporter.write(terminal_text(self._run, width=writer.fullwidth, color=writer.hasmarkup))
        for note in self._notes:
            terminalreporter.line(printable(f"warning: {note}"), yellow=True)


def _outputs(config: pytest.Config) -> Outputs:
    given = {field.name: config.getoption(f"--loopwalk-{field.name}") for field in attrs.fields(Outputs)}
    if name := next((name for name, path in given.items() if path == "-"), None):
        raise InputError(f"--loopwalk-{name}: pytest prints there itself. Name a file.")
    try:
        return Outputs(**{name: config.invocation_params.dir / path for name, path in given.items() if path})
    except InputError as error:
        raise InputError(*(problem.replace("--", "--loopwalk-", 1) for problem in error.errors)) from None
