"""What an exploration has found. Each finding is on disk from the moment it is confirmed."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import attrs

from loopwalk.judge.judge import Judge
from loopwalk.judge.repro import repro_of
from loopwalk.model.finding import Case, Finding
from loopwalk.model.result import Kind, RunResult
from loopwalk.model.step import ScenarioFile, Step
from loopwalk.model.trace import StepRecord
from loopwalk.runner.events import FindingMet, Listener, ignore
from loopwalk.scenario.write import scenario_text
from loopwalk.storage import write_atomic

_LINES_OF_A_STEP = 4
_MOST_REFUTED = 3

Met = tuple[Case, bool]  # a case, and whether it fails the run


def lines_of(step: Step) -> int:
    """Roughly, in a repro."""
    return _LINES_OF_A_STEP + (step.text or "").count("\n")


@attrs.frozen(slots=False)
class Counterexample:
    finding: Finding
    history: tuple[StepRecord, ...]  # ending with the finding's step
    path: Path | None = None
    number: int = 1  # among the cases of its group

    @property
    def repro(self) -> ScenarioFile:
        return repro_of(self.finding, self.history)

    @cached_property
    def lines(self) -> int:
        """Roughly, in its repro."""
        return sum(lines_of(record.step) for record in self.history if record.needed_later)

    @property
    def results(self) -> list[RunResult]:
        """About the calls that a walk of its repro makes."""
        *earlier, last = self.history
        return [
            *(call for record in earlier if record.needed_later for call in record.calls),
            *last.calls,
            *(probe.result for probe in last.probes),
        ]

    @property
    def is_costly(self) -> bool:
        """Each try of it takes many calls, or real ones."""
        return self.finding.exact or self.finding.intermittent

    @property
    def hangs(self) -> bool:
        last = self.history[-1]
        return any(
            call.kind is Kind.TIMEOUT for call in (*last.calls, *(probe.result for probe in last.probes))
        )

    @property
    def name(self) -> str:
        return f"{self.finding.oracle}-{self.finding.group}" + (f"-{self.number}" if self.number > 1 else "")


class FindingStore:
    def __init__(
        self,
        judge: Judge,
        folder: Path | None,
        confirm: Callable[[Counterexample], Counterexample | None] = lambda example: example,
        listen: Listener = ignore,
    ) -> None:
        """Nothing is kept or told but what `confirm` gives back."""
        self._judge, self._folder, self._confirm, self._listen = judge, folder, confirm, listen
        self._lock = threading.Lock()
        self.judgement = judge.blank()
        self.examples: dict[str, Counterexample] = {}  # one for each group
        # A held entry covers only some commands and inputs of its group, so each further case is reported.
        self.further: dict[str, Counterexample] = {}  # by name
        self.pending: dict[Met, tuple[Counterexample, int]] = {}  # each with the calls made when it was met
        self.refuted: dict[Case, list[Finding]] = {}
        self.curve: dict[str, int] = {}
        self._cases: dict[str, list[Met]] = {}
        self._kept = Counter[str]()

    @property
    def violations(self) -> list[Counterexample]:
        return [example for example in list(self.examples.values()) if example.finding.fails]

    def judge(self, history: Sequence[StepRecord], count: int, calls: int) -> list[Finding]:
        """Judge the last `count` steps. A case that was met before is only counted."""
        met = []
        with self._lock:
            findings = self._judge.latest(history, count, self.judgement)
            for finding in findings:
                # Scripts are walked with no probes here, so what they provoke on purpose may not show.
                if not finding.provoked and not finding.scripted and self._is_new(finding):
                    met.append(key := (finding.case, finding.fails))
                    self._cases[finding.group].append(key)
                    self.pending[key] = (
                        Counterexample(finding, tuple(history[: finding.step + 1])),
                        calls,
                    )
        for key in met:
            self.settle(key)
        return findings

    def _is_new(self, finding: Finding) -> bool:
        cases = self._cases.setdefault(finding.group, [])
        # One group may have smells and violations, and a smell must not stand for a violation.
        is_known = any(fails and case.includes(finding.case) for case, fails in cases)
        return not cases or (finding.fails and not is_known)

    def settle(self, key: Met) -> None:
        """It stays pending if the budget ends meanwhile."""
        (met, calls), (case, _) = self.pending[key], key
        group = case.group
        example = self._confirm(attrs.evolve(met, number=self._kept[group] + 1))
        with self._lock:
            if example is None:
                self.refuted.setdefault(case, []).append(met.finding)
                if len(self.refuted[case]) < _MOST_REFUTED:  # another walk may show it better
                    self._cases[group].remove(key)
            else:
                self.refuted.pop(case, None)
                if example.finding.fails and self._has_only_a_smell(group):
                    self._kept[group] = 0
                self._kept[group] += 1
                self.curve.setdefault(group, calls)
                self.keep(attrs.evolve(example, number=self._kept[group]))
                self._listen(FindingMet(example.finding))
            del self.pending[key]

    def _has_only_a_smell(self, group: str) -> bool:
        return self._kept[group] == 1 and not self.examples[group].finding.fails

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
