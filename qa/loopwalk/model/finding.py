"""What oracles conclude."""

from enum import StrEnum
from typing import Any

import attrs

from loopwalk.model.convert import optional

LUCKY_PROBES = ("serial", "kill", "again")


class Severity(StrEnum):
    VIOLATION = "violation"
    SMELL = "smell"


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
    branch: tuple[int, ...] = optional(
        ()
    )  # if on a side walk: which branch of that step, and which of its steps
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

    @property
    def depends_on_luck(self) -> bool:
        """It comes from a race, a kill, or an answer that varies, so it need not show every time."""
        return any(need in LUCKY_PROBES for need in self.needs)

    @property
    def fails(self) -> bool:
        return self.severity is Severity.VIOLATION and not self.held and not self.provoked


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
