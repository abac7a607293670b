"""What a property may do around one step: run, read and compare, on snapshots. All of it is recorded."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial, reduce
from typing import NamedTuple

import attrs

from loopwalk.compare.answers import diff_answers
from loopwalk.compare.changes import diff_of
from loopwalk.compare.states import FileVersions, StateDiff, diff_states, diff_twins, net_changes, versions
from loopwalk.execute.checkout import checked_out
from loopwalk.execute.executor import Executor, Outcome
from loopwalk.execute.write_points import Course
from loopwalk.model.comparisons import leaves
from loopwalk.model.filters import ABSENT, as_text
from loopwalk.model.globs import HOME, in_project
from loopwalk.model.invocation import AtPoint, Invocation
from loopwalk.model.result import FileFacts, Kind, RunResult
from loopwalk.model.schedule import RELATIONS, USUAL, ProbeKind
from loopwalk.model.selectors import refine
from loopwalk.model.sources import Claim
from loopwalk.model.step import Step
from loopwalk.model.trace import (
    RESTRICTED_MODE,
    Derivation,
    DerivedState,
    Interruption,
    Observation,
    Probe,
    StepRecord,
)
from loopwalk.process.supervisor_client import why_not_intercepted
from loopwalk.state.edits import edited, with_files
from loopwalk.state.world import Entry, World, path_of
from loopwalk.target.grammar import Match, values_in, with_value
from loopwalk.walk.driver import Transition, odd_walk
from loopwalk.walk.reader import Reader

_KILLED = -9
_DAY_NS = 86_400 * 10**9


@attrs.frozen
class Snapshot:
    name: str
    _world: World

    @property
    def paths(self) -> list[str]:
        """Of its files and folders."""
        return sorted(self._world.entries)

    def content(self, path: str) -> bytes | None:
        entry = self._world.entries.get(path)
        return entry.content if entry else None

    def facts(self, path: str) -> FileFacts | None:
        entry = self._world.entries.get(path)
        return entry.facts if entry else None

    def find(self, globs: str | Iterable[str]) -> list[str]:
        """The paths of the files that match."""
        return self._world.find(globs)


class Called(NamedTuple):
    """A call, and the snapshot that it left."""

    outcome: Outcome
    end: Snapshot

    @property
    def result(self) -> RunResult:
        return self.outcome.result

    @property
    def course(self) -> Course:
        """Its write points. It has none unless it was given an `AtPoint`."""
        return self.outcome.course or Course()

    @property
    def slots(self) -> dict[str, str]:
        """The values of its slots, and as `minted` the id that it announced."""
        return {**self.result.args, **({"minted": self.result.minted} if self.result.minted else {})}

    @property
    def said(self) -> str:
        """What it printed. Of an answer in JSON, each key and each value on a line, with no escapes."""
        roots = self.outcome.roots
        if self.result.kind is not Kind.JSON:
            return str(roots.get("stdout", "")) or str(roots.get("stderr", ""))
        parts = (
            (*(key for key in path[-2:] if isinstance(key, str)), leaf) for path, leaf in leaves(roots["$"])
        )
        return "\n".join(as_text(part) for line in parts for part in line)


class Twin(NamedTuple):
    """A walk that began with odd values, made again with plain ones. Each list ends with the step's call."""

    start: Snapshot
    odd: list[RunResult]
    plain: list[Called]  # it ends early if a call fails
    values: dict[str, tuple[str, str]]  # by slot of the first call: the odd one and the plain one


@attrs.define
class Recording:
    """What the experiments around one step have done so far."""

    record: StepRecord
    reads: dict[tuple[str, Invocation], Called] = attrs.field(factory=dict)  # by snapshot and call


def is_wanted(step: Step, kind: ProbeKind, label: str, *, usually: bool) -> bool:
    """Labels nest: `a` covers `a/b/c`, which in turn needs `a/b`."""
    asked = (USUAL,) if step.probes is None else step.probes
    if (usually and USUAL in asked) or (RELATIONS in asked and RELATIONS in kind.asked_on):
        return True
    return any(f"{label}/".startswith(f"{name}/") or name.startswith(f"{label}/") for name in asked)


def _canonical(filters: str, word: str) -> str:
    return word if (plain := refine(filters, word)) is ABSENT else as_text(plain)


