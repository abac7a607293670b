"""What can go wrong with a ledger, beyond bad input and a failed scan."""

from collections.abc import Sequence

from loopwalk.errors import Exit, HarnessError, LoopwalkError

_ERRORS_SHOWN = 20


class DamagedLedgerError(LoopwalkError):
    """The comments were listed, and they do not make an account that can be trusted."""

    status = Exit.FAILED

    def __init__(self, where: str, faults: Sequence[str], consequence: str) -> None:
        errors = tuple(faults)  # the first release named the argument
        lines = [f"{where}: the ledger is damaged, so {consequence}.", *errors[:_ERRORS_SHOWN]]
        if len(errors) > _ERRORS_SHOWN:
            lines.append(f"... and {len(errors) - _ERRORS_SHOWN:,} more.")
        super().__init__("\n  ".join(lines))
        self.errors = errors


class CollisionError(HarnessError):
    """Another writer took the same ordinal first."""


class UnconfirmedPostError(HarnessError):
    """The comment may or may not exist. List again before sending it again."""
