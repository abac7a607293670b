"""Which recorded scenarios may stand in for a new walk, and when a new walk shows that none may."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from string import Template
from typing import Any

from loopwalk.documents.convert import ShapeError, structure, unstructure
from loopwalk.model.masks import Masker
from loopwalk.model.result import WORKSPACE, Kind, RunResult
from loopwalk.model.trace import StepRecord, Trace
from loopwalk.runner.bench import Bench
from loopwalk.runner.cache import ResultCache
from loopwalk.runner.named_files import paths_in, programs_in
from loopwalk.scenario.plan import Scenario
from loopwalk.target.digest import digest_of


class RecordedSteps:
    """`variant` is whatever besides the scenario decides its branches."""

    def __init__(self, bench: Bench, cache: ResultCache) -> None:
        self._bench, self._cache = bench, cache
        self._masker = Masker.of(bench.engine.spec)
        self.contradicted = False

    def get(self, scenario: Scenario, variant: object) -> tuple[StepRecord, ...] | None:
        return self._valid(self._cache.get(_key(scenario), variant))

    def put(self, scenario: Scenario, variant: object, records: Sequence[StepRecord]) -> None:
        paths = sorted(set(self._named_by_exec(records)))
        # A folder may be as large as the disk, so nothing is kept of a step that names one.
        if all(map(self._is_repeatable, records)) and not any(map(os.path.isdir, paths)):
            files = {path: digest_of([Path(path)]) for path in paths}
            if None not in files.values():
                self._cache.put(
                    {"steps": list(map(unstructure, records)), "files": files}, _key(scenario), variant
                )

    def check(self, scenario: Scenario, variant: object, fresh: Sequence[StepRecord]) -> None:
        """If the engine now does otherwise, it changed in a way that no key covers, and no result holds."""
        if any(record.fault for record in fresh):
            return
        exact = self._cache.get(_key(scenario), variant)
        for entry in self._cache.variants(_key(scenario)):
            known, with_branches = self._valid(entry), entry == exact
            if known and self._outcome(known, with_branches) != self._outcome(fresh, with_branches):
                self._cache.clear()
                self.contradicted = True
                return

    def fits(self, known: Sequence[StepRecord], fresh: Sequence[StepRecord]) -> bool:
        """Whether branches from the fresh steps, which have no probes yet, can join the known ones."""

        def gist(record: StepRecord) -> object:
            return record.step, record.captured, list(map(self._answer, record.results))

        return list(map(gist, known)) == list(map(gist, fresh))

    def _is_repeatable(self, record: StepRecord) -> bool:
        """A fault or a timeout may be the machine's doing, and a race may hit the next time."""
        deterministic = self._bench.plugins.schedule.is_deterministic(record.step.probes or ())
        return deterministic and record.step.parallel is None and _ended_well(record)

    def _valid(self, entry: Any) -> tuple[StepRecord, ...] | None:
        with suppress(ShapeError, LookupError, TypeError, AttributeError):
            if all(digest_of([Path(path)]) == digest for path, digest in entry["files"].items()):
                return structure(entry["steps"], tuple[StepRecord, ...])
        return None

    def _outcome(self, records: Sequence[StepRecord], with_branches: bool) -> object:
        findings = self._bench.judge.traces([Trace("", tuple(records))]).findings
        steady = (
            found for found in findings if not found.intermittent and (with_branches or not found.branch)
        )
        answers = [self._answer(result) for record in records for result in record.results]
        return answers, {(finding.step, finding.fingerprint) for finding in steady}

    def _answer(self, result: RunResult) -> object:
        return result.kind, result.exit_code, self._masker.for_command(result.command).value(result.value)

    def _named_by_exec(self, records: Sequence[StepRecord]) -> Iterator[str]:
        """Absolute paths. A relative one is in the workspace, where a step may have written a script."""
        if not any(record.step.exec for record in records):
            return
        for record in records:
            environment = self._bench.engine.environment(WORKSPACE) | record.step.env
            yield from programs_in(Template(record.step.text or "").safe_substitute(environment))
            for word in record.step.exec or ():
                yield from paths_in(Template(word).safe_substitute(environment))
            if record.step.exec and (
                program := shutil.which(record.step.exec[0], path=record.step.env.get("PATH", ""))
            ):
                yield from paths_in(program)


def _key(scenario: Scenario) -> object:
    return scenario.steps, scenario.file.vars


def _ended_well(record: StepRecord) -> bool:
    calls = (*record.results, *(probe.result for probe in record.probes))
    inner = (step for branch in record.branches for step in branch.steps)
    return (
        not record.fault
        and all(call.kind is not Kind.TIMEOUT for call in calls)
        and all(map(_ended_well, inner))
    )