class Experiment:
    def __init__(
        self, executor: Executor, transition: Transition, kind: ProbeKind, recording: Recording, first: bool
    ) -> None:
        # Only the race itself must be run again in each try.
        self._executor = executor.cached() if kind.races else executor
        self._kind, self._recording, self._clean = kind, recording, transition.before.clean
        self.spec, self.masker = executor.spec, executor.layout.masker
        self.step = transition.record
        self._odd = odd_walk(transition.before, self.step.step)
        self.is_first_call = first
        self.before = Snapshot("before", transition.before.world)
        self.clean = Snapshot("clean", self._clean) if self._clean else self.before  # without its mutations
        self.after = Snapshot("after", transition.after.world)
        self.calls = [Called(outcome, self.after) for outcome in transition.outcomes]

    @property
    def call(self) -> Called:
        """The step's own."""
        return self.calls[0]

    @property
    def result(self) -> RunResult:
        return self.call.result

    @property
    def match(self) -> Match:
        """What the target says about the step's call."""
        return self._executor.grammar.match(self.result.invocation)

    @property
    def recorded(self) -> tuple[Probe, ...]:
        """The calls that the step's experiments have made so far."""
        return self._recording.record.probes

    def wants(self, label: str = "", *, usually: bool) -> bool:
        """Whether the step asks for this label. `usually` is the answer for a step that names no probes."""
        return is_wanted(self.step.step, self._kind, label or self._kind.label, usually=usually)

    def affects(self, name: str) -> bool:
        """Whether the step changed something, and may have changed the entry of a table with this name."""
        affects = self.match.command.affects
        return bool(self.result.effects) and (affects is None or name in affects)

    def run(self, start: Snapshot, call: Invocation, label: str = "") -> Called:
        outcome = self._executor.call(start._world, call)
        return self._add(start, outcome, Probe(label or self._kind.label, outcome.result, "other"))

    def rerun(self, start: Snapshot | None = None, call: Invocation | None = None, label: str = "") -> Called:
        """Really make a call again, although its result is known. By default it is the step's own."""
        is_own, start = call is None, start or self.before
        outcome = (
            self._executor.by_chance().uncached("again").call(start._world, call or self.result.invocation)
        )
        probe = Probe(label or self._kind.label, outcome.result, "other")
        if is_own:
            differing = diff_states(self._executor.layout, self.after._world, outcome.world)
            probe = Probe(probe.label, probe.result, probe.start, *differing, role="rerun")
        return self._add(start, outcome, probe)

    @property
    def can_intercept(self) -> bool:
        """Whether a call may be given an `AtPoint` on this machine."""
        return not why_not_intercepted()

    def killed(self, start: Snapshot, watched: Called, point: str, label: str = "") -> Called:
        """What a kill at that point of a watched call leaves. It makes no call."""
        own = watched.result
        result = RunResult(
            own.argv, Kind.UNEXPECTED_EXIT, _KILLED, own.command, own.declared, own.args, own.effect
        )
        result = attrs.evolve(result, env=own.env, stdin=own.stdin, cwd=own.cwd, fault=AtPoint("kill", point))
        outcome = Outcome(result, {}, watched.course.worlds[point])
        return self._add(start, outcome, Probe(label or self._kind.label, result, "other"))

    def at_points(self, watched: Called) -> dict[str, Snapshot]:
        """The files at each point of a watched call, to look at. To run a call on them, use `killed`."""
        return {point: Snapshot("", world) for point, world in watched.course.worlds.items()}

    def race(self, calls: Sequence[Invocation], pauses: Sequence[str]) -> list[Called]:
        """From before the step. It is not recorded, so observe what it shows."""
        step = self.step.step.racing(calls, pauses)
        outcomes = self._executor.race(self.before._world, step.invocations)
        return [Called(outcome, Snapshot("raced", outcomes[-1].world)) for outcome in outcomes]

    def control(self) -> Called | None:
        """The step's call without the mutations before it, or in its usual spelling. None if it is plain."""
        result, same_as = self.result, self.step.step.same_as
        if not self._clean and not same_as:
            return None
        start = self.clean
        outcome = self._executor.call(start._world, result.invocation.with_argv(same_as or result.argv))
        differing = StateDiff()
        if not self.step.damaged and (result.state_changes or outcome.result.state_changes):
            filters = self.spec.canonical_filters(result.command, result.args) if same_as else ""
            differing = diff_twins(
                self._executor.layout,
                (start._world, self.before._world),
                (outcome.world, self.after._world),
                partial(_canonical, filters) if filters else str,  # an engine may echo an id as it was spelt
            )
        probe = Probe(self._kind.label, outcome.result, "other", *differing, role="control")
        return self._add(start, outcome, probe)

    def twin(self, label: str = "") -> Twin | None:
        """None unless this step, or one before it with only calls between them, has `plain`."""
        if self._odd is None:
            return None
        odd, start = [*self._odd.calls, self.result], self.before
        if odd[1:]:
            start = Snapshot("plain", self._odd.start)
        given = self.values_in(odd[0].invocation)
        values = {slot: (given[slot], plain) for slot, plain in self._odd.plain.items() if slot in given}
        swaps, made = dict(values.values()), list[Called]()
        for result in odd if values else ():
            own = self.values_in(result.invocation).items()
            swapped = {slot: swaps[value] for slot, value in own if value in swaps}
            call = self.with_values(result.invocation, swapped if made else self._odd.plain)
            begin = made[-1].end if made else start
            outcome = self._executor.call(begin._world, call)
            probe = Probe(label or self._kind.label, outcome.result, "other", role="twin")
            made.append(self._add(begin, outcome, probe))
            if not made[-1].result.answered:
                break
            if result.minted and made[-1].result.minted:
                swaps[result.minted] = made[-1].result.minted
        return Twin(start, odd, made, values) if made else None

    def values_in(self, call: Invocation) -> dict[str, str]:
        """By slot, or by position if the call fits no declaration."""
        return values_in(call, self._executor.grammar.match(call))

    def with_values(self, call: Invocation, values: Mapping[str, str | None]) -> Invocation:
        """None leaves an argument out."""
        for slot, value in values.items():
            if slot in self.values_in(call):
                call = with_value(call, self._executor.grammar.match(call), slot, value)
        return call

    def reader(self, snapshot: Snapshot, like: Called | None = None) -> Reader:
        """Its calls get the environment, folder and state-selecting flags of `like`, or else of the step."""
        like = like or self.call

        def run(call: Invocation, label: str) -> Outcome:
            if (key := (snapshot.name, call)) not in self._recording.reads:
                self._recording.reads[key] = self.run(snapshot, call, label)
            return self._recording.reads[key].outcome

        own = None if snapshot is self.before else like.outcome
        carried = self._executor.grammar.match(like.result.invocation).carried
        name = "" if snapshot is self.after else snapshot.name
        invocation, before = like.result.invocation, self.before._world
        return Reader(self._executor, snapshot._world, own, carried, invocation, name, run, before)

    def invocation(self, command: str, slots: Mapping[str, str], start: Snapshot) -> Invocation | None:
        """A declared command, called as the step's own is. None unless every required slot has a value."""
        return self.reader(start).invocation(command, slots)

    def cloned(self, start: Snapshot) -> Snapshot:
        """With the project committed, and replaced by a fresh clone."""
        return self._derived(start, "cloned", (), checked_out(self._executor, start._world))

    def without(self, start: Snapshot, paths: Iterable[str]) -> Snapshot:
        files: dict[str, Entry | None] = dict.fromkeys(paths)
        return self._derived(start, "removed", tuple(files), with_files(start._world, files))

    def aged(self, start: Snapshot, paths: Iterable[str]) -> Snapshot:
        """With those files a day older."""
        entries = {path: start._world.entries[path] for path in paths}
        older = {
            path: attrs.evolve(entry, mtime_ns=entry.mtime_ns - _DAY_NS) for path, entry in entries.items()
        }
        return self._derived(start, "aged", tuple(older), with_files(start._world, older)) if older else start

    def written(self, start: Snapshot, paths: Sequence[str], text: str) -> Snapshot:
        """With this text in each of those files."""
        world = reduce(edited, (Step(write=path, text=text) for path in paths), start._world)
        return self._derived(start, "written", tuple(paths), world, text)

    def with_folder(self, start: Snapshot, path: str) -> Snapshot:
        return self._derived(start, "folder", (path,), edited(start._world, Step(mkdir=path)))

    def restricted(self, start: Snapshot, paths: Sequence[str]) -> Snapshot:
        """With those files closed to other users."""
        files = {path: attrs.evolve(start._world.entries[path], mode=RESTRICTED_MODE) for path in paths}
        return self._derived(start, "restricted", tuple(paths), with_files(start._world, files))

    def linked(self, start: Snapshot, path: str) -> Snapshot:
        """With the file moved to a folder of its own, and a link in its place."""
        entry = start._world.entries[path]
        place = posixpath.join("" if in_project(path) else HOME, ".linked", posixpath.basename(path))
        way = posixpath.relpath(f"/{path_of(place)}", posixpath.dirname(f"/{path_of(path)}"))
        files = {place: entry, path: Entry("link", 0o777, entry.mtime_ns, way.encode())}
        return self._derived(start, "linked", (path,), with_files(start._world, files), place)

    def versions(self, old: Snapshot, new: Snapshot) -> list[FileVersions]:
        """What each file that differs holds on both sides, under the masks and without bookkeeping."""
        return list(versions(self._executor.layout, old._world, new._world))

    def is_watched(self, path: str) -> bool:
        """It is part of the state, and the target does not ignore it."""
        return self._executor.layout.watched(path)

    def kind_of(self, path: str) -> str:
        return self._executor.layout.kind_of(path)

    def differing(self, old: Snapshot, new: Snapshot) -> list[str]:
        """The watched files, links and folders whose bytes differ, or that only one side has."""
        found = old._world.differences(new._world, self._executor.layout.ignores_all_in)
        return [
            path for path, was, now in found if self.is_watched(path) and not (was and was.same_content(now))
        ]

    def same_state(self, old: Snapshot, new: Snapshot) -> bool:
        """Under the masks, and apart from bookkeeping. False too if that cannot be told."""
        return diff_states(self._executor.layout, old._world, new._world) == StateDiff()

    def like_after(self, snapshot: Snapshot) -> Snapshot:
        """If it has the step's own end state, reads on the result are shared with those on `after`."""
        return (
            Snapshot(snapshot.name, self.after._world) if self.same_state(self.after, snapshot) else snapshot
        )

    def same_answer(self, old: Called, new: Called) -> bool:
        """As an oracle's `Scene.diff` will see them, so that a control is made only where it is needed."""
        return diff_answers(old.result, new.result, self.masker) is None

    def net_changes(self, old: Snapshot, new: Snapshot) -> Counter[str]:
        """What the files gained and lost, in words, whatever the order of the writes."""
        return net_changes(self._executor.layout, old._world, new._world)

    def diff(self, old: Snapshot, new: Snapshot, path: str) -> str:
        """For people."""
        return diff_of(old._world.entries.get(path), new._world.entries.get(path))

    def observe_claims(self, claims: Iterable[Claim]) -> None:
        """Read where each claim about the step's call points. The observations' kind is the probe's label."""
        kind = self._kind.label
        for index, claim in enumerate(claims):
            if self.wants(label := f"{kind}/{index}", usually=True):
                self.observe(self.reader(self.after).claim(claim, self.call.slots, kind, label))

    def observe(self, *found: Observation | Interruption | None) -> None:
        for observation in filter(None, found):
            record = self._recording.record
            if isinstance(observation, Interruption):
                self._recording.record = attrs.evolve(record, interruption=observation)
            else:
                self._recording.record = attrs.evolve(
                    record, observations=(*record.observations, observation)
                )

    def _add(self, start: Snapshot, outcome: Outcome, probe: Probe) -> Called:
        if probe.label.partition("/")[0] != self._kind.label:
            raise ValueError(
                f"the label {probe.label!r} must be {self._kind.label!r}, or start with that and /"
            )
        # Oracles judge the calls after a step as they judge its own. A race has no one call to go with them.
        if start is self.before or (start is self.after and not self._kind.races):
            probe = attrs.evolve(probe, start="before" if start is self.before else "after")
        else:
            probe = attrs.evolve(probe, state=start.name)
        record = self._recording.record
        self._recording.record = attrs.evolve(record, probes=(*record.probes, probe))
        return Called(outcome, Snapshot(f"probe{len(record.probes) + 1}", outcome.world))

    def _derived(
        self, start: Snapshot, how: Derivation, paths: tuple[str, ...], world: World, text: str = ""
    ) -> Snapshot:
        record = self._recording.record
        state = DerivedState(f"{how}{len(record.states) + 1}", start.name, how, paths, text)
        self._recording.record = attrs.evolve(record, states=(*record.states, state))
        return Snapshot(state.name, world)
