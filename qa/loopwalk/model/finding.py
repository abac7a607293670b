"""What oracles conclude."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, Literal, NamedTuple, get_args

import attrs

from loopwalk.documents.convert import optional
from loopwalk.model.inputs import RACE
from loopwalk.model.invocation import Invocation

BASELINE = "baseline"  # the `oracle` of the Doubt that reports a malformed held entry
Harm = Literal["data-loss", "wrong-answer", "crash", "minor"]
HARMS: tuple[Harm, ...] = get_args(Harm)  # the worst first


class Severity(StrEnum):
    VIOLATION = "violation"
    SMELL = "smell"


class Case(NamedTuple):
    """One way in which a group shows. Each is run again, held and compared on its own."""

    group: str
    command: str
    file_kind: str
    inputs: frozenset[str]

    def includes(self, other: "Case") -> bool:
        """What a plain call shows is no news on unusual input."""
        return self[:-1] == other[:-1] and self.inputs <= other.inputs


@attrs.frozen
class Finding:
    oracle: str
    severity: Severity
    fingerprint: str  # of the oracle, the cause and the command
    group: str  # of the oracle and the cause
    cause: tuple[str, ...]
    command: str
    title: str
    expected: str
    seen: str
    scenario: str
    step: int  # an index into the scenario's steps
    branch: tuple[int, ...] = optional(())  # if on a branch: which of that step's, and which of its steps
    argv: tuple[str, ...] = optional(())
    evidence: dict[str, Any] = attrs.field(factory=dict)
    needs: tuple[str, ...] = optional(())  # the probes that show it
    since: int = optional(0)  # how many steps back its evidence starts
    length: int = optional(0)  # the steps in its repro
    provoked: bool = False  # its step asked for it
    held: bool = False
    reason: str = optional("")  # why it is held, or regraded
    shown: int = optional(0)  # in how many of `tries` further runs it showed again
    tries: int = optional(0)
    repro: str | None = None  # the path of a scenario file
    aliases: tuple[str, ...] = optional(())  # the ids that it had in format 1
    symptom: tuple[str, ...] | None = optional(None)  # what its ids are made from, besides site and files
    site: str = optional("")  # where in the engine's code
    files: tuple[str, ...] = optional(())  # those whose kind ends the cause
    inputs: tuple[str, ...] = optional(())  # the kinds of input that led to it; none for a plain call
    others: tuple[str, ...] = optional(())  # the groups beside it at that step: violations, and its oracle's
    conclusive: bool = optional(False)  # a scripted step went wrong, so it fails even if it does not recur
    resembles: str = optional("")  # a hold that is close to it, and what that one covers
    excuse: str = optional("")  # why it fails no comparison
    env: dict[str, str] = attrs.field(factory=dict, metadata={"sparse": True})  # of the call, as `argv` is
    stdin: str | None = optional(None)
    cwd: str | None = optional(None)
    nondeterministic: bool = optional(False)  # a probe that it needs may end otherwise the next time
    scripted: bool = optional(False)  # it is about what a scenario's author expected
    self_evident: bool = optional(False)  # one occurrence is proof
    rests_on: tuple[tuple[str, ...], ...] = optional(())  # the keys of target.toml that make it a defect
    # Those keys that are guesses, each with why. With any, it is a smell.
    guesses: dict[str, str] = attrs.field(factory=dict, metadata={"sparse": True})
    harm: Harm = "wrong-answer"
    exact: bool = optional(False)  # its kill, failure or race is tied to write points
    trigger: str = optional("")  # the end of its title, which names what set it off
    matters: str = optional("")  # why a smell of its oracle may matter

    @property
    def invocation(self) -> Invocation:
        return Invocation(self.argv, self.env, self.stdin, self.cwd)

    @property
    def ids(self) -> tuple[str, ...]:
        return self.fingerprint, self.group, *self.aliases

    @property
    def case(self) -> Case:
        return Case(self.group, self.command, self.cause[-1] if self.files else "", frozenset(self.inputs))

    @property
    def intermittent(self) -> bool:
        """It need not show every time."""
        return (RACE in self.inputs or self.nondeterministic) and not self.exact

    depends_on_luck = intermittent  # its name in the first release

    @property
    def needs_to_recur(self) -> bool:
        return not (self.conclusive or self.scripted or self.self_evident)

    @property
    def fails(self) -> bool:
        return self.severity is Severity.VIOLATION and not self.held and not self.provoked


def by_harm(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Those of equal harm keep their order."""
    return tuple(sorted(findings, key=lambda finding: HARMS.index(finding.harm)))


@attrs.define
class Tally:
    severity: Severity
    checked: int = 0
    fired: int = 0
    unknown: int = 0


@attrs.frozen
class Doubt:
    """Something that could not be judged. It is never a pass."""

    scenario: str
    step: int
    message: str
    oracle: str = optional("")
    blocking: bool = optional(False)  # it makes the run inconclusive
