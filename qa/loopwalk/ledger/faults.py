"""What can go wrong with a ledger, beyond bad input and a failed scan."""

from collections.abc import Sequence

from loopwalk.errors import Exit, HarnessError, LoopwalkError

_FAULTS_SHOWN = 20


class DamagedLedgerError(LoopwalkError):
    """The comments were listed, and they do not make an account that can be trusted."""

    status = Exit.FAILED

    def __init__(self, where: str, faults: Sequence[str], consequence: str) -> None:
        lines = [f"{where}: the ledger is damaged, so {consequence}.", *faults[:_FAULTS_SHOWN]]
        if len(faults) > _FAULTS_SHOWN:
            lines.append(f"... and {len(faults) - _FAULTS_SHOWN:,} more.")
        super().__init__("\n  ".join(lines))
        self.faults = tuple(faults)


class CollisionError(HarnessError):
    """Another writer took the same ordinal first."""


class UnconfirmedPostError(HarnessError):
    """The comment may or may not exist. List again before sending it again."""
