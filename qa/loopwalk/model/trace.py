"""The record of a walk: all that an oracle may look at."""

import re
from collections.abc import Iterable
from typing import Any, Literal

import attrs

from loopwalk.documents.convert import optional
from loopwalk.model.filters import ABSENT
from loopwalk.model.invocation import AtPoint
from loopwalk.model.references import occurrences
from loopwalk.model.result import RunResult
from loopwalk.model.step import Step
from loopwalk.text import some

Derivation = Literal["cloned", "removed", "aged", "written", "folder", "restricted", "linked"]
RESTRICTED_MODE = 0o640  # no umask and no temporary file has it by chance

_DERIVED = {
    "cloned": "after commit and clone",
    "removed": "without {}",
    "aged": "with {} a day old",
    "written": "with {} written by hand",
    "folder": "with the folder {}",
    "restricted": "with {} closed to other users",
    "linked": "with {} as a link",
}
_RENAMED = re.compile(r"__\d+")  # what a repro adds to a name that several captures have


@attrs.frozen
class Reading:
    """One value, taken from an answer or a file."""

    source: str
    found: bool
    value: Any = optional(None)
    probe: str = optional("")  # what a step's `probes` must hold to take this reading again
    argv: tuple[str, ...] | None = optional(None)  # the call that gave it
    file: str | None = optional(None)  # or the file
    refused: bool = optional(False)
    refusal: str = optional("")  # its exit status and message, for people
    state: str = optional("")  # the name of the snapshot that it was read from, unless that is "after"

    @property
    def seen(self) -> Any:
        return self.value if self.found else ABSENT


@attrs.frozen
class Observation:
    """Readings that belong together. The property that took them has an oracle for what they must be."""

    kind: str
    name: str
    readings: tuple[Reading, ...]
    key: str = optional("")  # the entity or scope that it is about
    test: str = optional("equals")
    expected: Any = optional(None)


@attrs.frozen
class Probe:
    """A call made on a snapshot, which the walk never sees.

    A snapshot is "before" or "after" the step, "clean" of its mutations, "plain" from before an odd value, a
    DerivedState, or what an earlier probe left: "probe1" for the first. A rerun is the step's own call again
    on the same files, and a control is that call without its mutations or its other spelling. A twin is a
    call of the walk that has plain values in place of odd ones.
    """

    label: str
    result: RunResult
    start: Literal["before", "after", "other"]  # the state that it ran on, relative to the step
    unlike: tuple[str, ...] = optional(())  # kinds of file that then differ from the step's outcome
    diff: str = optional("")
    unknown: str = optional("")  # why some of its files could not be compared
    state: str = optional("")  # the name of the snapshot that it ran on, if `start` is "other"
    role: Literal["", "rerun", "control", "twin"] = optional("")

    @property
    def snapshot(self) -> str:
        return self.state or self.start


@attrs.frozen
class DerivedState:
    """A snapshot that an experiment made from another one, with no call of the engine."""

    name: str
    start: str
    how: Derivation
    paths: tuple[str, ...] = optional(())
    text: str = optional("")  # what was written, or where a link leads

    @property
    def description(self) -> str:
        return _DERIVED[self.how].format(some(self.paths))


@attrs.frozen
class Mutated:
    id: str
    family: str
    keeps: bool
    path: str
    file_kind: str
    promised: bool  # the target says that the engine treats it as the same
    added: tuple[str, ...] | None = optional(None)  # the words that it put in; older reports do not say
    reordered: bool = optional(False)  # it moved words past each other
    private: bool = optional(False)  # the file is in the engine's own store


@attrs.frozen
class Interruption:
    """A write that was killed as soon as it touched a file, and then called again."""

    torn: tuple[str, ...]  # kinds of file that were neither old nor new
    leftovers: tuple[str, ...]
    detail: str = optional("")


@attrs.frozen
class Written:
    """One concrete change by the stub agent. With no content and no link, the path was deleted."""

    path: str
    text: str | None = optional(None)
    base64: str | None = optional(None)
    link: str | None = optional(None)
    folder: bool = optional(False)
    executable: bool = optional(False)
    existed: bool = optional(False)


@attrs.frozen
class Captured:
    """A value from the engine that later steps may use, with how to get it again in another run."""

    name: str
    selector: str
    value: Any
    how: Literal["captured", "minted", "listed"] = optional("captured")
    read: tuple[str, ...] = optional(())  # for `listed`: the call before the step that lists it


