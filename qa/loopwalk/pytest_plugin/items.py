"""The lane's test items: one for each scenario, with a subtest for each step that does not fail."""

from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest

from loopwalk.errors import InputError, LoopwalkError
from loopwalk.model.finding import Doubt, Finding, Severity
from loopwalk.model.run import Group, Run
from loopwalk.process import interruptible
from loopwalk.pytest_plugin.keys import CARRIED, MARK
from loopwalk.pytest_plugin.walker import Walker
from loopwalk.report import words
from loopwalk.report.words import by_step
from loopwalk.runner.settings import RunSettings
from loopwalk.scenario.find import find_scenarios
from loopwalk.store.record import as_json
from loopwalk.target.load import load_target
from loopwalk.text import counted, one_line, printable

_WALKER = pytest.StashKey[Walker | None]()  # None once it has failed to open


class Lane(pytest.File):
    """The settings file, as pytest sees it. Collecting it reads the target and starts nothing."""

    def __init__(self, *, settings: RunSettings, **others: Any) -> None:
        super().__init__(**others)
        self.settings = settings
        if not self.config.pluginmanager.is_registered(_CARRIER):
            self.config.pluginmanager.register(_CARRIER, "loopwalk-carrier")

    def collect(self) -> Iterator["LaneItem"]:
        root, settings = self.path.parent, self.settings
        references = [str(root / name) if (root / name).is_file() else name for name in settings.scenarios]
        try:
            target = load_target(settings.target or ".")
            paths = find_scenarios(target, references)
            if not paths and not settings.explore_calls:
                raise InputError(f"{target.folder} has no scenario. Add one, or set `explore_calls`.")
        except InputError as error:
            raise self.CollectError(printable(str(error))) from None
        for path in paths:
            yield LaneItem.from_parent(self, name=path.stem, settings=settings, scenario=path)
        if settings.explore_calls:
            name = "explore-generated" if any(path.stem == "explore" for path in paths) else "explore"
            yield LaneItem.from_parent(self, name=name, settings=settings, scenario=None)


class LaneItem(pytest.Function):
    """A scenario, or with none, the exploration."""

    def __init__(self, *, settings: RunSettings, scenario: Path | None, **others: Any) -> None:
        self.settings, self.scenario = settings, scenario
        self.outcome: Run | None = None
        super().__init__(callobj=lambda subtests: self._check(subtests), **others)
        self.add_marker(MARK)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def _check(self, subtests: pytest.Subtests) -> None:
        self.outcome = run = self._run()
        if run.interrupted:
            raise KeyboardInterrupt
        if reason := next((trace.not_run for trace in run.traces if trace.not_run), ""):
            pytest.skip(one_line(reason))
        failures = []
        for label, findings, doubts in _steps(run) if self.scenario else _groups(run):
            name = one_line(label, 80)
            # pytest counts a failed subtest as one more failed test, in its last line, --junitxml and
            # --maxfail. So a failing step goes into the item's own failure, under pytest's word for it.
            if errors := _errors(run, findings, doubts):
                failures.append(f"SUBFAILED[{name}]\n{errors}")
                continue
            with subtests.test(name):
                if held := next(filter(words.is_held_violation, findings), None):
                    pytest.xfail(one_line(f"{held.title}: {held.reason}"))
        untested = run.exploration and run.exploration.untested
        if failures or run.failed or untested or any(doubt.blocking for doubt in run.doubts):
            pytest.fail(printable("\n\n".join([words.verdict_detail(run), *failures])), pytrace=False)
        if known := {finding.group for finding in run.findings if words.is_held_violation(finding)}:
            pytest.xfail(counted(len(known), "held violation"))

    def _run(self) -> Run:
        try:
            with interruptible():
                walker = self._walker()
                return walker.walk(self.scenario) if self.scenario else walker.explore()
        except LoopwalkError as error:
            message = printable(str(error))
        pytest.fail(message, pytrace=False)

    def _walker(self) -> Walker:
        stash = self.config.stash
        if _WALKER not in stash:
            stash[_WALKER] = None
            items = (item for item in self.session.items if isinstance(item, LaneItem))
            selected = list(dict.fromkeys(item.scenario for item in items if item.scenario))
            stash[_WALKER] = Walker(self.config, self.settings, selected)
        if (walker := stash[_WALKER]) is None:
            pytest.fail("the lane could not start; its first failure says why", pytrace=False)
        return walker


class _Carrier:
    """Attaches an item's Run to its last report, since a remote worker sends back only reports."""

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.when == "teardown" and isinstance(item, LaneItem) and item.outcome:
            setattr(report, CARRIED, as_json(item.outcome))
            item.outcome = None
        return report


_CARRIER = _Carrier()

Part = tuple[str, Sequence[Finding], Sequence[Doubt]]  # one step, or one group of an exploration


def _steps(run: Run) -> Iterator[Part]:
    [trace] = run.traces
    findings, doubts = by_step(run.findings), by_step(run.doubts)
    for index, record in enumerate(trace.steps):
        label = f"{index + 1} {record.step.name or words.step_label(record)}"
        yield label, findings[trace.name, index], doubts[trace.name, index]


def _groups(run: Run) -> Iterator[Part]:
    """Generated steps are too many to list, and have no names that last."""
    for group in run.groups:
        if group.example.severity is Severity.VIOLATION:
            yield group.example.title, [group.example], ()
    if blocking := [doubt for doubt in run.doubts if doubt.blocking]:
        yield "inconclusive checks", (), blocking


def _errors(run: Run, findings: Sequence[Finding], doubts: Sequence[Doubt]) -> str:
    failed = {finding.group: finding for finding in reversed(findings) if finding.fails}
    errors = [_described(run, finding) for finding in reversed(failed.values())]
    errors += [f"inconclusive: {words.doubt_label(doubt)}" for doubt in doubts if doubt.blocking]
    return "\n\n".join(errors)


def _described(run: Run, finding: Finding) -> str:
    rows = [*words.facts(run, Group((finding,))), ("repro", words.replay_command(finding))]
    return "\n".join(
        [f"{finding.oracle}: {finding.title}", *(f"  {label:8}  {text}" for label, text in rows)]
    )
