"""What an exploration has found. Each finding is on disk from the moment it is met."""

import threading
from collections.abc import Sequence
from pathlib import Path

import attrs

from loopwalk.judge.judge import Judge
from loopwalk.judge.repro import repro_of
from loopwalk.model.finding import Case, Finding
from loopwalk.model.step import ScenarioFile
from loopwalk.model.trace import StepRecord
from loopwalk.scenario.write import scenario_text
from loopwalk.storage import write_atomic


@attrs.frozen
class Counterexample:
    finding: Finding
    history: tuple[StepRecord, ...]  # ending with the finding's step
    path: Path | None = None
    number: int = 1  # among the cases of its group

    @property
    def repro(self) -> ScenarioFile:
        return repro_of(self.finding, self.history)

    @property
    def name(self) -> str:
        return f"{self.finding.oracle}-{self.finding.group}" + (f"-{self.number}" if self.number > 1 else "")


class FindingStore:
    def __init__(self, judge: Judge, folder: Path | None) -> None:
        self._judge, self._folder = judge, folder
        self._lock = threading.Lock()
        self.judgement = judge.blank()
        self.examples: dict[str, Counterexample] = {}  # one for each group
        # A held entry covers only some commands and inputs of its group, so each further case is reported.
        self.further: dict[str, Counterexample] = {}  # by name
        self.curve: dict[str, int] = {}
        self._cases: dict[str, list[Case]] = {}

    @property
    def violations(self) -> list[Counterexample]:
        return [example for example in list(self.examples.values()) if example.finding.fails]

    def judge(self, history: Sequence[StepRecord], count: int, calls: int) -> None:
        """Judge the last `count` steps. A case that was met before is only counted."""
        with self._lock:
            for finding in self._judge.latest(history, count, self.judgement):
                # Scripts are walked with no probes here, so what they provoke on purpose may not show.
                if not finding.provoked and not finding.scripted:
                    self._add(finding, history, calls)

    def _add(self, finding: Finding, history: Sequence[StepRecord], calls: int) -> None:
        cases = self._cases.setdefault(finding.group, [])
        if cases and (not finding.fails or any(case.includes(finding.case) for case in cases)):
            return
        example = Counterexample(finding, tuple(history[: finding.step + 1]), number=len(cases) + 1)
        cases.append(finding.case)
        self.curve.setdefault(finding.group, calls)
        self.keep(example)

    def keep(self, example: Counterexample) -> None:
        if self._folder:
            text, suffix = scenario_text(example.repro)
            path = self._folder / ("cases" if example.number > 1 else "") / f"{example.name}{suffix}"
            write_atomic(path, text)
            example = attrs.evolve(example, path=path)
        if example.number > 1:
            self.further[example.name] = example
        else:
            self.examples[example.finding.group] = example
