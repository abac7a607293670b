"""The record of one run, from which every report is made."""

from collections.abc import Iterable
from typing import Any, Literal

import attrs

from loopwalk.documents.convert import optional
from loopwalk.errors import Exit
from loopwalk.model.finding import HARMS, Doubt, Finding, Severity, Tally, by_harm
from loopwalk.model.target import LoopStep, TargetSpec
from loopwalk.model.trace import StepRecord, Trace


@attrs.frozen
class EngineStamp:
    target: str  # its name
    location: str  # what to type to name it again: a bundled name, or a folder
    release: str | None
    digest: str | None  # None when the engine's files cannot all be known
    runtime: str | None = None
    path: str | None = optional(None)  # of a local build
    commit: str | None = optional(None)  # of a build from git
    program: str | None = optional(None)  # with no `digest`: that of the files which its command names
    # How to start it on the machine of the run, and the folders that PATH needs for that.
    launch: tuple[str, ...] = attrs.field(default=(), eq=False, metadata={"sparse": True})
    search_path: tuple[str, ...] = attrs.field(default=(), eq=False, metadata={"sparse": True})


@attrs.frozen
class Provenance:
    harness: dict[str, Any]
    suite: dict[str, Any]
    engine: EngineStamp
    python: str
    platform: str
    started: str


@attrs.frozen
class Totals:
    calls: int = 0  # of the engine, warm or real
    shared: int = 0  # calls answered by the same call elsewhere in this run
    reused: int = 0  # scenarios taken from the result cache
    seconds: float = 0.0
    engine_cpu: float = optional(0.0)
    harness_cpu: float = optional(0.0)
    warm_calls: int = optional(0)


@attrs.frozen
class Stale:
    """A held finding that this run could have seen, and did not."""

    group: str
    title: str
    file: str


@attrs.define
class CommandUse:
    """What a run did with one command. A call that was shared counts each time that a walk used it."""

    declared: bool = True
    calls: int = 0
    answered: int = 0
    kills: int = optional(0)  # points at which it was killed
    failed_writes: int = optional(0)
    races: int = optional(0)
    experiments: tuple[str, ...] = optional(())  # the kinds of probe that were made around it


@attrs.frozen
class MutationTrial:
    """What one mutation did to one command, at worst."""

    effect: Literal["tried", "same", "changed"]
    groups: tuple[str, ...] = optional(())  # the findings that it led to
    violations: tuple[str, ...] = optional(())  # those of them that were more than a smell there


@attrs.frozen
class Exploration:
    seed: int
    actions: int  # generated steps
    covered: int  # of `coverable` commands, value classes and mutations
    coverable: int
    corpus: int  # walks kept for the next run
    never_succeeded: tuple[str, ...]
    curve: dict[str, int]  # for each group, the calls made when it was first met
    reached: tuple[str, ...] = optional(())  # what `covered` counts
    untested: str = optional("")  # why it tested nothing, if it did not
    not_warm: str = optional("")  # why a warm engine was not used, or was turned off
    # Families not run on a command, options never taken, and values never tried.
    unreached: tuple[str, ...] = optional(())
    # Of all its walks. The report keeps only those that found something.
    commands: dict[str, CommandUse] = attrs.field(factory=dict, metadata={"sparse": True})
    mutations: dict[str, dict[str, MutationTrial]] = attrs.field(factory=dict, metadata={"sparse": True})


@attrs.frozen
class Group:
    """Findings with one likely cause: the most harmful first, and of those the shortest."""

    findings: tuple[Finding, ...]

    @property
    def example(self) -> Finding:
        return self.findings[0]

    @property
    def id(self) -> str:
        return self.example.group

    @property
    def commands(self) -> list[str]:
        return sorted({finding.command for finding in self.findings if finding.command})


def grouped(findings: Iterable[Finding]) -> list[Group]:
    """What fails comes first, then other violations, then smells. Each of these is ordered by harm."""
    members: dict[str, list[Finding]] = {}
    shortest = sorted(findings, key=lambda found: (found.length, found.scenario, found.step))
    for finding in sorted(by_harm(shortest), key=lambda found: (not found.fails, found.held)):
        members.setdefault(finding.group, []).append(finding)
    return sorted((Group(tuple(found)) for found in members.values()), key=_rank)


