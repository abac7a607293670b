"""The state of one `loopwalk triage`: the run that it looks at, and the decisions made so far."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs

from loopwalk.cli.progress import progress
from loopwalk.errors import HarnessError, InputError
from loopwalk.execute.budget import Limits
from loopwalk.model.finding import Finding
from loopwalk.model.labels import engine_label
from loopwalk.model.run import Group, Run
from loopwalk.model.step import ScenarioFile
from loopwalk.report.bug_report import bug_report
from loopwalk.runner.bench import Bench
from loopwalk.runner.events import Listener
from loopwalk.runner.settings import chosen_target
from loopwalk.target.load import Target, load_target
from loopwalk.text import one_line
from loopwalk.triage import decisions
from loopwalk.triage.baseline import held
from loopwalk.triage.decisions import HoldCandidate, HoldPlanner
from loopwalk.triage.entries import load_baseline
from loopwalk.triage.finding_locations import locations_of
from loopwalk.triage.lookup import Occurrence, Runs
from loopwalk.triage.replay import Replay, replay, scenario_of
from loopwalk.triage.resolve import ResolvedRepro, resolve_repro
from loopwalk.triage.shell import export
from loopwalk.triage.shrinking import run_of, shrunk

_SHRINKING = Limits(seconds=120)


def untriaged(run: Run) -> list[Group]:
    return [
        group
        for group in run.groups
        if any(not finding.held and not finding.provoked for finding in group.findings)
    ]


class TriageSession:
    def __init__(
        self, target: str | None, reports: Sequence[Path], say: Callable[[str], None], *, contain: bool = True
    ) -> None:
        self._reference, self._say, self._contain = target, say, contain
        self._given = load_target(target) if target else None
        self._runs = Runs(reports, self._given)
        self._shrunk: dict[str, Path | ScenarioFile] = {}  # by group
        self.decisions: list[dict[str, Any]] = []
        self.suite: Path | None = None  # the folder of the target that was changed

    @cached_property
    def _run(self) -> Run:
        if (run := self._runs.latest()) is None:
            of = f" of {self._reference}" if self._reference else ""
            raise InputError(
                f"there is no run{of} to triage. Make one here with `loopwalk run`, or give --run FILE."
            )
        return run

    @cached_property
    def _target(self) -> Target:
        return self._target_of(self._run)

    def _target_of(self, run: Run) -> Target:
        return self._given or load_target(run.provenance.engine.location)

    def current(self) -> Run:
        """The run under the baseline as it is now."""
        return held(self._run, self._target)

    def label(self) -> str:
        return f"the run of {one_line(engine_label(self._run))}"

    def errors(self) -> tuple[str, ...]:
        return load_baseline(self._target).errors

    def errors_without_a_run(self) -> tuple[str, ...]:
        try:
            return load_baseline(self._given or load_target(chosen_target(None))).errors
        except InputError:
            return ()

    def candidates_not_held(self) -> list[HoldCandidate]:
        run = self.current()
        return [self.candidate_of(Occurrence(run, group, group.example)) for group in untriaged(run)]

    def candidate_of(self, occurrence: Occurrence) -> HoldCandidate:
        seen = locations_of(occurrence.run, occurrence.group)
        return HoldCandidate(
            self._target_of(occurrence.run),
            occurrence.run,
            occurrence.group,
            occurrence.finding,
            self._shrunk.get(occurrence.group.id, occurrence.repro),
            seen,
        )

    def candidate(self, word: str) -> HoldCandidate:
        """A repro that is given as a file is walked first, to be sure of what it shows."""
        resolved = resolve_repro(word, self._reference, runs=self._runs)
        if resolved.occurrence and not Path(word).is_file():
            return self.candidate_of(resolved.occurrence)
        bench, finding, result, _ = self._shown(word, resolved)
        if (occurrence := resolved.occurrence) and (
            occurrence.finding.group,
            occurrence.run.provenance.engine.release,
        ) == (
            finding.group,
            bench.engine.release,
        ):
            return attrs.evolve(
                self.candidate_of(occurrence), target=bench.engine.target, repro=resolved.repro
            )
        run = run_of(bench, finding, [taken.record for taken in result.transitions])
        return HoldCandidate(bench.engine.target, run, run.groups[0], run.findings[0], resolved.repro)

    def _resolved(self, word: str) -> ResolvedRepro:
        """With the smaller repro, if it was shrunk here."""
        resolved = resolve_repro(word, self._reference, runs=self._runs)
        own = None if Path(word).is_file() else resolved.occurrence
        return (
            attrs.evolve(resolved, repro=self._shrunk.get(own.group.id, resolved.repro)) if own else resolved
        )

    def _bench(self, resolved: ResolvedRepro, listen: Listener) -> Bench:
        build = resolved.build()
        bench = Bench.open(build.target, build.engine, listen, contain=self._contain)
        bench.advise(listen)
        return bench

    def replay(self, word: str) -> Replay:
        resolved = self._resolved(word)
        with progress() as listen:
            return replay(self._bench(resolved, listen), resolved.repro)

    def _shown(
        self, word: str, resolved: ResolvedRepro, *, shrink: bool = False
    ) -> tuple[Bench, Finding, Replay, ResolvedRepro]:
        with progress() as listen:
            bench = self._bench(resolved, listen)
            result = replay(bench, resolved.repro)
            if result.finding is None:
                raise HarnessError(f"{word}: its repro does not show it now ({result.answer}: {result.why}).")
            if shrink and not bench.engine.cannot_contain:
                scenario = scenario_of(bench, resolved.repro)
                small = shrunk(bench, scenario, result.finding.fingerprint, _SHRINKING, listen)
                if small.interrupted:
                    raise KeyboardInterrupt
                if (again := replay(bench, small.example.repro)).finding:
                    return bench, again.finding, again, attrs.evolve(resolved, repro=small.example.repro)
        return bench, result.finding, result, resolved

    def shrink(self, occurrence: Occurrence) -> tuple[Run, Group]:
        """Its smaller walk. A hold or a bug report of its group gets that from now on."""
        name = occurrence.group.id
        before = self._resolved(name)
        bench, finding, result, resolved = self._shown(name, before, shrink=True)
        bench.engine.check_may_generate("shrinking")
        self._shrunk[name] = resolved.repro
        run = run_of(bench, finding, [taken.record for taken in result.transitions])
        return run, run.groups[0]

    def hold(
        self,
        candidates: Sequence[HoldCandidate],
        reason: str | None,
        issue: str | None,
        releases: str | None,
        rest: Sequence[HoldCandidate] = (),
    ) -> None:
        """Nothing is written unless all can be. An entry that the `rest` extend keeps its reason."""
        planner = HoldPlanner()
        plans = [(candidate, planner.plan(candidate, reason, issue, releases)) for candidate in candidates]
        named = {candidate.group.id for candidate in candidates}
        for candidate in rest:
            if candidate.group.id not in named:
                its_reason, its_issue = (None, None) if planner.existing_hold(candidate) else (reason, issue)
                plans.append((candidate, planner.plan(candidate, its_reason, its_issue, releases)))
        for candidate, plan in plans:
            plan.write()
            entry, self.suite = plan.entry, candidate.target.folder
            fields = {
                key: getattr(entry, key)
                for key in ("group", "oracle", "title", "reason", "issue", "releases")
            }
            self.decisions.append(
                {"decision": "hold", **{key: value for key, value in fields.items() if value}}
            )
            self._say(
                f"{'Extended the hold on' if plan.extends else 'Held'} {entry.group} in {_near(plan.path)}"
            )
        if not plans:
            self._say("There is nothing to hold.")

    def prune(self, *, keep_repros: bool = False) -> None:
        stale, self.suite = self.current().stale, self._target.folder
        for path in decisions.keep_repros(self._target, stale) if keep_repros else ():
            self._say(f"Kept {_near(path)} as a scenario.")
        decisions.prune(self._target, stale)
        for entry in stale:
            self.decisions.append({"decision": "prune", "group": entry.group, "title": entry.title})
            self._say(f"Pruned {_near(self._target.folder / entry.file)}: {one_line(entry.title)}")
        if not stale:
            self._say(f"No entry is stale by {self.label()}.")

    def bug_report(self, word: str) -> str:
        """The repro is shrunk first, unless that was done before."""
        resolved = self._resolved(word)
        own = resolved.occurrence
        is_small = own is not None and (own.run.mode == "explore" or own.group.id in self._shrunk)
        bench, finding, result, resolved = self._shown(word, resolved, shrink=not is_small)
        if own:
            self._shrunk[own.group.id] = resolved.repro
        script = export(bench, resolved.repro, finding, result.transitions)
        history = [transition.record for transition in result.transitions]
        commands = resolved.occurrence.group.commands if resolved.occurrence else []
        return bug_report(bench.provenance(), bench.engine.spec, finding, history, commands, script.public)


def _near(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