@attrs.frozen
class StepRecord:
    step: Step  # concrete, so it replays with no fixture or capture
    origin: str = optional("")  # the file and place that it came from
    at: str | None = optional(None)
    results: tuple[RunResult, ...] = optional(())  # one; several for `parallel`; none for an edit
    changed_state: bool = optional(False)
    written: tuple[Written, ...] = optional(())
    mutated: tuple[Mutated, ...] = optional(())  # by this step, or just before it for a call
    damaged: bool = optional(False)  # a damaging mutation came earlier, so relations need not hold
    probes: tuple[Probe, ...] = optional(())
    observations: tuple[Observation, ...] = optional(())
    interruption: Interruption | None = optional(None)
    skipped: str = optional("")  # why it did not run: an earlier step failed to give it a value
    fault: str = optional("")  # the harness or the stub agent failed, which says nothing of the engine
    blocking: bool = optional(False)  # the fault may hide a defect, so it rules out a pass even on a branch
    branches: tuple["Branch", ...] = optional(())
    captured: tuple[Captured, ...] = optional(())
    uses: dict[str, str] | None = optional(None)  # texts that templates took from captures; None if generated
    awkward: tuple[str, ...] = optional(())  # kinds of input that its arguments alone do not tell
    states: tuple[DerivedState, ...] = optional(())

    @property
    def calls(self) -> tuple[RunResult, ...]:
        """The step's own engine calls. The result of `exec` is the agent's, and is not among them."""
        return () if self.step.exec is not None else self.results

    @property
    def result(self) -> RunResult | None:
        """The call of a `run` step."""
        return self.results[0] if self.step.run is not None and self.results else None

    def probe(self, label: str) -> Probe | None:
        """The last with this label."""
        return next((probe for probe in reversed(self.probes) if probe.label == label), None)

    def call_for(self, reading: Reading) -> RunResult | None:
        """The call that a reading was taken from."""
        made = [probe.result for probe in self.probes if probe.snapshot == (reading.state or "after")]
        return next((call for call in (*made, *self.calls) if call.argv == reading.argv), None)

    @property
    def rerun(self) -> Probe | None:
        return next((probe for probe in self.probes if probe.role == "rerun"), None)

    @property
    def control(self) -> Probe | None:
        return next((probe for probe in self.probes if probe.role == "control"), None)

    @property
    def controls(self) -> list[Probe]:
        """The calls that show what happens without the odd ingredient."""
        return [probe for probe in self.probes if probe.role in ("control", "twin")]

    def is_exact(self, labels: Iterable[str]) -> bool:
        """Its race, or the probes with these labels, were timed by write points and not by luck."""
        heads = {label.partition("/")[0] for label in labels}
        probes = (probe.result for probe in self.probes if probe.label.partition("/")[0] in heads)
        return any(isinstance(call.fault, AtPoint) for call in (*self.calls, *probes))

    @property
    def needed_later(self) -> bool:
        """A walk that leaves this step out may come to another state."""
        result = self.result
        return self.changed_state or bool(self.calls and not (result and result.effect == "read"))

    def as_written(self, text: str) -> str:
        """With the name of each captured value in place of the value, which may differ in another run."""
        uses = self.uses or {}
        return occurrences(uses).sub(lambda found: f"<{_RENAMED.sub('', uses[found[0]])}>", text)

    def observed(self, kind: str) -> list[Observation]:
        return [observation for observation in self.observations if observation.kind == kind]


@attrs.frozen
class Branch:
    """A walk that is made in place of the step that holds it."""

    label: str
    steps: tuple[StepRecord, ...]
    family: str = optional("")  # of perturbation


@attrs.frozen
class Untried:
    """What was left of a scenario when the budget ended, or the run was interrupted."""

    steps: int = optional(0)  # not taken, or not checked. With any left, nothing of it was perturbed
    # By family: the commands on which it did not begin, or did not finish.
    perturbations: dict[str, tuple[str, ...]] = attrs.field(factory=dict, metadata={"sparse": True})


@attrs.frozen
class Trace:
    name: str
    steps: tuple[StepRecord, ...]
    description: str = optional("")
    not_run: str = optional("")  # why this release cannot run it
    perturbed: bool = optional(False)
    reused: bool = optional(False)  # taken from the result cache
    kept: str = optional("")  # the workspace, under --keep
    untried: Untried | None = optional(None)
    generated: Literal["", "explore", "upgrade"] = optional(
        ""
    )  # by that part of a comparison, and no scenario

    @property
    def steps_left(self) -> int:
        return self.untried.steps if self.untried else 0

    @property
    def perturbations_left(self) -> dict[str, tuple[str, ...]]:
        return self.untried.perturbations if self.untried else {}


def changes_files(command: str, records: Iterable[StepRecord]) -> bool:
    """Whether some call of the command in these steps succeeds and changes a file."""
    calls = (call for record in records for call in record.calls)
    return any(call.command == command and call.answered and call.effects for call in calls)
