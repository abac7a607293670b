"""One sitting of triage: the run that is looked at, and what has been decided."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs

from loopwalk.errors import HarnessError, InputError
from loopwalk.model.finding import Finding
from loopwalk.model.run import Group, Run, Totals
from loopwalk.model.trace import Trace
from loopwalk.report.words import engine_label
from loopwalk.runner.bench import Bench
from loopwalk.runner.settings import chosen_target
from loopwalk.target.load import Target, load_target
from loopwalk.text import one_line
from loopwalk.triage import decisions
from loopwalk.triage.baseline import held
from loopwalk.triage.bug_report import bug_report
from loopwalk.triage.decisions import Subject
from loopwalk.triage.entries import load_baseline
from loopwalk.triage.locate import Located, locate
from loopwalk.triage.lookup import Met, Runs
from loopwalk.triage.replay import Replay, replay
from loopwalk.triage.shell import export
from loopwalk.triage.sightings import sightings_of


def untriaged(run: Run) -> list[Group]:
    return [group for group in run.groups if any(not one.held and not one.provoked for one in group.findings)]


class Desk:
    def __init__(self, target: str | None, reports: Sequence[Path], say: Callable[[str], None]) -> None:
        self._reference, self._say = target, say
        self._given = load_target(target) if target else None
        self._runs = Runs(reports, self._given)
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

    def subjects_not_held(self) -> list[Subject]:
        run = self.current()
        return [self.subject_of(Met(run, group, group.example)) for group in untriaged(run)]

    def subject_of(self, met: Met) -> Subject:
        seen = sightings_of(met.run, met.group)
        return Subject(self._target_of(met.run), met.run, met.group, met.finding, met.repro, seen)

    def subject(self, word: str) -> Subject:
        """A repro that is given as a file is walked first, to be sure of what it shows."""
        located = locate(word, self._reference, runs=self._runs)
        if located.met and not Path(word).is_file():
            return self.subject_of(located.met)
        bench, finding, result = self._shown(word, located)
        if (met := located.met) and (met.finding.group, met.run.provenance.engine.release) == (
            finding.group,
            bench.engine.release,
        ):
            return attrs.evolve(self.subject_of(met), target=bench.engine.target, repro=located.repro)
        engine, trace = bench.engine, Trace(finding.scenario, tuple(one.record for one in result.transitions))
        run = Run("run", bench.provenance(), engine.spec, engine.loop, (trace,), (finding,), {}, Totals())
        return Subject(engine.target, run, Group((finding,)), finding, located.repro)

    def _shown(self, word: str, located: Located) -> tuple[Bench, Finding, Replay]:
        build = located.build()
        bench = Bench.open(build.target, build.engine)
        result = replay(bench, located.repro)
        if result.finding is None:
            raise HarnessError(f"{word}: its repro does not show it now ({result.answer}: {result.why}).")
        return bench, result.finding, result

    def hold(
        self,
        subjects: Sequence[Subject],
        reason: str | None,
        issue: str | None,
        releases: str | None,
        rest: Sequence[Subject] = (),
    ) -> None:
        """Nothing is written unless all can be. An entry that the `rest` extend keeps its reason."""
        wishes: list[tuple[Subject, str | None, str | None]] = [
            (subject, reason, issue) for subject in subjects
        ]
        named = {subject.group.id for subject in subjects}
        for subject in (one for one in rest if one.group.id not in named):
            wishes.append((subject, None, None) if decisions.entry_for(subject) else (subject, reason, issue))
        for wish in wishes:
            decisions.plan_hold(*wish, releases)
        for subject, its_reason, its_issue in wishes:
            # Planned again, since an earlier one may have extended the same entry.
            plan = decisions.plan_hold(subject, its_reason, its_issue, releases)
            plan.write()
            entry, self.suite = plan.entry, subject.target.folder
            told = {
                key: getattr(entry, key)
                for key in ("group", "oracle", "title", "reason", "issue", "releases")
            }
            self.decisions.append(
                {"decision": "hold", **{key: value for key, value in told.items() if value}}
            )
            self._say(
                f"{'Extended the hold on' if plan.extends else 'Held'} {entry.group} in {_near(plan.path)}"
            )
        if not wishes:
            self._say("There is nothing to hold.")

    def prune(self) -> None:
        stale, self.suite = self.current().stale, self._target.folder
        decisions.prune(self._target, stale)
        for one in stale:
            self.decisions.append({"decision": "prune", "group": one.group, "title": one.title})
            self._say(f"Pruned {_near(self._target.folder / one.file)}: {one_line(one.title)}")
        if not stale:
            self._say(f"No entry is stale by {self.label()}.")

    def bug_report(self, word: str) -> str:
        located = locate(word, self._reference, runs=self._runs)
        bench, finding, result = self._shown(word, located)
        script = export(bench, located.repro, finding, result.transitions)
        history = [transition.record for transition in result.transitions]
        commands = located.met.group.commands if located.met else []
        return bug_report(bench.provenance(), finding, history, commands, script.public)


def _near(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
