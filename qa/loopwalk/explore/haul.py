"""What an exploration has found. Each finding is on disk from the moment it is met."""

import threading
from collections.abc import Sequence
from pathlib import Path

import attrs

from loopwalk.judge.judge import EXPECTATION, Judge
from loopwalk.judge.repro import repro_of
from loopwalk.model.finding import Finding
from loopwalk.model.step import ScenarioFile
from loopwalk.model.trace import StepRecord
from loopwalk.scenario.write import scenario_text
from loopwalk.storage import write_atomic


@attrs.frozen
class Catch:
    finding: Finding
    history: tuple[StepRecord, ...]  # ending with the finding's step
    path: Path | None = None

    @property
    def repro(self) -> ScenarioFile:
        return repro_of(self.finding, self.history)

    @property
    def name(self) -> str:
        return f"{self.finding.oracle}-{self.finding.group}"


class Haul:
    def __init__(self, judge: Judge, folder: Path | None) -> None:
        self._judge, self._folder = judge, folder
        self._lock = threading.Lock()
        self.judgement = judge.blank()
        self.catches: dict[str, Catch] = {}  # one for each group
        self.curve: dict[str, int] = {}

    @property
    def violations(self) -> list[Catch]:
        return [catch for catch in list(self.catches.values()) if catch.finding.fails]

    def judge(self, history: Sequence[StepRecord], count: int, calls: int) -> None:
        """Judge the last `count` steps. A group that was met before is only counted."""
        with self._lock:
            for finding in self._judge.latest(history, count, self.judgement):
                # Scripts are walked with no probes here, so what they provoke on purpose may not show.
                scripted = finding.provoked or finding.oracle == EXPECTATION
                if finding.group not in self.catches and not scripted:
                    self.curve[finding.group] = calls
                    self.keep(Catch(finding, tuple(history[: finding.step + 1])))

    def keep(self, catch: Catch) -> None:
        if self._folder:
            text, suffix = scenario_text(catch.repro)
            path = self._folder / f"{catch.name}{suffix}"
            write_atomic(path, text)
            catch = attrs.evolve(catch, path=path)
        self.catches[catch.finding.group] = catch