def _rank(group: Group) -> tuple[bool | int | str, ...]:
    """A crash of minor harm is one for a name that does not exist, and comes last."""
    first = group.example
    standing = not first.fails, first.severity is Severity.SMELL, first.held
    harm = HARMS.index(first.harm), bool(first.site), first.intermittent
    return *standing, *harm, first.oracle, first.title


@attrs.frozen
class Run:
    mode: Literal["run", "explore"]
    provenance: Provenance
    declarations: TargetSpec  # the target as it was resolved, so that the run can be judged again
    loop: tuple[LoopStep, ...]
    traces: tuple[Trace, ...]
    findings: tuple[Finding, ...] = attrs.field(converter=by_harm)
    oracles: dict[str, Tally]
    totals: Totals
    doubts: tuple[Doubt, ...] = optional(())
    stale: tuple[Stale, ...] = optional(())
    shard: tuple[int, ...] | None = optional(None)  # I and N
    exploration: Exploration | None = optional(None)
    interrupted: bool = optional(False)
    selection: tuple[str, ...] | None = optional(None)  # of a shard: the scenarios of all shards together
    unconfirmed: tuple[str, ...] = optional(())  # fingerprints that the budget left no rerun for
    holds_not_met: int = optional(0)  # held entries of which this run says nothing

    @property
    def steps_left(self) -> int:
        """Scripted steps that were not taken, or not checked."""
        return sum(trace.steps_left for trace in self.traces)

    @property
    def reruns(self) -> dict[str, tuple[int, int]]:
        """By group: how often its example showed again, and in how many tries."""
        examples = sorted((group.example for group in self.groups), key=lambda example: example.group)
        return {example.group: (example.shown, example.tries) for example in examples if example.tries}

    @property
    def failed(self) -> tuple[Finding, ...]:
        """Violations that are neither held nor provoked. Never a smell."""
        return tuple(finding for finding in self.findings if finding.fails)

    @property
    def smells(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity is Severity.SMELL)

    @property
    def groups(self) -> list[Group]:
        return grouped(self.findings)

    @property
    def checked(self) -> int:
        """Checks that could have failed the run."""
        return sum(tally.checked for tally in self.oracles.values() if tally.severity is Severity.VIOLATION)

    @property
    def verdict(self) -> Literal["passed", "failed", "inconclusive"]:
        if self.failed:
            return "failed"
        nothing_checked = not self.checked and not (self.shard and not self.traces)
        untested = self.steps_left or (self.exploration and self.exploration.untested)
        if nothing_checked or untested or self.interrupted or any(doubt.blocking for doubt in self.doubts):
            return "inconclusive"
        return "passed"

    @property
    def status(self) -> Exit:
        if self.interrupted:
            return Exit.INTERRUPTED
        return {"passed": Exit.PASSED, "failed": Exit.FAILED, "inconclusive": Exit.INCONCLUSIVE}[self.verdict]

    @property
    def points(self) -> dict[str, int]:
        """Engine calls at each point of the loop."""
        counts = {point: 0 for step in self.loop for point in step.points}
        for trace in self.traces:
            for record in trace.steps:
                if record.at in counts:
                    counts[record.at] += len(record.calls)
        return counts

    def own_step(self, finding: Finding) -> StepRecord:
        """For a finding on a branch, the step that it branched from."""
        return self._steps(finding)[finding.step]

    def step_of(self, finding: Finding) -> StepRecord:
        """The one that shows it, even on a branch."""
        record = self.own_step(finding)
        return record.branches[finding.branch[0]].steps[finding.branch[1]] if finding.branch else record

    def _steps(self, finding: Finding) -> tuple[StepRecord, ...]:
        return next(trace for trace in self.traces if trace.name == finding.scenario).steps

    def history(self, finding: Finding) -> list[StepRecord]:
        """The steps that led to a finding, ending with its own."""
        steps = self._steps(finding)
        if not finding.branch:
            return list(steps[: finding.step + 1])
        branch, index = finding.branch
        return [*steps[: finding.step], *steps[finding.step].branches[branch].steps[: index + 1]]
